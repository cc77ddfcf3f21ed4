"""The Python API. The command line is a thin shell on it.

Methods import their machinery when they are called, so that `dpsql list` starts quickly.
"""

from __future__ import annotations

import builtins
import os
import shlex
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import duckdb

from dpsql import catalog, store
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError
from dpsql.opening import open_database
from dpsql.points.box import Bounds, parse_bounds
from dpsql.points.options import PointOptions
from dpsql.privacy import ledger
from dpsql.privacy.epsilon import Epsilon, parse_epsilon
from dpsql.progress import announce
from dpsql.release import Release
from dpsql.statements import plain_name

if TYPE_CHECKING:
    from dpsql.files.load import Loaded
    from dpsql.publish import Request

Location = str | os.PathLike[str]

DEFAULT_PATH = "dpsql.duckdb"

# One change at a time, so that two threads cannot both pay for the same name.
_WRITING = threading.RLock()


def connect(database: Location | Connection | None = None, *, read_only: bool = False) -> Database:
    """Open a DuckDB file or ":memory:", or borrow an open connection, which is left open.

    The default is the file that `DPSQL_DB` names, or else dpsql.duckdb.
    """
    if isinstance(database, Connection):
        return Database(database, borrowed=True)
    path = os.fspath(database or os.environ.get("DPSQL_DB") or DEFAULT_PATH)
    return Database(open_database(path, read_only), borrowed=False)


class Database:
    """A custodian's working database: raw tables, releases and the ledger. Never hand it out."""

    def __init__(self, connection: Connection, borrowed: bool) -> None:
        self.connection = connection
        self._borrowed = borrowed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._borrowed:
            self.connection.close()

    def load(
        self,
        data: Any,
        table: str | None = None,
        *,
        format: str | None = None,
        replace: bool = False,
    ) -> Loaded:
        """Read a file, DataFrame, Arrow table or networkx graph into a table."""
        from dpsql.files.load import load

        with self._writing() as cursor:
            return load(cursor, data, table=table, format=format, replace=replace)

    def release_graph(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        src: str | None = None,
        dst: str | None = None,
        method: str = "smooth-dk",
        name: str | None = None,
        out: Location | None = None,
        replace: bool = False,
    ) -> Release:
        """Spend epsilon on a synthetic graph that hides every single pair of nodes."""
        exact = parse_epsilon(epsilon)
        from dpsql.graph.request import GraphRequest

        return self._release(GraphRequest(method, src, dst), source, exact, name, out, replace)

    def release_points(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        person: str | None = None,
        max_points: int | None = None,
        one_row_per_person: bool = False,
        x: str | None = None,
        y: str | None = None,
        bounds: Bounds | None = None,
        coordinates: str | None = None,
        method: str = "refine",
        sse_threshold: float | None = None,
        density_threshold: float | None = None,
        name: str | None = None,
        out: Location | None = None,
        replace: bool = False,
    ) -> Release:
        """Spend epsilon on counts over a map that hide each `person`, or each row."""
        exact = parse_epsilon(epsilon)
        options = PointOptions(
            method=method,
            person=person,
            one_row_per_person=one_row_per_person,
            max_points=max_points,
            x=x,
            y=y,
            bounds=None if bounds is None else parse_bounds(bounds),
            coordinates=coordinates,
            sse_threshold=sse_threshold,
            density_threshold=density_threshold,
        )
        from dpsql.points.request import PointsRequest

        return self._release(PointsRequest(options), source, exact, name, out, replace)

    def _release(
        self,
        request: Request,
        source: Location,
        epsilon: Fraction,
        name: str | None,
        out: Location | None,
        replace: bool,
    ) -> Release:
        from dpsql.files.export import check_target
        from dpsql.files.load.formats import stem_and_suffix
        from dpsql.publish import publish
        from dpsql.source import as_file, find_table

        with self._writing() as cursor:
            file = as_file(self.connection, source)
            if file:
                table, stem = None, stem_and_suffix(file)[0]
            else:
                table = find_table(self.connection, str(source))
                stem = table.name
            name = f"{plain_name(stem)}_dp" if name is None else name
            store.check_name(cursor, name, replace)
            ledger.read(cursor).check(epsilon)
            if out is not None:
                kept = self._kept_files() + ([file] if file else [])
                check_target({name: request.kind}, out, replace, kept)
            receipt: tuple[str, ...] = ()
            if table is None:
                announce("Loading the file")
                loaded = self.load(file, replace=True)
                table, receipt = find_table(cursor, loaded.table), loaded.caveats
            receipt += publish(self.connection, request, table, epsilon, name, replace).receipt()
            if out is not None:
                self._export_paid_release(name, out, replace)
                receipt += (f"Wrote {os.fspath(out)}.",)
            return Release(self.connection, name, receipt)

    def _export_paid_release(self, name: str, to: Location, replace: bool) -> None:
        try:
            self.export(name, to=to, replace=replace)
        except DpsqlError as error:
            command = shlex.join(["dpsql", "export", name, "--to", os.fspath(to)])
            raise DpsqlError(
                f"{error} The release itself is stored. Export it at no cost with: {command}"
            ) from None

    def list(self) -> builtins.list[dict[str, Any]]:
        """The name and `about` of every release."""
        with catalog.own_cursor(self.connection) as cursor:
            releases = map(self.show, store.names(cursor))
        return [{"name": release.name, **release.about} for release in releases]

    def show(self, name: str) -> Release:
        return Release(self.connection, name)

    def drop(self, name: str) -> None:
        """Delete a release. Its charge stays in the ledger."""
        with self._writing() as cursor:
            store.drop(cursor, self.show(name).name)

    def budget(self, limit: Epsilon | None = None) -> dict[str, Any]:
        """What has been spent, in all and by source. `limit` caps the total; "none" lifts that."""
        if limit is not None:
            lifted = str(limit).lower() == "none"
            exact = None if lifted else parse_epsilon(limit, "--limit", zero_allowed=True)
            ledger.set_limit(self.connection, exact)
        with catalog.own_cursor(self.connection) as cursor:
            return ledger.read(cursor).as_dict()

    def export(self, *names: str | Iterable[str], to: Location, replace: bool = False) -> None:
        """Write releases, and nothing else, where analysts can read them."""
        from dpsql.files.export import export

        flat = [name for item in names for name in ([item] if isinstance(item, str) else item)]
        export([self.show(name) for name in flat], to, replace, self._kept_files())

    def _kept_files(self) -> builtins.list[Path]:
        """What no export may overwrite."""
        from dpsql.files.load.origins import loaded_files

        with catalog.own_cursor(self.connection) as cursor:
            return [*loaded_files(cursor).values(), *catalog.database_files(cursor)]

    def sql(
        self, query: str, parameters: Sequence[object] | None = None
    ) -> duckdb.DuckDBPyRelation:
        """Run any SQL, on raw tables too: the answers are exact, and not private."""
        return self.connection.sql(query, params=parameters)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with _WRITING, catalog.own_cursor(self.connection) as cursor:
            if catalog.is_read_only(cursor):
                raise DpsqlError("The database is open read-only. Open it for writing.")
            yield cursor
