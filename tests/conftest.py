import shlex
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings

import dpsql
from dpsql.cli import main
from dpsql.privacy import randomness

pytest_plugins = ["tests.postgres"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    phases=[Phase.explicit, Phase.generate],  # shrinking whole releases takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_randomness(monkeypatch):
    """Statistical tests see the same noise on every run."""
    monkeypatch.setattr(randomness, "secure_bytes", np.random.default_rng(0).bytes)


@pytest.fixture
def db():
    with dpsql.connect(":memory:") as database:
        yield database


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder. Returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DPSQL_DB", raising=False)

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line))
        captured = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=captured.out, err=captured.err)

    return run
