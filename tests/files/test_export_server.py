from uuid import uuid4

import pytest
import sqlalchemy as sa

from dpsql.errors import DpsqlError
from dpsql.export import check_target, shown
from dpsql.export.contents import Outline
from tests.files.exported import ODD_NAME, give_text_ids, with_releases


@pytest.fixture
def db(tmp_path):
    with with_releases(tmp_path / "work.duckdb") as database:
        yield database


def run(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as on:
        results = [on.exec_driver_sql(statement) for statement in statements]
        return list(map(tuple, results[-1])) if results[-1].returns_rows else None


@pytest.fixture
def url(postgres_url):
    name = f"test_{uuid4().hex}"
    run(postgres_url, f"CREATE DATABASE {name}")
    return postgres_url.replace("/postgres?", f"/{name}?")


def test_rows_and_comments_arrive_under_any_name(db, url):
    db.export(ODD_NAME, to=url.replace("+psycopg", ""))
    with pytest.raises(DpsqlError, match="--replace"):
        db.export(ODD_NAME, to=url)
    db.export(ODD_NAME, to=url, replace=True)
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as server:
        for name in db.show(ODD_NAME).tables:
            table = sa.Table(name, sa.MetaData(), schema=ODD_NAME, autoload_with=server)
            assert table.comment and all(column.comment for column in table.columns)
            rows = set(map(tuple, server.execute(table.select())))
            assert rows == set(db.show(ODD_NAME).table(name).fetchall())


def test_replacing_keeps_grants_and_views_while_columns_change(db, url):
    db.export("g", to=url)
    run(url, "GRANT SELECT ON g.nodes TO PUBLIC", "CREATE VIEW v AS SELECT degree FROM g.nodes")
    edges = give_text_ids(db)
    db.export("g", to=url, replace=True)
    assert set(run(url, "SELECT * FROM g.edges")) == set(edges)
    assert run(url, "SELECT DISTINCT degree, community FROM g.nodes") == [(2, 1)]
    assert run(url, "SELECT count(*) FROM v") == [(len(edges) + 1,)]
    assert run(url, "SELECT has_table_privilege('public', 'g.nodes', 'SELECT')") == [(True,)]


def test_an_open_reader_neither_blocks_nor_sees_half_an_export(db, url):
    db.export("p", to=url)
    engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="REPEATABLE READ")
    with engine.connect() as reader:
        before = reader.exec_driver_sql("SELECT * FROM p.cells").all()
        db.sql("UPDATE p.cells SET count = 0")
        db.export("p", to=url + "&options=-clock_timeout%3D5s", replace=True)
        assert reader.exec_driver_sql("SELECT * FROM p.cells").all() == before
    assert run(url, "SELECT max(count), min(x_min), max(y_max) FROM p.cells") == [(0, 0, 1)]


def test_a_failure_rolls_everything_back(db, url):
    db.export("g", to=url)
    run(url, "CREATE VIEW v AS SELECT id FROM g.nodes")
    before = run(url, "SELECT * FROM g.edges")
    give_text_ids(db)
    with pytest.raises(DpsqlError, match="view"):
        db.export("p", "g", to=url, replace=True)
    assert run(url, "SELECT * FROM g.edges") == before
    assert run(url, "SELECT to_regnamespace('p')") == [(None,)]


def test_other_tables_and_missing_rights_are_found_before_budget_is_spent(db, url):
    run(url, "CREATE SCHEMA h", "CREATE TABLE h.edges AS SELECT 7", "CREATE ROLE weak LOGIN")
    spent = db.budget()
    weak = url.replace("postgres@", "weak@")
    for name, to, message in (("h", url, "not written by"), ("i", weak, "may not")):
        with pytest.raises(DpsqlError, match=message):
            db.release_graph("pairs", 1, name=name, out=to, replace=True)
    assert db.budget() == spent
    assert run(url, "SELECT * FROM h.edges") == [(7,)]


def test_what_a_server_would_refuse_costs_nothing(db, url, tmp_path):
    db.export("g", to=url)
    run(url, "CREATE ROLE guest LOGIN", "GRANT ALL ON SCHEMA g TO guest")
    run(url, "GRANT ALL ON ALL TABLES IN SCHEMA g TO guest")
    run(url, "CREATE SCHEMA typed", "CREATE TYPE typed.edges AS ENUM ()")
    spent = db.budget()
    for name, to, message in [
        ("pg_x", url, "reserved"),
        ("sqlite_x", f"sqlite:///{tmp_path}/new.sqlite", "reserved"),
        ("x" * 64, url, "63 bytes"),
        ("typed", url, "already exists"),
        ("g", url.replace("postgres@", "guest@"), "must be owner"),
        ("h", url + "&options=-cdefault_transaction_read_only%3Don", "read-only"),
    ]:
        with pytest.raises(DpsqlError, match=message):
            db.release_graph("pairs", 1, name=name, out=to, replace=True)
    assert db.budget() == spent
    check_target([Outline("h", "graph", {}, [])], url, False, [])
    assert run(url, "SELECT to_regnamespace('h')") == [(None,)]


def test_text_that_a_server_cannot_hold_is_found_beforehand(postgres_url, url):
    run(postgres_url, "CREATE DATABASE cyrillic ENCODING 'WIN1251' TEMPLATE template0")
    cyrillic = postgres_url.replace("/postgres?", "/cyrillic?")
    check_target([Outline("g", "graph", {}, ["я"])], cyrillic, False, [])
    for kind, to, ids in (
        ("points", cyrillic, []),
        ("graph", cyrillic, ["é"]),
        ("graph", url, ["\0"]),
    ):
        with pytest.raises(DpsqlError, match="cannot hold"):
            check_target([Outline("g", kind, {}, ids or ["km²"])], to, False, [])


def test_exports_and_releases_pass_through_a_transaction_pooler(db, pooled_url):
    for _ in range(2):  # the second finds what the first left in the server's session
        db.export("g", "p", to=pooled_url, replace=True)
        db.release_graph("g.edges", 1, name="again", replace=True, from_url=pooled_url)
        cells = {"x": "x_min", "y": "y_min", "person": "leaf_id", "bounds": (0, 0, 1, 1)}
        db.release_points("p.cells", 9, name="again", replace=True, from_url=pooled_url, **cells)
    assert run(pooled_url, "SELECT count(*) FROM pg_prepared_statements") == [(0,)]


def test_sqlite_gets_prefixed_tables(db, tmp_path):
    url = f"sqlite:///{tmp_path}/out.sqlite"
    db.export("g", to=url)
    run(url, "CREATE VIEW v AS SELECT * FROM g_edges")
    edges = give_text_ids(db)
    db.export("g", to=url, replace=True)
    assert run(url, "SELECT * FROM v") == edges


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@/db?host={}",
        "postgresql://ann:hun/te?r2@/db?host={}",
        "postgresql://ann:a@hunter2@/db?host={}",
        "postgresql:///db?host={}&password=a@hunter2",
        "nosuch://ann:hunter2@/db",
    ],
)
def test_credentials_are_never_shown(db, tmp_path, url):
    url = url.format(tmp_path)
    with pytest.raises(DpsqlError) as error:
        db.export("g", to=url)
    assert "hun" not in f"{error.value} {shown(url)}"


def test_a_shorter_name_fits(db, url):
    with pytest.raises(DpsqlError, match="Use a shorter --name"):
        db.release_graph("pairs", 1, name="x" * 64, out=url)
    db.release_graph("pairs", 1, name="x" * 63, out=url)
    assert run(url, f"SELECT count(*) FROM {'x' * 63}.about") == [(1,)]


def test_a_saved_query_sees_each_new_month_of_a_series(db, url):
    db.sql("CREATE TABLE days AS SELECT DATE '2024-01-01' + i::INT AS day FROM range(90) t(i)")
    series = {"name": "portal", "append": True, "time": "day", "every": "month", "protect": "row"}
    for month in (1, 2, 3):
        period = f"2024-0{month}-01", f"2024-0{month + 1}-01"
        db.release_counts("days", 1, period=period, out=url, **series)
        if month == 1:
            run(url, "CREATE VIEW saved AS SELECT period, count FROM portal.counts")
        assert run(url, "SELECT count(DISTINCT period) FROM saved") == [(month,)]
    db.drop("portal")
    with pytest.raises(DpsqlError, match="--replace"):
        db.release_counts("days", 1, period=period, out=url, **series)
