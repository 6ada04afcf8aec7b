"""A table as it was found, which remembers where each row came from."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.io.text import listed, plain, quoted

MAX_COLUMNS = 100_000
_NUMBERED = (pl.Date, pl.Categorical, pl.Enum)
_SAMPLE = 300
_HEAD = 2000  # rows that show how a column is ordered


@dataclass(frozen=True, eq=False)
class Coded:
    """A column as its distinct values, in order of appearance, and each row's index into them."""

    levels: pl.Series
    codes: np.ndarray

    @classmethod
    def of(cls, column: pl.Series) -> "Coded":
        whole = column.dtype.is_integer() or column.dtype.base_type() in _NUMBERED
        if whole and len(column) > _HEAD and not column.has_nulls():
            numbers = as_array(column.to_physical())
            low, high = int(numbers.min()), int(numbers.max())
            if 0 <= low <= high < 4 * len(numbers):
                rows, codes = _by_index(numbers, low, high)
                return cls(column.gather(rows), codes)
        head = column.head(_HEAD)
        if len(column) > _HEAD and head.rle_id()[-1] < _HEAD // 4:
            runs = column.rle().struct.unnest()  # hashing each run once is much cheaper
            levels, codes = _by_hash(runs["value"])
            return cls(levels, np.repeat(codes, runs["len"].to_numpy()))
        return cls(*_by_hash(column))

    def __len__(self) -> int:
        return len(self.levels)

    def relabelled(self, levels: pl.Series) -> "Coded":
        """Give each level a new value, merging those that become equal."""
        if levels.equals(self.levels, check_dtypes=True):
            return self
        merged = Coded.of(levels)
        same = len(merged) == len(self)
        return Coded(merged.levels, self.codes if same else merged.codes[self.codes])

    def paired(self, other: "Coded", separator: str = "/") -> "Coded":
        pairs = Coded.of(pl.Series(self.codes.astype(np.int64) * len(other) + other.codes))
        left, right = np.divmod(pairs.levels.to_numpy(), len(other))
        labels = self.levels.gather(left) + separator + other.levels.gather(right)
        return Coded(labels, pairs.codes)

    def filled_down(self) -> "Coded":
        """Text written only where it changes, as in merged cells, holds for the rows below."""
        blank = (self.levels == "").to_numpy()
        if not blank.any() or blank[self.codes[0]] or blank[self.codes].mean() < 0.4:
            return self
        runs = blank[self.codes[np.flatnonzero(np.diff(self.codes, prepend=-1))]]
        if runs.mean() < 0.4:  # most labels have no blanks below them
            return self
        above = np.maximum.accumulate(np.where(blank[self.codes], 0, np.arange(len(self.codes))))
        return Coded.of(self.levels.gather(self.codes[above]))

    def first_row(self, wanted: np.ndarray) -> int:
        """The first row whose level is among the `wanted` ones, given as a mask."""
        return int(np.argmax(wanted[self.codes]))


def _by_hash(column: pl.Series) -> tuple[pl.Series, np.ndarray]:
    levels = column.unique(maintain_order=True)
    codes = pl.int_range(len(levels), dtype=pl.Int32, eager=True)
    if len(levels) < len(column):
        codes = column.replace_strict(levels, codes, return_dtype=pl.Int32)
    return levels, codes.to_numpy()


def _by_index(numbers: np.ndarray, low: int, high: int) -> tuple[Ints, np.ndarray]:
    """The row where each small number first appears, and each row's code. No hashing."""
    changed = np.append(True, numbers[1:] != numbers[:-1])
    in_runs = np.count_nonzero(changed) < len(numbers) // 4
    starts = np.flatnonzero(changed) if in_runs else None
    keys = numbers if starts is None else numbers[starts]
    first = np.full(high + 1, len(keys), dtype=np.int32)
    for stop in (min(len(keys), 50 * _HEAD), len(keys)):  # most often the top shows them all
        if first[low:].max() == len(keys):
            np.minimum.at(first, keys[:stop], np.arange(stop, dtype=np.int32))
    rows = np.sort(first[first < len(keys)]).astype(np.int64)
    first[keys[rows]] = np.arange(len(rows))
    if starts is None:
        return rows, first[keys]
    return starts[rows], np.repeat(first[keys], np.diff(starts, append=len(numbers)))


@dataclass(eq=False)
class Table:
    frame: pl.DataFrame
    source: str = "the data"
    lines: Ints | int = 1  # the line of each row, or of the first where they follow on
    line_word: str = "row"
    separator: str | None = None
    named: bool = True  # whether the column names are the user's own
    array: bool = False  # an array has only values, whatever they look like
    piece: bool = False  # some series of a larger table: ids and times are taken as they stand
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_width(self.frame.width, self.source)
        self._labels: dict[str, Coded] = {}
        self._samples: dict[str, pl.Series] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, name: str) -> pl.Series:
        return self.frame.get_column(name)

    @cached_property
    def names(self) -> list[str]:
        return self.frame.columns

    def labels(self, name: str) -> Coded:
        """A column as tidy text, with "" for a blank."""
        if name not in self._labels:
            coded = Coded.of(self[name])
            self._labels[name] = coded.relabelled(as_text(coded.levels))
        return self._labels[name]

    def sample(self, name: str) -> pl.Series:
        """Cells from all over a column, without the empty ones."""
        if name not in self._samples:
            column = self[name].drop_nulls()
            if len(column) > _SAMPLE:
                column = column.gather(np.linspace(0, len(column) - 1, _SAMPLE).astype(np.int64))
            self._samples[name] = column
        return self._samples[name]

    def filtered(self, keep: np.ndarray) -> "Table":
        lines = self.line_numbers(np.flatnonzero(keep))
        return replace(self, frame=self.frame.filter(keep), lines=lines)

    def line_numbers(self, rows: Ints) -> Ints:
        return rows + self.lines if isinstance(self.lines, int) else self.lines[rows]

    def place(self, *rows: int) -> str:
        lines = np.unique(self.line_numbers(np.array(rows)))
        return f"{self.line_word}{'s' * (len(lines) > 1)} {listed(lines)}"

    def error(self, message: str, *rows: int) -> InputError:
        place = f"{self.source}, {self.place(*rows)}" if rows else self.source
        return InputError(plain(f"{place}: {message}"))

    def matching(self, wanted: str) -> str | None:
        """The column of that name, whatever its letter case and spacing."""
        if wanted in self.frame.schema:
            return wanted
        close = [name for name in self.names if squashed(name) == squashed(wanted)]
        return close[0] if len(close) == 1 else None

    def find(self, wanted: str, role: str) -> str:
        if (name := self.matching(wanted)) is None:
            columns = listed(map(quoted, self.names), 15)
            raise self.error(f"no column {quoted(wanted)} for {role}. The columns are {columns}.")
        return name


def check_width(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{source}: {width:,} columns are past the limit of {MAX_COLUMNS:,}. "
            "Put the series one below the other, with an id column."
        )


def damaged(source: str, kind: str, error: Exception) -> InputError:
    reason = plain(str(error).partition("\n")[0])[:200]
    return InputError(f"{source} is not a sound {kind} file ({reason}). Save it again.")


def is_text(column: pl.Series) -> bool:
    return column.dtype.base_type() in (pl.String, pl.Categorical, pl.Enum)


def as_array(column: pl.Series) -> np.ndarray:
    """A fresh array. NumPy gets large blocks of memory several times faster than Polars does."""
    return np.concatenate([chunk.to_numpy() for chunk in column.get_chunks()])


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String).str.normalize("NFC").str.strip_chars().fill_null("")


@lru_cache(maxsize=MAX_COLUMNS)
def words_of(name: str) -> tuple[str, ...]:
    """Split "orderDate", "order_date" or "Order Date" alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W_]+|[#%]", spaced.casefold()))


def squashed(name: str) -> str:
    return "".join(words_of(name))


def distinct_names(names: list[str]) -> list[str]:
    """Name the unnamed columns and number the repeated ones."""
    result: dict[str, None] = {}
    for index, name in enumerate(names, 1):
        name = " ".join(plain(name).split()) or f"column {index}"
        while name in result:
            name = f"{name} ({index})"
        result[name] = None
    return list(result)
