"""From the noisy triangle profile to the triangles that each degree class should close.

A triangle belongs to its node of lowest degree, where it closes a wedge of two upward edges.
"""

from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.mixing import DegreeClasses
from dpsql.graph.knots import Knots
from dpsql.graph.tuning import smooth_dk as tuning


@dataclass(frozen=True)
class Closure:
    """Counts for each degree class."""

    triangles: Floats
    wedges: Floats
    by_chance: Floats  # the triangles that random mixing gives
    stubs: Ints

    @classmethod
    def of(cls, triangles: Floats, classes: DegreeClasses, mixing: Floats) -> "Closure":
        wedges, by_chance = (table.sum(axis=1) for table in _wedges(classes, mixing))
        return cls(triangles, wedges, by_chance, classes.stubs)

    @property
    def shares(self) -> Floats:
        """The share of wedges closed, among those that chance leaves open."""
        return np.clip((self.triangles - self.by_chance) / (self.wedges - self.by_chance + 1), 0, 1)

    @property
    def against_chance(self) -> float:
        """The triangles as a multiple of those that random mixing gives."""
        return float((self.triangles.sum() + 1) / (self.by_chance.sum() + 1))

    @property
    def level(self) -> float:
        """That share for the average edge: 0 in a random graph, near 1 in one made of cliques."""
        return float(np.average(self.shares, weights=self.stubs * (self.wedges > 0) + 1e-9))


def middle_degree(classes: DegreeClasses, mixing: Floats) -> int:
    """One that few triangles' middle degrees are over, to judge by the wedges."""
    wedges = _wedges(classes, mixing)[0].sum(axis=0)
    beyond = np.cumsum(wedges) > tuning.BEYOND_THE_CAP * wedges.sum()
    return int(classes.degrees[classes.starts[beyond.argmax()]])


def fit_closure(
    noisy: Floats, variances: Floats, classes: DegreeClasses, mixing: Floats, knots: Knots, cap: int
) -> Floats:
    """Triangles per class: those that chance closes, plus a smooth share of the other wedges.

    The readings are the profile's cells, and then the total under this cap.
    """
    lowest, middle = np.tril_indices(len(classes))
    wedges, by_chance = (table[lowest, middle] for table in _wedges(classes, mixing))
    degree = classes.mean_degrees
    cells = knots.cell_weights(degree[lowest], degree[middle])
    profile = np.vstack([cells.T / degree[middle], np.minimum(cap / degree[middle], 1)])
    by_chance = by_chance * _chance_allowed(profile @ by_chance, noisy, variances)
    still_open = wedges - by_chance
    share = _smooth_share(
        (profile * still_open) @ cells, noisy - profile @ by_chance, variances, knots
    )
    triangles = np.maximum(by_chance + still_open * np.minimum(cells @ share, 1.5), 0)
    # The model is coarse, so a clear reading of the total overrules it.
    total, doubt = profile[-1] @ triangles + 1e-9, tuning.TOTAL_DOUBT**2
    trust = doubt * total**2 / (doubt * total**2 + variances[-1])
    triangles *= max(1 + trust * (noisy[-1] / total - 1), 0)
    return np.bincount(lowest, triangles, len(classes)).astype(float)


def _chance_allowed(expected: Floats, noisy: Floats, variances: Floats) -> float:
    """The posterior mean of the share of chance triangles that exist: none, if bipartite."""
    shares = np.linspace(0, 1, len(tuning.CHANCE_PRIOR))
    misfit = (shares[:, None] * expected - noisy) ** 2 @ (0.5 / variances)
    return float(np.average(shares, weights=tuning.CHANCE_PRIOR * np.exp(misfit.min() - misfit)))


def _wedges(classes: DegreeClasses, mixing: Floats) -> tuple[Floats, Floats]:
    """Upward wedges by (lowest, middle) class, and how many of them random mixing closes."""
    upward = mixing / classes.sizes[:, None]
    ordered = np.tril(np.ones_like(mixing), -1) + np.eye(len(classes)) / 2
    density = mixing / np.maximum(classes.node_pairs, 1)
    distinct = (1 - 1 / classes.mean_degrees)[:, None]  # a wedge needs two different edges
    return (
        distinct * mixing * (upward @ ordered.T),
        distinct * mixing * (upward @ (ordered * density).T),
    )


def _smooth_share(response: Floats, excess: Floats, variances: Floats, knots: Knots) -> Floats:
    """The posterior mean of the share at each cell, where excess ≈ response @ share."""
    lower, higher = knots.cells()
    powers = np.linspace(tuning.LOW_DEGREE_POWERS, 1, len(knots)).T[:, lower]
    trends = (tuning.OVERALL_SHARES[:, None, None] ** powers).reshape(-1, len(lower))
    misfit = (trends @ response.T - excess) ** 2 @ (0.5 / variances)
    mean = np.average(trends, axis=0, weights=np.exp(misfit.min() - misfit))

    apart = np.abs(lower[:, None] - lower) + np.abs(higher[:, None] - higher)
    leeway = tuning.RELATIVE_SPREAD * mean + tuning.LEAST_SPREAD
    prior = np.outer(leeway, leeway) * tuning.CORRELATION**apart
    spread = response @ prior @ response.T
    spread += np.diag(variances + 1e-4 * np.diag(spread))
    return mean + prior @ response.T @ np.linalg.solve(spread, excess - response @ mean)
