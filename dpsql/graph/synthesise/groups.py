"""Keep given groups of nodes together in a synthetic graph."""

import numpy as np

from dpsql.arrays import Ints


def within_groups(groups: Ints, degrees: Ints, bits: int, generator: np.random.Generator) -> Ints:
    """A random address for each node, in a block of the tree that its group has to itself."""
    starts, depths = _blocks(np.bincount(groups, degrees > 0), bits)
    return starts[groups] + (generator.integers(2**bits, size=len(groups)) >> depths[groups])


def _blocks(sizes: np.ndarray, bits: int) -> tuple[Ints, Ints]:
    """Each group's first address and depth. Halves of the tree hold about equal sizes."""
    starts, depths = np.zeros((2, len(sizes)), dtype=np.int64)
    waiting = [np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
    while waiting:
        members = waiting.pop()
        if len(members) < 2:
            continue
        halves: tuple[list[int], list[int]] = [], []
        for group in members:
            min(halves, key=lambda half: sizes[half].sum()).append(group)
        depths[members] += 1
        starts[halves[1]] += 1 << (bits - depths[halves[1]])
        waiting += map(np.array, halves)
    return starts, depths
