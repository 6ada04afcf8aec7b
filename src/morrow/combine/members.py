"""The members of `auto`, and the weight that each starts with for each kind of series."""

from typing import NamedTuple

import numpy as np

from morrow.core.model import Model
from morrow.lagged.linear import Linear
from morrow.lagged.panel_net import PanelNet
from morrow.models.arima import Arima
from morrow.models.baselines import Drift, Naive, SeasonalNaive
from morrow.models.croston import Croston
from morrow.models.ets import Ets
from morrow.models.lgt import Lgt
from morrow.models.mstl import Mstl
from morrow.models.theta import Theta
from morrow.transforms.deseason import Deseason
from morrow.transforms.rates import SeasonalRates


class Member(NamedTuple):
    name: str
    model: Model
    # For unseasonal, seasonal, long-seasoned, intermittent, discontinued and flat series.
    weights: tuple[float, float, float, float, float, float]
    longest_period: int = 2**62  # of the main season; beyond it the member costs too much


MEMBERS = (
    Member("theta", Deseason() | Theta(period=1), (1.5, 1, 0, 0, 0, 0)),
    Member("lgt", Deseason() | Lgt(), (4, 1.2, 0, 0, 0, 0)),
    Member("ets", Ets(), (1, 1, 0, 0, 0, 0)),
    Member("arima", Arima(), (1, 1, 0, 0, 0, 0)),
    Member("arima", Deseason() | Arima(1, 1, 1), (0.5, 0.3, 0, 0, 0, 0)),
    Member("arima", Arima(1, 1, 1, seasonal=(1, 0, 1)), (0, 1, 0, 0, 0, 0), longest_period=24),
    Member("mstl", Mstl(Theta(period=1)), (0, 1.3, 0, 0, 0, 0)),
    Member("drift", Drift(), (1, 0, 0, 0, 0, 0)),
    Member("snaive", SeasonalNaive(), (0, 0.3, 0.3, 0, 0, 0)),
    Member("mstl", Mstl(), (0, 0, 1, 0, 0, 0)),
    Member("mstl", Mstl(Arima(2, 0, 0, seasonal=(1, 0, 0))), (0, 0, 1, 0, 0, 0), longest_period=53),
    Member("arima", Arima(1, 0, 1, seasonal=(0, 1, 1)), (0, 0, 1, 0, 0, 0), longest_period=53),
    Member("croston", SeasonalRates() | Croston("tsb"), (0, 0, 0, 1, 0, 0)),
    Member("croston", SeasonalRates() | Croston("tsb", alpha=0.05, beta=0.03), (0, 0, 0, 1, 0, 0)),
    Member("naive", Naive(), (0, 0, 0, 0, 1, 1)),
    Member("linear", Linear(joint=False, adjust=True), (0, 0, 1, 0, 0, 0)),
    Member("panelnet", PanelNet(), (0, 0, 0, 0, 0, 0)),
)
LINEAR, NETWORK = len(MEMBERS) - 2, len(MEMBERS) - 1
SEASONAL_NAIVE = [member.name for member in MEMBERS].index("snaive")
STARTING_WEIGHTS = np.array([member.weights for member in MEMBERS], dtype=np.float64).T
LONGEST_PERIODS = np.array([member.longest_period for member in MEMBERS])
