import pytest

from gamerdb import Memory


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened
        assert opened.check() == []


@pytest.fixture
def other(tmp_path):
    with Memory(tmp_path / "other.gamerdb") as opened:
        yield opened
        assert opened.check() == []
