"""Build a graph like a road map or a mesh: nodes lie on a square grid and link to near ones."""

from itertools import pairwise

import numpy as np
from numba import njit

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.mixing import DegreeClasses

# Lengths in grid steps. Longer links would be short cuts that such graphs do not have.
FIRST_REACH = 2.9  # the 24 nearest nodes
BUDGETED_REACH = 6
REACH = 10


def build_on_plane(
    classes: DegreeClasses, mixing: Floats, triangles: float, generator: np.random.Generator
) -> Ints:
    """Edges with about these degrees and this mixing, and at most this many triangles."""
    nodes = len(classes.degrees)
    side = int(np.ceil(np.sqrt(nodes)))
    grid = np.append(generator.permutation(nodes), np.full(side * side - nodes, -1))
    grid = np.pad(grid.reshape(side, side), REACH, constant_values=-1).ravel()
    steps = np.mgrid[0 : REACH + 1, -REACH : REACH + 1].reshape(2, -1).T[REACH + 1 :]
    lengths, offsets = np.hypot(*steps.T), steps @ [side + 2 * REACH, 1]

    labels = classes.labels
    affinity = (mixing + mixing.T) / np.outer(classes.sizes, classes.sizes) + 1e-18
    free = np.append(classes.degrees, 0)  # the last entry stands for every empty place
    neighbours = np.full((nodes, classes.degrees[0]), -1)
    cells = np.flatnonzero(grid >= 0)
    budgeted = np.rint(mixing)
    for budgets, reach in (budgeted, BUDGETED_REACH), (np.full_like(mixing, np.inf), REACH):
        rings = np.append([0, FIRST_REACH], np.arange(3, reach + 1))
        for inner, outer in pairwise(rings):
            ring = (lengths > inner) & (lengths <= outer)
            cells = cells[free[grid[cells]] > 0]
            around = grid[cells[:, None] + offsets[ring]]
            row, step = np.nonzero(free[around])
            u, v = grid[cells[row]], around[row, step]
            cost = lengths[ring][step] ** 2 / affinity[labels[u], labels[v]]
            order = np.argsort(cost * generator.uniform(1, 1.3, len(cost)))
            triangles = _link(u[order], v[order], labels, budgets, free, neighbours, triangles)
    node, slot = np.nonzero(neighbours > np.arange(nodes)[:, None])
    return np.column_stack([node, neighbours[node, slot]])


@njit(cache=True)
def _link(
    first: Ints,
    second: Ints,
    labels: Ints,
    budgets: Floats,
    free: Ints,
    neighbours: Ints,
    triangles: float,
) -> float:
    """Link each offered pair that every budget allows. Returns the triangles still allowed."""
    for offer in range(len(first)):
        u, v = max(first[offer], second[offer]), min(first[offer], second[offer])
        if free[u] == 0 or free[v] == 0 or budgets[labels[u], labels[v]] < 1:
            continue
        shared, linked = 0, False
        for x in neighbours[u]:
            if x >= 0:
                linked |= x == v
                for y in neighbours[v]:
                    shared += x == y
        if shared <= triangles and not linked:
            triangles -= shared
            budgets[labels[u], labels[v]] -= 1
            free[u] -= 1
            free[v] -= 1
            neighbours[u, free[u]] = v
            neighbours[v, free[v]] = u
    return triangles
