"""Names for the cells of a quadtree over the unit square.

The root is 1, and cell c has the children 4c to 4c + 3: left bottom, left top, right bottom, right
top. So a name is a 1 bit and then a Morton code, and sorted names run level by level.
A cut is a set of cells that tile the square.
"""

import numpy as np

from dpsql.arrays import Floats, Ints

ROOT = 1
MAX_DEPTH = 24  # names stay exact as floats

# Mask k keeps every other run of 2^k bits.
_MASKS = (
    0x5555555555555555,
    0x3333333333333333,
    0x0F0F0F0F0F0F0F0F,
    0x00FF00FF00FF00FF,
    0x0000FFFF0000FFFF,
    0x00000000FFFFFFFF,
)


def children(cells: Ints) -> Ints:
    return (4 * cells[:, None] + np.arange(4)).ravel()


def depths(cells: Ints) -> Ints:
    return (np.frexp(cells)[1].astype(np.int64) - 1) >> 1


def starts(cells: Ints) -> Ints:
    """The Morton code, at MAX_DEPTH, of each cell's lower left corner."""
    return (cells << 2 * (MAX_DEPTH - depths(cells))) - 4**MAX_DEPTH


def ends(cells: Ints) -> Ints:
    """The first Morton code after each cell."""
    return starts(cells) + (1 << 2 * (MAX_DEPTH - depths(cells)))


def morton_order(cells: Ints) -> Ints:
    return np.argsort(starts(cells), kind="stable")


def morton_codes(columns: Ints, rows: Ints) -> Ints:
    return _spread(columns) << 1 | _spread(rows)


def positions(cells: Ints) -> tuple[Ints, Ints]:
    """Each cell's column and row among the cells of its depth."""
    codes = cells - (1 << 2 * depths(cells))
    return _gather(codes >> 1), _gather(codes)


def boxes(cells: Ints) -> Floats:
    """Rows (xmin, ymin, xmax, ymax)."""
    columns, rows = positions(cells)
    side = 1 / (1 << depths(cells))
    return np.column_stack([columns * side, rows * side, (columns + 1) * side, (rows + 1) * side])


def _spread(numbers: Ints) -> Ints:
    for k in reversed(range(5)):
        numbers = (numbers | numbers << 2**k) & _MASKS[k]
    return numbers


def _gather(codes: Ints) -> Ints:
    codes = codes & _MASKS[0]
    for k in range(5):
        codes |= codes >> 2**k
        codes &= _MASKS[k + 1]
    return codes
