"""Every name that `import morrow` offers."""

from morrow.api.backtesting import BacktestResult, backtest
from morrow.api.catalogue import list_models
from morrow.api.exploring import Exploration, explore
from morrow.api.fitting import Fitted, fit, fit_to_file
from morrow.api.forecasting import ForecastResult, forecast
from morrow.api.saving import load, predict, update
from morrow.api.windows import windows
from morrow.combine.auto import Auto
from morrow.combine.calibrate import Calibrate
from morrow.combine.debias import Debias
from morrow.combine.weighted import Best, Ensemble
from morrow.core.errors import InputError
from morrow.lagged.knn import Knn
from morrow.lagged.linear import Linear
from morrow.lagged.networks import Gru, Lstm, Mlp, Rnn
from morrow.lagged.panel_net import PanelNet
from morrow.lagged.regressor import Lagged
from morrow.models.arima import Arima
from morrow.models.baselines import Drift, Mean, Naive, SeasonalNaive
from morrow.models.chronos import Chronos
from morrow.models.croston import Croston
from morrow.models.ets import Ets
from morrow.models.lgt import Lgt
from morrow.models.mstl import Mstl
from morrow.models.theta import Theta
from morrow.transforms.deseason import Deseason
from morrow.transforms.diff import Diff
from morrow.transforms.floor import NonNegative
from morrow.transforms.power import BoxCox, Log
from morrow.transforms.robust import Robust
from morrow.transforms.scaling import MinMax, Standardize

__all__ = [
    "Arima",
    "Auto",
    "BacktestResult",
    "Best",
    "BoxCox",
    "Calibrate",
    "Chronos",
    "Croston",
    "Debias",
    "Deseason",
    "Diff",
    "Drift",
    "Ensemble",
    "Ets",
    "Exploration",
    "Fitted",
    "ForecastResult",
    "Gru",
    "InputError",
    "Knn",
    "Lagged",
    "Lgt",
    "Linear",
    "Log",
    "Lstm",
    "Mean",
    "MinMax",
    "Mlp",
    "Mstl",
    "Naive",
    "NonNegative",
    "PanelNet",
    "Rnn",
    "Robust",
    "SeasonalNaive",
    "Standardize",
    "Theta",
    "backtest",
    "explore",
    "fit",
    "fit_to_file",
    "forecast",
    "list_models",
    "load",
    "predict",
    "update",
    "windows",
]
