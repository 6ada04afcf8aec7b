"""The list of models and transforms."""

import inspect

import polars as pl

from morrow.api.table import Table
from morrow.core.model import Model
from morrow.core.settings import spell
from morrow.spec.names import EXAMPLES


def list_models() -> Table:
    """Every model and transform, with its settings and their defaults."""
    rows = [
        {
            "name": kind.name,
            "kind": "model" if issubclass(kind, Model) else "transform",
            "settings": ", ".join(map(_setting, inspect.signature(kind).parameters.values())),
            "about": (inspect.getdoc(kind) or "").splitlines()[0],
            "example": example,
        }
        for kind, example in EXAMPLES.items()
    ]
    return Table(pl.DataFrame(rows))


def _setting(parameter: inspect.Parameter) -> str:
    if parameter.default in (inspect.Parameter.empty, None):
        return parameter.name
    return f"{parameter.name}={spell(parameter.default)}"
