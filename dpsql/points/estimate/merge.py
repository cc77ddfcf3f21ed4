"""S2, logical merging: cells into regions, regions into logical grids, grids into domains."""

from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.runtime.kernels import kernel

_SPARSE = 1 / 8  # of the mean density: all that is sparser makes one domain
_STEPS = 1 << 31  # the finest lattice on which two coordinates fit into one int64


@dataclass(frozen=True)
class Regions:
    """Noisy counts over disjoint parts of the unit square."""

    counts: Floats
    variances: Floats
    areas: Floats

    def merged(self, labels: Ints) -> "Regions":
        columns = self.counts, self.variances, self.areas
        return Regions(*(sum_by(labels, column) for column in columns))

    def density_ranges(self, threshold: float | None) -> tuple[Floats, Floats]:
        """Two regions are alike when their ranges meet.

        Their densities then differ by at most `threshold`, or without one, by about one standard
        deviation of the noise in that difference.
        """
        densities = self.counts / self.areas
        reach = np.sqrt(self.variances / 2) / self.areas if threshold is None else threshold / 2
        return densities - reach, densities + reach


def group_cells(boxes: Floats, counts: Floats) -> tuple[Ints, Ints]:
    """The logical grid of each cell and the domain of each grid, for counts that are smoothed.

    Such cells may be far smaller than their noise, so likeness is relative here: a domain is one
    doubling of density, and a logical grid is a connected piece of it.
    """
    sparse = _SPARSE * max(counts.sum(), 1)
    bands = np.floor(np.log2(1 + counts / box_areas(boxes) / sparse))
    grid_of_cell = _renumber(_join_while_ranges_meet(adjacent_pairs(boxes), bands, bands.copy()))
    band_of_grid = np.empty(grid_of_cell.max() + 1, np.int64)
    band_of_grid[grid_of_cell] = bands
    return grid_of_cell, _renumber(band_of_grid)


def merge_by_squared_error(counts: Floats, pairs: Ints, threshold: float) -> Ints:
    """S2.1.1: join pairs, closest counts first, while a region's Σ(count - mean)² ≤ threshold."""
    order = np.argsort(np.abs(counts[pairs[:, 0]] - counts[pairs[:, 1]]), kind="stable")
    return _renumber(_join_within_error(pairs[order], counts.astype(np.float64), float(threshold)))


def merge_by_density(regions: Regions, pairs: Ints, threshold: float | None = None) -> Ints:
    """S2.1.2: join pairs while every two members are alike, so a gentle slope cannot chain up."""
    return _renumber(_join_while_ranges_meet(pairs, *regions.density_ranges(threshold)))


def group_into_domains(grids: Regions, threshold: float | None = None) -> Ints:
    """S2.2: the fewest groups in which every two grids are alike, wherever they lie."""
    low, high = grids.density_ranges(threshold)
    order = np.argsort(high)
    levels = _piercing_levels(low[order], high[order])
    # Any level within a grid's range would do; the nearest keeps noisy grids among their like.
    return _renumber(np.searchsorted((levels[:-1] + levels[1:]) / 2, (low + high) / 2))


def box_areas(boxes: Floats) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def sum_by(labels: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(labels, values), np.float64)


def _renumber(labels: Ints) -> Ints:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


@kernel()
def _root(parents: Ints, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel()
def _roots(parents: Ints) -> Ints:
    for member in range(len(parents)):
        parents[member] = _root(parents, member)
    return parents


@kernel()
def _join_within_error(pairs: Ints, means: Floats, threshold: float) -> Ints:
    parents = np.arange(len(means))
    sizes, errors = np.ones(len(means)), np.zeros(len(means))
    for pair in range(len(pairs)):
        a, b = _root(parents, pairs[pair, 0]), _root(parents, pairs[pair, 1])
        size, gap = sizes[a] + sizes[b], means[b] - means[a]
        error = errors[a] + errors[b] + gap * gap * sizes[a] * sizes[b] / size
        if a != b and error <= threshold:
            means[a] += gap * sizes[b] / size
            parents[b], sizes[a], errors[a] = a, size, error
    return _roots(parents)


@kernel()
def _join_while_ranges_meet(pairs: Ints, low: Floats, high: Floats) -> Ints:
    parents = np.arange(len(low))
    for pair in range(len(pairs)):
        a, b = _root(parents, pairs[pair, 0]), _root(parents, pairs[pair, 1])
        shared_low, shared_high = max(low[a], low[b]), min(high[a], high[b])
        if shared_low <= shared_high:
            parents[b], low[a], high[a] = a, shared_low, shared_high
    return _roots(parents)


@kernel()
def _piercing_levels(low: Floats, high: Floats) -> Floats:
    """The fewest values such that each range holds one. The ranges are sorted by `high`."""
    levels = np.empty(len(low))
    found = 0
    for i in range(len(low)):
        if found == 0 or low[i] > levels[found - 1]:
            levels[found] = high[i]
            found += 1
    return levels[:found]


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
