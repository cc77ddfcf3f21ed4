"""Which cells `refine` splits: to measure them in each round, and to publish them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dpsql.arrays import Bools, Floats, Ints
from dpsql.places.box import Box
from dpsql.points import quadtree
from dpsql.points.cell_size import LeastCell
from dpsql.points.estimate.descent import Level, Share, descend
from dpsql.points.estimate.tree import Tree
from dpsql.points.tuning import refine as tuning
from dpsql.privacy.noisy import NoisyCounts


@dataclass(frozen=True)
class Splitting:
    """The rules for one release, from public and noisy values."""

    epsilon: float
    total: float
    core: Box
    least: LeastCell | None = None

    @property
    def core_depth(self) -> float:
        """The depth at which a cell is as large as the core."""
        area = math.prod(high - low for low, high in self.core.axes)
        return -math.log2(max(area, 4.0 ** (tuning.FEWEST_LEVELS - quadtree.MAX_DEPTH))) / 2

    def to_measure(self, round_index: int, level: Level) -> Bools:
        depth = level.depth - self.core_depth
        deeper = max(depth, tuning.FEWEST_LEVELS) - tuning.THRESHOLD_DEPTH
        threshold = max(
            tuning.ROUND_THRESHOLDS[round_index] * tuning.THRESHOLD_GROWTH**deeper / self.epsilon,
            tuning.LEAST_SHARE * self.total,
            tuning.LEAST_COUNT,
        )
        if round_index == 0:  # nothing is known yet, so take the core to be evenly filled
            dense = depth < tuning.FEWEST_LEVELS or self.total / 4**depth > threshold
            return self._near_core(level) & dense & self._has_room(level)
        worth = (
            level.counts ** (1 - tuning.UNEVEN_POWER)
            * (tuning.UNEVEN_SCALE * level.unevenness) ** tuning.UNEVEN_POWER
        )
        return ((worth > threshold) | (level.depth < tuning.FEWEST_LEVELS)) & self._has_room(level)

    def to_publish(self, level: Level) -> Bools:
        depth = level.depth - self.core_depth
        share = tuning.LEAST_SMOOTHED_SHARE * 2 ** (depth - tuning.SMOOTHED_DEPTH)
        threshold = max(
            tuning.SMOOTH_THRESHOLD / self.epsilon, share * self.total, tuning.LEAST_COUNT
        )
        smoothed = (level.guessed < tuning.SMOOTH_LEVELS) & (level.counts > threshold)
        return level.read_below | smoothed & self._has_room(level)

    def _has_room(self, level: Level) -> Bools | bool:
        shallow = level.depth < min(self.core_depth + tuning.MOST_LEVELS, quadtree.MAX_DEPTH)
        if self.least is None or not shallow:
            return shallow
        return self.least.parts(quadtree.boxes(level.cells)) >= 2

    def _near_core(self, level: Level) -> Bools:
        boxes = quadtree.boxes(level.cells)
        gaps: Floats = np.maximum(self.core[:2] - boxes[:, 2:], boxes[:, :2] - self.core[2:])
        return np.asarray(gaps.max(axis=1) < tuning.RING_CELLS / 2 ** (level.depth + 1))


def grow_tree(
    total: NoisyCounts, read: Callable[[str, Ints], NoisyCounts], rules: Splitting, share: Share
) -> Tree:
    """Each round's readings decide which cells the next one reads.

    `read` takes a step's name and a cut, and returns the cut's noisy counts.
    """
    tree = Tree.of_total(total)
    for index in range(len(tuning.ROUND_UNITS)):
        plan = descend(tree, partial(rules.to_measure, index), share)
        tree = tree.grown(plan.cells, plan.cut, read(f"cell counts, round {index + 1}", plan.cut))
    return tree
