"""Give nodes the few edges that a construction left them short of."""

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.primitives.pairs import unpacked
from dpsql.graph.primitives.undirected import unordered

# Each round places most of what is left. Small, dense graphs have few ways to, and get more tries.
FEWEST_ROUNDS = 12
ROUND_EDGES = 100_000  # The extra tries may handle this many edges in all.


def place_leftovers(
    edges: Ints, degrees: Ints, generator: np.random.Generator, first_side: int = 0
) -> Ints:
    """Pair free stubs at random. If u and v cannot link, an edge x–y becomes u–x and v–y.

    If the graph is bipartite, with `first_side` nodes on its first side, then
    x and v are among them, and u and y are not.
    """
    nodes = len(degrees)
    keys = unordered(*edges.T)
    keys.sort()
    missing = degrees - np.bincount(edges.ravel("K"), minlength=nodes)
    stubs = np.repeat(np.arange(nodes), missing)
    for _ in range(max(min(ROUND_EDGES // (len(keys) + 1), FEWEST_ROUNDS * nodes), FEWEST_ROUNDS)):
        if len(stubs) < 2:
            break
        stubs = generator.permutation(stubs)
        is_first = stubs < first_side if first_side else np.arange(len(stubs)) >= len(stubs) // 2
        size = min(np.count_nonzero(is_first), np.count_nonzero(~is_first))
        u, v = stubs[~is_first][:size], stubs[is_first][:size]
        linked = are_new(u, v, keys)
        keys = _merge(keys, unordered(u[linked], v[linked]))
        u, v = u[~linked], v[~linked]
        if len(keys):
            keys, u, v = _splice(keys, u, v, generator)
        stubs = np.concatenate([u, v])
    return unpacked(keys)


def _splice(
    keys: Ints, u: Ints, v: Ints, generator: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Try one random edge for each pair. Returns the edges and the pairs still waiting."""
    cut = generator.integers(len(keys), size=len(u))
    x, y = unpacked(keys[cut]).T
    new = are_new(np.concatenate([u, v]), np.concatenate([x, y]), keys)
    done = new.reshape(2, -1).all(axis=0) & _are_first(cut)
    added = np.concatenate([unordered(u, x)[done], unordered(v, y)[done]])
    return _merge(np.delete(keys, cut[done]), added), u[~done], v[~done]


def are_new(u: Ints, v: Ints, keys: Ints) -> np.ndarray:
    """Tell which pairs could be added together, and leave the graph simple."""
    wanted = unordered(u, v)
    absent = np.searchsorted(keys, wanted) == np.searchsorted(keys, wanted, side="right")
    return (u != v) & absent & _are_first(wanted)


def _are_first(values: Ints) -> np.ndarray:
    first = np.zeros(len(values), dtype=bool)
    first[np.unique(values, return_index=True)[1]] = True
    return first


def _merge(keys: Ints, added: Ints) -> Ints:
    added = np.sort(added)
    return np.insert(keys, np.searchsorted(keys, added), added)
