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
    points: float

    @property
    def depth(self) -> float:
        """The depth at which a cell is as large as the core."""
        area = math.prod(high - low for low, high in self.box.axes)
        return -math.log2(max(area, 4.0 ** (tuning.FEWEST_LEVELS - quadtree.MAX_DEPTH))) / 2

    def is_near(self, boxes: Floats, depth: int) -> Bools:
        return _gaps(self.box, boxes) < tuning.RING_CELLS / 2 ** (depth + 1)


class Crowds(NamedTuple):
    """The cells of one survey that stand out from its noise, in Morton order."""

    cells: Ints
    points: Floats

    @classmethod
    def of(cls, cut: Ints, reading: NoisyCounts) -> "Crowds":
        clear = reading.values > _doubt(reading, len(cut))
        return cls(cut[clear], reading.values[clear])

    def within(self, cells: Ints) -> Floats:
        """The points in any cells, if each crowd fills its own cell evenly."""
        if not len(self.cells):
            return np.zeros(len(cells))
        edges = np.column_stack([quadtree.starts(self.cells), quadtree.ends(self.cells)]).ravel()
        before = np.append(0, self.points.cumsum()).repeat(2)[1:-1]
        low, high = np.interp([quadtree.starts(cells), quadtree.ends(cells)], edges, before)
        return np.asarray(high - low)


def core_depths(cores: Sequence[Core], cells: Ints) -> Floats:
    """For each cell, the depth of bounds that would suit the nearest core and hold the cell."""
    depths = np.zeros(len(cells))
    if small := [core for core in cores if core.depth > tuning.CORE_SLACK]:
        boxes = quadtree.boxes(cells)
        for core in small:
            reach = np.maximum(_gaps(core.box, boxes), 2**-core.depth)
            depths = np.maximum(depths, -np.log2(reach) - tuning.CORE_SLACK)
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
    inside = _gaps(core.box, boxes) < 0
    boxes, counts = boxes[inside], reading.values[inside]
    full = boxes[counts > max(_doubt(reading, len(counts)), tuning.FULL_SHARE * total)]
    # A crowd may spill into the next cell without filling it.
    padded = (full + (full[:, 2:3] - full[:, :1]) * [-1, -1, 1, 1]).clip(0, 1)
    found = [
        inner
        for inner in _counted(_joined(padded), boxes, counts)
        if inner.depth >= core.depth + tuning.LEAST_ZOOM
        and inner.points > tuning.FAIR_SHARE * total
    ]
    return found if sum(inner.points for inner in found) > tuning.ZOOM_SHARE * core.points else []


def cores_beside(core: Core, cut: Ints, reading: NoisyCounts, total: float) -> list[Core]:
    """Cells outside the core that hold a fair share of all points."""
    boxes = quadtree.boxes(cut)
    fair = reading.values > max(_doubt(reading, len(cut)), tuning.FAIR_SHARE * total)
    return _counted(_joined(boxes[fair & (_gaps(core.box, boxes) >= 0)]), boxes, reading.values)


def _doubt(reading: NoisyCounts, cells: int) -> float:
    """What noise alone seldom reaches in any of so many cells."""
    return float(reading.scales[0]) * (math.log(cells) + tuning.SURVEY_DOUBT)


def _counted(places: list[Box], boxes: Floats, counts: Floats) -> list[Core]:
    return [Core(box, float(counts[_gaps(box, boxes) < 0].sum())) for box in places]


def _gaps(box: Box, boxes: Floats) -> Floats:
    """How far each of `boxes` is from the box along either axis: negative if they overlap."""
    across = np.maximum(box.xmin - boxes[:, 2], boxes[:, 0] - box.xmax)
    return np.maximum(across, np.maximum(box.ymin - boxes[:, 3], boxes[:, 1] - box.ymax))


def _joined(boxes: Floats) -> list[Box]:
    """Disjoint boxes around those that overlap."""
    joined = boxes[:0]
    for box in boxes:
        around = box
        while (meets := _gaps(Box(*around), joined) < 0).any():
            group = np.vstack([joined[meets], around])
            around = np.append(group[:, :2].min(axis=0), group[:, 2:].max(axis=0))
            joined = joined[~meets]
        joined = np.vstack([joined, around])
    return [Box(*box) for box in joined.tolist()]
