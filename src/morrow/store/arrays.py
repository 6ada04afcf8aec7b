"""Arrays as members of a zip, singly or in bundles."""

import io
import math
import zipfile
from collections.abc import Mapping
from typing import IO

import numpy as np

from morrow.core.errors import InputError
from morrow.core.verify import Unsound
from morrow.store.format import LARGEST_BLOCK


def new_member(archive: zipfile.ZipFile, name: str, packed: bool) -> IO[bytes]:
    archive.compression = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
    archive.compresslevel = 1
    return archive.open(name, "w")  # dated 1980, so that equal models give equal files


def write_array(archive: zipfile.ZipFile, name: str, array: np.ndarray, packed: bool) -> None:
    if not _is_plain(array):
        raise InputError(f"The model cannot be saved: {name} holds {array.dtype}, not numbers.")
    with new_member(archive, f"{name}.npy", packed) as file:
        np.lib.format.write_array(file, np.asarray(array, order="C"), allow_pickle=False)


def write_bundle(archive: zipfile.ZipFile, name: str, arrays: Mapping[str, np.ndarray]) -> None:
    """An .npz, packed as a whole: the headers of many small arrays outweigh their numbers."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as bundle:
        for inner_name, array in arrays.items():
            write_array(bundle, inner_name, array, packed=False)
    with new_member(archive, f"{name}.npz", packed=True) as file:
        file.write(content.getbuffer())


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size + 1)  # never more than was declared


def read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
        # An empty array costs nothing to store, however long its other axes claim to be.
        span = math.prod(size for size in array.shape if size)
        if file.read(1) or not _is_plain(array) or span > LARGEST_BLOCK // 8:
            raise Unsound(name)
    return np.asarray(array, order="C")


def read_bundle(archive: zipfile.ZipFile, name: str) -> dict[str, np.ndarray]:
    content = read_member(archive, f"{name}.npz")
    with zipfile.ZipFile(io.BytesIO(content)) as bundle:
        members = bundle.infolist()
        packed = any(member.compress_type != zipfile.ZIP_STORED for member in members)
        if packed or sum(member.file_size for member in members) > len(content):
            raise Unsound(name)
        names = [member.filename.removesuffix(".npy") for member in members]
        return {inner_name: read_array(bundle, inner_name) for inner_name in names}


def _is_plain(array: np.ndarray) -> bool:
    return array.dtype.kind in "biuf" and array.dtype.isnative
