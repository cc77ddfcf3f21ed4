"""Rights, volatile views, lost connections and credentials, on a real server."""

import subprocess
import sys
from collections import Counter

import pytest
import sqlalchemy as sa

from dpsql.db.servers import parse_url
from dpsql.db.urls import shown
from dpsql.errors import DpsqlError
from dpsql.points import measure
from dpsql.points.measure import people
from tests.remote import support
from tests.remote.support import graph_statistics, raw_points, rows_of

POINTS = {"person": "who", "bounds": (0, 0, 1000, 1)}


@pytest.mark.parametrize("method", ["refine", "logical-grid", "adaptive-grid"])
def test_each_point_method_finds_bounds_and_a_cap(db, owner, reader, method):
    owner.execute("""CREATE TABLE IF NOT EXISTS trips AS SELECT
        (n % 97 / 9.7)::numeric AS x, (n % 89)::real AS y, md5((n / 2)::text)::uuid AS who
        FROM generate_series(1, 2000) AS n""")
    release = db.release_points("public.Trips", 20, person="who", method=method, from_url=reader)
    assert release.table("cells").sum("count").fetchall()[0][0] == pytest.approx(2000, rel=0.05)


@pytest.mark.parametrize("method", ["dk-pa", "dk-grouped"])
def test_a_sqlalchemy_engine_is_left_as_it_was(db, writer, method):
    engine = sa.create_engine(writer.replace("postgresql:", "postgresql+psycopg:"), pool_size=1)
    assert db.release_graph("edges", 500, method=method, from_url=engine).table("edges").fetchall()
    with engine.connect() as connection:
        assert connection.get_isolation_level() == "READ COMMITTED"
        assert connection.scalar(sa.text("SELECT to_regclass('raw_edges')")) is None
        assert connection.scalar(sa.text("SHOW enable_nestloop")) == "on"
    engine.dispose()


def test_later_rounds_do_not_see_new_rows(db, owner, reader):
    owner.execute("CREATE TABLE live AS TABLE visits")
    with raw_points(db, reader, "live") as raw:
        before = rows_of(raw.fetch("totals"))
        owner.execute("INSERT INTO live TABLE visits")
        assert rows_of(raw.fetch("totals")) == before


@pytest.mark.parametrize("who", ["citext", "text COLLATE folded"])
def test_ids_that_the_source_holds_equal_are_one(db, owner, reader, who):
    owner.execute(f"""CREATE EXTENSION IF NOT EXISTS citext;
        CREATE COLLATION IF NOT EXISTS folded
            (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        DROP TABLE IF EXISTS cased;
        CREATE TABLE cased (x text, y int, who {who}, other text COLLATE "POSIX");
        INSERT INTO cased VALUES (1, 1, 'ann', 'bo'), (1, 1, 'Ann', 'bo'), (2, 2, 'Bo', 'ANN')""")
    with raw_points(db, reader, "cased") as raw:
        assert people.capped(raw, 1).fetch("totals")["kept"] == 2 * people.UNIT
    assert graph_statistics(db, reader, "cased", "who", "other")[0] == [(1, 2)]


def test_a_volatile_graph_is_read_once(db, owner, reader):
    owner.execute("CREATE VIEW some_edges AS SELECT * FROM edges WHERE random() < 0.5")
    for _ in range(3):
        degrees, joint, *_ = graph_statistics(db, reader, "some_edges")
        ends = Counter()
        for a, b, edges in joint:
            ends[a] += edges
            ends[b] += edges
        assert ends == {degree: degree * nodes for degree, nodes in degrees}


@pytest.mark.parametrize(
    "rows",
    [
        "WHERE random() < 0.5",
        "TABLESAMPLE BERNOULLI (50)",
        "ORDER BY who LIMIT 99",
        "WHERE statement_timestamp() > now()",
    ],
)
def test_volatile_points_need_a_temporary_table(db, owner, reader, writer, rows):
    owner.execute(f"""CREATE OR REPLACE VIEW inner_view AS SELECT * FROM visits {rows};
        CREATE OR REPLACE VIEW outer_view AS TABLE inner_view""")
    with pytest.raises(DpsqlError, match="other rows each time"):
        db.release_points("outer_view", 1, **POINTS, trust_view=True, from_url=reader)
    assert db.budget()["spent"] == 0
    with raw_points(db, writer, "outer_view") as raw:
        assert len({str(raw.fetch("totals")) for _ in range(4)}) == 1


def test_a_dropped_connection_leaves_the_charge_alone(db, owner, reader, monkeypatch):
    left_out = measure.left_out

    def drop_first(*raw):
        owner.execute("""SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE usename = 'reader'""")
        return left_out(*raw)

    monkeypatch.setattr(measure, "left_out", drop_first)
    with pytest.raises(DpsqlError, match=r"connection was lost.*No release was stored"):
        db.release_points("visits", 1, **POINTS, from_url=reader)
    assert (db.budget()["spent"], db.list()) == (1, [])


def test_an_error_that_quotes_a_value_is_withheld(db, owner, reader):
    owner.execute("CREATE VIEW failing AS SELECT (src || 'secret')::int AS src, dst FROM edges")
    with pytest.raises(DpsqlError, match=r"withheld.*stays charged") as raised:
        db.release_graph("failing", 1, from_url=reader)
    assert "secret" not in str(raised.value)


def test_a_bad_url_login_or_right_costs_nothing(cli, owner, reader):
    owner.execute("CREATE TABLE barred AS TABLE edges; REVOKE ALL ON barred FROM reader")
    for table, url, cause in [
        ("edges", "mysql://me:hunter2@/shop", "--from takes"),
        ("edges", "postgresql://me:hunter2@x@y/z", "should look like"),
        ("edges", reader.replace("reader", "stranger"), "does not exist"),
        ("edges", reader + "/nowhere", "Cannot read from"),
        ("barred", reader, "permission denied"),
    ]:
        done = cli(f"release graph {table} --epsilon 1 --from {url}")
        assert done.status and cause in done.err
        assert "hunter2" not in done.err and "stranger" not in done.err
    assert '"spent": 0' in cli("budget --json").out


def test_the_environment_names_the_server_and_no_credential_is_kept(cli, reader, monkeypatch):
    monkeypatch.setenv("DPSQL_FROM", reader)
    lines = [
        "release graph edges --epsilon 9",
        "budget",
        "evaluate edges_dp",
        "report edges_dp --to r.html",
    ]
    done = [cli(line) for line in lines]
    assert [step.status for step in done] == [0] * len(lines)
    said = (
        "".join(step.out + step.err for step in done) + cli('sql "FROM dpsql_ledger.charges"').out
    )
    assert "public.edges at postgresql://" in said
    assert "hunter2" not in said and "reader" not in said


def test_evaluate_never_takes_another_table_of_the_same_name(db, reader):
    support.load_tables(db)
    db.release_points("visits", 9, **POINTS, name="there", from_url=reader)
    db.release_points("visits", 9, **POINTS, name="here")
    for from_url in (None, reader.replace("/sources", "/postgres")):
        with pytest.raises(DpsqlError, match="Give that server as --from"):
            db.evaluate("there", from_url=from_url)
    with pytest.raises(DpsqlError, match="Leave out --from"):
        db.evaluate("here", from_url=reader)
    there, here = db.evaluate("there", from_url=reader), db.evaluate("here")
    assert there["metrics"][0]["raw"] == here["metrics"][0]["raw"]


def test_public_nodes_may_be_a_table_there(db, owner, reader):
    owner.execute("CREATE TABLE staff AS SELECT generate_series(0, 59) AS id")
    release = db.release_graph("edges", 9, public_nodes="staff", from_url=reader)
    assert release.options["public_nodes"].to_pylist() == list(range(60))


@pytest.mark.parametrize("url, extra", [("postgresql:///x", "postgres"), ("sc://", "spark")])
def test_a_missing_extra_is_named(url, extra):
    code = f"""import sys, dpsql
sys.modules.update(sqlglot=None, sqlalchemy=None, pyspark=None)
dpsql.connect(":memory:").release_graph("edges", 1, from_url="{url}")"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f"with its {extra} extra" in done.stderr


def test_the_clients_encoding_cannot_make_one_id_fail(db, owner, reader):
    owner.execute("CREATE TABLE names AS SELECT 'Łukasz' AS who, 'Ann' AS other, 1 AS x, 1 AS y")
    url = f"{reader}&client_encoding=LATIN1"
    db.release_points("names", 1, **POINTS, from_url=url)
    listed = {"src": "who", "dst": "other", "public_nodes": ["Łukasz", "Ann"]}
    release = db.release_graph("names", 1e9, **listed, name="kept", from_url=url)
    assert release.table("edges").fetchall() == [("Ann", "Łukasz")]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana@db.invalid:5432/co?password=top@Secret99",
        "postgresql://ana:top@Secret99?x@db.invalid/co",
        "postgresql://ana@db.invalid/co&password=Secret99",
    ],
)
def test_a_misplaced_password_is_neither_used_nor_shown(url):
    with pytest.raises(DpsqlError, match="should look like") as refusal:
        parse_url(url)
    assert "Secret99" not in str(refusal.value) + shown(url)
