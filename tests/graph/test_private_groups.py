"""Releases that hide each node with its group, and those that list the side that is not hidden."""

import json

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

import dpsql
from examples.school_epidemic import AGES, town
from tests.graph.support import hurry_the_fit, page_of

HIDDEN = {"protect": "node", "private_nodes": "people", "group": {"age": AGES}}


@pytest.fixture
def db(monkeypatch):
    hurry_the_fit(monkeypatch)
    contacts, people = town(1500)
    with dpsql.connect(":memory:") as database:
        database.load(pa.table(contacts), table="contacts")
        database.load(pa.table(people), table="people")
        yield database


def errors(db, release):
    return {row["metric"]: row["error"] for row in db.evaluate(release.name)["metrics"]}


def test_groups_are_kept_and_shown_everywhere(db, tmp_path):
    listed = [*AGES, "nobody's"]
    release = db.release_graph("contacts", 30, **HIDDEN | {"group": {"age": listed}})
    found = errors(db, release)
    assert max(found["group mixing"], found["within groups"], found["group sizes"]) < 0.06
    assert release.options["group"] == {"age": listed}

    real = db.sql(
        "SELECT least(a.age, b.age), greatest(a.age, b.age), count(*) FROM contacts "
        "JOIN people a ON a.id = src JOIN people b ON b.id = dst GROUP BY ALL"
    ).fetchall()
    counts = {(a, b): edges for a, b, edges in real}
    cells = release.table("group_mixing").fetchall()
    assert np.mean([low <= counts.get((a, b), 0) <= high for a, b, _, low, high in cells]) > 0.9

    db.export(release.name, to=tmp_path / "town.graphml")
    ages = nx.get_node_attributes(nx.read_graphml(tmp_path / "town.graphml"), "age")
    assert set(AGES) <= set(ages.values()) <= set(listed)
    assert "10-19" in page_of(db, release, tmp_path)


def test_odd_rows_of_the_node_table_are_counted_by_a_dry_run(db):
    db.sql("CREATE TABLE ring AS SELECT range AS src, (range + 1) % 6 AS dst FROM range(6)")
    rows = "(0, 'a'), (0, 'a'), (1, ' B'), (2, 'b'), (2, 'a'), (3, 'c'), (4, NULL), (NULL, 'a')"
    db.sql(f"CREATE TABLE odd AS SELECT id::DOUBLE AS id, kind FROM (VALUES {rows}) AS t(id, kind)")
    options = {"protect": "node", "private_nodes": "odd", "group": "kind=a,b"}
    trial = db.release_graph("ring", 0.1, dry_run=True, **options)
    assert trial.checks["node rows with no listed group"] == 2
    assert trial.checks["ids with several listed groups"] == 1
    assert trial.checks["nodes with no listed group"] == 3
    assert trial.checks["edges with a listed group at both ends"] == 2
    assert any("no listed group" in warning for warning in trial.warnings)


def test_a_file_of_nodes_is_read_from_sql_and_never_overwritten(db, tmp_path):
    file = tmp_path / "ages.csv"
    csv.write_csv(pa.table(town(1500)[1]), file)
    options = HIDDEN | {"private_nodes": str(file)}
    with pytest.raises(dpsql.DpsqlError, match=r"ages\.csv"):
        db.release_graph("contacts", 1, out=file, replace=True, **options)
    assert db.budget()["spent"] == 0

    dpsql.register(db)
    db.sql("SELECT dp_release_graph('contacts', 0.01, 'tiny', ?)", [json.dumps(options)]).fetchall()
    release = db.show("tiny")
    assert release.table("nodes").columns == ["id", "degree", "age"]
    assert "ages" not in json.dumps(release.about, default=str)
    assert errors(db, release)["edges"] == 1
    with pytest.raises(dpsql.DpsqlError, match=r"ages\.csv"):
        db.export("tiny", to=file, replace=True)


def test_the_node_table_is_in_no_period_so_every_period_pays(db):
    db.sql("CREATE TABLE dated AS SELECT *, DATE '2024-01-05' AS day FROM contacts")
    db.budget(0.01, per="month", time="day")
    options = HIDDEN | {"time": "day"}
    db.release_graph("dated", 0.01, period="2024-01-01,2024-02-01", **options)
    with pytest.raises(dpsql.BudgetError):
        db.release_graph("dated", 0.01, period="2024-02-01,2024-03-01", name="next", **options)


@pytest.mark.parametrize(("person", "item"), [("src", "dst"), ("dst", "src")])
def test_a_catalogue_keeps_its_ids_and_their_popularity(db, tmp_path, person, item):
    buyers, items = np.nonzero(np.random.default_rng(0).random((800, 60)) < 0.9 ** np.arange(60))
    db.load(pa.table({person: buyers, item: [f"item {n}" for n in items]}), table="sales")
    listed = [*(f"item {n}" for n in range(1, 60)), "unsold"]
    options = {"bipartite": True, "protect": person, "public_nodes": listed, "count_rows": True}
    release = db.release_graph("sales", 20, **options)
    shown = release.table("nodes").filter(f"side = {int(item == 'dst')}").order("degree DESC")
    ids = [id for (id,) in shown.select("id").fetchall()]
    assert sorted(ids) == sorted(listed) and ids[:2] == ["item 1", "item 2"]
    assert not {id for (id,) in release.table("edges").select(person).fetchall()} & {*listed}

    found = errors(db, release)
    assert found[f"{item} popularity"] < 0.05 and found[f"same top 20 {item}"] <= 0.1
    assert release.options["public_nodes"].to_pylist() == sorted(listed)
    assert release.to_networkx().degree["item 1"] == pytest.approx(720, abs=30)
    assert "Protects" in str(release) and "side" in page_of(db, release, tmp_path)
