"""What is checked is what is read, and it is read once."""

import json
import os
from contextlib import nullcontext, suppress
from datetime import date
from decimal import Decimal
from itertools import chain
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from dpsql.errors import DpsqlError
from dpsql.sources.inputs import Input, Role
from dpsql.sources.local import find_table
from tests.counts.support import occupied, refused, release

KINDS = {"by": {"kind": ["bus", "tram"]}}


@pytest.fixture
def con(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db.connection.execute("""
        CREATE TABLE trips AS SELECT range AS day, 'bus' AS kind FROM range(9);
        CREATE VIEW recent AS FROM trips WHERE day > (SELECT max(day) - 3 FROM trips);
        CREATE MACRO late(x) AS x > (SELECT max(day) - 3 FROM trips)""")
    return db.connection


def test_a_dataframe_under_a_refused_views_name_is_what_is_read(db, con):
    con.execute("CREATE VIEW outer_view AS FROM recent")
    refused(db, "a subquery", source="outer_view", **KINDS)
    con.register("recent", pd.DataFrame({"day": [1, 2], "kind": "tram"}))
    assert occupied(release(db, source="outer_view", **KINDS)) == {"tram": 2}


def test_a_temporary_macro_under_a_refused_ones_name_is_what_is_read(db, con):
    con.execute("CREATE VIEW v AS FROM trips t WHERE late(t.day)")
    refused(db, "macro late", source="v", **KINDS)
    con.execute("CREATE TEMP MACRO late(x) AS x > 1")
    refused(db, "macro late", source="v", **KINDS)


@pytest.mark.parametrize(
    ("setting", "query"),
    [
        ("SELECT 1", "FROM frame"),
        ("CREATE TEMP TABLE mine AS FROM frame", "FROM mine"),
        ("CREATE TEMP MACRO early(day) AS day < 2", "FROM trips WHERE early(day)"),
        (
            "CREATE SCHEMA s; CREATE TABLE s.few AS FROM frame; SET search_path = 'main,s'",
            "FROM few",
        ),
    ],
)
def test_a_stored_view_may_read_what_only_this_connection_has(db, con, setting, query):
    con.register("frame", pd.DataFrame({"day": [1, 2], "kind": "bus"}))
    con.execute(f"{setting}; CREATE VIEW v AS {query}")
    assert occupied(release(db, source="v", **KINDS)) == {"bus": 2}


def test_a_variable_needs_trust_since_it_may_come_from_the_rows(db, con):
    con.execute("SET VARIABLE most = (SELECT min(day) + 2 FROM trips)")
    con.execute("CREATE VIEW v AS FROM trips WHERE day < getvariable('most')")
    refused(db, "getvariable", source="v", **KINDS)
    assert occupied(release(db, source="v", trust_view=True, **KINDS)) == {"bus": 2}


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize(
    ("link", "files"),
    [
        (os.symlink, "'*.parquet'"),
        (os.link, "read_parquet('*.parquet')"),
        (None, "read_parquet(['*.parquet', 'j*.parquet'])"),
        (None, "read_parquet(['jan.parquet', './jan.parquet'])"),
    ],
)
def test_a_file_that_is_read_twice_is_refused(db, con, link, files, trusted):
    con.execute("COPY trips TO 'jan.parquet'")
    if link:
        link("jan.parquet", "latest.parquet")
    con.execute(f"CREATE VIEW v AS FROM {files}; CREATE VIEW once AS FROM 'j*.parquet'")
    with pytest.raises(DpsqlError, match=r"jan\.parquet twice"):
        release(db, source="v", trust_view=trusted, **KINDS)
    assert db.budget()["spent"] == 0
    assert occupied(release(db, source="once", **KINDS)) == {"bus": 9}


def vet(db, query):
    db.connection.execute(f"CREATE OR REPLACE VIEW v AS {query}")
    find_table(db.connection, "v").vetted()


def write_features(path, *properties):
    point = {"type": "Point", "coordinates": [1, 2]}
    features = [{"type": "Feature", "properties": each, "geometry": point} for each in properties]
    Path(path).write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.mark.parametrize(
    "query",
    [
        "FROM t WHERE COLUMNS(*) IS NOT NULL",
        "SELECT #2 AS k FROM t",
        "FROM t AS renamed(a, b)",
        "WITH c(a, b) AS (FROM t) FROM c",
        "FROM by_position",
        "SELECT * RENAME (kind AS k) FROM t",
        "SELECT hash(t) AS k FROM (SELECT * EXCLUDE (n, kind), 1 AS one FROM t) AS t",
    ],
)
def test_no_view_counts_on_columns_that_one_row_can_add(db, con, query):
    Path("clean.csv").write_text("kind,n,\nbus,1,\n")
    Path("stray.csv").write_text("kind,n,\nbus,1,\nbus,2,note\n")
    for file in ("clean.csv", "stray.csv", write_features("a.geojson", {"kind": "bus", "n": 1})):
        db.load(file, "t", replace=True)
        con.execute("CREATE OR REPLACE VIEW by_position (a, b) AS FROM t")
        vet(db, "SELECT *, lower(kind) AS k FROM t WHERE n > 0")
        with nullcontext() if file == "clean.csv" else pytest.raises(DpsqlError, match="add a col"):
            vet(db, query)


def test_a_features_property_takes_no_name_from_the_others(db, con):
    db.load(write_features("a.geojson", {"mode": "Bus"}), "t")
    vet(db, "SELECT lower(mode) AS mode FROM t WHERE mode <> ''")
    queries = ["SELECT lower(mode) AS kind FROM t WHERE kind = 'bus'", "SELECT *, 1 AS kind FROM t"]
    for query in queries:
        vet(db, query)
    db.load(write_features("a.geojson", {"mode": "Bus"}, {"kind": "x"}), "t", replace=True)
    for query in queries:
        with pytest.raises(DpsqlError, match="the alias kind"):
            vet(db, query)
    with pytest.raises(DpsqlError, match="differ only in case"):
        db.load(write_features("b.geojson", {"Mode": "tram"}, {"mode": "bus"}))


def test_loaded_columns_stay_known_under_another_comment_or_name(db, con):
    Path("a.csv").write_text("stars,lon\n2.5,007\nunrated,east\n")
    db.load("a.csv")
    con.execute("""
        COMMENT ON TABLE a IS 'Ratings'; COMMENT ON COLUMN a.stars IS 'Out of five';
        ALTER TABLE a RENAME lon TO z; ALTER TABLE a RENAME TO t; INSERT INTO t (z) VALUES ('1')""")
    assert con.execute("SELECT stars FROM t WHERE z = '1'").fetchall() == [(None,)]
    for value in ("TRY_CAST(stars AS BIGINT)", "z = '7'"):
        with pytest.raises(DpsqlError, match="loaded as text"):
            vet(db, f"SELECT {value} FROM t")


CSV = "read_csv('a.csv', columns = {'n': 'INT'}, auto_detect = false, header = true"
JSON = "read_json('a.json', columns = {'n': 'INT'}"


@pytest.mark.parametrize(
    ("query", "cause", "better"),
    [
        (f"FROM {CSV}, ignore_errors = true)", "ignore_errors", None),
        (f"FROM {CSV}, quote = '', strict_mode = false)", "strict_mode", None),
        (f"FROM {CSV}, union_by_name = true)", "union_by_name", None),
        ("SELECT try_strptime(kind, ['%H%z', '%H']) FROM trips", "%z", None),
        (f"FROM {CSV}, comment = '#')", "comment", None),
        ("SELECT (n + 1700000000)::DECIMAL(38, 10) FROM a", "DECIMAL", None),
        ('WITH "Été" AS (FROM trips) FROM "été"', "a subquery", None),
        (f"FROM {JSON}, records = true)", "`format`", ", format = 'newline_delimited')"),
        (f"FROM {JSON}, format = 'newline_delimited')", "`records`", ", records = true)"),
        ("FROM read_parquet('[ab].parquet')", "different columns or types", None),
        (
            "FROM read_parquet(['a.parquet', 'k=1/a.parquet'], hive_types_autocast = false)",
            "only some are in folders",
            ", hive_partitioning = false)",
        ),
        ("FROM trips WHERE rowid.mod(2) = 0", "rowid", None),
        ("FROM latest()", "a subquery", None),
        ("FROM a WHERE rated(n)", r"rated\(\) in a way that tells", None),
        pytest.param(f"SELECT {' + '.join(['n'] * 900)} FROM a", "examined", None, id="deep"),
    ],
)
def test_what_lets_one_row_reach_others_is_refused(db, con, query, cause, better):
    Path("a.csv").write_text("n\n1\n")
    Path("a.json").write_text('{"n": 1}\n')
    Path("k=1").mkdir()
    db.load("a.csv")
    con.execute("""
        COPY (SELECT 1 AS n) TO 'a.parquet'; COPY (SELECT 1 AS n) TO 'k=1/a.parquet';
        COPY (SELECT 2.5 AS n) TO 'b.parquet';
        CREATE TEMP MACRO rated(x BIGINT) AS x > 0, (x VARCHAR) AS x SIMILAR TO '[0-9]+';
        CREATE VIEW "été" AS FROM recent;
        CREATE MACRO latest() AS (SELECT max(day) FROM trips);
        CREATE MACRO latest() AS TABLE FROM trips WHERE day = latest()""")
    with pytest.raises(DpsqlError, match=cause):
        vet(db, query)
    if better:
        vet(db, query.removesuffix(")") + better)


@pytest.mark.parametrize("name", ["file:{}/*.parquet", "file://localhost{}/*.parquet"])
def test_no_spelling_of_a_path_hides_a_link(db, con, tmp_path, name):
    con.execute("COPY trips TO 'jan.parquet'")
    Path("latest.parquet").symlink_to("jan.parquet")
    with pytest.raises(DpsqlError, match=r"twice|plain path"):
        vet(db, f"FROM read_parquet('{name.format(tmp_path)}')")


def test_a_seed_does_not_tie_a_rows_draw_to_its_position(db, con):
    con.execute(
        "CREATE TEMP VIEW v AS SELECT if(random() < 0.5, 'bus', 'tram') AS kind FROM range(9999)"
    )
    counts = set()
    for _ in range(5):
        con.execute("SELECT setseed(0.42)")
        counts.add(occupied(release(db, source="v", **KINDS))["bus"])
    assert len(counts) > 1


@pytest.mark.skipif(duckdb.__version__ < "2", reason="DuckDB 1.5 has no nested schemas")
def test_a_nested_schema_cannot_pass_for_another(db, con):
    con.execute("""
        CREATE SCHEMA a; CREATE SCHEMA a.s; CREATE SCHEMA s;
        CREATE VIEW a.s.recent AS FROM trips; CREATE VIEW s.c AS FROM recent""")
    with pytest.raises(DpsqlError, match="nested schema"):
        vet(db, "FROM s.c")


def test_one_rows_time_zone_does_not_carry_over(db, con):
    con.execute("""
        SET GLOBAL TimeZone = 'UTC';
        CREATE TABLE t AS SELECT '2024-01-01 12:00:00' || if(range = 0, ' EST', '') AS at
        FROM range(9);
        CREATE VIEW v AS SELECT hour(TRY_CAST("at" AS TIMESTAMPTZ)) AS k FROM t""")
    if duckdb.__version__ < "2":
        refused(db, "only from DuckDB 2", source="v", by={"k": [12]})
    else:
        assert occupied(release(db, source="v", by={"k": [12]})) == {12: 8}


def test_a_tables_statistics_do_not_decide_a_filter(db, con):
    con.execute("""
        CREATE TABLE t AS SELECT DATE 'infinity' AS day, 'bus' AS kind FROM range(9);
        CREATE VIEW v AS FROM t WHERE month(day) IS NULL""")
    assert occupied(release(db, source="v", **KINDS)) == {"bus": 9}


def test_a_value_that_a_view_fails_on_costs_nothing(db, con):
    con.execute("CREATE VIEW v AS FROM trips WHERE if(day = 7, 'x', '1')::INT = 1")
    refused(db, "Reading the source failed", source="v", **KINDS)


def test_a_view_that_samples_is_released_as_it_was_checked(db, con):
    con.execute("""
        CREATE VIEW v AS SELECT if(if(day = 7, 'x', '1')::INT = 1, kind, '') AS kind
        FROM trips WHERE random() < 0.5""")
    made = 0
    for number in range(8):
        with suppress(DpsqlError):
            db.release_counts("v", 1, protect="row", name=f"r{number}", **KINDS)
            made += 1
    assert db.budget()["spent"] == made


def test_no_other_row_decides_how_text_is_matched(db, con):
    con.execute("""
        CREATE TABLE t AS SELECT 'Istanbul' AS city, 'bus' AS kind FROM range(9);
        CREATE VIEW v AS FROM t WHERE city ILIKE '%İstanbul%'""")
    before = occupied(release(db, source="v", **KINDS))
    con.execute("INSERT INTO t VALUES ('Muğla', 'bus')")
    assert occupied(release(db, source="v", **KINDS)) == before


def test_decimals_take_no_scale_from_other_rows_by_way_of_arrow(db, con):
    kinds = pd.Series(["bus"] * 2, dtype=pd.ArrowDtype(pa.string()))
    con.register("frame", pd.DataFrame({"x": [Decimal("2.5"), Decimal("2.45")], "kind": kinds}))
    con.execute("CREATE VIEW v AS FROM frame WHERE x::VARCHAR = '2.5'")
    refused(db, "`load` the data", source="v", **KINDS)


def test_python_objects_are_not_rounded_to_fit_a_sample(db, con):
    frame = pd.DataFrame({"fare": [Decimal("2.5"), Decimal("2.45")] * 2500, "kind": "bus"})
    con.register("frame", frame)
    refused(db, "`load` the DataFrame", source="frame", **KINDS)
    db.load(frame, "fares")
    assert set(con.execute("SELECT fare FROM fares").fetchall()) == {("2.5",), ("2.45",)}


def test_a_stream_that_can_be_read_only_once_is_refused(db, con):
    rows = pa.table({"kind": ["bus"] * 9})
    con.register("stream", rows.to_reader())
    refused(db, "only once", source="stream", **KINDS)
    db.load(rows.to_reader(), "loaded")
    assert occupied(release(db, source="loaded", **KINDS)) == {"bus": 9}


@pytest.mark.parametrize("values", [[7, 10], [date(2020, 1, 1)], [True], [{"a": 1}]])
def test_python_objects_take_no_type_from_other_rows(db, con, values):
    con.register("frame", pd.DataFrame({"x": pd.Series(values, dtype=object), "kind": "bus"}))
    con.execute("SET pandas_analyze_sample = 77")
    refused(db, "`load` the DataFrame", source="frame", **KINDS)
    assert con.execute("SELECT current_setting('pandas_analyze_sample')").fetchall() == [(77,)]
    con.register("frame", pd.DataFrame({"x": [*values, "unknown"], "kind": "bus"}))
    assert occupied(release(db, source="frame", **KINDS)) == {"bus": len(values) + 1}


LAST = "(SELECT max(day) FROM trips)"


@pytest.mark.parametrize(
    ("macro", "value", "cause"),
    [
        (f'"current_date"() AS {LAST}', "current_date", "replaces a built-in"),
        (f"get_current_timestamp() AS {LAST}", "current_timestamp", "replaces a built-in"),
        ("unlist(x) AS x", "unlist([kind, kind])", "unlist"),
        ("formats() AS ['%H%z', '%H']", "try_strptime(kind, formats())", "%z"),
        ("parsed(x, f) AS try_strptime(x, f)", "parsed(kind, ['%H%z', '%H'])", "%z"),
        ("unused() AS 1", "json_serialize_plan('FROM trips')", "json_serialize_plan"),
    ],
)
def test_a_call_is_judged_by_what_duckdb_runs(db, con, macro, value, cause):
    con.execute(f"CREATE MACRO {macro}")
    with pytest.raises(DpsqlError, match=cause):
        vet(db, f"SELECT {value} AS k FROM trips")


def test_a_stored_view_cannot_lend_its_schema_to_a_temporary_one(db, con):
    con.execute("""
        CREATE SCHEMA s; CREATE VIEW s.trips AS FROM memory.main.trips LIMIT 3;
        CREATE TEMP VIEW mine AS FROM trips; CREATE VIEW s.stored AS FROM mine""")
    with pytest.raises(DpsqlError, match="temporary view mine"):
        vet(db, "FROM s.stored")


@pytest.mark.parametrize(
    "macro",
    [
        "struct_pack(x) AS x",
        "Contains(a, b) AS false",
        "lower(x) AS 1",
        "list_value(x) AS 1",
        "s.floor(x) AS 1",
        "duckdb_functions() AS TABLE SELECT 1",
    ],
)
def test_a_macro_may_not_replace_a_built_in_function(db, con, macro):
    con.execute(f"CREATE SCHEMA s; CREATE MACRO {macro}; CREATE MACRO abs() AS TABLE SELECT 1")
    with pytest.raises(DpsqlError, match="replaces a built-in") as refusal:
        release(db, source="trips", **KINDS)
    con.execute(str(refusal.value).partition("run: ")[2])
    assert db.budget()["spent"] == 0
    assert occupied(release(db, source="trips", **KINDS)) == {"bus": 9}


@pytest.mark.parametrize(
    ("columns", "passes"),
    [
        ("a BIGINT DEFAULT nextval('q')::BIGINT, b BIGINT AS (nextval('q'))", False),
        ('a BIGINT, b AS (rowid_of(a)), "DEFAULT(CAST(rowid_of(a) AS BIGINT))" INT', False),
        ("a INT DEFAULT nextval('q')::INT, b AS (a + 1)", True),
    ],
)
def test_a_default_does_not_hide_a_generated_column(con, columns, passes):
    con.execute("CREATE SEQUENCE q; CREATE MACRO rowid_of(x) AS x + nextval('q')")
    con.execute(f"CREATE TABLE t ({columns})")
    with nullcontext() if passes else pytest.raises(DpsqlError, match="generated column of t"):
        find_table(con, "t").vetted()


@pytest.fixture
def loaded(db, con):
    Path("a.csv").write_text("n,y,word\n1,2,x\n")
    db.load("a.csv")
    con.execute("""
        CREATE MACRO gap(c) AS nullif(c, 1);
        CREATE MACRO halved(x, c) AS coalesce(x + nullif(c, 1), 7) // 2;
        CREATE MACRO by_default(x, c := 1) AS halved(x, c);
        CREATE MACRO dotted(x, y) AS coalesce(x + nullif(y.abs(), 1), 7) // 2;
        CREATE MACRO halves(c) AS TABLE SELECT halved(n, c) FROM a;
        CREATE SCHEMA s; CREATE MACRO s.gap(c) AS c; CREATE MACRO s.twice(x) AS x * 2;
        CREATE VIEW s.a AS SELECT n, y AS c FROM main.a;
        CREATE VIEW s.fine AS SELECT twice(c) FROM a;
        CREATE VIEW s.hides AS SELECT coalesce(c + NULL, 7) // 2 FROM a""")
    return db


HALF = "coalesce(n + {}, 7) // 2"


@pytest.mark.parametrize(
    "query",
    [
        *(
            f"SELECT {HALF.format(null)} FROM a"
            for null in [
                "TRY_CAST('a' AS INT)",
                "CASE WHEN y > 0 THEN NULL END",
                "[][y]",
                "error(word)",
                "json_transform(word || '', '\"NULL\"')",
                "list_transform([1], lambda i: nullif(i, 1))[1]",
            ]
        ),
        f"SELECT {HALF.format('gap')} FROM (SELECT n, NULL AS gap FROM a)",
        f"SELECT {HALF.format('gap')} FROM (SELECT n, NULL FROM a) AS renamed(n, gap)",
        f"WITH c(n, gap) AS (SELECT n, NULL FROM a) FROM c WHERE {HALF.format('gap')} = 3",
        f"WITH c AS (SELECT * REPLACE ({HALF.format('NULL')} AS y) FROM a) FROM c",
        f"SELECT 1 AS one, {HALF.format('nullif(one, 1)')} FROM a",
        f"SELECT list_transform([1], lambda i: {HALF.format('[][i]')}) FROM a",
        "SELECT [n + [][y], 7][2] // 2 FROM a",
        "SELECT halved(n, 1) FROM a",
        "SELECT halved(c := 1, x := n) FROM a",
        "FROM halves(1)",
        "FROM s.hides",
    ],
)
def test_a_null_does_not_hide_a_loaded_columns_type(loaded, query):
    with pytest.raises(DpsqlError, match="always NULL"):
        vet(loaded, query)


@pytest.mark.parametrize("value", ["by_default(n)", "dotted(n, 1)", HALF.format("gap(1)")])
def test_a_macro_that_cannot_be_expanded_is_refused_over_a_loaded_table(loaded, value):
    with pytest.raises(DpsqlError, match="cannot be expanded"):
        vet(loaded, f"SELECT {value} FROM a")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 2 AS rate, y * rate, NULL AS note, NULL::INT AS unknown FROM a",
        "SELECT CASE WHEN n > 0 THEN n END, nullif(n, 0), coalesce(n * 2, 0) + 1 FROM a",
        "SELECT word.lower(), word[2:], split_part(word, '-', 1), concat(word, NULL) FROM a",
        "SELECT COLUMNS(lambda c: c LIKE 'n%') + 1, coalesce(*COLUMNS('n|y')) FROM a",
        "SELECT [i + 1 FOR i IN [1, 2] IF i > 1], (word || '') -> 'k' FROM a ORDER BY ALL",
        "SELECT nullif(n = 1, false), by_default(n / 1, c := 2), current_date - 1 FROM a",
        "WITH a AS (FROM a WHERE n > 0), b AS (FROM a) SELECT n + 1 FROM (FROM b)",
        "FROM s.fine",
    ],
)
def test_what_hides_no_column_passes(loaded, con, query):
    vet(loaded, query)


@pytest.mark.parametrize("name", ["s.fine", "s.hides", "far.s.v"])
def test_the_check_leaves_the_search_path_as_it_was(loaded, con, name):
    con.execute(f"""
        ATTACH ':memory:' AS far; CREATE SCHEMA far.s; CREATE VIEW far.s.v AS FROM memory.main.a;
        USE s; CREATE TEMP VIEW v AS FROM {name}""")
    asked = "SELECT current_database(), current_schemas(true)"
    before = con.execute(asked).fetchall()
    assert bool(find_table(con, "v").lineage().doubt) == (name == "s.hides")
    assert con.execute(asked).fetchall() == before


@pytest.mark.parametrize(
    "source",
    [
        "VIEW v AS FROM t",
        "TEMP VIEW v AS FROM t",
        "TEMP TABLE v AS FROM t",
        "VIEW v AS FROM t WHERE random() < 2",
        "VIEW v AS SELECT who COLLATE nocase.noaccent AS who, kind FROM frame",
    ],
)
def test_a_copy_keeps_the_collation_that_joins_a_persons_spellings(db, con, source):
    con.register("frame", pd.DataFrame({"who": ["zoe", "Zoe", "ZOË"], "kind": "bus"}))
    con.execute(f"""
        CREATE TABLE t (who VARCHAR COLLATE nocase.noaccent, kind VARCHAR);
        INSERT INTO t FROM frame; CREATE {source}""")
    assert occupied(release(db, source="v", person="who", count="people", **KINDS)) == {"bus": 1}
    ends = {"src": Input("who", Role.NODE), "dst": Input("kind", Role.NODE)}
    with find_table(con, "v").vetted().reading(ends).snapshot() as snapshot:
        assert len(snapshot.fetch(f"SELECT src FROM {snapshot.rows} GROUP BY src")["src"]) == 1


def test_a_copy_cannot_lose_a_collation_within_an_id(db, con):
    con.execute("""
        CREATE TABLE t (who VARCHAR COLLATE nocase, kind VARCHAR);
        INSERT INTO t VALUES ('zoe', 'bus'), ('Zoe', 'bus');
        CREATE TEMP VIEW v AS SELECT {'name': who} AS id,
            {'name': decode(encode(lower(who)))} AS plain, kind FROM t""")
    refused(db, "a copy would lose", source="v", person="id", **KINDS)
    people = release(db, source="v", person="plain", count="people", **KINDS)
    assert occupied(people) == {"bus": 1}


@pytest.mark.parametrize("test", ["enum_code(kind) = 0", "kind = enum_first(kind)"])
def test_a_view_cannot_read_an_enums_labels(db, con, test):
    """One row of a new category would move every other row's code."""
    con.register("frame", pd.DataFrame({"kind": pd.Categorical(["bus", "car"])}))
    con.execute(f"CREATE TEMP VIEW v AS FROM frame WHERE {test}")
    refused(db, "enum_", source="v", **KINDS)


@pytest.mark.parametrize("loads", [False, True])
@pytest.mark.parametrize(
    "test",
    [
        "hash(rider) % 3 = 0",
        "rider.hash() % 3 = 0",
        "hash([rider], kind::VARCHAR) % 3 = 0",
        "hash(*COLUMNS(*)) % 3 = 0",
        "sampled(rider)",
        "typeof(rider) LIKE '%ann%'",
        "cast_to_type('bo', rider) = rider",
        "list_resize([rider], 2, 'bo')[2] = rider",
        "list_distinct([rider, rider])[1] = 'bo'",
    ],
)
def test_a_new_label_does_not_change_who_is_sampled(db, con, test, loads):
    con.execute("CREATE MACRO sampled(x) AS hash(x) % 3 = 0")
    frame = pd.DataFrame({"rider": pd.Categorical(["bo", "cy"]), "kind": "bus"})
    db.load(frame, "frame") if loads else con.register("frame", frame)
    with pytest.raises(DpsqlError, match="an ENUM's labels"):
        vet(db, f"FROM frame WHERE {test}")
    with pytest.raises(DpsqlError, match="an ENUM's labels"):
        db.release_query("SELECT count(*) FROM v WHERE kind = 'bus'", 1, person="rider")
    vet(db, "FROM frame WHERE hash(rider::VARCHAR, kind::TEXT, 7) % 3 = 0")
    vet(db, "FROM trips WHERE hash(day) % 3 = 0")


@pytest.mark.parametrize("target", ["seen", "main.SEEN", "seen[]", "STRUCT(x seen)", "several"])
def test_a_view_cannot_cast_to_labels_that_rows_gave(db, con, target):
    con.execute("""
        CREATE TABLE t AS SELECT 'east' AS a, 'north' AS b;
        CREATE TYPE seen AS ENUM (SELECT DISTINCT a FROM t);
        CREATE TYPE several AS seen[];
        CREATE TYPE words AS VARCHAR[]""")
    with pytest.raises(DpsqlError, match="labels may come from the rows"):
        vet(db, f"FROM t WHERE TRY_CAST(b AS {target}) IS NULL")
    vet(db, "FROM t WHERE TRY_CAST(b AS ENUM('seen')) IS NULL AND TRY_CAST(b AS words) IS NULL")


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_csv('t.csv', auto_detect = false, columns = {{'seen': '{}'}})",
        "FROM read_parquet('b=east/t.parquet', hive_types = {{'b': '{}'}})",
        """SELECT from_json(a, '{{"s": "{}"}}') AS x FROM t""",
    ],
)
def test_a_type_that_is_given_as_text_takes_no_labels_from_rows(db, con, query):
    Path("b=east").mkdir()
    con.execute("""
        CREATE TABLE t AS SELECT 'east' AS a;
        CREATE TYPE seen AS ENUM (SELECT a FROM t);
        COPY t TO 't.csv' (HEADER false);
        COPY t TO 'b=east/t.parquet'""")
    with pytest.raises(DpsqlError, match="labels may come from the rows"):
        vet(db, query.format("SEEN"))
    vet(db, query.format("VARCHAR"))


@pytest.mark.parametrize(("option", "separator"), [("", ","), (", sep = '\\t'", "\t")])
def test_stray_quotes_take_no_rows_from_a_reader(db, con, option, separator):
    types = "{'kind': 'VARCHAR', 'note': 'VARCHAR'}"
    query = f"FROM read_csv('t.csv', auto_detect = false, header = true, columns = {types}{option}"
    Path("t.csv").write_text('kind,note\ntram,"two\nlines"\nbus,12"\n'.replace(",", separator))
    vet(db, f"{query})")
    Path("t.csv").write_text('kind,note\ntram,"big\nbus,x\nbus,12"\n'.replace(",", separator))
    with pytest.raises(DpsqlError, match="could be several rows"):
        vet(db, f"{query})")
    vet(db, f"{query}, quote = '')")
    assert occupied(release(db, source="v", **KINDS)) == {"bus": 2, "tram": 1}


@pytest.mark.parametrize(
    "query", ["FROM t JOIN stops USING (stop)", "SELECT stops.kind FROM t NATURAL JOIN stops"]
)
def test_a_features_property_takes_no_name_from_a_public_table(db, con, query):
    db.load(write_features("a.geojson", {"stop": "a"}), "t")
    con.execute("CREATE TABLE stops AS SELECT 'a' AS stop, 'bus' AS kind")
    con.execute(f"CREATE VIEW v AS {query}")
    refused(db, "a row can add a column", source="v", public=["stops"], **KINDS)
    named = "SELECT kind FROM t JOIN stops USING (stop)"
    con.execute(f"CREATE OR REPLACE VIEW v AS {named}")
    assert occupied(release(db, source="v", public=["stops"], **KINDS)) == {"bus": 1}
    counted = "SELECT count(*) FROM t JOIN stops USING (stop)"
    db.release_query(counted, 1, protect="row", public=["stops"], name="counted")


def test_a_features_property_takes_no_name_from_a_function(db, con):
    def passes(call, *arguments):
        with suppress(duckdb.Error, DpsqlError):
            call(*arguments)
            return True
        return False

    keywords = con.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    functions = con.sql("SELECT DISTINCT function_name FROM duckdb_functions()").fetchall()
    names = {*chain(*keywords, *functions), "localtime", "localtimestamp", "current_time"}
    bare = [name for name in sorted(names) if passes(con.sql, f'SELECT "{name}"')]
    assert "user" in bare
    for name in bare:
        accepted = []
        for extra in ([], [{name: "x"}]):
            db.load(write_features("a.geojson", {"kind": "bus"}, *extra), "t", replace=True)
            accepted.append(passes(vet, db, f'FROM t WHERE "{name}" IS NULL'))
        assert sum(accepted) == 1, name


@pytest.mark.parametrize(
    ("query", "added"),
    [
        ("SELECT kind FROM (SELECT *, upper(kind) AS kind FROM t) WHERE kind_1 = 'BUS'", "kind_1"),
        ("SELECT *, upper(kind) AS kind FROM t", "kind_1"),
        ("SELECT *, upper(kind) FROM t", "upper(kind)"),
        ("SELECT z FROM (SELECT *, list_transform(['a'], lambda z: z)[1] z FROM t)", "z"),
        ("SELECT x.z FROM (SELECT *, {'z': 1} x FROM t) x", "z"),
    ],
)
def test_a_features_property_takes_no_name_that_duckdb_made(db, con, query, added):
    accepted = 0
    for extra in ([], [{added: "x"}]):
        db.load(write_features("a.geojson", {"kind": "bus"}, *extra), "t", replace=True)
        vet(db, "SELECT *, upper(kind) AS big, nullif(kind, '') AS known FROM t WHERE big > 'A'")
        with suppress(DpsqlError):
            vet(db, query)
            accepted += 1
    assert accepted < 2


def test_a_column_with_no_heading_takes_no_alias(db, con):
    Path("t.csv").write_text("kind,n,\nbus,1,\ntram,1,x\n")
    db.load("t.csv", "t")
    with pytest.raises(DpsqlError, match="the alias column3"):
        vet(db, "SELECT kind, 'c' AS column3 FROM t WHERE column3 = 'c'")


def test_a_default_collation_does_not_hide_the_ordering_of_text(db, con):
    Path("t.csv").write_text("kind,m\nbus,10\ntram,unrated\n")
    db.load("t.csv", "t")
    con.execute("SET default_collation = 'nocase'; CREATE TEMP VIEW v AS FROM t WHERE m >= '6'")
    refused(db, "a default collation", source="v", **KINDS)


def test_a_typed_parameter_brings_in_no_labels_that_rows_gave(db, con):
    con.execute("CREATE TYPE seen AS ENUM (SELECT DISTINCT kind FROM trips)")
    con.execute("CREATE MACRO same(x seen) AS x")
    with pytest.raises(DpsqlError, match="labels may come from the rows"):
        vet(db, "FROM trips WHERE cast_to_type('bus', same(NULL)) IS NULL")


def test_a_missing_value_does_not_respell_loaded_booleans(db, con):
    for values in ([True], [True, None]):
        db.load(pd.DataFrame({"b": values}), "t", replace=True)
        assert con.sql("SELECT b::VARCHAR FROM t LIMIT 1").fetchall() == [("true",)]


def test_an_alias_on_a_star_hides_no_column(db, con):
    db.load(pd.DataFrame({"n": [7, None]}), "widened")
    db.load(pd.DataFrame({"e": pd.Categorical(["b"])}), "labelled")
    db.load(write_features("a.geojson", {"kind": "bus"}), "features")
    for table in ("widened", "labelled", "features"):
        with pytest.raises(DpsqlError, match="a list of column names"):
            vet(db, f"SELECT z IS NULL AS k FROM (SELECT * AS z FROM {table})")


def test_no_other_type_or_spelling_hides_labels_that_rows_gave(db, con):
    con.execute("CREATE TYPE seen AS ENUM (SELECT DISTINCT kind FROM trips)")
    tests = [r"""from_json(to_json(kind), '"\u0073een"')"""]
    with suppress(duckdb.Error):  # DuckDB 1.5 has no tuples.
        con.execute("CREATE TYPE one AS TUPLE(seen)")
        tests.append("TRY_CAST(row(kind) AS one)[1]")
    for test in tests:
        with pytest.raises(DpsqlError, match="labels may come from the rows"):
            vet(db, f"FROM trips WHERE {test} IS NULL")


def test_a_reader_of_json_lines_may_not_guess_their_layout(db, con):
    Path("n.json").write_text('["a", "b"]\n')
    vet(db, "FROM read_ndjson_objects('n.json')")
    with pytest.raises(DpsqlError, match="unless it is given `format`"):
        vet(db, "FROM read_ndjson_objects('n.json', format = 'auto')")


def test_a_plan_that_cannot_be_parsed_is_refused(db, con):
    Path("t.csv").write_text("kind,n\nbus,1\n")
    db.load("t.csv", "t")
    with pytest.raises(DpsqlError):
        vet(db, "SELECT n + 1::BIGNUM AS k FROM t")


@pytest.mark.skipif(duckdb.__version__ < "2", reason="DuckDB 1.5 may not use TRY() at all")
def test_try_takes_only_listed_functions_with_written_units(db, con):
    con.execute("CREATE TABLE t AS SELECT 0 AS n, 'infinity'::TIMESTAMPTZ AS ts, '7' AS s")
    unit = "CASE WHEN n = 0 THEN 'bad' ELSE 'day' END"
    for tried in (f"date_trunc({unit}, ts)", f"strftime(ts, {unit})", f"ts.strftime({unit})", "k"):
        aliased = unit if tried == "k" else "'day'"
        with pytest.raises(DpsqlError, match="many rows at once"):
            vet(db, f"SELECT datetrunc({aliased}, ts) AS k, TRY({tried}) FROM t")
    vet(db, "SELECT TRY(ln(trim(s)::INT + n)), TRY(date_trunc('day', ts)), nullif(s, '') FROM t")


def test_a_public_tables_generated_columns_are_checked(db, con):
    con.execute("""
        CREATE SEQUENCE turn;
        CREATE TABLE stops (day BIGINT, arm AS (nextval('turn') % 2));
        CREATE VIEW v AS SELECT kind FROM trips JOIN stops USING (day) WHERE arm = 0""")
    refused(db, "a generated column of stops uses nextval", source="v", public=["stops"], **KINDS)


@pytest.mark.parametrize(
    ("joined", "says"),
    [
        ("t JOIN p ON n = coalesce(x + NULL, 7) // 2 * id", "always NULL"),
        ("t LEFT JOIN p ON n = id AND hash(x) > 0", "gives it to hash|ON and only"),
        ("p JOIN t ON n = id AND (hash(x) > 0 OR n > 1)", "gives it to hash|ON and only"),
    ],
)
def test_a_joins_condition_hides_no_loaded_column(db, con, joined, says):
    Path("t.csv").write_text("id,x\n1,2\n")
    db.load("t.csv", "t")
    con.execute("CREATE TABLE p AS SELECT 1 AS n, 'bus' AS kind")
    con.execute(f"CREATE VIEW v AS SELECT kind FROM {joined}")
    refused(db, says, source="v", public=["p"], **KINDS)
    con.execute("CREATE OR REPLACE VIEW v AS SELECT 'bus' AS kind FROM t SEMI JOIN p ON n = id + 0")
    assert occupied(release(db, source="v", public=["p"], **KINDS)) == {"bus": 1}


@pytest.mark.parametrize(
    "query",
    [
        "SELECT user.upper() AS k FROM t",
        "SELECT s.to_json() AS k FROM (SELECT * EXCLUDE (kind) FROM t) s",
        "SELECT to_json(unnamed_subquery) AS k FROM (SELECT * EXCLUDE (kind) FROM t)",
    ],
)
def test_no_spelling_hides_a_name_that_a_new_column_would_change(db, con, query):
    db.load(write_features("a.geojson", {"kind": "bus"}), "t")
    vet(db, "SELECT kind.upper() AS k FROM t")
    with pytest.raises(DpsqlError, match="a row can add a column"):
        vet(db, query)


def test_a_table_macro_hides_nothing_behind_a_shared_name(db, con):
    con.execute("""
        CREATE SCHEMA s; CREATE MACRO m() AS TABLE FROM trips;
        CREATE MACRO s.m() AS TABLE WITH trips AS (FROM main.recent) FROM main.m();
        CREATE TABLE t AS SELECT 'a'::ENUM('a') AS e;
        CREATE MACRO lower(p) AS TABLE SELECT hash(p) FROM t""")
    for query, says in (("FROM s.m()", "macro that calls it"), ("FROM lower(e)", "ENUM's labels")):
        with pytest.raises(DpsqlError, match=says):
            vet(db, query)


def test_a_reader_takes_only_files_that_are_written_out(db, con):
    con.execute("""
        COPY trips TO 'a.parquet'; CREATE SCHEMA s; CREATE MACRO files() AS ['a.parquet'];
        CREATE MACRO s.files() AS ['a.parquet', 'a.parquet'];
        CREATE VIEW s.twice AS FROM read_parquet(files())""")
    queries = ["FROM s.twice"]
    with suppress(duckdb.Error):  # Only DuckDB 2 takes a file as a struct.
        query = "FROM read_parquet(['a.parquet'::VARIANT, {filename: 'a.parquet'}::VARIANT])"
        con.execute(query)
        queries.append(query)
    for query in queries:
        with pytest.raises(DpsqlError, match=r"not named by constants|a\.parquet twice"):
            vet(db, query)


def test_a_users_type_does_not_pass_for_a_harmless_cast(db, con):
    db.load(pd.DataFrame({"x": [7, None]}), "t")
    con.execute('CREATE SCHEMA s; CREATE TYPE s."double" AS VARCHAR')
    with pytest.raises(DpsqlError, match="a built-in type's name"):
        vet(db, 'SELECT x::s."double" AS kind FROM t')


def hours(*more):
    return pd.DataFrame({"hour": pd.Categorical([1, 3, *more], range(24)), "kind": "bus"})


@pytest.mark.parametrize(
    "query",
    [
        "FROM frame WHERE hour // 12 = 0",
        "FROM frame WHERE hour::VARCHAR IN ('1', '3')",
        "FROM frame WHERE CASE WHEN true THEN hour END // 12 = 0",
        "FROM (SELECT hour AS h, kind FROM frame) WHERE h // 12 = 0",
        "FROM (SELECT * REPLACE (hour // 12 AS hour) FROM frame) WHERE hour = 0",
        "FROM frame WHERE hour > '2.5'",
        "FROM (SELECT *, '2.5' AS limit_text FROM frame) WHERE hour = limit_text",
        "FROM (SELECT *, hour FROM frame) WHERE hour_1 // 12 = 0",
        "FROM halves(hour)",
        "FROM frame f(h, kind) WHERE h // 12 = 0",
        "FROM frame WHERE frame::VARCHAR NOT LIKE '%.0%'",
    ],
)
def test_a_missing_value_makes_no_fractions_of_other_rows(db, con, query):
    con.register("frame", hours())
    con.execute("CREATE MACRO halves(x) AS TABLE SELECT x // 12 AS half FROM frame")
    vet(db, query)
    con.register("frame", hours(None))
    with pytest.raises(DpsqlError, match="turned into fractions"):
        vet(db, query)
    vet(db, "FROM frame WHERE hour > 2 AND hour IN (3, 4) OR hour IS NULL OR hour::DOUBLE / 2 > 1")
    db.release_query("SELECT avg(hour) FROM frame WHERE hour > 0", 1, protect="row")
    con.register("frame", hours(None).astype({"hour": "Int64"}))
    vet(db, query)


def test_a_dictionary_in_a_list_of_fixed_size_is_not_read_as_numbers(db, con):
    kinds = pa.array(["tram", "bus"]).dictionary_encode()
    table = pa.table({"x": pa.FixedSizeListArray.from_arrays(kinds, 1)})
    con.register("lists", table)
    with pytest.raises(DpsqlError, match="may be a dictionary's"):
        vet(db, "SELECT x[1] AS kind FROM lists")
    with pytest.raises(DpsqlError, match="list of fixed size"):
        db.load(table, "t")


def test_a_missing_category_cannot_round_the_long_ids_of_other_rows(db, con):
    ids = pd.CategoricalDtype([2**60, 2**60 + 1])
    con.register("frame", pd.DataFrame({"who": pd.Categorical.from_codes([0, 1], dtype=ids)}))
    vet(db, "SELECT who FROM frame")
    con.register("frame", pd.DataFrame({"who": pd.Categorical.from_codes([0, 1, -1], dtype=ids)}))
    with pytest.raises(DpsqlError, match="dtype Int64"):
        vet(db, "SELECT who FROM frame")
    with pytest.raises(DpsqlError, match="dtype Int64"):
        db.release_counts("frame", 1, protect="row", by={"who": list(ids.categories)})


def test_a_fraction_cannot_round_the_long_integers_of_a_coordinate(db, tmp_path):
    query = "SELECT kind FROM t WHERE x::BIGINT // 1 = 9007199254740993"
    (tmp_path / "t.csv").write_text("x,kind\n9007199254740993,bus\n0.5,bus\n")
    db.load(tmp_path / "t.csv", "t")
    with pytest.raises(DpsqlError, match="may have been rounded"):
        vet(db, query)
    (tmp_path / "t.csv").write_text("x,kind\n12,bus\n0.5,bus\n")
    db.load(tmp_path / "t.csv", "t", replace=True)
    vet(db, query)


def test_a_loaded_frames_missing_value_makes_no_fractions_of_other_rows(db):
    db.load(pd.DataFrame({"months": [13, None]}), "t")
    with pytest.raises(DpsqlError, match="turned into fractions"):
        vet(db, "SELECT months // 12 AS years FROM t")
    vet(db, "SELECT floor(months::DOUBLE / 12) AS years FROM t WHERE months BETWEEN -1 AND 20.5")


def test_missing_values_in_other_columns_do_not_stop_a_query(db):
    db.load(pd.DataFrame({"line": "a", "delay": [13, None], "km": [2.0, 3.0]}), "t")
    db.connection.execute("CREATE TABLE lines AS SELECT 'a' AS line, 'Bus' AS kind")
    query = """SELECT lower(l.kind), avg(t.delay), sum(t.km * 2)
        FROM t JOIN lines l ON t.line = l.line WHERE t.delay > 0 GROUP BY ALL"""
    assert db.release_query(query, 1, protect="row", public=["lines"]).tables


def test_a_join_cannot_use_a_rows_position(db, con):
    con.execute("""
        CREATE TABLE arms AS SELECT range AS rowid, range % 2 AS arm FROM range(9);
        CREATE VIEW v AS SELECT kind FROM trips JOIN arms USING (rowid) WHERE arm = 0""")
    refused(db, "uses rowid", source="v", public=["arms"], **KINDS)


@pytest.mark.parametrize("labels", [[2**60 + 1, 3], [True, False], [Decimal("2.5"), date.min]])
def test_a_missing_value_does_not_respell_loaded_categories(db, con, labels):
    loaded = []
    for values in (labels, [*labels, None]):
        db.load(pd.DataFrame({"x": pd.Categorical(values, labels)}), "t", replace=True)
        loaded.append(con.sql("SELECT x::VARCHAR FROM t WHERE x IS NOT NULL").fetchall())
    assert loaded[0] == loaded[1]


@pytest.mark.parametrize("header", ["", ", header = false", ", header = 'false'"])
def test_a_new_first_line_does_not_expose_a_byte_order_mark(db, con, header):
    query = f"FROM read_csv('t.csv', auto_detect = false, columns = {{'kind': 'VARCHAR'}}{header})"
    Path("t.csv").write_bytes(b"\xef\xbb\xbfbus\n")
    vet(db, query)
    Path("t.csv").write_bytes(b"tram\n\xef\xbb\xbfbus\n")
    with pytest.raises(DpsqlError, match="byte order mark"):
        vet(db, query)
    db.load("t.csv", "t", format="csv-no-header")
    assert con.sql("FROM t").fetchall() == [("tram",), ("bus",)]


def test_a_bad_byte_in_an_unused_column_does_not_hide_stray_quotes(db, con):
    types = "{'name': 'VARCHAR', 'kind': 'VARCHAR'}"
    query = f"SELECT kind FROM read_csv('t.csv', auto_detect = false, columns = {types})"
    Path("t.csv").write_bytes(b'Jos\xe9,"x\nAl,bus\nBo,bus\nCy,5"\nDi,tram\n')
    with pytest.raises(DpsqlError, match="cannot all be read"):
        vet(db, query)


def routes(labels):
    ends = {"a": ["north", "east"], "b": ["east", "north"]}
    columns = {name: pd.Categorical(each, categories=labels) for name, each in ends.items()}
    return pd.DataFrame({**columns, "started": 1, "ended": 2, "kind": "bus"})


@pytest.mark.parametrize("loads", [False, True])
@pytest.mark.parametrize(
    "query",
    [
        "FROM frame WHERE a < b",
        "FROM frame WHERE a NOT BETWEEN b AND b",
        "FROM frame WHERE least(a, b) = 'east'",
        "FROM frame WHERE a.greatest(b) = 'east'",
        "FROM frame WHERE least(*COLUMNS('^[ab]$')) = 'east'",
        "FROM frame WHERE list_sort([a, b])[1] = 'east'",
        "FROM frame WHERE list_min([a, b]) = 'east'",
        "FROM frame WHERE precedes(a, b)",
        "FROM frame WHERE list_reduce([a, b], lambda started, ended: least(started, ended)) = a",
        "FROM (SELECT a AS started, b AS ended FROM frame) WHERE started < ended",
        "FROM (SELECT * REPLACE (a AS started, b AS ended) FROM frame) WHERE started < ended",
        "FROM (SELECT a, b FROM frame) AS t(started, ended) WHERE started < ended",
    ],
)
def test_one_row_cannot_reorder_an_enums_labels(db, con, query, loads):
    con.execute("CREATE MACRO precedes(started, ended) AS started < ended")
    offer = db.load if loads else lambda frame, name: con.register(name, frame)
    offer(routes(["north", "east"]), "frame")
    with pytest.raises(DpsqlError, match="labels and their order"):
        vet(db, query)
    offer(routes(["north", "east"]).astype({"a": str, "b": str}), "texts")
    vet(db, query.replace("frame", "texts"))


@pytest.mark.parametrize(
    "query",
    [
        "FROM t WHERE coded(e) = 1",
        "FROM (SELECT e AS user FROM t) WHERE hash(the_label()) = 1",
        "FROM hashed(e)",
        "FROM t WHERE hash(t) = 1",
        "FROM (FROM t) WHERE hash(unnamed_subquery) = 1",
        "FROM (SELECT t AS r FROM t) WHERE hash(r['e']) = 1",
        "FROM (SELECT *, e, e FROM t) WHERE hash(e_2) = 1",
        "FROM (SELECT x AS y FROM (SELECT e AS x FROM t)) WHERE hash(y) = 1",
        "FROM t WHERE hash(coalesce(e, e)) = 1",
        "FROM t WHERE hash(CASE WHEN n = 1 THEN e END) = 1",
        "FROM t WHERE hash(nullif(e, 'a')) = 1",
        "FROM t WHERE hash(s.f) = 1",
        "FROM t AS s WHERE hash(s.f) = 1",
        "FROM (SELECT s.f FROM t) WHERE hash(f) = 1",
        "FROM (SELECT s.* FROM t) WHERE hash(f) = 1",
        "FROM t WHERE hash(l || l) = 1",
    ],
)
def test_an_enum_reaches_no_function_that_is_not_listed(db, con, query):
    con.execute("""
        CREATE TABLE t AS SELECT 'a'::ENUM('a', 'b') AS e, {'f': e} AS s, [e] AS l, 1 AS n;
        CREATE MACRO coded(x) AS hash(x);
        CREATE MACRO the_label() AS user;
        CREATE MACRO hashed(x) AS TABLE SELECT hash(x) FROM t""")
    with pytest.raises(DpsqlError, match="an ENUM's labels"):
        vet(db, query)


@pytest.mark.parametrize(
    "test",
    [
        "a::VARCHAR < b::VARCHAR",
        "a < 'm' AND a <> b",
        "upper(a) LIKE 'E%' OR a IN ('east', 'west') OR a IS NULL OR a || b = 'x'",
        "hash(coalesce(a, b, 'none'), CASE WHEN started = 1 THEN a ELSE 'other' END) > 0",
        "frame.started < ended + 1",
        "greatest(started, ended) BETWEEN 1 AND 2",
        "CASE WHEN a = 'east' THEN 1 WHEN b = 'east' THEN 2 END > 1",
        "list_position(['north', 'east'], a::TEXT) < list_position(['north', 'east'], b::TEXT)",
    ],
)
def test_other_orderings_pass_beside_an_enum(db, con, test):
    con.register("frame", routes(["north", "east"]))
    vet(db, f"FROM frame WHERE {test}")


@pytest.mark.parametrize(
    ("change", "column", "role"),
    [
        ("ALTER TABLE t RENAME from_lon TO section", "section", Role.KEY),
        ("ALTER TABLE t DROP from_lat", "from_lon", Role.PERSON),
        ("ALTER TABLE t RENAME TO u; CREATE VIEW t AS FROM u", "from_lon", Role.TIME),
    ],
)
def test_a_coordinate_that_lost_its_spelling_is_only_a_number(db, con, change, column, role):
    """One row of text would turn every 2020.1 back into 2020.10."""
    Path("a.csv").write_text("from_lon,from_lat\n2020.10,2\n")
    db.load("a.csv", "t")
    con.execute(change)
    source = find_table(con, "t").vetted()
    source.reading({"x": Input(column, Role.NUMBER)})
    with pytest.raises(DpsqlError, match="loaded as a coordinate"):
        source.reading({"x": Input(column, role)})


@pytest.mark.parametrize(
    "distance", ["list_distance(e, [1, 1])", "e <=> [1, 1]", "e.list_dot_product(e)", "far(e)"]
)
def test_one_list_with_a_null_does_not_blank_the_others(db, con, distance):
    con.execute("""
        CREATE TABLE t AS SELECT [0, 1]::DOUBLE[] AS e FROM range(9);
        CREATE MACRO far(e) AS e <-> [1, 1]""")
    vet(db, f"SELECT {distance} FROM t")
    with pytest.raises(DpsqlError, match=r"many rows at once|only from DuckDB 2"):
        vet(db, f"SELECT TRY({distance}) FROM t")
