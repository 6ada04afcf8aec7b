"""Where results and notes go."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from morrow.api.table import Table


def say(*lines: str) -> None:
    from morrow.io import plain

    for line in lines:
        print(plain(line), file=sys.stderr)


def deliver(table: "Table", output: Path | None, format: str | None) -> None:
    """Write the table to its file, or else to standard output."""
    from morrow.io.streaming import print_frames

    if output is None:
        print_frames(table.frames(), format)
    else:
        table.write(output)
        say(f"Wrote {output}.")
