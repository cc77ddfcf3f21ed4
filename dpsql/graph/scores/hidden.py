"""Scores for what a release keeps of hidden nodes: their groups, and what they link to."""

from collections.abc import Iterator

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.scores.distances import total_variation
from dpsql.graph.scores.network import Network
from dpsql.releases.metric import Metric, absolute

_LEADING = 20  # The most popular ids are compared as a list of this length.


def compare_hidden(*both: Network) -> Iterator[Metric]:
    """Compare the true network, which comes first, with the released one."""
    traits = both[0].traits
    if traits.group_values is not None:
        yield total_variation("group sizes", *map(_group_sizes, both))
    if traits.catalogue is not None:
        end, size = traits.other_end, len(traits.catalogue)
        true, released = (np.bincount(getattr(each, end), minlength=size) for each in both)
        yield total_variation(f"{end} popularity", true, released)
        yield absolute(f"same top {_LEADING} {end}", 1.0, _same_leading(true, released))


def _group_sizes(network: Network) -> Ints:
    groups, labels = network.traits.groups
    return np.bincount(groups[np.flatnonzero(network.degrees)], minlength=len(labels))


def _same_leading(true: Ints, released: Ints) -> float:
    """Give the share of the release's leading ids that really lead, or tie for last place."""
    count = min(_LEADING, int(np.count_nonzero(true)))
    if not count:
        return 0.0
    chosen = np.argsort(-released, kind="stable")[: min(count, np.count_nonzero(released))]
    return float(np.count_nonzero(true[chosen] >= np.sort(true)[-count]) / count)
