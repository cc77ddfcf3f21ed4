"""What a graph's page calls things, so that one word always counts the same."""

from typing import NamedTuple, Self

from dpsql.graph.traits import Traits
from dpsql.releases.release import Release
from dpsql.report.figures import clipped


class Words(NamedTuple):
    rows: str  # These are the rows of `edges`.
    pairs: str  # These are the linked pairs. With direction, one has one or two arcs.
    neighbours: str  # A node's degree counts these.
    sides: tuple[str, ...]  # A bipartite graph has two.

    @classmethod
    def of(cls, release: Release, traits: Traits) -> Self:
        if traits.directed:
            return cls("arcs", "linked pairs", "neighbours", ())
        options = release.about["parameters"].get("options", {})
        sides = tuple(
            _side(end, options.get(end), rank)
            for end, rank in (("src", "first"), ("dst", "second"))
        )
        return cls("links", "links", "links", sides if traits.bipartite else ())


def _side(end: str, column: str | None, rank: str) -> str:
    """Name a side by its column. A release holds that name only if its custodian typed it."""
    return f"{rank} side" if column in (None, end) else f"“{clipped(column, 40)}” side"
