import json
import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and would hand that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Third-party logs and benchmark tasks, which are not part of the project."""
    if "GAMERDB_TEST_DATA" not in os.environ:
        pytest.skip("needs third-party logs and tasks: set GAMERDB_TEST_DATA")
    return Path(os.environ["GAMERDB_TEST_DATA"]).resolve()


@pytest.fixture
def db(tmp_path):
    return tmp_path / "test.gamerdb"


@pytest.fixture
def cli(db):
    """Run a command on `db`. With --json the parsed output comes back, otherwise click's result."""
    from gamerdb.commands import main

    def run(*arguments, exit_code=0, input=None):
        arguments = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, arguments, env={"GAMERDB_DB": str(db)}, input=input, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if "--json" in arguments and result.stdout else result

    return run
