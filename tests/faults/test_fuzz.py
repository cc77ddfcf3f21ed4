"""Odd files, options and keywords."""

import csv
import gzip
import io
import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpsql
from dpsql.sources.load.formats import READERS
from tests.faults import LONG
from tests.faults.scenes import write_pairs

fuzz = settings(max_examples=1250 if LONG else 40)

PIECES = [
    *b'1|07|2.5|a|src|lat|,|;|\t| |\n|\n|\r\n|\r|"|#|%|{|}|-|\0|\xff|\xef\xbb\xbf'.split(b"|")
]
PIECES += ["²".encode(), "\u2028".encode(), b"9" * 5000, b"[" * 5000, b"1e999999999", b"\\ud800"]
ODD_TEXT = ["", " ", "-1", "0", "nan", "1/0", "1e999", "'", '"', "a.b", "~nobody-here", ".", "a:b"]
ODD_TEXT += ["é²", "\udcff", "a\nb", "n" * 300, "main", "{x}", "%s", "pairs", "made", "no/such.csv"]
ODD_VALUES = [None, True, 7, -1.5, 10**5000, b"x", [], ["a"], {}, "a\0", np.ones(4), Decimal("nan")]


def valid_files():
    workbook, sheet, parquet = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    workbook.active.append([1, 2])
    workbook.save(sheet)
    pq.write_table(pa.table({"src": [1, 2], "dst": ["a", "b"]}), parquet)
    point = {"type": "Point", "coordinates": [1.5, 2]}
    feature = {"type": "Feature", "properties": {"id": "a"}, "geometry": point}
    return {
        "f.txt": b"# a graph\n1 2\n2 3\n",
        "f.csv": b'lat,lon,who\n1.5,2,"a"\n3,4,b\n',
        "f.mtx": b"%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n2 3\n",
        "f.txt.gz": gzip.compress(b"1 2\n2 3\n", mtime=0),
        "f.geojson": json.dumps({"type": "FeatureCollection", "features": [feature]}).encode(),
        "f.parquet": parquet.getvalue(),
        "f.xlsx": sheet.getvalue(),
    }


FILES = valid_files()
EDITS = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 3), st.sampled_from(PIECES)))


@settings(max_examples=2 * fuzz.max_examples)
@given(st.sampled_from(list(FILES)), EDITS, st.none() | st.sampled_from(list(READERS)))
def test_a_damaged_file_loads_or_is_refused(db, tmp_path, name, edits, format):
    content = bytearray(FILES[name])
    for place, length, piece in edits[:3]:
        place %= len(content) + 1
        content[place : place + length] = piece
    (tmp_path / name).write_bytes(content)
    db.sql("CREATE OR REPLACE TABLE kept AS SELECT 1; DROP TABLE IF EXISTS f")
    try:
        loaded = db.load(tmp_path / name, format=format)
    except dpsql.FileError:
        assert db.sql("SHOW TABLES").fetchall() == [("kept",)]
    else:
        assert len(db.sql("FROM f").fetchall()) == loaded.rows


IDS = st.text("01.-e ,;\t\"'#%é\\", min_size=1, max_size=4).map(str.strip).filter(bool)


@fuzz
@given(
    st.lists(st.tuples(IDS, IDS), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_ids_come_back_as_written(db, tmp_path, rows, separator, ending, quoting):
    path = tmp_path / "ids.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator, lineterminator=ending, quoting=quoting)
        writer.writerows([("src", "dst"), *rows])
    with suppress(dpsql.FileError):
        loaded = db.load(path, replace=True)
        if not loaded.notes:  # a note tells of each change
            assert db.sql("SELECT src::VARCHAR, dst::VARCHAR FROM ids").fetchall() == rows


@pytest.fixture
def stocked(cli):
    write_pairs(Path())
    points = "--one-row-per-person --x src --y dst --bounds=0,0,40,40"
    assert cli(f"release points pairs.txt --epsilon 1 {points} --name made").status == 0
    assert cli("budget --limit 1").status == 0  # so that examples stop short of measuring


LINES = [
    "release graph pairs --epsilon 1 --src src --dst dst --method dk-pa --name n --out o.txt",
    "release graph pairs.txt --epsilon 1 --name n --db dpsql.duckdb",
    "release points pairs --epsilon 1 --person src --max-points 2 --x dst --bounds 0,0,1,1",
    "load pairs.txt --table t --format edges --db dpsql.duckdb",
    "export made --to o.csv --db dpsql.duckdb",
    "aggregate made --regions r.geojson --key k",
    "show made --db dpsql.duckdb",
    "budget --limit 1",
    "drop other",
    "sql FROM",
]


@settings(max_examples=2 * fuzz.max_examples)
@given(st.sampled_from(LINES), st.data())
def test_an_odd_option_gives_a_message(stocked, cli, line, data):
    words = line.split()
    values = [i for i, word in enumerate(words) if i and not word.startswith("--")]
    words[data.draw(st.sampled_from(values))] = data.draw(st.sampled_from(ODD_TEXT))
    done = cli(shlex.join(words))
    assert done.status == 0 or (done.status in (1, 2) and "Error" in done.err)


RELEASE = {"source": "pairs", "epsilon": 1, "name": "n", "out": None, "replace": False}
CALLS = {
    "release_graph": RELEASE | dict.fromkeys(["src", "dst"]) | {"method": "dk-pa"},
    "release_points": RELEASE
    | dict.fromkeys(["person", "max_points", "x", "bounds", "coordinates", "sse_threshold"])
    | {"one_row_per_person": True, "method": "logical-grid"},
    "load": {"data": "pairs.txt", "table": "t", "format": None},
    "show": {"name": "made"},
    "drop": {"name": "other"},
    "budget": {"limit": 1},
    "aggregate": {"name": "made", "regions": "r.geojson", "key": "k"},
    "report": {"name": "other", "to": "r.html"},
    "evaluate": {"name": "other"},
}


@pytest.mark.parametrize("method", CALLS)
def test_every_keyword_takes_every_wrong_type(cli, db, method):
    db.sql("CREATE TABLE pairs AS SELECT 1 src, 2 dst")
    db.budget(limit=0)
    for keyword in CALLS[method]:
        for value in [*ODD_VALUES, "\udcff", "~nobody-here", "n" * 300]:
            with suppress(dpsql.DpsqlError):
                getattr(db, method)(**CALLS[method] | {keyword: value})
    assert db.budget()["spent"] == 0


@pytest.mark.parametrize("claim", ["false", "no", 1, [False]])
def test_only_true_claims_one_row_per_person(db, claim):
    with pytest.raises(dpsql.UsageError, match="True or False"):
        db.release_points("visits", 1, one_row_per_person=claim)


@pytest.mark.parametrize("name", ["a:b", "a b?.db", "main.duckdb", "temp", "x.csv", "it's.é"])
def test_an_odd_database_name_keeps_its_ledger(cli, name):
    assert cli(f"budget --limit 3 --db {shlex.quote(name)}").status == 0
    assert "of 3" in cli(f"budget --db {shlex.quote(name)}").out
    assert [path.name for path in Path().iterdir()] == [name]


def test_what_is_no_database_is_refused_and_kept(cli):
    Path("data.csv").write_text("a,b\n1,2\n")
    os.mkfifo("pipe")
    for name in ("data.csv", "pipe", ".", "missing/x.duckdb"):
        assert cli(f"budget --limit 1 --db {name}").status == 1
    assert Path("data.csv").read_text() == "a,b\n1,2\n"
    assert "is an open database" in cli("load dpsql.duckdb").err


def test_a_plain_terminal_and_a_reader_that_leaves(environment, tmp_path):
    query = "SELECT 'km²' FROM range(50000)"
    line = f'{shlex.quote(sys.executable)} -m dpsql sql --db :memory: "{query}" | head -2'
    plain = environment | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(line, shell=True, cwd=tmp_path, env=plain, capture_output=True)
    assert (done.stdout.splitlines()[1:], done.stderr) == ([rb"km\xb2"], b"")
