"""Direction, weights and sides from other engines, whose rows are copied."""


def check_payments(db, engine):
    for way, edges in (("directed", 399), ("bipartite", 400)):
        made = db.release_graph(
            "payments", 2000, from_url=engine, weight="amount", replace=True, **{way: True}
        )
        assert "were copied" in str(made)
        assert made.table("edges").aggregate("count(*), median(weight)").fetchall() == [
            (edges, 2.5)
        ]
        scores = {row["metric"]: row for row in db.evaluate(made.name, from_url=engine)["metrics"]}
        assert scores["weights"]["error"] < 0.05


def test_postgres(db, owner, reader):
    owner.execute("""
        CREATE TABLE payments AS
        SELECT n AS src, 2 * n AS dst, CASE n WHEN 7 THEN 'NaN' ELSE 2.50 END::numeric AS amount
        FROM generate_series(0, 399) AS n""")
    check_payments(db, reader)


def test_a_period_and_private_groups_from_postgres(db, owner, reader):
    owner.execute("""
        CREATE TABLE met AS
        SELECT n AS src, n + 1 AS dst, DATE '2024-01-01' + n / 300 * 31 AS day
        FROM generate_series(0, 399) AS n;
        CREATE TABLE crew AS SELECT n AS id, n % 2 AS shift FROM generate_series(0, 200) AS n""")
    options = {"time": "day", "period": "2024-01-01,2024-02-01", "from_url": reader}
    hidden = {"protect": "node", "private_nodes": "crew", "group": "shift=0,1"}
    for more, edges in (({}, 300), (hidden, 200)):
        made = db.release_graph("met", 200, replace=True, **options, **more)
        scores = {row["metric"]: row for row in db.evaluate(made.name, from_url=reader)["metrics"]}
        assert scores["edges"]["raw"] == edges and scores["edges"]["error"] < 0.2
    assert scores["within groups"]["error"] < 0.1


def test_spark(db, spark):
    spark.sql("""
        CREATE TEMPORARY VIEW payments AS
        SELECT id AS src, 2 * id AS dst, CASE id WHEN 7 THEN NULL ELSE 2.50 END AS amount
        FROM range(400)""")
    check_payments(db, spark)
