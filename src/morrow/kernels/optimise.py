"""BFGS for losses that are evaluated eight points at a time.

The caller drives the loop, so one compiled optimiser serves every model:

    begin(search, size, tolerance)
    while report(search, loss(search.trial)):
        pass

It starts from `search.point`, and leaves the minimum there.
"""

import math
from typing import NamedTuple

import numpy as np

from morrow.kernels.arrays import Floats
from morrow.kernels.compile import helper, inner
from morrow.kernels.lanes import WIDTH, LaneArray, Lanes, lane_array, splat, with_lane

STEP_LENGTHS = (0.02, 0.1, 0.3, 0.6, 1.0, 1.5, 2.5, 5.0)
NUDGE = 2.0**-21  # for forward differences
LONGEST_STEP = 1.0  # in any one parameter, at step length 1
MOST_ITERATIONS = 200

# The slots of `Search.notes`.
SIZE, TOLERANCE, LOSS, GAIN, NEXT_SLOPE, ITERATION, REACH = range(7)
_UNSTARTED, _ON_LINE = -1, -2  # values of NEXT_SLOPE outside a gradient


class Search(NamedTuple):
    trial: LaneArray  # the points to evaluate next
    point: Floats
    slope: Floats
    old_slope: Floats
    step: Floats
    scratch: Floats
    inverse: Floats  # of the Hessian, flattened
    notes: Floats


@helper
def new_search(most: int) -> Search:
    return Search(
        lane_array(most),
        np.empty(most),
        np.empty(most),
        np.empty(most),
        np.empty(most),
        np.empty(most),
        np.empty(most * most),
        np.empty(7),
    )


@inner
def between(low: Lanes, high: Lanes, free: Lanes) -> Lanes:
    """Map any number into a range. Its ends, where estimates often lie, are reached at -2 and 2."""
    return low + (high - low) * (0.5 + 0.5 * free / (1.0 + 0.25 * free * free))


@inner
def begin(search: Search, size: int, tolerance: float) -> None:
    """`tolerance` is the smallest fall in the loss that is worth another iteration."""
    notes = search.notes
    notes[SIZE], notes[TOLERANCE], notes[GAIN] = size, tolerance, math.inf
    notes[NEXT_SLOPE], notes[ITERATION] = _UNSTARTED, 0
    _ask_slopes(search.trial, search.point, size, _UNSTARTED)


@inner
def report(search: Search, losses: Lanes) -> bool:
    """Take the losses at `search.trial`. Once done, every lane of `trial` holds the minimum."""
    trial, point, slope, old_slope, step, scratch, inverse, notes = search
    size, first = int(notes[SIZE]), int(notes[NEXT_SLOPE])
    going = True
    if first == _ON_LINE:
        best, least = -1, notes[LOSS]
        for lane in range(WIDTH):
            if losses[lane] < least:
                best, least = lane, losses[lane]
        if best >= 0:
            notes[GAIN], notes[LOSS] = notes[LOSS] - least, least
            for i in range(size):
                step[i] = trial[i][best] - point[i]
                point[i], old_slope[i] = trial[i][best], slope[i]
            first = 0
        else:
            notes[REACH] *= 0.002
            going = notes[REACH] > 1e-6
    else:
        if first == _UNSTARTED:
            notes[LOSS] = losses[0]
        for i in range(max(first, 0), min(first + WIDTH, size)):
            slope[i] = (losses[i - first] - notes[LOSS]) / NUDGE
        first += WIDTH
        if first >= size:
            _learn_curvature(inverse, size, step, slope, old_slope, scratch, notes[ITERATION] == 0)
            promised = _aim(inverse, size, slope, step)
            notes[ITERATION] += 1
            worthwhile = promised > notes[TOLERANCE] or notes[GAIN] > notes[TOLERANCE]
            going = promised > 0 and worthwhile and notes[ITERATION] <= MOST_ITERATIONS
            first, notes[REACH] = _ON_LINE, 1.0
    notes[NEXT_SLOPE] = first
    if going and first == _ON_LINE:
        lengths = splat(0.0)
        for lane in range(WIDTH):
            lengths = with_lane(lengths, lane, STEP_LENGTHS[lane] * notes[REACH])
        for i in range(size):
            trial[i] = point[i] + lengths * step[i]
    else:
        _ask_slopes(trial, point, size, first if going else size)
    return going


@inner
def _ask_slopes(trial: LaneArray, point: Floats, size: int, first: int) -> None:
    """Nudge parameter `first + lane` in each lane."""
    for i in range(size):
        trial[i] = point[i]
        if first <= i < first + WIDTH:
            trial[i] = with_lane(trial[i], i - first, point[i] + NUDGE)


@inner
def _learn_curvature(
    inverse: Floats,
    size: int,
    step: Floats,
    slope: Floats,
    change: Floats,
    moved: Floats,
    fresh: bool,
) -> None:
    """The BFGS update (Nocedal and Wright, 6.17). `change` comes in as the old slope."""
    if fresh:
        for i in range(size * size):
            inverse[i] = 0.0
        for i in range(size):
            inverse[i * size + i] = 1.0
        return
    curvature, weighted = 0.0, 0.0
    for i in range(size):
        change[i] = slope[i] - change[i]
        curvature += change[i] * step[i]
    if not curvature > 1e-14:
        return
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += inverse[i * size + j] * change[j]
        moved[i] = total / curvature
        weighted += moved[i] * change[i]
    for i in range(size):
        along, across = (1 + weighted) / curvature * step[i] - moved[i], step[i]
        for j in range(size):
            inverse[i * size + j] += along * step[j] - across * moved[j]


@inner
def _aim(inverse: Floats, size: int, slope: Floats, step: Floats) -> float:
    """Set the quasi-Newton step, and give the fall in the loss that it promises."""
    promised, longest = 0.0, LONGEST_STEP
    for i in range(size):
        total = 0.0
        for j in range(size):
            total -= inverse[i * size + j] * slope[j]
        step[i] = total
        promised -= 0.5 * total * slope[i]
        longest = max(longest, abs(total))
    for i in range(size):
        step[i] *= LONGEST_STEP / longest
    return promised
