"""The table of every model and transform. A new one needs one row here."""

from morrow.combine.auto import Auto
from morrow.combine.calibrate import Calibrate
from morrow.combine.debias import Debias
from morrow.combine.weighted import Best, Ensemble
from morrow.core.settings import Settings
from morrow.lagged.knn import Knn
from morrow.lagged.linear import Linear
from morrow.lagged.networks import Gru, Lstm, Mlp, Rnn
from morrow.lagged.panel_net import PanelNet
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

# Each row has an example, which `morrow models` prints and the contract tests run.
EXAMPLES: dict[type[Settings], str] = {
    Auto: "auto",
    Naive: "naive",
    SeasonalNaive: "snaive",
    Mean: "mean",
    Drift: "drift",
    Arima: "arima",
    Linear: "linear",
    Knn: "knn",
    Lstm: "lstm(lags=6, units=8, epochs=5)",
    Gru: "gru(lags=4, units=(4,4), epochs=5, patience=2)",
    Rnn: "diff(1) | minmax(-1,1) | rnn(lags=1, units=4, stateful=True, epochs=5, batch=1)",
    Mlp: 'mlp(lags=12, strategy="direct", pooled=True, epochs=10)',
    Ets: "ets",
    Theta: "theta",
    Lgt: "deseason | lgt",
    Mstl: "mstl",
    Croston: 'croston("sba")',
    PanelNet: "panelnet(networks=1, units=16, updates=50)",
    Chronos: 'chronos("amazon/chronos-bolt-tiny")',
    Ensemble: "ensemble(drift, snaive)",
    Best: "best(naive, snaive, mean)",
    Debias: "debias(snaive)",
    Calibrate: "calibrate(snaive)",
    Diff: "diff(12) | mean",
    Deseason: "deseason | drift",
    Robust: "robust | drift",
    NonNegative: "nonnegative | drift",
    Log: "log | drift",
    BoxCox: "boxcox | snaive",
    MinMax: "minmax(-1,1) | mean",
    Standardize: "standardize | drift",
}

NAMES = {kind.name: kind for kind in EXAMPLES}
