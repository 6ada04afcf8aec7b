"""What is done to a sheet before a lag model sees it: season, scale and level."""

from collections.abc import Mapping

import numpy as np

from morrow.core.arrays import Bools, Floats, Ints, mean_of_known, ratio
from morrow.core.decompose import better_in_logs, stl, variance
from morrow.core.panel import Panel
from morrow.core.seasons import lagged_changes, seen_twice
from morrow.lagged.sheet import Sheet
from morrow.lagged.windows import Windows
from morrow.transforms.scaling import usable_scale

Arrays = Mapping[str, np.ndarray]

SEASON_SPAN = 15  # cycles
NOISE_MULTIPLE = 2.0  # a harmonic is dropped unless its power exceeds the noise's this many times
SMOOTHINGS = np.array([1.0, 0.8, 0.6, 0.45, 0.3, 0.2, 0.1, 0.01])
# A column wanders if the means of this many stretches explain this share of its variance.
STRETCHES, WANDERING = 5, 0.25
PERSISTENT = 0.5  # a level that explains this share of the next value is worth measuring from


def no_adjustment(sheet: Sheet) -> dict[str, np.ndarray]:
    entities, columns = len(sheet), sheet.cells.shape[1]
    return {
        "periods": np.zeros((entities, 0), dtype=np.int64),
        "season": np.zeros((entities, 0, 0, columns)),
        "multiplies": np.zeros((entities, columns), dtype=bool),
        "centre": np.zeros((entities, columns)),
        "scale": np.ones((entities, columns)),
        "anchor": np.zeros((entities, 0, columns)),
    }


def standardizing(sheet: Sheet, first_column: int = 0) -> dict[str, np.ndarray]:
    centre = sheet.spans.mean(sheet.cells)
    scale = usable_scale(np.sqrt(variance(sheet.spans, sheet.cells)), centre)
    centre[:, :first_column], scale[:, :first_column] = 0.0, 1.0
    return {"centre": np.nan_to_num(centre), "scale": scale}


def adjusted(sheet: Sheet, state: Arrays) -> Sheet:
    shift, stretch = shift_and_stretch(sheet, state)
    return sheet.with_cells((sheet.cells - shift) / stretch)


def shift_and_stretch(sheet: Sheet, state: Arrays) -> tuple[Floats, Floats]:
    """For the rows that follow the state: a cell is `shift + stretch * adjusted cell`."""
    entity = sheet.entity
    shift, stretch = state["centre"][entity], state["scale"][entity]
    if not state["season"].size:
        return shift, stretch
    clock = state["clock"][entity] + sheet.spans.positions
    season = np.zeros(shift.shape)
    for index, period in enumerate(state["periods"].T):
        season += state["season"][entity, index, clock % np.maximum(period, 1)[entity]]
    multiplies = state["multiplies"][entity]
    factor = np.exp(np.where(multiplies, season, 0.0))
    return shift * factor + np.where(multiplies, 0.0, season), stretch * factor


def seasonal_profiles(sheet: Sheet, periods: Ints) -> dict[str, np.ndarray]:
    """The latest seasonal pattern of each column, from STL, without the harmonics lost in noise.

    Regressors lose the same harmonics as the first target, so that their effect on it survives.
    """
    columns = sheet.cells.shape[1]
    periods = seen_twice(sheet.column(0), periods)
    if periods.max(initial=1) == 1:
        return {}
    season = np.zeros((*periods.shape, periods.max(), columns))
    multiplies = np.zeros((len(sheet), columns), dtype=bool)
    spans = (SEASON_SPAN,) * periods.shape[1]
    kept: dict[tuple[int, int], Floats] = {}
    for column in reversed(range(sheet.targets)):
        panel = sheet.column(column)
        parts = stl(panel, periods, spans)
        if columns == sheet.targets:
            parts, multiplies[:, column] = better_in_logs(panel, parts, periods, spans)
        noise = np.nan_to_num(variance(panel, parts.remainder))
        for index, period, rows in _by_period(periods):
            spectrum = _last_cycle(panel, parts.seasons[index], period, rows)
            cycles = np.minimum(panel.counts[rows] / period, SEASON_SPAN / 2)
            floor = NOISE_MULTIPLE * noise[rows] * period / (cycles - 1)
            kept[index, period] = (1 - ratio(floor[:, None], np.abs(spectrum) ** 2, 1.0)).clip(0)
            season[rows, index, :period, column] = np.fft.irfft(
                spectrum * kept[index, period], period
            )
    for column in range(sheet.targets, columns):
        parts = stl(sheet.column(column), periods, spans)
        for index, period, rows in _by_period(periods):
            spectrum = _last_cycle(sheet.spans, parts.seasons[index], period, rows)
            season[rows, index, :period, column] = np.fft.irfft(
                spectrum * kept[index, period], period
            )
    return {"periods": periods, "season": season, "multiplies": multiplies}


def _by_period(periods: Ints) -> list[tuple[int, int, Ints]]:
    return [
        (index, period, np.flatnonzero(own == period))
        for index, own in enumerate(periods.T)
        for period in np.unique(own[own > 1]).tolist()
    ]


def _last_cycle(panel: Panel, season: Floats, period: int, rows: Ints) -> np.ndarray:
    """The spectrum of the last cycle, turned so that it starts at the series' first phase."""
    last = np.nan_to_num(panel.window(season, panel.lengths[rows] - period, period, rows))
    turned = (np.arange(period) - panel.lengths[rows, None]) % period
    spectrum = np.fft.rfft(np.take_along_axis(last, turned, axis=1))
    spectrum[:, 0] = 0
    return spectrum


def anchoring(sheet: Sheet, lags: int, always: bool, before: Bools | bool) -> tuple[Floats, Floats]:
    """Measure each window from its own level, so that a trend never leaves the range learned.

    The level is the exponential average that best predicts the next value. Of a series that
    returns to its mean, only the share that lasts is taken, and nothing if it returns
    quickly. Gives the weights, and each column's spread about its level.
    `before` marks the columns that a trained network expects to be measured so.
    """
    weights = (1 - SMOOTHINGS[:, None]) ** np.arange(lags)
    weights /= weights.sum(axis=1, keepdims=True)
    windows = Windows.for_training(sheet, lags, 1)
    products, squares = np.zeros((2, len(sheet), sheet.targets, len(weights)))
    for _, block in windows.blocks():
        levels = block.inputs()[..., : sheet.targets].transpose(0, 2, 1) @ weights.T
        np.add.at(products, block.entity, levels * block.outputs()[:, 0, : sheet.targets, None])
        np.add.at(squares, block.entity, levels**2)
    columns, wanders = np.arange(sheet.cells.shape[1]), _wanders(sheet)
    own = columns < sheet.targets  # a regressor that wanders takes the first target's weights
    lasting = ratio(products, squares, 0.0).clip(0, 1)
    lasting[wanders[:, own] | always] = 1.0
    errors = lasting**2 * squares - 2 * lasting * products
    choice = errors.argmin(axis=2)
    best = weights[choice] * np.take_along_axis(lasting, choice[..., None], axis=2)
    needed = wanders | (own & always) | before
    needed[:, own] |= -errors.min(axis=2) > PERSISTENT * windows.counts[:, None]
    anchor = (best[:, columns * own] * needed[..., None]).transpose(0, 2, 1)
    apart = np.full(len(sheet), max(lags // 2, 1))
    changes = [lagged_changes(sheet.column(column), apart) for column in range(anchor.shape[2])]
    spread = np.sqrt(sheet.spans.mean(np.column_stack(changes) ** 2) / 2)
    return anchor, np.where(needed & (spread > 1e-6), spread, 1.0)


def _wanders(sheet: Sheet) -> Bools:
    """Which standardized columns have a level that moves, judged by the means of long stretches."""
    age = sheet.since_first_observed()
    stretch = age * STRETCHES // sheet.spans.spread(sheet.spans.reduce(np.fmax, age, 0).clip(0) + 1)
    means = [
        sheet.spans.mean(np.where((stretch == one)[:, None], sheet.cells, np.nan))
        for one in range(STRETCHES)
    ]
    return mean_of_known(np.square(means), axis=0) > WANDERING
