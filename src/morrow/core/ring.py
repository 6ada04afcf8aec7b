"""The last season of each series, with gaps filled by their predictions."""

import numpy as np

from morrow.core.arrays import Floats, Ints
from morrow.core.fit import Fit
from morrow.core.panel import Panel
from morrow.core.threads import for_each_row
from morrow.core.verify import expect, within
from morrow.kernels.carry import carry


def empty_ring(lag: Ints) -> dict[str, np.ndarray]:
    shape = (len(lag), int(lag.max(initial=1)))
    phase = np.zeros(len(lag), dtype=np.int64)
    return {"lag": lag, "phase": phase, "last": np.full(shape, np.nan), "age": np.zeros(shape)}


def verify_ring(fit: Fit) -> None:
    expect(fit, np.int64, lag=(), phase=())
    expect(fit, np.float64, last=(None,))
    expect(fit, np.float64, age=fit["last"].shape[1:])
    within("lag", fit["lag"], 1, fit["last"].shape[1])
    within("phase", fit["phase"], 0, fit["lag"] - 1)


def advance_ring(fit: Fit, panel: Panel, changes: Floats) -> tuple[Fit, Floats]:
    """Predict each point as the one a lag before it plus its change."""
    state = {name: fit[name].copy() for name in ("phase", "last", "age")}
    predictions = np.empty(len(panel.values))
    points = (panel.values, panel.offsets, changes)
    for_each_row(carry, panel.lengths * 3e-9, *points, fit["lag"], *state.values(), predictions)
    return fit.updated(**state), predictions


def ring_ahead(fit: Fit, steps: int) -> tuple[Floats, Floats]:
    """For each future step, the value that it builds on and how many seasons old that is."""
    slots = (fit["phase"][:, None] + np.arange(steps)) % fit["lag"][:, None]
    rows = np.arange(len(slots))[:, None]
    return fit["last"][rows, slots], fit["age"][rows, slots]


def cycles_ahead(lag: Ints, steps: int) -> Ints:
    """1 for the steps of the first season ahead, 2 for the next, and so on."""
    return np.arange(steps) // lag[:, None] + 1
