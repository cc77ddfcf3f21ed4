"""Estimate the mixing, or edge counts between fine degree classes, from the smooth dK-2 series.

A stub is an edge end, so a node has as many stubs as its degree.
"""

from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.tables import cell_weights
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.tuning import smooth_dk as tuning

STUB_SLACK = 1e-3  # This ridge keeps the fit finite when no simple graph has the noisy degrees.
NEWTON_STEPS = 40  # This bounds the time of a fit that does not converge.


@dataclass(frozen=True)
class DegreeClasses:
    """Runs of like degree in a descending sequence. Class c is nodes starts[c]..starts[c + 1]."""

    degrees: Ints
    starts: Ints
    first_side: int = 0  # In a bipartite graph, this many classes form the first side.

    @classmethod
    def of(cls, degrees: Ints) -> "DegreeClasses":
        level = np.floor(tuning.CLASSES_PER_OCTAVE * np.log2(degrees))
        return cls(degrees, np.flatnonzero(np.diff(level, prepend=-1, append=-1)))

    @classmethod
    def of_sides(cls, first: Ints, second: Ints) -> "DegreeClasses":
        before, after = cls.of(first).starts[:-1], cls.of(second).starts + len(first)
        return cls(np.append(first, second), np.append(before, after), len(before))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def stubs(self) -> Ints:
        return np.add.reduceat(self.degrees, self.starts[:-1])

    @property
    def mean_degrees(self) -> Floats:
        return self.stubs / self.sizes

    @property
    def labels(self) -> Ints:
        """Return each node's class."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def octaves_apart(self) -> Floats:
        return np.abs(np.log2(self.mean_degrees[:, None] / self.mean_degrees))

    @property
    def node_pairs(self) -> Floats:
        """Count the edges that each pair of classes has room for."""
        sizes = self.sizes.astype(float)
        if self.first_side:
            is_first = np.arange(len(self)) < self.first_side
            return np.outer(sizes, sizes) * (is_first[:, None] != is_first)
        return np.outer(sizes, sizes) - np.diag(sizes * (sizes + 1) / 2)


def fit_mixing(noisy: Floats, variances: Floats, classes: DegreeClasses, knots: Knots) -> Floats:
    """Estimate the edges between each pair of classes, in `np.tril_indices` order.

    This is the maximum-entropy simple graph that has the classes' degrees and comes as near the
    noisy cells as their noise warrants. The log-odds of an edge are a term for each end's class
    plus a smooth function of both degrees.
    """
    a, b = np.tril_indices(len(classes))
    room = classes.node_pairs[a, b]
    ends = np.eye(len(classes))[a] + np.eye(len(classes))[b]
    cells = cell_weights(knots, classes.mean_degrees[b], classes.mean_degrees[a])
    stubs = classes.stubs.astype(float)
    slack = np.full(len(classes), STUB_SLACK)

    start = np.log(classes.mean_degrees / np.sqrt(stubs.sum()))
    neutral, edges = _max_entropy_fit(room, ends, stubs, start, slack)
    expected = edges @ cells
    typical = np.maximum(expected, (expected + noisy - np.sqrt(variances)) / 2) + 1
    variances = variances + (tuning.MODEL_ERROR * typical) ** 2
    response = _response(edges * (1 - edges / (room + 1e-9)), ends, cells)
    centre, spread = _prior(noisy - expected, variances, response, _degree_products(classes, knots))
    ridge = variances / (spread**2 * typical)
    features, targets = np.hstack([ends, cells]), np.append(stubs, noisy + ridge * centre)
    start = np.pad(neutral, (0, len(noisy)))
    return _max_entropy_fit(room, features, targets, start, np.append(slack, ridge))[1]


def sharpened(classes: DegreeClasses, mixing: Floats, strength: float) -> Floats:
    """Raise the log-odds of edges between like degrees, while all degrees stay as they are.

    Cliques are made of such edges, and the knots blur them. The assortativity rises only a little.
    """
    a, b = np.tril_indices(len(classes))
    room, edges = classes.node_pairs[a, b], mixing[a, b]
    degrees, one_hot = classes.mean_degrees / classes.mean_degrees[0], np.eye(len(classes))
    features = np.column_stack([one_hot[a] + one_hot[b], degrees[a] * degrees[b]])
    odds = np.log((edges + 1e-6) / (np.maximum(room - edges, 0) + 1e-6))
    odds += strength * np.exp(-((classes.octaves_apart[a, b] / (2 * tuning.LIKE_OCTAVES)) ** 2))
    start, slack = np.zeros(len(classes) + 1), np.full(len(classes) + 1, STUB_SLACK)
    targets, rise = edges @ features, tuning.ASSORTATIVITY_GIVE * strength**2
    spread = np.cov(degrees, aweights=classes.stubs, ddof=0) * edges.sum()
    targets[-1] += rise * spread * (1 - assortativity(classes, mixing))
    return mixing_matrix(_max_entropy_fit(room, features, targets, start, slack, odds)[1], classes)


def _response(variances: Floats, ends: Floats, cells: Floats) -> Floats:
    """Differentiate the cells by their log-odds, while all degrees stay as they are."""
    coupling = (ends.T * variances) @ cells
    stiffness = (ends.T * variances) @ ends + STUB_SLACK * np.eye(ends.shape[1])
    return (cells.T * variances) @ cells - coupling.T @ np.linalg.solve(stiffness, coupling)


def _degree_products(classes: DegreeClasses, knots: Knots) -> Floats:
    """Multiply each cell's two log degrees, as standard scores among the stubs."""
    logs = np.log(classes.mean_degrees)
    mean = np.average(logs, weights=classes.stubs)
    deviation = np.sqrt(np.average((logs - mean) ** 2, weights=classes.stubs))
    resolution = np.log(2) / tuning.FINE_KNOTS_PER_OCTAVE  # Knots cannot tell closer degrees apart.
    scores = (np.log(knots.degrees) - mean) / max(deviation, resolution)
    lower, higher = knots.cells()
    return scores[lower] * scores[higher]


def _prior(
    excess: Floats, variances: Floats, response: Floats, products: Floats
) -> tuple[Floats, float]:
    """Estimate the trend in the cells' log-odds and the spread around it, by empirical Bayes."""
    trend = response @ products
    fixed = np.diag(variances) + tuning.TREND_SPREAD**2 * np.outer(trend, trend)
    scatter = response @ response.T
    slopes, evidence = np.zeros((2, len(tuning.PRIOR_SPREADS)))
    for index, spread in enumerate(tuning.PRIOR_SPREADS):
        covariance = fixed + spread**2 * scatter
        pull = np.linalg.solve(covariance, excess)
        slopes[index] = tuning.TREND_SPREAD**2 * trend @ pull
        evidence[index] = -(excess @ pull + np.linalg.slogdet(covariance)[1]) / 2
    weights = np.exp(evidence - evidence.max())
    slope, spread = np.average([slopes, tuning.PRIOR_SPREADS], axis=1, weights=weights)
    return slope * products, float(spread)


def _max_entropy_fit(
    room: Floats,
    features: Floats,
    targets: Floats,
    start: Floats,
    ridge: Floats,
    offsets: Floats | float = 0,
) -> tuple[Floats, Floats]:
    """Maximise entropy with soft targets, by Newton steps on the convex dual.

    Returns the features' weights and the expected edges.
    """

    def loss(weights: Floats) -> float:
        log_partition = room @ np.logaddexp(0, features @ weights + offsets)
        return float(log_partition + (ridge * weights / 2 - targets) @ weights)

    def density(weights: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -features @ weights - offsets))

    weights = start
    for _ in range(NEWTON_STEPS):
        filled = density(weights)
        slope = (room * filled) @ features - targets + ridge * weights
        curvature = (features.T * (room * filled * (1 - filled))) @ features + np.diag(ridge)
        step = np.linalg.solve(curvature, slope)
        if slope @ step < 1e-3:
            break
        current = loss(weights)
        while loss(weights - step) > current:
            step /= 2
        weights = weights - step
    return weights, room * density(weights)


def assortativity(classes: DegreeClasses, mixing: Floats) -> float:
    """Return the correlation between the degrees at an edge's two ends."""
    ends = (mixing + mixing.T) / (2 * mixing.sum() + 1e-9)
    centred = classes.mean_degrees - ends.sum(axis=0) @ classes.mean_degrees
    return float(centred @ ends @ centred / (ends.sum(axis=0) @ centred**2 + 1e-9))


def mixing_matrix(edges: Floats, classes: DegreeClasses) -> Floats:
    """Arrange the edges so that row a holds those within class a and to higher degrees."""
    matrix = np.zeros((len(classes), len(classes)))
    matrix[np.tril_indices(len(classes))] = edges
    return matrix
