"""What the user has said about how to read the data."""

from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from morrow.core.errors import InputError
from morrow.io.grid import Grid
from morrow.io.text import listed, quoted

# What statsforecast and pmdarima call them.
_CALLED_HERE = {
    **dict.fromkeys(("h", "n_periods", "steps"), "horizon"),
    **dict.fromkeys(("m", "season_length"), "period"),
    **{f"{name}_col": name for name in ("id", "time", "target")},
    **{"models": "model", "n_jobs": "jobs", "X_df": "future", "step_size": "step"},
}
AGGREGATES = ("sum", "mean", "last")
_COLUMNS = ("time", "target", "id", "exog", "past")
_CHOICES: dict[str, tuple[object, ...]] = {
    "aggregate": AGGREGATES,
    "decimal": (".", ","),
    "dayfirst": (True, False),
}


@dataclass(frozen=True)
class Reading:
    """Overrides for what would be inferred. Each field matches the option of its name."""

    time: str | tuple[str, ...] | None = None
    target: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    exog: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    holidays: str | None = None
    freq: str | None = None
    period: tuple[int, ...] | None = None
    sheet: str | None = None
    aggregate: str | None = None
    future: Any = None  # a path or a frame
    dayfirst: bool | None = None
    decimal: str | None = None

    @classmethod
    def of(cls, **keywords: Any) -> "Reading":
        """Check the options, each given as one value or, where it repeats, a list."""
        names = [field.name for field in fields(cls)]
        options = {}
        for name, value in keywords.items():
            if name not in names:
                ours = _CALLED_HERE.get(name)
                mend = f"Here it is called {ours}." if ours else f"Use {listed(names, 20)}."
                raise InputError(f"Unknown option {quoted(name)}. {mend}")
            if value is not None:
                options[name] = _checked(name, value)
        reading = cls(**options)
        if reading.freq:
            Grid.named(reading.freq)
        return reading

    @property
    def times(self) -> tuple[str, ...]:
        return (self.time,) if isinstance(self.time, str) else self.time or ()


def _checked(name: str, value: Any) -> Any:
    if name == "future":
        return value
    values = list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else [value]
    if name in _COLUMNS:
        columns = tuple(dict.fromkeys(map(str, values)))
        return (columns or None) if name == "time" else columns
    if name == "period":
        if not all(isinstance(one, Integral) and 1 <= int(one) <= 10**7 for one in values):
            raise InputError(f"--period takes whole numbers from 1 to 10,000,000, not {value!r}.")
        return tuple(sorted(set(map(int, values)))) or None
    if len(values) > 1:
        raise InputError(f"--{name} takes one value, not {len(values)}.")
    if name not in _CHOICES:
        return str(values[0]) if values else None
    if values and values[0] not in _CHOICES[name]:
        choices = " or ".join(map(quoted, _CHOICES[name]))
        raise InputError(f"--{name} takes {choices}, not {quoted(values[0])}.")
    return values[0] if values else None
