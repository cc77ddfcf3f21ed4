"""A table in another engine, and what dpsql needs from that engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace

import pyarrow as pa

from dpsql.errors import DpsqlError
from dpsql.privacy.snapshot import Snapshot
from dpsql.source import Source
from dpsql.sql_types import is_integer
from dpsql.statements import readable
from dpsql.views import Lineage

COORDINATES = ("x", "y")
# Text that counts as a coordinate. Exponents are short enough for any engine to parse.
NUMBER_PATTERN = r"^[ \t\r\n]*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})?[ \t\r\n]*$"


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # the nearest of DuckDB's: BIGINT, DOUBLE, DECIMAL(), VARCHAR, or else OTHER
    collation: str | None = None  # the engine's name for it, if different texts can be equal


@dataclass(frozen=True)
class RemoteTable:
    """The engine gives each chosen column under its role's name, by casts that cannot raise."""

    engine: Engine
    parts: tuple[str, ...]
    columns: dict[str, Column]
    chosen: dict[str, Column] = field(default_factory=dict)  # by role: x, y, person, src, dst, id
    copied: bool = False

    def as_source(self) -> Source:
        label = f"{'.'.join(map(readable, self.parts))} at {self.engine.place}"
        types = {name: column.type for name, column in self.columns.items()}
        return Source(self.parts[-1], label, relation="", types=types, remote=self)

    def reading(self, columns: Mapping[str, str | None], copied: bool) -> RemoteTable:
        chosen = {role: self.columns[name] for role, name in columns.items() if name is not None}
        table = replace(self, chosen=chosen, copied=copied)
        self.engine.check(table)
        return table

    @property
    def ids(self) -> list[Column]:
        return [column for role, column in self.chosen.items() if role not in COORDINATES]

    @property
    def id_type(self) -> str:
        return "BIGINT" if all(is_integer(column.type) for column in self.ids) else "VARCHAR"

    @property
    def id_collation(self) -> str | None:
        """Ids that the source holds equal are one node or person. Copies are compared as bytes."""
        collations = [column.collation for column in self.ids if column.collation]
        return collations[0] if collations and not self.copied else None

    @property
    def types(self) -> dict[str, str]:
        """Of the chosen columns, as the engine gives them."""
        return {
            column.name: "DOUBLE" if role in COORDINATES else self.id_type
            for role, column in self.chosen.items()
        }

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self.engine.snapshot(self)

    def copy(self) -> pa.Table:
        """The chosen columns under their own names, in memory."""
        with self.engine.errors_withheld():
            rows = self.engine.copy(self)
        return rows.rename_columns([column.name for column in self.chosen.values()])


class Engine(ABC):
    place: str  # as a URL without credentials
    failures: tuple[type[Exception], ...]

    @abstractmethod
    def find(self, name: str) -> Source:
        """The table or view of this name. No row is read."""

    @abstractmethod
    def check(self, table: RemoteTable) -> None:
        """Raise now, for free, if the chosen columns cannot be read. No row is read."""

    @abstractmethod
    def lineage(self, table: RemoteTable) -> Lineage:
        """What it reads, with `place` for a database, and any doubt that it is row-wise."""

    @abstractmethod
    def snapshot(self, table: RemoteTable) -> AbstractContextManager[Snapshot]: ...

    @abstractmethod
    def copy(self, table: RemoteTable) -> pa.Table: ...

    @contextmanager
    def errors_withheld(self) -> Iterator[None]:
        try:
            yield
        except self.failures:
            raise DpsqlError(
                f"Reading from {self.place} failed, or the connection was lost. The engine's "
                "message is withheld, since it may quote a value: see the server's log."
            ) from None
