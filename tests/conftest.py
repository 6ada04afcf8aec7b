import signal
from pathlib import Path

import pytest
from hypothesis import settings

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# A shell starts background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """Give the path of a public data set, which is kept outside the project."""

    def path_of(name):
        path = PUBLIC_DATA / name
        if not path.exists():
            pytest.skip(f"the public data set {name} is not in ../shared/data")
        return path

    return path_of
