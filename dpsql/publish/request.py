"""What a kind provides for making a release, so that shared code never asks which kind it has."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from numpy.random import Generator

from dpsql.db.catalog import Connection
from dpsql.privacy.noisy import Spending
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.public.keys import Keys
from dpsql.publish.times import TimeOptions
from dpsql.releases import store
from dpsql.releases.notes import ReleaseWarning, WarningKind
from dpsql.releases.store import Contents
from dpsql.runtime.arguments import Location
from dpsql.sources.columns import find_column
from dpsql.sources.inputs import Input, Inputs, Period, Role
from dpsql.sources.source import Source
from dpsql.sources.times import Clock, is_temporal

Findings = tuple[dict[str, int], list[str]]  # A dry run finds exact figures, and warnings.
Opened = tuple[Source, tuple[str, ...]]  # These are the rows to release, and the loader's notes.
NO_ROWS: str = ReleaseWarning(
    WarningKind.ROWS_LEFT_OUT, "No row would be used. Check the columns and options."
)
_UNATTRIBUTED = ReleaseWarning(
    WarningKind.ROWS_LEFT_OUT,
    "over a tenth of the rows have no person, or share one id, which may be a placeholder. The "
    "counts would leave them out.",
)
# A pattern in this many rows or fewer may be chance. A lower limit would give more false alarms.
FEW_ROWS = 100


def about_people(checks: dict[str, int], used: int) -> list[str]:
    """Warn if contribution bounding would drop over a tenth of the rows as one id's or nobody's."""
    unattributed = checks.get("rows with no person", 0) + checks.get("rows per person, most", 0)
    return [_UNATTRIBUTED] if used > FEW_ROWS and unattributed > used / 10 else []


def time_input(source: Source, columns: list[str], options: TimeOptions) -> dict[str, Input]:
    """Return the time column's input, or {} without --time."""
    if options.time is None:
        return {}
    column, clock = find_column(columns, options.time, "--time"), options.clock
    if is_temporal(source.types[column]):  # Formats are for text and numbers.
        clock = replace(clock, formats=Clock.formats)
    return {"time": Input(column, Role.TIME, clock)}


class Request(ABC):
    """A kind's columns, public keys and method. It is made from (connection, options, source).

    That happens before the charge, so it reads rows only to refuse a file.
    """

    inputs: Inputs
    inputs_beside: Inputs  # These are read from `source.beside`, if there is one.
    keys: tuple[Keys, ...] = ()
    period: Period | None = None  # Only the rows of this period are read.
    needs_rows = False  # It is true if a remote engine cannot do the counting.
    can_be_evaluated = True
    delta = Fraction(0)  # It is charged beside epsilon.

    @staticmethod
    def derived_rows(
        connection: Connection, given: Location, main: Path | Source, options: Any
    ) -> AbstractContextManager[Opened] | None:
        """Open the rows of a kind that computes them from its `main` source and from others."""
        return None

    @property
    def columns(self) -> dict[str, str]:
        """The ledger records these columns of the source, by their roles."""
        return {name: each.column for name, each in self.inputs.items()}

    def check_epsilon(self, epsilon: Fraction) -> None:  # noqa: B027 - most options say it all
        """Refuse an epsilon that is too small for what the source turned out to ask."""

    @property
    def key_files(self) -> list[Path]:
        return [keys.file for keys in self.keys if keys.file]

    def outline(self) -> tuple[dict[str, Any], list[str]]:
        """Return the parameters and texts that the release is sure to hold, to check `--out`."""
        values = (value for keys in self.keys for value in keys.values.to_pylist())
        return {}, [value for value in values if isinstance(value, str)]

    @abstractmethod
    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        """Measure the rows with all of their budget, and build the release from the results."""

    def check_values(self, rows: Source) -> None:  # noqa: B027 - the shared checks suit most
        """Refuse rows that are evidently the wrong ones, once their columns have been checked."""

    def store(
        self, cursor: Connection, plan: Any, spending: list[Spending], contents: Contents
    ) -> None:
        """Store what `make` gave, as the `plan` describes it, whole or not at all."""
        name, about = plan.charge.release, plan.about(contents)
        store.write(cursor, name, about, spending, contents, plan.options.replace)

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> Findings:
        """Return a dry run's exact checks, given the `parameters` of its trial release."""
        return {}, []
