"""The downward pass: consistent, positive counts from the root down to a cut."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Bools, Floats, Ints
from dpsql.points import quadtree
from dpsql.points.estimate.features import Families
from dpsql.points.estimate.shares import Children
from dpsql.points.estimate.surroundings import Surroundings
from dpsql.points.estimate.tree import Pooled, Tree

# One descent adds at most this many splits to the tree, and each split adds three cells to a cut.
MAX_NEW_SPLITS = 200_000
_LEAST_TOTAL = 1e-6  # shares need something to share


class Level(NamedTuple):
    """The cells of one depth that a descent has reached."""

    depth: int
    cells: Ints
    counts: Floats
    unevenness: Floats
    read_below: Bools  # there are readings within the cell
    guessed: Ints  # how many levels it lies below the last reading


Rule = Callable[[Level], Bools]  # which cells to split
Share = Callable[[Families, Pooled], Children]


class Descent(NamedTuple):
    cells: Ints  # the tree's cells and the new ones, sorted
    cut: Ints  # where the rule stopped, in Morton order
    counts: Floats  # of the cut


def descend(tree: Tree, rule: Rule, share: Share) -> Descent:
    pooled = tree.pooled()
    first_child = pooled.first_child
    cells, counts = tree.cells[:1], np.maximum(pooled.counts[:1], _LEAST_TOTAL)
    below, guessed, above_cut = first_child[:1], np.zeros(1, np.int64), np.ones(1, np.bool_)
    around, splits_left = Surroundings.of_root(counts[0]), MAX_NEW_SPLITS
    unevenness, levels = counts, []
    for depth in range(quadtree.MAX_DEPTH + 1):
        read = below >= 0
        split = above_cut & rule(Level(depth, cells, counts, unevenness, read, guessed))
        splits_left -= _ration(split, read, counts, splits_left)
        levels.append((cells, counts, above_cut & ~split))
        parents = np.flatnonzero(split | read)  # cells below the cut still inform their neighbours
        if not len(parents):
            break
        if depth:
            around = around.of_children(counts, parents)
        read = read[parents]
        rows = below[parents[read], None] + np.arange(4)
        families = Families(cells[parents], around, below[parents], guessed[parents])
        counts, unevenness = share(families, pooled)
        cells = quadtree.children(cells[parents])
        below = np.full(len(cells), -1)
        below.reshape(-1, 4)[read] = first_child[rows]
        guessed = np.repeat(np.where(read, 0, guessed[parents] + 1), 4)
        above_cut = np.repeat(split[parents], 4)
    cells, counts, in_cut = (np.concatenate(column) for column in zip(*levels, strict=True))
    cut = np.flatnonzero(in_cut)[quadtree.morton_order(cells[in_cut])]
    return Descent(cells, cells[cut], counts[cut])


def _ration(split: Bools, read: Bools, counts: Floats, allowed: int) -> int:
    """Cancel the lightest new splits beyond those allowed. Returns how many are made."""
    new = np.flatnonzero(split & ~read)
    if len(new) > allowed:
        split[new[np.argsort(-counts[new], kind="stable")[allowed:]]] = False
    return min(len(new), allowed)
