"""`refine` on generated points, in memory and with seeded noise. Nothing here is private."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from dpsql.arrays import Floats, Ints, Singles
from dpsql.points import quadtree
from dpsql.points.estimate.cores import UNIT_SQUARE, Core
from dpsql.points.estimate.descent import Share, descend
from dpsql.points.estimate.features import Families, describe
from dpsql.points.estimate.shares import Children, Sharing, starting_point
from dpsql.points.estimate.splitting import Splitting, grow_tree
from dpsql.points.estimate.surroundings import CENTRE
from dpsql.points.estimate.tree import Pooled, Tree
from dpsql.points.quadtree import MAX_DEPTH
from dpsql.points.tuning.refine import ROUND_UNITS
from dpsql.privacy.noisy import NoisyCounts

TOTAL_SHARE = 0.02
PLANNING_WEIGHT = 0.15  # of the descents between rounds, against the last one
QUERY_DEPTH = 4  # a typical range query is about as large as a cell of this depth...
QUERY_FLOOR = 0.001  # ...and its error is relative to its count, or to this share of all points


class Examples(NamedTuple):
    """A row per family. Counts are in units of 1/epsilon."""

    features: Singles
    weights: Singles
    reach: Singles
    totals: Singles
    truth: Singles
    unevenness: Singles


class Census:
    """Exact counts of any cells."""

    def __init__(self, points: Floats) -> None:
        self.codes = np.sort(quadtree.morton_codes(*(points * 2**MAX_DEPTH).astype(np.int64).T))

    def counts(self, cells: Ints) -> Ints:
        starts = quadtree.starts(cells)
        ends = starts + (1 << 2 * (MAX_DEPTH - quadtree.depths(cells)))
        return np.searchsorted(self.codes, ends) - np.searchsorted(self.codes, starts)


def measure(rng: Generator, census: Census, epsilon: float, share: Share) -> tuple[Tree, Splitting]:
    """A cell read again gets a fresh draw at all its units, which is the law of its top level."""

    def reading(step: str, cells: Ints, rates: Floats) -> NoisyCounts:
        ups, downs = rng.geometric(-np.expm1(-rates), (2, len(cells)))
        return NoisyCounts(step, (census.counts(cells) + ups - downs).astype(float), 1 / rates)

    total = reading("total", np.array([quadtree.ROOT]), np.array([TOTAL_SHARE * epsilon]))
    whole = Core(UNIT_SQUARE, total.values[0])
    rules = Splitting((1 - TOTAL_SHARE) * epsilon, whole.points, [whole])
    cuts: list[Ints] = []

    def read(step: str, cut: Ints) -> NoisyCounts:
        cuts.append(cut)
        rounds = zip(ROUND_UNITS, cuts, strict=False)
        units = sum(n * np.isin(cut, earlier, assume_unique=True) for n, earlier in rounds)
        return reading(step, cut, units * rules.epsilon / sum(ROUND_UNITS))

    return grow_tree(total, read, rules, share), rules


def examples(rng: Generator, census: Census, sharing: Sharing, count: int) -> Examples:
    """Families met in one release, drawn by how much they matter to range queries."""
    levels = []

    def watched(families: Families, pooled: Pooled) -> Children:
        if len(pooled.counts) == 1:  # the first round's cut ignores the estimates
            return sharing(families, pooled)
        view = describe(families, pooled, sharing.epsilon)
        totals = families.around.counts[:, [CENTRE]]
        levels.append((families.cells, view.order, totals, view.features, *starting_point(view)))
        return sharing(families, pooled)

    tree, rules = measure(rng, census, sharing.epsilon, watched)
    planning = sum(len(level[0]) for level in levels)
    descend(tree, rules.to_publish, watched)
    cells, *columns = (np.concatenate(column) for column in zip(*levels, strict=True))
    importance = _importance(census, cells)
    importance[:planning] *= PLANNING_WEIGHT
    rows = np.sort(rng.choice(len(cells), min(count, len(cells)), p=importance / importance.sum()))
    order, totals, features, weights, reach = (column[rows] for column in columns)
    children = (4 * cells[rows, None] + order).ravel()
    quarters = census.counts(quadtree.children(children)).reshape(-1, 4, 4) * sharing.epsilon
    weights /= weights.sum(axis=1, keepdims=True)
    truths = quarters.sum(axis=2), 2 * quarters.std(axis=2)
    found = features, weights, reach, totals * sharing.epsilon, *truths
    return Examples(*(column.astype(np.float32) for column in found))


def _importance(census: Census, cells: Ints) -> Floats:
    """Wide cells are cut by more queries, and errors count for less in crowded parts."""
    depths = np.maximum(quadtree.depths(cells), QUERY_DEPTH + 1)
    regions = np.maximum(cells >> 2 * (depths - QUERY_DEPTH), 1)
    crowd = np.where(cells >= 4 ** (QUERY_DEPTH + 1), census.counts(regions), 0)
    return 0.6**depths / np.sqrt(1 + crowd / (QUERY_FLOOR * len(census.codes))) ** 0.7
