from collections import Counter

import networkx as nx
import pytest

import dpsql
from dpsql.graph.methods import METHODS
from tests.graph.support import FIVE_EDGES, edge_table

NEGLIGIBLE_NOISE = 1e9


def series(graph):
    return Counter(tuple(sorted(graph.degree[end] for end in edge)) for edge in graph.edges)


@pytest.mark.parametrize("method", METHODS)
def test_release_tables_agree_with_each_other(db, method):
    db.load(nx.powerlaw_cluster_graph(300, 4, 0.5, seed=1), "friends")
    release = db.release_graph("friends", 2, method=method)
    graph = release.to_networkx()
    edges = release.table("edges").fetchall()
    assert 0 < len(edges) == graph.number_of_edges()
    assert edges == sorted(edges) and all(a < b for a, b in edges)
    assert release.table("nodes").fetchall() == sorted(graph.degree)
    assert dict(release.table("degree_counts").fetchall()) == Counter(dict(graph.degree).values())
    assert {(a, b): n for a, b, n in release.table("joint_degrees").fetchall()} == series(graph)
    assert sum(step["epsilon"] for step in release.spending) == pytest.approx(2)
    measured = release.table("measurements").select("statistic").distinct().fetchall()
    assert {step for (step,) in measured} == {step["step"] for step in release.spending}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("edges", [[], [(1, 1)], [(1, 2)]])
@pytest.mark.parametrize("epsilon", [0.01, 1, NEGLIGIBLE_NOISE])
def test_tiny_inputs_give_a_release(db, method, edges, epsilon):
    db.load(edge_table(edges), "tiny")
    graph = db.release_graph("tiny", epsilon, method=method).to_networkx()
    assert nx.number_of_selfloops(graph) == 0
    if epsilon == NEGLIGIBLE_NOISE:
        assert graph.number_of_edges() == (edges == [(1, 2)])


@pytest.mark.parametrize(
    ("src", "dst"),
    [
        ("a", "b"),
        ("'user ' || a", "'user ' || b"),
        ("a::UBIGINT", "b::TINYINT"),
        ("a", "b::VARCHAR"),
        ("a", "coalesce(b::DOUBLE, 'NaN')"),
        ("a::VARCHAR", "b::FLOAT"),
        ("chr(64 + a) COLLATE NOCASE", "chr(96 + b) COLLATE NOCASE"),
        ("a::DECIMAL(9, 2)", "b"),
        ("md5(a::VARCHAR)::UUID", "md5(b::VARCHAR)::UUID"),
    ],
)
def test_repeats_loops_and_nulls_are_dropped_for_every_id_type(db, src, dst):
    rows = [*FIVE_EDGES, (2, 1), (1, 2), (3, 3), (1, "NULL"), ("NULL", 2), ("NULL", "NULL")]
    values = ", ".join(f"({a}, {b})" for a, b in rows)
    db.sql(f"CREATE VIEW messy AS SELECT {src} AS src, {dst} AS dst FROM (VALUES {values}) t(a, b)")
    graph = db.release_graph("messy", NEGLIGIBLE_NOISE, method="dk-pa").to_networkx()
    assert series(graph) == {(1, 2): 1, (2, 2): 1, (1, 3): 2, (2, 3): 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"epsilon": bad}, "--epsilon") for bad in (0, -1, float("nan"), float("inf"), "lots")),
        ({"epsilon": "1e999999999"}, "--epsilon"),
        ({"epsilon": "1/0"}, "--epsilon"),
        ({"src": "caller"}, "no column 'caller'.*src, dst"),
        ({"method": "magic"}, "smooth-dk"),
        ({"source": "missing"}, "no file, table or view"),
        ({"name": "main"}, "built-in"),
        ({"name": "memory"}, "ambiguous"),
        ({"name": "dpsql_ledger", "replace": True}, "built-in"),
        ({"name": "mine", "replace": True}, "not made by dpsql"),
        ({"out": "no/such/folder/out.txt"}, "Cannot write"),
    ],
)
def test_a_bad_request_costs_nothing(db, options, message):
    db.load(edge_table(FIVE_EDGES), "pairs")
    db.sql("CREATE SCHEMA mine; CREATE TABLE mine.about AS SELECT 'graph' AS kind")
    with pytest.raises(dpsql.DpsqlError, match=message):
        db.release_graph(**{"source": "pairs", "epsilon": 1} | options)
    assert db.budget()["spent"] == 0


def test_a_name_in_use_is_refused_unless_replaced(db):
    db.load(edge_table(FIVE_EDGES), "pairs")
    db.release_graph("pairs", 1)
    with pytest.raises(dpsql.DpsqlError, match="--replace"):
        db.release_graph("pairs", 1, name="PAIRS_DP")
    assert db.release_graph("pairs", 2, replace=True).about["epsilon"] == 2
    assert db.budget()["spent"] == 3


def test_a_users_table_inside_a_release_is_never_dropped(db):
    db.load(edge_table(FIVE_EDGES), "pairs")
    db.release_graph("pairs", 1)
    db.sql("CREATE TABLE pairs_dp.my_work AS SELECT 1")
    with pytest.raises(dpsql.DpsqlError, match="my_work"):
        db.drop("pairs_dp")
    with pytest.raises(dpsql.DpsqlError, match="my_work"):
        db.release_graph("pairs", 1, replace=True)
    assert db.budget()["spent"] == 1


@pytest.mark.parametrize(
    ("create", "source"),
    [
        ("CREATE SCHEMA raw; CREATE TABLE raw.calls", "raw.calls"),
        ('CREATE SCHEMA "a.b"; CREATE VIEW "a.b"."it\'s"', '"a.b"."it\'s"'),
        ('CREATE TABLE "my ""calls"".v2"', 'my "calls".v2'),
        ("CREATE TEMPORARY TABLE calls", "CALLS"),
    ],
)
def test_a_source_is_found_however_it_is_named(db, create, source):
    db.sql(f"{create} AS SELECT range AS Target, 5 AS weight, range + 1 AS SOURCE FROM range(9)")
    release = db.release_graph(source, NEGLIGIBLE_NOISE, name="x'; \"y")
    assert release.to_networkx().number_of_edges() == 9


def test_every_step_sees_the_same_rows_of_a_volatile_view(db):
    db.sql("CREATE VIEW half AS SELECT range, range + 1000 FROM range(1000) WHERE random() < 0.5")
    release = db.release_graph("half", NEGLIGIBLE_NOISE, method="dk-pa")
    totals = dict(release.table("measurements").aggregate("statistic, sum(value)").fetchall())
    totals["degree hooks"] /= 2
    assert len(set(totals.values())) == 1


def test_a_sources_error_text_is_withheld(db):
    db.sql("CREATE TABLE t AS SELECT 'secret' AS a; CREATE VIEW v AS SELECT a::INT, 1 FROM t")
    with pytest.raises(dpsql.DpsqlError, match="withheld") as failure:
        db.release_graph("v", 1)
    assert "secret" not in str(failure.value)


def test_every_table_and_column_has_a_comment(db):
    db.load(edge_table(FIVE_EDGES), "pairs")
    db.release_graph("pairs", 1)
    for listing in ("duckdb_tables()", "duckdb_columns()"):
        comments = db.sql(f"SELECT comment FROM {listing} WHERE schema_name = 'pairs_dp'")
        assert {bool(comment) for (comment,) in comments.fetchall()} == {True}
