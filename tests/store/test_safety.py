"""Kills, a full disk and simultaneous updates leave a whole model that has lost nothing."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


@pytest.mark.parametrize("trial", ["kills", "full_disk", "simultaneous_updates"])
def test_trial(trial, tmp_path):
    script = Path(__file__).with_name("trials.py")
    done = subprocess.run([sys.executable, script, trial, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
