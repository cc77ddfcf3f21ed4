"""A table or view that can be released, wherever it is. Only its snapshot reads a row."""

import csv
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from dpsql.db.sql_types import is_numeric
from dpsql.errors import DpsqlError, UsageError
from dpsql.sources.inputs import Inputs, Period, Role
from dpsql.sources.load.origins import Origin

if TYPE_CHECKING:  # This import needs NumPy, which `dpsql list` does not.
    from dpsql.privacy.snapshot import LocalSnapshot, Snapshot

_UNSTEADY = re.compile(  # These functions are volatile in some engine.
    r"\b(rand\w*|\w*uuid\w*|now|today|age|curdate|shuffle|get(variable|env)|\w+_timestamp(?=\(\)))\("
    r"|\b(get_)?current_(date|time|local|setting)|\blocaltime",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Lineage:
    """What a source is computed from, at any depth of views. Loaded tables have `origins`."""

    tables: frozenset[tuple[str, str, str]]  # A DataFrame counts as a table.
    files: frozenset[Path]  # Views name these, or `load` read the tables from them.
    doubt: str | None  # This says why the source may not be row-wise.
    origins: dict[tuple[str, str, str], Origin] = field(default_factory=dict)
    definition: str = ""  # This is all that computes its columns, with any settings for times.
    reads_parquet: bool = False  # It does so through a view that dpsql did not make.
    may_filter: bool = False  # A server may drop rows by SQL that `definition` leaves out.


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    name: str  # This is the table's own name.
    label: str  # The ledger stores this, and `reopen_source` finds the source by it.
    types: dict[str, str]  # This maps each column to its SQL type.
    file: Path | None = None  # `load` read the table from this file.
    hidden_columns: tuple[str, ...] = ()  # These belong to the tables behind a view.
    inputs: Inputs = field(default_factory=dict)
    period: Period | None = None  # If it is given, a local snapshot has no other rows.
    receipt: tuple[str, ...] = ()  # These lines tell the custodian how it is read.
    beside: "Source | None" = None  # This second private table has more of each unit's data.

    @abstractmethod
    def lineage(self) -> Lineage: ...

    @abstractmethod
    def local_snapshot(self, first: int | None = None) -> "AbstractContextManager[LocalSnapshot]":
        """Open the `inputs` in DuckDB, as a copy if need be, with all rows or the `first` ones."""

    @contextmanager
    def snapshot(self) -> Iterator["Snapshot"]:
        """Open the rows for a release. The calendar is fixed, or a locale could move times."""
        with self.local_snapshot() as snapshot:
            if any(each.clock.zone not in (None, "UTC") for each in self.inputs.values()):
                snapshot.cursor.execute("SET SESSION Calendar = 'gregorian'")
            if self.beside:  # It is copied once, so every step sees the same rows of it too.
                with self.beside.local_snapshot() as other:
                    rows = other.fetch_table(
                        f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM {other.rows}"
                    )
                snapshot.beside = snapshot.offer("rows beside", rows)
            yield snapshot

    def probing(self, inputs: Inputs) -> Self:
        """After `reading`: give the same columns in other roles, from all rows, for a check."""
        return replace(self, inputs=inputs, period=None)

    @property
    def reads_here(self) -> bool:
        """This is true if a snapshot has the rows on this machine."""
        return True

    def clock(self, column: str) -> str | None:
        """Return a digest of what computes the column, or "" if it is stored under that name.

        Return None if a row's value may differ the next time that it is read.
        """
        definition = self.lineage().definition
        if _UNSTEADY.search(definition):
            return None
        return definition and hashlib.sha256(definition.encode()).hexdigest()[:16]

    def only_passes_on(self, column: str, others: list[str]) -> bool:
        """Tell whether a column is as stored, and decides neither the rows nor the `others`."""
        found = self.lineage()
        return not (found.definition or found.may_filter)

    def check_readable(self) -> None:  # noqa: B027 - most sources have no file to fail
        """After `reading`: refuse a damaged file, before the charge."""

    def during(self, period: Period | None) -> Self:
        """Keep one period. Call this after `reading`, with `copied` and the input `time`."""
        return replace(self, period=period)

    def copy_splits_ids(self, column: str) -> bool:
        """Tell whether texts that the source holds equal would differ in a copy."""
        return False

    def vetted(self, trusted: bool = False) -> Self:
        """Refuse a source that is not row-wise, where one stored row could change several rows."""
        found = self.lineage()
        source = self.with_tables_behind(found, trusted)
        if found.doubt and not trusted:
            raise DpsqlError(
                f"One row behind {self.name} could change many of its rows, which the noise "
                f"would not hide: {found.doubt}. Release a table, or a view that only filters "
                "rows and computes columns from each. For a join to a public table, give --public "
                "TABLE. If you can vouch for this view, give --trust-view."
            )
        return source

    def with_tables_behind(self, found: Lineage, trusted: bool) -> Self:
        """Check how the source reads the tables in its lineage, and record what they imply."""
        return self

    def reading(self, inputs: Inputs, *, copied: bool = False) -> Self:
        """Choose the columns to read, and make every check on them that needs no row."""
        for name, (column, role, format) in inputs.items():
            kind = self.types[column]
            is_text = kind.startswith(("VARCHAR", "ENUM"))
            if role is Role.VALUE and not (is_numeric(kind) or is_text or kind == "BOOLEAN"):
                raise UsageError(
                    f"The column {column!r} holds no numbers, so it has no sum, mean or quantile. "
                    "Name another, or make a number of it in a view."
                )
            if role in (Role.NUMBER, Role.COUNT) and not (is_numeric(kind) or is_text or format):
                flag = name.replace("_", "-")
                raise UsageError(f"The column {column!r} holds no numbers. Give another --{flag}.")
            if re.search(r"\b(VARIANT|UNION)\b", kind):  # Some of their values cannot be compared.
                raise UsageError(
                    f"The ids in {column!r} have mixed types. Cast them to text in a view."
                )
        return replace(self, inputs=inputs, period=None)


def dotted_parts(name: str) -> list[str]:
    return next(csv.reader([name.replace("\n", " ").replace("\r", " ")[:1000]], delimiter="."))
