"""Releases as tables at a SQLAlchemy URL: connecting, and what may be written there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from dpsql import store
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError, UsageError
from dpsql.files.export.contents import OBJECT_NAMES, tables
from dpsql.files.export.server_tables import ServerTable
from dpsql.files.export.urls import shown
from dpsql.files.writing import check_file
from dpsql.release import Release
from dpsql.statements import statement

_CONNECT_SECONDS = "10"  # libpq's own default is to wait for ever
_PUBLIC_OPTIONS = {"host", "port", "connect_timeout", "sslmode"}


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
        try:
            engine = sa.create_engine(self._url, poolclass=sa.NullPool)
        except ImportError as error:
            raise DpsqlError(
                f"The driver for {self._shown} is missing ({error.name}). Install it; "
                "for PostgreSQL, install dpsql with its postgres extra."
            ) from None
        except (sa.exc.ArgumentError, ValueError):
            raise UsageError(f"SQLAlchemy knows no database like {self._shown}.") from None
        try:
            with engine.begin() as server:
                if engine.name == "sqlite":  # its driver would not begin before a CREATE
                    server.exec_driver_sql("BEGIN")
                yield server
        except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
            cause = self._without_credentials(str(getattr(error, "orig", error)))
            raise DpsqlError(f"Cannot write to {self._shown}: {cause.rstrip('.')}.") from None

    def _without_credentials(self, message: str) -> str:
        options = self._url.normalized_query
        secrets = [value for key in options.keys() - _PUBLIC_OPTIONS for value in options[key]]
        secrets += [self._url.password or "", *(f"{q}{self._url.username}{q}" for q in "\"'")]
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            message = message.replace(secret, "***")
        return " ".join(message.split())


def _parse(text: str) -> sa.URL:
    malformed = UsageError(
        "The URL should look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
        "Write an @ in a password as %40."
    )
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise malformed from None
    if url.username is not None and "@" in f"{url.host}{url.database}":
        raise malformed  # part of the password would be sent, and printed, as the host
    if url.get_backend_name() == "duckdb":
        raise UsageError("To write a DuckDB file, give its path: --to handout.duckdb.")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise UsageError("That SQLite database would vanish. Name a file: sqlite:///out.sqlite.")
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.drivername == "postgresql+psycopg":
        url = url.set(query={"connect_timeout": _CONNECT_SECONDS, **url.query})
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
