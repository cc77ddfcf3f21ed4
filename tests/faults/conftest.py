import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def environment():
    """For a Python process that runs this checkout."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("DPSQL_")}
    return inherited | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="session")
def launch(environment, tmp_path_factory):
    """Run a command line in a process of its own, with a fault that `launcher` describes."""
    if sys.platform != "linux":
        pytest.skip("needs fork, /proc and resource limits")
    with subprocess.Popen(
        [sys.executable, "-m", "tests.faults.launcher"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment | {"TMPDIR": str(tmp_path_factory.mktemp("leftovers"))},
    ) as launcher:

        def run(folder, line, **fault):
            job = {"folder": str(folder), "arguments": shlex.split(line), **fault}
            print(json.dumps(job), file=launcher.stdin, flush=True)
            return SimpleNamespace(**json.loads(launcher.stdout.readline()))

        yield run
