"""A pipeline that speaks only SQL makes a release.

It needs `pip install duckdb-sqlalchemy "duckdb>=2"`. Naming DuckDB keeps pip from downgrading it.
"""

from sqlalchemy import create_engine, text

import dpsql

engine = create_engine("duckdb:///:memory:")
dpsql.register(engine)

# Each block is a transaction. A release reads committed rows, and is seen by later transactions.
with engine.begin() as connection:
    connection.execute(
        text("""
            CREATE TABLE calls AS
            SELECT range % 2000 AS caller, hash(range) % 2000 AS callee, range % 7 AS weekday
            FROM range(30000);
            CREATE VIEW weekend_calls AS SELECT caller, callee FROM calls WHERE weekday >= 5
        """)
    )

with engine.begin() as connection:
    print(connection.scalar(text("SELECT dp_release_graph('weekend_calls', 1.0, 'weekend_dp')")))

with engine.begin() as connection:
    for degree, nodes in connection.execute(text("FROM weekend_dp.degree_counts LIMIT 8")):
        print(f"{nodes} callers have {degree} contacts")
