"""A fresh DuckDB file that holds releases and nothing else."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, literal
from dpsql.errors import DpsqlError, UsageError
from dpsql.export.contents import Handout, Outline, Table, check_whole
from dpsql.releases import store
from dpsql.runtime.writing import atomically, check_file

_ALIAS = "dpsql export file"


class DuckdbFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self, outlines: list[Outline], replace: bool, kept: list[Path]) -> None:
        check_whole(outlines, "A DuckDB file")
        check_file(self.path, replace, kept)
        names = {outline.name.lower() for outline in outlines}
        database = self.path.name.lstrip(".").partition(".")[0]  # DuckDB names it so.
        if database.lower() in names:
            raise UsageError(
                f"{self.path.name} is named like the release in it, so DuckDB would find "
                f"queries ambiguous. Choose another name, such as {database}_export.duckdb."
            )
        if Path(f"{self.path.resolve()}.wal").exists():
            raise DpsqlError(
                f"{self.path}.wal holds changes that another program has not finished writing. "
                "Close the database there, or choose another path."
            )
        if self.path.exists() and self.path.stat().st_size:
            self._check_nothing_is_lost(names)

    def holds(self, outline: Outline, release_ids: list[str]) -> bool:
        with suppress(duckdb.Error), _attached(self.path, "READ_ONLY") as old:
            return store.release_ids(old).get(outline.name) in release_ids
        return False

    def _check_nothing_is_lost(self, names: set[str]) -> None:
        try:
            with _attached(self.path, "READ_ONLY") as old:
                releases = store.names(old)
                objects = store.users_objects(old)
        except duckdb.Error as error:
            raise DpsqlError(
                f"Cannot tell what {self.path} holds, so it is not replaced. Close it in any "
                f"program that writes to it, or choose another path. DuckDB says: {error}"
            ) from None
        if objects:
            raise DpsqlError(
                f"{self.path} holds {'.'.join(objects[0])}, which is not part of a release and "
                "would be lost. Choose another path."
            )
        if others := [name for name in releases if name.lower() not in names]:
            raise DpsqlError(
                f"{self.path} also holds {', '.join(others)}, which would be lost. "
                "Name every release in one export, or choose another path."
            )

    def write(self, cursor: Connection, handouts: list[Handout]) -> None:
        # DuckDB cuts a path at `?` to name its log, so it writes under a name of our own.
        with TemporaryDirectory(prefix="dpsql-") as folder, atomically(self.path) as draft:
            file = Path(folder, "export.duckdb")
            _fill(cursor, handouts, file)
            shutil.copyfile(file, draft)


def _fill(cursor: Connection, handouts: list[Handout], path: Path) -> None:
    # Newer storage is refused by 1.x clients, and so by most BI drivers.
    with _attached(path, "STORAGE_VERSION 'v1.0.0'") as fresh:
        for handout in handouts:
            release = handout.release
            fresh.execute(f"CREATE SCHEMA {identifier(_ALIAS, release.name)}")
            for table in handout.tables.values():
                _copy(cursor, table, fresh, identifier(_ALIAS, release.name, table.name))
            release.create_macros(fresh)
        fresh.execute("CHECKPOINT")  # Closing would do this too, but would hide a full disk.


@contextmanager
def _attached(path: Path, options: str) -> Iterator[Connection]:
    """Open the file in a DuckDB instance of its own, as the working database may be read-only."""
    with duckdb.connect(":memory:") as connection:
        connection.execute("SET enable_progress_bar = false")
        file = literal(str(path.resolve()))  # DuckDB takes `md:a.db` for a server's address.
        connection.execute(f"ATTACH {file} AS {identifier(_ALIAS)} (TYPE duckdb, {options})")
        connection.execute(f"USE {identifier(_ALIAS)}")
        yield connection


def _copy(cursor: Connection, table: Table, fresh: Connection, target: str) -> None:
    columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in table.columns)
    fresh.execute(f"CREATE TABLE {target} ({columns})")
    fresh.execute(f"COMMENT ON TABLE {target} IS {literal(table.comment)}")
    for column in table.columns:
        name = f"{target}.{identifier(column.name)}"
        fresh.execute(f"COMMENT ON COLUMN {name} IS {literal(column.comment)}")
    store.insert(fresh, target, cursor.sql(table.query).to_arrow_table())
