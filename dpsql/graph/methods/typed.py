"""smooth-dk with traits: build one undirected skeleton, then give each of its pairs a type.

A tie is an edge of the release: an arc if the graph is directed, and otherwise a pair.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Bools, Floats, Ints
from dpsql.graph import measure
from dpsql.graph.estimate.degrees import hook_length
from dpsql.graph.estimate.flows import MUTUAL, direction_quotas
from dpsql.graph.estimate.losses import Loss
from dpsql.graph.estimate.plan import trait_epsilons
from dpsql.graph.estimate.tables import consistent, cross_counts
from dpsql.graph.estimate.weight_flows import WeighedTies, bin_scores
from dpsql.graph.estimate.weights import band_shares, choose_cells, fit_weights, weight_bands
from dpsql.graph.margins.groups import mixing_limits
from dpsql.graph.methods.public import smooth_dk_in_groups, smooth_dk_on_public_nodes
from dpsql.graph.methods.smooth import degrees_from, smooth_dk
from dpsql.graph.methods.two_sides import smooth_dk_on_two_sides
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.synthesise.directions import orient
from dpsql.graph.synthesise.weights import tilted, weigh
from dpsql.graph.tables import SyntheticGraph
from dpsql.graph.traits import Traits
from dpsql.graph.tuning import public_nodes
from dpsql.graph.tuning import traits as tuning
from dpsql.privacy.noisy import NoisyCounts


def smooth_dk_with_traits(
    private: measure.Graph, traits: Traits, generator: np.random.Generator
) -> SyntheticGraph:
    if traits.is_plain:
        return _skeleton(private, traits, None, generator)
    epsilon = private.accountant.epsilon
    count = measure.edge_count(
        private, epsilon * public_nodes.DENSITY_SHARE, "edge count to plan by"
    )
    budget = trait_epsilons(traits, count, epsilon)
    pairs = measure.group_pairs(private, traits, budget.groups) if traits.group else None
    shape = measure.on_budget(private, private.accountant.remaining - sum(budget) + budget.groups)
    graph = _skeleton(shape, traits, pairs, generator)
    groups = traits.node_groups if traits.group else np.zeros(graph.edges.max(initial=0) + 1, int)

    ties, settings = graph.edges, np.zeros(len(graph.edges), dtype=np.int64)
    flows = measure.group_flows(private, traits, budget.flows) if budget.flows else None
    if traits.directed:
        edges, arcs = _arcs(private, traits, ties, groups, flows, budget.direction, generator)
        graph, (forward, backward) = replace(graph, edges=edges), arcs.T
        ties = np.vstack([edges[forward], edges[backward, ::-1]])
        settings = np.append(backward[forward], forward[backward]).astype(np.int64)
    graph = replace(graph, ties=ties)
    if pairs is not None:
        settings += 2 * np.not_equal(*groups[ties.T])
        graph = replace(graph, mixing=mixing_limits(traits, pairs, flows))
    if not traits.weighted:
        return graph
    weighing = measure.on_budget(private, budget.weights)
    graph = with_weights(weighing, traits, graph, settings, generator)
    if pairs is None:
        return graph
    return _with_weight_flows(private, traits, graph, settings, (pairs, flows), generator)


def _skeleton(
    private: measure.Graph,
    traits: Traits,
    pairs: NoisyCounts | None,
    generator: np.random.Generator,
) -> SyntheticGraph:
    if traits.bipartite:
        return smooth_dk_on_two_sides(private, traits, pairs, generator)
    if pairs is not None:
        return smooth_dk_in_groups(private, traits, pairs, generator)
    if traits.nodes is not None:
        return smooth_dk_on_public_nodes(private, len(traits.nodes), generator)
    return smooth_dk(private, generator)


def _arcs(
    private: measure.Graph,
    traits: Traits,
    edges: Ints,
    groups: Ints,
    flows: NoisyCounts | None,
    epsilon: Fraction,
    generator: np.random.Generator,
) -> tuple[Ints, Bools]:
    """Measure reciprocity and the in- and out-degrees, and orient the edges to fit them."""
    pairs = measure.mutual_pairs(private, traits, epsilon * tuning.SMALL_TABLE_SHARE)
    known = NoisyCounts("edges of the skeleton", np.array([float(len(edges))]), pairs.scales[:1])
    each, length = epsilon * (1 - tuning.SMALL_TABLE_SHARE) / 2, hook_length(known)
    readings = [measure.end_hooks(private, traits, end, length, each) for end in ("src", "dst")]
    if not len(edges):
        return edges, np.zeros((0, 2), bool)
    ends = groups[edges.T]
    linked = cross_counts(np.minimum(*ends), np.maximum(*ends), groups.max() + 1)
    quotas = direction_quotas(linked, pairs, flows)
    arcs = 1 + quotas[..., MUTUAL].sum() / len(edges)
    sequences = [degrees_from(hooks, known, arcs) for hooks in readings]
    return orient(edges, groups, quotas, sequences, generator)


def _with_weight_flows(
    private: measure.Graph,
    traits: Traits,
    graph: SyntheticGraph,
    settings: Ints,
    counted: tuple[NoisyCounts, NoisyCounts | None],
    generator: np.random.Generator,
) -> SyntheticGraph:
    """Spend the rest on the weight between groups, and move the weights among ties to fit it."""
    if graph.weights is None or not len(graph.weights):
        private.accountant.forgo("there are no weights to place")
        return graph
    epsilon = private.accountant.remaining
    ties = WeighedTies.of(traits, traits.node_groups[graph.all_ties.T], settings, graph.weights)
    limits = ties.clipping_limits(float(epsilon))
    reading = measure.group_weights(private, traits, bin_scores(limits), epsilon)
    wanted = ties.fitted_sums(reading, limits, *counted)
    return replace(graph, weights=tilted(ties, limits, wanted, generator))


def with_weights(
    private: measure.Graph,
    traits: Traits,
    graph: SyntheticGraph,
    settings: Ints,
    generator: np.random.Generator,
    chances: Floats | None = None,
) -> SyntheticGraph:
    """Spend what is left on the weights' range, their table, and which edges are heavy.

    If `private` is a sample, an edge like each of the graph's had these `chances` to be in it.
    """
    epsilon = private.accountant.remaining
    octaves = measure.weight_octaves(private, epsilon * tuning.RANGE_SHARE)
    grains = measure.weight_grains(private, epsilon * tuning.SMALL_TABLE_SHARE)
    for_table = private.accountant.remaining - epsilon * tuning.BY_DEGREES_SHARE
    seen = len(graph.edges) if chances is None else chances.sum()
    cells = choose_cells(octaves, grains, len(traits.settings) / float(for_table), seen)
    if cells is None:
        private.accountant.forgo("the weights did not stand out")
        return replace(graph, losses=(*graph.losses, Loss.WEIGHTS))
    noisy = measure.weight_table(private, traits, cells.first_bins, cells.nearest, for_table)
    table = consistent("graph/consistent_weights", fit_weights, [noisy], cells=cells)
    table = table.reshape(-1, len(cells))
    table[:, noisy.values.argmax() % len(cells)] += 1e-6  # There must be some weight to give.

    # Whether a tie is light, middling or heavy is drawn by the degrees of its ends.
    at_ends = None if chances is None else np.repeat(chances, 2)
    degrees = np.maximum(np.bincount(graph.edges.ravel(), at_ends, minlength=1), 1)
    knots = Knots.spanning(int(degrees.max()), tuning.KNOT_RATIO, not traits.bipartite)
    starts, overall = weight_bands(table.sum(axis=0))
    first_bins = cells.first_bins[starts].tolist()
    series = measure.series_by_band(private, knots, first_bins, private.accountant.remaining)
    # Degrees are rounded to half octaves, so that shares are computed for few pairs of them.
    steps = np.rint(2 * np.log2(degrees)).astype(np.int64)
    shape = (steps.max() + 1,) * 2
    rows = np.ravel_multi_index(tuple(steps[graph.all_ties.T]), shape)
    ends = np.sqrt(2) ** np.indices(shape).reshape(2, -1).T
    pairs = np.bincount(rows, chances, minlength=len(ends)) * len(graph.edges) / max(len(rows), 1)
    limits = np.cumsum(band_shares(series, knots, ends, pairs, overall), axis=1)[rows, :-1]
    bands = (generator.random((len(rows), 1)) > limits).sum(axis=1)
    by_setting = dict(zip(traits.settings, table, strict=True))
    return replace(graph, weights=weigh(settings, bands, by_setting, cells, generator))
