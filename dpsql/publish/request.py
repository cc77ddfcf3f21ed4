"""What a kind provides for making a release, so that shared code never asks which kind it has."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from numpy.random import Generator

from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.releases.store import Contents
from dpsql.sources.inputs import Inputs
from dpsql.sources.keys import Keys

Findings = tuple[dict[str, int], list[str]]  # exact figures, and warnings
NO_ROWS = "No row would be used. Check the columns and options."
_NOBODYS = (
    "over a tenth of the rows have no person, or share one id, which may be a placeholder. The "
    "counts would leave them out."
)


def about_people(checks: dict[str, int], used: int) -> list[str]:
    nobodys = checks.get("rows with no person", 0) + checks.get("rows per person, most", 0)
    return [_NOBODYS] * (nobodys > used / 10 > 10)


class Request(ABC):
    """Made from (connection, options, source): it finds columns and keys, and reads no row."""

    inputs: Inputs
    keys: tuple[Keys, ...] = ()
    needs_rows = False  # another engine cannot do the counting

    @property
    def key_files(self) -> list[Path]:
        return [keys.file for keys in self.keys if keys.file]

    def outline(self) -> tuple[dict[str, Any], list[str]]:
        """The parameters and texts that the release is sure to hold, to check `--out` by."""
        values = (value for keys in self.keys for value in keys.values.to_pylist())
        return {}, [value for value in values if isinstance(value, str)]

    @abstractmethod
    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        """Spend all of the rows' budget."""

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> Findings:
        """For a dry run, given the `parameters` of its trial release."""
        return {}, []
