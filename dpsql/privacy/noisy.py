"""What leaves the private side: noisy values, and the record of what they cost."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from dpsql.arrays import Columns, Floats, Ints

SIZES_STEP = "{} by number of rows"  # The blank is for the units' name, such as people.


@dataclass(frozen=True)
class NoisyCounts:
    """A noisy measurement, or reading: a statistic with noise on each of its cells."""

    step: str
    values: Floats
    scales: Floats  # Each cell has a Laplace scale, in the units of `values`.
    resolution: float = 1.0  # This is the gap between possible values.
    keys: tuple[Ints | Floats, ...] = ()  # A cell has up to two public labels, such as degrees.

    @property
    def variances(self) -> Floats:
        return laplace_variance(self.resolution / self.scales) * self.resolution**2

    @property
    def table(self) -> Columns:
        """The consistency statements read the measurement in this form."""
        return {"noisy_count": self.values, "variance": self.variances}


@dataclass(frozen=True, kw_only=True)
class FoundKeys(NoisyCounts):
    """The keys whose noisy counts passed a threshold, with those counts."""

    found: pa.Table  # It has a row for each value.
    threshold: float  # This is also the most that the noise can be, in either direction.


def one_table(readings: list[NoisyCounts]) -> Columns:
    """Concatenate the readings' tables."""
    tables = [reading.table for reading in readings]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


@dataclass(frozen=True)
class Spending:
    """One step's share of a release's epsilon."""

    step: str
    epsilon: Fraction
    sensitivity: float


def laplace_variance(rate: Floats | float) -> Floats:
    """Return the variance of noise with P(k) ∝ exp(-rate·|k|), kept above zero for weighting."""
    return np.maximum(2 * np.exp(-rate) / np.expm1(-rate) ** 2, 1e-12)
