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


def test_spark(db, spark):
    spark.sql("""
        CREATE TEMPORARY VIEW payments AS
        SELECT id AS src, 2 * id AS dst, CASE id WHEN 7 THEN NULL ELSE 2.50 END AS amount
        FROM range(400)""")
    check_payments(db, spark)
