"""The keywords of `Database.release_counts` and its like, for editors and type checkers.

Each kind's `Options` defines its options, with their defaults and help. These dictionaries add
only the types that a caller may pass, which can be wider than those of the parsed options.
A test checks that the two agree. `dry_run` is in the methods' overloads, as it decides the result.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, TypedDict

from dpsql.publish.epsilon import Epsilon
from dpsql.runtime.arguments import Location

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from sqlalchemy import Engine


class _Common(TypedDict, total=False):
    method: str
    like: str | None
    null: str | None
    encoding: str | None
    layer: str | None
    public: Location | Iterable[Location] | None
    trust_view: bool
    name: str | None
    out: Location | None
    replace: bool
    from_url: str | Engine | SparkSession | None


class _Times(_Common, total=False):
    time: str | None
    period: str | Sequence[str | date] | None
    time_format: str | Sequence[str] | None
    time_zone: str | None


class _Rows(_Times, total=False):
    person: str | None
    max_points: int | None
    one_row_per_person: bool
    protect: str | None


class _Events(_Rows, total=False):
    per: str | None
    x: str | None
    y: str | None
    crs: str | int | None
    bounds: str | Iterable[float] | None


class CountsOptions(_Events, total=False):
    """The keywords of `release_counts`, for a dictionary that several calls share.

    Example:
        >>> shared: dpsql.CountsOptions = {"person": "rider", "replace": True}
        >>> shared |= {"time": "started", "every": "weekday"}
        >>> release = db.release_counts("trips", 1, **shared)
    """

    regions: Location | None
    key: str | None
    h3: int | None
    to_x: str | None
    to_y: str | None
    region_column: str | None
    to_region_column: str | None
    within: str | Iterable[str] | None
    population: str | None
    every: str | Iterable[str] | None
    by: str | Sequence[str] | Mapping[str, Location | Iterable[object] | None] | None
    delta: Epsilon | None
    count: str
    count_column: str | None
    sum: str | Iterable[str] | None
    mean: str | Iterable[str] | None
    quantiles: str | Iterable[str] | Mapping[str, float | Iterable[float]] | None
    confidence: float
    append: bool


class GraphOptions(_Times, total=False):
    """The keywords of `release_graph`, for a dictionary that several calls share.

    Example:
        >>> shared: dpsql.GraphOptions = {"protect": "node", "replace": True}
        >>> release = db.release_graph("friends", 1, **shared)
    """

    src: str | None
    dst: str | None
    protect: str
    public_nodes: Location | Iterable[int | str] | None
    private_nodes: Location | None
    node_id: str | None
    group: str | Mapping[str, Iterable[object]] | None
    directed: bool
    weight: str | None
    count_rows: bool
    bipartite: bool


class PointsOptions(_Events, total=False):
    """The keywords of `release_points`, for a dictionary that several calls share.

    Example:
        >>> shared: dpsql.PointsOptions = {"person": "rider", "replace": True}
        >>> release = db.release_points("trips", 1, **shared)
    """

    coordinates: str | None
    min_cell: str | float | None
    sse_threshold: float | None
    density_threshold: float | None


class QueryOptions(_Rows, total=False):
    """The keywords of `release_query`, for a dictionary that several calls share.

    Example:
        >>> shared: dpsql.QueryOptions = {"person": "rider", "name": "answer", "replace": True}
        >>> release = db.release_query("SELECT count(*) AS trips FROM trips", 1, **shared)
    """

    delta: Epsilon | None
    confidence: float
