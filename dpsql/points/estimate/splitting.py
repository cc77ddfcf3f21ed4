"""Which cells `refine` splits: to measure them in each round, and to publish them."""

import math
from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Bools, Floats
from dpsql.points import quadtree
from dpsql.points.box import Box
from dpsql.points.estimate.descent import Level

# Tuned on the points yardstick, as one setting for all its data sets and epsilons.
ROUND_UNITS = [1, 2, 2, 2]  # each round's part of the budget
ROUND_THRESHOLDS = [600, 85, 30, 16]  # a round splits cells above this many times 1/epsilon...
THRESHOLD_DEPTH = 7  # ...at this depth below the core...
THRESHOLD_GROWTH = 1.2  # ...and by this factor more at each further one
UNEVEN_POWER, UNEVEN_SCALE = 0.4, 5.0  # an uneven cell counts for more, and an even one for less
SMOOTH_LEVELS = 3  # published cells lie up to this far below the last reading...
SMOOTH_THRESHOLD = 0.5  # ...where a cell holds this many times 1/epsilon

# Finer cells than these cost time and space, and hardly change an answer.
LEAST_SHARE = 4e-6
LEAST_SMOOTHED_SHARE, SMOOTHED_DEPTH = 1.2e-5, 9  # the share doubles with each further level
LEAST_COUNT = 0.5
FEWEST_LEVELS, MOST_LEVELS = 2, 20  # below the core

RING_CELLS = 2  # around the core, the first round's cells double in size after this many


@dataclass(frozen=True)
class Splitting:
    """The rules for one release, from public and noisy values."""

    epsilon: float
    total: float
    core: Box

    @property
    def core_depth(self) -> float:
        """The depth at which a cell is as large as the core."""
        area = math.prod(high - low for low, high in self.core.axes)
        return -math.log2(max(area, 4.0 ** (FEWEST_LEVELS - quadtree.MAX_DEPTH))) / 2

    def to_measure(self, round_index: int, level: Level) -> Bools:
        depth = level.depth - self.core_depth
        growth = THRESHOLD_GROWTH ** (max(depth, FEWEST_LEVELS) - THRESHOLD_DEPTH)
        threshold = max(
            ROUND_THRESHOLDS[round_index] * growth / self.epsilon,
            LEAST_SHARE * self.total,
            LEAST_COUNT,
        )
        if round_index == 0:  # nothing is known yet, so take the core to be evenly filled
            dense = depth < FEWEST_LEVELS or self.total / 4**depth > threshold
            return self._near_core(level) & dense & self._has_room(level)
        worth = (
            level.counts ** (1 - UNEVEN_POWER) * (UNEVEN_SCALE * level.unevenness) ** UNEVEN_POWER
        )
        return ((worth > threshold) | (level.depth < FEWEST_LEVELS)) & self._has_room(level)

    def to_publish(self, level: Level) -> Bools:
        share = LEAST_SMOOTHED_SHARE * 2 ** (level.depth - self.core_depth - SMOOTHED_DEPTH)
        threshold = max(SMOOTH_THRESHOLD / self.epsilon, share * self.total, LEAST_COUNT)
        smoothed = (level.guessed < SMOOTH_LEVELS) & (level.counts > threshold)
        return level.read_below | smoothed & self._has_room(level)

    def _has_room(self, level: Level) -> bool:
        return level.depth < min(self.core_depth + MOST_LEVELS, quadtree.MAX_DEPTH)

    def _near_core(self, level: Level) -> Bools:
        boxes = quadtree.boxes(level.cells)
        gaps: Floats = np.maximum(self.core[:2] - boxes[:, 2:], boxes[:, :2] - self.core[2:])
        return np.asarray(gaps.max(axis=1) < RING_CELLS / 2 ** (level.depth + 1))
