"""Where results and notes go."""

import os
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from morrow.api.table import Table


def say(*lines: str) -> None:
    from morrow.io import plain

    room = os.get_terminal_size(sys.stderr.fileno()).columns if sys.stderr.isatty() else 0
    for line in map(plain, lines):
        print(wrapped(line, room) if room else line, file=sys.stderr)


def wrapped(line: str, room: int, indent: str = "") -> str:
    """Break between words, so that no date, id or path is split."""
    return textwrap.fill(
        line,
        room,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def deliver(table: "Table", output: Path | None, format: str | None) -> None:
    """Write the table to its file, or else to standard output."""
    from morrow.io.streaming import print_frames

    if output is None:
        print_frames(table.frames(), format)
    else:
        table.write(output)
        say(f"Wrote {output}.")
