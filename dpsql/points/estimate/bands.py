"""S3, logical splitting: logical grids into leaves, by how often queries cover their cells."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.points.tuning import grids as tuning


def contribution_rates(boxes: Floats, lattice_side: int) -> Floats:
    """S3.1: the share of the lattice's range queries that cover the unit at each box's centre.

    Of the M(M+1)/2 intervals on one axis, i(M-i+1) cover unit i.
    """
    units = np.floor((boxes[:, :2] + boxes[:, 2:]) / 2 * lattice_side) + 1
    shares = units * (lattice_side - units + 1) / (lattice_side * (lattice_side + 1) / 2)
    return np.asarray(shares[:, 0] * shares[:, 1])


def split_into_leaves(grid_of_cell: Ints, rates: Floats) -> tuple[Ints, Ints]:
    """S3.2: the leaf of each cell and the grid of each leaf. A leaf is one band of one grid."""
    bands = np.minimum((rates / rates.max() * tuning.BANDS).astype(np.int64), tuning.BANDS - 1)
    leaves, leaf_of_cell = np.unique(grid_of_cell * tuning.BANDS + bands, return_inverse=True)
    return leaf_of_cell, leaves // tuning.BANDS
