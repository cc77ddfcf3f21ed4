import gc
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
    max_examples=35,
    phases=[Phase.explicit, Phase.generate],  # shrinking whole releases takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    """One worker runs Spark, first. A file stays on one too, or both would compile its kernels."""
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        on_spark = "spark" in item.fixturenames or given.get("engine") == "spark"
        group = given.get("scene", item.module.__name__)  # each of these is set up once
        item.add_marker(pytest.mark.xdist_group("spark" if on_spark else group))
    items.sort(key=lambda item: item.get_closest_marker("xdist_group").args != ("spark",))


def pytest_collection_finish():
    """Searching the libraries' objects for garbage, again and again, takes a tenth of the time."""
    gc.freeze()
    gc.set_threshold(50_000)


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
