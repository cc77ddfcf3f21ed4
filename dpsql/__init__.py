"""Differentially private graphs and maps from DuckDB tables."""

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
    "register",
]
