"""Sharing a cell's count among its four children, by their readings and a learned correction.

The network moves a child by about the noise in its reading, so clear readings stand as they are.
It sees noisy values only: however wrong it is, it costs accuracy and never privacy.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Floats, Singles
from dpsql.points.estimate.features import Families, View, describe
from dpsql.points.estimate.network import Network
from dpsql.points.estimate.surroundings import CENTRE
from dpsql.points.estimate.tree import Pooled

MOST_OUTPUT = 12  # outputs are logarithms, and are clipped to this size
_LEAST_COUNT = 1e-30  # zero could not be shared again


class Children(NamedTuple):
    """Four entries per family."""

    counts: Floats  # positive, and summing to the family's
    unevenness: Floats  # the expected length of the gap between a child's quarters and equal ones


@dataclass(frozen=True)
class Sharing:
    network: Network
    epsilon: float

    def __call__(self, families: Families, pooled: Pooled) -> Children:
        view = describe(families, pooled, self.epsilon)
        outputs = self.network.outputs(view.features)
        shares = corrected(*starting_point(view), outputs)
        counts = np.maximum(shares * families.around.counts[:, [CENTRE]], _LEAST_COUNT)
        places = (view.order + 4 * np.arange(len(counts))[:, None]).ravel()
        found = Children(*np.empty((2, counts.size)))
        found.counts[places] = counts.ravel()
        found.unevenness[places] = ((counts + 1 / self.epsilon) * uneven_part(outputs)).ravel()
        return found


def starting_point(view: View) -> tuple[Floats, Floats]:
    """Positive weights for the children, and how far the network may move their logarithms."""
    fitted, deviations = view.fitted, view.deviations
    larger = (np.abs(fitted) + np.sqrt(fitted**2 + deviations**2)) / 2
    weights = np.where(fitted > 0, larger, deviations**2 / (4 * larger))
    return weights, np.where(deviations > 0, deviations / (weights + deviations), 1)


def corrected(weights: Floats, reach: Floats, outputs: Singles) -> Floats:
    """Shares that sum to 1."""
    moved = weights * np.exp(reach * outputs[:, :4].clip(-MOST_OUTPUT, MOST_OUTPUT))
    return np.asarray(moved / np.einsum("pc->p", moved)[:, None])


def uneven_part(outputs: Singles) -> Singles:
    """Each child's unevenness over its count plus 1/epsilon."""
    return np.exp(outputs[:, 4:].clip(-MOST_OUTPUT, MOST_OUTPUT))
