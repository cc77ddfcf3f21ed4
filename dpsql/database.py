"""The Python API. The command line is a thin shell on it.

Methods import their machinery when they are called, so that `dpsql list` starts quickly.
"""

from __future__ import annotations

import builtins
import json
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import duckdb

from dpsql import catalog, store
from dpsql.arguments import Location, check_location, check_text, checked
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError, UsageError
from dpsql.forks import INHERITED
from dpsql.opening import open_database
from dpsql.points.box import Bounds, parse_bounds
from dpsql.points.options import PointOptions
from dpsql.privacy import ledger
from dpsql.privacy.epsilon import Epsilon, check_per_row, parse_epsilon
from dpsql.progress import step
from dpsql.release import Release
from dpsql.remote import open_source, reopen_source
from dpsql.source import kept_files

if TYPE_CHECKING:
    from dpsql.dry_run import DryRun
    from dpsql.files.load import Loaded

DEFAULT_PATH = "dpsql.duckdb"


@checked
def connect(database: Location | Connection | None = None, *, read_only: bool = False) -> Database:
    """Open a DuckDB file or ":memory:", or borrow an open connection, which is left open.

    The default is the file that `DPSQL_DB` names, or else dpsql.duckdb.
    """
    if isinstance(database, Connection):
        return Database(database, borrowed=True)
    if database is None or (isinstance(database, str) and not database):
        database = os.environ.get("DPSQL_DB") or DEFAULT_PATH
    check_location("database", database)
    return Database(open_database(os.fspath(database), read_only), borrowed=False)


class Database:
    """A custodian's working database: raw tables, releases and the ledger. Never hand it out."""

    def __init__(self, connection: Connection, borrowed: bool) -> None:
        self._connection = connection
        self._borrowed = borrowed
        self._process = os.getpid()

    @property
    def connection(self) -> Connection:
        if self._process != os.getpid():
            raise DpsqlError(INHERITED)
        return self._connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._borrowed and self._process == os.getpid():  # closing writes to the file
            self.connection.close()

    @checked
    @step("Loading")
    def load(
        self,
        data: Any,
        table: str | None = None,
        *,
        format: str | None = None,
        null: str | None = None,
        replace: bool = False,
    ) -> Loaded:
        """Read a file, DataFrame, Arrow table or networkx graph into a table."""
        from dpsql.files.load import load

        with catalog.writing(self.connection) as cursor:
            return load(
                cursor, data, table=table, format=format, null=null, replace=replace, strict=True
            )

    @checked
    def release_graph(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        src: str | None = None,
        dst: str | None = None,
        public_nodes: Location | Iterable[int | str | None] | None = None,
        node_id: str | None = None,
        method: str = "smooth-dk",
        null: str | None = None,
        trust_view: bool = False,
        name: str | None = None,
        out: Location | None = None,
        replace: bool = False,
        dry_run: bool = False,
        from_url: Any = None,
    ) -> Release | DryRun:
        """Spend epsilon on a synthetic graph that hides every single pair of nodes.

        `public_nodes`, a table, file or list of ids that owes nothing to the edges, keeps real ids.
        `from_url`, a URL, SQLAlchemy engine or SparkSession, counts where `source` is.
        """
        exact = parse_epsilon(epsilon)
        if node_id is not None and public_nodes is None:
            raise UsageError("--node-id names a column of --public-nodes. Give that too.")
        from dpsql.graph.node_list import read_node_list
        from dpsql.graph.request import GraphRequest
        from dpsql.releasing import Order, carry_out

        listed = file = None
        with open_source(self.connection, source, from_url) as edges:
            if public_nodes is not None:
                nodes = read_node_list(self.connection, public_nodes, node_id, edges, null)
                listed, file = nodes.ids, nodes.file
            order = Order(edges, exact, name, out, replace, dry_run, file, null, trust_view)
            return carry_out(self.connection, GraphRequest(method, src, dst, listed), order)

    @checked
    def release_points(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        person: str | None = None,
        max_points: int | None = None,
        one_row_per_person: bool = False,
        protect: str | None = None,
        x: str | None = None,
        y: str | None = None,
        bounds: Bounds | None = None,
        coordinates: str | None = None,
        method: str = "refine",
        sse_threshold: float | None = None,
        density_threshold: float | None = None,
        null: str | None = None,
        trust_view: bool = False,
        name: str | None = None,
        out: Location | None = None,
        replace: bool = False,
        dry_run: bool = False,
        from_url: Any = None,
    ) -> Release | DryRun:
        """Spend epsilon on counts over a map that hide each `person`, or each row."""
        exact = parse_epsilon(epsilon)
        options = PointOptions(
            method=method,
            person=person,
            one_row_per_person=one_row_per_person,
            protect=protect,
            max_points=max_points,
            x=x,
            y=y,
            bounds=None if bounds is None else parse_bounds(bounds),
            coordinates=coordinates,
            sse_threshold=sse_threshold,
            density_threshold=density_threshold,
        )
        check_per_row(exact, int(max_points or 1))
        from dpsql.points.request import PointsRequest
        from dpsql.releasing import Order, carry_out

        with open_source(self.connection, source, from_url) as points:
            order = Order(points, exact, name, out, replace, dry_run, None, null, trust_view)
            return carry_out(self.connection, PointsRequest(options), order)

    @checked
    def list(self) -> builtins.list[dict[str, Any]]:
        """The name and `about` of every release."""
        with catalog.own_cursor(self.connection) as cursor:
            releases = [Release(self.connection, name) for name in store.names(cursor)]
        return [{"name": release.name, **release.about} for release in releases]

    @checked
    def show(self, name: str) -> Release:
        release = Release(self.connection, name)
        with catalog.own_cursor(self.connection) as cursor:
            charges = ledger.read(cursor).charges
        ours = [charge for charge in charges if charge.release_id == release.about["release_id"]]
        release.receipt = tuple(charge.columns_read for charge in ours)
        return release

    @checked
    def drop(self, name: str) -> None:
        """Delete a release. Its charge stays in the ledger."""
        with catalog.writing(self.connection) as cursor:
            store.drop(cursor, self.show(name).name)

    @checked
    def budget(self, limit: Epsilon | None = None) -> dict[str, Any]:
        """What has been spent, in all and by source. `limit` caps the total; "none" lifts that."""
        if limit is not None:
            lifted = isinstance(limit, str) and limit.lower() == "none"
            exact = None if lifted else parse_epsilon(limit, "--limit", zero_allowed=True)
            ledger.set_limit(self.connection, exact)
        with catalog.own_cursor(self.connection) as cursor:
            return ledger.read_whole(cursor).as_dict()

    @checked
    @step("Exporting")
    def export(self, *names: str | Iterable[str], to: Location, replace: bool = False) -> None:
        """Write releases, and nothing else, where analysts can read them."""
        from dpsql.files.export import export

        flat: builtins.list[Any] = []
        for item in names:
            flat += item if isinstance(item, Iterable) and not isinstance(item, str) else [item]
        export([self.show(name) for name in flat], to, replace, kept_files(self.connection))

    @checked
    @step("Counting by polygon")
    def aggregate(self, name: str, regions: Location, key: str) -> duckdb.DuckDBPyRelation:
        """Write and return `regions`: the count in each polygon of a GeoJSON file. It is free."""
        from dpsql.points.regions import aggregate

        with catalog.writing(self.connection) as cursor:
            release = self.show(name)
            aggregate(cursor, release, Path(regions).expanduser(), key)
        return release.table("regions")

    @checked
    @step("Making the report")
    def report(self, name: str, to: Location, *, replace: bool = False) -> None:
        """Write one HTML page from the release alone. It is safe to hand out."""
        from dpsql.files.writing import check_file
        from dpsql.report import write_report

        release, path = self.show(name), Path(to).expanduser()
        check_file(path, replace, kept_files(self.connection))
        write_report(release, path, partial(connect, ":memory:"))

    @checked
    @step("Evaluating")
    def evaluate(self, name: str, *, from_url: Any = None) -> dict[str, Any]:
        """Compare a release with its source as it is now. The figures are not private."""
        from dpsql.evaluation import evaluate

        release = self.show(name)
        with catalog.own_cursor(self.connection) as cursor:
            charge = ledger.read(cursor).charge_for(release.about["release_id"])
        with reopen_source(self.connection, charge.source, from_url) as source:
            if source.file != charge.files.get("rows"):
                raise DpsqlError(
                    f"The table {charge.source} no longer holds the data that {name} was made "
                    f"from. Load {charge.files.get('rows', 'that data')} into it again."
                )
            return evaluate(release, source, json.loads(charge.source_columns))

    def sql(
        self, query: str, parameters: Sequence[object] | None = None
    ) -> duckdb.DuckDBPyRelation:
        """Run any SQL, on raw tables too: the answers are exact, and not private."""
        check_text("query", query)
        return self.connection.sql(query, params=parameters)
