"""Writing a .morrow file, block by block, so that the old file stays whole until the new one is."""

import glob
import json
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from morrow.core.errors import InputError
from morrow.core.verify import Unsound
from morrow.io import atomic_path, check_output
from morrow.store.arrays import new_member, write_array, write_bundle
from morrow.store.format import (
    LARGEST_BLOCK,
    MANIFEST,
    VERSION,
    Manifest,
    model_of,
    tree_of,
)
from morrow.store.snapshot import Snapshot, nodes

SUFFIX = ".morrow"
BLOCK_BYTES = 16 * 2**20
MOST_STAMPS = 20_000


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other process is changing this model. One thread may lock it twice."""
    from filelock import FileLock

    final = Path(path).expanduser().resolve()
    if not (final.suffix.lower() == SUFFIX and final.is_file()):
        yield  # there is no model to lose, so no lock file is left either
        return
    with FileLock(final.with_name(f".{final.name}.lock"), is_singleton=True):
        yield


def save(path: str | os.PathLike[str], parts: Iterable[Snapshot]) -> None:
    """Write the parts of one model, which may be made while the earlier ones are written."""
    check_output(path, suffixes=[SUFFIX])
    final = Path(path).expanduser().resolve()
    replacing = final.exists()
    with locked(path), atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        if replacing:
            _remove_abandoned_drafts(final, draft)
        for index, block in enumerate(_blocks(parts)):
            if index == 0:
                _check_spec(block)
                write_bundle(archive, "shared", _shared_arrays(block))
            _write_block(archive, f"blocks/{index}/", block)
        with new_member(archive, MANIFEST, packed=True) as file:
            file.write(json.dumps(asdict(_manifest(block, index + 1)), indent=1).encode())


def _remove_abandoned_drafts(final: Path, own: Path) -> None:
    """A killed writer leaves its draft. Under the lock, nobody else can be writing one."""
    prefix = own.stem.rpartition("-")[0]
    if prefix == f".{final.stem}":  # not cut short, so it is no other model's
        for draft in final.parent.glob(glob.escape(prefix) + "-" + "[0-9a-f]" * 12 + SUFFIX):
            if draft != own:
                draft.unlink()


def _blocks(parts: Iterable[Snapshot]) -> Iterator[Snapshot]:
    """Gather small parts and split large ones, to about `BLOCK_BYTES` each."""
    waiting: list[Snapshot] = []
    size = 0
    for part in parts:
        waiting.append(part)
        size += _size(part)
        if size >= BLOCK_BYTES:
            yield from _split(Snapshot.join(waiting))
            waiting, size = [], 0
    if waiting:
        yield from _split(Snapshot.join(waiting))


def _split(part: Snapshot) -> Iterator[Snapshot]:
    entities = np.arange(len(part.dataset)).reshape(-1, part.dataset.panel.targets)
    count = min(_size(part) // BLOCK_BYTES, len(entities))
    if count <= 1:
        yield part
    else:
        yield from (part.take(rows.ravel()) for rows in np.array_split(entities, count))


def _size(part: Snapshot) -> int:
    return sum(array.nbytes for array in (_history_arrays(part) | _fit_arrays(part)).values())


def _history_arrays(block: Snapshot) -> dict[str, np.ndarray]:
    dataset, panel = block.dataset, block.dataset.panel
    arrays: dict[str, np.ndarray] = {"values": panel.values, "known": panel.known}
    arrays |= {"past": panel.past, "lengths": panel.lengths}
    arrays |= {"ends": dataset.ends, "trained": block.trained}
    if dataset.ahead is not None:
        arrays["ahead"] = dataset.ahead
    return arrays


def _fit_arrays(block: Snapshot) -> dict[str, np.ndarray]:
    arrays = {}
    for (place, now), (_, at_first) in zip(nodes(block.learned), nodes(block.initial), strict=True):
        for name, array in sorted(now.series.items()):
            arrays[f"fit/{place}{name}"] = array
            if not _same(array, at_first[name]):
                arrays[f"initial/{place}{name}"] = at_first[name]
    return arrays


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    return one is other or (one.shape == other.shape and one.tobytes() == other.tobytes())


def _check_spec(block: Snapshot) -> None:
    try:
        reads_back = model_of(str(block.model)) == block.model
    except InputError:
        reads_back = False
    if not reads_back:
        raise InputError(
            f"{block.model} cannot be saved: a file names its model by a spec, and no spec "
            "stands for this one. Build it from the models that 'morrow models' lists."
        )


def _shared_arrays(block: Snapshot) -> dict[str, np.ndarray]:
    stamps = block.dataset.stamps
    arrays = {} if stamps is None else {"stamps": stamps[-MOST_STAMPS:]}
    for folder, tree in (("fit/", block.learned), ("start/", block.task.start)):
        for place, fit in () if tree is None else nodes(tree, folder):
            arrays |= {place + name: array for name, array in sorted(fit.shared.items())}
    return arrays


def _write_block(archive: zipfile.ZipFile, folder: str, block: Snapshot) -> None:
    # Whatever loading would refuse must not replace a good file.
    if _size(block) > LARGEST_BLOCK - BLOCK_BYTES:
        raise InputError(
            f"A saved series may take about {LARGEST_BLOCK >> 30} GiB. Shorten its history."
        )
    try:
        block.model.verify(block.learned, block.dataset.panel)
    except Unsound as error:
        raise InputError(f"{block.model} cannot be saved: {error} is out of range.") from None
    with new_member(archive, f"{folder}ids.json", packed=True) as file:
        file.write(json.dumps(block.dataset.ids.to_list()).encode())
    for name, array in _history_arrays(block).items():
        # Measurements hardly shrink, so packing a long history would only cost time.
        write_array(archive, folder + name, array, packed=name != "values")
    write_bundle(archive, f"{folder}model", _fit_arrays(block))


def _manifest(block: Snapshot, blocks: int) -> Manifest:
    task, dataset = block.task, block.dataset
    return Manifest(
        format="morrow",
        version=VERSION,
        model=str(block.model),
        horizon=task.horizon,
        seed=task.seed,
        start={} if task.start is None else tree_of(task.start),
        tune=task.tune,
        source=dataset.source,
        layout=dataset.layout.to_json(),
        targets=dataset.panel.targets,
        blocks=blocks,
        tree=tree_of(block.learned),
    )
