"""How a data set was read, so that later rows can be read the same way."""

import json
from dataclasses import asdict, dataclass, field
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints
from zoneinfo import ZoneInfo

from morrow.core.errors import InputError
from morrow.io.grid import MONTH_END, WEEK, Grid
from morrow.io.options import AGGREGATES

DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class Layout:
    grid: Grid = field(default_factory=Grid)
    time: tuple[str, ...] = ()  # none where the rows are simply in order
    id: tuple[str, ...] = ()
    target: tuple[str, ...] = ("value",)
    exog: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the baseline first
    holidays: str | None = None
    holiday_names: tuple[str, ...] = ()  # those with a column each; the rest share one
    many: bool = False  # whether output has an id column
    periods: tuple[int, ...] | None = None
    aggregate: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    omits_zeros: bool = False  # the rows are counts, and a count of zero has no row

    @property
    def no_row_is_zero(self) -> bool:
        return self.omits_zeros or self.aggregate == "sum"

    @property
    def exog_names(self) -> tuple[str, ...]:
        """The leading columns of `panel.known`: those that the user supplies."""
        return self._encoded(self.exog)

    @property
    def known_names(self) -> tuple[str, ...]:
        if not self.holidays:
            return self.exog_names
        rest = "other holidays" if self.holiday_names else "holidays"
        return (*self.exog_names, *self.holiday_names, rest)

    @property
    def past_names(self) -> tuple[str, ...]:
        return self._encoded(self.past)

    def _encoded(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        names: list[str] = []
        for column in columns:
            levels = self.categories.get(column)
            names += [column] if levels is None else [f"{column}={one}" for one in levels[1:]]
        return tuple(names)

    def to_json(self) -> dict[str, Any]:
        """Plain dicts, lists and scalars, ready for `json.dumps`."""
        return json.loads(json.dumps(asdict(self)))

    @classmethod
    def from_json(cls, saved: Any) -> "Layout":
        layout = _restored(saved, cls, "layout")
        if not _is_sound(layout):
            raise InputError("The saved layout is damaged: it holds impossible values.")
        return layout


def _restored(value: Any, kind: Any, name: str) -> Any:
    """Rebuild a value of the annotated type from its JSON form."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else _restored(value, parts[0], name)
    if origin is tuple and isinstance(value, list):
        return tuple(_restored(one, parts[0], name) for one in value)
    if origin is dict and isinstance(value, dict):
        return {key: _restored(one, parts[1], name) for key, one in value.items()}
    if kind in (Layout, Grid) and isinstance(value, dict):
        hints = get_type_hints(kind)
        if hints.keys() == value.keys():
            return kind(**{key: _restored(value[key], hints[key], key) for key in hints})
    if type(value) is kind and (kind is not int or abs(value) < 2**60):
        return value
    raise InputError(f'The saved layout is damaged at "{name}".')


def _is_sound(layout: Layout) -> bool:
    grid = layout.grid
    try:
        ZoneInfo(grid.zone or "UTC")
    except (KeyError, ValueError, OSError):
        return False
    return (
        grid.unit in ("step", "month", "clock")
        and grid.stride > 0
        and bool(grid.days and layout.target)
        and _rises_within(grid.days, 1, MONTH_END)
        and _rises_within(grid.slots, 0, WEEK // grid.stride - 1)
        and _rises_within(layout.periods or (), 2, 2**60)
        and layout.aggregate in (None, *AGGREGATES)
        and layout.date_order in (None, *DATE_ORDERS)
        and layout.decimal in (None, ".", ",")
        and all(layout.categories.values())
    )


def _rises_within(values: tuple[int, ...], low: int, high: int) -> bool:
    return list(values) == sorted(set(values)) and all(low <= one <= high for one in values)
