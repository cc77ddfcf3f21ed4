"""Confidence limits for the figures of an edge-DP release."""

import math

import numpy as np

from dpsql.graph.estimate.losses import noise_margin
from dpsql.graph.margins import ceilings
from dpsql.graph.margins.ranges import (
    RISK,
    SIZE_RISK,
    Range,
    Readings,
    count_range,
    margin_at,
    node_range,
    share_range,
)
from dpsql.graph.traits import Traits
from dpsql.privacy.noisy import NoisyCounts


def pair_limits(readings: Readings, traits: Traits) -> dict[str, Range]:
    """Bound each statistic that the readings allow. With direction, `edges` counts arcs."""
    limits = {"edges": count_range(readings["edge count"], [1], SIZE_RISK)}
    if traits.directed:
        pairs = readings["mutual pairs"]
        is_mutual = pairs.keys[0] % 2
        returned, single = count_range(pairs, 2 * is_mutual), count_range(pairs, 1 - is_mutual)
        limits["edges"] = count_range(pairs, 1 + is_mutual, SIZE_RISK)
        limits["reciprocity"] = share_range(returned, single)
    if not traits.bipartite:
        return limits | _of_closure(readings)
    sides = [readings[f"{end} degree hooks"] for end in ("src", "dst")]
    firsts = np.array([(each.values[0], each.scales[0]) for each in sides])
    limits["nodes"] = count_range(NoisyCounts("nodes", *firsts.T), [1, 1], SIZE_RISK)
    return limits | dict.fromkeys(("triangles", "transitivity", "clustering"), (0, 0))


def _of_closure(readings: Readings) -> dict[str, Range]:
    """Bound the nodes, and the three figures that count closed wedges."""
    degrees = ceilings.DegreeCeilings(readings["degree hooks"])
    nodes, wedges = node_range(degrees.hooks), degrees.wedges()
    fewest, most = _triangles(readings.get("triangle total"), degrees)
    # The clustering sum is clipped, and no reading says by how much, so it gives a lower limit.
    clipped = readings.get("clustering")
    least = 0 if clipped is None else max(clipped.values[0] - noise_margin(clipped.scales), 0)
    # Only a node with two neighbours and a triangle has any clustering.
    closed = min(degrees.reaching[1], 3 * most)
    return {
        "nodes": nodes,
        "triangles": (fewest, most),
        "transitivity": _ratio((3 * fewest, 3 * most), wedges),
        "clustering": _ratio((least, closed), nodes),
    }


def _triangles(total: NoisyCounts | None, degrees: ceilings.DegreeCeilings) -> Range:
    """The total weighs triangles among high degrees down, so its upper limit adds what it hid."""
    if total is None:
        return 0, math.floor(degrees.hidden_triangles(0))
    margin = noise_margin(total.scales) + total.resolution
    # Half of the risk lies above, and the ceilings take their part of that half.
    counted = max(total.values[0] + margin_at(RISK - 2 * ceilings.RISK, total.scales), 0)
    hidden = degrees.hidden_triangles(int(total.keys[0][0]))
    return max(math.ceil(total.values[0] - margin), 0), math.floor(
        counted + total.resolution + hidden
    )


def _ratio(part: Range, whole: Range) -> Range:
    """Bound a share. As in `share_range`, both margins count in full."""
    return min(part[0] / max(whole[1], 1), 1), min(part[1] / max(whole[0], 1), 1)
