"""What a graph method returns, and how that is written as release tables."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpsql.arrays import Columns, Floats, Ints
from dpsql.db import catalog
from dpsql.db.arrow import arrow_array, arrow_table
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement
from dpsql.graph.catalogue import Catalogue
from dpsql.graph.estimate.losses import Loss
from dpsql.graph.group_mixing import MixingLimits, NodeGroups, group_mixing
from dpsql.graph.primitives.pairs import in_order, packed, unpacked
from dpsql.graph.primitives.undirected import unordered
from dpsql.graph.statistics import statistics_of
from dpsql.graph.traits import Traits
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases import store
from dpsql.releases.measurements import write_measurements
from dpsql.releases.notes import ReleaseWarning, WarningKind


@dataclass(frozen=True)
class SyntheticGraph:
    """A method's result. Everything in it is public or noisy."""

    edges: Ints  # Rows of two form a simple undirected graph on non-negative integers.
    parameters: dict[str, object] = field(default_factory=dict)  # These and the notes join `about`.
    notes: tuple[str, ...] = ()
    warnings: tuple[ReleaseWarning, ...] = ()
    mostly_noise: bool = False
    losses: tuple[Loss, ...] = ()
    communities: Ints | None = None  # Any that were found are by place in the public node list.
    ties: Ints | None = None  # These are the released rows, if the order of their ends matters.
    weights: Floats | None = None  # If they were measured, each tie has one.
    groups: NodeGroups | None = None  # Nodes with fresh ids may have synthetic groups.
    mixing: MixingLimits | None = None
    catalogue: Catalogue | None = None  # Rows of `edges` are then (src, dst), in that order.

    @classmethod
    def empty(cls, why: str = "no edges stood out from the noise.") -> "SyntheticGraph":
        warning = ReleaseWarning(WarningKind.EMPTY_GRAPH, f"the graph is empty, because {why}")
        return cls(np.zeros((0, 2), np.int64), warnings=(warning,))

    @property
    def all_ties(self) -> Ints:
        return self.edges if self.ties is None else self.ties


def write_graph(
    graph: SyntheticGraph,
    traits: Traits,
    readings: list[NoisyCounts],
    cursor: Connection,
    name: str,
) -> None:
    schema = catalog.qualified(cursor, name)
    _create_tables(cursor, schema, graph, traits)
    degrees = np.bincount(graph.edges.ravel("K"), minlength=_listed_nodes(graph, traits))
    ends, weights = _sorted_ties(graph, traits)
    if groups := _node_groups(graph, traits):
        is_ordered = traits.directed or traits.bipartite
        mixing = group_mixing(ends, weights, groups, graph.mixing, is_ordered)
        store.insert(cursor, f"{schema}.group_mixing", mixing)
    edges, nodes = _with_ids(ends, degrees, graph, traits)
    if weights is not None:
        edges = edges.append_column("weight", arrow_array(weights))
    store.insert(cursor, f"{schema}.edges", edges)
    del edges, ends  # Memory peaks here on a large graph.
    store.insert(cursor, f"{schema}.nodes", nodes)
    _count_by_degree(cursor, schema, degrees.astype(np.int32)[graph.edges.T])
    by_step, ties = {reading.step: reading for reading in readings}, len(graph.all_ties)
    statistics = statistics_of(graph.edges, degrees, ties, graph.weights, traits, by_step)
    cursor.executemany(f"INSERT INTO {schema}.statistics VALUES (?, ?, ?, ?)", statistics)
    write_measurements(cursor, schema, readings)


def _listed_nodes(graph: SyntheticGraph, traits: Traits) -> int:
    if graph.catalogue:
        return len(graph.catalogue.ids)
    return 0 if traits.nodes is None else len(traits.nodes) * traits.sides


def _node_groups(graph: SyntheticGraph, traits: Traits) -> NodeGroups | None:
    if graph.groups or not traits.group or traits.labels is None:
        return graph.groups
    return NodeGroups(traits.group, traits.groups[1], traits.node_groups)


def _count_by_degree(cursor: Connection, schema: str, end_degrees: NDArray[np.int32]) -> None:
    arcs = {"degree_low": np.minimum(*end_degrees), "degree_high": np.maximum(*end_degrees)}
    cursor.register("new arcs", arrow_table(arcs))
    for table in ("degree_counts", "joint_degrees"):
        query = statement(f"graph/{table}", nodes=f"{schema}.nodes", arcs=identifier("new arcs"))
        cursor.execute(f"INSERT INTO {schema}.{table} {query}")
    cursor.unregister("new arcs")


def _create_tables(cursor: Connection, schema: str, graph: SyntheticGraph, traits: Traits) -> None:
    listed = graph.catalogue.ids if graph.catalogue else traits.nodes
    groups = _node_groups(graph, traits)
    names = {"schema": schema, "id_type": "BIGINT" if listed is None else _sql_type(listed)}
    if groups:
        names |= {"column": identifier(groups.column), "group_type": _sql_type(groups.labels)}
    applies = {
        "tables": True,
        "public_nodes": listed is not None and not graph.catalogue,
        "directed": traits.directed,
        "bipartite": traits.bipartite,
        "catalogue": graph.catalogue,
        "weighted": traits.weighted,
        "groups": groups,
        "public_groups": groups and not graph.groups,
        "group_weights": groups and traits.weighted,
    }
    for name in filter(applies.get, applies):
        cursor.execute(statement(f"graph/{name}", **names))


def _sql_type(values: pa.Array | pa.ChunkedArray) -> str:
    return "BIGINT" if values.type == pa.int64() else "VARCHAR"


def _sorted_ties(graph: SyntheticGraph, traits: Traits) -> tuple[Ints, Floats | None]:
    keys = (packed if traits.directed or graph.catalogue else unordered)(*graph.all_ties.T)
    if graph.weights is None:
        return in_order(keys), None
    order = np.argsort(keys)
    return unpacked(keys[order]), graph.weights[order]


def _with_ids(
    ends: Ints, degrees: Ints, graph: SyntheticGraph, traits: Traits
) -> tuple[pa.Table, pa.Table]:
    """Return the tables `edges` and `nodes`."""
    columns, listed = {"degree": degrees}, traits.nodes
    if graph.catalogue:
        return _on_a_catalogue(ends, degrees, graph.catalogue)
    if traits.directed:
        columns["out_degree"] = np.bincount(ends[:, 0], minlength=len(degrees))
        columns["in_degree"] = np.bincount(ends[:, 1], minlength=len(degrees))
    if traits.bipartite:
        first_side = ends[:, 0].max(initial=0) + 1 if listed is None else len(listed)
        columns["side"] = (np.arange(len(degrees)) >= first_side).astype(np.int64)
    if listed is None:
        return _on_fresh_ids(ends, columns, graph.groups)
    return _on_listed_ids(ends, columns, graph.communities, traits, listed)


def _on_fresh_ids(
    ends: Ints, columns: Columns, groups: NodeGroups | None
) -> tuple[pa.Table, pa.Table]:
    """Return edges and nodes on the ids 0..n-1. The `ends` are renumbered in place."""
    used = columns["degree"] > 0
    ids = np.cumsum(used) - 1
    nodes = arrow_table({name: values[used] for name, values in ({"id": ids} | columns).items()})
    if groups:
        labels = groups.labels.take(arrow_array(groups.of_nodes[np.flatnonzero(used)]))
        nodes = nodes.append_column(groups.column, labels)
    src, dst = ends.T
    for end in (src, dst):
        end[:] = ids[end]
    return arrow_table({"src": src, "dst": dst}), nodes


def _on_a_catalogue(ends: Ints, degrees: Ints, catalogue: Catalogue) -> tuple[pa.Table, pa.Table]:
    is_listed = np.arange(len(degrees)) < len(catalogue.ids)
    used = is_listed | (degrees > 0)
    places = np.cumsum(used) - 1
    ids = catalogue.with_fresh_ids(int(used.sum()) - len(catalogue.ids))
    edges = pa.table([ids.take(arrow_array(places[end])) for end in ends.T], ["src", "dst"])
    sides = (is_listed == (catalogue.end == "dst")).astype(np.int64)
    nodes = arrow_table({"degree": degrees[used], "side": sides[used]})
    return edges, nodes.append_column("id", ids)


def _on_listed_ids(
    ends: Ints, columns: Columns, communities: Ints | None, traits: Traits, listed: pa.ChunkedArray
) -> tuple[pa.Table, pa.Table]:
    ids = pa.chunked_array(listed.chunks * traits.sides, listed.type)
    edges = pa.table([ids.take(arrow_array(end)) for end in ends.T], ["src", "dst"])
    communities = traits.node_groups if traits.group else communities
    numbers = pa.nulls(len(ids), pa.int64()) if communities is None else arrow_array(communities)
    named = {"id": ids, "community": numbers}
    if traits.group:
        is_community = traits.group.lower() == "community"
        named["community" if is_community else traits.group] = traits.groups[1].take(numbers)
    return edges, pa.table({name: arrow_array(values) for name, values in columns.items()} | named)
