"""Noisy counts of the cells in cuts of a quadtree."""

from collections.abc import Callable

from dpsql.arrays import Ints
from dpsql.points.measure.raw import RawPoints
from dpsql.points.measure.squares import SquareCounter
from dpsql.privacy.gradual import GradualNoise
from dpsql.privacy.noisy import NoisyCounts

GRID_LEVELS = 9  # affects speed only: the first round's cells are no finer, however many rows


def cut_reader(raw: RawPoints, units: list[int], core_depth: float) -> Callable[..., NoisyCounts]:
    """Spends all that is left on one cut per round, in proportion to the rounds' `units`."""
    counter = SquareCounter(raw, round(core_depth) + GRID_LEVELS)
    noise = GradualNoise(raw.accountant, raw.accountant.remaining, units, raw.unit)

    def read(step: str, cut: Ints) -> NoisyCounts:
        """Sensitivity 1: the cut tiles the square, so a row is in exactly one of its cells."""
        return noise.reveal(step, cut, counter.exact_counts(cut))

    return read
