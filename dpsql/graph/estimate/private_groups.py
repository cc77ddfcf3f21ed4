"""Plan and estimate the edges between private groups, which are measured under caps.

A table is symmetric, and holds the edges of each pair of groups. A node's degree towards a group is
modelled as Poisson, around a mean that varies between nodes as their whole degrees do.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.tuning import private_groups as tuning
from dpsql.inference.mixture import mixture_weights, responsibilities
from dpsql.privacy.noisy import NoisyCounts

Capped = tuple[Ints, NoisyCounts]  # These are a table of caps, and the cells read under them.
_STEP = 0.03
_RATIOS = np.exp(np.arange(-6, 7, _STEP))  # A cell may hold these multiples of its first guess.


def cap_for_sizes(nodes: int, groups: int, epsilon: Fraction, most: int) -> int:
    return int(np.clip(tuning.SIZE_NOISE * nodes / groups * float(epsilon) - 1, 2, most))


def cap_for_across(edges: float, epsilon: Fraction, most: int) -> int:
    return int(np.clip(tuning.ACROSS_NOISE * edges * float(epsilon), 2, most))


@dataclass(frozen=True)
class GroupModel:
    degrees: Ints  # These are the whole graph's estimated degrees, in descending order.
    noisy_sizes: NoisyCounts

    @property
    def edges(self) -> float:
        return float(self.degrees.sum() / 2)

    @cached_property
    def sizes(self) -> Floats:
        """Estimate the sizes to plan by. A group that noise may hide is given the benefit of it."""
        sizes = np.maximum(self.noisy_sizes.values, self.noisy_sizes.scales)
        return np.maximum(sizes * len(self.degrees) / sizes.sum(), 1)

    @cached_property
    def _activity(self) -> tuple[Floats, Floats]:
        """Return classes' degrees over the mean, and their shares. Those of hubs are narrow."""
        starts = np.unique(np.linspace(0, 1, tuning.CLASSES, False) ** 3 * len(self.degrees) // 1)
        nodes = np.diff(starts, append=len(self.degrees))
        means = np.add.reduceat(self.degrees, starts.astype(np.int64)) / nodes
        return means / self.degrees.mean(), nodes / len(self.degrees)

    def _cut_short(self, means: Floats, caps: Ints) -> Floats:
        """Return the share of nodes whose degree passes the cap."""
        from scipy.special import pdtrc

        activity, shares = self._activity
        return pdtrc(caps[..., None], means[..., None] * activity) @ shares

    def _within_cap(self, means: Floats, caps: Ints) -> Floats:
        """Return the share of edge ends that lie within the cap: E[min(degree, cap)] / mean."""
        from scipy.special import pdtr

        activity, shares = self._activity
        below = pdtr(caps[..., None] - 1, means[..., None] * activity) @ (shares * activity)
        return below + caps * self._cut_short(means, caps) / means

    def _means(self, table: Floats) -> Floats:
        """Return the mean degree of each row's nodes towards each column's."""
        return (table + np.diag(np.diag(table)) + 1e-6) / self.sizes[:, None]

    def caps(self, table: Floats, epsilon: Fraction, is_within: bool) -> Ints:
        """Choose caps for the cells within groups, or for those between them. The others are 0."""
        means, size = self._means(table), len(table)
        noisy_cells = 1 if is_within else (size - 1) / 2
        affordable = tuning.PRICE * noisy_cells / float(epsilon) / self.sizes[:, None]
        caps, is_open = np.zeros((size, size), np.int64), np.eye(size, dtype=bool) == is_within
        for cap in tuning.CAPS:
            caps[is_open] = cap
            cut_short = self._cut_short(means[is_open], caps[is_open])
            is_open[is_open] = cut_short > np.broadcast_to(affordable, caps.shape)[is_open]
        return caps

    def across(self, reading: NoisyCounts, cap: int) -> tuple[float, float]:
        """Estimate the edges across groups, and the variance of that estimate."""
        kept = max(float(reading.values[0]), float(reading.scales[0]) / 2)
        edges = kept
        for _ in range(tuning.ROUNDS):
            own = self._within_cap(np.array(2 * edges / len(self.degrees)), np.array(cap))
            edges = min(kept / float(_at_both_ends(own, own)), self.edges)
        variance = reading.variances[0] * max(edges / kept, 1) ** 2
        return edges, float(variance + (tuning.THINNING_ERROR * (edges - kept)) ** 2)

    def first_guess(self, across: float) -> Floats:
        """Spread the edges within groups by size, and those across by the product of two sizes."""
        products = np.outer(self.sizes, self.sizes) * (1 - np.eye(len(self.sizes)))
        within = max(self.edges - across, self.edges * tuning.LEAST_PART)
        table = 2 * across * products / (products.sum() + 1e-9)
        return table + np.diag(within * self.sizes / self.sizes.sum())

    def fit(self, readings: list[Capped], across: tuple[float, float]) -> Floats:
        """Estimate the table. What the totals say goes mostly to the cells that are least sure."""
        guess = self.first_guess(across[0])
        table, variances = np.zeros((2, *guess.shape))
        for is_within in (True, False):
            if part := [each for each in readings if bool(each[0].trace()) == is_within]:
                cells = np.nonzero(np.triu(part[0][0]))
                table[cells], variances[cells] = self._posterior(part, cells, guess[cells])
        is_between = ~np.eye(len(table), dtype=bool)
        everything = self.edges, (tuning.TOTAL_ERROR * self.edges) ** 2
        for chosen, (total, doubt) in ((is_between, across), (variances >= 0, everything)):
            gains = variances[chosen] / (variances[chosen].sum() + doubt)
            table[chosen] = np.maximum(table[chosen] + gains * (total - table[chosen].sum()), 0)
        table = np.triu(table + 1e-6)
        return (table + np.triu(table, 1).T) * self.edges / table.sum()

    def _posterior(
        self, readings: list[Capped], cells: tuple[Ints, ...], guess: Floats
    ) -> tuple[Floats, Floats]:
        """Return each cell's posterior mean and variance, by empirical Bayes on a grid.

        The prior on a cell's ratio to its `guess` is a mixture of lognormal distributions.
        """
        edges, (a, b) = np.outer(guess, _RATIOS), cells
        surprise = np.where(edges > 2 * self.edges, np.inf, 0)
        ends = edges * (1 + (a == b))[:, None]
        for caps, reading in readings:
            kept = edges * _at_both_ends(
                self._within_caps(ends / self.sizes[a, None], caps[a, b]),
                self._within_caps(ends / self.sizes[b, None], caps[b, a]),
            )
            errors = tuning.THINNING_ERROR * kept * (1 - kept / edges) + _STEP * kept
            scales = np.hypot(reading.scales[:, None], errors / 2**0.5)
            # This is like Laplace noise in its tails, and is rounded off by the model's errors.
            surprise += np.hypot(reading.values[:, None] - kept, errors) / scales + np.log(scales)
        likelihoods = np.exp(surprise.min(axis=1, keepdims=True) - surprise)
        priors = _lognormal_priors()
        weights = mixture_weights(likelihoods @ priors.T + 1e-300, tuning.PRIOR_CELLS)
        posterior = responsibilities(likelihoods, weights @ priors)
        means = (posterior * edges).sum(axis=1)
        return means, (posterior * (edges - means[:, None]) ** 2).sum(axis=1)

    def _within_caps(self, means: Floats, caps: Ints) -> Floats:
        """Interpolate `_within_cap` for each row of `means`, which has one of the `caps`."""
        shares, grid = np.empty_like(means), np.geomspace(1e-3, 1e5, 200)
        for cap in np.unique(caps):
            known = self._within_cap(grid, cap)
            shares[caps == cap] = np.interp(np.log(means[caps == cap]), np.log(grid), known)
        return shares

    def node_counts(self, stubs: Floats) -> Ints:
        """Divide the nodes among groups. Where noise hides a size, the group's `stubs` tell it."""
        reading, nodes = self.noisy_sizes, len(self.degrees)
        seen = np.maximum(reading.values, 0)
        expected = stubs * seen.sum() / stubs.sum()
        spread = (tuning.SIZE_SPREAD * np.maximum(expected, seen)) ** 2
        sizes = expected + (seen - expected) * spread / (spread + reading.variances) + 1e-9
        return np.diff(np.rint(np.cumsum(sizes) * nodes / sizes.sum()), prepend=0).astype(np.int64)


def share_between(table: Floats) -> Fraction:
    """Return the share of a table's budget for the cells between groups, by their edges."""
    if len(table) == 1:
        return Fraction(0)
    share = np.triu(table, 1).sum() / np.triu(table).sum()
    return Fraction(round(100 * (tuning.LEAST_PART + (1 - 2 * tuning.LEAST_PART) * share)), 100)


def _at_both_ends(one: Floats, other: Floats) -> Floats:
    """Return the share of edges kept, given the share within the cap at each end.

    It lies between their product, if the ends drop different edges, and the smaller of the two.
    """
    return np.sqrt(one * other * np.minimum(one, other))


def _lognormal_priors() -> Floats:
    """Give a row of probabilities over _RATIOS for each spread. Each has a mean of about 1."""
    from scipy.special import ndtr

    spreads = tuning.SPREADS[:, None]
    below = ndtr((np.log(_RATIOS) + _STEP / 2) / spreads + spreads / 2)
    return np.diff(below, prepend=0) + 1e-12
