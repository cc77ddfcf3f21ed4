"""One table on a server. It is refilled rather than dropped, which keeps grants and views."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa

from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.errors import DpsqlError
from dpsql.export.contents import ROWS_AT_ONCE, Table
from dpsql.export.single_file import copy_to

_TYPES: dict[str, type[sa.types.TypeEngine[Any]]] = {
    "BIGINT": sa.BigInteger,
    "INTEGER": sa.Integer,
    "DOUBLE": sa.Double,
    "BOOLEAN": sa.Boolean,
    "TIMESTAMP": sa.DateTime,
}
# PostgreSQL keeps some names, xmin and xmax among them, for its system columns.
_POSTGRES_NAMES = {
    **{f"{axis}{end}": f"{axis}_{end}" for axis in "xyc" for end in ("min", "max")},
    **{name: f"{name}_" for name in ("ctid", "tableoid")},
}


class ServerTable:
    def __init__(self, server: sa.Connection, release: str, name: str) -> None:
        self._server = server
        self._dialect = server.dialect
        place = (f"{release}_{name}", None) if self._dialect.name == "sqlite" else (name, release)
        self._table = sa.Table(place[0], sa.MetaData(), schema=place[1])
        self._quoted = self._dialect.identifier_preparer.format_table(self._table)
        self._exists = sa.inspect(server).has_table(*place)
        # A constraint marks our tables: unlike a comment, no catalogue tool rewrites it.
        self._mark = f"dpsql_wrote_{name}"
        constraints = sa.inspect(server).get_check_constraints(*place) if self._exists else []
        self.is_ours = any(constraint["name"] == self._mark for constraint in constraints)

    def check(self, replace: bool) -> None:
        if self._exists and not self.is_ours:
            raise DpsqlError(
                f"{self._table.fullname} on the server was not written by dpsql, and is left "
                "alone. Move it, or give the release another name."
            )
        if self._exists and not replace:
            raise DpsqlError(f"{self._table.fullname} is already on the server. Pass --replace.")

    def first_value(self, column: str) -> Any:
        query: sa.Select[Any] = sa.select(sa.column(column)).select_from(self._table)
        return self._server.scalar(query) if self.is_ours else None

    def try_writing(self) -> None:
        """Use the rights that `write` needs, and block no reader. The caller rolls back."""
        self._table.append_column(sa.Column("trial", sa.Integer))
        self._table.comment = "A trial."
        if not self._exists:
            self._create()
            return
        self._server.execute(self._table.delete().where(sa.false()))
        if self._dialect.supports_comments:  # Only the owner may comment, or change columns.
            self._server.execute(sa.schema.SetTableComment(self._table))

    def _create(self) -> None:
        schema = self._table.schema
        if schema and not sa.inspect(self._server).has_schema(schema):
            self._server.execute(sa.schema.CreateSchema(schema))
        self._table.create(self._server)

    def empty(self) -> None:
        """Delete all rows. Unlike TRUNCATE, this lets readers see the old ones until the commit."""
        if self._dialect.name == "postgresql":  # Two exports at once must not both add their rows.
            self._server.exec_driver_sql(f"LOCK TABLE {self._quoted} IN EXCLUSIVE MODE")
        self._server.execute(self._table.delete())

    def write(self, cursor: Connection, source: Table) -> None:
        self.check(replace=True)
        table = self._table
        table.comment = source.comment
        table.append_constraint(sa.CheckConstraint("1 = 1", name=self._mark))
        renamed = _POSTGRES_NAMES if self._dialect.name == "postgresql" else {}
        for column in source.columns:
            name, kind = renamed.get(column.name, column.name), _TYPES.get(column.type, sa.Text)
            table.append_column(sa.Column(name, kind, key=column.name, comment=column.comment))
        if self._exists:
            self.empty()
            self._match_columns()
            self._update_comments()
        else:
            self._create()
        if self._dialect.driver == "psycopg":
            self._copy_rows(cursor, source)
        else:
            for batch in cursor.sql(source.query).to_arrow_reader(ROWS_AT_ONCE):
                self._server.execute(table.insert(), batch.to_pylist())

    def _match_columns(self) -> None:
        """Alter the old table to fit, since ids may have become text, or a column come or gone."""
        found = sa.inspect(self._server).get_columns(self._table.name, self._table.schema)
        old = {column["name"]: column["type"].python_type for column in found}
        new = {column.name: column.type.python_type for column in self._table.columns}
        if old == new:
            return
        if self._dialect.name == "sqlite":  # It has no grants, and its views outlive a table.
            self._table.drop(self._server)
            self._table.create(self._server)
            return
        quote = self._dialect.identifier_preparer.quote
        changes = [f"DROP COLUMN {quote(name)}" for name in old if name not in new]
        for column in self._table.columns:
            name, kind = quote(column.name), column.type.compile(self._dialect)
            if column.name not in old:
                changes.append(f"ADD COLUMN {name} {kind}")
            elif old[column.name] != new[column.name]:
                changes.append(f"ALTER COLUMN {name} TYPE {kind} USING NULL")
        self._server.exec_driver_sql(f"ALTER TABLE {self._quoted} {', '.join(changes)}")

    def _update_comments(self) -> None:
        if self._dialect.supports_comments:
            self._server.execute(sa.schema.SetTableComment(self._table))
            for column in self._table.columns:
                self._server.execute(sa.schema.SetColumnComment(column))

    def _copy_rows(self, cursor: Connection, source: Table) -> None:
        """Load the rows with PostgreSQL's COPY: DuckDB writes CSV, and the server parses it."""
        target = identifier(str(self._table.schema), self._table.name)
        columns = ", ".join(identifier(column.name) for column in self._table.columns)
        driver: Any = self._server.connection.driver_connection
        with TemporaryDirectory(prefix="dpsql-") as folder:
            path = Path(folder, "rows.csv")
            copy_to(cursor, source.query, path, "FORMAT csv, HEADER false")
            command = f"COPY {target} ({columns}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')"
            with path.open("rb") as rows, driver.cursor().copy(command) as copy:
                shutil.copyfileobj(rows, copy)
