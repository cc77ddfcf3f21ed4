"""smooth-dk on public nodes: find each node's rank and community, and build the graph on them."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph import measure
from dpsql.graph.estimate import node_plan
from dpsql.graph.estimate.labels import Labelling
from dpsql.graph.methods.smooth import graph_with_degrees, noisy_degrees
from dpsql.graph.synthesise.groups import gathered
from dpsql.graph.tables import SyntheticGraph
from dpsql.graph.tuning import public_nodes as tuning

NO_RANKS = "No node's degree would stand out from the noise, so degrees fall on ids at random."
NO_COMMUNITIES = "The graph is too sparse to find communities at this epsilon, so all are 0."


def smooth_dk_on_public_nodes(
    private: measure.Graph, nodes: int, generator: np.random.Generator
) -> SyntheticGraph:
    """Node i of the result is place i of the list."""
    epsilon = private.accountant.epsilon
    count = measure.edge_count(private, epsilon * tuning.DENSITY_SHARE, "rough edge count")
    pass_epsilon = epsilon * node_plan.community_share(count, nodes, epsilon)
    shape = measure.on_budget(private, private.accountant.remaining - pass_epsilon)
    degrees = node_plan.on_at_most(noisy_degrees(shape), nodes)

    order, notes = ranked_nodes(shape, degrees, nodes, generator, leads_pass=pass_epsilon > 0)
    labels, groups, inside = np.zeros(nodes, dtype=np.int64), None, 0.0
    if pass_epsilon:
        inside_epsilon = pass_epsilon * tuning.INSIDE_SHARE
        labels = _communities(private, order, degrees, pass_epsilon - inside_epsilon)
        groups = labels[order[: len(degrees)]]
        reading = measure.edges_within(private, labels, inside_epsilon)
        inside = node_plan.edges_inside(reading, degrees)

    graph = graph_with_degrees(shape, degrees, generator, groups)
    return replace(
        graph,
        edges=gathered(order[graph.edges], labels, inside, generator),
        communities=labels,
        notes=graph.notes + notes + (NO_COMMUNITIES,) * (not pass_epsilon),
    )


def ranked_nodes(
    private: measure.Graph,
    degrees: Ints,
    nodes: int,
    generator: np.random.Generator,
    leads_pass: bool = False,
) -> tuple[Ints, tuple[str, ...]]:
    """The listed nodes by falling noisy degree, or else at random, with a note that says so."""
    order = generator.permutation(nodes)
    epsilon = node_plan.rank_epsilon(degrees, nodes, private.accountant.remaining, leads_pass)
    if not epsilon:
        return order, (NO_RANKS,)
    noisy = measure.node_degrees(private, nodes, epsilon).values
    return order[np.argsort(-noisy[order], kind="stable")], ()


def _communities(private: measure.Graph, order: Ints, degrees: Ints, epsilon: Fraction) -> Ints:
    """A label for each listed node, from its noisy edges to the nodes before it."""
    read = measure.earlier_edges(private, order, epsilon)
    columns = node_plan.label_count(degrees, len(order), epsilon)
    labelling = Labelling(degrees, order, columns)
    while size := labelling.next_batch():
        labelling.add(read(labelling.labels, size, columns))
    return labelling.communities()
