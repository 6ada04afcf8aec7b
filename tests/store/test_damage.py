"""Truncated and edited files get a refusal, and never take the interpreter down."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from made_up_frames import assert_same, monthly_frame

import morrow
from morrow.spec.names import EXAMPLES
from morrow.store.format import VERSION


@pytest.fixture
def path(tmp_path):
    morrow.fit(monthly_frame(2), "diff(12) | mean").save(tmp_path / "m.morrow")
    return tmp_path / "m.morrow"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {one: archive.read(one) for one in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for one, content in members.items():
            archive.writestr(one, content)


def test_every_truncation_is_refused(path):
    whole = path.read_bytes()
    for size in range(0, len(whole), 53):
        path.write_bytes(whole[:size])
        with pytest.raises(morrow.InputError, match=r"m\.morrow is (damaged|not a saved)"):
            morrow.load(path)


def test_a_flipped_bit_is_refused_or_changes_nothing(path):
    whole, expected, refused = path.read_bytes(), morrow.predict(path), 0
    for place in np.random.default_rng(0).integers(0, 8 * len(whole), 200):
        flipped = bytearray(whole)
        flipped[place // 8] ^= 1 << place % 8
        path.write_bytes(flipped)
        try:
            result = morrow.load(path).update(monthly_frame(2)).predict()
        except morrow.InputError:
            refused += 1
        else:
            assert_same(result, expected)
    assert refused > 100


def test_a_newer_file_asks_for_an_upgrade(path):
    newer = {"format": "morrow", "version": VERSION + 1}
    rewrite(path, "manifest.json", lambda old: json.dumps(newer))
    with pytest.raises(morrow.InputError, match=rf"version {VERSION + 1}.*Upgrade"):
        morrow.load(path)


def test_a_model_from_a_newer_morrow_asks_for_an_upgrade(path):
    rewrite(path, "manifest.json", lambda old: old.replace(b"| mean", b"| oracle"))
    with pytest.raises(morrow.InputError, match=r"oracle.*upgrade"):
        morrow.load(path)


def test_an_oversized_file_is_refused_unread(path, monkeypatch):
    monkeypatch.setattr("morrow.store.reading.LARGEST_BLOCK", 10**6)
    rewrite(path, "blocks/0/values.npy", lambda old: old + bytes(10**6))
    with pytest.raises(morrow.InputError, match="oversized"):
        morrow.load(path)


def test_a_pickle_is_never_opened(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    np.save(content := io.BytesIO(), np.array([Trap()]), allow_pickle=True)
    rewrite(path, "blocks/0/values.npy", lambda old: content.getvalue())
    with pytest.raises(morrow.InputError, match="damaged"):
        morrow.load(path)
    assert not (tmp_path / "sprung").exists()


def test_edits_with_sound_checksums_never_crash(tmp_path):
    """In a process of its own, so that a crash is a failure with the edit's name in it."""
    # Editing the name of chronos's weights would start a download.
    specs = [spec for spec in EXAMPLES.values() if "chronos" not in spec]
    specs.append("knn(pooled=True)")  # a kernel that reads shared arrays
    script = Path(__file__).with_name("mutate.py")
    done = subprocess.run(
        [sys.executable, script, tmp_path, *specs], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-300:] + done.stderr[-3000:]
    assert done.stdout.count("refused") > 5 * len(specs)
    assert done.stdout.count("accepted") > len(specs)
