"""What a kind provides for making a release, so that shared code never asks which kind it has."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import duckdb
from numpy.random import Generator

from dpsql.db.statements import statement
from dpsql.errors import FileError, UsageError
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish.times import TimeOptions
from dpsql.releases.store import Contents
from dpsql.sources.columns import find_column
from dpsql.sources.inputs import Input, Inputs, Period, Role
from dpsql.sources.keys import Keys
from dpsql.sources.source import Source

Findings = tuple[dict[str, int], list[str]]  # exact figures, and warnings
NO_ROWS = "No row would be used. Check the columns and options."
_ROWS_SAMPLED = 2000
_NOBODYS = (
    "over a tenth of the rows have no person, or share one id, which may be a placeholder. The "
    "counts would leave them out."
)


def about_people(checks: dict[str, int], used: int) -> list[str]:
    nobodys = checks.get("rows with no person", 0) + checks.get("rows per person, most", 0)
    return [_NOBODYS] * (nobodys > used / 10 > 10)


def unreadable_shape(source: Source, column: Input) -> str | None:
    """How its first values look, if most cannot be read: they would be lost after the charge."""
    sample = source.reading({"value": column, "text": Input(column.column, Role.KEY)}, copied=True)
    with sample.local_snapshot(_ROWS_SAMPLED) as snapshot:
        snapshot.cursor.execute(f"DESCRIBE FROM {snapshot.rows}")  # its error quotes no row
        found = snapshot.fetch(statement("sources/unreadable", rows=snapshot.rows))
    return found["shape"][0] if 2 * found["readable"][0] < found["written"][0] else None


def time_input(source: Source, columns: list[str], options: TimeOptions) -> dict[str, Input]:
    """If there is one."""
    if options.time is None:
        return {}
    column, spelling = find_column(columns, options.time, "--time"), options.time_format
    time = Input(column, Role.TIME, spelling)
    if source.types[column].startswith(("TIMESTAMP", "DATE")):
        return {"time": Input(column, Role.TIME)}
    try:
        shape = unreadable_shape(source, time)
    except (duckdb.BinderException, duckdb.InvalidInputException) as error:
        raise UsageError(f"--time-format cannot be used: {str(error).splitlines()[0]}") from None
    if shape is not None:
        fix = "Correct --time-format" if spelling else "Say how with --time-format"
        raise FileError(
            f"The times in {column!r} are spelled like {shape!r}, which cannot be "
            f"read. {fix}: for 3/14/2020 5:06 PM, give '%m/%d/%Y %I:%M %p'."
        )
    return {"time": time}


class Request(ABC):
    """Made from (connection, options, source): it finds columns and keys.

    It is made before the charge, so it reads no row but through `unreadable_shape`.
    """

    inputs: Inputs
    keys: tuple[Keys, ...] = ()
    period: Period | None = None  # only its rows are read
    needs_rows = False  # another engine cannot do the counting
    can_be_evaluated = True

    @property
    def key_files(self) -> list[Path]:
        return [keys.file for keys in self.keys if keys.file]

    def outline(self) -> tuple[dict[str, Any], list[str]]:
        """The parameters and texts that the release is sure to hold, to check `--out` by."""
        values = (value for keys in self.keys for value in keys.values.to_pylist())
        return {}, [value for value in values if isinstance(value, str)]

    @abstractmethod
    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        """Spend all of the rows' budget."""

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> Findings:
        """For a dry run, given the `parameters` of its trial release."""
        return {}, []
