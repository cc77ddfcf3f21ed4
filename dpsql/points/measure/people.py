"""Bounding what one person adds."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.points.estimate.cap import BINS, CAP_STEP
from dpsql.points.measure.raw import RawPoints
from dpsql.readings import Reading


def people_by_rows(raw: RawPoints, epsilon: Fraction) -> Reading:
    """People by ⌊log₂ usable rows⌋, with all above the last bin counted in it.

    Sensitivity 1: a person is in at most one bin, however many rows they have.
    """
    found = raw.fetch("people_by_rows")
    edges = 2 ** np.arange(BINS)
    bins = np.searchsorted(edges, found["usable_rows"], side="right")
    exact = np.zeros(BINS + 1, np.int64)
    np.add.at(exact, bins, found["people"])
    return raw.meter.laplace(CAP_STEP, exact[1:], epsilon, 1, keys=(edges,))


def keep_at_most(raw: RawPoints, max_points: int) -> RawPoints:
    """One sample for all later steps, with a meter that pays for `max_points` rows at once.

    Which of a person's rows stay depends on their own rows and tickets only. So neighbouring
    inputs give samples that differ by at most `max_points` rows, and a mechanism that is
    (ε / max_points)-private for one row is ε-private for the person.
    """
    with raw.snapshot.lottery() as ticket:
        query = raw.query(
            "sample", ticket=ticket, max_points=max_points, same_as=raw.snapshot.same_as
        )
        raw.snapshot.keep("raw_sample", query)
    return replace(raw, rows="raw_sample", meter=raw.meter.per_row(max_points))
