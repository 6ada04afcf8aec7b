import pytest

from morrow.io import Reading, read


@pytest.fixture
def read_text(tmp_path):
    """Save text, or a list of lines, as a file and read it."""

    def run(text, like=None, encoding="utf-8", **options):
        path = tmp_path / "data.csv"
        path.write_bytes((text if isinstance(text, str) else "\n".join(text)).encode(encoding))
        return read(path, Reading.of(**options), like)

    return run


@pytest.fixture
def upcoming():
    """The next times of a data set's first series, as text."""

    def times(data, count=1):
        steps = [data.ends[0] + ahead for ahead in range(count)]
        return [str(time) for time in data.layout.grid.times(steps)]

    return times
