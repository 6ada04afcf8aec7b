"""Edit saved models at random, as one who mends the checksums would, and use them.

Usage: mutate.py FOLDER SPEC...   Anything but success or an `InputError` ends it with an error.
MORROW_EDITS sets the edits for each model. With NUMBA_BOUNDSCHECK=1 and an empty MORROW_CACHE,
a kernel that strays by even one element fails too.
"""

import io
import json
import os
import random
import sys
import zipfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from made_up_frames import monthly_frame, months

import morrow

EDITS = int(os.environ.get("MORROW_EDITS", "20"))
WHOLE_NUMBERS = [-(2**63), -(10**9), -1, 0, 1, 2, 13, 99, 10**4, 10**9, 2**63 - 1]
ODD_VALUES = [None, True, -1, 0, 10**30, 1.5, "", "x", "arima", "diff(3) | mean", [], [1], {}]


def edited_array(array, chance):
    axis = chance.randrange(max(array.ndim, 1))
    if array.size and chance.random() < 0.55:
        array = array.copy()
        odd = WHOLE_NUMBERS if array.dtype == np.int64 else [0, 1]
        odd = [np.nan, np.inf, -1, 0, 1e30] if array.dtype.kind == "f" else odd
        array.flat[chance.randrange(array.size)] = chance.choice(odd)
        return array
    return chance.choice(
        [
            lambda: array[(slice(None),) * axis + (slice(chance.choice([0, 1, -1])),)],
            lambda: np.concatenate([array, array], axis=axis),
            lambda: array[..., None],
            lambda: array.ravel(),
            lambda: array.T,
            lambda: np.nan_to_num(array).astype(
                chance.choice(["f4", "i1", "u8", "?", ">f8", "U2"])
            ),
        ]
    )()


def edited_json(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.15:
            del value[key]
        else:
            value[key] = edited_json(value[key], chance)
        return value
    return chance.choice(ODD_VALUES)


def edited(content, name, chance):
    if name.endswith(".json"):
        return json.dumps(edited_json(json.loads(content), chance))
    np.save(written := io.BytesIO(), edited_array(np.load(io.BytesIO(content)), chance))
    return written.getvalue()


def unzipped(content, folder=()):
    """Each innermost member, by its names from the outside in."""
    members = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            own, place = archive.read(name), (*folder, name)
            members |= (name.endswith(".npz") and unzipped(own, place)) or {place: own}
    return members


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in dict.fromkeys(place[0] for place in members):
            inner = {place[1:]: one for place, one in members.items() if place[0] == name}
            archive.writestr(name, inner[()] if () in inner else zipped(inner))
    return content.getvalue()


def likelihood(name, content):
    """Whole numbers are what kernels index by."""
    return 8 if name == "manifest.json" else (1 + 2 * (b"<i8" in content)) * (name[-4:] != ".npz")


def try_edits(spec, path, frame):
    morrow.fit(months(frame, 0, 46), spec, horizon=3).save(path)
    members, chance = unzipped(path.read_bytes()), random.Random(spec)
    later = months(monthly_frame(3, 50), 10)  # with a filled gap and a new series
    weights = [likelihood(place[-1], content) for place, content in members.items()]
    for place in chance.choices(list(members), weights, k=EDITS):
        path.write_bytes(zipped({**members, place: edited(members[place], place[-1], chance)}))
        print(spec, *place, end=" ", flush=True)
        for use in (
            lambda: morrow.predict(path, 15).to_polars(),
            lambda: morrow.update(path, later) and morrow.load(path).predict().to_polars(),
        ):
            try:
                use()
                print("accepted", end=" ")
            except morrow.InputError:
                print("refused", end=" ")
        print()


if __name__ == "__main__":
    np.seterr(all="ignore")
    for spec in sys.argv[2:]:
        try_edits(spec, Path(sys.argv[1]) / "m.morrow", monthly_frame(2, 50, ragged=True))
