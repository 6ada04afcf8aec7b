"""From a spec's text to models. Python's parser reads it; nothing is ever evaluated."""

import ast
import difflib
import inspect
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from morrow.combine.weighted import Best
from morrow.core.errors import InputError
from morrow.core.model import Model
from morrow.core.transform import Chain, Transform
from morrow.spec.names import NAMES

MOST_ALTERNATIVES = 5_000
LONGEST_SPEC = 500_000
_CONSTANTS = {"true": True, "false": False, "none": None}


def alternatives(spec: str | Model) -> list[Model]:
    """Every model that a spec's `range(...)` and `{a,b}` stand for."""
    found = _read(spec) if isinstance(spec, str) else [spec]
    for item in found:
        if isinstance(item, Transform | Chain):
            raise InputError(f"{item} only transforms. Add a model, as in '{item} | arima'.")
        if not isinstance(item, Model):
            raise InputError(f"{item!r} is not a model. Run 'morrow models' for the list.")
    return found


def one_model(spec: str | Model) -> Model:
    """The spec's model; among alternatives, the best by walk-forward error."""
    found = alternatives(spec)
    return found[0] if len(found) == 1 else Best(*found)


def transforms(spec: str | Transform | Chain) -> tuple[Transform, ...]:
    found = _read(spec) if isinstance(spec, str) else [spec]
    if len(found) > 1 or not isinstance(found[0], Transform | Chain):
        raise InputError(f"'{spec}' must be transforms alone, such as 'log | diff(12)'.")
    return found[0].transforms if isinstance(found[0], Chain) else (found[0],)


def _read(text: str) -> list[Any]:
    if len(text) > LONGEST_SPEC:
        raise InputError(f"A spec may be at most {LONGEST_SPEC:,} characters long.")
    try:
        return _values(ast.parse(" ".join(text.split()), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        problem = getattr(error, "msg", "it is nested too deeply")
        raise InputError(
            f"Cannot read the spec '{text[:200]}': {problem}. "
            "Write it like 'diff(12) | arima(0,0,1, constant=False)'."
        ) from None


def _values(node: ast.expr) -> list[Any]:
    """The alternatives that one expression stands for."""
    match node:
        case ast.Constant(value=value):
            return [value]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return [-value]
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return list(_combinations(items))
        case ast.Set(elts=items):
            return _limited(itertools.chain.from_iterable(map(_values, items)))
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return [_piped(*pair) for pair in _combinations([left, right])]
        case ast.Name(id=name) if name.lower() in _CONSTANTS:
            return [_CONSTANTS[name.lower()]]
        case ast.Name(id=name):
            return [_build(name, (), {})]
        case ast.Call(func=ast.Name(id="range"), args=arguments, keywords=[]):
            return _range(arguments)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            names = [str(keyword.arg) for keyword in keywords]
            given = _combinations([*arguments, *(keyword.value for keyword in keywords)])
            count = len(arguments)
            return [
                _build(name, values[:count], dict(zip(names, values[count:], strict=True)))
                for values in given
            ]
    raise InputError(
        f"'{ast.unparse(node)}' cannot stand in a spec. Use names, numbers, quoted text, "
        "range(...) and {a,b}, with | after each transform."
    )


def _combinations(nodes: Sequence[ast.expr]) -> Iterable[tuple[Any, ...]]:
    options = [_values(node) for node in nodes]
    _limited(range(math.prod(map(len, options))))
    return itertools.product(*options)


def _limited(options: Iterable[Any]) -> list[Any]:
    listed = list(itertools.islice(options, MOST_ALTERNATIVES + 1))
    if len(listed) > MOST_ALTERNATIVES:
        raise InputError(f"A spec may hold at most {MOST_ALTERNATIVES:,} alternatives. Narrow it.")
    return listed


def _range(arguments: Sequence[ast.expr]) -> list[Any]:
    try:
        (bounds,) = _combinations(arguments)
        span = range(*bounds)
    except (TypeError, ValueError):
        span = range(0)
    if not span:
        raise InputError("range needs whole numbers that give at least one value, like range(1,4).")
    return _limited(span)


def _piped(left: Any, right: Any) -> Any:
    if not isinstance(left, Transform | Chain):
        raise InputError(f"{left} is not a transform. The model comes last, as in 'log | ets'.")
    if not isinstance(right, Transform | Chain | Model):
        raise InputError(f"{right} cannot follow |. Put a model there, as in 'log | ets'.")
    return left | right


def _build(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    kind = NAMES.get(name.lower())
    if kind is None:
        raise InputError(
            f"There is no model or transform called '{name}'.{_suggest(name, NAMES)} "
            "Run 'morrow models' for the list; text settings go in quotes."
        )
    signature = inspect.signature(kind)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        settings = ", ".join(signature.parameters) or "none"
        raise InputError(f"{kind.name}: {error}. Its settings are: {settings}.") from None
    return kind(*arguments, **keywords)


def _suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
