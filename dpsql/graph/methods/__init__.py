"""Each graph method, as the list of its steps. They see noisy values only."""

from collections.abc import Callable
from functools import partial

from numpy.random import Generator

from dpsql.graph import measure
from dpsql.graph.methods.public import smooth_dk_on_public_nodes
from dpsql.graph.methods.series import dk_grouped, dk_pa
from dpsql.graph.methods.smooth import smooth_dk
from dpsql.graph.tables import SyntheticGraph, write_graph
from dpsql.graph.tuning import smooth_dk as tuning
from dpsql.releases.store import Contents

Method = Callable[[measure.Graph, Generator], SyntheticGraph]
METHODS: dict[str, Method] = {"smooth-dk": smooth_dk, "dk-grouped": dk_grouped, "dk-pa": dk_pa}

_NOTES = (
    "This hides each relationship, not a person with all of their relationships.",
    "Direction, weights, repeated pairs, self-loops and rows with a missing id are dropped.",
)
_FRESH_IDS = "Node ids are fresh integers, which do not join to real ones."
_ONE_KIND = "Both columns name the same nodes: an id in one is the same node in the other."
_REAL_IDS = (
    "Node ids are the public list's, but the edges between those ids are synthetic: "
    "none shows a real relationship. Edges to unlisted nodes were left out."
)


def make_graph(
    rows: measure.Rows, method: str, nodes: measure.Keys | None, generator: Generator
) -> Contents:
    private = measure.read_graph(rows, nodes, needs_triangles=METHODS[method] is smooth_dk)
    if nodes is None:
        graph, ids, note = METHODS[method](private, generator), None, _FRESH_IDS
    else:
        graph = smooth_dk_on_public_nodes(private, len(nodes), generator)
        ids, note = nodes.values, _REAL_IDS
    signal = len(graph.edges) * rows.accountant.epsilon
    return Contents(
        write_tables=partial(write_graph, graph, ids, rows.accountant.readings),
        parameters=graph.parameters,
        notes=(*_NOTES, _ONE_KIND, note, *graph.notes),
        mostly_noise=graph.mostly_noise or signal < tuning.MOSTLY_NOISE,
        count_unit="synthetic nodes and edges" if nodes is None else "synthetic edges",
    )
