"""From beliefs about kept rows to counts of all rows, with their margins."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from dpsql.arrays import Columns, Floats
from dpsql.counts import tuning
from dpsql.counts.estimate.posterior import Belief
from dpsql.privacy.activity import Activity, Scaling
from dpsql.privacy.noisy import NoisyCounts

_COUNT_STEP = 2.0**-16  # sums of its multiples are exact, so cells add up to their totals
_RANGE = 3.25  # deviations from a scale's low to its high


@dataclass(frozen=True)
class Estimate:
    cells: Belief  # the means have an axis for each key
    variances: list[Floats]  # of each key's totals, and then of the grand total
    readings: list[NoisyCounts]

    def counts(self, confidence: float) -> Columns:
        return _with_margins(self._rounded(), self.cells.variance, confidence)

    def totals(self, key: int, confidence: float) -> Columns:
        """For one key, or the grand total for the one after the last."""
        return _with_margins(_rolled_up(self._rounded(), key), self.variances[key], confidence)

    def _rounded(self) -> Floats:
        return np.rint(self.cells.mean / _COUNT_STEP) * _COUNT_STEP


def of_all_rows(
    light: Estimate, heavy: Estimate | None, activity: Activity, cap: int
) -> tuple[Estimate, Scaling]:
    """Rows over the cap are taken to lie as those of the busiest people do, give or take."""
    busiest, rest = (light, None) if heavy is None else (heavy, light)
    kept = busiest.cells.mean + (rest.cells.mean if rest else 0)
    scaling = activity.scaling(cap, float(kept.sum()))
    pattern = (1 - tuning.LIKE_ALL) * _shares(busiest.cells.mean) + tuning.LIKE_ALL * _shares(kept)
    rows_over = (scaling.scale - 1) * kept.sum()
    over, growth = (
        rows_over * pattern,
        1 + rows_over / max(busiest.cells.mean.sum(), rows_over / 20, 1),
    )
    doubt = (scaling.scale_high - scaling.scale_low) / _RANGE * kept.sum() / max(rows_over, 1e-9)
    excess = np.maximum(activity.sizes - cap, 0).astype(float)
    clump = excess**2 @ activity.people / max(excess @ activity.people, 1)  # one person's, by row

    def variance(own: Floats, other: Floats | float, over: Floats, share: float) -> Floats:
        guessed = (doubt**2 + share) * over.ravel() ** 2 + share * clump * over.ravel()
        return tuning.PEOPLE_WIDENING**2 * (growth**2 * own + other) + guessed

    of_totals = [
        variance(
            own,
            rest.variances[key] if rest else 0,
            _rolled_up(over, key),
            tuning.TOTAL_CLUMP * (key < over.ndim),
        )
        for key, own in enumerate(busiest.variances)
    ]
    of_cells = variance(
        busiest.cells.variance, rest.cells.variance if rest else 0, over, tuning.CELL_CLUMP
    )
    readings = light.readings + [
        replace(each, step=f"{each.step}, busy people")
        for each in (heavy.readings if heavy else ())
    ]
    return Estimate(Belief(kept + over, of_cells), of_totals, readings), scaling


def _shares(counts: Floats) -> Floats:
    return counts / max(counts.sum(), 1e-300)


def _rolled_up(cells: Floats, key: int) -> Floats:
    return np.ravel(cells.sum(tuple(axis for axis in range(cells.ndim) if axis != key)))


def _with_margins(counts: Floats, variance: Floats, confidence: float) -> Columns:
    counts, deviation = counts.ravel(), np.sqrt(variance)
    # Laplace noise has longer tails than normal noise, which shows above 90%.
    spreads = max(NormalDist().inv_cdf((1 + confidence) / 2), -np.log(1 - confidence) / 2**0.5)
    margin = spreads * deviation + tuning.ROUNDING
    # A small count is most likely smaller still, but the margin must also hold if it is not.
    skew = np.minimum(
        variance / (counts + _COUNT_STEP), tuning.MOST_SKEW * np.maximum(deviation, 1)
    )
    low = np.clip(np.ceil(counts - margin), 0, np.floor(counts))
    high = np.maximum(np.floor(counts + margin + tuning.SKEW * spreads**2 * skew), np.ceil(counts))
    reliable = high - low <= 2 * tuning.RELIABLE * counts
    return {"count": counts, "low": low, "high": high, "reliable": reliable & (counts > 0)}
