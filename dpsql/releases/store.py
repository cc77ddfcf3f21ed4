"""Each release is stored as a schema, which this module names, writes and drops."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from dpsql.db import catalog
from dpsql.db.catalog import LEDGER_SCHEMA, Connection
from dpsql.db.names import plain_name
from dpsql.db.statements import identifier, literal, statement
from dpsql.errors import DpsqlError, UsageError
from dpsql.releases.kinds import part_of
from dpsql.releases.notes import ReleaseWarning, WarningKind
from dpsql.version import check_format

if TYPE_CHECKING:
    import pyarrow as pa

    from dpsql.privacy.noisy import Spending

# The comment on `about` is what tells a release from a user's own schema.
_MARK = "A dpsql release: how it was made, and the privacy that it promises."
_RESERVED = {"main", "information_schema", "pg_catalog", LEDGER_SCHEMA}
_LONGEST_NAME = 200  # An export's file names must fit within the usual limit of 255 bytes.

# A larger epsilon gets a warning. This one already lets an attacker's odds grow 22,000 times.
LARGEST_MEANINGFUL_EPSILON = 10


@dataclass(frozen=True)
class Contents:
    """What one kind of release adds to `about` and `spending`.

    Attributes:
        write_tables: It writes the kind's tables, given a cursor and the release's name.
        parameters: The settings that were given, or chosen from noisy values.
        not_protected: One sentence on what the protected unit does not cover.
        count_unit: What the counts count.
        mostly_noise: Whether there was too little data to draw any conclusion.
        warnings: The kind's own warnings.
        key_notes: What the summary says of this release, ordinarily in two notes.
        notes: Standing explanations, which `dpsql show` adds.
        area_unit: The unit of areas, if the release has places.
    """

    write_tables: Callable[[Connection, str], None]
    parameters: dict[str, object]
    not_protected: str
    count_unit: str
    mostly_noise: bool
    warnings: tuple[ReleaseWarning, ...] = ()
    key_notes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    area_unit: str | None = None

    def all_warnings(self, epsilon: Fraction) -> Iterator[ReleaseWarning]:
        if epsilon > LARGEST_MEANINGFUL_EPSILON:
            yield ReleaseWarning(
                WarningKind.WEAK_EPSILON,
                f"an epsilon of {float(epsilon):g} protects next to nothing. "
                "Treat this release like the raw data.",
            )
        if self.mostly_noise:
            yield ReleaseWarning(
                WarningKind.MOSTLY_NOISE,
                "this release is mostly noise. There is too little data for this epsilon and "
                "method, so draw no conclusions from it.",
            )
        yield from self.warnings


def names(cursor: Connection) -> list[str]:
    rows = cursor.execute(
        "SELECT schema_name FROM duckdb_tables() WHERE database_name = current_database() "
        f"AND table_name = 'about' AND comment = {literal(_MARK)} ORDER BY 1"
    )
    return [name for (name,) in rows.fetchall()]


def abouts(cursor: Connection, columns: str = "*") -> dict[str, dict[str, Any]]:
    """Read these columns of every release's `about` in one query, and return them by name."""
    database = catalog.qualified(cursor)
    query = " UNION ALL BY NAME ".join(
        f"SELECT {literal(name)} AS name, {columns} FROM {database}.{identifier(name)}.about"
        for name in names(cursor)
    )
    if not query:
        return {}
    with catalog.own_cursor(cursor) as plain:
        plain.execute("PRAGMA disable_optimizer")  # It would take longer than the reading.
        rows = catalog.records(plain, query)
    return {row.pop("name"): row for row in sorted(rows, key=lambda row: row["name"])}


def release_ids(cursor: Connection) -> dict[str, str]:
    return {name: about["release_id"] for name, about in abouts(cursor, "release_id").items()}


def find(cursor: Connection, name: str) -> str:
    """Return a release's name in the letter case that it is stored in."""
    stored = stored_name(cursor, name)
    if stored is None:
        known = ", ".join(names(cursor)) or "none"
        raise DpsqlError(f"There is no release named {name!r}. This database has: {known}.")
    return stored


def stored_name(cursor: Connection, name: str) -> str | None:
    spellings = sorted(names(cursor), key=lambda stored: stored != name)
    return next((stored for stored in spellings if stored.lower() == name.lower()), None)


def check_name(cursor: Connection, name: str, replace: bool) -> None:
    """Refuse a name that the release could not be stored under."""
    if not name.isprintable() or not name.strip() or len(name) > _LONGEST_NAME:
        raise UsageError(f"--name must be 1 to {_LONGEST_NAME} printable characters.")
    databases = cursor.execute("SELECT lower(database_name) FROM duckdb_databases()").fetchall()
    if name.lower() in _RESERVED or (name.lower(),) in databases:
        raise UsageError(
            f"{name!r} is the name of a database or a built-in schema, so queries on the release "
            f"would be ambiguous. Choose another, such as --name {plain_name(name)}_release."
        )
    if not catalog.has_schema(cursor, name):
        return
    if stored_name(cursor, name) is None:
        raise DpsqlError(f"The schema {name!r} was not made by dpsql. Choose another --name.")
    if not replace:
        raise DpsqlError(
            f"A release named {name!r} already exists. "
            "Choose another --name, or pass --replace to pay for a new one in its place."
        )
    _check_only_ours(cursor, name)


def users_objects(cursor: Connection, only: str | None = None) -> list[tuple[str, str]]:
    """List the schema and name of each object that dpsql did not write, in all schemas or one."""
    kinds = {
        name: catalog.scalar(cursor, f"SELECT kind FROM {catalog.qualified(cursor, name)}.about")
        for name in names(cursor)
        if only is None or name.lower() == only.lower()
    }
    found = cursor.execute(statement("releases/objects")).fetchall()
    return [
        (schema, name)
        for schema, name, note in found
        if only is None or schema.lower() == only.lower()
        if schema not in kinds or not part_of(kinds[schema], "Release").owns(name, note)
    ]


def _check_only_ours(cursor: Connection, name: str) -> None:
    about = f"{catalog.qualified(cursor, name)}.about"
    check_format(catalog.scalar(cursor, f"SELECT format_version FROM {about}"), "release")
    others = [item for _, item in users_objects(cursor, name)]
    if others:
        raise DpsqlError(
            f"The release {name!r} also holds {', '.join(others)}, which dpsql did not create "
            "and will not delete. Move or drop that first."
        )


def write(
    cursor: Connection,
    name: str,
    about: dict[str, Any],
    spending: "list[Spending]",
    contents: Contents,
    replace: bool,
) -> None:
    """Store a release whole or not at all. One that it replaces goes in the same transaction."""
    with catalog.transaction(cursor):
        check_name(cursor, name, replace)
        cursor.execute(f"DROP SCHEMA IF EXISTS {catalog.qualified(cursor, name)} CASCADE")
        create(cursor, name, about, spending, contents)


def create(
    cursor: Connection,
    name: str,
    about: dict[str, Any],
    spending: "list[Spending]",
    contents: Contents,
) -> None:
    """Write a release as a new schema, within the caller's transaction."""
    schema = catalog.qualified(cursor, name)
    cursor.execute(statement("releases/common_tables", schema=schema, about_comment=literal(_MARK)))
    write_about(cursor, name, about)
    cursor.executemany(
        f"INSERT INTO {schema}.spending VALUES (?, ?, ?)",
        [(step.step, float(step.epsilon), step.sensitivity) for step in spending],
    )
    contents.write_tables(cursor, name)


def write_about(cursor: Connection, name: str, about: dict[str, Any]) -> None:
    table = f"{catalog.qualified(cursor, name)}.about"
    columns = ", ".join(f"${column} AS {column}" for column in about)
    cursor.execute(f"INSERT INTO {table} BY NAME SELECT {columns}", about)


def insert(cursor: Connection, table: str, rows: "pa.Table", select: str = "*") -> None:
    """Append rows to a quoted table, matching columns by name."""
    cursor.register("new rows", rows)
    cursor.execute(f"INSERT INTO {table} BY NAME SELECT {select} FROM {identifier('new rows')}")
    cursor.unregister("new rows")


def drop(cursor: Connection, name: str) -> None:
    with catalog.transaction(cursor):
        name = find(cursor, name)
        _check_only_ours(cursor, name)
        cursor.execute(f"DROP SCHEMA {catalog.qualified(cursor, name)} CASCADE")
