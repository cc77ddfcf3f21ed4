"""The table `statistics`: the synthetic graph's figures, and intervals for the real graph's."""

from typing import NamedTuple

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.db import catalog
from dpsql.graph.margins.hidden import hidden_size
from dpsql.graph.margins.pairs import pair_limits
from dpsql.graph.margins.ranges import Range, Readings
from dpsql.graph.scores import shape
from dpsql.graph.scores.distances import share
from dpsql.graph.traits import Traits
from dpsql.releases.release import Release


class Statistic(NamedTuple):
    """A row of the table. It has both limits or neither."""

    statistic: str
    value: float
    low: float | None
    high: float | None


def statistics_of(
    edges: Ints, degrees: Ints, ties: int, weights: Floats | None, traits: Traits, read: Readings
) -> list[Statistic]:
    """Describe a graph whose linked pairs are `edges`, and whose table has `ties` rows."""
    triangles, clustering = 0, 0.0
    if len(edges) and not traits.bipartite:
        triangles, clustering = shape.triangles_and_mean_clustering(edges, degrees)
    values = {
        "nodes": int(np.count_nonzero(degrees)),
        "edges": ties,
        "triangles": triangles,
        "transitivity": shape.transitivity(triangles, degrees),
        "clustering": clustering,
        "assortativity": shape.assortativity(edges, degrees),
    }
    if traits.directed:
        values["reciprocity"] = share(2 * (ties - len(edges)), ties)
    if weights is not None:
        values["mean_weight"] = share(weights.sum(), ties)
    limits = _limits(read, degrees, traits)
    return [_widened(name, float(value), limits.get(name)) for name, value in values.items()]


def stored_statistics(release: Release) -> list[Statistic] | None:
    """Read the table, which releases of older versions lack."""
    if "statistics" not in release.tables:
        return None
    query = f"SELECT {', '.join(Statistic._fields)} FROM {release.schema}.statistics"
    with catalog.own_cursor(release.connection) as cursor:
        return [Statistic(*row) for row in cursor.execute(query).fetchall()]


def metric_name(statistic: str, traits: Traits) -> str:
    """Give the name that `evaluate` and the report use. Their `edges` are the linked pairs."""
    return "arcs" if statistic == "edges" and traits.directed else statistic.replace("_", " ")


def _limits(readings: Readings, degrees: Ints, traits: Traits) -> dict[str, Range]:
    if not readings:
        return {}
    if traits.protect == "pair":
        return pair_limits(readings, traits)
    return hidden_size(readings, degrees, traits.protect).limits if degrees.any() else {}


def _widened(name: str, value: float, limits: Range | None) -> Statistic:
    """Widen the limits to hold the synthetic figure, so that they show the method's bias too."""
    if limits is None:
        return Statistic(name, value, None, None)
    return Statistic(name, value, min(float(limits[0]), value), max(float(limits[1]), value))
