"""Parquet, with `about` in the file's metadata."""

from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.statements import literal
from dpsql.export.contents import Table, about_json, main_table
from dpsql.export.single_file import SingleFile, copy_to
from dpsql.releases.release import Release


class Parquet(SingleFile):
    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        write_parquet(cursor, release, main_table(cursor, release), draft)


def write_parquet(cursor: Connection, release: Release, table: Table, path: Path) -> None:
    # DuckDB reads a backslash in a text-to-BLOB cast as an escape, so the bytes are made first.
    about = f"encode({literal(about_json(cursor, release))})"
    copy_to(cursor, table.query, path, f"FORMAT parquet, KV_METADATA {{about: {about}}}")
