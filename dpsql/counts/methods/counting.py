"""The steps that measure the counts in a table of their own."""

from typing import NamedTuple

import numpy as np

from dpsql.counts import measure, tuning
from dpsql.counts.domain import Domain
from dpsql.counts.estimate.contributions import Contributions
from dpsql.counts.estimate.intervals import Estimate
from dpsql.counts.estimate.thresholded import ThresholdedCounts
from dpsql.counts.methods.people import distinct_totals, measure_activity
from dpsql.counts.methods.table import measure_table
from dpsql.counts.options import Options
from dpsql.counts.roll_ups import RollUp
from dpsql.privacy.noisy import NoisyCounts


class Counted(NamedTuple):
    """The estimated counts, and what the notes need to know of how they were measured."""

    table: Estimate | ThresholdedCounts
    left_out: NoisyCounts
    people: Contributions = Contributions()
    totals: dict[RollUp, Estimate] | None = None  # These totals are not sums of the table's cells.


def count_rows(rows: measure.Rows, layout: Domain) -> Counted:
    """Spend all the epsilon that remains on counts, where rows are protected."""
    table, epsilon = measure.count_rows(rows, layout), rows.accountant.remaining
    left_out = measure.left_out(table)  # From here on, only this table may be read.
    for_cells = epsilon * tuning.CELLS_SHARE
    estimate = measure_table(
        table, layout.keys, Contributions(), "cells", epsilon, for_cells, layout.zone_totals
    )
    return Counted(estimate, left_out)


def count_people(placed: measure.Placed, layout: Domain, options: Options) -> Counted:
    """Spend all the epsilon that remains on counts, of rows that are grouped by person."""
    budget, keys = placed.accountant, layout.keys
    totals, zone_totals = None, layout.zone_totals
    epsilon = budget.remaining
    for_cells = epsilon * tuning.CELLS_SHARE
    first, most = epsilon * tuning.HISTOGRAM_SHARE, (epsilon - for_cells) * 3 / 4
    activity = measure_activity(placed, options, first, most)
    people = Contributions.of(activity, options.max_points, float(epsilon))
    if options.distinct:
        people = people.within(layout.size)
        totals = distinct_totals(
            placed, layout, people, budget.remaining - for_cells, options.people
        )
        zone_totals = []  # They are among those totals.
    table = measure.count_in_tiers(placed, np.array(people.bounds))
    left_out = measure.left_out(table)  # From here on, only this table may be read.
    estimate = measure_table(table, keys, people, "cells", budget.remaining, for_cells, zone_totals)
    return Counted(estimate, left_out, people, totals)
