"""Build a graph of cliques, as of households or teams, with random links between them."""

from bisect import bisect_left

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.synthesise.leftovers import place_leftovers

_RATES = np.geomspace(1e-3, 10, 1000)  # of outside links for each node
_REFITS = 50


def build_of_cliques(degrees: Ints, inner: Ints, generator: np.random.Generator) -> Ints:
    """The nodes of `inner` degree d form cliques of d + 1. All other edges are random."""
    order = np.lexsort((generator.random(len(inner)), inner))
    values, firsts, counts = np.unique(inner[order], return_index=True, return_counts=True)
    cliques = [np.zeros((0, 2), np.int64)]
    for size, first, count in zip(values + 1, firsts, counts, strict=True):
        if count >= size:
            starts = first + size * np.arange(count // size)
            pairs = np.column_stack(np.triu_indices(size, 1))
            cliques.append((starts[:, None, None] + pairs).reshape(-1, 2))
    return place_leftovers(order[np.vstack(cliques)], degrees, generator)


def inner_degrees(degrees: Ints, triangles: float, generator: np.random.Generator) -> Ints:
    """What each of these small, descending degrees keeps in its clique, for so many triangles."""
    counts = np.bincount(degrees)
    inner = np.arange(len(counts))

    def falls_short(rate: float) -> bool:
        return bool(counts @ _inner_chances(counts, rate) @ (inner * (inner - 1)) < 6 * triangles)

    rate = _RATES[bisect_left(_RATES, True, hi=len(_RATES) - 1, key=falls_short)]
    drawn = generator.multinomial(counts, _inner_chances(counts, rate))
    return np.repeat(np.tile(inner, len(inner)), drawn[::-1].ravel())


def _inner_chances(counts: Ints, rate: float) -> Floats:
    """By degree and inner degree, if outside links are Poisson. EM fits the cliques' sizes."""
    steps = np.arange(len(counts))
    poisson = np.cumprod(np.append(1, rate / steps[1:]))
    likelihoods, nodes = np.tril(poisson[steps[:, None] - steps]), counts.astype(float)
    for _ in range(_REFITS):
        chances = likelihoods * (nodes + 1e-9)
        chances /= chances.sum(axis=1, keepdims=True)
        nodes = counts @ chances
    return chances
