"""The table `group_mixing`, which counts the edges between each pair of groups."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dpsql.arrays import Floats, Ints
from dpsql.db import catalog
from dpsql.db.arrow import arrow_array
from dpsql.graph.margins.ranges import Range
from dpsql.graph.traits import Traits
from dpsql.releases.release import Release


class NodeGroups(NamedTuple):
    """The group of each node of a synthetic graph."""

    column: str  # `nodes` shows the labels under this name.
    labels: pa.Array  # These are public, and of type int64 or string.
    of_nodes: Ints  # Node i has labels[of_nodes[i]].


class MixingLimits(NamedTuple):
    """Confidence limits for the real edges between groups, as square tables in label order.

    Without direction or sides, only the cells [a, b] with a ≤ b are read. An infinite or NaN
    limit is stored as NULL.
    """

    low: Floats
    high: Floats


def group_mixing(
    ends: Ints,
    weights: Floats | None,
    groups: NodeGroups,
    limits: MixingLimits | None,
    is_ordered: bool,
) -> pa.Table:
    size = len(groups.labels)
    first, second = groups.of_nodes[ends.T]
    if not is_ordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    cells = first * size + second
    edges = np.bincount(cells, minlength=size**2)
    used = np.flatnonzero(edges)
    group_a, group_b = (groups.labels.take(arrow_array(each)) for each in np.divmod(used, size))
    edges = edges[used]
    columns = {"group_a": group_a, "group_b": group_b, "edges": arrow_array(edges)}
    if limits is not None:
        # The limits are widened to hold the synthetic count, so they show the method's bias too.
        low, high = (np.asarray(each, np.float64).ravel()[used] for each in limits)
        columns["low"] = _whole_numbers(np.floor(np.minimum(low, edges).clip(0)))
        columns["high"] = _whole_numbers(np.ceil(np.maximum(high, edges)))
    if weights is not None:
        columns["weight"] = arrow_array(np.bincount(cells, weights, size**2)[used])
    return pa.table(columns)


def stored_mixing_limits(release: Release, traits: Traits) -> dict[tuple[int, int], Range]:
    """Read the intervals by the numbers of their groups. Releases of older versions have none."""
    numbers = {label: number for number, label in enumerate(traits.groups[1].to_pylist())}
    with catalog.own_cursor(release.connection) as cursor:
        rows = catalog.records(cursor, f"SELECT * FROM {release.schema}.group_mixing")
    return {
        (numbers[row["group_a"]], numbers[row["group_b"]]): (
            row["low"] or 0,
            math.inf if row["high"] is None else row["high"],
        )
        for row in rows
        if (row.get("low"), row.get("high")) != (None, None)
    }


def _whole_numbers(limits: Floats) -> pa.Array:
    is_known = np.abs(limits) < 2.0**63
    numbers = np.where(is_known, limits, 0).astype(np.int64)
    buffers = [pa.py_buffer(np.packbits(is_known, bitorder="little")), pa.py_buffer(numbers)]
    return pa.Array.from_buffers(pa.int64(), len(numbers), buffers)
