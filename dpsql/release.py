"""A stored release, as Python sees it."""

import json
from typing import TYPE_CHECKING, Any

import duckdb

from dpsql import catalog, store
from dpsql.catalog import Connection
from dpsql.errors import UsageError
from dpsql.statements import identifier, readable
from dpsql.version import check_format

if TYPE_CHECKING:
    import networkx
    import pyarrow

_EXAMPLES = {
    "graph": "SELECT * FROM {}.degree_counts ORDER BY degree LIMIT 10",
    "points": "SELECT * FROM {}.cells ORDER BY density DESC LIMIT 10",
}


class Release:
    """A handle on the release's schema. `print(release)` gives its summary."""

    def __init__(self, connection: Connection, name: str, receipt: tuple[str, ...] = ()) -> None:
        self.connection = connection
        self.receipt = receipt  # for the custodian, and not part of the release
        with catalog.own_cursor(connection) as cursor:
            self.name = store.find(cursor, name)
            self.schema = catalog.qualified(cursor, self.name)
            (about,) = catalog.records(cursor, f"FROM {self.schema}.about")
            check_format(about["format_version"], "release")
            self.about: dict[str, Any] = about | {"parameters": json.loads(about["parameters"])}
            self.spending = catalog.records(cursor, f"FROM {self.schema}.spending")
            self.tables = catalog.table_names(cursor, self.name)

    @property
    def kind(self) -> str:
        return self.about["kind"]

    def require(self, kind: str, purpose: str) -> None:
        if self.kind != kind:
            raise UsageError(f"{purpose} needs a {kind} release; {self.name!r} holds {self.kind}.")

    def table(self, name: str) -> duckdb.DuckDBPyRelation:
        """One of the release's tables, as a relation: call `fetchall()`, `df()` or `arrow()`."""
        return self.connection.sql(f"FROM {self.schema}.{identifier(name)}")

    def listed_ids(self) -> "pyarrow.ChunkedArray | None":
        """The public node list that a graph was released on, if any."""
        if "public_nodes" not in self.about["parameters"]:
            return None
        with catalog.own_cursor(self.connection) as cursor:
            return cursor.sql(f"SELECT id FROM {self.schema}.nodes").arrow().read_all().column(0)

    def to_networkx(self) -> "networkx.Graph[Any]":
        import networkx

        self.require("graph", "to_networkx")
        graph: networkx.Graph[Any] = networkx.Graph(**self.about)
        with catalog.own_cursor(self.connection) as cursor:
            nodes = catalog.records(cursor, f"FROM {self.schema}.nodes")
            graph.add_nodes_from((node.pop("id"), node) for node in nodes)
            graph.add_edges_from(cursor.execute(f"FROM {self.schema}.edges").fetchall())
        return graph

    def as_dict(self) -> dict[str, Any]:
        return {"name": self.name, **self.about, "spending": self.spending, "tables": self.tables}

    @property
    def warnings(self) -> list[str]:
        return [note for note in self.about["notes"].splitlines() if note.startswith(store.WARNING)]

    @property
    def summary(self) -> str:
        about, name = self.about, readable(self.name)
        lines = [
            f"Protects: {about['protected_unit']}, at epsilon {about['epsilon']:g}.",
            *self.receipt,
            f"Tables in {name}: {', '.join(self.tables)}.",
            *(note for note in about["notes"].splitlines() if note not in self.warnings),
            f"Try: {_EXAMPLES[self.kind].format(name)}",
        ]
        body = "\n  ".join([f"Release {name} ({self.kind}, {about['method']})", *lines])
        return "\n".join([*self.warnings, body])

    def __str__(self) -> str:
        return self.summary

    def __repr__(self) -> str:
        return f"<Release {self.name!r}: {self.kind}, epsilon {self.about['epsilon']:g}>"
