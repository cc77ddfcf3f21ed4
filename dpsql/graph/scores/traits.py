"""Scores for the traits that a release has: groups, direction, two sides and weights."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Bools, Floats, Ints
from dpsql.graph.estimate.tables import cross_counts
from dpsql.graph.primitives.pairs import packed, unpacked
from dpsql.graph.scores.distances import earth_movers, in_sorted_order, share, total_variation
from dpsql.graph.scores.network import Network
from dpsql.releases.metric import Metric, absolute, relative


def compare_traits(*both: Network) -> Iterator[Metric]:
    """Compare the true network, which comes first, with the released one."""
    traits = both[0].traits
    if traits.group:
        yield absolute("within groups", *map(within_share, both))
        yield total_variation("group mixing", *map(group_mixing, both))
        yield absolute("neighbours' votes", *map(_votes, both))
    if traits.directed:
        yield relative("arcs", *(len(each.src) for each in both))
        yield absolute("reciprocity", *map(reciprocity, both))
        yield in_sorted_order("out-degrees", *(each.count(each.src) for each in both))
        yield in_sorted_order("in-degrees", *(each.count(each.dst) for each in both))
        yield absolute("in with out", *map(_in_with_out, both))
    if traits.directed and traits.group:
        yield total_variation("group flows", *map(edges_by_groups, both))
    if traits.bipartite:
        for end in ("src", "dst"):
            degrees = [each.count(getattr(each, end)) for each in both]
            yield relative(f"{end} nodes", *(int(np.count_nonzero(each)) for each in degrees))
            yield in_sorted_order(f"{end} degrees", *degrees)
        octaves = max(int(each.degrees.max(initial=1)).bit_length() for each in both)
        yield total_variation("side mixing", *(_side_mixing(each, octaves) for each in both))
    if traits.weighted:
        yield absolute("mean weight", *map(mean_weight, both))
        moved = earth_movers(*(np.arcsinh(each.weights) for each in both))
        yield Metric("weights", None, None, moved, "asinh of weight")
        yield in_sorted_order("strengths", *map(_strengths, both))
    if traits.weighted and traits.group:
        yield absolute("weight within groups", *map(_weight_within, both))
        flows = total_variation("weight flows", *map(weight_flows, both))
        yield replace(flows, error_kind="share of weight")


def within_share(network: Network) -> float:
    return share(_is_within(network).sum(), len(network.src))


def group_mixing(network: Network) -> Ints:
    """Count edges by their ends' groups: src by dst on two sides, and otherwise both ways."""
    size, groups = len(network.traits.groups[1]), network.traits.node_groups
    table = cross_counts(groups[network.src], groups[network.dst], size)
    return table if network.traits.bipartite else table + table.T


def edges_by_groups(network: Network, weights: Floats | None = None) -> NDArray[Any]:
    """Count edges, or sum `weights`, from each group to each.

    Without direction or sides the table is symmetric, and an edge within a group counts once.
    """
    traits, size = network.traits, len(network.traits.groups[1])
    cells = traits.node_groups[network.src] * size + traits.node_groups[network.dst]
    table = np.bincount(cells, weights, size**2).reshape(size, size)
    if traits.directed or traits.bipartite:
        return table
    return table + table.T - np.diag(table.diagonal())


def weight_flows(network: Network) -> Floats:
    """Sum the sizes of the weights by pair of groups, with each edge in one cell."""
    table = edges_by_groups(network, np.abs(network.weights)).astype(np.float64)
    return table if network.traits.directed or network.traits.bipartite else np.triu(table)


def reciprocity(network: Network) -> float:
    """Give the share of arcs that are returned."""
    arcs = len(network.src)
    return share(2 * (arcs - len(network.skeleton)), arcs)


def mean_weight(network: Network) -> float:
    return share(network.weights.sum(), len(network.weights))


def _is_within(network: Network) -> Bools:
    groups = network.traits.node_groups
    return groups[network.src] == groups[network.dst]


def _votes(network: Network) -> float:
    """Give the share of nodes whose neighbours' commonest group is their own. Draws are split."""
    ends = network.skeleton.T
    ballots = packed(ends.ravel(), network.traits.node_groups[ends[::-1].ravel()])
    keys, votes = np.unique(ballots, return_counts=True)
    nodes, groups = unpacked(keys).T
    most = np.zeros(network.size, np.int64)
    np.maximum.at(most, nodes, votes)
    leads = votes == most[nodes]
    right = nodes[leads & (groups == network.traits.node_groups[nodes])]
    return share((1 / network.count(nodes[leads])[right]).sum(), int(np.count_nonzero(most)))


def _in_with_out(network: Network) -> float:
    """Correlate log(1 + degree) in and out. The result is 0 if either never varies."""
    linked = network.degrees > 0
    logs = [np.log1p(network.count(end)[linked]) for end in (network.src, network.dst)]
    if not all(len(each) and np.ptp(each) for each in logs):
        return 0.0
    return float(np.corrcoef(logs[0], logs[1])[0, 1])


def _side_mixing(network: Network, octaves: int) -> Ints:
    octave = np.log2(network.degrees.clip(1)).astype(np.int64)
    return cross_counts(octave[network.src], octave[network.dst], octaves)


def _strengths(network: Network) -> Floats:
    ends = np.concatenate([network.src, network.dst])
    return np.bincount(ends, np.tile(np.abs(network.weights), 2)).astype(np.float64)


def _weight_within(network: Network) -> float:
    sizes = np.abs(network.weights)
    return share(sizes[_is_within(network)].sum(), sizes.sum())
