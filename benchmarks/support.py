"""What the benchmarks share: the yardstick's scorers, timing and tables."""

import importlib.util
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType


def scorer(yardstick: Path, name: str) -> ModuleType:
    """Import one of the yardstick's own scoring modules."""
    spec = importlib.util.spec_from_file_location(name, yardstick / f"{name}.py")
    if spec is None or spec.loader is None or not Path(str(spec.origin)).exists():
        sys.exit(f"{yardstick} holds no {name}.py. Pass the yardstick's folder.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


# A child's peak memory starts from its parent's, so a small process launches the command.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(status != 0)
"""


def run_python(*arguments: object, folder: Path) -> Cost:
    """The wall time and peak memory of a whole Python process."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True)
    return Cost(*map(float, done.stdout.split()))


def run_dpsql(*arguments: object, folder: Path) -> Cost:
    return run_python("-m", "dpsql", *arguments, folder=folder)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """In Markdown, as the docs hold it."""
    cells = [
        [f"{value:.2f}" if isinstance(value, float) else str(value) for value in row]
        for row in rows
    ]
    for line in (header, ["---"] * len(header), *cells):
        print("| " + " | ".join(line) + " |")
    print(flush=True)
