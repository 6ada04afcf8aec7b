"""What the panel network sees, and its layers. The same code serves JAX and NumPy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from morrow.core.arrays import Floats, mean_of_known

BLOCKS = 2
REPEATING = 0.5  # seasonal changes below this share of step changes make a window seasonal


def encode(windows: Floats, period: int, steps: int) -> tuple[np.ndarray, Floats, Floats]:
    """From raw windows to inputs without units, the naive forecast that they correct, and a scale.

    A window that repeats more closely by season than by step is measured from its last season.
    """
    count, lags = windows.shape
    known = ~np.isnan(windows)
    latest = np.maximum.accumulate(np.where(known, np.arange(lags), 0), axis=1)
    carried = np.take_along_axis(windows, latest, axis=1)
    last = carried[:, -1:]
    by_step = np.diff(windows, axis=1, prepend=np.nan)
    by_season = np.full((count, lags), np.nan)
    by_season[:, period:] = windows[:, period:] - windows[:, :-period]
    level = mean_of_known(np.abs(windows), 1)
    step_size, season_size = (mean_of_known(np.abs(one), 1) for one in (by_step, by_season))
    least = np.maximum(1e-4 * np.nan_to_num(np.fmin(level, 100 * step_size)), 1e-300)
    swing = 0.5 * (step_size + np.where(np.isnan(season_size), step_size, season_size)) + least
    seasonal = (season_size < REPEATING * step_size)[:, None]
    scale = np.where(seasonal[:, 0], season_size + least, swing)
    last_season = carried[:, lags - period + np.arange(steps) % period]
    base = np.where(seasonal & ~np.isnan(last_season), last_season, last)
    changes = np.where(seasonal, by_season / scale[:, None], by_step / (step_size + least)[:, None])
    with np.errstate(all="ignore"):
        noisiness = np.log(scale / level).clip(-9, 2) + 2
    inputs = np.empty((count, 2 * lags + 3), dtype=np.float32)
    inputs[:, :lags] = ((windows - last) / swing[:, None]).clip(-50, 50)
    inputs[:, lags : 2 * lags] = 0.5 * changes.clip(-5, 5)
    inputs[:, 2 * lags :] = np.column_stack([known.mean(axis=1), noisiness / 4, seasonal])
    inputs[np.isnan(inputs)] = 0.0
    return inputs, base, scale


def initial_weights(
    inputs: int, units: int, outputs: int, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """Outputs start near zero, so that an untrained network gives the naive forecast."""
    layers = {
        "in": (inputs, units, 1.0),
        "out": (units, outputs, 0.05),
        "skip": (inputs, outputs, 0),
    }
    layers |= {f"block{number}": (units, units, 0.7) for number in range(BLOCKS)}
    weights = {}
    for name, (rows, columns, gain) in layers.items():
        weights[name] = random.normal(0, gain / np.sqrt(rows), (rows, columns)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros((1, columns), dtype=np.float32)
    return weights


def forward(weights: Mapping[str, Any], inputs: Any) -> Any:
    """Weights may have a leading axis of networks, which the result then has too."""

    def layer(name: str, values: Any) -> Any:
        return values @ weights[name] + weights[f"{name}_bias"]

    hidden = layer("in", inputs).clip(0)
    for number in range(BLOCKS):
        hidden = hidden + layer(f"block{number}", hidden).clip(0)
    return layer("out", hidden) + layer("skip", inputs)
