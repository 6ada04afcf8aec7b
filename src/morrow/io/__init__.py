"""Files, frames and calendars: the edge where tables become panels and results become tables."""

from morrow.io.dataset import Dataset
from morrow.io.grid import Grid
from morrow.io.layout import Layout
from morrow.io.options import Reading
from morrow.io.output import (
    TABLE_SUFFIXES,
    atomic_path,
    check_output,
    print_table,
    write_table,
)
from morrow.io.reader import read
from morrow.io.text import plain

__all__ = [
    "TABLE_SUFFIXES",
    "Dataset",
    "Grid",
    "Layout",
    "Reading",
    "atomic_path",
    "check_output",
    "plain",
    "print_table",
    "read",
    "write_table",
]
