"""The ranges on a graph's page hold the real figures."""

import re
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

from dpsql.graph.estimate.losses import CONFIDENCE, noise_margin
from dpsql.graph.report import graph_errors
from dpsql.graph.scores.network import released_network
from tests.graph.support import page_of

TEAMS = {"public_nodes": {node: node % 3 for node in range(300)}, "group": "team"}
SHAPE = {"nodes", "edges", "largest degree", "degrees"}
SIDES = {f"{end} {figure}" for end in ("src", "dst") for figure in ("nodes", "degrees")}
CASES = {
    "plain": ({}, SHAPE),
    "dk-pa": ({"method": "dk-pa"}, SHAPE),
    "groups": (TEAMS, SHAPE | {"within groups", "group mixing"}),
    "directed groups": (
        TEAMS | {"directed": True, "count_rows": True},
        SHAPE | {"within groups", "arcs", "reciprocity", "out-degrees", "in-degrees"},
    ),
    "sides": (TEAMS | {"bipartite": True}, SIDES | {"edges", "within groups", "group mixing"}),
}


@pytest.fixture
def rows(db):
    """Hubs, with a third of the pairs mutual."""
    edges = list(nx.barabasi_albert_graph(300, 4, seed=0).edges)
    return db.load(nx.DiGraph(edges + [edge[::-1] for edge in edges[::3]]), "rows").table


def intervals_of(release):
    return graph_errors(release, released_network(release))


def holds(interval, metric):
    return interval.low <= metric["error" if metric["raw"] is None else "raw"] <= interval.high


@pytest.mark.parametrize("scales", [[3], [3, 3], [1, 5, 5], [2] * 40], ids=len)
def test_the_margin_holds_a_sum_of_noises(scales):
    noise = np.random.default_rng(0).laplace(0, scales, (100_000, len(scales))).sum(axis=1)
    assert np.mean(abs(noise) <= noise_margin(np.array(scales))) > CONFIDENCE - 0.003


@pytest.mark.parametrize("case", CASES)
def test_ranges_hold_under_every_option(db, rows, case):
    options, expected = CASES[case]
    held = defaultdict(list)
    for _ in range(8):
        intervals = intervals_of(db.release_graph(rows, 2, name="g", replace=True, **options))
        for metric in db.evaluate("g")["metrics"]:
            if metric["metric"] in expected:
                interval = intervals[metric["metric"]]
                held[interval.statistic].append(holds(interval, metric))
                assert interval.low <= (interval.released or 0) <= interval.high
    assert held.keys() == expected
    assert min(map(sum, held.values())) >= 6 and np.mean(list(held.values())) >= 0.9


@pytest.mark.parametrize("case", CASES)
def test_without_noise_a_range_runs_from_the_released_figure_to_the_real_one(db, rows, case):
    options, expected = CASES[case]
    intervals = intervals_of(db.release_graph(rows, 1e7, name="g", **options))
    for metric in db.evaluate("g")["metrics"]:
        if metric["metric"] in expected:
            found = intervals[metric["metric"]]
            if metric["raw"] is None:
                assert found.high == pytest.approx(metric["error"], abs=0.005)
            else:
                ends = sorted([metric["raw"], metric["released"]])
                assert [found.low, found.high] == pytest.approx(ends)


def test_a_mean_weight_that_hidden_edges_decide_has_no_margin(db, tmp_path):
    rows = nx.to_pandas_edgelist(nx.gnm_random_graph(400, 3000, seed=0), "src", "dst")
    rows["weight"] = np.ceil(5 * np.random.default_rng(0).pareto(0.9, len(rows)))
    release = db.release_graph(db.load(rows, "rows").table, 2, weight="weight")
    assert release.table("edges").df()["weight"].mean() < 0.8 * rows["weight"].mean()
    (row,) = re.findall("<td>mean weight</td>.*?</tr>", page_of(db, release, tmp_path))
    assert "no margin" in row and "heavy edges" in row and "±" not in row
    assert "mean and total can be far off" in release.details


@pytest.mark.parametrize(
    "graph",
    [nx.barabasi_albert_graph(1500, 3, seed=0), nx.grid_2d_graph(40, 40)],
    ids=["hubs", "mesh"],
)
def test_a_page_that_hides_nodes_gives_the_size_of_the_error(db, tmp_path, graph):
    rows = db.load(nx.convert_node_labels_to_integers(graph), "rows").table
    held = []
    for _ in range(5):
        release = db.release_graph(rows, 2, protect="node", replace=True)
        page = page_of(db, release, tmp_path).replace(",", "")
        for name, real in (("nodes", len(graph)), ("edges", graph.size())):
            low, high = map(int, re.search(rf"<td>{name}</td>.*?(\d+) to (\d+)", page).groups())
            assert real / 3 < low < high < 3 * real
            held.append(low <= real <= high)
    assert np.mean(held) >= 0.9 and "upper end is too low if hidden nodes" in page


@pytest.mark.parametrize(("person", "item"), [("src", "dst"), ("dst", "src")])
def test_a_hidden_side_has_ranges_and_the_other_a_lower_limit(db, person, item):
    db.sql(
        f"CREATE TABLE bought AS SELECT i % 2000 AS {person}, i * i % 701 AS {item} "
        "FROM range(8000) AS numbers(i)"
    )
    held = []
    for _ in range(6):
        db.release_graph("bought", 3, bipartite=True, protect=person, name="g", replace=True)
        found = {name: each for name, each in intervals_of(db.show("g")).items() if each.has_margin}
        metrics = db.evaluate("g")["metrics"]
        held += [holds(found[row["metric"]], row) for row in metrics if row["metric"] in found]
        assert found[f"{item} nodes"].is_one_sided and found[f"{person} nodes"].high < 2050
    assert len(held) == 18 and sum(held) >= 16


def test_a_release_without_its_measurements_says_why_it_has_no_ranges(db, rows, tmp_path):
    db.release_graph(rows, 2, name="g")
    db.sql("DROP TABLE g.measurements")
    assert "does not hold the measurements" in page_of(db, db.show("g"), tmp_path)
