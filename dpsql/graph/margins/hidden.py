"""Limits on the size of a graph whose nodes are hidden.

Lower limits hold for any graph. One hidden node may bring any number of edges and neighbours, so an
upper limit holds only if nodes past some degree have no more edges than the release gives them.
"""

import math
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate.cap_plan import offset_share
from dpsql.graph.estimate.losses import noise_margin
from dpsql.graph.margins.ranges import Range, Readings, count_range
from dpsql.privacy.noisy import NoisyCounts

# However well the edges are known, there may be this many times the released nodes. A lower
# allowance misses where many nodes link only to hubs.
_UNSEEN_NODES = 1.25

_CAVEAT = (
    "In statistics, lower limits follow from the noise alone. Upper limits are too low if hidden "
    "nodes with over {cap:,} edges have many more of them than this release shows."
)
_UNSEEN_LEAVES = (
    "That of nodes is also too low if many nodes link only to a few busier ones, of any degree."
)


class HiddenSize(NamedTuple):
    limits: dict[str, Range]
    cap: int  # Edges were counted up to this degree.


def hidden_size(readings: Readings, degrees: Ints, protect: str) -> HiddenSize:
    """The synthetic graph has these `degrees`, and must not be empty."""
    if protect == "node":
        return _of_whole_nodes(readings, degrees)
    # The other side has no upper limit, since one person may be all that links any number of items.
    histogram = readings[f"{protect} nodes by degree"]
    sizes = histogram.keys[0]  # A person counts for the last of these at most.
    return HiddenSize({"edges": count_range(histogram, sizes)}, int(sizes[-1]))


def hidden_size_note(readings: list[NoisyCounts], edges: Ints, protect: str) -> str:
    by_step = {reading.step: reading for reading in readings}
    note = _CAVEAT.format(cap=hidden_size(by_step, np.bincount(edges.ravel("K")), protect).cap)
    return f"{note} {_UNSEEN_LEAVES}" if protect == "node" else note


def _of_whole_nodes(readings: Readings, degrees: Ints) -> HiddenSize:
    """Bound the size by the edges that projections kept, which never exceed the real ones."""
    ladder, tail = readings["edges by cap"], readings["high degrees"]
    is_cap = tail.keys[0] == 0
    caps = np.append(ladder.keys[1], tail.keys[1][is_cap])
    kept = caps * np.append(ladder.values, tail.values[is_cap])
    margins = caps * noise_margin(np.ones(1)) * np.append(ladder.scales, tail.scales[is_cap])
    edges, top = degrees.sum() // 2, tail.keys[1][is_cap].max()
    # Edges past a cap were not counted, so the release's own stand in for them.
    excess = np.array([np.maximum(degrees - cap, 0).sum() for cap in caps])
    # Caps are not chosen by their own readings, which would favour lucky noise. The upper one
    # leaves room for hubs that the release has cut short.
    lower = (margins + excess).argmin()
    upper = np.where(caps >= min(2 * degrees.max(), top), margins, np.inf).argmin()
    low, high = (kept - margins)[lower], max((kept + margins + excess)[upper], edges)

    # Under the first cap of 2, there are no more kept edges than nodes.
    fewest = max(kept[0] - margins[0], _nodes_in_first_band(readings["capped degrees"]), 0)
    # No reading counts the nodes that link only to hubs. They are taken to grow with the edges.
    nodes = int(fewest), math.ceil(np.count_nonzero(degrees) * max(high / edges, _UNSEEN_NODES))
    limits = {"nodes": nodes, "edges": (max(int(low), 0), math.ceil(high))}
    return HiddenSize(dict(limits), int(caps[upper]))


def _nodes_in_first_band(curve: NoisyCounts) -> float:
    """Bound the nodes from below: each adds at most the first band's width to its count."""
    bands = np.append(0, curve.keys[1]).astype(np.int64)
    share, width = float(offset_share(bands)), bands[1]
    # This is the scale of the draw that all bands share.
    shared = curve.scales[0] * width / bands[-1] * (1 - share) / share
    return float(curve.values[0] - noise_margin(np.array([curve.scales[0], shared]))) / width
