"""Move edges from one pair of groups to another, by swaps that keep every degree."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.tables import as_edges, cross_counts
from dpsql.graph.primitives.undirected import unordered
from dpsql.graph.synthesise.leftovers import are_new
from dpsql.graph.tuning import public_nodes as tuning
from dpsql.graph.tuning.smooth_dk import AFFORDABLE_EDGES, FINE_KNOTS_PER_OCTAVE
from dpsql.inference.proportional_fitting import fit_symmetric

_FEW = 2  # Rounding alone can leave a cell this many edges too many.


def gathered(edges: Ints, groups: Ints, inside: float, generator: np.random.Generator) -> Ints:
    """Swap edges between groups for edges within them, if there are fewer than `inside`."""
    made = cross_counts(groups[edges[:, 0]], groups[edges[:, 1]], groups.max(initial=0) + 1)
    lacking, ends = min(inside, len(edges)) - made.trace(), made + made.T
    if lacking < 2:
        return edges
    share = lacking / (len(edges) - made.trace())
    return evened(edges, groups, ends * (1 - share) + np.diag(ends.sum(axis=1)) * share, generator)


def evened(
    edges: Ints, groups: Ints, ends: Floats, generator: np.random.Generator, has_sides: bool = False
) -> Ints:
    """Swap edges from pairs of groups that have more than `ends` says to those with fewer.

    u–v and x–y become u–y and x–v, where v and y are of like degree. Every degree stays.
    """
    edges, size = edges.copy(), len(ends)
    degrees = np.bincount(edges.ravel(), minlength=len(groups))
    bands = (FINE_KNOTS_PER_OCTAVE * np.log2(np.maximum(degrees, 1))).astype(np.int64)
    wanted = as_edges(fit_symmetric(ends, np.bincount(groups, degrees, size))).ravel()

    def cells_of(first: Ints, second: Ints) -> Ints:
        a, b = groups[first], groups[second]
        return np.maximum(a, b) * size + np.minimum(a, b)

    rounds = np.clip(AFFORDABLE_EDGES // (len(edges) + 1), *tuning.EVENING_ROUNDS)
    for turn in range(rounds):
        # Nodes of low degree tend to go first, since one edge can decide their community.
        cells, urgency = cells_of(*edges.T), 1 / np.minimum(*degrees[edges.T])
        excess = np.bincount(cells, minlength=size**2) - wanted
        chances = (excess[cells] - 0.5) * urgency / np.bincount(cells, urgency)[cells]
        rows = np.flatnonzero(generator.random(len(edges)) < chances)
        if not has_sides:
            edges[rows] = generator.permuted(edges[rows], axis=1)
        # Where most of a cell's edges still should not be, they swap whatever their degrees.
        is_stray = (excess > 3 * wanted + _FEW)[cells[rows]] & (2 * turn >= rounds)
        likeness = np.where(is_stray, -1, bands[edges[rows, 1]])
        rows = rows[np.argsort(likeness + generator.random(len(rows)))]
        pairs = rows[: len(rows) // 2 * 2].reshape(-1, 2)
        filled = excess[cells_of(edges[pairs, 0], edges[pairs[:, ::-1], 1])].sum(axis=1)
        # A swap lowers the squared excess if it fills cells with less of it than those it empties.
        # Swaps that share a cell would overshoot together, so a random factor holds some back.
        emptied = excess[cells[pairs]].sum(axis=1) * generator.random(len(pairs)) ** 2
        _swap(edges, pairs[filled + 2 < emptied])
    return edges


def _swap(edges: Ints, pairs: Ints) -> None:
    """Exchange the second ends of each two rows, where the graph stays simple."""
    swapped = np.stack([edges[pairs, 0], edges[pairs[:, ::-1], 1]], axis=-1)
    u, v = swapped.reshape(-1, 2).T
    simple = are_new(u, v, np.sort(unordered(*edges.T))).reshape(-1, 2).all(axis=1)
    edges[pairs[simple]] = swapped[simple]
