"""Give each edge of a skeleton one direction or both, to fit the out-degrees and in-degrees."""

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Bools, Floats, Ints
from dpsql.graph.estimate.degrees import summing_to
from dpsql.graph.tuning import traits as tuning
from dpsql.runtime.kernels import kernel

_FORWARD, _BACKWARD, _BOTH = 1, 2, 3


def orient(
    edges: Ints,
    between: Bools,
    mutual_shares: Floats,
    sequences: list[Ints],
    generator: np.random.Generator,
) -> tuple[Bools, Bools]:
    """Whether each edge has an arc from its first end, and whether it has one from its second.

    `mutual_shares` are those within groups and between them. The `sequences` of out-degrees and
    in-degrees name no nodes, so each round deals one out by the arcs that the other leaves a node.
    """
    first, second = edges.T
    nodes, kinds = edges.max(initial=0) + 1, between.astype(np.int8)
    leaning = generator.normal(0, tuning.SENDER_SPREAD, nodes)
    is_forward = leaning[first] - leaning[second] > generator.logistic(size=len(edges))
    ways = np.where(is_forward, _FORWARD, _BACKWARD).astype(np.int8)
    ways[generator.random(len(edges)) < mutual_shares[kinds]] = _BOTH
    wanted = mutual_shares * np.bincount(kinds, minlength=2)
    surplus = np.bincount(kinds, ways == _BOTH, 2) - wanted
    surplus[wanted == 0] = np.inf  # no fit of the degrees is worth the only mutual pair

    forward, backward = ways != _BACKWARD, ways != _FORWARD
    degrees = np.stack(
        [
            np.bincount(first, out, nodes) + np.bincount(second, back, nodes)
            for out, back in ((forward, backward), (backward, forward))
        ],
        axis=1,
    )
    sequences = [summing_to(each[:nodes], len(edges) + wanted.sum()) for each in sequences]
    if all(map(len, sequences)):
        ties, targets = generator.random(nodes), degrees.copy()
        order = generator.permutation(len(edges))
        shuffled = first[order], second[order], kinds[order], ways[order]
        affordable = tuning.ORIENTED_EDGES // len(edges)
        for _ in range(np.clip(affordable, tuning.FEWEST_ROUNDS, tuning.MOST_ROUNDS)):
            for end, sequence in enumerate(sequences):
                ranked = np.argsort(ties - degrees.sum(axis=1) + targets[:, 1 - end])
                targets[ranked, end] = np.pad(sequence, (0, nodes - len(sequence)))
            excess = degrees - targets
            _turn(*shuffled, excess, 1 / np.sqrt(targets + 1), surplus, tuning.MUTUAL_PRICE)
            degrees = targets + excess
        ways[order] = shuffled[-1]
    return ways != _BACKWARD, ways != _FORWARD


@kernel()
def _turn(
    first: Ints,
    second: Ints,
    kinds: NDArray[np.int8],
    ways: NDArray[np.int8],
    excess: Floats,
    prices: Floats,
    surplus: Floats,
    mutual_price: float,
) -> None:
    """Give each edge in turn the way that leaves the least squared excess and surplus."""
    for edge in range(len(ways)):
        u, v, kind, way = first[edge], second[edge], kinds[edge], ways[edge]
        had_forward, had_backward = way != _BACKWARD, way != _FORWARD
        forward = prices[u, 0] * (excess[u, 0] - had_forward + 0.5)
        forward += prices[v, 1] * (excess[v, 1] - had_forward + 0.5)
        backward = prices[v, 0] * (excess[v, 0] - had_backward + 0.5)
        backward += prices[u, 1] * (excess[u, 1] - had_backward + 0.5)
        both = forward + backward + mutual_price * (surplus[kind] - (way == _BOTH) + 0.5)
        if both < min(forward, backward):
            ways[edge] = _BOTH
        elif forward != backward or way == _BOTH:
            ways[edge] = _FORWARD if forward < backward else _BACKWARD
        if ways[edge] != way:
            more_forward = int(ways[edge] != _BACKWARD) - int(had_forward)
            more_backward = int(ways[edge] != _FORWARD) - int(had_backward)
            excess[u, 0] += more_forward
            excess[v, 1] += more_forward
            excess[v, 0] += more_backward
            excess[u, 1] += more_backward
            surplus[kind] += more_forward + more_backward
