"""Choosing a workbook's sheet, and paths that a library could take for more than a name."""

import zipfile
from pathlib import Path

import networkx as nx
import openpyxl
import pytest

from dpsql.errors import DpsqlError
from tests.counts.support import occupied, refused, release

pytestmark = pytest.mark.usefixtures("cli")

SHEETS = {"Read me": ["none"], "North": ["bus", "bus"], "South side": ["tram"]}


def write_book(path, sheets=SHEETS):
    book = openpyxl.Workbook()
    for name, kinds in sheets.items():
        sheet = book.create_sheet(name)
        for row in [("trip", "kind"), *enumerate(kinds)]:
            sheet.append(row)
    book.save(path)


def kinds(db, name, **options):
    table = db.load(name, replace=True, **options).table
    return [kind for _, kind in db.connection.table(table).fetchall()]


def loaded_sheet(db, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("book.xlsx")
    return db.connection.table(db.load("book.xlsx", replace=True).table).fetchall()


def test_one_row_cannot_shift_a_sheets_columns(db):
    rows, stray = [[None, trip, "bus", "tram"] for trip in range(5)], ["x", 9, "bus", "tram"]
    assert loaded_sheet(db, rows)[0] == (0, "bus", "tram")
    for neighbour in ([*rows, stray], [stray, *rows]):
        with pytest.raises(DpsqlError, match="only value to the left"):
            loaded_sheet(db, neighbour)
    titled = [["Trips"], [None, "trip", "kind", "next"], *rows]
    assert [row[-3:] for row in loaded_sheet(db, titled)] == loaded_sheet(db, rows)


def test_one_stray_value_makes_no_comments_of_other_rows(db):
    rows = [["kind"], *[["bus"]] * 12, ["# 7"]]
    assert len(loaded_sheet(db, rows)) == 13
    assert len(loaded_sheet(db, [*rows, ["bus", "late"]])) == 14


def test_layer_picks_a_sheet(db):
    write_book("book.xlsx")
    assert kinds(db, "book.xlsx", layer="north") == ["bus", "bus"]
    for layer in (None, "West"):
        with pytest.raises(DpsqlError, match="--layer one of: 'Read me', North, 'South side'"):
            db.load("book.xlsx", "other", layer=layer)


def test_layer_picks_a_zipped_workbook_or_its_sheet(db):
    write_book("book.xlsx")
    write_book("one.xlsx", {"Only": ["ferry"]})
    for archive, names in {"a.zip": ["book.xlsx"], "b.zip": ["book.xlsx", "one.xlsx"]}.items():
        with zipfile.ZipFile(archive, "w") as opened:
            for name in names:
                opened.write(name)
    assert kinds(db, "a.zip", layer="South side") == ["tram"]
    assert occupied(release(db, source="b.zip", layer="one", by="kind=ferry")) == {"ferry": 1}


def test_each_released_sheet_keeps_a_table_of_its_own(db):
    write_book("book.xlsx")
    common = {"source": "book.xlsx", "by": "kind=bus,tram"}
    refused(db, "--layer one of", **common)
    assert occupied(release(db, layer="North", name="north", **common)) == {"bus": 2}
    assert occupied(release(db, layer="South side", name="south", **common)) == {"tram": 1}
    assert db.evaluate("north")["metrics"][0]["error"] < 0.01


def test_layer_is_refused_where_it_would_be_ignored(db):
    write_book("list.xlsx", {"Only": ["bus"]})
    Path("t.csv").write_text("trip,kind\n1,bus\n")
    db.load("t.csv")
    for source in ("t.csv", "t"):
        refused(db, "--layer applies", source=source, by="kind=@list.xlsx", layer="Only")


@pytest.mark.parametrize("stem", ["a[b]", "a*", "a?", "a!b;c", "{a,ab}", "kind=tram/a"])
def test_a_path_names_one_file_and_no_column(db, stem):
    Path(stem).parent.mkdir(exist_ok=True)
    for name, kind in (("ab", "decoy"), (stem, "bus")):
        Path(f"{name}.csv").write_text(f"trip,kind\n0,{kind}\n")
        Path(f"{name}.txt").write_text(f"{kind}\n")
        Path(f"{name}.edges").write_text(f"0 {kind}\n")
        write_book(f"{name}.xlsx", {"Only": [kind]})
        nx.write_graphml(nx.Graph([("0", kind)]), f"{name}.graphml")
    for suffix in ("csv", "edges", "xlsx", "graphml"):
        assert kinds(db, f"{stem}.{suffix}") == ["bus"]
    assert occupied(release(db, source=f"{stem}.csv", by=f"kind=@{stem}.txt")) == {"bus": 1}
