import pytest

from dpsql.errors import DpsqlError
from dpsql.sources.finding import open_source

ROW_WISE = [
    "SELECT src + 1 AS a, CASE dst WHEN 1 THEN 'x' END AS b FROM {} WHERE src IN (1, 2) ORDER BY 1",
    "WITH c AS (SELECT * FROM {}) SELECT coalesce(src, 0) AS list FROM (SELECT * FROM c) q",
    "SELECT nullif(src, 1) AS a, greatest(src, dst) AS b FROM {} WHERE random() < 0.5",
]
OTHERS = [
    "SELECT a.src FROM {0} a, {0} b",
    "SELECT a.src FROM {0} a JOIN {0} b ON a.src = b.dst",
    "SELECT src FROM {0} UNION ALL SELECT dst FROM {0}",
    "SELECT src FROM {0} WHERE src > (SELECT max(src) - 7 FROM {0})",
    "SELECT src FROM {0} WHERE src IN (SELECT dst FROM {0})",
    "SELECT src FROM {} GROUP BY src",
    "SELECT max(src) AS a FROM {}",
    "SELECT DISTINCT src FROM {}",
    "SELECT rank() OVER (ORDER BY src) AS a FROM {}",
    "WITH c AS (SELECT * FROM {} LIMIT 5) SELECT * FROM c",
]


def lineage_of(db, name, from_url):
    with open_source(db.connection, name, from_url) as source:
        return source.lineage()


@pytest.mark.parametrize("kind", ["VIEW", "MATERIALIZED VIEW"])
def test_postgres_views(db, owner, reader, kind):
    owner.execute("""CREATE OR REPLACE FUNCTION latest() RETURNS bigint STABLE
        LANGUAGE sql AS 'SELECT max(src) FROM edges'""")
    own = [
        "SELECT unnest(ARRAY[src, dst]) FROM {}",
        "SELECT src FROM {} WHERE ctid < '(1,1)'",
        "SELECT src FROM {} WHERE src = latest()",
        "SELECT src FROM {} TABLESAMPLE SYSTEM (50)",
    ]
    for query in ROW_WISE + OTHERS + own:
        owner.execute(f"CREATE {kind} below AS {query.format('edges')}")
        owner.execute("CREATE VIEW above AS TABLE below")
        found = lineage_of(db, "above", reader)
        owner.execute(f"DROP {kind} below CASCADE")
        assert [table[1:] for table in found.tables] == [("public", "edges")]
        assert found.doubt is None if query in ROW_WISE else "view below" in found.doubt, query


def check_clocks(db, from_url, run, table, view):
    def clock(name, column=None):
        if column:
            run(f"CREATE OR REPLACE VIEW {name} AS SELECT {column} AS src FROM {table}")
        with open_source(db.connection, name, from_url) as source:
            return source.clock("src")

    assert clock(table) == ""
    assert clock(view, "src + 1") == clock(view) != clock(view, "src + 2") != ""
    assert clock(view, "src + CAST(random() AS int)") is None


def test_postgres_clocks(db, owner, reader):
    owner.execute("CREATE SCHEMA later; GRANT USAGE ON SCHEMA later TO reader")
    check_clocks(db, reader, owner.execute, "public.edges", "later.edges")
    owner.execute("DROP SCHEMA later CASCADE")


def test_spark_clocks(db, spark):
    spark.sql("CREATE TABLE clocked (src bigint) USING parquet")
    check_clocks(db, spark, spark.sql, "clocked", "later")


def test_postgres_row_policies(db, owner, reader):
    owner.execute("""CREATE TABLE guarded AS TABLE edges;
        ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
        CREATE POLICY recent ON guarded USING (src > (SELECT avg(src) FROM edges))""")
    refused = pytest.raises(DpsqlError, match=r"row policy of guarded.*--trust-view")
    with open_source(db.connection, "guarded", reader) as source, refused:
        source.vetted()


@pytest.mark.parametrize("connect", [False, True])
def test_spark_views(db, spark, spark_url, connect):
    session, edges = spark_url if connect else spark, "global_temp.pairs"
    spark.table("edges").createOrReplaceGlobalTempView("pairs")
    wide = ", ".join(f"src AS c{n}" for n in range(30))
    own = [
        "SELECT explode(array(src, dst)) FROM {}",
        f"SELECT {wide}, monotonically_increasing_id() AS n FROM {{}}",
    ]
    for query in ROW_WISE + OTHERS + own:
        spark.sql(f"CREATE OR REPLACE GLOBAL TEMP VIEW above AS {query.format(edges)}")
        found = lineage_of(db, "global_temp.above", session)
        assert (found.doubt is None) == (query in ROW_WISE), (query, found.doubt)
        assert ("global_temp", "pairs") in {table[1:] for table in found.tables}


def test_spark_tables_and_their_files(db, spark):
    spark.range(3).write.saveAsTable("stored")
    spark.sql("CREATE VIEW over_stored AS SELECT * FROM stored")
    table, view = (lineage_of(db, name, spark) for name in ("stored", "over_stored"))
    assert table.doubt is view.doubt is None
    assert table.tables and table.tables <= view.tables
    assert view.files and all(file.is_file() for file in view.files)
