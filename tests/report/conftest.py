import browsers
import pytest
from sample_reports import desk_memory, written

from gamerdb import Memory


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp(request.param)) as started:
        yield started


@pytest.fixture
def page(browser):
    """The test fails if the page writes to the console or asks for anything."""
    browser.noise.clear()
    yield browser
    browser.settle()
    assert browser.noise == []


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """A report of the scopes "desk", which is the project's example, "shop" and "code"."""
    with desk_memory(tmp_path_factory.mktemp("desk") / "desk.gamerdb") as memory:
        return written(memory)


@pytest.fixture(scope="session")
def real(shared, tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("real") / "real.gamerdb") as memory:
        memory.ingest([shared / "logs" / "tau-bench", *(shared / "logs" / "mini-swe-agent").rglob("*11179*.traj.json")])
        return written(memory)
