"""A small residual network that is trained across all the series of a panel."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats, Ints, mean_of_known, ratio
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import Forecast
from morrow.core.model import Description, Model, Task
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, seasons
from morrow.core.verify import expect, within
from morrow.lagged.panel_net_layers import encode, forward, initial_weights

LONGEST_STEPS = 96  # it recurses beyond
LONGEST_SEASON = 400
MOST_WINDOWS = 40_000
MOST_CELLS = 12_000_000
HORIZONS_BACK = 6  # training origins lie within this many horizons of the end
MOST_PREDICTED = 24  # of the points fed in at once, only the last get a one-step prediction
# Short series share so few dates that a network would learn those dates by heart, so their windows
# are varied: raised to a power near 1, and cut short.
VARIED_UP_TO, POWER_SPREAD, CUT_SHORT = 250, 0.4, 0.7
HEAVIEST = 8.0  # no point weighs more than this in the loss


@dataclass(frozen=True)
class PanelNet(Model):
    """Residual networks trained across all series on scaled windows, and averaged."""

    name = "panelnet"
    networks: int = 3
    units: int = 128
    updates: int = 600

    def check(self) -> None:
        sizes = (self.networks / 100, self.units / 2048, self.updates / 10**6)
        mend = "networks may be 1 to 100, units 1 to 2,048, and updates 1 to a million"
        self.require(all(0 < size <= 1 for size in sizes), mend)

    def pools(self, panel: Panel) -> bool:
        return True

    @property
    def random(self) -> bool:
        return True

    @property
    def needs_calibration(self) -> bool:
        return True

    def learn(self, panel: Panel, task: Task) -> Fit:
        reused = task.start is not None and not task.tune
        shared = (
            task.start.shared if task.start is not None and reused else self._train(panel, task)
        )
        lags = int(shared["shape"][0]) if shared else 0
        status = status_where((panel.counts < 3) | (lags == 0), Status.TOO_SHORT)
        size = sum(array.size for array in shared.values())
        state = {"tail": np.full((len(panel), lags), np.nan), "status": status}
        return Fit({**state, "parameter_count": np.full(len(panel), size)}, shared)

    def _train(self, panel: Panel, task: Task) -> dict[str, np.ndarray]:
        usable = np.flatnonzero(panel.counts > 4)
        if not len(usable):
            return {}
        from morrow.lagged.panel_net_training import train

        panel = panel.take(usable[np.argsort(panel.keys[usable], kind="stable")])
        lags, steps, period = shape = _shape(panel, task.horizon)
        random = np.random.default_rng(task.seed)
        examples = _examples(panel, lags, steps, period, random)
        starts = [
            initial_weights(examples[0].shape[1], self.units, steps, random)
            for _ in range(self.networks)
        ]
        trained = train(starts, examples, self.updates, random)
        weights = {name: np.stack([one[name] for one in trained]) for name in trained[0]}
        return {**weights, "shape": np.array(shape)}

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        lags, predictions = fit["tail"].shape[1], np.full(len(panel.values), np.nan)
        count = min(int(panel.lengths.max(initial=0)), MOST_PREDICTED)
        recent = panel.continued(fit["tail"], panel.values, lags + count)
        for back in range(1, count + 1 if lags else 0):
            rows = np.flatnonzero(panel.lengths >= back)
            windows = recent[rows, count - back : lags + count - back]
            predictions[panel.offsets[rows + 1] - back] = _predict(fit, windows)[0][:, 0]
        return fit.updated(tail=recent[:, count:]), predictions

    def project(self, fit: Fit, future: Floats) -> Forecast:
        series, horizon = future.shape[:2]
        path, lags = fit["tail"], fit["tail"].shape[1]
        if not lags:
            blank = np.full((series, horizon), np.nan)
            return Forecast.normal(blank, blank)
        scale = _predict(fit, path)[1]
        while path.shape[1] < lags + horizon:
            path = np.hstack([path, _predict(fit, path[:, -lags:])[0]])
        deviation = scale[:, None] * np.sqrt(1 + np.arange(horizon) / fit.shared["shape"][2])
        return Forecast.normal(path[:, lags : lags + horizon], deviation).blank(~fit.ok)

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.float64, tail=(int(fit.shared["shape"][0]) if fit.shared else 0,))
        if fit.shared:
            within("shape", fit.shared["shape"], 1, 10**6)
            within("out", fit.shared["out"].shape[-1], 1, LONGEST_STEPS)

    def describe(self, fit: Fit, panel: Panel) -> Description:
        lags, steps, _ = fit.shared["shape"].tolist()
        size = int(fit["parameter_count"][0])
        return Description(str(self), {"lags": lags, "steps at a time": steps, "parameters": size})


def _shape(panel: Panel, horizon: int) -> tuple[int, int, int]:
    """How many points the networks look back and ahead, and the season most series share."""
    distinct, counts = np.unique(seasons(panel), axis=0, return_counts=True)
    usual = distinct[counts.argmax()]
    periods = usual[(usual <= LONGEST_SEASON) & (2 * usual <= np.median(panel.counts))]
    period, longest = (int(periods.min()), int(periods.max())) if len(periods) else (1, 1)
    steps = int(np.clip(horizon, 4, LONGEST_STEPS))
    return max(3 * steps // 2, 2 * period + 2, longest + 2 * period, 12), steps, period


def _examples(
    panel: Panel, lags: int, steps: int, period: int, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Inputs, targets and loss weights, drawn evenly over series and recent origins."""
    count = min(MOST_WINDOWS, MOST_CELLS // (2 * lags))
    rows: Ints = random.integers(len(panel), size=count)
    first, stop = (edge[rows] for edge in panel.observed_span())
    reach = np.clip(stop - first - max(3, period + 1), 1, max(HORIZONS_BACK * steps, 2 * lags))
    both = panel.window(panel.values, stop - 1 - random.integers(reach) - lags, lags + steps, rows)
    usual_error = panel.mean(np.abs(lagged_changes(panel, np.full(len(panel), period))))[rows, None]
    if np.median(panel.counts) <= VARIED_UP_TO:
        positive = ~(both <= 0).any(axis=1, keepdims=True) & (both[:, [lags - 1]] > 0)
        power = np.where(positive, np.exp(random.normal(0, POWER_SPREAD, (count, 1))), 1.0)
        pivot = np.where(positive, both[:, [lags - 1]], 1.0)
        both, usual_error = pivot * (both / pivot) ** power, usual_error * power
        blanked = random.integers(max(lags - 2 * period - 2, 1), size=(count, 1))
        both[np.arange(lags + steps) < blanked * (random.random((count, 1)) < CUT_SHORT)] = np.nan
    inputs, base, scale = encode(both[:, :lags], period, steps)
    actual, scale = both[:, lags:], scale[:, None]
    targets, weights = (actual - base) / scale, np.zeros(actual.shape)
    for divisor in (usual_error, np.abs(actual) + np.abs(base)):  # half MASE, half sMAPE
        half = np.where(np.isfinite(targets), ratio(scale, divisor), np.nan)
        weights += np.nan_to_num(half / mean_of_known(half)) / 2
    arrays = (inputs, np.nan_to_num(targets).clip(-100, 100), np.minimum(weights, HEAVIEST))
    return tuple(array.astype(np.float32) for array in arrays)


def _predict(fit: Fit, windows: Floats) -> tuple[Floats, Floats]:
    """The networks' mean forecast from each window, and the window's scale."""
    _, steps, period = fit.shared["shape"].tolist()
    inputs, base, scale = encode(windows, period, steps)
    return base + forward(fit.shared, inputs).mean(axis=0) * scale[:, None], scale
