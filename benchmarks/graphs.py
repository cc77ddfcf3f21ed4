"""Graph accuracy and speed on the yardstick: python -m benchmarks.graphs YARDSTICK

The lead is the best published method's error over ours, so above 1 is better than every peer.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import networkx as nx
import numpy as np
import pyarrow as pa

import dpsql
from benchmarks.comparison import Errors, leads, parse_options, plot_errors, print_peer_wins
from benchmarks.support import print_table, run_dpsql, scorer
from dpsql.graph.methods import METHODS

EPSILONS = (0.5, 1.0, 2.0, 4.0)
TIMED_GRAPH = "hepph"
PUBLIC_NODES = "public-nodes"  # smooth-dk with every node listed, scored on all twelve metrics
COMMUNITY_CASES = (("graphs/facebook", 1.0), ("kinds/school", 1.0), ("kinds/school", 100.0))


def mean_errors(
    score: ModuleType,
    true_edges: np.ndarray,
    releases: int,
    epsilons: Iterable[float],
    **options: Any,
) -> Iterator[tuple[float, dict[str, float]]]:
    """An empty release counts as an error of 1 in everything."""
    nodes = len(options.get("public_nodes", ()))
    real = score.profile(true_edges, nodes)
    with dpsql.connect(":memory:") as db:
        table = db.load(pa.table(list(true_edges.T), ["src", "dst"]), "graph").table
        for epsilon in epsilons:
            errors = []
            for _ in range(releases):
                release = db.release_graph(table, epsilon, replace=True, **options)
                edges = np.column_stack(list(release.table("edges").fetchnumpy().values()))
                if len(edges):
                    errors.append(score.errors(real, score.profile(edges, nodes), nodes > 0))
                else:
                    errors.append(dict.fromkeys(score.SHAPE, 1.0))
            yield epsilon, {name: fmean(error[name] for error in errors) for name in errors[0]}


def errors_on(score: ModuleType, file: Path, method: str, releases: int) -> Errors:
    """Mean errors, each plus the yardstick's floor, so that a lucky zero wins nothing."""
    edges = score.load(file.stem, file.parent)
    options: dict[str, Any] = {"method": method}
    if method == PUBLIC_NODES:
        edges = shuffled(edges)
        options = {"public_nodes": range(edges.max() + 1)}
    found: Errors = {}
    for epsilon, mean in mean_errors(score, edges, releases, EPSILONS, **options):
        found |= {(file.stem, epsilon, metric): mean[metric] + score.FLOOR for metric in mean}
    return found


def shuffled(edges: np.ndarray) -> np.ndarray:
    """On ids from 0 in a random order, since a file's own order often gives communities away."""
    ids, places = np.unique(edges, return_inverse=True)
    return np.random.default_rng(0).permutation(len(ids))[places].reshape(edges.shape)


def print_communities(score: ModuleType, yardstick: Path, releases: int) -> None:
    rows = []
    for name, epsilon in COMMUNITY_CASES:
        edges = shuffled(score.load(name, yardstick))
        listed = range(edges.max() + 1)
        [(_, mean)] = mean_errors(score, edges, releases, [epsilon], public_nodes=listed)
        rows.append([f"{Path(name).name}, ε = {epsilon:g}", mean["communities"]])
    print_table([PUBLIC_NODES, "communities error"], rows)


def peer_errors(score: ModuleType, cases: Errors, table: str = "graph_peers.csv") -> Errors:
    file = score.HERE / table
    return {case: score.best_peer(*case[:2], file)[case[2]] + score.FLOOR for case in cases}


def print_leads(title: str, found: Errors) -> None:
    graphs, _, metrics = (list(dict.fromkeys(keys)) for keys in zip(*found, strict=True))

    def mean(graph: str, metric: str) -> float:
        return geometric_mean(
            lead
            for (g, _, m), lead in found.items()
            if graph in (g, "all") and metric in (m, "all")
        )

    columns = [*graphs, "all"]
    rows = [[metric, *(mean(graph, metric) for graph in columns)] for metric in [*metrics, "all"]]
    print_table([title, *columns], rows)


def joint_degree_seconds(edges: np.ndarray) -> float:
    """The time that networkx takes to build a graph from the true dK-2 series."""
    degrees = np.bincount(edges.ravel())[edges].tolist()
    series: dict[int, Counter[int]] = defaultdict(Counter)
    for a, b in degrees:
        series[a][b] += 1
        series[b][a] += 1
    started = time.perf_counter()
    nx.joint_degree_graph(series, seed=0)
    return time.perf_counter() - started


def print_speed(score: ModuleType, file: Path) -> None:
    edges = score.load(file.stem, file.parent)
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "graph.txt", edges, fmt="%d")
        command = ["release", "graph", "graph.txt", "--epsilon", 1, "--out", "out.txt", "--replace"]
        ours = min(run_dpsql(*command, folder=folder) for _ in range(4))
    baseline = min(joint_degree_seconds(edges) for _ in range(3))
    print_table(
        [file.stem, "dpsql, s", "joint_degree_graph, s", "ratio", "peak MB"],
        [["whole command", ours.seconds, baseline, ours.seconds / baseline, round(ours.megabytes)]],
    )


def main() -> None:
    options = parse_options(__doc__, [*METHODS, PUBLIC_NODES])
    score = scorer(options.yardstick, "graph_score")
    files = sorted((options.yardstick / "graphs").glob("*.parquet"))
    ours: dict[str, Errors] = {method: {} for method in options.methods}
    for method, errors in ours.items():
        for file in files:
            errors |= errors_on(score, file, method, options.releases)
        found = leads(peer_errors(score, errors), errors)
        print_leads(method, found)
        if method == "smooth-dk":
            harder = peer_errors(score, errors, "graph_peers_with_delta.csv")
            print_leads(f"{method}, with the Gaussian peer", leads(harder, errors))
        if method in ("smooth-dk", PUBLIC_NODES):
            print_peer_wins(method, found)
    if PUBLIC_NODES in ours:
        print_communities(score, options.yardstick, options.releases)
    if options.plot:
        lines = {
            method: {case: error for case, error in errors.items() if case[2] in score.SHAPE}
            for method, errors in ours.items()
        }
        lines["best peer"] = peer_errors(score, lines[options.methods[0]])
        plot_errors(lines, f"shape errors + {score.FLOOR}, geometric mean", options.plot)
    print_speed(score, options.yardstick / "graphs" / f"{TIMED_GRAPH}.parquet")


if __name__ == "__main__":
    main()
