"""Differentially private graphs and maps from DuckDB tables."""

from pathlib import Path

from dpsql.arguments import Location
from dpsql.database import Database, connect
from dpsql.errors import BudgetError, DpsqlError, FileError, UsageError
from dpsql.release import Release
from dpsql.sql_functions import register
from dpsql.version import __version__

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


def demo(folder: Location = "dpsql-demo", db: str | None = None) -> None:
    """Make sample data in a folder, release it, and print some queries."""
    from dpsql.cli.demo import run_demo

    run_demo(Path(folder), db)
