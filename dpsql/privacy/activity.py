"""How many rows people have, from a noisy histogram alone: the cap, and the rows above it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.privacy.noisy import NoisyCounts

SIZES_STEP = "people by number of rows"

_LARGEST_SIZE = 2**21  # twice the largest cap

# A size is certain at this many noise scales plus its logarithm, so the more rows an invented
# person would bring, the rarer they are.
_CERTAIN = 4.0
# Past the certain sizes, each doubling is expected to have at most this share of the people.
_THINNING = 0.35
_PRIOR_QUANTILES = -np.log1p(-(np.arange(400) + 0.5) / 400)  # of an exponential with mean 1


def sizes_around(cap: int) -> Ints:
    """Numbers of rows from 1 up, each about twice the last, with `cap` among them."""
    sizes = np.unique(np.ceil(cap * 2.0 ** np.arange(-20, 22))).astype(np.int64)
    return sizes[sizes <= _LARGEST_SIZE]


class Scaling(NamedTuple):
    """All rows over the kept ones, with a range that holds it about nine times in ten."""

    scale: float
    scale_low: float
    scale_high: float

    def notes(self, cap: int, counted: str = "rows") -> tuple[str, ...]:
        return (
            f"Counts estimate all {counted}. Each person counted for {cap:,} "
            f"at most, and counts were then scaled by {self.scale:.3g} (probably "
            f"{self.scale_low:.3g} to {self.scale_high:.3g}). Places where the busiest "
            "people go may read low.",
            "Rows with no person are dropped, and those that share a placeholder, such as 0, "
            "count as one person. --dry-run warns of both.",
        )


@dataclass(frozen=True)
class Activity:
    sizes: Ints
    people: Floats  # by size
    deviations: Floats

    @classmethod
    def of(cls, histogram: NoisyCounts) -> Self:
        """Readings that stand out are taken as they are, and the others shrink to a thin tail."""
        sizes, scale = histogram.keys[0].astype(np.int64), float(histogram.scales[0])
        people, deviations = np.zeros((2, len(sizes)))
        last = expected = scale
        for index, value in enumerate(histogram.values):
            if value > (_CERTAIN + np.log(sizes[index])) * scale:
                people[index], deviations[index] = value, np.sqrt(2) * scale
            else:
                people[index], deviations[index] = _posterior(value, scale, expected)
            expected = people[index] * min(people[index] / last, _THINNING)
            last = people[index] or scale
        return cls(sizes, people, deviations)

    @property
    def one_row_each(self) -> bool:
        return bool(self.people[1:].sum() + 3 * self.deviations[1] < self.people[0] / 20)

    def kept(self, cap: int) -> float:
        return float(np.minimum(self.sizes, cap) @ self.people)

    def scaling(self, cap: int, kept: float) -> Scaling:
        """From the rows kept under a cap, which is one of the sizes, to all rows."""
        kept = max(kept, self.kept(cap) / 2, 1)  # noise can take the measured figure to 0
        excess = np.maximum(self.sizes - cap, 0) / kept
        # The tail's sizes are guessed from one another, so their errors add up.
        deviation = float(excess @ self.deviations)
        scale = 1 + float(excess @ self.people)
        return Scaling(scale, max(scale - 1.25 * deviation, 1), scale + 2 * deviation)

    def possible_caps(self, epsilon: float) -> Ints:
        """The sizes that leave each row enough epsilon for the noise's fixed point."""
        return self.sizes[self.sizes <= max(min(_LARGEST_SIZE / 2, epsilon * 1e6), 1)]


def _posterior(value: float, scale: float, expected: float) -> tuple[float, float]:
    """The mean and deviation of a count, under an exponential prior and Laplace noise."""
    counts = min(expected, 8 * scale) * _PRIOR_QUANTILES
    distances = np.abs(value - counts) / scale
    weights = np.exp(distances.min() - distances)
    mean = np.average(counts, weights=weights)
    return float(mean), float(np.sqrt(np.average((counts - mean) ** 2, weights=weights)))
