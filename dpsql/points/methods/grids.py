"""`logical-grid`, after patent CN112784297B, and `adaptive-grid`, which is its first step."""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.points import measure
from dpsql.points.cell_size import LeastCell
from dpsql.points.estimate import grids, merge
from dpsql.points.estimate.consistency import consistent_counts, spread_by_area
from dpsql.points.estimate.grids import TwoLevelGrid, coarse_side, fine_sides
from dpsql.points.tables import Hierarchy
from dpsql.privacy.noisy import NoisyCounts


def adaptive_grid(
    private: measure.Points, total: NoisyCounts, least: LeastCell | None = None
) -> Hierarchy:
    """S1 on the whole budget. Each cell is a leaf, and the upper levels only label them."""
    grid, cells = _divide_adaptively(private, total, private.accountant.remaining / 2, least)
    labels = merge.group_cells(grid.boxes, cells.counts)
    leaves = np.arange(len(cells.counts))
    return Hierarchy(grid.boxes, cells.counts, leaves, *labels, _describe(grid))


def logical_grid(
    private: measure.Points,
    total: NoisyCounts,
    least: LeastCell | None = None,
    *,
    sse_threshold: float | None = None,
    density_threshold: float | None = None,
) -> Hierarchy:
    """S1 to S4. The thresholds are θ, in squared counts, and Φ, in points per unit square."""
    grid, cells = _divide_adaptively(private, total, private.accountant.remaining / 4, least)
    if sse_threshold is None:
        # Two cells reach this when they differ by one standard deviation of their difference.
        sse_threshold = float(cells.variances.mean())
    grid_of_cell, domain_of_grid = _merge_logically(grid, cells, sse_threshold, density_threshold)
    rates = grids.contribution_rates(grid.boxes, grid.lattice_side)
    leaf_of_cell, grid_of_leaf = grids.split_into_leaves(grid_of_cell, rates)
    # S4: fresh noise on the true counts of all three levels, then consistent leaf counts.
    levels = {
        "domains": domain_of_grid[grid_of_cell],
        "logical grids": grid_of_cell,
        "leaves": leaf_of_cell,
    }
    epsilon_each = private.accountant.remaining / len(levels)
    readings = measure.level_counts(private, grid, levels, epsilon_each)
    leaf_counts = consistent_counts(total, readings, [domain_of_grid, grid_of_leaf])
    counts = spread_by_area(leaf_counts, leaf_of_cell, cells.areas)
    parameters = _describe(grid) | {"sse_threshold": sse_threshold}
    return Hierarchy(grid.boxes, counts, leaf_of_cell, grid_of_leaf, domain_of_grid, parameters)


def _divide_adaptively(
    private: measure.Points, total: NoisyCounts, epsilon_each: Fraction, least: LeastCell | None
) -> tuple[TwoLevelGrid, merge.Regions]:
    """S1: a coarse grid, finer cells where it is dense, and consistency between the two."""
    side = coarse_side(total.values.item(), float(epsilon_each))
    if least:
        side = int(min(side, least.parts(TwoLevelGrid.uniform(1).boxes).item()))
    even = TwoLevelGrid.uniform(side)
    coarse = measure.cell_counts(private, "coarse cells", even, epsilon_each)
    splits = fine_sides(coarse.values, float(epsilon_each))
    if least:
        splits = np.minimum(splits, least.parts(even.boxes)).astype(np.int64)
    grid = TwoLevelGrid(side, splits)
    fine = measure.cell_counts(private, "fine cells", grid, epsilon_each)
    counts = consistent_counts(total, [coarse, fine], [grid.coarse_of_cell], grid.nested_blocks())
    return grid, merge.Regions(counts, fine.variances, merge.box_areas(grid.boxes))


def _merge_logically(
    grid: TwoLevelGrid, cells: merge.Regions, sse_threshold: float, density_threshold: float | None
) -> tuple[Ints, Ints]:
    """S2: by squared error within coarse cells, by density across them, then into domains."""
    pairs = merge.adjacent_pairs(grid.boxes)
    within = np.equal(*grid.coarse_of_cell[pairs].T)
    region_of_cell = merge.merge_by_squared_error(cells.counts, pairs[within], sse_threshold)
    regions, across = cells.merged(region_of_cell), region_of_cell[pairs[~within]]
    grid_of_region = merge.merge_by_density(regions, across, density_threshold)
    domain_of_grid = merge.group_into_domains(regions.merged(grid_of_region), density_threshold)
    return grid_of_region[region_of_cell], domain_of_grid


def _describe(grid: TwoLevelGrid) -> dict[str, object]:
    return {"coarse_side": grid.side, "largest_fine_side": int(grid.splits.max())}
