"""Sums, means and quantiles from a table of slots, with confidence intervals.

The estimates use the shrunken weights. An interval uses only the unbiased readings of its own
figure, so it holds whatever the other cells are like, and is then widened to hold the estimate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpsql.arrays import Bools, Floats
from dpsql.counts import tuning
from dpsql.counts.estimate.intervals import deviations
from dpsql.counts.estimate.least_squares import TINY
from dpsql.counts.estimate.values.survey import SHARPEST_TILT
from dpsql.counts.estimate.values.weights import SlotTable, one_further, suspicion
from dpsql.counts.roll_ups import RollUp

Figure = tuple[Floats, Floats, Floats]  # These are the estimates, and their lower and upper limits.


@dataclass(frozen=True)
class Rolled:
    """A table summed to some totals. Arrays have a row for each figure."""

    table: SlotTable
    roll_up: RollUp
    confidence: float
    rounding: float  # A value's weights are rounded by at most this share of them.

    def _summed(self, by_slot: Floats | Bools) -> Floats:
        return self.roll_up.sum(by_slot).reshape(math.prod(self.roll_up.shape), -1)

    @cached_property
    def _estimates(self) -> Floats:
        return self._summed(self.table.estimates)

    @cached_property
    def _cells(self) -> Floats:
        """This column has the number of cells in each figure."""
        return self._summed(np.ones((*self.table.counts.shape, 1)))

    @cached_property
    def _readings(self) -> list[tuple[Floats, Floats]]:
        """Give the slots' readings and their margins squared, which are 0 for a slot left out.

        An interval must hold in both of two views. The first has the slots that are believed. The
        second adds those that the figure's own reading hints at. Neither alone would do, since a
        hint may be noise that was picked for being high. Each goes one slot past its evidence.
        """
        table, (values, variance) = self.table, self.table.reading
        believed = table.covered | one_further(table.stands_out)
        first = self._summed(values * believed), self._summed(believed)
        is_hinted = (
            self._summed(table.loads * ~believed) > suspicion(table.slots) * self._cells**0.5
        )
        extra = one_further(is_hinted) & (first[1] < self._cells)
        second = (
            np.where(extra, self._summed(values), first[0]),
            np.where(extra, self._cells, first[1]),
        )
        squared = deviations(self.confidence) ** 2 * variance
        return [(weights, cells * squared) for weights, cells in (first, second)]

    @cached_property
    def _unseen(self) -> list[tuple[float, float]]:
        """Give the first knot past the covered ones at each end, and the share it may have unseen.

        A thin tail can be too faint in any one cell, and yet move the totals.
        """
        table, (values, variance) = self.table, self.table.reading
        first, last = np.flatnonzero(table.covered)[[0, -1]]
        margin = deviations(self.confidence) * math.sqrt(variance * table.counts.size)
        rows = max(table.estimates.sum(), TINY)
        past = [slot for slot in (first - 1, last + 1) if 0 <= slot < len(table.slots)]
        seen = (values * ~table.stands_out).reshape(-1, len(table.slots)).sum(axis=0)
        return [(table.slots.points[slot], (max(seen[slot], 0) + margin) / rows) for slot in past]

    def _allowance(self, centre: Floats) -> tuple[Floats, Floats]:
        """Return how far below and above `centre` the unseen tails could move a mean."""
        moves = np.array([0 * centre, *((knot - centre) * share for knot, share in self._unseen)])
        return moves.min(axis=0), moves.max(axis=0)

    def _knot_range(self, margins: Floats) -> tuple[Floats, Floats]:
        knots = np.where(margins > 0, self.table.slots.points, np.nan)
        return np.nanmin(knots, axis=1), np.nanmax(knots, axis=1)

    def sum(self) -> Figure:
        knots, rows = self.table.slots.points, self._estimates.sum(axis=1).clip(0)
        by_cell = self.table.estimates @ knots
        believed = self.table.covered | self.table.stands_out
        by_cell = np.where((believed & (knots < 0)).any(axis=-1), by_cell, by_cell.clip(0))
        below, above = self._allowance(np.zeros(len(rows)))
        lows, highs = [], []
        for weights, margins in self._readings:
            reach = np.sqrt(margins @ knots**2) + self.rounding * (abs(weights) @ abs(knots))
            floor = np.where(self._knot_range(margins)[0] < 0, -np.inf, 0)
            lows.append(np.maximum(weights @ knots - reach + below * rows, floor))
            highs.append(weights @ knots + reach + above * rows)
        return _holding(self._summed(by_cell[..., None])[:, 0], lows, highs)

    def mean(self) -> Figure:
        """Invert the test that Σ (knot − mean) × weight is 0, as for any ratio (Fieller 1954)."""
        knots = self.table.slots.points
        least, most = self._knot_range(self._readings[0][1])
        estimate = self._estimates @ knots / self._estimates.sum(axis=1).clip(TINY)
        estimate = np.clip(estimate, least, most)
        offsets = knots - estimate[:, None]
        below, above = self._allowance(estimate)
        lows, highs = [], []
        for weights, margins in self._readings:
            rows, moment = weights.sum(axis=1), (weights * offsets).sum(axis=1)
            # The interval is where a·x² − 2b·x + c ≤ 0, for a mean at x from the estimate.
            a = rows**2 - margins.sum(axis=1)
            b = rows * moment - (margins * offsets).sum(axis=1)
            c = moment**2 - (margins * offsets**2).sum(axis=1)
            is_bounded = (a > 0) & (rows > 0)
            a = np.where(is_bounded, a, 1)
            least, most = self._knot_range(margins)
            reach = np.sqrt(np.maximum(b**2 - a * c, 0)) / a + self.rounding * (most - least)
            reach = np.where(is_bounded, reach, np.inf)
            lows.append(np.maximum(estimate + b / a - reach + below, least))
            highs.append(np.minimum(estimate + b / a + reach + above, most))
        return self._where_measured(_holding(estimate, lows, highs))

    def quantiles(self, shares: Sequence[float]) -> list[Figure]:
        """Interpolate between the two nearest rows, as SQL's quantile_cont does."""
        weights, figures = _ascending(self._estimates), []
        rows = np.maximum(np.rint(weights.sum(axis=1)), 1)
        for share in shares:
            before, part = np.divmod(share * (rows - 1), 1)
            lower, upper = (self._value_at(weights, (before + n) / rows) for n in (0.5, 1.5))
            limits = [self._quantile_limits(share, *reading) for reading in self._readings]
            figure = _holding(lower + part * (upper - lower), *zip(*limits, strict=True))
            figures.append(self._where_measured(figure))
        return figures

    def _value_at(self, weights: Floats, shares: Floats) -> Floats:
        """Find the bin that has this share of a figure's rows below it, and a place in that bin.

        Within a bin, values lie as they do overall, but tilted as the bins beside it suggest.
        """
        slots, figures = self.table.slots, np.arange(len(weights))
        running = np.cumsum(weights, axis=1)
        wanted = np.minimum(shares, 1 - 1e-12) * running[:, -1]
        bins = np.minimum((running <= wanted[:, None]).sum(axis=1), len(slots) - 1)
        part = 1 - (running[figures, bins] - wanted) / weights[figures, bins].clip(TINY)
        ranks = slots.distribution.ranks(slots.points)
        widths, middles = np.diff(ranks), (ranks[:-1] + ranks[1:]) / 2
        left, right = (np.clip(bins + n, slots.core.start, slots.core.stop - 1) for n in (-1, 1))
        # Adding the noise of one reading keeps it from tilting the bins of a small figure.
        noise = np.sqrt(self.table.reading.variance * self._cells[:, 0]) * np.count_nonzero(widths)
        densities = [weights[figures, n] / (widths[n] + TINY) + noise + TINY for n in (left, right)]
        slope = np.log(densities[1] / densities[0]) / (middles[right] - middles[left] + TINY)
        tilt = np.clip(slope * widths[bins], -SHARPEST_TILT, SHARPEST_TILT) + TINY**2
        part = np.log1p(part.clip(0, 1) * np.expm1(tilt)) / tilt
        low, high = slots.points[bins], slots.points[bins + 1]
        as_overall = slots.distribution.quantiles(ranks[bins] + part * widths[bins])
        values = np.where(widths[bins] > 0, as_overall.clip(low, high), low + part * (high - low))
        return np.rint(values) + 0.0 if slots.distribution.is_whole else values

    def _quantile_limits(
        self, share: float, weights: Floats, margins: Floats
    ) -> tuple[Floats, Floats]:
        """Test the edges from the outside in, up to the first that could be on the other side.

        Only that first edge can then be misjudged, so the many tests need no correction.
        """
        rows, noise = (
            np.pad(np.cumsum(each, axis=1), [(0, 0), (1, 0)]) for each in (weights, margins)
        )
        excess = rows - share * rows[:, -1:]
        reach = np.sqrt((1 - share) ** 2 * noise + share**2 * (noise[:, -1:] - noise).clip(0))
        # The quantile lies between two rows, and these terms put both on one side of the edge.
        is_below, is_above = excess + reach < -share, excess - reach > 1 - share
        edges = np.arange(rows.shape[1])
        first = np.argmax(margins > 0, axis=1)[:, None]
        last = edges[-1] - np.argmax(margins[:, ::-1] > 0, axis=1)[:, None]
        is_below, is_above = (
            (is_below & (edges < last)) | (edges <= first),
            (is_above & (edges > first)) | (edges >= last),
        )
        points = self.table.slots.points
        if self.table.slots.distribution.is_whole:
            points = np.where(points == -0.5, 0.0, points)
        return points[np.argmin(is_below, axis=1) - 1], points[
            -np.argmin(is_above[:, ::-1], axis=1)
        ]

    def _where_measured(self, figure: Figure) -> Figure:
        """Blank the estimates of too few rows, which would come from the model alone.

        Their intervals hold all the same, so they stay unless there is evidently no row at all.
        """
        estimate, low, high = figure
        evidence = self._summed(self.table.evidence[..., None])[:, 0]
        rows = self._estimates.sum(axis=1)
        is_measured = (evidence > tuning.LEAST_EVIDENCE * np.sqrt(self._cells[:, 0])) & (rows > 0.5)
        is_empty = (rows <= 0.5) & (self._readings[0][1].sum(axis=1) < 0.5**2)
        low, high = np.where(is_empty, np.nan, [low, high])
        return np.where(is_measured, estimate, np.nan), low, high


def _ascending(weights: Floats) -> Floats:
    """Return weights that are not negative, with running sums midway between the two envelopes."""
    running = np.pad(np.cumsum(weights, axis=1), [(0, 0), (1, 0)])
    running = np.clip(running, 0, running[:, -1:].clip(0))
    from_above = np.minimum.accumulate(running[:, ::-1], axis=1)[:, ::-1]
    return np.diff((np.maximum.accumulate(running, axis=1) + from_above) / 2, axis=1)


def _holding(estimate: Floats, lows: Sequence[Floats], highs: Sequence[Floats]) -> Figure:
    return estimate, np.min([estimate, *lows], axis=0), np.max([estimate, *highs], axis=0)
