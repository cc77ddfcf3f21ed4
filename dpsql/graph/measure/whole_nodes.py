"""The mechanisms of node-DP. docs/hiding-nodes.md gives the whole argument in one place.

The proofs use the lemma in projection.py: a new node v keeps k ≤ cap edges, and changes the
projection in k steps of one path each. An isolated node adds nothing to any statistic, so v may
bring neighbours that have no other edge. With private groups, v brings its own and changes no other
node's. A path can change the groups on each of its edges, so each pair is projected apart.
"""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.measure.cores import degeneracy
from dpsql.graph.measure.projection import OrderedGraph, project
from dpsql.graph.measure.smooth import Statistic
from dpsql.graph.primitives.capped import folded, taper
from dpsql.graph.primitives.knots import UNIT
from dpsql.graph.primitives.pairs import both_ways
from dpsql.privacy.noisy import NoisyCounts


def monotone_statistics(
    raw: OrderedGraph, step: str, caps: Ints, offsets: Ints, epsilon: Fraction
) -> NoisyCounts:
    """Measure statistics that a new node can only raise, with one draw of K-norm noise.

    Neighbours: One node is added, with all its edges.
    Statistic: For each cap, the kept edges ÷ cap. For each offset, the h-index: the largest r such
        that r nodes have a true degree of r + offset or more. With any offsets, the degeneracy.
    Sensitivity: Each rises by 0 to 1, so the change has a norm of at most 1 (see privacy/joint.py).
    Proof: A path gains one edge or none, so the kept edges rise by 0 to cap. Rounding down to
        1/UNIT keeps a rise within 0 to 1. No true degree falls. If the h-index is now r, then r − 1
        of those nodes are old and had at most one edge less, so it was at least r − 1. Likewise, a
        subgraph with no degree under c has none under c − 1 without v.
    Source: Hardt and Talwar 2010 for the noise, and this project for the statistics.
    """
    exact = [np.count_nonzero(raw.project(cap)[1]) * UNIT // cap for cap in caps.tolist()]
    keys = [(0, cap) for cap in caps]
    if len(offsets):
        excess = np.sort(raw.degrees)[::-1] - np.arange(1, len(raw.degrees) + 1)
        exact += [np.count_nonzero(excess >= offset) * UNIT for offset in offsets]
        exact.append(degeneracy(*both_ways(raw.ends, len(raw.degrees))) * UNIT)
        keys += [*((1, offset) for offset in offsets), (2, 0)]
    return raw.accountant.k_norm(step, np.array(exact), epsilon, UNIT, tuple(np.array(keys).T))


def capped_curve(
    raw: OrderedGraph, bands: Ints, offset_share: Fraction, epsilon: Fraction
) -> NoisyCounts:
    """Measure the projection's cumulative degree histogram, in `bands` from 0 to the cap.

    Neighbours: One node is added, with all its edges.
    Statistic: The number of nodes of kept degree j or more, summed over the j in each band.
    Sensitivity: cap in L1, once a shared draw has hidden a rise of each band by its width.
    Proof: Each far end changes one count by 1, which is k in all. v adds 1 for each j ≤ k, which
        is 1 for every j, less 1 for cap − k of them. Summing into bands adds no L1 distance.
    Source: Day, Li and Lyu 2016 for the statistic, and this project for the shared draw.
    """
    cap, keys = int(bands[-1]), (bands[:-1] + 1, bands[1:])
    nodes = np.bincount(raw.project(cap)[0], minlength=cap + 1)
    exact = np.add.reduceat(np.cumsum(nodes[:0:-1])[::-1], bands[:-1])
    return raw.accountant.laplace_with_offset(
        "capped degrees", exact, epsilon, cap, np.diff(bands), offset_share, keys
    )


def capped_series(raw: OrderedGraph, weights: Ints, epsilon: Fraction) -> NoisyCounts:
    """Measure the projection's dK-2 series. The `weights` w have a row for each degree in 0..cap.

    Neighbours: One node is added, with all its edges.
    Statistic: Σ w(a) ⊗ w(b) over the kept edges, whose ends have the kept degrees a and b.
    Sensitivity: The most that k steps can cost, in L1, plus 1/UNIT for rounding each cell.
    Proof: Give v the weight w(k) throughout, and let |·| be the L1 norm. In a step, the far end
        moves between degrees d and d + 1, which changes each of its d other edges by at most
        |w(d + 1) − w(d)|·max|w|. Edges between inner nodes all add w(cap) ⊗ w(cap), and cancel in
        twos. So the path adds w(k) ⊗ w(d + 1) if it is one edge, (w(k) − w(d + 1)) ⊗ w(cap) if it
        ends in a loss, and otherwise (w(k) − w(cap) + w(d + 1)) ⊗ w(cap).
    Source: This project.
    """
    from scipy.sparse import coo_array

    degrees, kept = raw.project(len(weights) - 1)
    a, b = degrees[raw.ends[:, kept]]
    joint_degrees = coo_array((np.ones_like(a), (a, b)), (len(weights),) * 2)
    cells = folded(weights.T @ (joint_degrees @ weights)) // UNIT  # 2³¹ edges would overflow.
    sensitivity = -(-_series_bound(weights) // UNIT) + len(cells)
    series = Statistic(cells, sensitivity, np.triu_indices(weights.shape[1]), UNIT)
    return series.measure(raw, "capped dK-2", epsilon)


def capped_clustering(raw: OrderedGraph, cap: int, epsilon: Fraction) -> NoisyCounts:
    """Measure a weighted sum of local clustering coefficients.

    Neighbours: One node is added, with all its edges.
    Statistic: Σ taper(d)·c over nodes, where c is the share of the pairs of a node's d kept
        neighbours that are linked in the whole graph.
    Sensitivity: cap, plus cap/UNIT for rounding down the sum of each degree.
    Proof: Count links in G + v throughout, which changes nothing until v is a kept neighbour.
        Inner nodes are full, and taper(cap) = 0. Let a far end go from d kept neighbours to
        d + 1, or back. It gains at most d links, each worth at most 1/d. Its old links lose worth,
        by at most taper(d) − taper(d + 1)·(d − 1)/(d + 1) ≤ 1. So each step moves the sum by at
        most 1, and v itself adds at most taper(k) ≤ cap − k.
    Source: This project.
    """
    degrees, links = raw.links_among_kept(cap)
    by_degree = np.zeros(cap + 1, np.int64)
    np.add.at(by_degree, degrees, links)
    terms = (taper(d, cap) * UNIT * 2 * int(by_degree[d]) // (d * (d - 1)) for d in range(2, cap))
    total = Statistic(np.array([sum(terms)]), cap * UNIT + cap, (np.array([cap]),), UNIT)
    return total.measure(raw, "capped clustering", epsilon)


def nodes_by_group(raw: OrderedGraph, groups: int, cap: int, epsilon: Fraction) -> NoisyCounts:
    """Measure the groups' sizes.

    Neighbours: One node is added, with its group and all its edges.
    Statistic: The nodes of each group that keep an edge in the projection.
    Sensitivity: cap + 1 in L1.
    Proof: Only v and the far ends of its k ≤ cap paths change their kept degrees.
    Source: This project.
    """
    exact = np.bincount(raw.labels[np.flatnonzero(raw.project(cap)[0])], minlength=groups)
    keys = (np.arange(groups),)
    return raw.accountant.laplace("nodes by group", exact, epsilon, cap + 1, keys=keys)


def edges_between_groups(raw: OrderedGraph, cap: int, epsilon: Fraction) -> NoisyCounts:
    """Measure how many edges join two different groups.

    Neighbours: One node is added, with its group and all its edges.
    Statistic: The edges kept by the projection of the subgraph of such edges.
    Sensitivity: cap.
    Proof: That subgraph gains only v and edges at v. Each of v's paths gains one edge or none.
    Source: This project.
    """
    between = raw.ends[:, np.not_equal(*raw.labels[raw.ends])]
    exact = np.array([project(between, np.full(len(raw.labels), cap))[1].sum()])
    return raw.accountant.laplace("capped edges across groups", exact, epsilon, cap)


def edges_by_groups(raw: OrderedGraph, step: str, caps: Ints, epsilon: Fraction) -> NoisyCounts:
    """Measure each pair of groups whose `caps` are positive. caps[a, b] is for a's nodes.

    Neighbours: One node is added, with its group a and all its edges.
    Statistic: For each pair of groups, the edges kept by a projection of that pair's edges alone.
    Sensitivity: For the pair (a, b), the larger of the sums of the caps in rows a and b.
    Proof: Only the subgraphs of the pairs (a, b) gain v, so by the lemma each count rises by 0 to
        caps[a, b]. Each such pair's sensitivity is at least the sum of row a, so the changes,
        divided by their sensitivities, add up to 1 at most.
    Source: This project.
    """
    size, groups = len(caps), raw.labels[raw.ends]
    # A node has a copy for each group that it links to, so that the pairs' subgraphs are disjoint.
    copies, ends = np.unique(raw.ends.astype(np.int64) * size + groups[::-1], return_inverse=True)
    limits = caps[raw.labels[copies // size], copies % size]
    low, high = np.sort(groups[:, project(ends.reshape(2, -1), limits)[1]], axis=0)
    (a, b), sums = np.nonzero(np.triu(caps)), caps.sum(axis=1)
    exact = np.bincount(low * size + high, minlength=size**2)[a * size + b]
    return raw.accountant.laplace(step, exact, epsilon, np.maximum(sums[a], sums[b]), keys=(a, b))


def _series_bound(w: Ints) -> int:
    """Maximise the cost in the proof of `capped_series`, in 1/UNIT². Arrays run over d."""
    cap, far, bound = len(w) - 1, w[1:], 0
    other_edges = np.arange(cap) * _l1(far - w[:-1]) * _l1(far).max()
    for k in range(1, cap + 1):
        one_edge = _l1(w[k]) * _l1(far)
        longer = np.maximum(_l1(w[k] - far), _l1(w[k] - w[cap] + far)) * _l1(w[cap])
        bound = max(bound, k * int((np.maximum(one_edge, longer) + other_edges).max()))
    return bound


def _l1(rows: Ints) -> Ints:
    return np.abs(rows).sum(axis=-1)
