"""`--from`: a source that stays in PostgreSQL or Spark. Their libraries load only when used."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpsql.arguments import Location, check_text
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError, UsageError
from dpsql.source import Source, find_source, find_table

if TYPE_CHECKING:
    from dpsql.remote.table import Engine

# A local table's label cannot match, since a name with such characters is quoted there.
_REMOTE_LABEL = re.compile(r"(?P<table>.+) at (?P<place>\w+://[^ \"]*)", re.DOTALL)


@contextmanager
def open_source(connection: Connection, source: Location, from_url: Any) -> Iterator[Path | Source]:
    """What SOURCE names. `from_url` defaults to `DPSQL_FROM`, and "" means the local database."""
    if (target := _target(from_url)) is None:
        yield find_source(connection, source)
    else:
        with _connect(target) as engine:
            yield engine.find(os.fspath(source))


@contextmanager
def reopen_source(connection: Connection, label: str, from_url: Any) -> Iterator[Source]:
    """The source that the ledger names, and never a table of the same name somewhere else."""
    remote = _REMOTE_LABEL.fullmatch(label)
    if remote is None:
        if from_url:
            raise UsageError(f"This release was made from the local {label}. Leave out --from.")
        yield find_table(connection, label)
        return
    elsewhere = UsageError(
        f"This release was made from {label}. Give that server as --from: "
        "the columns that were used are then copied into memory for the comparison."
    )
    if (target := _target(from_url)) is None:
        raise elsewhere
    with _connect(target) as engine:
        if engine.place != remote["place"]:
            raise elsewhere
        yield engine.find(remote["table"])


def _target(from_url: Any) -> Any:
    target = os.environ.get("DPSQL_FROM", "") if from_url is None else from_url
    if not isinstance(target, str):
        return target
    check_text("--from", target)
    return target or None


@contextmanager
def _connect(target: Any) -> Iterator[Engine]:
    if isinstance(target, str):
        is_spark, is_postgres = target.startswith("sc://"), target.startswith("postgres")
    else:
        is_spark = hasattr(target, "createDataFrame")
        is_postgres = hasattr(target, "raw_connection") and target.name == "postgresql"
    if not (is_spark or is_postgres):
        raise UsageError(
            "--from takes postgresql://USER:PASSWORD@HOST:PORT/DATABASE or sc://HOST:PORT. "
            "In Python it also takes a SQLAlchemy engine for PostgreSQL, or a SparkSession."
        )
    with ExitStack() as opened:
        yield _enter(opened, target, "spark" if is_spark else "postgres")


def _enter(opened: ExitStack, target: Any, extra: str) -> Engine:
    try:
        if extra == "spark":
            from dpsql.remote.spark import open_spark

            return opened.enter_context(open_spark(target))
        from dpsql.remote.postgres import open_postgres

        return opened.enter_context(open_postgres(target))
    except ImportError as error:
        raise DpsqlError(
            f"--from needs {error.name or 'a library'}, which is missing. "
            f"Install dpsql with its {extra} extra: pip install '.[{extra}]'."
        ) from None
