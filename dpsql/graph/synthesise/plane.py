"""Build a graph like a road map or a mesh: nodes lie on a plane and link to near ones."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.closure import Closure
from dpsql.graph.estimate.mixing import DegreeClasses, assortativity
from dpsql.graph.synthesise.leftovers import place_leftovers
from dpsql.graph.tuning import smooth_dk as tuning
from dpsql.runtime.kernels import kernel


def build_on_plane(
    classes: DegreeClasses, mixing: Floats, closure: Closure, generator: np.random.Generator
) -> Ints:
    """Edges with about these degrees and this mixing, and at most the wanted triangles."""
    degrees, labels = classes.degrees, classes.labels
    shake = tuning.LEAST_SHAKE + tuning.SHAKE * closure.level
    points = _scatter(len(degrees), shake, generator)
    crowding = np.clip(tuning.CROWDING * assortativity(classes, mixing) * closure.level, 0, 1)
    points = _crowded_first(points, degrees.mean(), crowding, generator)

    affinity = (mixing + mixing.T) / np.outer(classes.sizes, classes.sizes) + 1e-18
    affinity **= 1 - crowding  # what crowding explains needs no help
    free, triangles = degrees.copy(), float(closure.triangles.sum())
    neighbours = np.full((len(degrees), degrees[0]), -1)
    for budgets, last in (
        (np.rint(mixing), tuning.BUDGETED_REACH),
        (np.full_like(mixing, np.inf), tuning.REACH),
    ):
        reach = _reach(tuning.FIRST_OFFERS * degrees.mean())
        while reach < last:
            waiting = np.flatnonzero(free)
            u, v = waiting[pairs_within(points[waiting], reach)].T
            cost = ((points[u] - points[v]) ** 2).sum(axis=1) / affinity[labels[u], labels[v]]
            order = np.argsort(cost * generator.uniform(1, 1.3, len(cost)))
            triangles = _link(u[order], v[order], labels, budgets, free, neighbours, triangles)
            reach *= tuning.REACH_GROWTH
    node, slot = np.nonzero(neighbours > np.arange(len(degrees))[:, None])
    edges = np.column_stack([node, neighbours[node, slot]])
    if free.sum() > 2 * tuning.MOST_SHORT_CUTS:
        return edges
    return place_leftovers(edges, degrees, generator)


def _scatter(nodes: int, shake: float, generator: np.random.Generator) -> Floats:
    side = int(np.ceil(np.sqrt(nodes)))
    grid = np.column_stack(np.divmod(np.arange(nodes), side))
    return grid + generator.normal(0, shake, grid.shape)


def _crowded_first(
    points: Floats, neighbours: float, correlation: float, generator: np.random.Generator
) -> Floats:
    """The points in an order that has this correlation with how many others are near."""
    if correlation < tuning.LEAST_CROWDING:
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


def pairs_within(points: Floats, reach: float) -> Ints:
    """Rows of two indices, each pair once. They are found on squares as wide as the reach."""
    if len(points) < 2:
        return np.zeros((0, 2), dtype=np.int64)
    row, column = ((points - points.min(axis=0)) / reach).astype(np.int64).T
    width = int(column.max()) + 2  # an empty square parts the end of a row from the next row
    squares = row * width + column
    order = np.argsort(squares)
    starts = np.append(0, np.cumsum(np.bincount(squares, minlength=squares.max() + width + 2)))
    grid = points[order], squares[order], starts, width, float(reach)
    pairs = np.empty((_scan(*grid, np.empty((0, 2), dtype=np.int64)), 2), dtype=np.int64)
    _scan(*grid, pairs)
    return order[pairs]


@kernel()
def _scan(
    points: Floats, squares: Ints, starts: Ints, width: int, reach: float, pairs: Ints
) -> int:
    """Count the pairs, and write as many as fit. Each point looks ahead in its row and the next."""
    count = 0
    for one in range(len(points)):
        for square in (squares[one], squares[one] + width):
            start = one + 1 if square == squares[one] else starts[square - 1]
            for other in range(start, starts[square + 2]):
                down, across = points[one, 0] - points[other, 0], points[one, 1] - points[other, 1]
                near = down * down + across * across <= reach * reach
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = one, other
                count += near
    return count
