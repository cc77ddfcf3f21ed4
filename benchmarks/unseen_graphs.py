"""Errors on generated graphs of many kinds: python -m benchmarks.unseen_graphs YARDSTICK

The yardstick supplies only the scoring. Another --seed or --nodes gives other graphs of each kind.
"""

import argparse
import random
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from types import ModuleType

import networkx as nx
import numpy as np
from igraph import Graph
from scipy.spatial import Delaunay, KDTree

import dpsql
from benchmarks.support import print_table, scorer

Generator = np.random.Generator


def _spanning_tree_and_more(points: np.ndarray, extra: float, generator: Generator) -> Graph:
    """Short links that reach every point, and a share of the other links between neighbours."""
    corners = Delaunay(points).simplices
    mesh = Graph(np.vstack([corners[:, :2], corners[:, 1:], corners[:, ::2]]).tolist()).simplify()
    edges = np.array(mesh.get_edgelist())
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    kept = (generator.random(len(edges)) < extra) & (lengths < np.quantile(lengths, 0.8))
    kept[mesh.spanning_tree(lengths.tolist(), return_tree=False)] = True
    return Graph(edges[kept].tolist())


def roads(nodes: int, generator: Generator) -> Graph:
    return _spanning_tree_and_more(generator.random((nodes, 2)), 0.25, generator)


def power_grid(nodes: int, generator: Generator) -> Graph:
    """Each new station links to an older one nearby, and some to a second."""
    points = generator.random((nodes, 2))
    edges = [(0, 1)]
    for node in range(2, nodes):
        near = np.argsort(((points[:node] - points[node]) ** 2).sum(axis=1))[:6]
        edges += [(node, near[0])] + [(node, generator.choice(near))] * (generator.random() < 0.4)
    return Graph(edges)


def geometric(nodes: int, generator: Generator) -> Graph:
    radius = np.sqrt(10 / np.pi / nodes)
    return Graph(list(KDTree(generator.random((nodes, 2))).query_pairs(radius)))


def _heavy_tail(count: int, exponent: float, generator: Generator) -> np.ndarray:
    """Shares that follow a power law."""
    weights = generator.permutation(np.arange(3, count + 3) ** (-1 / (exponent - 1)))
    return weights / weights.sum()


def _weighted_pairs(shares: np.ndarray, count: int, generator: Generator) -> np.ndarray:
    return generator.choice(len(shares), (count, 2), p=shares / shares.sum())


def _planted(shares: np.ndarray, cuts: np.ndarray, degree: int, generator: Generator) -> Graph:
    """Three edges in four fall within the groups of nodes between the cuts."""
    edges = degree * len(shares) / 2
    parts = [_weighted_pairs(shares, int(edges / 4), generator)]
    for group in np.split(np.arange(len(shares)), cuts):
        inside = int(0.75 * edges * shares[group].sum())
        parts.append(group[_weighted_pairs(shares[group], inside, generator)])
    return Graph(np.vstack(parts).tolist())


def dense_blocks(nodes: int, generator: Generator) -> Graph:
    nodes //= 2
    return _planted(np.full(nodes, 1 / nodes), np.arange(60, nodes, 60), 30, generator)


def uneven_blocks(nodes: int, generator: Generator) -> Graph:
    """Power laws of degree and of community size, as in the LFR benchmark."""
    cuts = np.cumsum(nodes * _heavy_tail(nodes // 70, 2.2, generator))[:-1].astype(int)
    return _planted(_heavy_tail(nodes, 3, generator), cuts, 14, generator)


def hubs_with_leaves(nodes: int, generator: Generator) -> Graph:
    """Like autonomous systems: customers link to one or a few providers of very uneven size."""
    customers = np.repeat(np.arange(nodes), generator.geometric(0.5, nodes))
    providers = generator.choice(
        nodes // 4, len(customers), p=_heavy_tail(nodes // 4, 1.9, generator)
    )
    return Graph(np.column_stack([customers, providers]).tolist())


def coauthors(nodes: int, generator: Generator) -> Graph:
    """Each paper is a clique from one laboratory, some with a guest."""
    edges: list[tuple[int, int]] = []
    activity = _heavy_tail(40, 2.2, generator)
    for _ in range(nodes):
        size = min(1 + generator.zipf(2.4), 30)
        team = generator.choice(40, size, False, activity) + 40 * generator.integers(nodes // 30)
        if generator.random() < 0.35:
            team[0] = activity.argmax() + 40 * generator.integers(nodes // 30)
        edges += combinations(team.tolist(), 2)
    return Graph(edges)


def bipartite(nodes: int, generator: Generator) -> Graph:
    sides = (3 * nodes // 4, 3.0), (nodes // 4, 2.3)
    left, right = (
        generator.choice(size, 5 * nodes, p=_heavy_tail(size, exponent, generator))
        for size, exponent in sides
    )
    return Graph(np.column_stack([left, nodes + right]).tolist())


def households(nodes: int, generator: Generator) -> Graph:
    """Cliques of 2 to 6."""
    return Graph().disjoint_union(
        [Graph.Full(size) for size in generator.integers(2, 7, nodes // 4)]
    )


KINDS: dict[str, Callable[[int, Generator], Graph]] = {
    "roads": roads,
    "power grid": power_grid,
    "geometric": geometric,
    "small world": lambda nodes, _: Graph.Watts_Strogatz(1, nodes, 5, 0.05),
    "dense blocks": dense_blocks,
    "uneven blocks": uneven_blocks,
    "coauthors": coauthors,
    "forest fire": lambda nodes, _: Graph.Forest_Fire(nodes, 0.37, 0.87),
    "Holme-Kim": lambda nodes, _: Graph(list(nx.powerlaw_cluster_graph(nodes, 4, 0.6).edges)),
    "hubs with leaves": hubs_with_leaves,
    "bipartite": bipartite,
    "Erdős-Rényi": lambda nodes, _: Graph.Erdos_Renyi(nodes, m=5 * nodes),
    "households": households,
    "tree": lambda nodes, _: Graph.Barabasi(nodes, 1),
}


def generate(kind: str, nodes: int, seed: int) -> np.ndarray:
    random.seed(seed)  # igraph and networkx draw from Python's generator
    return np.array(KINDS[kind](nodes, np.random.default_rng(seed)).simplify().get_edgelist())


def mean_errors(score: ModuleType, edges: np.ndarray, epsilon: float, releases: int) -> list[float]:
    real = score.profile(edges)
    errors = []
    with TemporaryDirectory() as folder, dpsql.connect(":memory:") as db:
        file = Path(folder) / "graph.txt"
        np.savetxt(file, edges, fmt="%d")
        table = db.load(file).table
        for _ in range(releases):
            release = db.release_graph(table, epsilon, replace=True)
            made = np.column_stack(list(release.table("edges").fetchnumpy().values()))
            errors.append(score.errors(real, score.profile(made), ids_kept=False))
    return [fmean(error[metric] for error in errors) for metric in score.SHAPE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--epsilon", type=float, default=1.0)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--releases", type=int, default=3)
    options = parser.parse_args()
    score = scorer(options.yardstick, "graph_score")
    rows = []
    for kind in KINDS:
        edges = generate(kind, options.nodes, options.seed)
        errors = mean_errors(score, edges, options.epsilon, options.releases)
        rows.append([f"{kind}, {len(edges):,} edges", *errors])
    print_table([f"error at ε = {options.epsilon:g}", *score.SHAPE], rows)


if __name__ == "__main__":
    main()
