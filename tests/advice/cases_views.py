"""Views, and the loaded columns that they read."""

from tests.advice.case import Case, sql, swap, write

RELEASE = "release counts v --epsilon 1 --protect row --by k=1,2"
ROWS = {"t.csv": "who,note,n,f,word,day\na,x,1,2.5,7,01/02/2024\nb,y,2,3,many,03/04/2024\n"}
TYPED = "columns = {'k': 'INT'}, header = true"
AS_TEXT = "columns = {'k': 'VARCHAR'}, header = true, auto_detect = false"


def view(query):
    return sql(f"CREATE OR REPLACE VIEW v AS {query}")


def rewritten(value, fragment, *better):
    fixes = [(view(f"SELECT {each} AS k FROM t"), "...") for each in better]
    given = ["load t.csv", view(f"SELECT {value} AS k FROM t")]
    return Case(RELEASE, fragment, *fixes, files=ROWS, given=given)


def from_another_database(db):
    db.connection.execute("ATTACH 'other.duckdb'")
    db.release_counts("other.v", 1, protect="row", by={"k": [1]})


def under_a_default_collation(db):
    db.connection.execute("SET default_collation = 'nocase'; CREATE TEMP VIEW w AS FROM v")
    try:
        db.release_counts("w", 1, protect="row", by={"k": [1]})
    finally:
        db.connection.execute("RESET default_collation")


CASES = [
    rewritten("hash(n)", "TRY_CAST(n AS DOUBLE)", "hash(TRY_CAST(n AS DOUBLE))", "hash(n || '')"),
    rewritten("n & 1", "for an integer", "TRY_CAST(n AS DOUBLE)::BIGINT & 1"),
    rewritten("hash(word)", "(word || '')", "hash(TRY_CAST(word AS DOUBLE))", "hash(word || '')"),
    rewritten("f || ''", "printf", "floor(f)::BIGINT || ''", "printf('%.2f', f) || ''"),
    rewritten("f = '2.50'", "no quotes", "(f = 2.5)::INT"),
    rewritten("word >= '6'", "orders it as text", "(TRY_CAST(word AS DOUBLE) >= 6)::INT"),
    rewritten("year(day::DATE)", "TRY_CAST(day AS DATE)", "year(TRY_CAST(day AS DATE))"),
    rewritten(
        "day >= '01/31/2020'",
        "try_strptime",
        "(try_strptime(day, '%m/%d/%Y') >= '2020-01-31')::INT",
    ),
    Case(
        RELEASE,
        "::VARCHAR wherever it is used",
        (view("SELECT (e::VARCHAR < f::VARCHAR)::INT AS k FROM t"), "..."),
        given=[
            sql("CREATE TABLE t AS SELECT 'a'::ENUM('b', 'a') AS e, e AS f"),
            view("SELECT (e < f)::INT AS k FROM t"),
        ],
    ),
    Case(
        RELEASE,
        "leave the value as text",
        (view("SELECT s AS k FROM t"), "..."),
        given=[
            sql("CREATE TABLE t AS SELECT '1' AS s"),
            sql("CREATE TYPE seen AS ENUM (SELECT s FROM t)"),
            view("SELECT TRY_CAST(s AS seen) AS k FROM t"),
        ],
    ),
    Case(
        RELEASE,
        "name each column in place of",
        (view("SELECT hash(e::VARCHAR) % 3 AS k FROM t"), "..."),
        given=[
            sql("CREATE TABLE t AS SELECT 'a'::ENUM('a', 'b') AS e"),
            view("SELECT hash(#1) % 3 AS k FROM t"),
        ],
    ),
    Case(
        RELEASE,
        "guesses from all rows",
        "... --trust-view",
        ("load k.csv", view("FROM k"), "..."),
        (view(f"FROM read_csv('k.csv', {TYPED}, auto_detect = false)"), "..."),
        files={"k.csv": "k\n1\n2\n"},
        given=[view(f"FROM read_csv('k.csv', {TYPED})")],
    ),
    Case(
        RELEASE,
        "if it quotes nothing",
        (write("k.csv", "k\n1\n2\n"), "..."),
        (view(f"FROM read_csv('k.csv', {AS_TEXT}, quote = '')"), "..."),
        files={"k.csv": 'k\n"1\n2"\n'},
        given=[view(f"FROM read_csv('k.csv', {AS_TEXT})")],
    ),
    Case(
        RELEASE,
        "give read_csv its `encoding`",
        (view(f"FROM read_csv('k.csv', {AS_TEXT}, encoding = 'latin-1')"), "..."),
        ("load k.csv --encoding latin-1", view("FROM k"), "..."),
        files={"k.csv": b"k\n1\n\xe9\n"},
        implied=["--encoding"],
        given=[view(f"FROM read_csv('k.csv', {AS_TEXT})")],
    ),
    Case(
        under_a_default_collation,
        "run RESET default_collation",
        lambda db: db.release_counts("v", 1, protect="row", by={"k": [1]}),
        given=[view("SELECT 'a' COLLATE nocase AS k")],
    ),
    Case(
        RELEASE,
        "give the reader `hive_types`",
        ("load parts", view("FROM parts"), "..."),
        (view("FROM read_parquet('parts/*/*.parquet', hive_types = {'k': 'INT'})"), "..."),
        given=[
            sql("COPY (SELECT 1 AS k, 2 AS n) TO 'parts' (FORMAT parquet, PARTITION_BY k)"),
            view("FROM 'parts/*/*.parquet'"),
        ],
    ),
    Case(
        RELEASE,
        "name each file once",
        (view("FROM 'a.parquet'"), "..."),
        given=[
            sql("COPY (SELECT 1 AS k) TO 'a.parquet'"),
            view("FROM read_parquet(['a.parquet', 'a*.parquet'])"),
        ],
    ),
    Case(
        RELEASE.replace(" v ", " vv "),
        "There is no file, table or view",
        (sql("SHOW TABLES"), swap(" vv ", " v ")),
        given=[view("SELECT 1 AS k")],
    ),
    Case(
        from_another_database,
        "Connect to that database itself",
        f"{RELEASE} --db other.duckdb",
        given=[f"{view('SELECT * FROM (VALUES (1)) q(k)')} --db other.duckdb"],
        implied=["--epsilon", "--protect", "--by"],
    ),
]

ELSEWHERE = {
    "which may be damaged": "tests/files/test_large_parquet.py::"
    "test_damage_is_found_before_the_charge",
}
