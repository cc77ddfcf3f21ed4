"""The steps that a release has only with `--person`."""

import math
from fractions import Fraction

import numpy as np
import pyarrow as pa

from dpsql.counts import measure, tuning
from dpsql.counts.domain import Domain, joint_name
from dpsql.counts.estimate import plan
from dpsql.counts.estimate.contributions import Contributions
from dpsql.counts.estimate.intervals import Estimate
from dpsql.counts.layout import Key
from dpsql.counts.methods.table import measure_table
from dpsql.counts.options import Options
from dpsql.counts.roll_ups import RollUp
from dpsql.inference.activity import Activity, sizes_around


def measure_activity(
    placed: measure.Placed, options: Options, first: Fraction, most: Fraction
) -> Activity:
    """Measure the histogram of people by their rows, at the epsilon `first` or up to `most` in all.

    The number of people who can go unseen is in proportion to the noise. Where it would be a large
    part of them all, the histogram is measured again with less noise.
    """
    sizes = sizes_around(options.max_points or 1)
    histogram = measure.people_by_rows(placed, sizes, first, options.people)
    people = max(round(histogram.values.sum()), 1)
    second = min(Fraction(tuning.PEOPLE_PER_NOISE, people), most - first)
    if second > first:
        histogram = measure.people_by_rows(placed, sizes, second, options.people)
    return Activity.of(histogram)


def distinct_totals(
    placed: measure.Placed, layout: Domain, people: Contributions, spare: Fraction, units: str
) -> dict[RollUp, Estimate]:
    """Count distinct people in each of the totals. These are new tables, and not sums of cells.

    Nobody has more values of a key than they have cells, so the cells' bound serves here too. Few
    come near it, so what may lie beyond it only widens the confidence intervals.
    """
    keys = layout.keys
    epsilons = plan.zone_shares(keys, layout.zone_totals, spare)
    wanted = {each.axes: each for each in dict.fromkeys(layout.key_totals) if each != layout.cells}
    for axes, epsilon in plan.divide(spare - sum(epsilons.values()), list(wanted)).items():
        epsilons[wanted[axes]] = epsilon
    estimates = {}
    for roll_up, epsilon in epsilons.items():
        by = [Key(key.name, pa.nulls(size)) for key, size in zip(keys, roll_up.shape, strict=True)]
        for axis in roll_up.axes[bool(roll_up.level) :]:  # These keep their related values.
            by[axis] = keys[axis]
        bounded = people.within(math.prod(roll_up.shape))._replace(excess=0.0)
        visits = measure.group_by_person(placed, roll_up.axes, True, roll_up.parts)
        table = measure.count_in_tiers(visits, np.array(bounded.bounds))
        names = joint_name([key.name for key in roll_up.keys(keys)])
        step = f"distinct {units} by {names}" if names else f"all distinct {units}"
        estimates[roll_up] = measure_table(table, by, bounded, step, epsilon, epsilon)
    return estimates
