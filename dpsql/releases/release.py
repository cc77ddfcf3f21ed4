"""A stored release, as Python sees it."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

import duckdb

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.names import readable
from dpsql.db.statements import identifier
from dpsql.errors import UsageError
from dpsql.releases import store
from dpsql.releases.kinds import part_of
from dpsql.releases.notes import WarningKind, stored_warnings
from dpsql.releases.records import About, SpendingRow
from dpsql.version import check_format

if TYPE_CHECKING:
    import networkx


class Release:
    """A stored release. `Database.show` and the methods that make releases return one.

    Attributes:
        name: The name of the schema that holds its tables.
        kind: "counts", "graph", "points" or "query".
        about: How it was made, and the privacy that it promises.
        warnings: What makes it weak or inaccurate. Each is a sentence with a `kind`.
        spending: The steps that its epsilon was divided between.
        tables: The names of its tables.

    Example:
        >>> release = db.show("trips_by_month")
        >>> release.kind, release.about["epsilon"]
        ('counts', 1.0)
        >>> print(release)
        Release trips_by_month (counts, pooled): ...
    """

    # Each kind has a subclass, which says what it stores and how that is exported.
    objects: ClassVar[tuple[str, ...]] = ("about", "spending")  # It writes these tables and macros.
    needed: ClassVar[tuple[str, ...]]  # Every export needs these tables. The first is the main one.
    drawn: ClassVar[tuple[str, ...]] = ()  # The rows of these tables may have shapes.
    example: ClassVar[str]  # The summary suggests this query, with the name in place of {}.

    def __init__(self, connection: Connection, cursor: Connection, name: str, about: About) -> None:
        self.connection = connection
        self.receipt: tuple[str, ...] = ()  # These lines are for the custodian, and never stored.
        self.name, self.schema = name, catalog.qualified(cursor, name)
        self.about = about
        self.kind = about["kind"]
        self.warnings = stored_warnings(about)
        self.spending = cast(
            list[SpendingRow], catalog.records(cursor, f"FROM {self.schema}.spending")
        )
        self.tables = catalog.table_names(cursor, name)

    @classmethod
    def owns(cls, name: str, comment: str | None) -> bool:
        """Tell whether dpsql wrote this object in the release's schema."""
        return name in cls.objects

    @classmethod
    def formats(cls) -> dict[str, Callable[[Path], Any]]:
        """Return the export formats that only this kind has, by their files' ending."""
        return {}

    def drawing(self, cursor: Connection, handout: Any) -> Any:
        """Return the shapes of the `drawn` table that is being exported, or None if it has none."""

    def round_counts(self, cursor: Connection, handout: Any) -> str | None:
        """Give an export's tables whole counts, if it has counts, and say how."""
        return None

    def create_macros(self, cursor: Connection) -> None:
        """Create the release's SQL macros beside a copy of its tables in the cursor's database."""

    def to_networkx(self) -> networkx.Graph[Any]:
        """Return a graph release as a networkx Graph, or as a DiGraph if it is directed.

        Example:
            >>> db.show("friends_dp").to_networkx().is_directed()
            False
        """
        raise UsageError(f"to_networkx needs a graph release; {self.name!r} holds {self.kind}.")

    @property
    def release_ids(self) -> list[str]:
        """The ids of its charges in the ledger. A series has one for each append."""
        return [self.about["release_id"]]

    @property
    def lonlat(self) -> bool:
        """This is true if its coordinates are longitude and latitude, and not on a plane."""
        return self.about["area_unit"] == area_unit(lonlat=True)

    @property
    def mostly_noise(self) -> bool:
        """This is true if there was too little data to draw any conclusion from it."""
        return any(warning.kind is WarningKind.MOSTLY_NOISE for warning in self.warnings)

    @property
    def options(self) -> dict[str, Any]:
        """The public options that it was made with, as keywords. Public keys are among them."""
        if "options" not in self.about["parameters"]:
            raise UsageError(
                f"{self.name} does not hold its options. Give them in place of --like."
            )
        return dict(self.about["parameters"]["options"])

    def table(self, name: str) -> duckdb.DuckDBPyRelation:
        """Return one of its tables as a DuckDB relation, which has `fetchall`, `df` and `arrow`.

        Args:
            name: One of `tables`.

        Example:
            >>> edges = db.show("friends_dp").table("edges").fetchall()
        """
        return self.connection.sql(f"FROM {self.schema}.{identifier(name)}")

    def as_dict(self) -> dict[str, Any]:
        """Return its name, `about`, `spending` and `tables`, as `dpsql show --json` prints them."""
        return {"name": self.name, **self.about, "spending": self.spending, "tables": self.tables}

    @property
    def summary(self) -> str:
        """A few lines with any warnings, the promise, the accuracy and the cost. `str` gives it."""
        return self._described(self.about["parameters"].get("key_notes"))

    @property
    def details(self) -> str:
        """The summary with all of the release's notes, as `dpsql show` prints it."""
        return self._described(None)

    def _described(self, most_notes: int | None) -> str:
        about, name = self.about, readable(self.name)
        notes = [note for note in about["notes"].splitlines() if note not in self.warnings]
        shown, further = notes[:most_notes], ""
        if len(shown) < len(notes):
            further = f"`dpsql show {shlex.quote(self.name)}` has more notes. "
        promise = f"Protects: {about['protected_unit']}, at {self._cost}."
        lines = [
            f"Release {name} ({self.kind}, {about['method']}): {', '.join(self.tables)}",
            " ".join([promise, *shown[:1]]),
            *shown[1:],
            *self.receipt,
            f"{further}Try: {self.example.format(name)}",
        ]
        return "\n".join([*self.warnings, "\n  ".join(lines)])

    @property
    def _cost(self) -> str:
        epsilon, delta = self.about["epsilon"], self.about["delta"]
        return f"epsilon {epsilon:g}" + (f" and delta {delta:g}" if delta else "")

    def __str__(self) -> str:
        return self.summary

    def __repr__(self) -> str:
        return f"<Release {self.name!r}: {self.kind}, {self._cost}>"


def area_unit(lonlat: bool) -> str:
    """Name the unit of a release's areas. Stored releases tell their coordinates by it alone."""
    return "km²" if lonlat else "square units"


def open_release(connection: Connection, name: str) -> Release:
    with catalog.own_cursor(connection) as cursor:
        name = store.find(cursor, name)
        (stored,) = catalog.records(cursor, f"FROM {catalog.qualified(cursor, name)}.about")
        about = parsed_about(stored)
        return part_of(about["kind"], "Release")(connection, cursor, name, about)


def parsed_about(stored: dict[str, Any]) -> About:
    check_format(stored["format_version"], "release")
    delta = stored.get("delta") or 0.0  # Format version 1 has no such column.
    return cast(About, stored | {"parameters": json.loads(stored["parameters"]), "delta": delta})
