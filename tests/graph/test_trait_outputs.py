"""Everything that reads a stored release carries its groups, direction, weights and sides."""

import json

import duckdb
import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

from dpsql.errors import DpsqlError

GROUP = """<b> "it's" $x^$"""
LABELS = ["<script>&", "two words", None]
LISTED = {f"n{node}": LABELS[node % 3] for node in range(60)}
CASES = {
    "directed": {"directed": True, "count_rows": True},
    "sides": {"bipartite": True, "weight": "stars"},
    "listed sides": {"bipartite": True, "public_nodes": list(LISTED)},
    "grouped sides": {"bipartite": True, "public_nodes": LISTED, "group": "bipartite"},
    "all": {"directed": True, "weight": "stars", "public_nodes": LISTED, "group": GROUP},
}
every_case = pytest.mark.parametrize("case", CASES)


@pytest.fixture
def release_of(db):
    generator = np.random.default_rng(0)
    src, dst = ([f"n{node}" for node in end] for end in generator.integers(0, 60, (2, 700)))
    db.load(pa.table({"src": src, "dst": dst, "stars": generator.integers(-2, 9, 700) / 2}), "t")
    return lambda case, **more: db.release_graph("t", 5, name="g", **CASES[case] | more)


def weighted_edges(graph):
    order = tuple if graph.is_directed() else sorted
    return {(*order(map(str, ends)), weight) for *ends, weight in graph.edges(data="weight")}


@every_case
def test_networkx_and_graphml_hold_the_same_graph(db, release_of, tmp_path, case):
    release, options = release_of(case), CASES[case]
    graph = release.to_networkx()
    assert graph.is_directed() == ("directed" in options)
    assert (len(graph), graph.size()) == tuple(map(len, map(release.table, ("nodes", "edges"))))
    assert nx.is_weighted(graph) == ("weight" in release.table("edges").columns)
    if "bipartite" in options:
        side = "side" if "group" in options else "bipartite"
        assert all(graph.nodes[a][side] != graph.nodes[b][side] for a, b in graph.edges)
        assert ({"Ln0", "Rn0"} <= set(graph)) == ("public_nodes" in options)
    if case == "all":
        assert dict(graph.nodes(data=GROUP)) == LISTED

    db.export("g", to=tmp_path / "g.graphml")
    read = nx.read_graphml(tmp_path / "g.graphml")
    assert weighted_edges(read) == weighted_edges(graph)
    assert dict(read.nodes(data=True)) == {
        str(node): {key: value for key, value in data.items() if value is not None}
        for node, data in graph.nodes(data=True)
    }


@every_case
def test_like_repeats_the_traits(db, release_of, case):
    first = release_of(case)
    again = db.release_graph("t", 1, like="g", name="again")
    assert again.options == first.options
    assert len(first.options.get("public_nodes", LISTED)) == len(LISTED)
    if "group" in CASES[case]:
        assert first.options["public_nodes"] == LISTED


def test_an_edge_list_is_read_back_with_its_weights(db, release_of, tmp_path):
    release, path = release_of("all"), tmp_path / "back.txt"
    for node, weight in enumerate(("1e-9", "-2.5e-7", "3e18", "1e16", "100000")):
        db.sql(f"UPDATE g.edges SET weight = {weight} WHERE src = 'n{node}'")
    db.export("g", to=path)
    read = nx.read_weighted_edgelist(path, create_using=nx.DiGraph)
    assert weighted_edges(read) == weighted_edges(release.to_networkx())
    assert db.load(path).columns == {"src": "VARCHAR", "dst": "VARCHAR", "weight": "DOUBLE"}
    assert db.sql("FROM back").fetchall() == release.table("edges").fetchall()


def test_three_bare_columns_can_be_weights(db, tmp_path):
    (tmp_path / "w.txt").write_text("1 2 0.5\n2 3 4\n3 1 -1.5\n")
    db.release_graph(tmp_path / "w.txt", 1, src="column1", dst="column2", weight="column3")
    assert {row["metric"]: row["raw"] for row in db.evaluate("w_dp")["metrics"]}["mean weight"] == 1


def test_tables_leave_whole_and_are_dropped(db, release_of, tmp_path):
    release = release_of("all")
    for target in ("out.duckdb", "all/", "csv/", "edges.parquet", "edges.csv"):
        db.export("g", to=f"{tmp_path}/{target}")
    db.export("g", to=f"sqlite:///{tmp_path}/out.sqlite")
    with duckdb.connect(tmp_path / "out.duckdb") as copy:
        for name in ("edges", "nodes", "group_mixing"):
            table = release.table(name)
            files = [f"all/g.{name}.parquet", f"csv/g.{name}.csv"]
            files += ["edges.parquet", "edges.csv"] * (name == "edges")
            for source in (f"g.{name}", *(f"'{tmp_path}/{file}'" for file in files)):
                read = copy.sql(f"FROM {source}")
                assert (read.columns, read.fetchall()) == (table.columns, table.fetchall())
    db.drop("g")
    assert not db.sql("FROM duckdb_schemas() WHERE schema_name = 'g'").fetchall()


def test_graphml_refuses_a_name_that_xml_forbids(db, release_of, tmp_path):
    release_of("all", group="a\x01")
    with pytest.raises(DpsqlError, match="XML forbids"):
        db.export("g", to=tmp_path / "g.graphml")


def test_load_keeps_weights_and_direction(db):
    graph = nx.MultiDiGraph([(2, 1, {"weight": 3}), (2, 1, {"weight": "x"}), (1, 2, {})])
    assert len(db.load(graph, "t").notes) == 2
    assert db.sql("FROM t").fetchall() == [(2, 1, 3), (2, 1, None), (1, 2, 1)]
    assert list(db.load(nx.path_graph(3), "plain").columns) == ["src", "dst"]


def test_load_puts_the_first_side_in_src(db):
    graph = nx.Graph([("film", "ann"), ("ann", "book")])
    nx.set_node_attributes(graph, {"film": 1, "ann": 0, "book": 1}, "bipartite")
    db.load(graph, "t")
    assert db.sql("FROM t").fetchall() == [("ann", "film"), ("ann", "book")]


@every_case
def test_the_report_shows_just_the_traits_kept(db, release_of, tmp_path, case):
    db.report(release_of(case).name, tmp_path / "r.html")
    page, options = (tmp_path / "r.html").read_text("utf-8").partition("</main>")[0], CASES[case]
    phrases = {
        "group": ("communities inside", "<td>group mixing", "&lt;script&gt;&amp;"),
        "directed": ("arcs are returned", "<td>reciprocity"),
        "bipartite": ("shared tastes", "<td>src degrees"),
    }
    for trait, expected in phrases.items():
        assert {phrase in page for phrase in expected} == {trait in options}
    assert ("<td>mean weight" in page) == bool({"weight", "count_rows"} & options.keys())
    assert "<script" not in page and GROUP not in page and "any one edge" in page


@every_case
def test_an_empty_release_can_be_read(db, release_of, tmp_path, case):
    release = release_of(case)
    for table in ("g.edges", "t"):
        db.sql(f"DELETE FROM {table}")
        json.dumps(db.evaluate("g"), allow_nan=False)
    db.report("g", tmp_path / "r.html")
    assert release.to_networkx().size() == 0


def test_a_release_without_stored_options(db, release_of, tmp_path):
    """As version 0.1.0 stored it."""
    parameters = release_of("listed sides", bipartite=False).about["parameters"]
    del parameters["options"]
    db.sql("UPDATE g.about SET parameters = ?", [json.dumps(parameters)])
    db.sql("DROP TABLE g.statistics")
    assert db.evaluate("g")["metrics"][-1]["metric"] == "same hubs"
    assert set(db.show("g").to_networkx()) == set(LISTED)
    db.report("g", tmp_path / "r.html")
    db.export("g", to=tmp_path / "g.graphml")
