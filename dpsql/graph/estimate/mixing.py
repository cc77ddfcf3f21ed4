"""From the noisy smooth dK-2 to edge counts between fine degree classes."""

from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.knots import Knots

CLASSES_PER_OCTAVE = 4  # degrees in a class are within 19% of each other
# Before the reading, a cell is expected within this share of what random mixing would give.
PRIOR_SPREAD = 0.8
# Classes and noisy degrees only approximate the real ones: cells are never trusted beyond this.
MODEL_ERROR = 0.01
STUB_SLACK = 1e-3  # keeps the fit finite when no simple graph has the noisy degrees
NEWTON_STEPS = 40


@dataclass(frozen=True)
class DegreeClasses:
    """Runs of like degree in a descending sequence. Class c is nodes starts[c]..starts[c + 1]."""

    degrees: Ints
    starts: Ints

    @classmethod
    def of(cls, degrees: Ints) -> "DegreeClasses":
        level = np.floor(CLASSES_PER_OCTAVE * np.log2(degrees))
        return cls(degrees, np.flatnonzero(np.diff(level, prepend=-1, append=-1)))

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
        """Each node's class."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def octaves_apart(self) -> Floats:
        return np.abs(np.log2(self.mean_degrees[:, None] / self.mean_degrees))

    @property
    def node_pairs(self) -> Floats:
        """How many edges each pair of classes has room for."""
        sizes = self.sizes.astype(float)
        return np.outer(sizes, sizes) - np.diag(sizes * (sizes + 1) / 2)


def fit_mixing(noisy: Floats, variances: Floats, classes: DegreeClasses, knots: Knots) -> Floats:
    """Edges per pair of classes, in `np.tril_indices` order.

    This is the most random simple graph that has the classes' degrees and comes as near the noisy
    cells as their noise warrants: the log-odds of an edge are a term for each end's class plus a
    smooth function of both degrees.
    """
    a, b = np.tril_indices(len(classes))
    room = classes.node_pairs[a, b]
    ends = np.eye(len(classes))[a] + np.eye(len(classes))[b]
    cells = knots.cell_weights(classes.mean_degrees[a], classes.mean_degrees[b])
    stubs = classes.stubs.astype(float)
    slack = np.full(len(classes), STUB_SLACK)

    start = np.log(classes.mean_degrees / np.sqrt(stubs.sum()))
    neutral, edges = _most_random(room, ends, stubs, slack, start)
    expected = edges @ cells
    typical = np.maximum(expected, (expected + noisy - np.sqrt(variances)) / 2) + 1
    ridge = (variances + (MODEL_ERROR * typical) ** 2) / (PRIOR_SPREAD**2 * typical)
    return _most_random(
        room,
        np.hstack([ends, cells]),
        np.concatenate([stubs, noisy]),
        np.concatenate([slack, ridge]),
        np.concatenate([neutral, np.zeros(len(noisy))]),
    )[1]


def _most_random(
    room: Floats, features: Floats, targets: Floats, ridge: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """Maximise entropy with soft targets, by Newton steps on the convex dual.

    Returns the features' weights and the expected edges.
    """

    def loss(weights: Floats) -> float:
        return (
            room @ np.logaddexp(0, features @ weights) + (ridge * weights / 2 - targets) @ weights
        )

    def density(weights: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -features @ weights))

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


def mixing_matrix(edges: Floats, classes: DegreeClasses) -> Floats:
    """Row a holds class a's edges to itself and to each class of higher degree."""
    matrix = np.zeros((len(classes), len(classes)))
    matrix[np.tril_indices(len(classes))] = edges
    return matrix
