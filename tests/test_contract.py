"""What every name in the table must do. A new row in `spec/names.py` is tested here at once."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from made_up import monthly_panel, seasonal_series
from numpy.testing import assert_allclose

from morrow.api.options import ready_to_run
from morrow.core.fit import Fit
from morrow.core.forecast import bound_probabilities
from morrow.core.model import Task
from morrow.core.panel import Panel
from morrow.core.verify import Unsound
from morrow.evaluate.folds import Folds
from morrow.evaluate.walk import walk_forward
from morrow.spec.names import EXAMPLES
from morrow.spec.parse import one_model

HORIZON = 6
TASK = Task(HORIZON, pool=True)
PROBABILITIES = np.sort(bound_probabilities([80, 95]))


@pytest.fixture(params=EXAMPLES.values())
def model(request):
    if request.param.startswith("chronos") and not find_spec("chronos"):
        pytest.skip("the chronos extra is not installed")
    with np.errstate(all="ignore"):
        yield ready_to_run(one_model(request.param), monthly_panel())


def numbers(model, fit):
    """(series, steps, 5): the four bounds in order, then the point."""
    forecast = model.project(fit, np.empty((len(fit), HORIZON, 0)))
    return np.dstack([forecast.quantiles(PROBABILITIES), forecast.point])


def forecast_of(model, panel):
    return numbers(model, model.fit(panel, TASK))


def tolerance(model):
    single_precision = model.random or "chronos" in str(model)  # as networks compute
    return 1e-3 if single_precision else 1e-9


def test_prints_as_a_spec_that_reads_back(model):
    assert one_model(str(model)) == one_model(str(one_model(str(model))))
    assert str(one_model(str(model))) == str(model)


def test_fits_ordinary_series_without_the_fallback(model):
    fit = model.fit(monthly_panel(gaps=True), TASK)
    assert not model.project_and_mark(fit, np.empty((3, HORIZON, 0)))[1].any()
    assert all(model.labels(fit))
    assert (model.parameter_count(fit) >= 0).all()
    assert model.describe(fit.take(np.array([0])), monthly_panel().take(np.array([0]))).label


def test_updating_in_pieces_equals_updating_at_once(model):
    panel = monthly_panel(gaps=True)
    cut = panel.lengths - 22
    fit = model.fit(panel.cut(0, cut), TASK)
    at_once, predictions = model.advance(fit, panel.cut(cut, panel.lengths))
    pieces = []
    for start, stop in ((0, 1), (1, 1), (1, 2), (2, 17), (17, 22)):
        fit, piece = model.advance(fit, panel.cut(cut + start, cut + stop))
        pieces.append(piece.reshape(3, -1))
    assert_allclose(numbers(model, fit), numbers(model, at_once), rtol=tolerance(model))
    assert_allclose(np.hstack(pieces).ravel(), predictions, rtol=tolerance(model))


def test_projecting_and_advancing_change_no_state(model):
    panel = monthly_panel()
    fit = model.fit(panel, TASK)
    before = numbers(model, fit)
    model.advance(fit, panel.cut(0, 5))
    assert_allclose(numbers(model, fit), before, rtol=0)


def test_the_one_step_prediction_is_the_first_forecast(model):
    panel = monthly_panel()
    fit = model.fit(panel.drop_last(1), TASK)
    _, predictions = model.advance(fit, panel.cut(panel.lengths - 1, panel.lengths))
    assert_allclose(predictions, numbers(model, fit)[:, 0, -1], rtol=tolerance(model))


@pytest.mark.parametrize("refit", [0, 1])
def test_changing_the_future_changes_no_earlier_forecast(model, refit):
    panel = monthly_panel()
    late = panel.positions >= panel.spread(panel.lengths) - 8
    changed = panel.with_values(np.where(late, panel.values * 7, panel.values))
    folds = Folds.at(panel, np.array([10, 8, 6]), HORIZON, refit=refit)
    (one,), (other,) = (
        walk_forward([model], data, folds, TASK, PROBABILITIES) for data in (panel, changed)
    )
    assert np.isfinite(one.point).all()
    assert_allclose(one.point[:, :2], other.point[:, :2], rtol=tolerance(model))
    assert_allclose(one.bounds[:, :2], other.bounds[:, :2], rtol=tolerance(model))


def test_a_backtest_equals_forecasts_from_prefixes(model):
    panel = monthly_panel()
    folds = Folds.at(panel, np.array([9, 6]), HORIZON)
    (walk,) = walk_forward([model], panel, folds, TASK, PROBABILITIES)
    expected = forecast_of(model, panel.drop_last(9))
    assert_allclose(np.dstack([walk.bounds[:, 0], walk.point[:, 0]]), expected, tolerance(model))


def test_same_answer_alone_batched_shuffled_and_sharded(model):
    panel = monthly_panel(gaps=True)
    if model.pools(panel):
        pytest.skip("a pooled model learns from the other series by design")
    batched = forecast_of(model, panel)
    order = np.array([2, 0, 1])
    assert_allclose(forecast_of(model, panel.take(order)), batched[order], rtol=tolerance(model))
    shards = [model.fit(panel.take(np.array(rows)), TASK) for rows in ([0], [1, 2])]
    assert_allclose(numbers(model, Fit.join(shards)), batched, rtol=tolerance(model))


@pytest.mark.parametrize("length", [9, 30, 60])
def test_gaps_before_the_first_point_change_nothing(model, length):
    y = seasonal_series(length=length)
    late, plain = (Panel.of([one], (12,)) for one in (np.r_[np.full(41, np.nan), y], y))
    assert_allclose(forecast_of(model, late), forecast_of(model, plain), rtol=1e-3)


@pytest.mark.parametrize("factor", [1e12, 1e-12])
def test_scaling_the_data_scales_the_forecast(model, factor):
    panel = monthly_panel()
    scaled = forecast_of(model, panel.with_values(panel.values * factor))
    assert_allclose(scaled / factor, forecast_of(model, panel), rtol=1e-3)


def test_awkward_series_get_finite_ordered_bounds(model):
    gappy = seasonal_series()
    gappy[::2] = gappy[-5:] = np.nan
    awkward = [
        [5.0],
        [5.0, 6.0],
        [3.0, np.nan, 4.0, 2.0],
        np.full(40, 42.0),
        np.zeros(40),
        np.arange(40.0),
        -seasonal_series(),
        np.tile([0.0, 0.0, 3.0, 0.0, 0.0], 9),
        gappy,
    ]
    for periods in ((12,), None):
        result = forecast_of(model, replace(Panel.of(awkward), periods=periods))
        assert np.isfinite(result).all()
        assert (np.diff(result[..., :4]) >= 0).all()


def test_what_it_learns_passes_its_own_verification(model):
    gappy = seasonal_series()
    gappy[:13:2] = gappy[-3:] = np.nan
    panel = Panel.of([seasonal_series(), gappy, [5.0], np.zeros(40)], periods=(12,))
    fit = model.fit(panel, TASK)
    model.verify(fit, panel)
    with pytest.raises((Unsound, ValueError, KeyError)):
        model.verify(replace(fit, parts=()), panel)


def test_empty_series_get_a_status(model):
    fit = model.model.fit(Panel.of([[], [np.nan]], periods=(12,)), TASK)
    assert not fit.ok.any()
