"""What the noisy degree hooks say of any graph's wedges, and of the triangles that a cap hides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpsql.arrays import Floats
from dpsql.graph.estimate.losses import CONFIDENCE, noise_margin
from dpsql.graph.margins.ranges import Range
from dpsql.privacy.noisy import NoisyCounts

# The chance that any real degree passes its ceiling. It is small beside an interval's own risk.
RISK = (1 - CONFIDENCE) / 10
# Hooks are averaged in blocks that grow by this ratio. Longer ones have less noise, and lag more.
_BLOCK_RATIO = 1.25


@dataclass(frozen=True)
class DegreeCeilings:
    """Simultaneous upper confidence limits on the rows and columns of the Ferrers diagram."""

    hooks: NoisyCounts

    @cached_property
    def largest(self) -> Floats:
        """Limit the k-th largest degree, which is at most arm k plus k, for k from 1."""
        arms = self.hooks.values.reshape(2, -1)[1]
        return self._ceiling(arms + np.arange(1, len(arms) + 1))

    @cached_property
    def reaching(self) -> Floats:
        """Limit the nodes of degree k or more, which are at most leg k plus k − 1."""
        legs = self.hooks.values.reshape(2, -1)[0]
        return self._ceiling(legs + np.arange(len(legs)))

    def hidden_triangles(self, cap: int) -> float:
        """Bound Σ (1 − cap/b) over the triangles whose middle degree b is above the cap.

        Take the node of rank j and degree d. It is the middle corner of under (j − 1)·d triangles,
        since the top one has a lower rank, and of under d²/2. So it hides at most
        min(j − 1, d/2)·(d − cap), which rises with d.
        """
        degrees, ends = self._staircase
        starts = np.append(0, ends[:-1])
        # Within a run of equal ceilings, the first ranks are limited by j − 1 and the rest by d/2.
        turns = np.clip(np.ceil(degrees / 2), starts, ends)
        tops = (turns - starts) * (turns + starts - 1) / 2 + (ends - turns) * degrees / 2
        return float(tops @ np.maximum(degrees - cap, 0))

    def wedges(self) -> Range:
        """Bound Σ d·(d − 1)/2, to which hook k adds (k − 1)·(leg + arm) + arm·(arm + 1)/2."""
        ranks = np.arange(1, len(self.largest) + 1)
        used = (self.largest >= ranks) & (self.reaching >= ranks)  # All later hooks are empty.
        legs, arms = self.hooks.values.reshape(2, -1)[:, used]
        scale, before = self.hooks.scales[0], ranks[used] - 1
        total = before @ (legs + arms) + (arms * (arms + 1) - self.hooks.variances[0]).sum() / 2
        # An arm's noise e adds (k − 1/2 + arm)·e + e²/2. The square varies as Laplace noise of
        # scale √2.5·scale² would.
        slopes = [before, self.largest[used] - 0.5, np.full(len(before), np.sqrt(2.5) * scale)]
        margin = noise_margin(scale * np.concatenate(slopes))
        return max(total - margin, 0), max(total + margin, 0)

    @property
    def _staircase(self) -> tuple[Floats, Floats]:
        """Return falling ceilings on the degrees, and the last rank to which each applies."""
        length = len(self.largest)
        ranks = np.arange(1, length + 1)
        ends = np.union1d(np.minimum(ranks, self.reaching[0]), self.reaching)
        by_rows = self.largest[np.clip(ends, 1, length).astype(np.int64) - 1]
        columns = np.searchsorted(-self.reaching, -ends, side="right")
        return np.where(columns < length, np.minimum(by_rows, columns), by_rows), ends

    def _ceiling(self, noisy: Floats) -> Floats:
        """Limit a falling sequence, in which a block's mean bounds its last and all later terms."""
        steps = np.arange(np.log(len(noisy)) / np.log(_BLOCK_RATIO) + 1)
        starts = np.unique(np.minimum(_BLOCK_RATIO**steps, len(noisy)).astype(np.int64)) - 1
        sizes = np.diff(starts, append=len(noisy))
        margins = self.hooks.scales[0] * _mean_margin(sizes, RISK / (2 * len(sizes)))
        limits = np.full(len(noisy), np.inf)
        limits[starts + sizes - 1] = np.add.reduceat(noisy, starts) / sizes + margins
        return np.floor(np.minimum.accumulate(limits)).clip(0)


def _mean_margin(sizes: np.ndarray, risk: float) -> Floats:
    """Bound the mean of so many Laplace draws of scale 1 on one side, by Chernoff's method."""
    rates = np.linspace(0.01, 0.99, 99)[:, None]
    return ((-np.log(risk) / sizes - np.log1p(-(rates**2))) / rates).min(axis=0)
