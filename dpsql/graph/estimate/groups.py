"""Estimate the edges between public groups, and give nodes degrees that suit their groups."""

from typing import NamedTuple

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.tables import shrunk
from dpsql.graph.tuning import traits as tuning
from dpsql.inference.proportional_fitting import fit_symmetric

Cells = tuple[Ints, Ints]


class Groups(NamedTuple):
    """What is known of the groups or communities that a graph is built on. It may be nothing."""

    labels: Ints | None = None  # Each node has one.
    ends: Floats | None = None  # Group a has ends[a, b] edge ends that lead to group b.


def fit_groups(noisy: Floats, variances: Floats, cells: Cells, sizes: Ints, total: float) -> Floats:
    """Estimate each cell's edges. One that noise hides follows its groups' sizes and degrees."""
    edges, variance = np.zeros(len(noisy)), float(variances[0])
    within = cells[0] == cells[1]
    inside = float(np.clip(noisy[within].sum(), 0, total))
    if within.any():
        edges[within] = shrunk(noisy[within], variance, inside * sizes / sizes.sum())
        edges *= inside / (edges.sum() + 1e-9)
    if not within.all():
        a, b = (groups[~within] for groups in cells)
        readings = ends_of(np.ones(len(a)), (a, b), len(sizes))
        stubs = ends_of(noisy[~within], (a, b), len(sizes)).sum(axis=1)
        outside = max(total - inside, 1)
        stubs = shrunk(stubs, variance * readings.sum(axis=1), 2 * outside * sizes / sizes.sum())
        between = shrunk(noisy[~within], variance, fit_symmetric(readings, stubs + 1)[a, b])
        # Very many faint cells can add up to far more than the clear ones leave for them.
        faint = noisy[~within] < tuning.CERTAIN * np.sqrt(variance / 2)
        left = max(outside - between[~faint].sum(), 0)
        between[faint] *= min(1, left / (between[faint].sum() + 1e-9))
        edges[~within] = between * outside / (between.sum() + 1e-9)
    return edges


def ends_of(edges: Floats, cells: Cells, groups: int) -> Floats:
    """Return the symmetric table of edge ends, in which a group's row sums to its degrees."""
    table = np.zeros((groups, groups))
    table[cells] = edges
    return table + table.T


def balanced_order(order: Ints, degrees: Ints, groups: Ints, stubs: Floats) -> Ints:
    """Change the `order` in which nodes get the degrees, until groups have about their `stubs`."""
    padded = np.pad(degrees, (0, len(order) - len(degrees)))
    first, last = (np.searchsorted(-padded, -padded, side) for side in ("left", "right"))
    # Nodes are ranked by a claim, which starts as their degree and is scaled by their group's need.
    claims = padded + (last - np.arange(len(order))) / (last - first + 1)
    wanted, labels = stubs * degrees.sum() / (stubs.sum() + 1e-9), groups[order]
    seats = best = np.arange(len(order))
    least, gains, before = np.inf, np.ones(len(stubs)), np.zeros(len(stubs))
    for _ in range(tuning.BALANCING_ROUNDS):
        held = np.bincount(labels[seats], padded, len(stubs))
        if (misfit := np.abs(wanted - held).sum()) < least:
            best, least = seats, misfit
        if least <= tuning.BALANCED * degrees.sum():
            break
        # A node that noise ranked far too low needs a long step, so steps grow till they overshoot.
        needs = np.log((wanted + 1) / (held + 1))
        gains *= np.where(needs * before < 0, 0.5, np.where(needs * before > 0, 2, 1))
        claims *= np.exp(np.clip(gains * needs, -1, 1))[labels]
        seats, before = np.argsort(-claims), needs
    return order[best]
