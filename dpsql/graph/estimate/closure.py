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


def middle_degree(
    noisy: Floats, variances: Floats, classes: DegreeClasses, mixing: Floats, knots: Knots
) -> int:
    """One that few triangles' middle degrees are over, by the readings before the total."""
    triangles = _triangles(noisy, variances, classes, mixing, knots, None)
    by_middle = np.bincount(np.tril_indices(len(classes))[1], triangles)
    beyond = np.cumsum(by_middle) >= tuning.BEYOND_THE_CAP * by_middle.sum()
    return int(classes.degrees[classes.starts[beyond.argmax()]])


def fit_closure(
    noisy: Floats, variances: Floats, classes: DegreeClasses, mixing: Floats, knots: Knots, cap: int
) -> Floats:
    """Triangles per class. The readings are the profile's, any clustering, and the capped total."""
    lowest, middle = np.tril_indices(len(classes))
    triangles = _triangles(noisy, variances, classes, mixing, knots, cap)
    # The model is coarse, so a clear reading of the total overrules it.
    total = np.minimum(cap / classes.mean_degrees[middle], 1) @ triangles + 1e-9
    doubt = (tuning.TOTAL_DOUBT * total) ** 2
    triangles *= max(1 + doubt / (doubt + variances[-1]) * (noisy[-1] / total - 1), 0)
    return np.bincount(lowest, triangles, len(classes)).astype(float)


def _triangles(
    noisy: Floats,
    variances: Floats,
    classes: DegreeClasses,
    mixing: Floats,
    knots: Knots,
    cap: int | None,
) -> Floats:
    """By (lowest, middle) class: those that chance closes, and a smooth share of other wedges."""
    lowest, middle = np.tril_indices(len(classes))
    wedges, by_chance = (table[lowest, middle] for table in _wedges(classes, mixing))
    degree = classes.mean_degrees
    cells = knots.cell_weights(degree[lowest], degree[middle])
    rows = [*cells.T / degree[middle]]  # what a triangle adds to each reading
    if len(noisy) > len(rows) + bool(cap):
        part = 2 / np.maximum(degree * (degree - 1), 2)
        variances = variances + np.eye(len(noisy))[len(rows)] * (tuning.PARTS_ERROR * noisy) ** 2
        rows.append(part[lowest] + tuning.UPPER_PARTS * part[middle])
    if cap:
        rows.append(np.minimum(cap / degree[middle], 1))
    seen = np.array(rows)
    by_chance = by_chance * _chance_allowed(seen @ by_chance, noisy, variances)
    still_open = wedges - by_chance
    share = _smooth_share((seen * still_open) @ cells, noisy - seen @ by_chance, variances, knots)
    return np.maximum(by_chance + still_open * np.minimum(cells @ share, 1.5), 0)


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
