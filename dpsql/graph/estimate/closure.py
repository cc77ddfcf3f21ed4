"""Estimate the triangles that each degree class should close, from their noisy measurements.

A triangle belongs to its node of lowest degree, where it closes a wedge of two edges that lead
to higher degrees.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.mixing import DegreeClasses
from dpsql.graph.estimate.tables import cell_weights
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.primitives.triangles import MOST_ON_AN_EDGE, WHOLE_NODE
from dpsql.graph.tuning import smooth_dk as tuning


@dataclass(frozen=True)
class Targets:
    """What a synthetic graph is built to have: degrees, mixing, and each class's triangles."""

    classes: DegreeClasses
    mixing: Floats
    triangles: Floats
    wedges: Floats
    by_chance: Floats  # A random graph with the same mixing would have these triangles.

    @classmethod
    def of(cls, classes: DegreeClasses, mixing: Floats, triangles: Floats) -> "Targets":
        wedges, by_chance = (table.sum(axis=1) for table in _wedges(classes, mixing))
        return cls(classes, mixing, triangles, wedges, by_chance)

    @property
    def closed_shares(self) -> Floats:
        """Return each class's share of closed wedges, among those that chance leaves open."""
        return np.clip((self.triangles - self.by_chance) / (self.wedges - self.by_chance + 1), 0, 1)

    @property
    def against_chance(self) -> float:
        """Return the triangles as a multiple of those that chance gives."""
        return float((self.triangles.sum() + 1) / (self.by_chance.sum() + 1))

    @property
    def closure_level(self) -> float:
        """Average the closed shares over stubs: 0 in a random graph, and near 1 for cliques."""
        stubs = self.classes.stubs * (self.wedges > 0) + 1e-9
        return float(np.average(self.closed_shares, weights=stubs))


@dataclass(frozen=True)
class TriangleModel:
    """A Bayesian model of the triangles, by their lowest and middle degree class.

    Its methods take the measurements so far: any clustering, then any profile, then any total.
    """

    classes: DegreeClasses
    mixing: Floats
    knots: Knots
    has_clustering: bool
    has_profile: bool = False
    cap: int | None = None  # This is set once the total has been measured.

    def likely_profile(self, noisy: Floats, variances: Floats) -> float:
        """Predict the sum of the triangle profile's cells."""
        return float(self._by_middle(noisy, variances) @ (1 / self.classes.mean_degrees))

    def best_cap(self, noisy: Floats, variances: Floats, epsilon: float) -> int:
        """Choose the total's cap, which trades its noise against the triangles that it hides."""
        caps = self.classes.degrees[self.classes.starts[:-1]]
        beyond = np.maximum(1 - caps[:, None] / self.classes.mean_degrees, 0)
        doubts = tuning.TRIANGLE_DOUBT * beyond @ self._by_middle(noisy, variances)
        return int(caps[np.argmin(2 * (caps / epsilon) ** 2 + doubts**2)])

    def fit(self, noisy: Floats, variances: Floats) -> Floats:
        """Estimate each class's triangles. A precise total overrules the coarse model."""
        triangles = self._triangles(noisy, variances)
        total = self._design_matrix()[-1] @ triangles + 1e-9
        doubt = (tuning.TRIANGLE_DOUBT * total) ** 2
        triangles *= max(1 + doubt / (doubt + variances[-1]) * (noisy[-1] / total - 1), 0)
        return np.bincount(self._pairs[0], triangles, len(self.classes)).astype(float)

    @property
    def _pairs(self) -> tuple[Ints, Ints]:
        """Return the lowest and middle class of each kind of triangle."""
        return np.tril_indices(len(self.classes))

    @cached_property
    def _cells(self) -> Floats:
        return cell_weights(self.knots, *self.classes.mean_degrees[np.array(self._pairs)])

    def _design_matrix(self) -> Floats:
        """Return what one triangle of each kind adds to each measurement."""
        (lowest, middle), degree = self._pairs, self.classes.mean_degrees
        rows = []
        if self.has_clustering:
            part = 2 / np.maximum(degree * (degree - 1), 2)
            counted = _counted_parts(self.classes, self.mixing, part)[lowest, middle]
            rows.append(part[lowest] * counted + tuning.UPPER_PARTS * part[middle])
        if self.has_profile:
            rows += [*self._cells.T / degree[middle]]
        if self.cap:
            rows.append(np.minimum(self.cap / degree[middle], 1))
        return np.reshape(rows, (-1, len(lowest)))

    def _by_middle(self, noisy: Floats, variances: Floats) -> Floats:
        return np.bincount(self._pairs[1], self._triangles(noisy, variances)).astype(float)

    def _triangles(self, noisy: Floats, variances: Floats) -> Floats:
        """Estimate each kind as the triangles of chance, plus a smooth share of the open wedges."""
        wedges, by_chance = (table[self._pairs] for table in _wedges(self.classes, self.mixing))
        seen, cells = self._design_matrix(), self._cells
        if self.has_clustering:
            doubt = (tuning.CLUSTERING_DOUBT * noisy[0]) ** 2
            variances = np.append(variances[0] + doubt, variances[1:])
        by_chance = by_chance * _chance_allowed(seen @ by_chance, noisy, variances)
        still_open, excess = wedges - by_chance, noisy - seen @ by_chance
        share = _smooth_share((seen * still_open) @ cells, excess, variances, self.knots)
        return np.maximum(by_chance + still_open * np.minimum(cells @ share, 1.5), 0)


def _counted_parts(classes: DegreeClasses, mixing: Floats, part: Floats) -> Floats:
    """Estimate the share of each kind's clustering that survives the clipping on each edge.

    The clipping matters because two hubs can share thousands of neighbours of degree 2.
    """
    density = (mixing + np.tril(mixing, -1).T) / np.maximum(classes.node_pairs, 1)
    loads = (density * classes.sizes * part) @ density
    closing = np.tril(density) + 1e-12
    counted = closing / np.hypot(1, loads / (MOST_ON_AN_EDGE / WHOLE_NODE))
    return (mixing @ counted.T + 1e-18) / (mixing @ closing.T + 1e-18)


def _chance_allowed(expected: Floats, noisy: Floats, variances: Floats) -> float:
    """Estimate the share of the triangles of chance that exist. A bipartite graph has none."""
    shares = np.linspace(0, 1, len(tuning.CHANCE_PRIOR))
    misfit = (shares[:, None] * expected - noisy) ** 2 @ (0.5 / variances)
    return float(np.average(shares, weights=tuning.CHANCE_PRIOR * np.exp(misfit.min() - misfit)))


def _wedges(classes: DegreeClasses, mixing: Floats) -> tuple[Floats, Floats]:
    """Count the wedges by (lowest, middle) class, and those of them that chance closes."""
    upward = mixing / classes.sizes[:, None]
    ordered = np.tril(np.ones_like(mixing), -1) + np.eye(len(classes)) / 2
    density = mixing / np.maximum(classes.node_pairs, 1)
    distinct = (1 - 1 / classes.mean_degrees)[:, None]  # A wedge needs two different edges.
    return (
        distinct * mixing * (upward @ ordered.T),
        distinct * mixing * (upward @ (ordered * density).T),
    )


def _smooth_share(response: Floats, excess: Floats, variances: Floats, knots: Knots) -> Floats:
    """Return the posterior mean of each cell's closed share, where excess ≈ response @ share."""
    lower, higher = knots.cells()
    powers = np.linspace(tuning.LOW_DEGREE_POWERS, 1, len(knots)).T[:, lower]
    trends = (tuning.OVERALL_SHARES[:, None, None] ** powers).reshape(-1, len(lower))
    misfit = (trends @ response.T - excess) ** 2 @ (0.5 / variances)
    mean = np.average(trends, axis=0, weights=np.exp(misfit.min() - misfit))

    # Departures from that trend are a Gaussian process over the cells.
    apart = np.abs(lower[:, None] - lower) + np.abs(higher[:, None] - higher)
    leeway = tuning.TRIANGLE_DOUBT * np.hypot(mean, tuning.FAINT_LEVEL)  # Even a 0 can move.
    prior = np.outer(leeway, leeway) * tuning.CORRELATION**apart
    spread = response @ prior @ response.T
    spread += np.diag(variances + 1e-4 * np.diag(spread))
    return mean + prior @ response.T @ np.linalg.solve(spread, excess - response @ mean)
