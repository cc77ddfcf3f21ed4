"""Parquet, with `about` in its metadata, and CSV in which a spreadsheet finds nothing to run."""

import re
from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, literal, statement
from dpsql.export.contents import Column, Table, about_json, main_table
from dpsql.export.single_file import SingleFile, copy_to
from dpsql.releases.release import Release

# Text that has apostrophes before a formula gains one more, so that the change can be undone.
_FORMULA = r"^['\s]*[=+\-@]"


class Parquet(SingleFile):
    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        write_parquet(cursor, release, main_table(cursor, release), draft)


def write_parquet(cursor: Connection, release: Release, table: Table, path: Path) -> None:
    # DuckDB reads a backslash in a text-to-BLOB cast as an escape, so the bytes are made first.
    about = f"encode({literal(about_json(cursor, release))})"
    copy_to(cursor, table.query, path, f"FORMAT parquet, KV_METADATA {{about: {about}}}")


class Csv(SingleFile):
    about_beside = True

    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        write_csv(cursor, main_table(cursor, release), draft)


def write_csv(cursor: Connection, table: Table, path: Path) -> None:
    columns = ", ".join(map(_inert, table.columns))
    copy_to(cursor, f"SELECT {columns} FROM ({table.query})", path, "FORMAT csv, HEADER true")


def _inert(column: Column) -> str:
    value = identifier(column.name)
    if column.type == "VARCHAR":
        value = statement("export/inert_text", text=value, formula=literal(_FORMULA))
    heading = f"'{column.name}" if re.match(_FORMULA, column.name) else column.name
    return f"{value} AS {identifier(heading)}"
