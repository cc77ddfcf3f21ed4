"""Releases as tables at a SQLAlchemy URL: connecting, and what may be written there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from dpsql import store
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError, UsageError
from dpsql.files.export.contents import OBJECT_NAMES, tables
from dpsql.files.export.link import cause_without_credentials, create_engine, failures_of, parse_url
from dpsql.files.export.server_tables import ServerTable
from dpsql.files.export.urls import shown
from dpsql.files.writing import check_file
from dpsql.release import Release
from dpsql.statements import statement


class Server:
    def __init__(self, url: str) -> None:
        self._shown = shown(url)
        self._url = _parse(url)

    def check(self, kinds: dict[str, str], replace: bool, kept: list[Path]) -> None:
        if self._url.get_backend_name() == "sqlite":
            file = Path(self._url.database or "")
            check_file(file, True, kept)
            if not file.exists():
                return  # connecting would create it
        with self._transaction() as server:
            for name, kind in kinds.items():
                _check_schema(server, name)
                for table in store.OBJECTS[kind]:
                    ServerTable(server, name, table).check(replace)

    def write(self, cursor: Connection, releases: list[Release]) -> None:
        with self._transaction() as server:
            for release in releases:
                ours = tables(cursor, release)
                for name in OBJECT_NAMES:
                    target = ServerTable(server, release.name, name)
                    if name in ours:
                        target.write(cursor, ours[name])
                    elif target.is_ours():  # left by an earlier release, and views may need it
                        target.empty()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        engine = create_engine(self._url, self._shown)
        try:
            with engine.begin() as server:
                if engine.name == "sqlite":  # its driver would not begin before a CREATE
                    server.exec_driver_sql("BEGIN")
                yield server
        except failures_of(engine) as error:
            cause = cause_without_credentials(error, self._url)
            raise DpsqlError(f"Cannot write to {self._shown}: {cause}.") from None


def _parse(text: str) -> sa.URL:
    url = parse_url(text)
    if url.get_backend_name() == "duckdb":
        raise UsageError("To write a DuckDB file, give its path: --to handout.duckdb.")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise UsageError("That SQLite database would vanish. Name a file: sqlite:///out.sqlite.")
    return url


def _check_schema(server: sa.Connection, name: str) -> None:
    longest = server.dialect.max_identifier_length
    if len(name.encode()) > longest:
        raise UsageError(f"This server takes names of up to {longest} bytes. Use a shorter --name.")
    if server.dialect.name != "postgresql":
        return
    if not server.scalar(sa.text(statement("export/postgres_may_create")), {"name": name}):
        raise DpsqlError(
            f"This login may not create tables in a schema {name!r}. Ask for CREATE on that "
            "schema or on the database, and connect to a server that is not read-only."
        )
