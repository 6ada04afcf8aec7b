"""The base of models and transforms: checked, immutable settings that print as a spec."""

import json
import math
import numbers
from dataclasses import MISSING, dataclass, fields
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Union, get_args, get_origin

from morrow.core.errors import InputError

_KINDS = {int: "a whole number", float: "a number", bool: "True or False", str: "quoted text"}


@dataclass(frozen=True, repr=False)
class Settings:
    """Subclasses are frozen dataclasses whose fields are the settings of a spec."""

    name: ClassVar[str]
    positional: ClassVar[int] = 0  # how many leading settings print without their names

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not _is_a(value, field.type):
                self.require(False, f"{field.name} must be {_words(field.type)}, not {value!r}")
        self.check()

    def check(self) -> None:
        """Refuse settings that have the right type but make no sense."""

    def require(self, condition: bool, mend: str) -> None:
        if not condition:
            raise InputError(f"{self.name}: {mend}.")

    def __str__(self) -> str:
        settings = [(field, getattr(self, field.name)) for field in fields(self)]
        changed = [field.default is MISSING or value != field.default for field, value in settings]
        leading = [value for _, value in settings[: self.positional]]
        unnamed = self.positional if any(changed[: self.positional]) and None not in leading else 0
        parts = [",".join(map(spell, leading))] if unnamed else []
        parts += [
            f"{field.name}={spell(value)}"
            for (field, value), differs in list(zip(settings, changed, strict=True))[unnamed:]
            if differs
        ]
        return f"{self.name}({', '.join(parts)})" if parts else self.name

    def __init_subclass__(cls) -> None:
        # Set on each subclass, so that @dataclass does not write a repr of its own.
        cls.__repr__ = cls.__str__  # type: ignore[method-assign, assignment]


def spell(value: object) -> str:
    """Write one setting's value in spec notation."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, tuple):
        return f"({','.join(map(spell, value))}{',' * (len(value) == 1)})"
    return str(value)


def _is_a(value: Any, kind: Any) -> bool:
    origin, options = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_is_a(value, option) for option in options)
    if origin is Literal:
        return value in options
    if origin is tuple:
        if not isinstance(value, tuple):
            return False
        kinds = options[:1] * len(value) if options[-1] is Ellipsis else options
        return len(kinds) == len(value) and all(map(_is_a, value, kinds))
    if kind in (int, float):
        number = numbers.Integral if kind is int else numbers.Real
        return isinstance(value, number) and not isinstance(value, bool) and _in_range(value, kind)
    return kind is Any or isinstance(value, kind)


def _in_range(value: Any, kind: type) -> bool:
    return abs(value) < (2**63 if kind is int else math.inf)


def _words(kind: Any) -> str:
    origin, options = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(_words(option) for option in options if option is not NoneType)
    if origin is Literal:
        return " or ".join(map(spell, options))
    if origin is tuple:
        count = "values" if options[-1] is Ellipsis else f"{len(options)} values"
        return f"{count} in brackets, each {_words(options[0])}"
    return _KINDS.get(kind, f"a {kind.__name__.lower()}")
