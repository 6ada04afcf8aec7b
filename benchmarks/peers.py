"""The peers, called as their own documentation shows, on one thread."""

import contextlib
import warnings

import numpy as np


@contextlib.contextmanager
def quietly():
    from threadpoolctl import threadpool_limits

    with warnings.catch_warnings(), np.errstate(all="ignore"), threadpool_limits(1):
        warnings.simplefilter("ignore")
        yield


def scum_members(period):
    from statsforecast.models import AutoARIMA, AutoCES, AutoETS, DynamicOptimizedTheta

    return [kind(period) for kind in (AutoETS, AutoCES, DynamicOptimizedTheta)] + [
        AutoARIMA(season_length=period)
    ]


def statsforecast_points(model, histories, horizon, level=None):
    """A fit that raises gives NaN, and its time counts."""
    points = np.full((len(histories), horizon), np.nan)
    with quietly():
        for row, history in enumerate(histories):
            with contextlib.suppress(Exception):
                y = np.asarray(history, dtype=float)
                points[row] = model.forecast(y=y, h=horizon, level=level)["mean"]
    return points


def arima_forecasters():
    """By name: a function of (series, order) that gives one step of an ARIMA without constant."""
    import pmdarima_rs
    import rustima
    from statsforecast.models import ARIMA
    from statsmodels.tsa.arima.model import ARIMA as Statsmodels

    return {
        "pmdarima-rs": lambda y, order: (
            pmdarima_rs.ARIMA(order, with_intercept=False, suppress_warnings=True).fit(y).predict(1)
        ),
        "rustima": lambda y, order: rustima.SARIMAXModel(y, order=order).fit().forecast(1),
        "statsforecast": lambda y, order: ARIMA(order, include_mean=False).forecast(y=y, h=1),
        "statsmodels": lambda y, order: Statsmodels(y, order=order, trend="n").fit().forecast(1),
    }
