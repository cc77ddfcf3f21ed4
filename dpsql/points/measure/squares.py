"""Exact counts for cuts of a quadtree, summed from the counts of small squares.

This is for rows that are in another engine, or too many for `RawPoints.ordered`.
The squares are kept between cuts, and only blocks where a cut divides an occupied square are
counted again. So the data steers which queries run, but never what they add up to.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dpsql.arrays import Bools, Columns, Ints
from dpsql.db.statements import double
from dpsql.points import quadtree
from dpsql.points.measure.raw import RawPoints
from dpsql.points.quadtree import MAX_DEPTH

# How many squares one scan may ask for. These affect speed only: fewer squares take more scans.
SQUARES_PER_CELL = 4  # enough to halve each block once
SPARE_SQUARES = 2**19


class Squares(NamedTuple):
    """Disjoint cells that hold points, in Morton order."""

    starts: Ints  # as `quadtree.starts` gives them
    depths: Ints
    points: Ints

    @classmethod
    def at(cls, columns: Ints, rows: Ints, depths: Ints, points: Ints) -> Self:
        starts = quadtree.morton_codes(columns, rows) << 2 * (MAX_DEPTH - depths)
        order = np.argsort(starts)
        return cls(starts[order], depths[order], points[order])

    def replacing(self, old: Bools, new: Self) -> Self:
        kept = [column[~old] for column in self]
        places = np.searchsorted(kept[0], new.starts)
        return type(self)(*(np.insert(a, places, b) for a, b in zip(kept, new, strict=True)))


class Zoom(NamedTuple):
    """Blocks of one depth, each divided into equal squares, numbered on from block to block."""

    depth: int
    columns: Ints
    rows: Ints
    levels: Ints  # how many times each is halved

    @classmethod
    def resolving(cls, cells: Ints, depth: int, most_squares: int) -> Self:
        """The blocks that hold `cells`, each as fine as its finest, if that is not too many."""
        levels = quadtree.depths(cells) - depth
        blocks = cells >> 2 * levels
        first = np.flatnonzero(np.diff(blocks, prepend=0))
        levels = np.maximum.reduceat(levels, first)
        while (1 << 2 * levels).sum() > most_squares:
            levels = np.minimum(levels, levels.max() - 1)
        return cls(depth, *quadtree.positions(blocks[first]), levels)

    @property
    def ends(self) -> Ints:
        return np.cumsum(1 << 2 * self.levels)

    def table(self) -> Columns:
        """A square's number is shift + column · side + row, on the lattice of its own scale."""
        side = 1 << self.levels
        shift = self.ends - side * (side + self.columns * side + self.rows)
        return {
            "block": (self.columns << self.depth) + self.rows,
            "scale": (side << self.depth).astype(np.float64),
            "side": side.astype(np.float64),
            "shift": shift.astype(np.float64),
        }

    def squares(self, numbers: Ints, points: Ints) -> Squares:
        block = np.repeat(np.arange(len(self.levels)), 1 << 2 * self.levels)[numbers]
        levels = self.levels[block]
        place = numbers - self.ends[block] + (1 << 2 * levels)
        columns = (self.columns[block] << levels) + (place >> levels)
        rows = (self.rows[block] << levels) + (place & (1 << levels) - 1)
        return Squares.at(columns, rows, self.depth + levels, points)


class SquareCounter:
    def __init__(self, raw: RawPoints, grid_depth: int) -> None:
        self._raw, self._grid_depth = raw, min(grid_depth, MAX_DEPTH)

    @cached_property
    def _known(self) -> Squares:
        depth = self._grid_depth
        found = self._raw.fetch("block_counts", side=double(2**depth), blocks=4**depth)
        depths = np.full(len(found["block"]), depth)
        return Squares.at(*np.divmod(found["block"], 2**depth), depths, found["points"])

    def exact_counts(self, cut: Ints) -> Ints:
        """The points in each cell of a cut in Morton order."""
        starts, depths = quadtree.starts(cut), quadtree.depths(cut)
        ends = starts + (1 << 2 * (MAX_DEPTH - depths))
        if not np.array_equal(np.append(0, ends), np.append(starts, 4**MAX_DEPTH)):
            raise AssertionError("The cells do not tile the square")
        if self._raw.ordered:
            return self._raw.ordered.counts_from(starts)
        while True:
            holders = np.searchsorted(ends, self._known.starts, side="right")
            divided = self._known.depths < depths[holders]
            if not divided.any():
                return np.bincount(holders, self._known.points, len(cut)).astype(np.int64)
            self._count_again(divided, cut, starts)

    def _count_again(self, divided: Bools, cut: Ints, starts: Ints) -> None:
        """Replace all squares in the blocks of the `divided` ones by squares finer than blocks."""
        depth = int(self._known.depths[divided].min())
        to_block = 2 * (MAX_DEPTH - depth)
        blocks = self._known.starts >> to_block
        wanted = blocks[divided]
        cells = cut[_among(starts >> to_block, wanted)]
        zoom = Zoom.resolving(cells, depth, SQUARES_PER_CELL * len(cut) + SPARE_SQUARES)
        found = self._raw.fetch(
            "square_counts", {"zoomed": zoom.table()}, grid=double(2**depth), squares=zoom.ends[-1]
        )
        new = zoom.squares(found["square"], found["points"])
        self._known = self._known.replacing(_among(blocks, wanted), new)


def _among(numbers: Ints, ascending: Ints) -> Bools:
    """As `np.isin`, but with no sorting."""
    return np.asarray(ascending.take(np.searchsorted(ascending, numbers), mode="clip") == numbers)
