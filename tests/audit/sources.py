"""The ways that rows reach a release. Each stores a table, and returns the source to name."""

from pathlib import Path

import pyarrow as pa

import dpsql


def table(db: dpsql.Database, rows: pa.Table, folder: Path) -> str:
    db.connection.from_arrow(rows).create("raw")
    return "raw"


def view(db: dpsql.Database, rows: pa.Table, folder: Path) -> str:
    """Its filter hides a second copy of every row."""
    db.connection.from_arrow(rows).project("*, unnest([true, false]) AS shown").create("stored")
    db.sql("CREATE VIEW raw AS SELECT * EXCLUDE (shown) FROM stored WHERE shown")
    return "raw"


def csv_file(db: dpsql.Database, rows: pa.Table, folder: Path) -> Path:
    return _write(folder / "raw.csv", ",", [rows.column_names, *_values(rows)])


def edge_list(db: dpsql.Database, rows: pa.Table, folder: Path) -> Path:
    return _write(folder / "raw.txt", " ", _values(rows))


def _values(rows: pa.Table) -> list[tuple]:
    return list(zip(*rows.to_pydict().values(), strict=True))


def _write(path: Path, separator: str, lines: list) -> Path:
    path.write_text("".join(separator.join(map(str, line)) + "\n" for line in lines))
    return path
