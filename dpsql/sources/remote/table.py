"""A table in another engine, and what dpsql needs from that engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa

from dpsql.db.opening import scratch_database
from dpsql.db.sql_types import is_integer
from dpsql.db.statements import readable
from dpsql.errors import DpsqlError
from dpsql.privacy.snapshot import LocalSnapshot, Snapshot
from dpsql.sources.inputs import Input, Inputs, Role, typed_rows
from dpsql.sources.source import Lineage, Source

_COUNTED = "Counted at {}: no row was copied."
_COPIED = "This release needs rows: they were copied from {} to temporary storage, now discarded."
# Text that counts as a coordinate. Exponents are short enough for any engine to parse.
NUMBER_PATTERN = r"^[ \t\r\n]*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})?[ \t\r\n]*$"


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # the nearest of DuckDB's: BIGINT, DOUBLE, DECIMAL(), VARCHAR, or else OTHER
    collation: str | None = None  # the engine's name for it, if different texts can be equal


@dataclass(frozen=True, kw_only=True)
class RemoteTable(Source):
    """The engine gives each input under its name, by casts that cannot raise."""

    engine: Engine
    parts: tuple[str, ...]
    columns: dict[str, Column]
    copied: bool = False

    def lineage(self) -> Lineage:
        return self.engine.lineage(self)

    def reading(self, inputs: Inputs, *, copied: bool = False) -> Self:
        receipt = (_COPIED if copied else _COUNTED).format(self.label)
        table = replace(super().reading(inputs), copied=copied, receipt=(receipt,))
        self.engine.check(table)
        return table

    @property
    def chosen(self) -> dict[str, tuple[Column, Role]]:
        return {name: (self.columns[column], role) for name, (column, role) in self.inputs.items()}

    @property
    def ids(self) -> list[Column]:
        return [column for column, role in self.chosen.values() if role is not Role.COORDINATE]

    @property
    def id_type(self) -> str:
        return "BIGINT" if all(is_integer(column.type) for column in self.ids) else "VARCHAR"

    @property
    def id_collation(self) -> str | None:
        """Ids that the source holds equal are one node or person. Copies are compared as bytes."""
        collations = [column.collation for column in self.ids if column.collation]
        return collations[0] if collations and not self.copied else None

    @property
    def given_types(self) -> dict[str, str]:
        """Of the inputs, as the engine gives them."""
        return {
            name: "DOUBLE" if role is Role.COORDINATE else self.id_type
            for name, (_, role) in self.inputs.items()
        }

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self.local_snapshot() if self.copied else self.engine.snapshot(self)

    @contextmanager
    def local_snapshot(self) -> Iterator[LocalSnapshot]:
        with scratch_database() as scratch:
            with self.engine.errors_withheld():
                scratch.register("copied_rows", self.engine.copy(self))
            inputs = {name: Input(name, role) for name, (_, role) in self.inputs.items()}
            yield LocalSnapshot(scratch, typed_rows("copied_rows", inputs, self.given_types))


class Engine(ABC):
    place: str  # as a URL without credentials
    failures: tuple[type[Exception], ...]

    @abstractmethod
    def find(self, name: str) -> Source:
        """The table or view of this name. No row is read."""

    def table(self, parts: tuple[str, ...], columns: list[Column]) -> RemoteTable:
        return RemoteTable(
            engine=self,
            parts=parts,
            name=parts[-1],
            label=f"{'.'.join(map(readable, parts))} at {self.place}",
            columns={column.name: column for column in columns},
            types={column.name: column.type for column in columns},
        )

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
