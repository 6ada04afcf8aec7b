"""What the writer and the reader of .morrow files agree on."""

from dataclasses import dataclass
from typing import Any

from morrow.combine.calibrate import with_sound_intervals
from morrow.core.fit import Fit
from morrow.models.guarded import Guarded
from morrow.spec.parse import alternatives

VERSION = 2
MANIFEST = "manifest.json"
LARGEST_MANIFEST = 64 * 2**20
LARGEST_BLOCK = 2 * 2**30  # unpacked: all that one step of reading may hold


@dataclass(frozen=True)
class Manifest:
    """Its fields are the keys of manifest.json."""

    format: str
    version: int
    model: str
    horizon: int
    seed: int
    start: dict  # the tree of the networks that `fit --from` began with, and a refit will; or {}
    tune: bool
    source: str
    layout: dict
    targets: int
    blocks: int
    tree: dict


def tree_of(fit: Fit) -> dict[str, Any]:
    parts = [tree_of(part) for part in fit.parts]
    return {"series": sorted(fit.series), "shared": sorted(fit.shared), "parts": parts}


def model_of(spec: str) -> Guarded:
    (model,) = alternatives(spec)
    return Guarded(with_sound_intervals(model))
