"""A table or view in the working database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, starmap
from pathlib import Path
from random import SystemRandom
from typing import TYPE_CHECKING, Any, Self

import duckdb

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.names import readable
from dpsql.db.sql_types import is_integer, is_numeric
from dpsql.db.statements import identifier, statement
from dpsql.errors import DpsqlError, FileError, UsageError
from dpsql.sources.columns import coordinate_columns
from dpsql.sources.inputs import Inputs, Role, person_period, typed_rows
from dpsql.sources.load.column_types import unsettled_marker
from dpsql.sources.load.origins import Origin, is_view, origin_of
from dpsql.sources.source import Lineage, Source, dotted_parts
from dpsql.sources.views.joins import Joining, join_doubt, stored_behind
from dpsql.sources.views.loaded_columns import (
    doubts_from_the_data,
    loaded_columns,
    marked_coordinates,
)
from dpsql.sources.views.passed_on import only_passed_on, stored_column
from dpsql.sources.views.trees import collation_of
from dpsql.sources.views.walk import Walk, check_built_in_names

if TYPE_CHECKING:
    from dpsql.privacy.snapshot import LocalSnapshot

_IDS = (Role.PERSON, Role.NODE)


@dataclass(frozen=True, kw_only=True)
class LocalSource(Source):
    connection: Connection
    relation: str  # quoted and qualified
    unshared: bool = False  # it rests on what is temporary or uncommitted, which no cursor sees
    in_file: bool = False  # the view that a release made of a large Parquet file
    unoptimised: bool = False  # see `without_optimiser`
    computed: bool = False  # through SQL of the user's own
    draws: bool = False  # it calls random() or the like
    # The rows that such a view gave, by query, so that those which were checked are released.
    drawn: dict[str, Any] = field(default_factory=dict)
    origins: tuple[Origin, ...] = ()  # of the tables that `load` made: itself, or those it reads
    # For each of a view's columns, the loaded ones that it takes its type from.
    loaded_as: dict[str, tuple[str, ...]] = field(default_factory=dict)
    coordinates: frozenset[str] = frozenset()  # `load` read these as such, under any name
    joining: Joining | None = None  # Without this, every join casts doubt.

    @contextmanager
    def _reader(self) -> Iterator[Connection]:
        """Give the connection, or a cursor like the one that reads the rows.

        Names, macros and settings differ between the two, so every check is made on this one.
        """
        if self.unshared:
            with catalog.ASKING:
                yield self.connection
        else:
            with catalog.own_cursor(self.connection) as cursor:
                yield cursor

    def lineage(self) -> Lineage:
        with self._reader() as reader:
            walk = Walk(reader, self.relation, self.joining.public if self.joining else None)
            doubts = [*walk.doubts, *doubts_from_the_data(reader, walk, self.name)]
            if self.joining and walk.has_joins and not doubts:
                join = join_doubt(reader, self.relation, self.joining)
                doubts = [f"the view {self.name} uses {join}"] if join else []
        tables, files = frozenset(walk.tables), frozenset(walk.files)
        definition = "\n".join([*walk.definitions, self._zones()]) if walk.definitions else ""
        doubt = next(iter(doubts), None)
        return Lineage(tables, files, doubt, walk.origins, definition, walk.reads_parquet)

    def _zones(self) -> str:
        """Rows are read on the connection or on a cursor, and each has its own settings."""
        query = "SELECT value FROM duckdb_settings() WHERE name IN ('TimeZone', 'Calendar')"
        with catalog.own_cursor(self.connection) as cursor, catalog.ASKING:
            return str([sorted(on.execute(query).fetchall()) for on in (self.connection, cursor)])

    def with_tables_behind(self, found: Lineage, trusted: bool) -> Self:
        typed = {table for table, origin in found.origins.items() if origin.typed_text}
        with self._reader() as reader:
            others = reader.execute(statement("views/other_databases")).fetchall()
            for database, _, table in found.tables:
                if (database,) in others:
                    raise DpsqlError(
                        f"{table} is in the database {database}, but would be charged to this "
                        "one's ledger. Connect to that database itself, as with --db, and release "
                        "it there."
                    )
            if found.doubt and not trusted:
                return self  # which is refused for that doubt
            loaded = []
            if typed:
                loaded = loaded_columns(reader, self.relation, self.name, typed, trusted)
            draws = bool(re.search("random|uuid", found.definition, re.IGNORECASE))
            source = replace(
                self.without_statistics(found),
                computed=bool(found.definition),
                draws=draws,
                coordinates=frozenset(chain(*(marked_coordinates(reader, t) for t in typed))),
            )
            if trusted:  # the view may have settled what the tables leave open
                return source
            hidden = [reader.sql(f"FROM {identifier(*table)}").columns for table in found.tables]
        return replace(
            source,
            origins=tuple(found.origins.values()),
            hidden_columns=tuple(chain(*hidden)),
            loaded_as=dict(zip(self.types, loaded, strict=False)),
        )

    def without_statistics(self, found: Lineage) -> Self:
        """Have it read with the optimiser off, wherever other rows' statistics could mislead that.

        A view that the user vouches for keeps the optimiser for its joins, unless it reads Parquet.
        """
        unsafe = found.reads_parquet or bool(found.definition and not found.doubt)
        return replace(self, unoptimised=unsafe)

    def reading(self, inputs: Inputs, *, copied: bool = False) -> Self:
        for origin in self.origins:
            for column, role, _ in inputs.values():
                for loaded in self.loaded_as.get(column, [column]):
                    if role in (Role.VALUE, Role.COUNT) and loaded in origin.unclear_commas:
                        raise FileError(
                            f"The column {column!r} has numbers like 1,234, which could mean 1234 "
                            "or 1.234. Write them in the file in one of those two ways."
                        )
                    if not role.is_number:  # Every spelling of a number gives the same one.
                        self._check_loaded(origin, column, loaded, role)
        source = super().reading(inputs)
        if nodes := [name for name, each in inputs.items() if each.role is Role.NODE]:
            rows = typed_rows(self.relation, inputs, self.types)
            try:
                with catalog.ASKING:
                    self.connection.execute(f"EXPLAIN SELECT {nodes[0]} < {nodes[-1]} FROM {rows}")
            except duckdb.BinderException:
                raise UsageError(
                    "The two columns of ids cannot be compared. Give them one collation in a view."
                ) from None
        return source

    def check_readable(self) -> None:
        """Read a file or a view through once, so that a value which it fails on costs nothing."""
        if not (self.in_file or self.computed or self.unshared):
            return
        checks = "max(hash(COLUMNS(*)))"
        person = None if person_period(self.inputs) else self.inputs.get("person")
        if person and self.types[person.column] == "VARCHAR":
            # Arrow data may hold text that is not UTF-8, and storing such an id would fail.
            checks += ", max(strlen(decode(encode(person))))"
        try:
            with self.local_snapshot() as snapshot:
                snapshot.fetch(f"SELECT {checks} FROM {snapshot.rows}")
        except DpsqlError:
            if not self.in_file:
                raise
            raise FileError(
                f"Cannot read {self.file}, which may be damaged. `dpsql load` says why."
            ) from None

    def clock(self, column: str) -> str | None:
        position = list(self.types).index(column)
        with self._reader() as reader:
            if self.joining:  # A public table may have changed since an earlier release.
                found = stored_behind(reader, self.relation, position)
                if found is None or found.table in self.joining.public:
                    return None
                return "" if found.column.lower() == column.lower() else super().clock(column)
            stored = stored_column(reader, self.relation, position)
        return "" if stored and stored.lower() == column.lower() else super().clock(column)

    def only_passes_on(self, column: str, others: list[str]) -> bool:
        if super().only_passes_on(column, others):
            return True
        position = list(self.types).index
        with self._reader() as reader:
            return only_passed_on(reader, self.relation, position(column), map(position, others))

    def _check_loaded(self, origin: Origin, column: str, loaded: str, role: Role) -> None:
        """Refuse a column in which one row could change how the others are read."""
        if loaded in origin.unsettled and role is not Role.TIME:  # There a marker is unreadable.
            raise unsettled_marker(column, origin.unsettled[loaded])
        coordinates = coordinate_columns(self.hidden_columns or list(self.types)) | self.coordinates
        if origin.typed_text and loaded in coordinates and self.types[column] == "DOUBLE":
            raise UsageError(
                f"The column {column!r} was loaded as a coordinate, so 7 and 007 may have become "
                "one value. If it is not one, give it another name in the file."
            )

    @contextmanager
    def local_snapshot(self, first: int | None = None) -> Iterator["LocalSnapshot"]:
        from dpsql.privacy.snapshot import LocalSnapshot, errors_withheld

        with catalog.own_cursor(self.connection) as cursor:
            cursor.begin()  # closing the cursor discards it
            relation = self.relation
            if self.unshared or self.unoptimised or self.draws:
                columns = ", ".join({identifier(each.column): 0 for each in self.inputs.values()})
                query = f"SELECT {columns or 'true'} FROM {relation}"
                query += f" LIMIT {first}" if first else ""
                reader, relation = self.connection if self.unshared else cursor, '"borrowed rows"'
                turn = catalog.ASKING if self.unshared else nullcontext()
                if self.draws or self.unshared:
                    with turn, errors_withheld():
                        relation = self._with_collations(reader, relation)
                with turn, errors_withheld(), without_optimiser(reader, self.unoptimised):
                    if self.draws:
                        if query not in self.drawn:
                            # After a user's setseed, a row's draw would follow from its position.
                            reader.execute(f"SELECT setseed({SystemRandom().random()})").fetchall()
                            self.drawn[query] = reader.sql(query).to_arrow_table()
                        cursor.register("borrowed rows", self.drawn[query])
                    elif self.unshared:
                        rows_read = reader.sql(query)
                        whole = rows_read.to_arrow_table if self.unoptimised else rows_read.arrow
                        cursor.register("borrowed rows", whole())
                    else:
                        cursor.execute(f"CREATE TEMPORARY TABLE {relation} AS {query}")
            if first:
                relation = f"(FROM {relation} LIMIT {first})"
            # A stored table holds still within one transaction. Text is slow to parse again.
            stored = cursor.execute(statement("sources/stored_tables")).fetchall()
            parsed = any(
                (role.is_number and not is_numeric(self.types[column]))
                or (role is Role.TIME and self.types[column] == "VARCHAR")
                for column, role, _ in self.inputs.values()
            )
            in_place = relation in starmap(identifier, stored) and not parsed
            in_place &= person_period(self.inputs) is None  # Numbering those takes a sort.
            rows = typed_rows(relation, self.inputs, self.types, self.period)
            snapshot = LocalSnapshot(cursor, rows, in_place, self.in_file)
            if "person" in self.inputs and is_integer(self.types[self.inputs["person"].column]):
                snapshot.same_as = "="  # DuckDB can then join by position, in half the time.
            yield snapshot

    def _with_collations(self, reader: Connection, copy: str) -> str:
        """Arrow has no collations, so its copy would take one person's spellings for several."""
        ids = {column for column, role, _ in self.inputs.values() if role in _IDS}
        restored = [
            f"{name} COLLATE {identifier(collation)} AS {name}"
            for name in (identifier(each) for each in sorted(ids) if "VARCHAR" in self.types[each])
            if (collation := collation_of(reader, self.relation, name))
        ]
        return f"(SELECT * REPLACE ({', '.join(restored)}) FROM {copy})" if restored else copy


@contextmanager
def without_optimiser(connection: Connection, needed: bool) -> Iterator[None]:
    """DuckDB settles some expressions by a column's statistics, which one row can change.

    Those of Parquet leave out NaN, so `speed < 100` would keep every NaN until a row passed 100.
    """
    if not needed:
        yield
        return
    connection.execute("PRAGMA disable_optimizer")
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # a failed transaction takes no statement
            connection.execute("PRAGMA enable_optimizer")


def find_table(connection: Connection, name: str) -> LocalSource:
    with catalog.ASKING:
        check_built_in_names(connection)
        return _describe(connection, name)


def _describe(connection: Connection, name: str) -> LocalSource:
    parts = locate(connection, name)
    if parts is None:
        raise DpsqlError(
            f"There is no file, table or view named {name!r}. "
            'Check the path and --db; `dpsql sql "SHOW TABLES"` lists the committed tables.'
        )
    _, schema, table = parts
    relation = identifier(*parts)
    try:
        described = connection.sql(f"FROM {relation}")
    except duckdb.Error as error:
        raise DpsqlError(f"{name!r} cannot be read: {error}") from None
    origin = origin_of(connection, table) if schema == "main" else None
    return LocalSource(
        connection=connection,
        name=table,
        label=".".join(map(readable, _shortest(connection, parts))),
        relation=relation,
        types=dict(zip(described.columns, map(str, described.types), strict=True)),
        origins=(origin,) if origin else (),
        file=Path(origin.path) if origin and origin.path else None,
        in_file=origin is not None and is_view(connection, table),
        unshared=_in_transaction(connection) or Walk(connection, relation).uses_session,
    )


def locate(connection: Connection, name: str) -> tuple[str, str, str] | None:
    """(database, schema, table) for a name as it stands, or else for its dotted parts."""
    known = connection.execute(statement("sources/relations")).fetchall()
    for wanted in ([name], dotted_parts(name)):
        for database, schema, table, on_path in known:
            spellings = [[database, schema, table], [schema, table]]
            spellings += [[database, table]] * (schema == "main") + [[table]] * on_path
            if _folded(wanted) in map(_folded, spellings):
                return database, schema, table
    return None


def _shortest(connection: Connection, parts: tuple[str, ...]) -> tuple[str, ...]:
    """Without the parts that go without saying, since a database's name changes with its file's."""
    if parts[0] != catalog.scalar(connection, "SELECT current_database()"):
        return parts
    return parts[2:] if parts[1] == "main" else parts[1:]


def _folded(parts: list[str]) -> list[str]:
    return [part.lower() for part in parts]


def _in_transaction(connection: Connection) -> bool:
    first, second = (catalog.scalar(connection, "SELECT txid_current()") for _ in range(2))
    return first == second
