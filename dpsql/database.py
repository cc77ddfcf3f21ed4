"""The Python API. The command line is a thin shell on it.

Methods import their machinery when they are called, so that `dpsql list` starts quickly.
In the examples, `db` is the database that `dpsql.demo("samples")` makes.
"""

from __future__ import annotations

import builtins
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, Unpack, overload

import duckdb

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.opening import open_database
from dpsql.errors import DpsqlError, UsageError
from dpsql.privacy import ledger
from dpsql.publish.epsilon import Epsilon, parse_delta, parse_epsilon
from dpsql.publish.keywords import CountsOptions, GraphOptions, PointsOptions, QueryOptions
from dpsql.releases import store
from dpsql.releases.budget import budget_of, parse_calendar
from dpsql.releases.kinds import part_of
from dpsql.releases.records import Budget, Evaluation, NamedAbout
from dpsql.releases.release import Release, open_release, parsed_about
from dpsql.runtime.arguments import Location, check_location, check_text, checked
from dpsql.runtime.forks import INHERITED
from dpsql.runtime.progress import step
from dpsql.sources.columns import columns_read
from dpsql.sources.finding import charged_source, kept_files

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from sqlalchemy import Engine

    from dpsql.publish.dry_run import DryRun
    from dpsql.sources.load import Loaded

Method = TypeVar("Method", bound=Callable[..., object])

DEFAULT_PATH = "dpsql.duckdb"
_EXACT = (
    "exact figures, for the custodian only; choosing among releases by them is outside the promise"
)


@checked
def connect(database: Location | Connection | None = None, *, read_only: bool = False) -> Database:
    """Open the custodian's working database, and create it if it does not exist.

    Args:
        database: A DuckDB file, ":memory:", or an open DuckDB connection, which is left open.
            The default is the file that `DPSQL_DB` names, or else dpsql.duckdb.
        read_only: Open the file so that other readers can share it. Nothing can then be released.

    Example:
        >>> with dpsql.connect("city.duckdb") as city:
        ...     city.list()
        []
    """
    if isinstance(database, Connection):
        return Database(database, borrowed=True)
    if database is None or (isinstance(database, str) and not database):
        database = os.environ.get("DPSQL_DB") or DEFAULT_PATH
    check_location("database", database)
    return Database(open_database(os.fspath(database), read_only), borrowed=False)


def _showing_options(kind: str, keywords: type) -> Callable[[Method], Method]:
    """Spell out a method's `**options` in its signature and its docstring, for `help()`."""
    options = fields(part_of(kind, "Options"))
    types = {name: hint.__forward_arg__ for name, hint in keywords.__annotations__.items()}
    keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    shown = [
        keyword(each.name, default=each.default, annotation=types.get(each.name, each.type))
        for each in options
    ]
    described = "".join(f"\n    {option.name}: {option.metadata['help']}" for option in options)

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)
        *positional, _ = signature.parameters.values()
        vars(method)["__signature__"] = signature.replace(parameters=[*positional, *shown])
        method.__doc__ = f"{inspect.getdoc(method)}\n\nKeyword Args:{described}"
        return method

    return decorate


class Database:
    """A custodian's working database, with raw tables, releases and the ledger. Never hand it out.

    `connect` makes one. As a context manager, it closes itself.

    Example:
        >>> with dpsql.connect(":memory:") as scratch:
        ...     loaded = scratch.load("samples/friends.txt")
        ...     release = scratch.release_graph(loaded.table, epsilon=1)
        ...     notes = scratch.export(release.name, to="synthetic.graphml")
    """

    def __init__(self, connection: Connection, borrowed: bool) -> None:
        self._connection = connection
        self._borrowed = borrowed
        self._process = os.getpid()

    @property
    def connection(self) -> Connection:
        """The DuckDB connection, which can read the raw tables too."""
        if self._process != os.getpid():
            raise DpsqlError(INHERITED)
        return self._connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database, unless `connect` was given an open connection."""
        if not self._borrowed and self._process == os.getpid():  # Closing writes to the file.
            self.connection.close()

    @checked
    @step("Loading")
    def load(
        self,
        data: object,
        table: str | None = None,
        *,
        format: str | None = None,
        null: str | None = None,
        encoding: str | None = None,
        layer: str | None = None,
        replace: bool = False,
    ) -> Loaded:
        """Read raw data into a table. The result holds exact figures, for the custodian only.

        Args:
            data: A file, a folder, a pattern, a DataFrame, an Arrow table or a networkx graph.
            table: The table's name. The default is the file's name.
            format: The file's format. The default is detected from the file.
            null: The text that stands for a missing value, such as "NA".
            encoding: The encoding of a text file that is not UTF-8, such as "cp1252".
            layer: The sheet, the layer, or the file in a zip archive to read.
            replace: Replace a table that was loaded before.

        Example:
            >>> list(db.load("samples/trips.csv", "rides").columns)
            ['rider', 'lon', 'lat', 'started']
        """
        from dpsql.sources.load import load

        with catalog.writing(self.connection) as cursor:
            return load(
                cursor,
                data,
                table=table,
                format=format,
                null=null,
                encoding=encoding,
                layer=layer,
                replace=replace,
                strict=True,
            )

    @overload
    def release_counts(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        dry_run: Literal[False] = False,
        **options: Unpack[CountsOptions],
    ) -> Release: ...
    @overload
    def release_counts(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        dry_run: Literal[True],
        **options: Unpack[CountsOptions],
    ) -> DryRun: ...
    @overload
    def release_counts(
        self, source: Location, epsilon: Epsilon, *, dry_run: bool, **options: Unpack[CountsOptions]
    ) -> Release | DryRun: ...
    @_showing_options("counts", CountsOptions)
    def release_counts(
        self, source: Location, epsilon: Epsilon, **options: Any
    ) -> Release | DryRun:
        """Release counts, sums, means and quantiles by keys, each with a confidence interval.

        Say what to protect with `person`, `one_row_per_person` or `protect`, and what to count by
        with `regions`, `h3`, `every` or `by`. With no key, the table has one row. `sum` and `mean`
        take a column or a list of them, and `quantiles` maps a column to its shares, as in
        `{"fare": [0.5, 0.9]}`. None of them needs bounds.

        Args:
            source: A table, a view or a file. A row is one event, or with `count_column` several.
            epsilon: The privacy budget to spend, as a number or as text such as "1/3".

        Returns:
            The stored `Release`, or with `dry_run=True` a `DryRun`, which spends nothing.

        Example:
            >>> release = db.release_counts(
            ...     "trips", 1, person="rider", time="started", every="weekday", name="by_day"
            ... )
            >>> len(release.table("counts"))
            7
            >>> north = db.release_counts("trips", 1, person="rider", mean="lat", name="north")
            >>> north.table("counts").columns
            ['count', 'low', 'high', 'reliable', 'lat_mean', 'lat_mean_low', 'lat_mean_high']
        """
        return self.release("counts", source, epsilon, **options)

    @overload
    def release_graph(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        dry_run: Literal[False] = False,
        **options: Unpack[GraphOptions],
    ) -> Release: ...
    @overload
    def release_graph(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        dry_run: Literal[True],
        **options: Unpack[GraphOptions],
    ) -> DryRun: ...
    @overload
    def release_graph(
        self, source: Location, epsilon: Epsilon, *, dry_run: bool, **options: Unpack[GraphOptions]
    ) -> Release | DryRun: ...
    @_showing_options("graph", GraphOptions)
    def release_graph(self, source: Location, epsilon: Epsilon, **options: Any) -> Release | DryRun:
        """Release a synthetic graph under edge-DP, or under node-DP with `protect`.

        Args:
            source: A table, a view or a file, with one row for each edge.
            epsilon: The privacy budget to spend, as a number or as text such as "1/3".

        Returns:
            The stored `Release`, or with `dry_run=True` a `DryRun`, which spends nothing.

        Example:
            >>> release = db.release_graph("friends", 1, name="synthetic")
            >>> graph = release.to_networkx()
        """
        return self.release("graph", source, epsilon, **options)

    @overload
    def release_points(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        dry_run: Literal[False] = False,
        **options: Unpack[PointsOptions],
    ) -> Release: ...
    @overload
    def release_points(
        self,
        source: Location,
        epsilon: Epsilon,
        *,
        dry_run: Literal[True],
        **options: Unpack[PointsOptions],
    ) -> DryRun: ...
    @overload
    def release_points(
        self, source: Location, epsilon: Epsilon, *, dry_run: bool, **options: Unpack[PointsOptions]
    ) -> Release | DryRun: ...
    @_showing_options("points", PointsOptions)
    def release_points(
        self, source: Location, epsilon: Epsilon, **options: Any
    ) -> Release | DryRun:
        """Release a map of noisy counts in adaptive cells, which answers range queries.

        Say what to protect with `person`, `one_row_per_person` or `protect`.

        Args:
            source: A table, a view or a file, with one row for each point.
            epsilon: The privacy budget to spend, as a number or as text such as "1/3".

        Returns:
            The stored `Release`, or with `dry_run=True` a `DryRun`, which spends nothing.

        Example:
            >>> city = (-74.3, 40.5, -73.7, 40.9)
            >>> release = db.release_points("trips", 1, person="rider", bounds=city, name="city")
            >>> downtown = db.sql("SELECT city.range_count(-74.02, 40.70, -73.97, 40.76)")
        """
        return self.release("points", source, epsilon, **options)

    @overload
    def release_query(
        self,
        sql: str,
        epsilon: Epsilon,
        *,
        dry_run: Literal[False] = False,
        **options: Unpack[QueryOptions],
    ) -> Release: ...
    @overload
    def release_query(
        self,
        sql: str,
        epsilon: Epsilon,
        *,
        dry_run: Literal[True],
        **options: Unpack[QueryOptions],
    ) -> DryRun: ...
    @overload
    def release_query(
        self, sql: str, epsilon: Epsilon, *, dry_run: bool, **options: Unpack[QueryOptions]
    ) -> Release | DryRun: ...
    @_showing_options("query", QueryOptions)
    def release_query(self, sql: str, epsilon: Epsilon, **options: Any) -> Release | DryRun:
        """Release the answer to a SELECT with aggregates, as the table `result`.

        Say what to protect with `person`, `one_row_per_person` or `protect`. Each key's values must
        follow from the query or from a `public` table, unless `delta` is given.

        Args:
            sql: One SELECT with count, sum, avg, median or quantile_cont.
            epsilon: The privacy budget to spend, as a number or as text such as "1/3".

        Returns:
            The stored `Release`, or with `dry_run=True` a `DryRun`, which spends nothing.

        Example:
            >>> sql = "SELECT lat > 40.7 AS north, count(*) AS n FROM trips GROUP BY north"
            >>> release = db.release_query(sql, 1, person="rider", name="halves")
            >>> release.table("result").columns
            ['north', 'n', 'n_low', 'n_high']
        """
        return self.release("query", sql, epsilon, **options)

    @checked
    def release(
        self, kind: str, source: Location, epsilon: Epsilon, **options: Any
    ) -> Release | DryRun:
        """Spend epsilon on a release whose kind is chosen at run time.

        Args:
            kind: "counts", "graph", "points" or "query".
            source: A table, a view or a file, or a query's SQL.
            epsilon: The privacy budget to spend.
            **options: The keywords of that kind's own method, such as `release_counts`.

        Example:
            >>> release = db.release("graph", "friends", 1, name="synthetic")
        """
        exact = parse_epsilon(epsilon)
        inherited = {}
        if options.get("like") is not None:
            from dpsql.publish.like import options_like

            model = self.show(options["like"])
            inherited = options_like(self.connection, model, kind, source, options)
        record = part_of(kind, "Options")
        chosen = record(**record.completed(self.connection, inherited | options))
        chosen.check_epsilon(exact)
        from dpsql.publish.run import run

        return run(self.connection, kind, source, exact, chosen)

    @checked
    def list(self) -> builtins.list[NamedAbout]:
        """Return the name and the `about` of every release, in the order of their names.

        Example:
            >>> [each["name"] for each in db.list()]
            ['friends_dp', 'trips_by_month', 'trips_dp']
        """
        with catalog.own_cursor(self.connection) as cursor:
            abouts = store.abouts(cursor)
        return [{"name": name, **parsed_about(about)} for name, about in abouts.items()]

    @checked
    def show(self, name: str) -> Release:
        """Open a stored release.

        Args:
            name: The release's name, in any letter case.

        Example:
            >>> db.show("trips_dp")
            <Release 'trips_dp': points, epsilon 1>
        """
        release = open_release(self.connection, name)
        with catalog.own_cursor(self.connection) as cursor:
            charges = ledger.read(cursor).charges
        ours = [charge for charge in charges if charge.release_id == release.about["release_id"]]
        release.receipt = tuple(columns_read(charge.columns) for charge in ours)
        return release

    @checked
    def drop(self, name: str) -> None:
        """Delete a release. Its charge stays in the ledger.

        Args:
            name: The release's name.

        Example:
            >>> db.drop("trips_dp")
        """
        with catalog.writing(self.connection) as cursor:
            store.drop(cursor, self.show(name).name)

    @checked
    def budget(
        self,
        limit: Epsilon | None = None,
        *,
        delta: Epsilon | None = None,
        per: str | None = None,
        time: str | None = None,
    ) -> Budget:
        """Return the epsilon and delta that have been spent, after setting a limit if given.

        Args:
            limit: The most epsilon that all releases together may cost. "none" lifts the limit.
            delta: With `limit`, the most delta that they may cost. The default allows none.
            per: Apply the limit to each such period, such as "month", by parallel composition.
            time: With `per`, the column that says which period a row is in.

        Example:
            >>> db.budget(limit=5)["remaining"]
            2.0
        """
        lifted = isinstance(limit, str) and limit.lower() == "none"
        calendar = None if per is None and time is None else parse_calendar(per, time)
        if calendar and (limit is None or lifted):
            raise UsageError("--per and --time go with --limit E.")
        if delta is not None and (limit is None or lifted):
            raise UsageError("A limit on --delta goes with one on epsilon. Give --limit E as well.")
        most_delta = parse_delta(0 if delta is None else delta)
        with catalog.own_cursor(self.connection) as cursor:
            found = ledger.read_whole(cursor, store.release_ids(cursor))
            if limit is not None:
                exact = None if lifted else parse_epsilon(limit, "--limit", zero_allowed=True)
                ledger.set_limit(self.connection, exact, calendar, most_delta)
                found = ledger.read(cursor)
        return budget_of(found)

    @checked
    @step("Exporting")
    def export(
        self,
        *names: str | Iterable[str],
        to: Location,
        table: str | None = None,
        round: bool = False,
        replace: bool = False,
    ) -> builtins.list[str]:
        """Write releases, and nothing else, for analysts. Return notes on what was written.

        Args:
            *names: The releases' names, or lists of them.
            to: A file whose ending names its format, a folder ending in /, or a database URL.
            table: The table to write to a format that holds one. The default is the main table.
            round: Write whole counts that keep the totals.
            replace: Replace an earlier export.

        Example:
            >>> notes = db.export("trips_dp", "friends_dp", to="handout.duckdb")
        """
        from dpsql.export import export

        flat: builtins.list[Any] = []
        for item in names:
            flat += item if isinstance(item, Iterable) and not isinstance(item, str) else [item]
        releases = [self.show(name) for name in flat]
        return export(releases, to, replace, kept_files(self.connection), table, round)

    @checked
    @step("Counting by polygon")
    def aggregate(self, name: str, regions: Location, key: str) -> duckdb.DuckDBPyRelation:
        """Count a point release by polygon, and store and return that as its table `regions`.

        This is post-processing, so it costs no budget.

        Args:
            name: The point release's name.
            regions: A file of public polygons, such as GeoJSON, a shapefile or a GeoPackage.
            key: The property that names each polygon.

        Example:
            >>> notes = db.export("trips_by_month", to="zones.geojson", table="regions")
            >>> db.aggregate("trips_dp", "zones.geojson", key="region").columns
            ['region', 'count']
        """
        from dpsql.points.regions import aggregate

        with catalog.writing(self.connection) as cursor:
            release = self.show(name)
            aggregate(cursor, release, Path(regions).expanduser(), key)
        return release.table("regions")

    @checked
    @step("Making the report")
    def report(
        self,
        name: str,
        to: Location,
        *,
        title: str | None = None,
        note: str | None = None,
        outline: Location | None = None,
        replace: bool = False,
    ) -> None:
        """Write one HTML page about a release. It is post-processing, and safe to hand out.

        Args:
            name: The release's name.
            to: The HTML file to write.
            title: The page's heading. The default is the release's name.
            note: A paragraph under the heading.
            outline: A file of public shapes to draw over the map.
            replace: Replace an earlier report.

        Example:
            >>> db.report("trips_by_month", "trips.html", title="Bike trips, 2024")
        """
        from dpsql.public.polygons import read_polygons
        from dpsql.report import write_report
        from dpsql.runtime.writing import check_file

        release, path = self.show(name), Path(to).expanduser()
        check_file(path, replace, kept_files(self.connection))
        shapes, lonlat = None, release.lonlat
        if outline is not None:
            shapes = read_polygons(Path(outline).expanduser(), lonlat=lonlat).shapes
        write_report(release, path, partial(connect, ":memory:"), title, note, shapes)

    @checked
    @step("Evaluating")
    def evaluate(
        self, name: str, *, from_url: str | Engine | SparkSession | None = None
    ) -> Evaluation:
        """Compare a release with its source as it is now. The figures are exact, and not private.

        Args:
            name: The release's name.
            from_url: The server that holds the source, if the release was made from one.

        Example:
            >>> errors = {row["metric"]: row["error"] for row in db.evaluate("trips_dp")["metrics"]}
        """
        release = self.show(name)
        with catalog.own_cursor(self.connection) as cursor:
            charges = map(ledger.read(cursor).charge_for, release.release_ids)
        with ExitStack() as opened:
            first, *appended = (
                (opened.enter_context(charged_source(self.connection, c, from_url)), c.columns)
                for c in charges
            )
            metrics = part_of(release.kind, "evaluate")(release, *first, *appended)
        rows = [asdict(metric) for metric in metrics]
        return {"release": release.name, "private": False, "note": _EXACT, "metrics": rows}

    def sql(
        self, query: str, parameters: Sequence[object] | None = None
    ) -> duckdb.DuckDBPyRelation:
        """Run any SQL. Answers from raw tables are exact, and not private.

        Args:
            query: The SQL to run.
            parameters: A value for each `?` in the query.

        Example:
            >>> hubs = db.sql("FROM friends_dp.nodes WHERE degree > ?", [100]).fetchall()
        """
        check_text("query", query)
        return self.connection.sql(query, params=parameters)
