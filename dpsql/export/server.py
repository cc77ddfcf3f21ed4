"""Releases as tables at a SQLAlchemy URL: connecting, and what may be written there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from dpsql.db.catalog import Connection
from dpsql.db.servers import create_engine, errors_shown, parse_url
from dpsql.db.urls import shown
from dpsql.errors import UsageError
from dpsql.export.contents import Handout, Outline, check_whole, object_names
from dpsql.export.server_tables import ServerTable
from dpsql.releases.kinds import part_of
from dpsql.runtime.writing import check_file

_UNDOES_DDL = ("postgresql", "sqlite")
_OTHER_ENCODING = "Export to a file, or to a UTF8 database if this one is not."
_OTHER_LOGIN = (
    "Choose another --name, or a login that can create tables there and owns those to be replaced."
)


class Server:
    def __init__(self, url: str) -> None:
        self._shown = shown(url)
        self._url = _parse(url)

    def check(self, outlines: list[Outline], replace: bool, kept: list[Path]) -> None:
        check_whole(outlines, "A server")
        if self._url.get_backend_name() == "sqlite":
            file = Path(self._url.database or "")
            check_file(file, True, kept)
            if not file.exists():  # Connecting would create it.
                self._url = self._url.set(database=":memory:")
        with self._transaction() as server:
            for name, kind, parameters, *_ in outlines:
                _check_length(server, name)
                _check_column_lengths(server, parameters)
                objects = part_of(kind, "Release").objects
                targets = [ServerTable(server, name, table) for table in objects]
                for target in targets:
                    target.check(replace)
                if server.dialect.name in _UNDOES_DDL:
                    self._try_writing(server, name, targets)
            if texts := [text for outline in outlines for text in outline.texts]:
                problem = f"{self._shown} cannot hold an id or a unit of this release"
                with errors_shown(server.engine, problem, _OTHER_ENCODING):
                    server.execute(sa.select(sa.func.length(" ".join(texts))))
            server.rollback()

    def holds(self, outline: Outline, release_ids: list[str]) -> bool:
        if self._url.get_backend_name() == "sqlite" and not Path(self._url.database or "").exists():
            return False  # Connecting would create it.
        with self._transaction() as server:
            return (
                ServerTable(server, outline.name, "about").first_value("release_id") in release_ids
            )

    def _try_writing(self, server: sa.Connection, name: str, targets: list[ServerTable]) -> None:
        """Try the tables out, since only the server knows its reserved names and its rights."""
        problem = f"This login may not write the release {name!r} to {self._shown}"
        with errors_shown(server.engine, problem, _OTHER_LOGIN):
            for target in targets:
                target.try_writing()

    def write(self, cursor: Connection, handouts: list[Handout]) -> None:
        with self._transaction() as server:
            for handout in handouts:
                for name in object_names():
                    target = ServerTable(server, handout.release.name, name)
                    if name in handout.tables:
                        target.write(cursor, handout.tables[name])
                    elif target.is_ours:  # An earlier release left it, and views may need it.
                        target.empty()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        engine = create_engine(self._url, self._shown)
        with errors_shown(engine, f"Cannot write to {self._shown}"), engine.begin() as server:
            if engine.name == "sqlite":  # Its driver would not begin before a CREATE.
                server.exec_driver_sql("BEGIN")
            yield server


def _parse(text: str) -> sa.URL:
    url = parse_url(text)
    if url.get_backend_name() == "duckdb":
        raise UsageError("To write a DuckDB file, give its path: --to handout.duckdb.")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise UsageError("That SQLite database would vanish. Name a file: sqlite:///out.sqlite.")
    if url.get_backend_name() == "sqlite" and "?" in text and not url.query:
        raise UsageError("A URL's path ends at ?, so another file would be written. Rename it.")
    return url


def _check_length(server: sa.Connection, name: str) -> None:
    longest = server.dialect.max_identifier_length
    if len(name.encode()) > longest:
        raise UsageError(f"This server takes names of up to {longest} bytes. Use a shorter --name.")


def _check_column_lengths(server: sa.Connection, parameters: dict[str, Any]) -> None:
    """PostgreSQL would cut a long name short, and two of them might then be the same."""
    longest = server.dialect.max_identifier_length
    margins = (f"{name}_high" for name in parameters.get("statistics", ()))
    keys = (*parameters.get("keys", ()), *parameters.get("within", ()))
    for name in parameters.get("columns") or (*keys, *margins):
        if len(name.encode()) > longest:
            raise UsageError(
                f"This server takes names of up to {longest} bytes, and the column {name!r} has "
                "more. Export to a file, or release a view in which that column's name is shorter."
            )
