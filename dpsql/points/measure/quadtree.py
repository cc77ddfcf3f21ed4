"""Noisy counts of the cells in cuts of a quadtree, one scan a cut."""

import numpy as np

from dpsql.arrays import Columns, Ints
from dpsql.points import quadtree
from dpsql.points.measure.raw import RawPoints
from dpsql.points.quadtree import MAX_DEPTH
from dpsql.privacy.ladder import Ladder
from dpsql.readings import Reading
from dpsql.statements import double

# These two affect speed only. They keep the joined tables small and the squares returned few.
GRID_LEVELS = 8
ZOOM_LEVELS = 4


class CutReader:
    """Spends all that is left on one cut per round, in proportion to the rounds' `units`."""

    def __init__(self, raw: RawPoints, units: list[int], core_depth: float) -> None:
        self._raw, self._grid_depth = raw, round(core_depth) + GRID_LEVELS
        self._ladder = Ladder(raw.meter, raw.meter.remaining, units)

    def read(self, step: str, cut: Ints) -> Reading:
        """Sensitivity 1: the cut tiles the square, so a row is in exactly one of its cells."""
        return self._ladder.climb(step, cut, exact_counts(self._raw, cut, self._grid_depth))


def exact_counts(raw: RawPoints, cut: Ints, grid_depth: int) -> Ints:
    """The points in each cell of a cut in Morton order, summed from squares that lie within it."""
    starts, depths = quadtree.starts(cut), quadtree.depths(cut)
    ends = starts + (1 << 2 * (MAX_DEPTH - depths))
    if not np.array_equal(np.append(0, ends), np.append(starts, 4**MAX_DEPTH)):
        raise AssertionError("The cells do not tile the square")
    coarse = min(grid_depth, int(depths.max()))
    fine = min(coarse + ZOOM_LEVELS, MAX_DEPTH)
    zooms = {
        "zoomed": _zooms(cut, depths, coarse, fine),
        "zoomed_again": _zooms(cut, depths, fine, MAX_DEPTH),
    }
    found = raw.fetch(
        "quadtree_counts",
        zooms,
        coarse=double(2**coarse),
        fine=double(2**fine),
        finest=double(2**MAX_DEPTH),
    )
    corners = quadtree.morton_codes(*np.divmod(found["corner"], 2**MAX_DEPTH))
    order = np.argsort(corners)
    before = np.append(0, np.cumsum(found["points"][order]))
    return np.diff(before[np.searchsorted(corners[order], ends)], prepend=0)


def _zooms(cut: Ints, depths: Ints, block_depth: int, limit: int) -> Columns:
    """The blocks that the cut divides, and the scale of each one's finest cell, up to a limit."""
    deeper = depths > block_depth
    blocks = cut[deeper] >> 2 * (depths[deeper] - block_depth)
    first = np.flatnonzero(np.diff(blocks, prepend=0))
    finest = np.minimum(np.maximum.reduceat(depths[deeper], first), limit)
    columns, rows = quadtree.positions(blocks[first])
    return {"block": (columns << block_depth) + rows, "scale": 2.0**finest}
