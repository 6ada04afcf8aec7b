"""Reading a .morrow file. Nothing in it is trusted: it may be cut short, or edited."""

import json
import os
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from morrow.core.arrays import Ints
from morrow.core.errors import InputError
from morrow.core.fit import Fit, Status
from morrow.core.model import Task
from morrow.core.panel import Panel, offsets_of
from morrow.core.verify import Unsound, expect, within
from morrow.io import Dataset, Layout, plain
from morrow.io.dataset import keys_of
from morrow.io.outline import HollowPanel, Outline, join_datasets
from morrow.io.text import quoted
from morrow.store.arrays import read_array, read_bundle, read_member
from morrow.store.format import (
    LARGEST_BLOCK,
    LARGEST_MANIFEST,
    MANIFEST,
    VERSION,
    Manifest,
    model_of,
)
from morrow.store.migration import from_version_1
from morrow.store.snapshot import Snapshot, nodes

LARGEST_LOAD = 16 * 2**30  # unpacked, of a model held in memory at once
TRIED = 16  # entities of each block
LONGEST_HORIZON = 100_000


def open_saved(path: str | os.PathLike[str]) -> "SavedModel":
    try:
        with Path(path).expanduser().open("rb") as file:
            zipped = file.read(2) == b"PK"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not zipped:
        raise InputError(f"{path} is not a saved model. Make one with 'morrow fit'.")
    with _blaming(str(path)):
        return SavedModel(zipfile.ZipFile(Path(path).expanduser()), str(path))


class _Refusal(InputError):
    """Has its own words, which `_blaming` lets through."""


@contextmanager
def _blaming(name: str, *innocent: type[Exception]) -> Iterator[None]:
    """Zip, JSON, NumPy and the models each fail in their own ways on a damaged file."""
    passing: tuple[type[Exception], ...] = (_Refusal, ImportError, *innocent)
    try:
        yield
    except passing:
        raise
    except Exception as error:
        reason = plain(f"impossible {error}" if isinstance(error, Unsound) else str(error))
        raise InputError(
            f"{name} is damaged ({reason[:200] or type(error).__name__}). "
            "Restore it from a backup, or fit the model again."
        ) from error


class SavedModel:
    """An open file, read one block of series at a time."""

    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive, self._name = archive, name
        self._names = set(archive.namelist())
        self._check_sizes()
        self.manifest = manifest = self._read_manifest()
        self.layout = Layout.from_json(manifest.layout)
        try:
            self.model = model_of(manifest.model)
        except InputError:
            raise _Refusal(
                f"{name} holds {quoted(manifest.model)}, which this morrow does not know. "
                "If a newer one wrote the file, upgrade; if not, it is damaged."
            ) from None
        shared = read_bundle(archive, "shared")
        self._shared = _shared_fit(manifest.tree, shared, "fit/")
        self._stamps = _checked_stamps(shared.get("stamps"))
        start = _shared_fit(manifest.start, shared, "start/") if manifest.start else None
        self.task = Task(
            manifest.horizon, manifest.seed, pool=True, start=start, tune=manifest.tune
        )

    def __enter__(self) -> "SavedModel":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._archive.close()

    def blocks(self) -> Iterator[Snapshot]:
        return map(self.block, range(self.manifest.blocks))

    def tried(self, block: Snapshot) -> Snapshot:
        """Verifying keeps the kernels safe; a trial step finds what else an edit has broken."""
        # A model may refuse for reasons of its own, such as a missing extra.
        with self.blamed(InputError), np.errstate(all="ignore"):
            rows = np.arange(min(len(block.dataset), TRIED * self.manifest.targets))
            step = block.dataset.panel.cut(0, 1, rows)
            future = np.zeros((len(step), 2, step.known.shape[1]))
            for fit in (block.learned, block.initial):
                moved = self.model.advance(fit.take(rows), step)[0]
                bounds = self.model.project(moved, future).quantiles(np.array([0.9]))
                if bounds.shape != (len(self.model.labels(moved)), 2, 1):
                    raise Unsound("forecast")
        return block

    def whole(self) -> Snapshot:
        if sum(member.file_size for member in self._archive.infolist()) > LARGEST_LOAD:
            raise InputError(
                f"{self._name} unpacks to over {LARGEST_LOAD >> 30} GiB, too much to load at "
                "once. The commands predict, update and show read it in blocks."
            )
        blocks = list(map(self.tried, self.blocks()))
        with self.blamed():
            return Snapshot.join(blocks)

    def block(self, index: int) -> Snapshot:
        folder = f"blocks/{index}/"
        with self.blamed():
            dataset, trained = self._read_dataset(folder), self._array(f"{folder}trained")
            expect(Fit({"trained": trained}), np.int64, trained=())
            within("trained", len(trained), len(dataset), len(dataset))
            within("trained", trained, 0, dataset.panel.lengths)
            arrays = read_bundle(self._archive, f"{folder}model")
            learned, initial = _fits(self.manifest.tree, self._shared, arrays, "")
            if self.manifest.version == 1:
                learned, initial = (
                    from_version_1(self.model, fit, dataset.panel) for fit in (learned, initial)
                )
            for fit in (learned, initial):
                self._verify(fit, dataset.panel)
            return Snapshot(dataset, self.model, self.task, learned, initial, trained)

    def outline(self) -> Outline:
        """The ids and dates of all series, without their points."""
        with self.blamed():
            pieces = [self._read_extent(f"blocks/{n}/") for n in range(self.manifest.blocks)]
            ids, lengths, ends = zip(*pieces, strict=True)
            edges = offsets_of(np.array(list(map(len, ids))))
            within("ids", pl.concat(ids).n_unique(), edges[-1], edges[-1])

        def fetch(rows: Ints) -> Dataset:
            owners = np.searchsorted(edges, rows, side="right") - 1
            found = [
                self.block(owner).dataset.take(rows[owners == owner] - edges[owner])
                for owner in np.unique(owners)
            ]
            return join_datasets(found).take(np.argsort(np.argsort(owners, kind="stable")))

        keys, targets = np.concatenate(list(map(keys_of, ids))), self.manifest.targets
        panel = HollowPanel.shaped(np.concatenate(lengths), keys, self.layout, targets, fetch)
        all_ids, all_ends, source = pl.concat(ids), np.concatenate(ends), self.manifest.source
        return Outline(panel, all_ids, all_ends, self.layout, source=source, stamps=self._stamps)

    def blamed(self, *innocent: type[Exception]) -> AbstractContextManager[None]:
        """Within this, an error is put down to the file, unless it is of an innocent kind."""
        return _blaming(self._name, *innocent)

    def _check_sizes(self) -> None:
        sizes: Counter[str] = Counter()
        for member in self._archive.infolist():
            top, _, rest = member.filename.partition("/")
            sizes[rest.partition("/")[0] if top == "blocks" else top] += member.file_size
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Unsound("compression")
        if sizes[MANIFEST] > LARGEST_MANIFEST or max(sizes.values(), default=0) > LARGEST_BLOCK:
            raise _Refusal(
                f"{self._name} is oversized: it unpacks to more than morrow ever writes "
                f"({LARGEST_BLOCK >> 30} GiB a block). Fit the model again."
            )

    def _read_manifest(self) -> Manifest:
        found = self._json(MANIFEST) if MANIFEST in self._names else None
        if not isinstance(found, dict) or found.get("format") != "morrow":
            raise _Refusal(f"{self._name} is not a saved model. Make one with 'morrow fit'.")
        if found["version"] > VERSION:
            raise _Refusal(
                f"{self._name} has format version {found['version']}, and this morrow reads up "
                f"to version {VERSION}. Upgrade morrow."
            )
        for field in fields(Manifest):
            if type(found[field.name]) is not field.type:
                raise Unsound(field.name)
        manifest = Manifest(**found)
        within("version", manifest.version, 1, VERSION)
        within("horizon", manifest.horizon, 1, LONGEST_HORIZON)
        within("seed", manifest.seed, 0, 2**62)
        if manifest.targets not in (1, len(manifest.layout["target"])):
            raise Unsound("targets")
        blocks = sum(name.endswith("/ids.json") for name in self._names)
        within("blocks", manifest.blocks, max(blocks, 1), blocks)
        return manifest

    def _read_extent(self, folder: str) -> tuple[pl.Series, Ints, Ints]:
        ids = pl.Series("id", self._json(f"{folder}ids.json"), dtype=pl.String)
        extent = Fit({name: self._array(folder + name) for name in ("lengths", "ends")})
        expect(extent, np.int64, lengths=(), ends=())
        lengths, ends = extent["lengths"], extent["ends"]
        counts = np.array([ids.count(), ids.n_unique(), len(lengths), len(ends)])
        within("ids", counts, max(len(ids), 1), len(ids) - len(ids) % self.manifest.targets)
        within("lengths", lengths, 0, LARGEST_BLOCK)
        within("ends", ends, -(2**61), 2**61)
        if self.layout.grid.dated:
            within("ends", ends, ends[0], ends[0])
            first = ends[0] - lengths.max()
            years = self.layout.grid.times(np.array([first, ends[0] - 1])).dt.year().to_numpy()
            within("dates", years, 1, 9999)
        return ids, lengths, ends

    def _read_dataset(self, folder: str) -> Dataset:
        layout, (ids, lengths, ends) = self.layout, self._read_extent(folder)
        points = Fit({name: self._array(folder + name) for name in ("values", "known", "past")})
        widths = {"known": (len(layout.known_names),), "past": (len(layout.past_names),)}
        expect(points, np.float64, values=(), **widths)
        offsets = offsets_of(lengths)
        for name, array in points.series.items():
            within(name, len(array), offsets[-1], offsets[-1])
            within(name, np.isinf(array), 0, 0)
        ahead = None
        if f"{folder}ahead.npy" in self._names:
            ahead = self._array(f"{folder}ahead")
            expect(Fit({"ahead": ahead}), np.float64, ahead=(None, len(layout.exog_names)))
            within("ahead", len(ahead), len(ids), len(ids))
        values, known, past = points.series.values()
        targets = self.manifest.targets
        panel = Panel(values, offsets, keys_of(ids), known, past, layout.periods, targets)
        return Dataset(panel, ids, ends, layout, (), self.manifest.source, ahead, self._stamps)

    def _verify(self, fit: Fit, panel: Panel) -> None:
        for _, node in nodes(fit):
            for name, array in node.series.items():
                within(name, len(array), len(panel), len(panel))
            if "status" in node.series:
                expect(node, np.int64, status=())
                within("status", node["status"], min(Status), max(Status))
        self.model.verify(fit, panel)

    def _json(self, name: str) -> Any:
        return json.loads(read_member(self._archive, name))

    def _array(self, name: str) -> np.ndarray:
        return read_array(self._archive, name)


def _checked_stamps(stamps: Ints | None) -> Ints | None:
    if stamps is not None:
        expect(Fit({"stamps": stamps}), np.int64, stamps=())
        within("stamps", stamps, -(2**58), 2**58)
        within("stamps", np.diff(stamps), 1, np.inf)
    return stamps


def _shared_fit(tree: dict[str, Any], arrays: dict[str, np.ndarray], place: str) -> Fit:
    parts = (_shared_fit(one, arrays, f"{place}{n}/") for n, one in enumerate(tree["parts"]))
    return Fit({}, {name: arrays[place + name] for name in tree["shared"]}, tuple(parts))


def _fits(tree: dict[str, Any], bare: Fit, arrays: dict[str, np.ndarray], place: str) -> list[Fit]:
    """`bare` has only the shared arrays. Gives it with the latest state, and with the initial."""
    now = {name: arrays[f"fit/{place}{name}"] for name in tree["series"]}
    first = {name: arrays.get(f"initial/{place}{name}", array) for name, array in now.items()}
    for name, array in now.items():
        expect(Fit(first), array.dtype.type, **{name: (None,) * (array.ndim - 1)})
    parts = [
        _fits(one, bare.parts[n], arrays, f"{place}{n}/") for n, one in enumerate(tree["parts"])
    ]
    return [
        replace(bare, series=series, parts=tuple(part[which] for part in parts))
        for which, series in enumerate((now, first))
    ]
