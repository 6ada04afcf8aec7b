"""Users' text, made fit for messages and terminals."""

import math
import re
from collections.abc import Iterable

_ESCAPES = re.compile(
    r"(\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movements
    r"|(\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c]*(\x07|\x1b\\|\x9c)"  # titles and links
    r"|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def plain(text: str) -> str:
    """Put text on one line, without escape codes or control characters."""
    return _ESCAPES.sub("", re.sub(r"[\t\r\n]+", " ", text))


def quoted(value: object) -> str:
    text = plain("" if value is None else str(value))
    return f'"{text[:57]}..."' if len(text) > 60 else f'"{text}"'


def listed(items: Iterable[object], most: int = 5) -> str:
    """Write "a, b and c", or "a, b and 7 more"."""
    words = [plain(str(item))[:60] for item in items]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def compared(own: float, other: float) -> str:
    """Write "12% below", "level with" or "3.1 times"."""
    if math.isclose(own, other, rel_tol=0.005):
        return "level with"
    if own > 2 * other:
        return f"{own / other:.3g} times" if other else "above"
    return f"{abs(own / other - 1):.0%} {'below' if own < other else 'above'}"
