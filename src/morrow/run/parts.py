"""Tables too large to hold, kept as a folder with a Parquet file for each chunk."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from morrow.core.errors import InputError
from morrow.io import write_table
from morrow.io.streaming import write_large

_PATTERN = "forecast-" + "[0-9]" * 10 + ".parquet"


class Parts:
    """Without a folder of the user's, it has a temporary one that goes when it does."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or Path(tempfile.mkdtemp(prefix="morrow-"))
        if folder is None:
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def add(self, first_row: int, frame: pl.DataFrame) -> None:
        write_table(frame, self.folder / f"forecast-{first_row:010}.parquet")

    def scan(self) -> pl.LazyFrame:
        files = sorted(self.folder.glob(_PATTERN))
        return pl.scan_parquet(files, glob=False, hive_partitioning=False)

    def frames(self) -> Iterator[pl.DataFrame]:
        for file in sorted(self.folder.glob(_PATTERN)):
            yield pl.read_parquet(file, glob=False, hive_partitioning=False)

    def write(self, path: str | os.PathLike[str]) -> None:
        write_large(self.scan(), self.frames(), path)


def names_a_folder(output: str | os.PathLike[str]) -> bool:
    return not Path(output).suffix or Path(output).expanduser().is_dir()


def check_folder(output: str | os.PathLike[str], inputs: Iterable[object]) -> None:
    """Refuse, before any work, a folder whose contents must not be replaced."""
    folder = Path(output).expanduser().resolve()
    for source in (one for one in inputs if isinstance(one, str | os.PathLike)):
        path = Path(source).expanduser().resolve()
        if path.is_relative_to(folder) or folder.is_relative_to(path):
            raise InputError(f"Writing {output} would change the input. Choose another name.")
    if not folder.parent.is_dir():
        raise InputError(f"Cannot write {output}: the folder {folder.parent} does not exist.")
    if folder.exists() and (
        not folder.is_dir() or any(not one.match(_PATTERN) for one in folder.iterdir())
    ):
        raise InputError(
            f"Cannot write the folder {output}: it holds something other than an earlier "
            "forecast. Name a new folder, or a file such as forecast.parquet."
        )


@contextmanager
def atomic_folder(output: str | os.PathLike[str]) -> Iterator[Parts]:
    """Give a hidden sibling that takes the folder's place once it is whole."""
    final = Path(output).expanduser().resolve()
    draft, old = (final.with_name(f".{final.name[:40]}-{os.urandom(6).hex()}") for _ in range(2))
    draft.mkdir()
    try:
        parts = Parts(draft)
        yield parts
        for unfinished in draft.glob(".*"):  # left by a worker that was killed
            unfinished.unlink()
        if final.exists():
            final.rename(old)
        draft.rename(final)
        parts.folder = final
    finally:
        if old.exists() and not final.exists():
            old.rename(final)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)
