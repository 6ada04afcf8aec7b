"""A linear lag model's coefficients in the data's units, with their standard errors."""

import numpy as np

from morrow.core.arrays import Floats
from morrow.core.fit import Fit
from morrow.core.panel import Panel


def named_coefficients(
    fit: Fit, panel: Panel, values: Floats, covariance: Floats | None
) -> dict[str, tuple[float, float]]:
    """`values` follow the design: a constant, the known regressors, then each column lag by lag."""
    known, regressors = panel.known.shape[1], panel.regressor_names()
    targets = int(fit["targets"][0])
    own = ["y"] if targets == 1 else [f"y{number + 1}" for number in range(targets)]
    columns = [*own, *regressors[known:], *regressors[:known]]
    names = ["constant", *regressors[:known]]
    names += [f"{name}_lag_{lag + 1}" for lag in range(fit["lags"][0]) for name in columns]
    estimates = _in_data_units(fit, known, values[: len(names)])
    errors = np.full(len(names), np.nan)
    if covariance is not None:
        effects = np.array([_in_data_units(fit, known, unit) for unit in np.eye(len(names))])
        effects -= _in_data_units(fit, known, np.zeros(len(names)))
        errors = np.sqrt((effects * (covariance @ effects)).sum(axis=0))
    rows = zip(names, estimates.tolist(), errors.tolist(), strict=True)
    return {name: (value, error) for name, value, error in rows if value}


def _in_data_units(fit: Fit, known: int, values: Floats) -> Floats:
    centre, scale, target = fit["centre"][0], fit["scale"][0], fit["target"][0]
    columns = np.arange(len(scale))
    known_columns, slopes = columns[len(scale) - known :], values[1:].copy()
    lagged = slopes[known:].reshape(-1, len(scale))
    if fit["anchor"].size:  # a level is itself a weighted sum of the lags
        taken_off = lagged.sum(axis=0) - (columns == target)
        taken_off[known_columns] += slopes[:known]
        lagged -= fit["anchor"][0, : len(lagged)] * taken_off
    column = np.append(known_columns, np.tile(columns, len(lagged)))
    slopes *= scale[target] / scale[column]
    return np.append(centre[target] + scale[target] * values[0] - slopes @ centre[column], slopes)
