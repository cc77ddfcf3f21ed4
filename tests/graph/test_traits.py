"""Groups, direction, weights and two sides, as a user sees them."""

from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dpsql.errors import DpsqlError

NODES, TEAMS = 600, 6
STAFF = {node: f"team {node % TEAMS}" for node in range(NODES)}


@pytest.fixture(scope="module")
def mail():
    """Most pairs lie within a team, where they are heavier and more often mutual."""
    generator = np.random.default_rng(0)
    src = generator.integers(NODES, size=9000)
    near = (src + TEAMS * generator.integers(1, NODES // TEAMS, len(src))) % NODES
    dst = np.where(generator.random(len(src)) < 0.7, near, generator.integers(NODES, size=len(src)))
    rows = pd.DataFrame({"src": src, "dst": dst}).query("src != dst")
    replies = rows[within(rows)].iloc[::2].rename(columns={"src": "dst", "dst": "src"})
    rows = pd.concat([rows, replies]).drop_duplicates()
    return rows.assign(stars=generator.integers(1, 3, len(rows)) + 3 * within(rows))


def within(edges):
    return edges.src % TEAMS == edges.dst % TEAMS


def reciprocity(edges):
    return nx.overall_reciprocity(
        nx.from_pandas_edgelist(edges, "src", "dst", create_using=nx.DiGraph)
    )


def release(db, rows, epsilon=4, **options):
    db.load(rows, table="rows", replace=True)
    made = db.release_graph("rows", epsilon, replace=True, **options)
    assert sum(step["epsilon"] for step in made.spending) == pytest.approx(epsilon)
    return made, made.table("edges").df(), made.table("nodes").df()


def test_groups_direction_and_weights_are_kept_together(db, mail):
    made, edges, nodes = release(
        db, mail, public_nodes=STAFF, group="team", directed=True, weight="stars"
    )
    assert within(edges).mean() == pytest.approx(within(mail).mean(), abs=0.04)
    assert reciprocity(edges) == pytest.approx(reciprocity(mail), abs=0.06)
    assert reciprocity(edges[~within(edges)]) < 0.15
    assert edges.weight.isin([1, 2, 4, 5]).mean() > 0.97
    assert edges.weight[within(edges)].mean() == pytest.approx(4.5, abs=0.2)
    assert edges.weight[~within(edges)].mean() == pytest.approx(1.5, abs=0.3)
    assert dict(zip(nodes.id, nodes.team, strict=True)) == STAFF
    counted = edges.groupby([edges.src.map(STAFF), edges.dst.map(STAFF)]).size().to_dict()
    assert {(a, b): n for a, b, n, *_ in made.table("group_mixing").fetchall()} == counted


def test_pure_senders_stay_so(db):
    generator = np.random.default_rng(1)
    votes = pd.DataFrame(
        {"src": generator.integers(2000, size=20_000), "dst": generator.integers(300, size=20_000)}
    )
    _, edges, nodes = release(db, votes, directed=True)
    assert (nodes.in_degree == 0).mean() == pytest.approx(0.85, abs=0.08)
    assert reciprocity(edges) < 0.04


def test_two_sides_keep_equal_ids_apart(db):
    generator = np.random.default_rng(2)
    rows = pd.DataFrame(
        {
            "userId": generator.integers(200, size=12_000),
            "movieId": generator.integers(1500, size=12_000),
        }
    )
    with pytest.raises(DpsqlError, match="--bipartite"):
        release(db, rows)
    rows["rating"] = generator.integers(1, 11, len(rows)) / 2
    rows = rows.drop_duplicates(["userId", "movieId"])
    _, edges, nodes = release(
        db, rows, src="userId", dst="movieId", bipartite=True, weight="rating"
    )
    assert nodes.side.value_counts().to_dict() == pytest.approx({0: 200, 1: 1500}, rel=0.15)
    assert edges.weight.isin(np.arange(1, 11) / 2).mean() > 0.99


def test_rows_are_counted_in_both_directions(db, mail):
    pairs = mail.query("src < dst")[["src", "dst"]]
    back = pairs.rename(columns={"src": "dst", "dst": "src"})
    _, edges, _ = release(db, pd.concat([pairs, pairs, back]), count_rows=True)
    assert (edges.weight == 3).mean() > 0.99


@pytest.mark.parametrize("scale", [1e-6, -0.37, 1e12])
def test_weights_of_any_size_and_sign(db, mail, scale):
    weights = scale * np.random.default_rng(3).lognormal(size=len(mail))
    _, edges, _ = release(db, mail.assign(stars=weights), directed=True, weight="stars")
    shares = [0.25, 0.5, 0.75]
    assert list(edges.weight.quantile(shares)) == pytest.approx(
        np.quantile(weights, shares), rel=0.25
    )


SIZES_AND_EPSILONS = [(0, 1), (3000, 2), (1, 500), (40, 20), (3000, 0.01)]
WAYS = [{}, {"directed": True}, {"bipartite": True}]
LISTS = [
    {},
    {"public_nodes": range(NODES)},
    {"public_nodes": STAFF | {0: None, 1: "alone"}, "group": "a 'b\" c"},
]


@pytest.mark.parametrize(
    ("way", "listed", "scene"), list(product(WAYS, LISTS, SIZES_AND_EPSILONS))[::2]
)
def test_any_combination_is_a_valid_graph(db, mail, way, listed, scene):
    size, epsilon = scene
    odd = [np.nan, np.inf, -np.inf, 1e308, -1e308, 0, 1e-300, 2.5]
    rows = mail.head(size).assign(stars=np.resize(odd, size))
    made, edges, nodes = release(db, rows, epsilon, weight="stars", **way, **listed)
    is_lost = "weights" in made.about["parameters"].get("not_kept", ())
    assert (edges.weight.isna() if is_lost else np.isfinite(edges.weight)).all()
    assert not edges.duplicated(["src", "dst"]).any()
    if "bipartite" in way:
        for end, side in (("src", 0), ("dst", 1)):
            degrees = nodes.query(f"side == {side} and degree > 0").set_index("id").degree
            assert edges[end].value_counts().to_dict() == degrees.to_dict()
        return
    graph = nx.from_pandas_edgelist(edges, "src", "dst")
    assert not nx.number_of_selfloops(graph)
    assert dict(graph.degree) == nodes.query("degree > 0").set_index("id").degree.to_dict()
    if "directed" in way:
        for end, column in (("src", "out_degree"), ("dst", "in_degree")):
            degrees = nodes.query(f"{column} > 0").set_index("id")[column]
            assert edges[end].value_counts().to_dict() == degrees.to_dict()


def test_groups_on_two_sides(db, mail):
    _, edges, _ = release(db, mail, public_nodes=STAFF, group="team", bipartite=True)
    assert within(edges).mean() == pytest.approx(within(mail).mean(), abs=0.05)


@pytest.mark.parametrize("labels", [[None] * NODES, [7] * NODES, range(NODES)])
def test_one_group_or_one_for_each_node(db, mail, labels):
    listed = dict(enumerate(labels))
    _, edges, nodes = release(db, mail, public_nodes=listed, group="Community")
    assert len(edges) > 7000
    assert nodes.Community.nunique(dropna=False) == len(set(labels))


def test_a_list_in_a_file_gives_only_the_named_column(db, mail, tmp_path):
    lines = [f"{node};{team};secret" for node, team in STAFF.items()]
    (staff := tmp_path / "staff.csv").write_text("\n".join(["ID;Team;salary", *lines]))
    made, _, nodes = release(db, mail, public_nodes=staff, group="team")
    assert list(nodes) == ["id", "degree", "community", "team"]
    assert "--weight" in made.details
    assert "--group" in release(db, mail, public_nodes=staff)[0].details
    staff.write_text("id,team\n1,a\n2,a\n1,b\n")
    with pytest.raises(DpsqlError, match="two groups"):
        release(db, mail, public_nodes=staff, group="team")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"group": "team"}, "--public-nodes"),
        ({"group": "team", "public_nodes": range(9)}, "each id's group"),
        ({"group": "Degree", "public_nodes": STAFF}, "already"),
        ({"group": "team", "public_nodes": {n: n for n in range(3000)}}, "3,000 groups"),
        ({"directed": True, "bipartite": True}, "Leave out --directed"),
        ({"weight": "stars", "count_rows": True}, "Choose one"),
        ({"weight": "note"}, "cannot be read as numbers"),
        ({"weight": "src"}, "--weight one of: stars, note"),
        ({"directed": True, "method": "dk-pa"}, "smooth-dk"),
    ],
)
def test_what_cannot_work_is_refused_free(db, mail, options, cause):
    with pytest.raises(DpsqlError, match=cause):
        release(db, mail.assign(note="x"), **options)
    assert not db.budget()["charges"]


def test_two_sides_are_a_unit_of_their_own(db):
    db.load(pd.DataFrame({"src": [1, 2, 3], "dst": [2, 3, 1]}), table="ring")
    trial = db.release_graph("ring", 1, bipartite=True, public_nodes=[1, 2, 3], dry_run=True)
    assert any("exactly the ids" in warning for warning in trial.warnings)
    assert "Protects: one src with one dst" in db.release_graph("ring", 1, bipartite=True).summary


def test_amounts_with_trailing_zeros_and_labels_with_spaces(db, mail, tmp_path):
    mail.assign(stars=12.5).to_csv(file := tmp_path / "paid.csv", index=False, float_format="%.2f")
    made = db.release_graph(
        file,
        4,
        weight="stars",
        directed=True,
        public_nodes=STAFF,
        group="team",
        out=tmp_path / "out.txt",
    )
    assert made.table("edges").df().weight.median() == pytest.approx(12.5, rel=0.09)


def test_one_undirected_edge_turns_no_other(db):
    rest = [(leaf, -leaf) for leaf in range(1, 9)] + [(leaf, "hub") for leaf in range(1, 9)]
    db.load(nx.Graph(rest), table="without")
    db.load(nx.Graph([("hub", "x"), *rest]), table="with_it")
    assert not db.sql("FROM without EXCEPT FROM with_it").fetchall()
