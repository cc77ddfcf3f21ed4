"""The places that hold the points, however small they are within the bounds.

Depths are counted from the nearest core, so a city is treated alike in its bounds and the globe's.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Bools, Floats, Ints
from dpsql.places.box import Box
from dpsql.points import quadtree
from dpsql.points.tuning import refine as tuning
from dpsql.privacy.noisy import NoisyCounts

UNIT_SQUARE = Box(0.0, 0.0, 1.0, 1.0)


class Core(NamedTuple):
    box: Box  # within the unit square
    count: float

    @property
    def depth(self) -> float:
        """The depth at which a cell is as large as the core."""
        area = math.prod(high - low for low, high in self.box.axes)
        return -math.log2(max(area, 4.0 ** (tuning.FEWEST_LEVELS - quadtree.MAX_DEPTH))) / 2

    def gaps(self, boxes: Floats) -> Floats:
        """How far each box is from the core along either axis: negative if they overlap."""
        west, south, east, north = self.box
        across = np.maximum(west - boxes[:, 2], boxes[:, 0] - east)
        return np.maximum(across, np.maximum(south - boxes[:, 3], boxes[:, 1] - north))

    def is_near(self, boxes: Floats, depth: int) -> Bools:
        return self.gaps(boxes) < tuning.RING_CELLS / 2 ** (depth + 1)


def core_depths(cores: Sequence[Core], cells: Ints) -> Floats:
    """For each cell, the depth of the smallest square that is as large as a core and reaches it."""
    depths = np.zeros(len(cells))
    if small := [core for core in cores if core.depth > 0]:
        boxes = quadtree.boxes(cells)
        for core in small:
            depths = np.maximum(depths, -np.log2(np.maximum(core.gaps(boxes), 2**-core.depth)))
    return depths


def survey_cut(cores: Sequence[Core], has_room: Callable[[Ints], Bools]) -> Ints:
    """A cut, in Morton order, with an even grid on each core."""
    cells, cut = np.array([quadtree.ROOT]), []
    for depth in range(quadtree.MAX_DEPTH):
        boxes, split = quadtree.boxes(cells), np.zeros(len(cells), np.bool_)
        for core in cores:
            if depth < round(core.depth) + tuning.SURVEY_LEVELS:
                split |= core.is_near(boxes, depth)
        split &= has_room(cells)
        cut.append(cells[~split])
        cells = quadtree.children(cells[split])
        if not len(cells):
            break
    cells = np.concatenate([*cut, cells])
    return cells[quadtree.morton_order(cells)]


def cores_within(core: Core, cut: Ints, reading: NoisyCounts, total: float) -> list[Core]:
    """Much smaller cores that together hold most of this one's points, or none."""
    boxes = quadtree.boxes(cut)
    inside = core.gaps(boxes) < 0
    boxes, counts = boxes[inside], reading.values[inside]
    noise = reading.scales[0] * (math.log(len(counts)) + tuning.SURVEY_DOUBT)
    full = boxes[counts > max(noise, tuning.LEAST_CORE_SHARE * total)]
    # A crowd may spill into the next cell without filling it.
    padded = (full + (full[:, 2:3] - full[:, :1]) * [-1, -1, 1, 1]).clip(0, 1)
    found = [Core(box, 0) for box in _joined(padded)]
    found = [
        inner._replace(count=max(float(counts[inner.gaps(boxes) < 0].sum()), noise))
        for inner in found
        if inner.depth >= core.depth + tuning.LEAST_ZOOM
    ]
    return found if sum(inner.count for inner in found) > tuning.ZOOM_SHARE * core.count else []


def _joined(boxes: Floats) -> list[Box]:
    """Disjoint boxes around those that overlap."""
    joined = boxes[:0]
    for box in boxes:
        around = box
        while (meets := Core(Box(*around), 0).gaps(joined) < 0).any():
            group = np.vstack([joined[meets], around])
            around = np.append(group[:, :2].min(axis=0), group[:, 2:].max(axis=0))
            joined = joined[~meets]
        joined = np.vstack([joined, around])
    return [Box(*box) for box in joined.tolist()]
