"""The kinds of release. Each is a package, whose modules are loaded as they are needed."""

from importlib import import_module
from typing import Any

from dpsql.errors import DpsqlError

KINDS = {"counts": "dpsql.counts", "graph": "dpsql.graph", "points": "dpsql.points"}


def part_of(kind: str, part: str) -> Any:
    """A kind's subclass of `Options`, `Request` or `Release`, or its `evaluate` or `report`.

    Each has that name, in the module that is named likewise.
    """
    if kind not in KINDS:
        raise DpsqlError(f"This dpsql knows no {kind} release, only {', '.join(KINDS)}.")
    return getattr(import_module(f"{KINDS[kind]}.{part.lower()}"), part)
