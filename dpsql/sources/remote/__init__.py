"""`--from`: a source that stays in PostgreSQL or Spark. Their libraries load only when used."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any

from dpsql.errors import DpsqlError, UsageError

if TYPE_CHECKING:
    from dpsql.sources.remote.table import Engine


@contextmanager
def connect_to(target: Any) -> Iterator["Engine"]:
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
        try:
            if is_spark:
                from dpsql.sources.remote.spark import open_spark

                engine = opened.enter_context(open_spark(target))
            else:
                from dpsql.sources.remote.postgres import Postgres

                engine = opened.enter_context(closing(Postgres(target)))
        except ImportError as error:
            extra = "spark" if is_spark else "postgres"
            raise DpsqlError(
                f"--from needs {error.name or 'a library'}, which is missing. "
                f"Install dpsql with its {extra} extra: pip install '.[{extra}]'."
            ) from None
        yield engine
