"""Comparing a release with the data behind it. Only `raw` reads a source; reports use the rest."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dpsql.release import Release
    from dpsql.source import Source

_NOTE = (
    "exact figures, for the custodian only; choosing among releases by them is outside the promise"
)
_LOSS_NOTE = "; errors include rows lost to the bounds"


def evaluate(release: Release, source: Source, columns: dict[str, str | None]) -> dict[str, Any]:
    """The release against its source as it is now. Nothing is stored or spent."""
    from dpsql.evaluation.raw import compare_with_source  # here, so that reports never load it

    return {
        "release": release.name,
        "private": False,
        "note": _NOTE + (_LOSS_NOTE if release.kind == "points" else ""),
        "metrics": [asdict(metric) for metric in compare_with_source(release, source, columns)],
    }
