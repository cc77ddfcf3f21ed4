"""One release's budget, and the only way that an exact figure becomes public."""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.privacy import joint, noise
from dpsql.privacy.bernoulli import ONE
from dpsql.privacy.noisy import NoisyCounts, Spending


class Accountant:
    """Hands out noisy values until the epsilon that the ledger charged is used up."""

    def __init__(self, epsilon: Fraction, payer: "Accountant | None" = None, rows: int = 1) -> None:
        self.epsilon = epsilon
        self._payer, self._rows = payer, rows
        self.spending: list[Spending] = []
        self.readings: list[NoisyCounts] = []

    @property
    def remaining(self) -> Fraction:
        return self.epsilon - sum(step.epsilon for step in self.spending)

    def spend(self, step: str, epsilon: Fraction, sensitivity: float) -> None:
        """Take a step's share. Every mechanism calls this before it draws."""
        if not isinstance(epsilon, Fraction) or not 0 < epsilon <= self.remaining:
            raise AssertionError(f"{step!r} asks for {epsilon!r}, and {self.remaining} is left")
        self.spending.append(Spending(step, epsilon, sensitivity))
        if self._payer:
            self._payer.spend(step, epsilon * self._rows, sensitivity * self._rows)

    def forgo(self, reason: str) -> None:
        """Book what remains as unused, so that `spending` still sums to the charge."""
        self.spend(f"unused: {reason}", self.remaining, 0)

    def per_row(self, rows: int) -> "Accountant":
        """What remains, for mechanisms that protect one row when the unit has up to `rows`."""
        return Accountant(self.remaining / rows, self, rows)

    def part(self, epsilon: Fraction) -> "Accountant":
        """A budget within this one, for steps that share out a whole budget among themselves."""
        part = Accountant(epsilon, self)
        part.readings = self.readings
        return part

    def unpublished(self, epsilon: Fraction) -> "Accountant":
        """A budget within this one, whose readings are left out of the release."""
        return Accountant(epsilon, self)

    def laplace(
        self,
        step: str,
        exact: Ints,
        epsilon: Fraction,
        sensitivity: int | Ints,
        *,
        unit: int = 1,
        keys: tuple[Ints | Floats, ...] = (),
    ) -> NoisyCounts:
        """The Laplace mechanism on every cell of a public domain.

        The caller's claim: between neighbours, Σ |change in cell i| / sensitivity[i] ≤ 1.
        `exact` and `sensitivity` count multiples of 1/unit; the reading is scaled back.
        """
        self.spend(step, epsilon, int(np.max(sensitivity, initial=1)) / unit)
        return self._read(step, exact, epsilon, sensitivity, unit, keys)

    def jointly(
        self, step: str, exact: Ints, epsilon: Fraction, unit: int, keys: tuple[Ints, ...]
    ) -> NoisyCounts:
        """K-norm noise on a few figures, which count multiples of 1/unit.

        The caller's claim: adding a protected unit raises each figure by 0 to `unit`. The
        reading's scales are those of Laplace noise with the same variance.
        """
        self.spend(step, epsilon, 1)
        rate = min(noise.fixed_point_rate(epsilon / unit), joint.LARGEST_RATE)
        noisy = joint.add_joint_noise(exact, rate)
        scales = np.full(len(exact), np.sqrt(joint.variance(len(exact), rate / ONE) / 2))
        reading = NoisyCounts(step, noisy / unit, scales / unit, 1 / unit, keys)
        self.readings.append(reading)
        return reading

    def laplace_with_offset(
        self,
        step: str,
        exact: Ints,
        epsilon: Fraction,
        sensitivity: int,
        widths: Ints,
        offset_share: Fraction,
        keys: tuple[Ints | Floats, ...],
    ) -> NoisyCounts:
        """Laplace noise on each cell, and one more draw times `widths` on all. The sum is released.

        The caller's claim: Σ |change − t·widths| ≤ sensitivity, for t = −1, 0 or 1. Moving the
        shared draw by t then costs its share of epsilon, and the cells' own noise hides the rest.
        The reading's scales are those of the cells' own noise.
        """
        self.spend(step, epsilon, sensitivity)
        rate = noise.fixed_point_rate(epsilon * (1 - offset_share) / sensitivity)
        offset_rate = noise.fixed_point_rate(epsilon * offset_share)
        noisy = joint.add_noise_with_offset(exact, rate, widths, offset_rate)
        reading = NoisyCounts(step, noisy.astype(float), np.full(len(exact), ONE / rate), 1, keys)
        self.readings.append(reading)
        return reading

    def laplace_aside(self, step: str, exact: Ints, unit: int) -> NoisyCounts:
        """Counts of rows that no later step reads, at all the epsilon left and at no cost."""
        return self._read(step, exact, self.remaining, unit, unit, ())

    def _read(
        self,
        step: str,
        exact: Ints,
        epsilon: Fraction,
        sensitivity: int | Ints,
        unit: int,
        keys: tuple[Ints | Floats, ...],
    ) -> NoisyCounts:
        distinct, which = np.unique(sensitivity, return_inverse=True)
        choices = [noise.fixed_point_rate(epsilon / int(bound)) for bound in distinct]
        rates = np.broadcast_to(np.array(choices, np.int64)[which], len(exact))
        noisy = noise.add_noise(np.asarray(exact).astype(np.int64, casting="safe"), rates)
        reading = NoisyCounts(step, noisy / unit, ONE / rates / unit, 1 / unit, keys)
        self.readings.append(reading)
        return reading
