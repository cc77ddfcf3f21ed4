"""Confidence intervals for the real graph's figures, from a release's noisy readings.

They follow from the noise alone, so they hold whatever the graph is and however it was modelled.
Under node-DP that is true of lower limits only, since one hidden node may bring any number of edges
and neighbours. An upper limit on a size then names the degree up to which edges were counted.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.cap_plan import offset_share
from dpsql.graph.estimate.losses import noise_margin
from dpsql.graph.primitives.hooks import hooks_of
from dpsql.graph.scores import traits as scores
from dpsql.graph.scores.network import Network
from dpsql.privacy.noisy import NoisyCounts

Range = tuple[float, float]
Readings = dict[str, NoisyCounts]  # The keys are the names of steps.


@dataclass(frozen=True)
class Interval:
    """A confidence interval for a real figure, or for the distance from a real distribution."""

    statistic: str  # This is the name that `evaluate` uses.
    released: float | None  # A distribution has None.
    low: float
    high: float
    cap: int | None = None  # `high` assumes no more edges past this degree than the release has.

    @property
    def is_one_sided(self) -> bool:
        return self.high == math.inf

    @classmethod
    def around(
        cls, statistic: str, released: float, limits: Range, cap: int | None = None
    ) -> "Interval":
        """Widen the limits to hold the released figure, so that they show the method's bias too."""
        return cls(statistic, released, min(limits[0], released), max(limits[1], released), cap)


def pair_intervals(network: Network, readings: Readings) -> list[Interval]:
    """Give an interval for each figure that an edge-DP release bounds. It must not be empty."""
    traits = network.traits
    edges = count_range(readings["edge count"], [1])
    found = [Interval.around("edges", len(network.skeleton), edges)]
    if traits.bipartite:
        for end in ("src", "dst"):
            degrees = network.count(getattr(network, end))
            found += _of_degrees(f"{end} ", degrees, readings[f"{end} degree hooks"], edges[0])
    else:
        found += _of_degrees("", network.degrees, readings["degree hooks"], 2 * edges[0])
    if traits.directed:
        found += _of_direction(network, readings)
    if traits.group:
        found += _of_groups(network, readings, edges)
    return found


def _of_degrees(side: str, degrees: Ints, hooks: NoisyCounts, ends: float) -> Iterator[Interval]:
    """The first leg is the number of nodes, and the first arm is the largest degree less 1."""
    cells = np.arange(len(hooks.values))
    nodes, arm = count_range(hooks, cells == 0), count_range(hooks, cells == len(cells) // 2)
    yield Interval.around(f"{side}nodes", int(np.count_nonzero(degrees)), nodes)
    largest = arm[0] + (arm[0] > 0), arm[1] + 1
    yield Interval.around(f"largest {side}degree", int(degrees.max()), largest)
    yield _degree_distance(f"{side}degrees", degrees, hooks, ends)


def _of_direction(network: Network, readings: Readings) -> Iterator[Interval]:
    pairs = readings["mutual pairs"]
    is_mutual = pairs.keys[0] % 2
    arcs = count_range(pairs, 1 + is_mutual)
    yield Interval.around("arcs", len(network.src), arcs)
    returned = _share(count_range(pairs, 2 * is_mutual), count_range(pairs, 1 - is_mutual))
    yield Interval.around("reciprocity", scores.reciprocity(network), returned)
    for name, end in (("out-degrees", "src"), ("in-degrees", "dst")):
        degrees = network.count(getattr(network, end))
        yield _degree_distance(name, degrees, readings[f"{end} degree hooks"], arcs[0])


def _of_groups(network: Network, readings: Readings, edges: Range) -> Iterator[Interval]:
    traits, table = network.traits, readings["edges by groups"]
    counted, is_within = table, table.keys[0] == table.keys[1]
    rows: Ints | Floats = np.ones(1)
    if traits.directed:  # The share is of arcs, and only this step tells mutual pairs apart.
        counted = readings["mutual pairs"]
        rows, is_within = 1 + counted.keys[0] % 2, counted.keys[0] < 2
    within = _share(count_range(counted, rows * is_within), count_range(counted, rows * ~is_within))
    yield Interval.around("within groups", scores.within_share(network), within)

    made = scores.edges_by_groups(network.undirected)[traits.group_pairs]
    # Scaling the real table to the released total moves it by the gap between the two totals.
    gap = max(abs(limit - made.sum()) for limit in edges)
    moved = _distance(table, made, np.ones(len(made), bool)) + gap
    yield Interval("group mixing", None, 0, min(moved / (2 * made.sum()), 1))


def _degree_distance(name: str, degrees: Ints, hooks: NoisyCounts, ends: float) -> Interval:
    """Sorted degree sequences are as far apart as their hooks. `ends` is the least real sum."""
    made = hooks_of(degrees, np.ones_like(degrees), len(hooks.values) // 2)
    moved = _distance(hooks, made, made > 0) + degrees.sum() - made.sum()
    return Interval(name, None, 0, moved / max(ends, 1))


def _distance(reading: NoisyCounts, made: Ints, used: np.ndarray) -> float:
    """Bound the L1 distance from the real cells to those `made`, which are 0 unless
    `used`. By the triangle inequality, it is their distance from the reading plus the noise.

    No real cell is negative, so in the unused cells the noise keeps its sign and mostly cancels.
    """
    seen = np.abs(reading.values - made)[used].sum() + reading.values[~used].sum()
    return max(float(seen + reading.scales[used].sum()) + noise_margin(reading.scales), 0)


def count_range(reading: NoisyCounts, weights: np.ndarray | list[int]) -> Range:
    """Bound a whole number that is a weighted sum of the reading's cells."""
    total = float(np.sum(reading.values * weights))
    margin = noise_margin(reading.scales * weights) + 0.5  # The noise comes in whole steps.
    return max(math.ceil(total - margin), 0), max(math.floor(total + margin), 0)


def _share(part: Range, rest: Range) -> Range:
    """Bound part / (part + rest). Adding the two margins is wider than their joint noise needs."""
    return part[0] / max(part[0] + rest[1], 1), 1 - rest[0] / max(part[1] + rest[0], 1)


def node_intervals(network: Network, readings: Readings) -> Iterator[Interval]:
    """Bound the size by the edges that projections kept, which never exceed the real ones."""
    ladder, tail = readings["edges by cap"], readings["high degrees"]
    is_cap = tail.keys[0] == 0
    caps = np.append(ladder.keys[1], tail.keys[1][is_cap])
    kept = caps * np.append(ladder.values, tail.values[is_cap])
    margins = caps * noise_margin(np.ones(1)) * np.append(ladder.scales, tail.scales[is_cap])
    degrees, edges, top = network.degrees, len(network.src), tail.keys[1][is_cap].max()
    # Edges past a cap were not counted, so the release's own stand in for them.
    excess = np.array([np.maximum(degrees - cap, 0).sum() for cap in caps])
    # Caps are not chosen by their own readings, which would favour lucky noise. The upper one
    # leaves room for hubs that the release has cut short.
    lower = (margins + excess).argmin()
    upper = np.where(caps >= min(2 * degrees.max(), top), margins, np.inf).argmin()
    low, high = (kept - margins)[lower], max((kept + margins + excess)[upper], edges)

    # Under the first cap of 2, there are no more kept edges than nodes.
    fewest = max(kept[0] - margins[0], _nodes_in_first_band(readings["capped degrees"]), 0)
    nodes, cap = int(np.count_nonzero(degrees)), int(caps[upper])
    # No reading counts the nodes that link only to hubs. They are taken to grow with the edges.
    yield Interval.around("nodes", nodes, (int(fewest), math.ceil(nodes * high / edges)), cap)
    yield Interval.around("edges", edges, (max(int(low), 0), math.ceil(high)), cap)


def _nodes_in_first_band(curve: NoisyCounts) -> float:
    """Bound the nodes from below: each adds at most the first band's width to its count."""
    bands = np.append(0, curve.keys[1]).astype(np.int64)
    share, width = float(offset_share(bands)), bands[1]
    # This is the scale of the draw that all bands share.
    shared = curve.scales[0] * width / bands[-1] * (1 - share) / share
    return float(curve.values[0] - noise_margin(np.array([curve.scales[0], shared]))) / width


def side_intervals(network: Network, readings: Readings) -> Iterator[Interval]:
    """People and the largest item are read with no cap. Items have only a lower limit: the first
    band counts those that kept an edge, and one hidden person may have any number of others.
    """
    person, item = network.traits.protect, network.traits.other_end
    people, items = (network.count(getattr(network, end)) for end in (person, item))
    histogram = readings[f"{person} nodes by degree"]
    everyone = count_range(histogram, [1])
    yield Interval.around(f"{person} nodes", int(np.count_nonzero(people)), everyone)

    sizes = histogram.keys[0]  # A person counts for the last of these at most.
    yield Interval.around("edges", len(network.src), count_range(histogram, sizes), int(sizes[-1]))

    if network.traits.catalogue is not None:  # Its items are read one by one, and not by rank.
        return
    bands = readings["degree curve of the other side"]
    seen, _ = count_range(bands, bands.keys[0] == 1)
    yield Interval.around(f"{item} nodes", int(np.count_nonzero(items)), (seen, math.inf))

    top = readings["largest degrees of the other side"]
    largest = count_range(top, top.keys[0] == 1)
    yield Interval.around(f"largest {item} degree", int(items.max()), largest)
