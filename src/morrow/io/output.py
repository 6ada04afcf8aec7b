"""Results as files and on standard output. Text stays text, and no file is left half written."""

import errno
import io
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from morrow.core.errors import InputError
from morrow.io.text import listed, plain, quoted

TABLE_SUFFIXES = (".csv", ".parquet", ".xlsx", ".json")
EXCEL_ROWS = 1_048_575
TERMINAL_ROWS = 200
_BAD_PATH = (errno.EACCES, errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)
_PRINTED_AT_ONCE = 200_000
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]\d+(\.\d+)?$"

Pathlike = str | os.PathLike[str]


def check_output(
    path: Pathlike, inputs: Iterable[object] = (), suffixes: Iterable[str] = TABLE_SUFFIXES
) -> None:
    """Refuse, before any work, a path that cannot or must not be written."""
    path, suffixes = Path(path).expanduser(), tuple(suffixes)
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: end its name in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder is read-only. Choose another.")
    sources = [Path(one).expanduser() for one in inputs if isinstance(one, str | os.PathLike)]
    if path.exists() and any(one.exists() and one.samefile(path) for one in sources):
        raise InputError(f"Writing {path} would overwrite the input. Choose another name.")
    if path.suffix.lower() == ".parquet" and any(
        path.resolve().is_relative_to(one.resolve()) for one in sources if one.is_dir()
    ):
        raise InputError(f"{path} would become part of the input folder. Write it elsewhere.")


@contextmanager
def atomic_path(path: Pathlike) -> Iterator[Path]:
    """Give a temporary sibling, with the same suffix, that replaces `path` once it is whole."""
    final = Path(path).expanduser().resolve()
    draft = final.with_name(f".{final.stem[:40]}-{os.urandom(6).hex()}{final.suffix}")
    try:
        draft.touch(exist_ok=False)
        if final.exists():
            draft.chmod(final.stat().st_mode & 0o777 | 0o200)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(final)
        _sync_folder(final.parent)
    except OSError as error:
        kind = InputError if error.errno in _BAD_PATH else OSError  # a full disk is not misuse
        raise kind(f"Cannot write {path}: {error.strerror or error}.") from error
    except pl.exceptions.ComputeError as error:  # how Polars reports a failed write of Parquet
        if "os error" not in str(error):
            raise
        raise OSError(f"Cannot write {path}: {str(error).rpartition(': ')[2]}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def _sync_folder(folder: Path) -> None:
    """So that the new name survives a power cut. Not every system can open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_table(frame: pl.DataFrame, path: Pathlike) -> None:
    check_output(path)
    suffix = Path(path).suffix.lower()
    with atomic_path(path) as draft:
        if suffix == ".parquet":
            frame.fill_nan(None).write_parquet(draft)
        elif suffix == ".xlsx":
            _write_excel(frame, draft)
        elif suffix == ".json":
            _for_json(frame).write_json(draft)
        else:
            for_csv(frame).write_csv(draft)


def print_table(frame: pl.DataFrame, format: str | None = None) -> None:
    terminal = sys.stdout.isatty()
    format = format or ("table" if terminal else "csv")
    if terminal and format != "table":
        frame = _with_plain_text(frame)
    if format == "table":
        shown = frame.head(TERMINAL_ROWS // 4) if terminal and len(frame) > TERMINAL_ROWS else frame
        print(as_text(shown, shutil.get_terminal_size().columns if terminal else sys.maxsize))
        if len(shown) < len(frame):
            print(f"... {len(frame) - len(shown):,} more rows: see them all with --format csv")
    elif format == "json":
        sys.stdout.write(_for_json(frame).write_json() + "\n")
    elif format == "csv":
        for start in range(0, max(len(frame), 1), _PRINTED_AT_ONCE):
            part = for_csv(frame.slice(start, _PRINTED_AT_ONCE))
            sys.stdout.write(part.write_csv(include_header=start == 0))
    else:
        formats = listed(["table", "csv", "json"])
        raise InputError(f"Unknown format {quoted(format)}. The formats are {formats}.")


def _columns(frame: pl.DataFrame, *kinds: type[pl.DataType]) -> list[pl.Series]:
    return [column for column in frame if column.dtype.base_type() in kinds]


def _texts(frame: pl.DataFrame) -> list[pl.Series]:
    return [one.cast(pl.String) for one in _columns(frame, pl.String, pl.Categorical, pl.Enum)]


def _iso(times: pl.Series) -> pl.Series:
    zoned = getattr(times.dtype, "time_zone", None)
    return times.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if zoned else ""))


def _for_json(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.fill_nan(None).with_columns(map(_iso, _columns(frame, pl.Datetime)))


def for_csv(frame: pl.DataFrame) -> pl.DataFrame:
    frame = _for_json(frame).with_columns(map(_without_formulas, _texts(frame)))
    names = _without_formulas(pl.Series(frame.columns, dtype=pl.String))
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def _without_formulas(texts: pl.Series) -> pl.Series:
    """An apostrophe in front keeps a spreadsheet from running the text."""
    risky = texts.str.contains(_FORMULA)
    if not risky.any():
        return texts
    return ("'" + texts).zip_with(risky & ~texts.str.contains(_NUMBER), texts).alias(texts.name)


def _with_plain_text(frame: pl.DataFrame) -> pl.DataFrame:
    for texts in _texts(frame):
        odd = texts.filter(texts.str.contains(r"\p{C}")).unique()
        frame = frame.with_columns(texts.replace({text: plain(text) for text in odd}))
    return frame


def _write_excel(frame: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(frame) > EXCEL_ROWS:
        raise InputError(f"{len(frame):,} rows do not fit in a worksheet. Write .csv or .parquet.")
    frame = frame.fill_nan(None)
    # Excel has no time zones and no dates before 1900.
    frame = frame.with_columns(
        _iso(times) if times.dtype == pl.Datetime else times.cast(pl.String)
        for times in _columns(frame, pl.Date, pl.Datetime)
        if getattr(times.dtype, "time_zone", None) or (times.dt.year() <= 1900).any()
    )
    # Built in memory, so that a full disk is met in one place, with no scratch files left.
    content, options = io.BytesIO(), {"nan_inf_to_errors": True, "in_memory": True}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for index, column in enumerate(frame):
            clock = " hh:mm:ss" if column.dtype == pl.Datetime else ""
            shown = "yyyy-mm-dd" + clock if column.dtype.is_temporal() else "General"
            sheet.set_column(index, index, max(len(column.name), len(shown), 10) + 2)
            sheet.write_column(1, index, column, book.add_format({"num_format": shown}))
    path.write_bytes(content.getbuffer())


def as_text(frame: pl.DataFrame, room: int) -> str:
    """Columns that do not fit in `room` letters follow below, beside the first one again."""
    columns = []
    for column in _with_plain_text(frame):
        cells = [plain(column.name), *cells_of(column)]
        width = max(map(_width, cells))
        gaps = [" " * (width - _width(cell)) for cell in cells]
        pairs = (gaps, cells) if column.dtype.is_numeric() else (cells, gaps)
        padded = [left + right for left, right in zip(*pairs, strict=True)]
        columns.append([padded[0], "-" * width, *padded[1:]])
    blocks = [columns[:2]]
    for cells in columns[2:]:
        if sum(len(one[1]) + 2 for one in blocks[-1]) + len(cells[1]) > room:
            blocks.append(columns[:1])
        blocks[-1].append(cells)
    return "\n\n".join(
        "\n".join("  ".join(row).rstrip() for row in zip(*block, strict=True)) for block in blocks
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)


def cells_of(column: pl.Series) -> list[str]:
    if column.dtype.is_float():
        style = _number_style(column)
        return ["" if value is None else format(value, style) for value in column.fill_nan(None)]
    if column.dtype == pl.Boolean:
        return ["yes" if value else "" for value in column]
    if column.dtype == pl.Datetime:
        texts = [(text or "").replace("T", " ") for text in _iso(column)]
        short = [re.sub(r"(?<= \d\d:\d\d):00(?!\.)", "", text) for text in texts]
        return short if len(set(map(len, short))) == 1 else texts
    return ["" if value is None else str(value) for value in column]


def _number_style(values: pl.Series) -> str:
    """The same decimals down a column, enough for about four digits of a typical value."""
    sizes = values.filter(values.is_finite() & (values != 0)).abs().log10().floor().to_numpy()
    if not len(sizes):
        return ".0f"
    typical = int(sorted(sizes)[len(sizes) // 2])
    if typical < -5 or sizes.max() > 14:
        return ".4g"
    return f"z,.{max(3 - typical, 1 if typical < 5 else 0)}f"
