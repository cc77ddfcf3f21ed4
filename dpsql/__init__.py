"""Differentially private counts, maps and graphs from DuckDB tables.

Names load on first use, so that the command can answer Ctrl-C before it imports DuckDB.
"""

from __future__ import annotations

from importlib import import_module

from dpsql.errors import BudgetError, DpsqlError, FileError, UsageError
from dpsql.version import __version__

TYPE_CHECKING = False  # importing it from `typing` would take longer than all the rest
if TYPE_CHECKING:
    from dpsql.database import Database, connect
    from dpsql.releases.release import Release
    from dpsql.runtime.arguments import Location
    from dpsql.sql_functions import register

__all__ = [
    "BudgetError",
    "Database",
    "DpsqlError",
    "FileError",
    "Release",
    "UsageError",
    "__version__",
    "connect",
    "demo",
    "register",
]
_MODULES = {
    "Database": "database",
    "Release": "releases.release",
    "connect": "database",
    "register": "sql_functions",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'dpsql' has no attribute {name!r}")
    return getattr(import_module(f"dpsql.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def demo(folder: Location = "dpsql-demo", db: str | None = None) -> None:
    """Make sample data in a folder, release it, and print some queries."""
    from pathlib import Path

    from dpsql.cli.demo import run_demo

    run_demo(Path(folder), db)
