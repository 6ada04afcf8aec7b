"""A table as it was found, which remembers where each row came from."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.io.text import listed, plain, quoted

MAX_COLUMNS = 100_000


@dataclass(frozen=True, eq=False)
class Coded:
    """A column as its distinct values, in order of appearance, and each row's index into them."""

    levels: pl.Series
    codes: np.ndarray

    @classmethod
    def of(cls, column: pl.Series) -> "Coded":
        head = column.head(2000)
        if len(column) > len(head) and (head != head.shift()).sum() < len(head) // 3:
            runs = column.rle().struct.unnest()  # hashing each run once is much cheaper
            coded = cls._hashed(runs["value"])
            return cls(coded.levels, np.repeat(coded.codes, runs["len"].to_numpy()))
        return cls._hashed(column)

    @classmethod
    def _hashed(cls, column: pl.Series) -> "Coded":
        if (
            (column.dtype.is_integer() or column.dtype == pl.Date)
            and len(column)
            and not column.has_nulls()
        ):
            numbers = column.to_physical().to_numpy()
            low, high = int(numbers.min()), int(numbers.max())
            if high - low < 4 * len(numbers) + 50_000 and numbers.itemsize >= 4:
                return cls._indexed(column, numbers - low, high - low + 1)
        levels = column.unique(maintain_order=True)
        order = pl.int_range(len(levels), dtype=pl.Int32, eager=True)
        if len(levels) == len(column):
            return cls(levels, order.to_numpy())
        return cls(levels, column.replace_strict(levels, order, return_dtype=pl.Int32).to_numpy())

    @classmethod
    def _indexed(cls, column: pl.Series, numbers: np.ndarray, span: int) -> "Coded":
        first = np.full(span, len(numbers), dtype=np.int32)
        np.minimum.at(first, numbers, np.arange(len(numbers), dtype=np.int32))
        rows = np.sort(first[first < len(numbers)])
        first[numbers[rows]] = np.arange(len(rows))
        return cls(column.gather(rows), first[numbers])

    def __len__(self) -> int:
        return len(self.levels)

    def relabelled(self, levels: pl.Series) -> "Coded":
        """Give each level a new value, merging those that become equal."""
        if levels.equals(self.levels):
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
        above = np.maximum.accumulate(np.where(blank[self.codes], 0, np.arange(len(self.codes))))
        return Coded.of(self.levels.gather(self.codes[above]))

    def first_row(self, wanted: np.ndarray) -> int:
        """The first row whose level is among the `wanted` ones, given as a mask."""
        return int(np.argmax(wanted[self.codes]))


@dataclass(eq=False)
class Table:
    frame: pl.DataFrame
    source: str = "the data"
    lines: Ints | int = 1  # the line of each row, or of the first where they follow on
    line_word: str = "row"
    separator: str | None = None
    named: bool = True  # whether the column names are the user's own
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_width(self.frame.width, self.source)
        self._labels: dict[str, Coded] = {}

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

    def sample(self, name: str, size: int = 300) -> pl.Series:
        """Cells from all over a column, without the empty ones."""
        column = self[name].drop_nulls()
        if len(column) <= size:
            return column
        return column.gather(np.linspace(0, len(column) - 1, size).astype(np.int64))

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


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String).str.normalize("NFC").str.strip_chars().fill_null("")


def words_of(name: str) -> list[str]:
    """Split "orderDate", "order_date" or "Order Date" alike."""
    return re.findall(r"[^\W_]+|[#%]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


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
