import pytest

from gamerdb import Memory


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened
