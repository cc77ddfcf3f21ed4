"""Choose the cells of the weights' histogram, and estimate the ties in each."""

from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.losses import MOST_DOUBT
from dpsql.graph.estimate.tables import cell_weights, shrunk
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.primitives.weight_scale import (
    BIN_OF_ONE,
    BINS_PER_OCTAVE,
    GRAINS,
    LAST_OCTAVE,
    OCTAVES,
    octave_of,
)
from dpsql.graph.tuning import traits as tuning
from dpsql.privacy.noisy import NoisyCounts


@dataclass(frozen=True)
class WeightCells:
    """Cells are ascending runs of bins. A weight between two counts in the earlier one."""

    first_bins: Ints
    nearest: Floats  # This is each cell's weight nearest to zero.
    farthest: Floats
    grain: int

    @classmethod
    def of(cls, parts: dict[int, int], grain: int) -> "WeightCells":
        """Cut each octave into its number of `parts`, and keep those that a weight can lie in."""
        cells = [(0, 0.0, 0.0)] if 0 in parts else []
        for octave in parts.keys() - {0}:
            sign, width = np.sign(octave), BINS_PER_OCTAVE // parts[octave]
            for last in abs(octave) * BINS_PER_OCTAVE - np.arange(0, BINS_PER_OCTAVE, width):
                limits = (np.array([last - width, last]) + 0.5 - BIN_OF_ONE) / BINS_PER_OCTAVE
                low, high = np.floor(2**limits * grain) + np.array([1, 0])
                if low <= high:
                    first = last - width + 1 if sign > 0 else -last
                    cells.append((int(first), sign * low / grain, sign * high / grain))
        firsts, nearest, farthest = np.array(sorted(cells), float).reshape(-1, 3).T
        return cls(firsts.astype(np.int64), nearest, farthest, grain)

    def __len__(self) -> int:
        return len(self.first_bins)

    @property
    def limits(self) -> Floats:
        """Return the two sizes, in grains, between which a weight is rounded into each cell."""
        low, high = np.abs([self.nearest, self.farthest]) * self.grain
        return np.stack([np.maximum(low - 0.5, 0.25), high + 0.5])

    def weights(self, cells: Ints, positions: Floats) -> Floats:
        """Give a weight in each of the cells, which rises with its position there from 0 to 1."""
        (low, high), sign = self.limits[:, cells], np.sign(self.nearest[cells])
        size = low * (high / low) ** np.where(sign < 0, 1 - positions, positions)
        return sign * np.clip(np.rint(size), np.ceil(low), np.floor(high)) / self.grain


def choose_cells(
    octaves: NoisyCounts, grains: NoisyCounts, cell_scale: float, pairs: float
) -> WeightCells | None:
    """Choose cells that are narrow where ties are many, or weights are small whole numbers.

    Return None if the cells would miss many of the `pairs`, whose weights would then be made up.
    """
    signal = octaves.values / octaves.scales
    kept = signal > tuning.CERTAIN
    if not kept.any():
        return None
    zero = OCTAVES == 0
    smallest = np.abs(OCTAVES[kept & ~zero]).min(initial=LAST_OCTAVE)
    for _ in OCTAVES:  # The range grows while the next octave exceeds its standard deviation.
        kept |= (np.convolve(kept, [1, 0, 1], "same") > 0) & (signal > np.sqrt(2))
    near = np.convolve(kept & ~zero, np.ones(2 * tuning.SPARE_OCTAVES + 1), "same") > 0
    kept |= near & ~zero | zero & (signal > tuning.SIGNIFICANT)

    finer = np.cumsum(grains.values[::-1])[::-1][1:]
    is_finer = finer > tuning.SIGNIFICANT * np.sqrt(grains.variances.sum() / 2)
    grain = GRAINS[np.count_nonzero(np.logical_and.accumulate(is_finer))]
    if 2.0 ** (smallest - BIN_OF_ONE // BINS_PER_OCTAVE) * grain <= 1:
        grain = GRAINS[-1]  # Some weights lie under the grain, so noise hid their decimals.
    halvings = np.log2(np.maximum(octaves.values / (tuning.CERTAIN * cell_scale), 1))
    parts = np.minimum(2 ** halvings.astype(np.int64), BINS_PER_OCTAVE)
    lowest = 2.0 ** (np.abs(OCTAVES) - 1 - BIN_OF_ONE // BINS_PER_OCTAVE)
    parts[lowest * grain <= BINS_PER_OCTAVE] = BINS_PER_OCTAVE
    cells = WeightCells.of(dict(zip(OCTAVES[kept], parts[kept], strict=True)), grain)
    covered = octaves.values[np.isin(OCTAVES, octave_of(cells.first_bins))].sum()
    return cells if covered >= (1 - MOST_DOUBT) * pairs else None


def fit_weights(noisy: Floats, variances: Floats, cells: WeightCells) -> Floats:
    """Estimate the ties in each cell, for one setting after another.

    Each cell's split among settings leans on that of its neighbour towards the commonest weight.
    """
    table = noisy.reshape(-1, len(cells))
    scale = float(np.sqrt(variances[0] * len(table) / 2))
    fitted = np.zeros_like(table)
    for sign in np.unique(np.sign(cells.nearest)):
        run = np.flatnonzero(np.sign(cells.nearest) == sign)[:: int(sign) or 1]
        totals = _with_tails(table[:, run].sum(axis=0), scale, np.log2(cells.limits[:, run]))
        peak = int(totals.argmax())
        for outwards in (range(peak, len(run)), range(peak, -1, -1)):
            shares = np.full(len(table), 1 / len(table))
            for place in outwards:
                leaning = table[:, run[place]] + tuning.SIGNIFICANT * scale * shares
                leaning = np.maximum(leaning, 1e-9)
                shares = leaning / leaning.sum()
                fitted[:, run[place]] = totals[place] * shares
    return fitted.ravel()


def _with_tails(noisy: Floats, scale: float, limits: Floats) -> Floats:
    """Denoise the tails of cells that run away from zero, between `limits` in octaves.

    Ratings that end abruptly at 5 get no 6, but a tail that sinks under the noise goes on falling.
    """
    sure = np.flatnonzero(noisy > tuning.SIGNIFICANT * scale)
    first, last = sure[[0, -1]] if len(sure) else [noisy.argmax()] * 2
    totals, widths, centres = np.maximum(noisy, 0), limits[1] - limits[0], limits.mean(axis=0)
    for end, step, stop in ((first, -1, -1), (last, 1, len(noisy))):
        following = noisy[end::step][1:2].sum()
        goes_on = noisy[end] < tuning.CERTAIN * (max(following, 0) + scale)
        for cell in range(end + step, stop, step):
            fall = tuning.TAIL_FALL ** abs(centres[cell] - centres[cell - step])
            expected = goes_on * totals[cell - step] * fall * widths[cell] / widths[cell - step]
            trust = expected**2 / (expected**2 + 2 * scale**2)
            totals[cell] = max(expected + trust * (noisy[cell] - expected), 0)
    return totals


def weight_bands(ties: Floats) -> tuple[Ints, Floats]:
    """Return the cells at which middling and heavy weights start, and the ties in each band."""
    if len(ties) < 2:
        return np.zeros(0, dtype=np.int64), ties
    shares = np.cumsum(ties)[:-1, None] / ties.sum()
    starts = np.unique(1 + np.abs(shares - tuning.BAND_SHARES).argmin(axis=0))
    return starts, np.add.reduceat(ties, np.append(0, starts))


def band_shares(
    series: NoisyCounts, knots: Knots, degrees: Floats, pairs: Floats, overall: Floats
) -> Floats:
    """Estimate each band's share for each row of two `degrees`, which so many `pairs` have."""
    spread = cell_weights(knots, *degrees.T)
    expected = np.outer(overall / overall.sum(), pairs @ spread).ravel()
    bands = shrunk(series.values, series.variances, expected).reshape(len(overall), -1)
    shares = spread @ (bands / (bands.sum(axis=0) + 1e-9)).T + 1e-9
    return shares / shares.sum(axis=1, keepdims=True)
