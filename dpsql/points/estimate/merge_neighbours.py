"""Which cells of a tiling of the unit square touch."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.runtime.kernels import kernel

_STEPS = 1 << 31  # the finest lattice on which two coordinates fit into one int64


def adjacent_pairs(boxes: Floats) -> Ints:
    """Rows (a, b) of cells that share a stretch of edge. A shared corner is not enough."""
    xmin, ymin, xmax, ymax = ((boxes[:, side] * _STEPS).astype(np.int64) for side in range(4))
    return np.concatenate([_facing(xmin, xmax, ymin, ymax), _facing(ymin, ymax, xmin, xmax)])


def _facing(near: Ints, far: Ints, start: Ints, stop: Ints) -> Ints:
    """Pairs whose far and near sides overlap, found by laying all parallel lines end to end."""
    far_starts, near_starts = far * (_STEPS + 1) + start, near * (_STEPS + 1) + start
    orders = np.argsort(far_starts), np.argsort(near_starts)
    return _overlaps(far_starts, near_starts, stop - start, *orders)


@kernel()
def _overlaps(far: Ints, near: Ints, lengths: Ints, far_order: Ints, near_order: Ints) -> Ints:
    pairs = np.empty((2 * len(far), 2), np.int64)
    i = j = found = 0
    while i < len(far) and j < len(near):
        a, b = far_order[i], near_order[j]
        a_stop, b_stop = far[a] + lengths[a], near[b] + lengths[b]
        if max(far[a], near[b]) < min(a_stop, b_stop):
            pairs[found, 0], pairs[found, 1] = a, b
            found += 1
        if a_stop <= b_stop:
            i += 1
        else:
            j += 1
    return pairs[:found]
