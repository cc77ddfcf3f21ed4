"""Contribution bounding, and the two statistics that read a person's rows without it."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.db.statements import double
from dpsql.places.box import Box
from dpsql.points.measure.counts import GRID_LEVELS, exact_grid_counts
from dpsql.points.measure.raw import RawPoints
from dpsql.points.measure.squares import SquareCounter
from dpsql.points.partitions import EXCESS_STEP, TwoLevelGrid
from dpsql.privacy.noisy import SIZES_STEP, NoisyCounts
from dpsql.privacy.people import UNIT, size_histogram


def people_by_rows(raw: RawPoints, sizes: Ints, epsilon: Fraction, units: str) -> NoisyCounts:
    """Count people by their number of usable rows.

    Neighbours: all rows of one person are added or removed.
    Statistic: `size_histogram` of each person's number of rows within the box.
    Sensitivity: 1, in L1.
    Proof: that number depends on the person's own rows, so `size_histogram`'s proof applies.
    Source: this project.
    """
    found = raw.fetch("people_by_rows")
    return size_histogram(raw.accountant, found, sizes, epsilon, SIZES_STEP.format(units))


def reserving(raw: RawPoints, epsilon: Fraction) -> RawPoints:
    """Return the same rows, on a budget that leaves `epsilon` unspent for a later step."""
    return replace(raw, accountant=raw.accountant.part(raw.accountant.remaining - epsilon))


def capped(raw: RawPoints, max_points: int) -> RawPoints:
    """Bound each person's contribution to K = `max_points`, and divide the budget ε by K.

    Neighbours: all rows of one person are added or removed.
    Stability: rows are added or removed whose weights are each at most 1, and sum to at most K.
    Proof: each of a person's n usable rows weighs min(1, K/n), and their other rows share what is
    left of K. Weights are rounded down to multiples of 1/UNIT, and depend on nobody else's rows.
    Rows with no person are dropped. The steps of `counts.py` together cost at most w·ε/K for a
    row of weight w, whatever other rows there are. Adding the person's rows one at a time, with
    their final weights, therefore costs at most Σ w·ε/K ≤ ε.
    """
    allowed = double(max_points * UNIT)
    query = raw.query("weighted", allowed=allowed, unit=UNIT, same_as=raw.snapshot.same_as)
    rows = "raw_weighted"
    if raw.read_once:
        rows = f"({query}) AS {rows}"
    else:
        raw.snapshot.keep(rows, query)
    return replace(raw, rows=rows, unit=UNIT, accountant=raw.accountant.per_row(max_points))


def excess_by_region(
    raw: RawPoints,
    cap: int,
    most: int,
    box: Box,
    layout: Ints | TwoLevelGrid,
    region_of_cell: Ints,
    epsilon: Fraction,
) -> NoisyCounts:
    """Count the rows over the cap in each region of `box`, and outside it. `raw` is not capped.

    Neighbours: all rows of one person are added or removed.
    Statistic: each usable row of a person who has n > cap of them weighs min(n − cap, most)/n,
    rounded down, and other rows weigh nothing. The weights are summed by region.
    Sensitivity: `most`, in L1.
    Proof: a weight depends on that person's rows alone, and their n weights add up to `most` at
    most. `layout`, a cut or a grid, tiles the box, and each of its cells has one region, so a row
    adds to exactly one sum. The step is paid from what `reserving` kept out of the map's budget,
    so it composes sequentially with all of the map's steps, `left_out` included.
    Source: this project.
    """
    bounds = {"cap": cap, "most": most, "unit": double(UNIT)}
    query = raw.query("over_cap", same_as=raw.snapshot.same_as, **bounds)
    usable = replace(raw, rows=f"({query}) AS raw_over_cap", unit=UNIT)
    boxed = usable if box == raw.box else usable.within(box)
    if isinstance(layout, TwoLevelGrid):
        cells = exact_grid_counts(boxed, layout)
    else:
        cells = SquareCounter(boxed, GRID_LEVELS).exact_counts(layout)
    outside = 0 if boxed is usable else usable.totals["inside"].item() - cells.sum()
    exact = np.append(np.bincount(region_of_cell, cells).astype(np.int64), outside)
    return raw.accountant.laplace(EXCESS_STEP, exact, epsilon, most * UNIT, unit=UNIT)
