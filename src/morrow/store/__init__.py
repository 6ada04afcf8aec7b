"""The .morrow file: a zip of a manifest and arrays. docs/saving.md describes the format."""

from morrow.store.reading import SavedModel, open_saved
from morrow.store.snapshot import Snapshot
from morrow.store.writing import SUFFIX, locked, save

__all__ = ["SUFFIX", "SavedModel", "Snapshot", "locked", "open_saved", "save"]
