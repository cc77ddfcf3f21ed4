"""Controlled rounding: each value goes to its floor or its ceiling, and the sums are kept.

Exports of one release must agree whenever they were made, so the results must not change.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Bools, Floats, Ints

_ONE = 2**32  # Fractions are fixed-point numbers, so that their sums are exact.
_TOTAL_WEIGHT = 16  # A larger weight rounds the marginals more closely, and the cells less so.
_PRICINGS = 4  # More rounds of adjusting rows and columns take time, and leave less to repair.
# The repair first changes only cells this near to a tie, which keeps its flow network small.
_BANDS = (0.01, 0.1, 1, np.inf)


def round_tree(values: Floats, parents: list[Ints]) -> list[Ints]:
    """Round a tree's leaves, and return them and each level above. `parents` links the levels."""
    parents = [*parents, np.zeros(parents[-1].max() + 1 if parents else len(values), int)]
    floors, fractions = _split(values)
    levels = [(floors, fractions)]
    for parent in parents:
        levels.append((sums(parent, levels[-1][0]), sums(parent, levels[-1][1])))
    shares = _nearest(levels.pop()[1])
    rounded: list[Ints] = []
    for (floors, fractions), parent in zip(levels[::-1], parents[::-1], strict=True):
        shares = _by_largest_remainder(fractions, parent, shares)
        rounded.insert(0, floors + shares)
    return rounded


def round_table(values: Floats) -> Ints:
    """Round a table so that its marginals over the two longest axes each move by less than 1.

    With more axes that cannot always be had, and the others come as near as those two allow.
    """
    if values.ndim == 1:
        return round_tree(values, [])[0]
    axes = np.argsort([-size for size in values.shape], kind="stable")
    return _round_in_order(values, axes, lambda table: _round_matrix(table, None))


def round_in_zones(values: Floats, levels: list[Ints], second: int | None) -> Ints:
    """Round a table of regions, and keep the sums of larger zones, alone and by the `second` axis.

    The regions are the first axis, and each of the `levels` gives their zones. The coarsest level
    is rounded first, and each of its zones then divides its sums among the next level's zones.
    """
    if values.ndim == 1:
        return round_in_zones(values[:, None], levels, None)[:, 0]
    others = sorted(range(1, values.ndim), key=lambda axis: (axis != second, -values.shape[axis]))
    ordered = sorted(levels, key=lambda zones: zones.max())
    return _round_in_order(
        values, np.array([0, *others]), lambda table: _round_nested(table, ordered, None)
    )


def _round_in_order(values: Floats, axes: Ints, round_first_two: Callable[[Ints], Ints]) -> Ints:
    """Round the marginal over the first two `axes`, and divide it along each further one."""
    floors, fractions = _split(values.transpose(axes))
    shares = round_first_two(fractions.sum(tuple(range(2, values.ndim))))
    for axis in range(2, values.ndim):
        size = fractions.shape[axis]
        table = fractions.sum(tuple(range(axis + 1, values.ndim))).reshape(-1, size)
        shares = _round_matrix(table, shares.ravel())
    return (floors + shares.reshape(floors.shape)).transpose(np.argsort(axes))


def _round_nested(table: Ints, levels: list[Ints], column_totals: Ints | None) -> Ints:
    """Round a matrix whose rows lie in the zones of `levels`, to any given sums of its columns."""
    if not levels:
        return _round_matrix(table.T, column_totals).T
    order = np.argsort(levels[0], kind="stable")
    zones = np.split(order, np.flatnonzero(np.diff(levels[0][order])) + 1)
    by_zone = _round_nested(np.array([table[rows].sum(0) for rows in zones]), [], column_totals)
    rounded = np.empty_like(table)
    for rows, totals in zip(zones, by_zone, strict=True):
        rounded[rows] = _round_nested(table[rows], [level[rows] for level in levels[1:]], totals)
    return rounded


def sums(groups: Ints, values: Ints) -> Ints:
    found = np.zeros(groups.max(initial=0) + 1, np.int64)
    np.add.at(found, groups, values)
    return found


def _split(values: Floats) -> tuple[Ints, Ints]:
    floors = np.floor(values)
    return floors.astype(np.int64), np.rint((values - floors) * _ONE).astype(np.int64)


def _nearest(fractions: Any) -> Any:
    return (fractions + _ONE // 2) // _ONE


def _by_largest_remainder(fractions: Ints, parent: Ints, totals: Ints) -> Ints:
    whole, rest = np.divmod(fractions, _ONE)
    order = np.lexsort((-rest, parent))
    groups = parent[order]
    rank = np.arange(len(order)) - np.searchsorted(groups, groups)
    whole[order] += rank < (totals - sums(parent, whole))[groups]
    return whole


def _round_matrix(table: Ints, row_totals: Ints | None) -> Ints:
    """Round a matrix. An extra row and column take up the slack, so that every sum is whole."""
    total = _nearest(table.sum()) if row_totals is None else row_totals.sum()
    padded = np.pad(table, (0, 1))
    padded[-1, :-1] = -table.sum(0) % _ONE
    if row_totals is None:
        padded[:-1, -1] = -table.sum(1) % _ONE
        row_totals = padded[:-1].sum(1) // _ONE
    column_totals = padded[:, :-1].sum(0) // _ONE
    rows = np.append(row_totals, column_totals.sum() - total)
    columns = np.append(column_totals, row_totals.sum() - total)
    whole, rest = np.divmod(padded, _ONE, out=(padded, np.empty_like(padded)))
    scores = np.where(rest > 0, rest / _ONE - 0.5, -np.inf).astype(np.float32)
    del rest
    scores[-1] *= _TOTAL_WEIGHT
    scores[:, -1] *= _TOTAL_WEIGHT
    whole += _choose(scores, rows - whole.sum(1), columns - whole.sum(0))
    return whole[:-1, :-1]


def _choose(scores: NDArray[Any], rows: Ints, columns: Ints) -> Bools:
    """Choose high-scoring cells to round up: so many in each row, and if possible each column."""
    for _ in range(_PRICINGS):
        scores -= _cutoffs(scores.T, columns)
        scores -= _cutoffs(scores, rows)[:, None]
    chosen = np.empty(scores.shape, bool)
    order = np.argsort(-scores, axis=1, kind="stable")
    np.put_along_axis(chosen, order, np.arange(scores.shape[1]) < rows[:, None], axis=1)
    del order
    for band in _BANDS:
        if (surplus := chosen.sum(0) - columns).any():
            _pass_on(chosen, np.abs(scores) < band, surplus)
    return chosen


def _cutoffs(scores: NDArray[Any], wanted: Ints) -> NDArray[Any]:
    """Return, for each row, a score that `wanted` of its cells exceed."""
    ranked, size = np.sort(scores, axis=1), scores.shape[1]
    places = np.clip(size - wanted[:, None] - [1, 0], 0, size - 1)
    below, above = np.take_along_axis(ranked, places, axis=1).T
    above = np.where(np.isfinite(above), above, 0)
    return (np.where(np.isfinite(below), below, above - 1) + above + (wanted == 0)) / 2


def _pass_on(chosen: Bools, free: Bools, surplus: Ints) -> None:
    """Move choices from columns with too many to those with too few, by a maximum flow."""
    from scipy.sparse import csgraph, csr_array  # It is slow to import.

    width = chosen.shape[1]
    source, sink = sum(chosen.shape), sum(chosen.shape) + 1
    row, column = (each.astype(np.int32) for each in np.nonzero(free))
    taken, every = chosen[row, column], np.arange(width, dtype=np.int32)
    starts = np.append(np.where(taken, column, row + width), np.where(surplus > 0, source, every))
    ends = np.append(np.where(taken, row + width, column), np.where(surplus > 0, every, sink))
    room = np.append(np.ones(len(row), np.int32), np.abs(surplus).astype(np.int32))
    network = csr_array((room, (starts, ends)), shape=(sink + 1, sink + 1))
    flow = csgraph.maximum_flow(network, source, sink).flow.tocoo()
    low, high = np.sort([flow.row[flow.data > 0], flow.col[flow.data > 0]], axis=0)
    chosen[high[high < source] - width, low[high < source]] ^= True
