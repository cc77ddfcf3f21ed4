"""Noisy counts of the cells in cuts of a quadtree."""

from dpsql.arrays import Ints
from dpsql.points.measure.raw import RawPoints
from dpsql.points.measure.squares import SquareCounter
from dpsql.privacy.ladder import Ladder
from dpsql.readings import Reading

GRID_LEVELS = 9  # affects speed only: the first round's cells are no finer, however many rows


class CutReader:
    """Spends all that is left on one cut per round, in proportion to the rounds' `units`."""

    def __init__(self, raw: RawPoints, units: list[int], core_depth: float) -> None:
        self._counter = SquareCounter(raw, round(core_depth) + GRID_LEVELS)
        self._ladder = Ladder(raw.meter, raw.meter.remaining, units, raw.unit)

    def read(self, step: str, cut: Ints) -> Reading:
        """Sensitivity 1: the cut tiles the square, so a row is in exactly one of its cells."""
        return self._ladder.climb(step, cut, self._counter.exact_counts(cut))
