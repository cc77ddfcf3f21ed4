"""A stored graph."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpsql.db import catalog
from dpsql.releases import release

if TYPE_CHECKING:
    import networkx


class Release(release.Release):
    needed = ("edges", "nodes")
    objects = (
        "about",
        "spending",
        *needed,
        "degree_counts",
        "joint_degrees",
        "group_mixing",
        "measurements",
    )
    example = "SELECT * FROM {}.degree_counts ORDER BY degree LIMIT 10"

    @classmethod
    def formats(cls) -> dict[str, Callable[[Path], Any]]:
        from dpsql.graph.formats import EdgeList, GraphMl

        lists = dict.fromkeys((".txt", ".edges", ".edgelist", ".el"), EdgeList)
        return {".graphml": GraphMl, **lists}

    @property
    def options(self) -> dict[str, Any]:
        from dpsql.graph.profile import listed_ids

        listed = listed_ids(self)
        return super().options | ({} if listed is None else {"public_nodes": listed})

    def to_networkx(self) -> "networkx.Graph[Any]":
        import networkx

        graph: networkx.Graph[Any] = networkx.Graph(**self.about)
        with catalog.own_cursor(self.connection) as cursor:
            nodes = catalog.records(cursor, f"FROM {self.schema}.nodes")
            graph.add_nodes_from((node.pop("id"), node) for node in nodes)
            graph.add_edges_from(cursor.execute(f"FROM {self.schema}.edges").fetchall())
        return graph
