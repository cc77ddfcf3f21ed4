"""Give a synthetic graph's most central places to the nodes that seem most central."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.tuning import public_nodes as tuning


def centred(edges: Ints, centrality: Floats) -> Ints:
    """The same shape, with pairs of nodes of near degrees exchanged."""
    nodes = len(centrality)
    size = int(tuning.CENTRAL_SHARE * nodes)
    if not size or not len(edges):
        return edges
    degrees = np.bincount(edges.ravel(), minlength=nodes)
    wanted, found = (
        np.argsort(-values, kind="stable")[:size]
        for values in (centrality, _leading_vector(edges, degrees))
    )
    coming, going = (
        part[np.argsort(degrees[part])]
        for part in (np.setdiff1d(wanted, found), np.setdiff1d(found, wanted))
    )
    both = degrees[[coming, going]]
    near = both.max(axis=0) <= tuning.NEAR_DEGREES * both.min(axis=0)
    names = np.arange(nodes)
    names[coming[near]], names[going[near]] = going[near], coming[near]
    return names[edges]


def _leading_vector(edges: Ints, degrees: Ints) -> Floats:
    """Eigenvector centrality by Lanczos, since rival communities stall a power iteration."""
    first, second = np.ascontiguousarray(edges.T)
    basis = np.zeros((tuning.LANCZOS_STEPS, len(degrees)))
    projected = np.zeros((len(basis), len(basis)))
    vector = degrees.astype(float)
    for step in range(len(basis)):
        if (length := np.linalg.norm(vector)) < 1e-6:
            break
        basis[step] = vector / length
        vector = np.bincount(first, basis[step][second], len(degrees)).astype(float)
        vector += np.bincount(second, basis[step][first], len(degrees))
        projected[step] = basis @ vector
        vector -= projected[step] @ basis
    return np.abs(np.linalg.eigh(projected)[1][:, -1] @ basis)
