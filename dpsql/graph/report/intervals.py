"""The intervals on a graph's page: those of `statistics`, and a few for the page's own figures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.losses import noise_margin
from dpsql.graph.margins.hidden import hidden_size
from dpsql.graph.margins.ranges import Range, Readings, count_range, node_range, share_range
from dpsql.graph.primitives.hooks import hooks_of
from dpsql.graph.scores import traits as scores
from dpsql.graph.scores.network import Network
from dpsql.graph.statistics import metric_name, statistics_of, stored_statistics
from dpsql.graph.stored import stored_readings
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases.release import Release

_NEVER_ON_TWO_SIDES = ("triangles", "transitivity", "clustering")


@dataclass(frozen=True)
class Interval:
    """A confidence interval for a real figure, or for the distance from a real distribution."""

    statistic: str  # This is the name that `evaluate` uses.
    released: float | None  # A distribution has None.
    low: float = -math.inf
    high: float = math.inf
    cap: int | None = None  # `high` assumes no more edges past this degree than the release has.

    @property
    def is_one_sided(self) -> bool:
        return self.high == math.inf

    @property
    def has_margin(self) -> bool:
        return self.low > 0 or not self.is_one_sided

    @classmethod
    def around(cls, statistic: str, released: float, limits: Range) -> "Interval":
        """Widen the limits to hold the released figure, so that they show the method's bias too."""
        return cls(statistic, released, min(limits[0], released), max(limits[1], released))


def graph_errors(release: Release, network: Network) -> dict[str, Interval]:
    """Give each figure's interval, by statistic. The network must not be empty."""
    readings = stored_readings(release)
    if not readings:
        return {}
    found = list(_of_statistics(release, network, readings))
    if network.traits.protect == "pair":
        found += _with_pairs_hidden(network, readings)
    elif network.traits.protect != "node":
        found += _with_a_side_hidden(network, readings)
    return {each.statistic: each for each in found}


def _of_statistics(release: Release, network: Network, readings: Readings) -> Iterator[Interval]:
    traits, degrees = network.traits, network.degrees
    rows = stored_statistics(release)
    if rows is None:  # Older versions stored the readings, but not this table.
        weights = network.weights if traits.weighted else None
        rows = statistics_of(network.skeleton, degrees, len(network.src), weights, traits, readings)
    cap = None if traits.protect == "pair" else hidden_size(readings, degrees, traits.protect).cap
    for statistic, value, low, high in rows:
        name = metric_name(statistic, traits)
        if traits.bipartite and name in _NEVER_ON_TWO_SIDES:
            continue
        if low is None or high is None:
            yield Interval(name, value)
        else:
            yield Interval(name, value, low, high, cap)


def _with_pairs_hidden(network: Network, readings: Readings) -> Iterator[Interval]:
    traits, edges = network.traits, count_range(readings["edge count"], [1])
    if traits.bipartite:
        for end in ("src", "dst"):
            degrees, hooks = network.count(getattr(network, end)), readings[f"{end} degree hooks"]
            yield Interval.around(f"{end} nodes", int(np.count_nonzero(degrees)), node_range(hooks))
            yield from _of_degrees(f"{end} ", degrees, hooks, edges[0])
    else:
        yield from _of_degrees("", network.degrees, readings["degree hooks"], 2 * edges[0])
    if traits.directed:
        yield Interval.around("edges", len(network.skeleton), edges)
        pairs = readings["mutual pairs"]
        fewest, _ = count_range(pairs, 1 + pairs.keys[0] % 2)
        for name, end in (("out-degrees", "src"), ("in-degrees", "dst")):
            degrees = network.count(getattr(network, end))
            yield _degree_distance(name, degrees, readings[f"{end} degree hooks"], fewest)
    if traits.group:
        yield from _of_groups(network, readings, edges)


def _of_degrees(side: str, degrees: Ints, hooks: NoisyCounts, ends: float) -> Iterator[Interval]:
    """The first arm is the largest degree less 1."""
    cells = np.arange(len(hooks.values))
    arm = count_range(hooks, cells == len(cells) // 2)
    largest = arm[0] + (arm[0] > 0), arm[1] + 1
    yield Interval.around(f"largest {side}degree", int(degrees.max()), largest)
    yield _degree_distance(f"{side}degrees", degrees, hooks, ends)


def _of_groups(network: Network, readings: Readings, edges: Range) -> Iterator[Interval]:
    traits, table = network.traits, readings["edges by groups"]
    counted, is_within = table, table.keys[0] == table.keys[1]
    rows: Ints | Floats = np.ones(1)
    if traits.directed:  # The share is of arcs, and only this step tells mutual pairs apart.
        counted = readings["mutual pairs"]
        rows, is_within = 1 + counted.keys[0] % 2, counted.keys[0] < 2
    within = share_range(*(count_range(counted, rows * each) for each in (is_within, ~is_within)))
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


def _with_a_side_hidden(network: Network, readings: Readings) -> Iterator[Interval]:
    """People and the largest item are read with no cap. Items have only a lower limit: the first
    band counts those that kept an edge, and one hidden person may have any number of others.
    """
    person, item = network.traits.protect, network.traits.other_end
    people, items = (network.count(getattr(network, end)) for end in (person, item))
    histogram = readings[f"{person} nodes by degree"]
    everyone = count_range(histogram, [1])
    yield Interval.around(f"{person} nodes", int(np.count_nonzero(people)), everyone)

    if network.traits.catalogue is not None:  # Its items are read one by one, and not by rank.
        return
    bands = readings["degree curve of the other side"]
    seen, _ = count_range(bands, bands.keys[0] == 1)
    yield Interval.around(f"{item} nodes", int(np.count_nonzero(items)), (seen, math.inf))

    top = readings["largest degrees of the other side"]
    largest = count_range(top, top.keys[0] == 1)
    yield Interval.around(f"largest {item} degree", int(items.max()), largest)
