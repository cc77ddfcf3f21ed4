"""smooth-dk on public nodes: find each node's rank and community, and build the graph on them."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph import measure
from dpsql.graph.estimate import node_plan
from dpsql.graph.estimate.labels import (
    Labelling,
    communities_of_pairs,
    degrees_of_pairs,
    ends_between,
)
from dpsql.graph.methods.smooth import graph_with_degrees, noisy_degrees
from dpsql.graph.synthesise.centre import centred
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
    share, by_pairs = node_plan.community_plan(count, nodes, epsilon)
    shape = measure.on_budget(private, private.accountant.remaining - epsilon * share)
    degrees = node_plan.on_at_most(noisy_degrees(shape), nodes)

    labels, ends, inside = np.zeros(nodes, dtype=np.int64), None, 0.0
    centrality: Floats | None
    if by_pairs:
        pairs = measure.node_pairs(private, nodes, epsilon * share)
        labels = communities_of_pairs(pairs, nodes, generator)
        ends, centrality = ends_between(pairs, labels), degrees_of_pairs(pairs, nodes)
        order = _falling(centrality, nodes, generator)
    else:
        centrality = _node_degrees(shape, degrees, nodes, leads_pass=share > 0)
        order = _falling(centrality, nodes, generator)
        if share:
            labels, inside, among_hubs = _one_pass(
                private, order, degrees, centrality is not None, epsilon * share
            )
            if centrality is not None:
                centrality[order] = node_plan.centrality(centrality[order], among_hubs)

    groups = labels[order[: len(degrees)]] if share else None
    graph = graph_with_degrees(shape, degrees, generator, groups, ends)
    edges = gathered(order[graph.edges], labels, inside, generator)
    return replace(
        graph,
        edges=edges if centrality is None else centred(edges, centrality),
        communities=labels,
        notes=graph.notes + (NO_RANKS,) * (centrality is None) + (NO_COMMUNITIES,) * (not share),
    )


def ranked_nodes(
    private: measure.Graph, degrees: Ints, nodes: int, generator: np.random.Generator
) -> tuple[Ints, tuple[str, ...]]:
    """The listed nodes by falling noisy degree, or else at random, with a note that says so."""
    noisy = _node_degrees(private, degrees, nodes, leads_pass=False)
    return _falling(noisy, nodes, generator), (NO_RANKS,) * (noisy is None)


def _node_degrees(
    private: measure.Graph, degrees: Ints, nodes: int, leads_pass: bool
) -> Floats | None:
    epsilon = node_plan.rank_epsilon(degrees, nodes, private.accountant.remaining, leads_pass)
    return measure.node_degrees(private, nodes, epsilon).values.copy() if epsilon else None


def _falling(values: Floats | None, nodes: int, generator: np.random.Generator) -> Ints:
    order = generator.permutation(nodes)
    return order if values is None else order[np.argsort(-values[order], kind="stable")]


def _one_pass(
    private: measure.Graph, order: Ints, degrees: Ints, is_ranked: bool, epsilon: Fraction
) -> tuple[Ints, float, Floats]:
    """Each place's community, the edges within those, and each hub's edges to the other hubs."""
    for_inside = epsilon * tuning.INSIDE_SHARE
    for_rows, hubs = epsilon - for_inside, int(tuning.HUB_SHARE * len(order)) * is_ranked
    spared = node_plan.spared_share(degrees, len(order), for_rows)
    among_hubs, read = measure.earlier_edges(private, order, hubs, spared, for_rows)
    columns = node_plan.label_count(degrees, len(order), for_rows)
    labelling = Labelling(degrees, len(order), columns)
    while size := labelling.next_batch():
        labelling.add(read(labelling.labels, size, columns))
    labels = labelling.communities()[np.argsort(order)]
    inside = node_plan.edges_inside(measure.edges_within(private, labels, for_inside), degrees)
    return labels, inside, among_hubs.values
