import pytest


@pytest.fixture
def small_pieces(monkeypatch):
    """Make a few thousand rows count as large, so that they are read and fitted in pieces."""
    for name, value in {
        "io.shelf.SMALL_ROWS": 0,
        "io.shelf.PIECE_ROWS": 500,
        "io.shelf.SCATTERED_PIECE_ROWS": 1000,
        "io.shelf.KEYS_AT_ONCE": 7,
        "io.blocks.BLOCK_ROWS": 350,
        "io.survey.WITNESSES": 1000,
        "core.pooling.CHUNK_POINTS": 300,
        "core.pooling.POOL_SERIES": 12,
        "run.backtests.CHUNK_POINTS": 300,
        "run.forecasts.MOST_HELD": 0,
        "store.writing.BLOCK_BYTES": 4000,
    }.items():
        monkeypatch.setattr(f"morrow.{name}", value)
