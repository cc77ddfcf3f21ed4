"""Noisy counts over a grid, and over groups of its cells."""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.db.statements import statement
from dpsql.points.estimate.grids import TwoLevelGrid
from dpsql.points.measure.raw import RawPoints
from dpsql.privacy.noisy import NoisyCounts


def cell_counts(raw: RawPoints, step: str, grid: TwoLevelGrid, epsilon: Fraction) -> NoisyCounts:
    """Sensitivity 1: the grid comes from noisy values, and a point is in one of its cells."""
    return raw.laplace(step, _exact_counts(raw, grid), epsilon)


def level_counts(
    raw: RawPoints, grid: TwoLevelGrid, levels: dict[str, Ints], epsilon_each: Fraction
) -> list[NoisyCounts]:
    """S4.1: a reading for each level, which is given as its step's name and a label per cell.

    Sensitivity 1 a level: the labels come from noisy values, and a point's cell has one label.
    """
    exact = _exact_counts(raw, grid)
    return [
        raw.laplace(step, np.bincount(labels, exact).astype(np.int64), epsilon_each)
        for step, labels in levels.items()
    ]


def _exact_counts(raw: RawPoints, grid: TwoLevelGrid) -> Ints:
    """A count for every cell, empty ones too."""
    coarse = np.arange(len(grid.splits))
    coarse_cells = {"coarse": coarse, "splits": grid.splits, "first_cell": grid.first_cells}
    fine_side = f"({grid.side} * splits)"
    found = raw.fetch(
        "grid_counts",
        {"coarse_cells": coarse_cells},
        side=grid.side,
        coarse_column=statement("points/grid_index", position="u", side=grid.side),
        coarse_row=statement("points/grid_index", position="v", side=grid.side),
        fine_column=statement("points/grid_index", position="u", side=fine_side),
        fine_row=statement("points/grid_index", position="v", side=fine_side),
    )
    counts = np.zeros(len(grid.coarse_of_cell), np.int64)
    counts[found["cell"]] = found["points"]
    return counts
