"""Build a graph of cliques, as of households or teams."""

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.synthesise.leftovers import place_leftovers


def build_of_cliques(wanted: Ints, generator: np.random.Generator) -> Ints:
    """The nodes of each degree d form cliques of d + 1, and the few left over link at random."""
    degrees, firsts, counts = np.unique(wanted, return_index=True, return_counts=True)
    cliques = [np.zeros((0, 2), np.int64)]
    for size, first, count in zip(degrees + 1, firsts, counts, strict=True):
        if count >= size:
            starts = first + size * np.arange(count // size)
            pairs = np.column_stack(np.triu_indices(size, 1))
            cliques.append((starts[:, None, None] + pairs).reshape(-1, 2))
    return place_leftovers(np.vstack(cliques), wanted, generator)
