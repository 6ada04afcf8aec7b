"""Writing a table that comes in pieces, without holding all of it."""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from morrow.core.errors import InputError
from morrow.io.output import (
    EXCEL_ROWS,
    TERMINAL_ROWS,
    Pathlike,
    _for_json,
    _with_plain_text,
    atomic_path,
    check_output,
    for_csv,
    print_table,
    write_table,
)


def write_large(whole: pl.LazyFrame, frames: Iterator[pl.DataFrame], path: Pathlike) -> None:
    """`whole` and `frames` are two views of one table."""
    check_output(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        if (rows := whole.select(pl.len()).collect().item()) > EXCEL_ROWS:
            raise InputError(f"{rows:,} rows do not fit in a worksheet. Write .csv or .parquet.")
        write_table(whole.collect(), path)
        return
    with atomic_path(path) as draft:
        if suffix == ".parquet":
            whole.sink_parquet(draft)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(_texts(frames, suffix[1:]))


def print_frames(frames: Iterator[pl.DataFrame], format: str | None) -> None:
    first, second = next(frames), next(frames, None)
    terminal = sys.stdout.isatty()
    everything = itertools.chain([first], [] if second is None else [second], frames)
    if second is not None and terminal and format in (None, "table"):
        print_table(first.head(TERMINAL_ROWS // 4), "table")
        print("... and many more rows: see them all with -o FILE or --format csv")
    elif second is None or format == "table":
        for frame in everything:
            print_table(frame, format)
    else:
        shown = map(_with_plain_text, everything) if terminal else everything
        sys.stdout.writelines(_texts(shown, format or "csv"))


def _texts(frames: Iterator[pl.DataFrame], format: str) -> Iterator[str]:
    for index, frame in enumerate(frames):
        if format == "json":
            yield "[,"[index > 0] + _for_json(frame).write_json()[1:-1]
        else:
            yield for_csv(frame).write_csv(include_header=index == 0)
    if format == "json":
        yield "]\n"
