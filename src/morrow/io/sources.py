"""From a path, standard input or a frame to a table. A file is known by its content."""

import codecs
import gzip
import io
import json
import os
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import polars as pl

from morrow.core.errors import InputError
from morrow.io.delimited import BULK_BYTES, HEAD_BYTES, read_delimited, read_in_bulk
from morrow.io.frames import frame_of, frame_of_json, is_array, simplified
from morrow.io.table import Table, damaged
from morrow.io.text import listed, plain, quoted

MAX_BYTES = 8 * 2**30
MAX_UNPACKED_BYTES = 2 * 2**30
_JSON = re.compile(rb'\s*(\{|\[\s*([-\d"{\[\]]|null))')
_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "cp1252", "cp1250", "cp1251", "cp932", "gb18030"]
_ENCODINGS += ["cp949", "big5", "latin_1"]


def load(data: Any, sheet: str | None = None) -> Table:
    if isinstance(data, str | os.PathLike):
        table = _load_path(data, sheet)
    elif hasattr(data, "read") and not hasattr(data, "columns"):
        content = data.read()
        table = _load_bytes(
            content.encode() if isinstance(content, str) else content, "the data", sheet
        )
    else:
        table = Table(frame_of(data), array=is_array(data))
    if table.frame.is_empty():
        raise table.error("there are no rows of data.")
    return table


def _load_path(name: str | os.PathLike[str], sheet: str | None) -> Table:
    if name == "-":
        return _load_bytes(sys.stdin.buffer.read(), "standard input", sheet)
    path = Path(name).expanduser()
    source = plain(path.name)
    try:
        if path.is_dir():
            return _load_folder(path)
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_BYTES >> 30} GiB. Split it by id.")
        if sheet is None and path.stat().st_size > BULK_BYTES:
            with path.open("rb") as file:
                start = file.read(HEAD_BYTES)
            # Polars maps the file, which saves a copy. An absolute path is never taken for a URL.
            if _is_delimited(start) and (table := read_in_bulk(start, path.resolve(), source)):
                return table
        return _load_bytes(path.read_bytes(), source, sheet)
    except OSError as error:
        mend = " Download it first." if "://" in str(name) else " Check the path."
        raise InputError(f"Cannot read {quoted(name)}: {error.strerror}.{mend}") from None


def _load_folder(folder: Path) -> Table:
    files, whole_path = parquet_files(folder), folder.resolve()
    return _load_parquet(files, plain(whole_path.name), is_partitioned(whole_path, files[0]))


def parquet_files(folder: Path) -> list[Path]:
    root = folder.resolve()
    files = sorted(
        path
        for path in root.rglob("*.parquet")
        if not any(part.startswith((".", "_")) for part in path.relative_to(root).parts)
        and path.is_file()
    )
    if not files:
        raise InputError(f"{folder} is a folder without Parquet files. Name a file in it.")
    return files


def is_partitioned(folder: Path, file: Path) -> bool:
    return any("=" in part for part in file.relative_to(folder).parts[:-1])


def _load_parquet(content: bytes | list[Path], source: str, partitioned: bool = False) -> Table:
    try:
        frame = pl.read_parquet(content, glob=False, hive_partitioning=partitioned)
    except pl.exceptions.PolarsError as error:
        raise damaged(source, "Parquet", error) from None
    return Table(simplified(frame), source)


def _load_bytes(data: bytes, source: str, sheet: str | None) -> Table:
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(gzip.GzipFile(fileobj=io.BytesIO(data)), source)
    if data.startswith(b"PK\x03\x04"):
        data = _unzipped(data, source)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from morrow.io.workbook import read_workbook

        return read_workbook(data, source, sheet)
    if sheet is not None:
        raise InputError(f"{source} is not a workbook. Leave out --sheet.")
    if data.startswith(b"PAR1"):
        return _load_parquet(data, source)
    data = _as_utf8(data, source).removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise InputError(f"{source} is empty.")
    if _JSON.match(data):
        return Table(frame_of_json(_parse_json(data, source)), source, line_word="record")
    return read_delimited(data, source)


def _is_delimited(start: bytes) -> bool:
    return not (b"\0" in start or _JSON.match(start.removeprefix(codecs.BOM_UTF8)))


def _as_utf8(data: bytes, source: str) -> bytes:
    if b"\0" not in data[:4] and (data.isascii() or data.decode(errors="ignore").encode() == data):
        return data
    from charset_normalizer import from_bytes

    if not (matches := from_bytes(data, cp_isolation=_ENCODINGS)):
        raise InputError(f"{source} is not text, Excel or Parquet. Save it as CSV in UTF-8.")
    # A table has too few letters to tell most code pages apart, so the commonest wins a tie.
    return str(min(matches, key=lambda one: "cp1252" not in one.could_be_from_charset)).encode()


def _unpacked(stream: IO[bytes] | gzip.GzipFile, source: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        while block := stream.read(2**24):
            unpacked.write(block)
            _check_unpacked(unpacked.tell(), source)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(source, "compressed", error) from None
    return unpacked.getvalue()


def _check_unpacked(size: int, source: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
        raise InputError(f"{source} unpacks to more than {limit}. Give it as plain CSV or Parquet.")


def _unzipped(data: bytes, source: str) -> bytes:
    """The one file in an archive. A workbook, which is a zip too, comes back as it is."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_unpacked(sum(member.file_size for member in archive.infolist()), source)
        names = [name for name in archive.namelist() if name[-1] != "/" and name[:2] != "__"]
        if "[Content_Types].xml" in names or "mimetype" in names:
            return data
        if len(names) != 1:
            raise InputError(
                f"{source} holds {listed(names) or 'nothing'}. Unpack it and name one."
            )
        return _unpacked(archive.open(names[0]), source)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise damaged(source, "Excel or zip", error) from None


def _parse_json(data: bytes, source: str) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise damaged(source, "JSON", error) from None
    lines = b",".join(line for line in data.splitlines() if line.strip())
    return _parse_json(b"[" + lines + b"]", source)  # one record a line
