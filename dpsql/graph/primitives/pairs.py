"""Pairs of node numbers as single integers, which sort far faster than rows do."""

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Ints


def packed(first: NDArray[np.integer], second: NDArray[np.integer]) -> Ints:
    keys = np.left_shift(first, 32, dtype=np.int64)
    keys |= second
    return keys


def unpacked(keys: Ints) -> Ints:
    """Return rows of two. Each column is contiguous, since most work is on one end at a time."""
    columns = np.empty((2, len(keys)), dtype=np.int64)
    np.right_shift(keys, 32, out=columns[0])
    np.bitwise_and(keys, 0xFFFFFFFF, out=columns[1])
    return columns.T


def in_order(keys: Ints) -> Ints:
    """Sort the keys in place, and unpack them."""
    keys.sort()
    return unpacked(keys)


def both_ways(ends: NDArray[np.integer], nodes: int) -> tuple[Ints, NDArray[np.int32]]:
    """Return the `adjacency` lists of undirected edges, whose `ends` are given as two rows."""
    tails, heads = (np.concatenate(rows, dtype=np.int32) for rows in (ends, ends[::-1]))
    return adjacency(tails, heads, nodes)


def adjacency(
    tails: NDArray[np.int32], heads: NDArray[np.int32], nodes: int
) -> tuple[Ints, NDArray[np.int32]]:
    """Return compressed sparse rows: node i's heads are listed[starts[i]:starts[i + 1]]."""
    keys = packed(tails, heads)
    keys.sort()
    return np.searchsorted(keys, np.arange(nodes + 1) << 32), keys.astype(np.int32)
