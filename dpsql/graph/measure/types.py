"""The edge-DP mechanisms that count pairs, in all and by type: groups, direction and weight.

A pair's type follows from its own rows and public values, so no other pair can change it. A pair
is one tie of two halves or, if it is mutual, two ties of one half each (see ties.sql).
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.measure.raw import RawGraph
from dpsql.graph.measure.smooth import Statistic, exact_hooks
from dpsql.graph.primitives.knots import UNIT
from dpsql.graph.primitives.weight_scale import GRAINS, OCTAVES, SETTINGS, octave_of
from dpsql.graph.traits import Traits
from dpsql.privacy.noisy import NoisyCounts

_SORTED = "least(src_group, dst_group)", "greatest(src_group, dst_group)"
_GROUPS = {True: ("src_group", "dst_group"), False: _SORTED}  # The key is whether order matters.


def edge_count(raw: RawGraph, epsilon: Fraction, step: str = "edge count") -> NoisyCounts:
    """Measure the size that stands in for the true one wherever a method needs it.

    Neighbours: One pair is added, with all its rows.
    Statistic: The number of linked pairs.
    Sensitivity: 1.
    Proof: All rows of a pair make one edge.
    Source: Dwork, McSherry, Nissim and Smith 2006.
    """
    edges = raw.degree_counts["degree"] @ raw.degree_counts["nodes"] // 2
    return raw.accountant.laplace(step, np.array([edges]), epsilon, 1)


def group_pairs(raw: RawGraph, traits: Traits, epsilon: Fraction) -> NoisyCounts:
    """Measure the mixing between public groups.

    Neighbours: One pair is added, with all its rows.
    Statistic: The pairs between each two groups, and within each.
    Sensitivity: 1 in L1.
    Proof: Both halves of the pair lie in the cell of its ends' public groups.
    Source: This project.
    """
    size, cells = len(traits.groups[1]), traits.group_pairs
    halves = _halves(raw, *_GROUPS[traits.bipartite], (size, size))[cells]
    return _whole_pairs(halves, cells).measure(raw, "edges by groups", epsilon)


def group_flows(raw: RawGraph, traits: Traits, epsilon: Fraction) -> NoisyCounts:
    """Measure the direction of the edges between public groups.

    Neighbours: One pair is added, with all its rows in both directions.
    Statistic: For groups a ≤ b, the arcs from a to b less those back. Then, their mutual pairs.
    Sensitivity: 1 in L1.
    Proof: A one-way pair moves one net flow by 1 at most. A mutual one adds 1 to its own cell only.
    Source: This project.
    """
    size, cells, (lower, higher) = len(traits.groups[1]), traits.group_pairs, _GROUPS[False]
    sent = _halves(raw, *_GROUPS[True], (size, size))
    mutual = _halves(raw, lower, f"{higher} + {size} * (setting % 2)", (size, 2 * size))[:, size:]
    halves, keys = np.append((sent - sent.T)[cells], mutual[cells]), tuple(np.tile(cells, 2))
    return _whole_pairs(halves, keys).measure(raw, "direction by groups", epsilon)


def group_weights(raw: RawGraph, traits: Traits, scores: Ints, epsilon: Fraction) -> NoisyCounts:
    """Measure the weight between public groups. `scores` gives each bin's, within and between.

    Neighbours: One pair is added, with all its rows, of any weight.
    Statistic: By pair of groups, the sum of the ties' scores. A mutual pair's count a half each.
    Sensitivity: 1 in L1.
    Proof: Each half of the pair adds half a score to one cell, and scores are clipped to ±1.
    Source: This project.
    """
    size, is_ordered = len(traits.groups[1]), traits.directed or traits.bipartite
    first, second = _GROUPS[is_ordered]
    found = raw.of_ties("ties_by", first=f"{first} * {size} + {second}", second="bin")
    (a, b), sums = np.divmod(found["first"], size), np.zeros((size, size), np.int64)
    clipped = scores.clip(-UNIT, UNIT)[(a != b).astype(np.int64), found["second"]]
    np.add.at(sums, (a, b), found["halves"] * clipped)
    cells = np.triu_indices(size, -size * is_ordered)
    return Statistic(sums[cells], 2 * UNIT, cells, 2 * UNIT).measure(raw, "weight flows", epsilon)


def mutual_pairs(raw: RawGraph, traits: Traits, epsilon: Fraction) -> NoisyCounts:
    """Measure reciprocity.

    Neighbours: One pair is added, with all its rows in both directions.
    Statistic: The pairs in each setting: mutual or one-way, and within a group or between two.
    Sensitivity: 1 in L1.
    Proof: Both halves of the pair lie in the cell of its setting.
    Source: This project.
    """
    halves = _halves(raw, "setting", "0", (SETTINGS, 1))[traits.settings]
    return _whole_pairs(halves, (traits.settings,)).measure(raw, "mutual pairs", epsilon)


def end_hooks(
    raw: RawGraph, traits: Traits, end: str, length: int, epsilon: Fraction
) -> NoisyCounts:
    """Measure the out-degrees, the in-degrees, or one side's degrees.

    Neighbours: One pair is added, with all its rows in both directions.
    Statistic: The diagonal hooks of that degree sequence (see primitives/hooks.py).
    Sensitivity: 1 in L1, or 2 if the graph is directed.
    Proof: Each of the pair's ties raises one degree by 1, which changes one hook by 1 at most.
    Source: This project.
    """
    hooks = exact_hooks(raw.of_ties("end_degrees", end=end), length, 1 + traits.directed)
    return hooks.measure(raw, f"{end} degree hooks", epsilon)


def weight_octaves(raw: RawGraph, epsilon: Fraction) -> NoisyCounts:
    """Measure the range of the weights.

    Neighbours: One pair is added, with all its rows, of any weight.
    Statistic: The pairs in each octave of a fixed scale, whose ends take all larger weights.
    Sensitivity: 1 in L1.
    Proof: Each half of the pair lies in one cell.
    Source: This project.
    """
    halves = _halves(raw, "0", "bin", (1, len(OCTAVES)), lambda bins: octave_of(bins) - OCTAVES[0])
    return _whole_pairs(halves, (OCTAVES,)).measure(raw, "weight range", epsilon)


def weight_grains(raw: RawGraph, epsilon: Fraction) -> NoisyCounts:
    """Measure whether weights are whole numbers, halves, tenths, hundredths or finer.

    Neighbours: One pair is added, with all its rows, of any weight.
    Statistic: The pairs by the coarsest of those grains that divides their weight.
    Sensitivity: 1 in L1.
    Proof: Each half of the pair lies in one cell.
    Source: This project.
    """
    halves = _halves(raw, "grain", "0", (len(GRAINS), 1))
    return _whole_pairs(halves, (np.array(GRAINS),)).measure(raw, "weight decimals", epsilon)


def weight_table(
    raw: RawGraph, traits: Traits, first_bins: Ints, labels: Floats, epsilon: Fraction
) -> NoisyCounts:
    """Measure a histogram of the weights in each setting.

    Neighbours: One pair is added, with all its rows, of any weight.
    Statistic: The pairs in cells that start at `first_bins`. The first also takes lower weights.
    Sensitivity: 1 in L1.
    Proof: Each half of the pair lies in one cell.
    Source: This project.
    """
    settings, shape = traits.settings, (SETTINGS, len(labels))
    halves = _halves(raw, "setting", "bin", shape, lambda bins: np.digitize(bins, first_bins[1:]))
    keys = np.repeat(settings, len(labels)), np.tile(labels, len(settings))
    return _whole_pairs(halves[settings], keys).measure(raw, "weights", epsilon)


def _halves(
    raw: RawGraph,
    first: str,
    second: str,
    shape: tuple[int, int],
    column_of: Callable[[Ints], Ints] = np.asarray,
) -> Ints:
    """Count the halves in a table whose row and column are two SQL expressions."""
    found = raw.of_ties("ties_by", first=first, second=second)
    table = np.zeros(shape, dtype=np.int64)
    np.add.at(table, (found["first"], column_of(found["second"])), found["halves"])
    return table


def _whole_pairs(halves: Ints, keys: tuple[np.ndarray, ...]) -> Statistic:
    return Statistic(halves.ravel(), 2, keys, unit=2)
