"""Which way edges point between groups and among nodes, and where their weight lies."""

import numpy as np
import pandas as pd
import pytest

from dpsql.graph.scores.shape import triangles_and_mean_clustering
from dpsql.graph.synthesise.trades import parted
from tests.graph.support import listed_as, page_of

BUYERS, PRODUCTS = 1000, 200


def errors(db, name):
    return {each["metric"]: each["error"] for each in db.evaluate(name)["metrics"]}


@pytest.fixture
def purchases(db):
    generator = np.random.default_rng(0)
    src, dst = generator.integers([BUYERS, PRODUCTS], size=(8000, 2)).T
    return db.load(pd.DataFrame({"src": src, "dst": BUYERS + dst}), "purchases").table


def test_a_group_that_only_sends_still_does_and_evaluate_sees_arcs_reversed(db, purchases):
    kinds = {node: "buyer" if node < BUYERS else "product" for node in range(BUYERS + PRODUCTS)}
    release = db.release_graph(
        purchases, 2, name="g", public_nodes=kinds, group="kind", directed=True
    )
    edges, mixing = release.table("edges").df(), release.table("group_mixing").df()
    counted = edges.groupby([edges["src"].map(kinds), edges["dst"].map(kinds)]).size()
    mixing = mixing.set_index(["group_a", "group_b"])
    assert mixing["edges"].to_dict() == counted.to_dict()
    assert counted["buyer", "product"] > 0.98 * len(edges)
    assert (mixing["high"] - mixing["low"]).max() < 0.05 * len(edges)
    assert errors(db, "g")["group flows"] < 0.02
    db.sql("UPDATE g.edges SET src = dst, dst = src")
    assert errors(db, "g")["group flows"] > 0.98


def test_nodes_that_only_send_are_kept_without_groups(db, purchases):
    nodes = db.release_graph(purchases, 4, directed=True).table("nodes").df()
    assert ((nodes["in_degree"] == 0) | (nodes["out_degree"] == 0)).mean() > 0.7


@pytest.mark.parametrize("options", [{}, {"directed": True}, {"bipartite": True}], ids=str)
def test_weight_stays_with_its_pair_of_groups(db, tmp_path, options):
    """Of three groups that mix evenly, the first is heavy within itself and towards the second."""
    generator = np.random.default_rng(0)
    rows = pd.DataFrame(generator.integers(300, size=(6000, 2)), columns=["src", "dst"])
    is_heavy = (rows["src"] % 3 == 0) & (rows["dst"] % 3 < 2)
    rows["weight"] = generator.integers(1, 4, len(rows)) * np.where(is_heavy, 10, 1)
    teams = {node: node % 3 for node in range(300)}
    options = options | {"public_nodes": teams, "group": "team", "weight": "weight", "name": "g"}
    release = db.release_graph(db.load(rows, "rows").table, 4, **options)
    assert errors(db, "g")["weight flows"] < 0.08
    edges, mixing = (release.table(name).df() for name in ("edges", "group_mixing"))
    within = edges["weight"][(edges["src"] % 3 == 0) & (edges["dst"] % 3 == 0)].sum()
    assert mixing.set_index(["group_a", "group_b"])["weight"][0, 0] == pytest.approx(within)
    assert "share the most weight" in listed_as("kept", page_of(db, release, tmp_path))
    db.sql("UPDATE g.edges SET weight = 1")
    assert errors(db, "g")["weight flows"] > 0.3


def test_parting_senders_keeps_degrees_groups_and_triangles():
    generator = np.random.default_rng(0)
    edges = np.argwhere(np.triu(generator.random((400, 400)) < 0.08, 1))
    roles, groups = generator.choice(3, 400, p=[0.5, 0.3, 0.2]), np.arange(400) % 2
    after = parted(edges, roles, groups, generator)

    def figures(pairs):
        degrees, (first, second) = np.bincount(pairs.ravel()), roles[pairs.T]
        exact = degrees.tolist(), np.bincount(groups[pairs].sum(axis=1)).tolist()
        clashes = np.count_nonzero((first == second) & (first > 0))
        return exact, triangles_and_mean_clustering(pairs, degrees)[0], clashes

    (old, triangles, clashes), (new, closed, left) = figures(edges), figures(after)
    assert old == new and closed == pytest.approx(triangles, rel=0.01) and left < clashes / 10
    assert len(np.unique(after, axis=0)) == len(edges) and (after[:, 0] < after[:, 1]).all()
