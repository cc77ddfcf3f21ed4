"""Noisy cells and totals of one table, which has a row for each value of its first key.

Each argument is for one row of data, which adds `unit` to one cell. Loss is linear in that amount.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.counts import tuning
from dpsql.counts.measure.raw import RawPlaced
from dpsql.db.statements import statement
from dpsql.privacy.accountant import Accountant
from dpsql.privacy.gradual import GradualNoise
from dpsql.privacy.noisy import NoisyCounts
from dpsql.privacy.people import UNIT
from dpsql.privacy.sealed import Raw

_FIRST_STEP = "totals of the first key"
_CELLS_STEP = "cells, and finer totals"


@dataclass(frozen=True)
class RawTable(Raw):
    exact: Ints
    outside: Ints
    unit: int
    heavy: "RawTable | None" = None

    def laplace(self, step: str, exact: Ints, epsilon: Fraction) -> NoisyCounts:
        return self.accountant.laplace(step, exact, epsilon, self.unit, unit=self.unit)


@dataclass(frozen=True)
class RawRows(Raw):
    """A table whose totals and cells are paid for, and are yet to be read."""

    table: RawTable
    totals: GradualNoise
    epsilon_unit: Fraction


def count_rows(raw: RawPlaced) -> RawTable:
    assert raw.counted is not None
    return _table(raw, raw.accountant, raw.counted["cell"], raw.counted["weight"], 1)


def count_people(raw: RawPlaced, light_cap: int, cap: int) -> RawTable:
    """A table for people with few rows, which carries one for those with many: see `heavy_table`.

    A person's weights depend on their own rows alone. They fill a part a of the light table's cap,
    and at most 1 − a of the heavy one's. Each table pays for its cap, so the person loses at most
    a · ε in the first and (1 − a) · ε in the second: both may spend all that is left.
    """
    caps = {"light": light_cap, "heavy": cap}
    found = raw.snapshot.fetch(
        statement("counts/weighted_counts", visits=raw.visits, unit=UNIT, **caps)
    )
    twin = Accountant(raw.accountant.remaining).per_row(cap)
    light = _table(raw, raw.accountant.per_row(light_cap), found["cell"], found["light"], UNIT)
    return replace(light, heavy=_table(raw, twin, found["cell"], found["heavy"], UNIT))


def heavy_table(raw: RawTable) -> RawTable:
    assert raw.heavy is not None
    return raw.heavy


def _table(
    raw: RawPlaced, accountant: Accountant, cells: Ints, weights: Ints, unit: int
) -> RawTable:
    """Every cell of the public layout, empty ones too. Cell -1 is outside it."""
    exact = np.zeros(math.prod(raw.shape) + 1, np.int64)
    exact[cells] = weights
    return RawTable(
        raw.snapshot, accountant, exact[:-1].reshape(raw.shape[0], -1), exact[-1:], unit
    )


def left_out(raw: RawTable) -> NoisyCounts:
    """Sensitivity 1, on rows that are in no cell. They are all that no other step reads."""
    return raw.accountant.laplace_aside("rows left out", raw.outside, raw.unit)


def all_cells(raw: RawTable, epsilon: Fraction) -> NoisyCounts:
    """Sensitivity 1: a row is in one cell."""
    return raw.laplace("cells", raw.exact.ravel(), epsilon)


def other_totals(raw: RawTable, epsilon: Fraction) -> NoisyCounts:
    """Sensitivity 1: a row is in one combination of the other keys."""
    return raw.laplace("totals of the other keys", raw.exact.sum(axis=0), epsilon)


def start_rows(raw: RawTable) -> RawRows:
    """Pay all that is left, in units of which each row of the table gets the same number.

    A row of data changes one total and one cell, both in one row of the table. That total's highest
    level costs the units of the rounds that it was in, and that cell's noise the units of all other
    rounds and a few more. So they cost the same together, however noisy values divide them.
    """
    epsilon_unit = raw.accountant.remaining / tuning.UNITS
    raw.accountant.spend(_FIRST_STEP, epsilon_unit * tuning.ROUND_UNITS[0], 1)
    raw.accountant.spend(_CELLS_STEP, raw.accountant.remaining, 1)
    paid = epsilon_unit * sum(tuning.ROUND_UNITS)
    totals = GradualNoise(Accountant(paid), paid, tuning.ROUND_UNITS, raw.unit)
    return RawRows(raw.snapshot, raw.accountant, raw, totals, epsilon_unit)


def first_totals(raw: RawRows) -> NoisyCounts:
    sums = raw.table.exact.sum(axis=1)
    return raw.totals.reveal(_FIRST_STEP, np.arange(len(sums)), sums)


def finish_rows(raw: RawRows, first: NoisyCounts, rounds: Ints) -> list[NoisyCounts]:
    """The totals, each after its number of further `rounds`, and the cells.

    It uses up the rounds, so it raises if it is called again, or before `first_totals`.
    """
    exact, unit = raw.table.exact, raw.table.unit
    sums, totals, total_scales = exact.sum(axis=1), first.values.copy(), first.scales.copy()
    units_left = np.full(len(exact), tuning.UNITS - tuning.ROUND_UNITS[0])
    for number, units in enumerate(tuning.ROUND_UNITS[1:]):
        rows = np.flatnonzero(rounds > number)
        found = raw.totals.reveal(_CELLS_STEP, rows, sums[rows])
        totals[rows], total_scales[rows] = found.values, found.scales
        units_left[rows] -= units
    if raw.totals.rounds_left:
        raise AssertionError("The first totals were not read")
    cells, scales = np.empty(exact.shape), np.empty(len(exact))
    for units in np.unique(units_left).tolist():
        rows, paid = np.flatnonzero(units_left == units), raw.epsilon_unit * units
        found = Accountant(paid).laplace(_CELLS_STEP, exact[rows].ravel(), paid, unit, unit=unit)
        cells[rows], scales[rows] = found.values.reshape(len(rows), -1), found.scales[0]
    return [
        NoisyCounts(_FIRST_STEP, totals, total_scales, 1 / unit),
        NoisyCounts("cells", cells.ravel(), np.repeat(scales, exact.shape[1]), 1 / unit),
    ]
