"""Link nodes inside nested blocks, the closest pairs first.

Each node has an address, and nodes whose addresses begin alike share a small block. A pair of
degree classes fills the blocks that are just large enough to hold its edges. Full blocks are
cliques, so triangles and communities come from the construction and no rewiring is needed.
"""

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.mixing import DegreeClasses
from dpsql.graph.primitives.pairs import in_order, packed
from dpsql.graph.synthesise.addresses import ADDRESS_BITS
from dpsql.graph.tuning import smooth_dk as tuning
from dpsql.runtime.kernels import kernel

_GOLDEN = 0x9E3779B9  # This is the multiplier of Fibonacci hashing.


class Wiring:
    """A simple graph under construction. Nodes are in order of class, then of address."""

    def __init__(
        self,
        classes: DegreeClasses,
        degrees: Ints,
        addresses: Ints,
        generator: np.random.Generator,
        node_pairs: Floats | None = None,
        quotas: tuple[Ints, Ints] | None = None,
    ) -> None:
        """Start with no edges.

        Addresses may be longer than ADDRESS_BITS. Only nodes that agree in the extra bits link,
        and `node_pairs` says how many such pairs there are. `quotas` are each node's group, and
        the most edges for each pair of groups.
        """
        self._node_pairs = classes.node_pairs if node_pairs is None else node_pairs
        self._groups, self._quotas = quotas or (degrees, np.zeros((0, 0), dtype=np.int64))
        self._classes = classes
        self._addresses = addresses
        self._generator = generator
        self._stubs, self.free = degrees.sum(), degrees.copy()  # Each node has `free` stubs left.
        # Each node has its own small hash set of earlier neighbours. One set of all edges would
        # scatter a block's links over the whole memory.
        self._first_slots = np.append(0, np.cumsum(degrees + degrees // 2 + 1))
        self._slots = np.zeros(self._first_slots[-1], dtype=np.int32)

    def edges(self) -> Ints:
        """Return sorted rows of (node, earlier node)."""
        nodes, filled = np.arange(len(self.free), dtype=np.int32), np.flatnonzero(self._slots)
        later = np.repeat(nodes, np.diff(self._first_slots))[filled]
        return in_order(packed(later, self._slots[filled] - 1))

    def link(self, edges: Floats, tightness: Floats) -> None:
        """Add about edges[a, b] edges between classes a ≥ b.

        Class a's tightness runs from 0, for one block of all nodes, to 1, for full blocks.
        """
        a, b = np.nonzero((edges > 1e-9) & (self._node_pairs > 0))
        budgets = np.floor(edges[a, b] + self._generator.random(len(a))).astype(np.int64)
        density = np.minimum(edges[a, b] / self._node_pairs[a, b], 1)
        full_size = density / (density + (1 - density) * tightness[a])
        active = np.flatnonzero(budgets)
        # A round offers `reach` pairs for each edge that is wanted.
        reach = np.where(density[active] > tuning.NEAR_CLIQUE, 1, 1 / tuning.MOST_OFFERS)
        overdraft = (tuning.OVERDRAFT * tightness[a] ** 2 * budgets).astype(np.int64)
        budgets += overdraft
        while len(active):
            # Tight blocks start small and full; loose ones start at full size and nearly empty.
            growth = np.where(reach < 1, reach ** tightness[a[active]], reach)
            size = np.minimum(full_size[active] * growth, 1)
            chance = np.minimum(density[active] * reach / size, 1)
            budgets[active] = self._offer_pairs(a[active], b[active], size, chance, budgets[active])
            if reach.min() > 1 / tuning.MOST_OFFERS:  # The overdraft ends after the second round.
                budgets, overdraft = np.maximum(budgets - overdraft, 0), 0 * overdraft
            unfinished = (budgets[active] > 0) & (size * chance < 1)
            active, reach = active[unfinished], 2 * reach[unfinished]
            offers = reach.max(initial=0) * np.mean(self.free > 0) ** 2 if len(self._quotas) else 0
            if offers > tuning.MOST_OFFERS:
                break

    def link_partly_locally(self, edges: Floats, local: float, tightness: Floats) -> None:
        """Put the `local` share of the edges in blocks, and place the others at random."""
        dense = edges * (edges > tuning.NEAR_CLIQUE * self._node_pairs)
        self.link(dense, tightness)
        self.link((edges - dense) * (1 - local), np.zeros_like(tightness))
        self.link((edges - dense) * local, tightness)

    def link_the_rest(self) -> None:
        """Link any nodes that still can be, whatever their classes."""
        a, b = np.nonzero(np.tril(self._node_pairs))
        self._offer_pairs(a, b, np.ones(len(a)), np.ones(len(a)), np.full(len(a), self._stubs))

    def _offer_pairs(self, a: Ints, b: Ints, size: Floats, chance: Floats, budgets: Ints) -> Ints:
        """Offer pairs within the largest blocks up to `size`. Returns the budgets left."""
        depth = np.minimum(np.ceil(-np.log2(size)), ADDRESS_BITS).astype(np.int64)
        order = np.argsort(-size * 2.0**depth, kind="stable")  # The most undersized go first.
        nodes = np.flatnonzero(self.free)
        starts = np.searchsorted(nodes, self._classes.starts)
        ranges = starts[a], starts[a + 1], starts[b], starts[b + 1]
        jobs = np.column_stack([*ranges, ADDRESS_BITS - depth])
        budgets[order] = _link_blocks(
            jobs[order],
            chance[order],
            budgets[order],
            nodes,
            self._addresses[nodes],
            self._groups[nodes],
            self._quotas,
            self._quotas.sum(axis=1),
            self.free,
            self._first_slots,
            self._slots,
            int(self._generator.integers(2**32)),
        )
        return budgets


@kernel(error_model="numpy")
def _link_blocks(
    jobs: Ints,
    chances: Floats,
    budgets: Ints,
    nodes: Ints,
    addresses: Ints,
    groups: Ints,
    quotas: Ints,
    wanting: Ints,
    free: Ints,
    first_slots: Ints,
    slots: NDArray[np.int32],
    seed: int,
) -> Ints:
    """For each job, link pairs from two ranges of `nodes` that share a block, with its chance.

    A job is the two ranges and the address bits to ignore. Each group is `wanting` the sum of its
    quotas. Returns the budgets left.
    """
    np.random.seed(seed)
    for job in range(len(jobs)):
        low_start, low_end, high_start, high_end, ignored = jobs[job]
        spacing = 0.0 if chances[job] >= 1 else -1 / np.log1p(-chances[job])
        count = high_end - high_start
        turn = int(np.random.random() * count)  # Budgets must not always run out in one place.
        block, first, end = -1, low_start, low_start
        skip = _gap(spacing)
        for step in range(count):
            if budgets[job] == 0:
                break
            high = high_start + step + turn - count * (step + turn >= count)
            if free[nodes[high]] == 0 or (len(quotas) and wanting[groups[high]] <= 0):
                continue
            if addresses[high] >> ignored != block:
                onward = end if addresses[high] >> ignored > block else low_start
                block = addresses[high] >> ignored
                first = _seek(addresses, onward, low_end, block << ignored)
                end = _seek(addresses, first, low_end, (block + 1) << ignored)
            while first < end and free[nodes[first]] == 0:
                first += 1
            low = min(max(first, high + 1), end) + skip
            while low < end and free[nodes[high]] > 0 and budgets[job] > 0:
                node = nodes[low]
                is_open = len(quotas) == 0 or quotas[groups[high], groups[low]] > 0
                if (
                    is_open
                    and free[node] > 0
                    and _insert(slots, first_slots[node], first_slots[node + 1], nodes[high] + 1)
                ):
                    free[node] -= 1
                    free[nodes[high]] -= 1
                    budgets[job] -= 1
                    if len(quotas):
                        quotas[groups[high], groups[low]] -= 1
                        quotas[groups[low], groups[high]] -= 1
                        wanting[groups[high]] -= 1
                        wanting[groups[low]] -= 1
                low += 1 + _gap(spacing)
            skip = low - end if low >= end else _gap(spacing)
    return budgets


@kernel(forceinline=True)
def _gap(spacing: float) -> int:
    """Draw how many pairs to pass over before the next offer, which is geometric."""
    return int(-spacing * np.log(1 - np.random.random())) if spacing else 0


@kernel(forceinline=True)
def _seek(ascending: Ints, start: int, end: int, value: int) -> int:
    """Find the first index in start..end that holds at least `value`, by galloping search."""
    stride = 1
    while start + stride <= end and ascending[start + stride - 1] < value:
        start += stride
        stride *= 2
    while stride > 1:
        stride //= 2
        if start + stride <= end and ascending[start + stride - 1] < value:
            start += stride
    return start


@kernel(forceinline=True)
def _insert(slots: NDArray[np.int32], start: int, end: int, key: int) -> bool:
    """Add a positive key to the hash set at start..end, and tell whether it was new."""
    slot = start + ((key * _GOLDEN & 0xFFFFFFFF) * (end - start) >> 32)
    while slots[slot] != 0:
        if slots[slot] == key:
            return False
        slot = slot + 1 if slot + 1 < end else start
    slots[slot] = key
    return True
