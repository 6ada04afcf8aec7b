"""Usage: trials.py TRIAL FOLDER. Each victim is forked, so it need not import morrow again.

Polars' threads do not survive a fork, so this process itself never runs Polars or a model.
"""

import os
import random
import resource
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import filelock  # noqa: F401
import numpy as np
import pytest
from numba.core.registry import cpu_target

import morrow

KILLS = 100
VALUES = np.random.default_rng(0).normal(size=(60, 40)).cumsum(axis=0)


def start(work):
    if pid := os.fork():
        return pid
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def finish(*pids):
    assert [os.waitpid(pid, 0)[1] for pid in pids] == [0] * len(pids)


def old_and_new(path):
    """The bytes of a saved model, and of the same model after an update."""
    finish(start(lambda: morrow.fit(VALUES[:50], "drift").save(path)))
    old = path.read_bytes()
    finish(start(lambda: morrow.update(path, VALUES)))
    assert path.read_bytes() != old
    return old, path.read_bytes()


def drafts(path):
    return list(path.parent.glob(".m-*"))


def kills(path):
    (old, new), chance, found = old_and_new(path), random.Random(0), Counter()

    def save():
        morrow.load(path).update(VALUES).save(path)

    def update():
        morrow.update(path, VALUES)

    for kill in range(KILLS):
        path.write_bytes(old)
        earlier, pid = set(drafts(path)), start((save, update)[kill % 2])
        # Until its draft appears, the victim has only been reading.
        while not set(drafts(path)) - earlier and path.stat().st_size == len(old):
            assert os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
            time.sleep(0.0005)
        time.sleep(0.3 * chance.random() ** 4)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        found[{old: "old", new: "new"}[path.read_bytes()]] += 1
    print(dict(found))
    assert found["old"] and found["new"]
    path.write_bytes(old)
    finish(start(update))  # neither a dead process's lock nor its draft is in the way
    assert path.read_bytes() == new and not drafts(path)


def full_disk(path):
    old, new = old_and_new(path)
    path.write_bytes(old)

    def update_without_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        for room in [*range(0, len(new), 997), len(new) - 1]:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
            with pytest.raises(OSError, match="Cannot write"):
                morrow.update(path, VALUES)
            assert path.read_bytes() == old and not drafts(path)

        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        for name in ("out.csv", "out.parquet", "out.xlsx", "out.json", "folder"):
            with pytest.raises(OSError, match="Cannot write"):
                morrow.predict(path, output=path.with_name(name))
        assert {one.name for one in path.parent.iterdir()} == {path.name, f".{path.name}.lock"}

    finish(start(update_without_room))


def simultaneous_updates(path):
    def rows(steps):
        return {"step": list(steps), "value": VALUES[list(steps), 0]}

    def check():
        assert np.array_equal(morrow.load(path).dataset.panel.values, VALUES[:58, 0])

    finish(start(lambda: morrow.fit(rows(range(50)), "drift", time="step").save(path)))
    finish(*[start(lambda at=at: morrow.update(path, rows([at]))) for at in range(50, 58)])
    finish(start(check))


if __name__ == "__main__":
    morrow.fit  # noqa: B018  (imports everything)
    cpu_target.target_context.refresh()  # Numba's slow first step
    globals()[sys.argv[1]](Path(sys.argv[2]) / "m.morrow")
