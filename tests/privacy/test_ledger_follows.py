"""No fork, attachment, dropped schema or setting takes a release past its ledger."""

import os
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pytest

import dpsql
from dpsql.db.arrow import arrow_table
from dpsql.db.opening import scratch_database
from dpsql.privacy import randomness
from dpsql.samples import friendships, trips
from tests.graph.support import FIVE_EDGES, edge_table

FORK = """
import os, duckdb
{imports}
held = duckdb.connect("work.duckdb")
{before}
if not os.fork():
    import dpsql
    try:
        ({child}).release_graph("pairs", 1)
    except dpsql.DpsqlError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("imports", "before", "child"),
    [
        ("import dpsql", "", "dpsql.connect('work.duckdb')"),
        ("import dpsql", "", "dpsql.connect(held)"),
        ("import dpsql", "db = dpsql.connect(':memory:')", "db"),
        ("", "", "dpsql.connect('work.duckdb')"),
    ],
)
def test_a_forked_worker_cannot_write_to_an_inherited_database(tmp_path, imports, before, child):
    with dpsql.connect(tmp_path / "work.duckdb") as db:
        db.load(edge_table(FIVE_EDGES), "pairs")
    program = FORK.format(imports=imports, before=before, child=child)
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert b"was forked" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "damage", ["DROP SCHEMA dpsql_ledger CASCADE", "DELETE FROM dpsql_ledger.charges"]
)
def test_a_ledger_that_lost_charges_is_refused(db, damage, tmp_path):
    db.load(edge_table(FIVE_EDGES), "pairs")
    db.release_graph("pairs", 1)
    db.sql(damage)
    for call in (db.budget, lambda: db.budget(5), lambda: db.release_graph("pairs", 1, name="b")):
        with pytest.raises(dpsql.DpsqlError, match="no charge for pairs_dp"):
            call()
    db.export("pairs_dp", to=tmp_path / "saved.duckdb")
    assert [release["name"] for release in db.list()] == ["pairs_dp"]


@pytest.mark.parametrize("line", ["budget", "list", "show a", "drop a", "sql 'SELECT 1'"])
def test_a_mistyped_database_is_not_an_empty_one(cli, line):
    done = cli(f"{line} --db typo.duckdb")
    assert done.status == 1 and "no database typo.duckdb" in done.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "setting",
    [
        "default_order = 'desc'",
        "default_null_order = 'nulls_first'",
        "default_collation = 'nocase'",
        "GLOBAL integer_division = true",
        "GLOBAL ieee_floating_point_ops = false",
        "preserve_insertion_order = false",
        "produce_arrow_string_view = true; SET arrow_output_version = '1.4'",
    ],
)
def test_no_setting_changes_a_result(setting, tmp_path, monkeypatch):
    def exported(folder, *settings):
        monkeypatch.setattr(randomness, "secure_bytes", np.random.default_rng(0).bytes)
        with duckdb.connect() as connection:
            db = dpsql.connect(connection)
            db.load(edge_table(friendships(200).tolist()), "numbers")
            db.sql("CREATE TABLE pairs AS SELECT chr(65 + COLUMNS(*)::INT) FROM numbers")
            db.load(arrow_table(trips(2000)), "trips")
            for each in settings:
                connection.execute(f"SET {each}")
            db.release_graph("pairs", 5, public_nodes=list(map(chr, range(65, 265))))
            db.release_points("trips", 5, person="rider", method="adaptive-grid")
            db.export("pairs_dp", "trips_dp", to=f"{tmp_path / folder}_csv/")
        files = (tmp_path / f"{folder}_csv").iterdir()
        return {file.name: file.read_text() for file in files if "about" not in file.name}

    assert exported("set", setting) == exported("plain")


@pytest.mark.parametrize(
    ("steps", "source"),
    [
        ("", "vault.pairs"),
        ("CREATE VIEW near AS FROM vault.pairs", "near"),
        ("USE vault; ATTACH ':memory:' AS spare; USE spare", "vault.pairs"),
    ],
)
def test_another_databases_table_is_not_charged_here(db, tmp_path, steps, source):
    with dpsql.connect(tmp_path / "vault.duckdb") as vault:
        vault.load(edge_table(FIVE_EDGES), "pairs")
        vault.budget(0)
    db.sql(f"ATTACH '{tmp_path}/vault.duckdb'; {steps}")
    with pytest.raises(dpsql.DpsqlError, match="in the database vault"):
        db.release_graph(source, 1, trust_view=True)
    db.sql("USE vault")
    with pytest.raises(dpsql.BudgetError):
        db.release_graph("pairs", 1)


def test_a_scratch_database_obeys_the_memory_limit_and_spills_in_private(monkeypatch):
    monkeypatch.setenv("DPSQL_MEMORY_LIMIT", "2GiB")
    with scratch_database() as scratch:
        query = "SELECT current_setting('memory_limit'), current_setting('temp_directory')"
        [(limit, folder)] = scratch.sql(query).fetchall()
        assert limit == "2.0 GiB" and Path(folder).stat().st_mode & 0o077 == 0
