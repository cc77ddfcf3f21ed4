"""Give each edge of a skeleton one direction or both, to fit the flows and the degrees."""

import numpy as np

from dpsql.arrays import Bools, Floats, Ints
from dpsql.graph.estimate.degrees import summing_to
from dpsql.graph.estimate.flows import MUTUAL
from dpsql.graph.estimate.roles import fit_roles, half_octave
from dpsql.graph.synthesise.trades import parted
from dpsql.graph.tuning import traits as tuning
from dpsql.runtime.kernels import kernel

_ARCS = np.array([[True, False], [False, True], [True, True]])  # Each state starts these arcs.


def orient(
    edges: Ints, groups: Ints, quotas: Floats, sequences: list[Ints], generator: np.random.Generator
) -> tuple[Ints, Bools]:
    """Return the edges, some rewired, and whether an arc starts at each of their two ends.

    `quotas[a, b]` holds the forward, backward and mutual edges from group a to group b ≥ a, where
    NaN leaves a number free. The `sequences` of out-degrees and in-degrees name no nodes. They are
    dealt out by role at first, and then each by the arcs that the other leaves a node.
    """
    nodes, mutual = len(groups), float(quotas[..., MUTUAL].sum())
    sequences = [summing_to(each[:nodes], len(edges) + mutual) for each in sequences]
    arcs = _Orientation(edges, groups, quotas, generator)
    if not all(map(len, sequences)):
        return arcs.edges, arcs.starts
    neighbours, luck = np.bincount(edges.ravel(), minlength=nodes), generator.random(nodes)
    roles, targets = fit_roles(neighbours, sequences, mutual), np.zeros((nodes, 2))

    def deal(end: int, claims: Floats) -> None:
        sequence = sequences[end]
        targets[np.argsort(luck - claims), end] = np.pad(sequence, (0, nodes - len(sequence)))

    # Among nodes of like degree, those that lean most towards sending become the senders.
    for price in tuning.ROLE_PRICES:
        sent, received = arcs.degrees.T
        leaning, shares = (sent - received + luck) / (neighbours + 1), np.empty_like(roles)
        shares[np.argsort(3 * half_octave(neighbours) + leaning)] = roles
        for end in range(2):
            deal(end, shares[:, end] * neighbours)
        arcs.turn(targets, price, 1)

    for share in (0, tuning.ONE_SIDED):
        lacks = targets <= share * neighbours[:, None]
        traded = parted(edges, lacks[:, 1] + 2 * lacks[:, 0], groups, generator)
        if traded is not edges:
            edges, arcs = traded, _Orientation(traded, groups, quotas, generator)

    for price in tuning.QUOTA_PRICES:
        arcs.turn(targets, price, tuning.PURE_PRICE)
        for end in range(2):  # A node that was to have no arcs at this end stays last.
            left = arcs.degrees.sum(axis=1) - targets[:, 1 - end]
            deal(end, np.where(targets[:, end] > 0, left, -np.inf))
    return arcs.edges, arcs.starts


class _Orientation:
    """Shuffled edges that start in the earlier group, each forward, backward or mutual."""

    def __init__(
        self, edges: Ints, groups: Ints, quotas: Floats, generator: np.random.Generator
    ) -> None:
        self.edges = edges[generator.permutation(len(edges))]
        first, second = groups[self.edges.T]
        self.edges[first > second] = self.edges[first > second, ::-1]
        self.cells = np.minimum(first, second) * len(quotas) + np.maximum(first, second)
        wanted = quotas.reshape(-1, 3)
        one_way = np.bincount(self.cells, minlength=len(wanted)) - wanted[:, MUTUAL]
        limits = np.where(np.isnan(wanted), one_way[:, None] / 2, wanted).cumsum(axis=1)
        draws = generator.random(len(edges)) * limits[self.cells, MUTUAL]
        self.states = np.add(*(draws >= limits[self.cells, each] for each in (0, 1)), dtype=np.int8)

        made = np.bincount(3 * self.cells + self.states, minlength=wanted.size).reshape(-1, 3)
        # No fit of the degrees is worth an arc of a kind that was not found.
        self.surplus = np.where(wanted == 0, np.inf, made - wanted)
        ends = (self.edges[starts] for starts in (self.starts, self.starts[:, ::-1]))
        counted = [np.bincount(each, minlength=len(groups)) for each in ends]
        self.degrees = np.column_stack(counted).astype(np.float64)

    @property
    def starts(self) -> Bools:
        return _ARCS[self.states]

    def turn(self, targets: Floats, quota_price: float, pure_price: float) -> None:
        """Move the out- and in-degrees towards `targets`. One of 0 is kept at `pure_price`."""
        excess, prices = self.degrees - targets, np.where(targets, 1 / (targets + 1), pure_price)
        _turn(self.edges, self.cells, self.states, excess, prices, self.surplus, quota_price)
        self.degrees = targets + excess


@kernel()
def _turn(
    edges: Ints,
    cells: Ints,
    states: Ints,
    excess: Floats,
    prices: Floats,
    surplus: Floats,
    quota_price: float,
) -> None:
    """Give each edge in turn the state that leaves the least squared excess and surplus."""

    def count(edge: int, sign: int) -> None:
        for end in range(2):
            if states[edge] != 1 - end:
                excess[edges[edge, end], 0] += sign
                excess[edges[edge, 1 - end], 1] += sign
        surplus[cells[edge], states[edge]] += sign

    for edge, (u, v) in enumerate(edges):
        count(edge, -1)
        ahead = prices[u, 0] * (excess[u, 0] + 0.5) + prices[v, 1] * (excess[v, 1] + 0.5)
        back = prices[v, 0] * (excess[v, 0] + 0.5) + prices[u, 1] * (excess[u, 1] + 0.5)
        least = np.inf
        for state, cost in enumerate((ahead, back, ahead + back)):
            over = surplus[cells[edge], state]
            total = cost if np.isnan(over) else cost + quota_price * (over + 0.5)
            if total < least:
                least, states[edge] = total, state
        count(edge, 1)
