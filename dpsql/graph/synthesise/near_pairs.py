"""Find the pairs of points that are near each other, on a grid of squares as wide as the reach."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.runtime.kernels import kernel


def pairs_within(points: Floats, reach: float) -> Ints:
    """Rows of two indices, each pair once."""
    if len(points) < 2:
        return np.zeros((0, 2), dtype=np.int64)
    row, column = ((points - points.min(axis=0)) / reach).astype(np.int64).T
    width = int(column.max()) + 2  # an empty square parts the end of a row from the next row
    squares = row * width + column
    order = np.argsort(squares)
    starts = np.append(0, np.cumsum(np.bincount(squares, minlength=squares.max() + width + 2)))
    grid = points[order], squares[order], starts, width, float(reach)
    pairs = np.empty((_scan(*grid, np.empty((0, 2), dtype=np.int64)), 2), dtype=np.int64)
    _scan(*grid, pairs)
    return order[pairs]


@kernel()
def _scan(
    points: Floats, squares: Ints, starts: Ints, width: int, reach: float, pairs: Ints
) -> int:
    """Count the pairs, and write as many as fit. Each point looks ahead in its row and the next."""
    count = 0
    for one in range(len(points)):
        for square in (squares[one], squares[one] + width):
            start = one + 1 if square == squares[one] else starts[square - 1]
            for other in range(start, starts[square + 2]):
                down, across = points[one, 0] - points[other, 0], points[one, 1] - points[other, 1]
                near = down * down + across * across <= reach * reach
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = one, other
                count += near
    return count
