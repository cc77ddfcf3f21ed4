"""Releases for the export tests."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import dpsql

MARKER = "zq7marker"
AWKWARD = ['say "hi"', "two words", "<script>&", "=1+1", "it's", "#7", "007", "é\tü", "-5"]
ODD_NAME = '=<script> "it\'s" 5% :x'


def with_releases(path):
    path.write_bytes(_database())
    return dpsql.connect(path)


@cache
def _database():
    with TemporaryDirectory() as folder:
        path = Path(folder, "work.duckdb")
        with dpsql.connect(path) as db:
            _release(db)
        return path.read_bytes()


def _release(db):
    """A graph `g` and maps `p` and ODD_NAME, from raw ids that all hold the marker."""
    db.sql(
        f"CREATE TABLE pairs AS SELECT '{MARKER}' || range % 41 AS src, "
        f"'{MARKER}' || range % 53 AS dst FROM range(300)"
    )
    db.sql(
        f"CREATE TABLE trips AS SELECT '{MARKER}' || range AS rider, "
        "range % 97 / 97 AS x, range % 89 / 200 AS y FROM range(2000)"
    )
    db.release_graph("pairs", 10, name="g")
    for name in ("p", ODD_NAME):
        options = {"max_points": 1, "bounds": (0, 0, 1, 1), "coordinates": "lonlat"}
        db.release_points("trips", 1, person="rider", name=name, **options)


def give_text_ids(db, ids=AWKWARD):
    """Make `g` a path through the ids, shaped like a release with public nodes."""
    for table, column in (("edges", "src"), ("edges", "dst"), ("nodes", "id")):
        db.sql(f"DELETE FROM g.{table}")
        db.sql(f"ALTER TABLE g.{table} ALTER {column} TYPE VARCHAR")
    db.sql("ALTER TABLE g.nodes ADD community BIGINT")
    db.sql("COMMENT ON COLUMN g.nodes.community IS 'A group.'")
    edges = list(pairwise(ids))
    db.connection.executemany("INSERT INTO g.edges VALUES (?, ?)", edges)
    db.connection.executemany("INSERT INTO g.nodes VALUES (?, 2, 1)", [[id] for id in ids])
    return edges
