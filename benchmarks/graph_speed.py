"""Speed of graph releases at scale: python -m benchmarks.graph_speed [ROW ...]

Each dpsql time is a whole command, from a text edge list to an exported file.
"""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import networkx as nx
import numpy as np

from benchmarks.support import Cost, print_table, run_dpsql

MEAN_DEGREE = 10
EXPONENT = 2.5  # of the degrees' power law
CLIQUE = 200
GROUPS = 20
Row = list[object]


def clustered(edges: int, generator: np.random.Generator) -> np.ndarray:
    """Edges between nodes of power-law weight, and nearly as many that close a wedge of those."""
    nodes = 2 * edges // MEAN_DEGREE
    shares = generator.random((int(0.62 * edges), 2)) ** ((EXPONENT - 1) / (EXPONENT - 2))
    ends = np.sort((shares * nodes).astype(np.int64), axis=1)
    ends = ends[np.argsort(ends[:, 1], kind="stable")]
    wedges = np.column_stack([ends[:-1, 0], ends[1:, 0]])[ends[:-1, 1] == ends[1:, 1]]
    spare = edges // 10 + 20 * math.isqrt(edges)  # small graphs repeat more of their pairs
    extra = generator.integers(nodes, size=(spare, 2))
    pairs = np.sort(np.vstack([ends, wedges, extra]), axis=1)
    keys = np.sort(pairs[pairs[:, 0] < pairs[:, 1]] @ [nodes, 1])
    keys = generator.permutation(keys[np.diff(keys, prepend=0) > 0])[:edges]
    assert len(keys) == edges
    return generator.permutation(nodes)[np.column_stack(np.divmod(keys, nodes))]


def with_hub(edges: int, generator: np.random.Generator) -> np.ndarray:
    """Half of the edges meet at one node, which links to all the others and to new leaves."""
    spokes = np.arange(edges // 2)
    hub = np.column_stack([spokes, np.full_like(spokes, len(spokes))])
    return generator.permutation(np.vstack([clustered(edges // 2, generator), hub]))


def near_cliques(edges: int, generator: np.random.Generator) -> np.ndarray:
    """Groups in which nine pairs in ten are linked."""
    clique = np.column_stack(np.triu_indices(CLIQUE, 1))
    starts = CLIQUE * np.arange(np.ceil(edges / 0.9 / len(clique)), dtype=np.int64)
    return generator.permutation((starts[:, None, None] + clique).reshape(-1, 2))[:edges]


Shape = Callable[[int, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Bench:
    folder: Path
    edges: int
    seed: int

    def graph(self, shape: Shape, edges: int) -> np.ndarray:
        return shape(edges, np.random.default_rng(self.seed))

    def release(self, edges: int, *options: str, shape: Shape = clustered) -> Cost:
        file = self.folder / f"{shape.__name__}_{edges}.txt"
        if not file.exists():
            src, dst = self.graph(shape, edges).T.copy()
            with duckdb.connect() as writer:
                writer.register("pairs", {"src": src, "dst": dst})
                writer.table("pairs").write_csv(str(file), sep=" ", header=False)
        with TemporaryDirectory(dir=self.folder) as fresh:
            np.savetxt(Path(fresh, "nodes.txt"), np.arange(2 * edges // MEAN_DEGREE), fmt="%d")
            command = "release", "graph", file, "--epsilon", 1, "--out", "out.duckdb", *options
            return run_dpsql(*command, folder=Path(fresh))

    def csv(self, name: str, **columns: np.ndarray) -> Path:
        file = self.folder / f"{name}.csv"
        with duckdb.connect() as writer:
            writer.register("rows", {key: values.copy() for key, values in columns.items()})
            writer.table("rows").write_csv(str(file), header=True)
        return file

    def release_file(self, file: Path, *options: object) -> Cost:
        with TemporaryDirectory(dir=self.folder) as fresh:
            command = "release", "graph", file, "--epsilon", 1, "--out", "out.duckdb", *options
            return run_dpsql(*command, folder=Path(fresh))


def networkx_seconds(edges: np.ndarray) -> float:
    """To build a graph from the true dK-2 series, which is already in memory."""
    ends = np.bincount(edges.ravel())[np.vstack([edges, edges[:, ::-1]])]
    keys, counts = np.unique(ends @ [1 << 32, 1], return_counts=True)
    series: dict[int, dict[int, int]] = defaultdict(dict)
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        series[key >> 32][key & 0xFFFFFFFF] = count
    started = time.perf_counter()
    nx.joint_degree_graph(series, seed=0)
    return time.perf_counter() - started


def _row(work: str, cost: Cost, baseline: str, seconds: float, needed: str) -> Row:
    ratio = cost.seconds / seconds
    return [work, cost.seconds, round(cost.megabytes), baseline, seconds, ratio, needed]


def against_networkx(bench: Bench) -> Row:
    baseline = networkx_seconds(bench.graph(clustered, bench.edges))
    cost = bench.release(bench.edges)
    return _row(f"{bench.edges:,} edges", cost, "`networkx.joint_degree_graph`", baseline, "≤ 1")


def tenfold(bench: Bench) -> Row:
    small, large = bench.release(bench.edges), bench.release(10 * bench.edges)
    work = f"{10 * bench.edges:,} edges"
    return _row(work, large, f"{bench.edges:,} edges", small.seconds, "≤ 12, under 4 GB")


def hub(bench: Bench) -> Row:
    without, cost = bench.release(2 * bench.edges), bench.release(2 * bench.edges, shape=with_hub)
    work = f"{2 * bench.edges:,} edges, a hub of degree {bench.edges:,}"
    return _row(work, cost, "as many edges, no such hub", without.seconds, "≤ 2")


def growth(label: str, bench: Bench, *options: str, shape: Shape = clustered) -> Row:
    sizes = bench.edges // 10, bench.edges
    small, large = (bench.release(edges, *options, shape=shape) for edges in sizes)
    return _row(f"{label}, {sizes[1]:,} edges", large, f"{sizes[0]:,} edges", small.seconds, "≤ 10")


def traits(bench: Bench) -> Row:
    """Half of the pairs are mutual, and weights have a long tail."""
    generator = np.random.default_rng(bench.seed)
    pairs = generator.permuted(bench.graph(clustered, bench.edges), axis=1)
    src, dst = np.vstack([pairs, pairs[: len(pairs) // 2, ::-1]]).T
    weight = np.ceil(generator.lognormal(1, 1.5, len(src)))
    file = bench.csv("arcs", src=src, dst=dst, weight=weight)
    ids = np.arange(2 * bench.edges // MEAN_DEGREE)
    listed = "--public-nodes", bench.csv("members", id=ids, team=ids % GROUPS)
    plain = bench.release_file(file, *listed)
    cost = bench.release_file(file, *listed, "--group", "team", "--directed", "--weight", "weight")
    work = f"{bench.edges:,} edges with groups, direction and weights"
    return _row(work, cost, "the same table and list, plain", plain.seconds, "–")


def two_sides(bench: Bench) -> Row:
    """Ratings from 1 to 5. The sides share no id, so that a plain release reads the same graph."""
    src, dst = (2 * bench.graph(clustered, bench.edges) + [0, 1]).T
    weight = np.random.default_rng(bench.seed).integers(1, 6, len(src))
    file = bench.csv("ratings", src=src, dst=dst, weight=weight)
    plain = bench.release_file(file)
    cost = bench.release_file(file, "--bipartite", "--weight", "weight")
    work = f"{bench.edges:,} edges with two sides and weights"
    return _row(work, cost, "the same table, plain", plain.seconds, "–")


def hiding(unit: str, bench: Bench, scale: int = 1) -> Row:
    sides, edges = ["--bipartite"] * (unit != "node"), scale * bench.edges
    pair, cost = bench.release(edges, *sides), bench.release(edges, *sides, "--protect", unit)
    work = f"{edges:,} edges, `--protect {unit}`"
    return _row(work, cost, "`--protect pair`", pair.seconds, "≤ 3, under 4 GB")


MODES = {
    "public-nodes": ("--public-nodes", "nodes.txt"),
    "dk-pa": ("--method", "dk-pa"),
    "dk-grouped": ("--method", "dk-grouped"),
}
ROWS: dict[str, Callable[[Bench], Row]] = {
    "networkx": against_networkx,
    "tenfold": tenfold,
    "hub": hub,
    "cliques": partial(growth, f"near-cliques of {CLIQUE}", shape=near_cliques),
    **{mode: lambda bench, mode=mode: growth(mode, bench, *MODES[mode]) for mode in MODES},
    "traits": traits,
    "two-sides": two_sides,
    **{unit: partial(hiding, unit) for unit in ("node", "src")},
    **{f"{unit}-tenfold": partial(hiding, unit, scale=10) for unit in ("node", "src")},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(ROWS)}")
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    names = options.rows or list(ROWS)
    with TemporaryDirectory() as folder:
        warm_up = Bench(Path(folder), 20_000, options.seed)  # so that compiled code is cached
        for mode in {MODES.get(name, ()) for name in names}:
            warm_up.release(warm_up.edges, *mode)
        for row in {"traits", "two-sides", "node", "src"} & set(names):
            ROWS[row](warm_up)
        rows = [ROWS[name](Bench(Path(folder), options.edges, options.seed)) for name in names]
    print_table(["Work", "Seconds", "Peak MB", "Baseline", "Its seconds", "Ratio", "Needed"], rows)


if __name__ == "__main__":
    main()
