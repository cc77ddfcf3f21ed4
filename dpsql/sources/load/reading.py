"""What every reader is given, and what it hands back to `load`."""

import glob
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dpsql.db.catalog import Connection, scalar
from dpsql.db.statements import identifier, literal, statement
from dpsql.errors import FileError
from dpsql.sources.load.caveats import Note
from dpsql.sources.load.files import Part
from dpsql.sources.load.origins import Origin

# These are temporary, so that text which is converted or refused never reaches the database file.
STAGED = "temp.main.dpsql_staged_text"
STACKED = "temp.main.dpsql_stacked_files"
REGISTERED = "dpsql_registered_object"


class Rows(NamedTuple):
    """A query that gives the table's content."""

    query: str
    origin: Origin = Origin(None, False)  # `load` adds the path and the number of rows.
    viewable: bool = False  # The query reads one file, and would do so in any later session.
    uncompressed: tuple[str, ...] = ()  # Compressing these columns would cost more than it saves.


@dataclass(frozen=True)
class Reading:
    """One load in progress: its options, its notes so far, and its temporary tables."""

    connection: Connection
    strict: bool = False
    verbatim: bool = False
    null: str | None = None
    encoding: str | None = None
    layer: str | None = None
    notes: list[Note] = field(default_factory=list)
    stacked: list[tuple[str, list[str]]] = field(default_factory=list)  # files and their columns

    def note(self, text: str, caveat: str = "") -> None:
        """Tell the custodian. A release prints only the `caveat`, which holds no count or value."""
        self.notes.append(Note(text))
        self.notes[-1].caveat = caveat

    def find(self, value: str, condition: str) -> str | None:
        """Return `value` from some staged row that meets the condition. The scan stops there."""
        query = f"SELECT {value} FROM {STAGED} WHERE {condition} LIMIT 1"
        return next((found for (found,) in self.connection.execute(query).fetchall()), None)

    def delete(self, condition: str) -> int:
        return scalar(self.connection, f"DELETE FROM {STAGED} WHERE {condition}")

    def rewrite(self, column: str, value: str, condition: str) -> int:
        if count := scalar(self.connection, f"SELECT count(*) FROM {STAGED} WHERE {condition}"):
            self.run("load/rewrite_values", column=column, value=value, condition=condition)
        return count

    def run(self, name: str, **fragments: object) -> Connection:
        """Run sql/NAME.sql on the staging table."""
        return self.connection.execute(statement(name, staged=STAGED, **fragments))

    def registered(self, data: object) -> Rows:
        """Give the rows of a DataFrame or an Arrow table."""
        self.connection.register(REGISTERED, data)
        return Rows(f"FROM {REGISTERED}")

    def stack(self, part: Part, query: str, names: list[str], shape: list[str]) -> list[str]:
        """Append a file's rows to `STACKED`, unless its `shape` differs from the first file's.

        A partition key becomes a column of text, unless it is among the file's own `names`.
        Return the SQL that selects those columns.
        """
        shape = [*shape, *(f"{key}=" for key in part.partition)]
        write = f"INSERT INTO {STACKED}" if self.stacked else f"CREATE TEMP TABLE {STACKED} AS"
        self.stacked.append((part.name, shape))
        first, expected = self.stacked[0]
        if shape != expected:
            raise FileError(
                f"{first} has the columns {', '.join(expected)}, but {part.name} has "
                f"{', '.join(shape)}. Make them alike, or choose files with a quoted pattern "
                "(in an archive, with --layer NAME)."
            )
        values, keys = ["*"], []
        for key, value in part.partition.items():
            if key.lower() not in map(str.lower, names):
                column = identifier(f"{key}=")  # The sign keeps it apart from staged columns.
                values.append(f"{'NULL' if value is None else literal(value)}::VARCHAR AS {column}")
                keys.append(f"{column} AS {identifier(key)}")
        self.connection.execute(f"{write} SELECT {', '.join(values)} FROM ({query}\n)")
        return keys


def one_file(path: Path) -> str:
    """Quote a path so that DuckDB, which expands wildcards, takes it for this file only."""
    name = path.as_posix()
    pattern = glob.escape(name)
    if "\\" in name and pattern != name:  # In a pattern, DuckDB takes a backslash for a slash.
        raise FileError(f"{path} has both a backslash and one of * ? [ in its name. Rename it.")
    return literal(pattern)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
