"""Build a graph like a road map or a mesh: nodes lie on a plane and link to near ones."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.closure import Closure
from dpsql.graph.estimate.mixing import DegreeClasses, assortativity
from dpsql.graph.synthesise.leftovers import place_leftovers
from dpsql.graph.synthesise.near_pairs import pairs_within
from dpsql.kernels import kernel

# Lengths are in steps of a grid with one node to a square. The constants were chosen on a road map
# and on generated roads, grids and geometric graphs.
FIRST_OFFERS = 3.5  # the first round offers a node this many partners for each it needs
REACH_GROWTH = 1.4
BUDGETED_REACH = 6
REACH = 11  # longer links are short cuts that such graphs do not have
MOST_SHORT_CUTS = 4  # so few do no harm, and make the degrees exact
# A grid closes few wedges and scattered points close many, so clustering shakes nodes off the grid.
SHAKE = 1.8
GRID_LEVEL = 0.05  # what a grid can close unshaken
# Where nodes link to all within a range, degree follows crowding, and so neighbours are alike.
CROWDING = 2.0  # its correlation with degree, per unit of assortativity × clustering level
LEAST_CROWDING = 0.05  # less is not worth the time to count neighbours


def build_on_plane(
    classes: DegreeClasses, mixing: Floats, closure: Closure, generator: np.random.Generator
) -> Ints:
    """Edges with about these degrees and this mixing, and at most the wanted triangles."""
    degrees, labels = classes.degrees, classes.labels
    points = _scatter(len(degrees), SHAKE * max(closure.level - GRID_LEVEL, 0), generator)
    crowding = np.clip(CROWDING * assortativity(classes, mixing) * closure.level, 0, 1)
    points = _crowded_first(points, degrees.mean(), crowding, generator)

    affinity = (mixing + mixing.T) / np.outer(classes.sizes, classes.sizes) + 1e-18
    affinity **= 1 - crowding  # what crowding explains needs no help
    free, triangles = degrees.copy(), float(closure.triangles.sum())
    neighbours = np.full((len(degrees), degrees[0]), -1)
    for budgets, last in (np.rint(mixing), BUDGETED_REACH), (np.full_like(mixing, np.inf), REACH):
        reach = _reach(FIRST_OFFERS * degrees.mean())
        while reach < last:
            waiting = np.flatnonzero(free)
            u, v = waiting[pairs_within(points[waiting], reach)].T
            cost = ((points[u] - points[v]) ** 2).sum(axis=1) / affinity[labels[u], labels[v]]
            order = np.argsort(cost * generator.uniform(1, 1.3, len(cost)))
            triangles = _link(u[order], v[order], labels, budgets, free, neighbours, triangles)
            reach *= REACH_GROWTH
    node, slot = np.nonzero(neighbours > np.arange(len(degrees))[:, None])
    edges = np.column_stack([node, neighbours[node, slot]])
    return edges if free.sum() > 2 * MOST_SHORT_CUTS else place_leftovers(edges, degrees, generator)


def _scatter(nodes: int, shake: float, generator: np.random.Generator) -> Floats:
    side = int(np.ceil(np.sqrt(nodes)))
    grid = np.column_stack(np.divmod(np.arange(nodes), side))
    return grid + generator.normal(0, shake, grid.shape)


def _crowded_first(
    points: Floats, neighbours: float, correlation: float, generator: np.random.Generator
) -> Floats:
    """The points in an order that has this correlation with how many others are near."""
    if correlation < LEAST_CROWDING:
        return generator.permutation(points)
    near = np.bincount(pairs_within(points, _reach(neighbours)).ravel(), minlength=len(points))
    chance = generator.normal(0, near.std() + 1e-9, len(points))
    return points[np.argsort(-correlation * near + np.sqrt(1.001 - correlation**2) * chance)]


def _reach(neighbours: float) -> float:
    """The distance within which a node has this many others."""
    return float(np.sqrt((neighbours + 1) / np.pi))


@kernel()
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
