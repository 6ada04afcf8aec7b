"""The table of every model and transform. A new one needs one row here."""

from morrow.combine.auto import Auto
from morrow.combine.calibrate import Calibrate
from morrow.combine.debias import Debias
from morrow.combine.weighted import Best, Ensemble
from morrow.core.settings import Settings
from morrow.lagged.knn import Knn
from morrow.lagged.linear import Linear
from morrow.models.arima import Arima
from morrow.models.baselines import Drift, Mean, Naive, SeasonalNaive
from morrow.models.croston import Croston
from morrow.models.ets import Ets
from morrow.models.mstl import Mstl
from morrow.models.theta import Theta
from morrow.transforms.deseason import Deseason
from morrow.transforms.diff import Diff
from morrow.transforms.power import BoxCox, Log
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
    Ets: "ets",
    Theta: "theta",
    Mstl: "mstl",
    Croston: 'croston("sba")',
    Ensemble: "ensemble(drift, snaive)",
    Best: "best(naive, snaive, mean)",
    Debias: "debias(snaive)",
    Calibrate: "calibrate(snaive)",
    Diff: "diff(12) | mean",
    Deseason: "deseason | drift",
    Log: "log | drift",
    BoxCox: "boxcox | snaive",
    MinMax: "minmax(-1,1) | mean",
    Standardize: "standardize | drift",
}

NAMES = {kind.name: kind for kind in EXAMPLES}
