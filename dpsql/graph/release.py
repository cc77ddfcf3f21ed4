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
        "statistics",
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
        from dpsql.graph.stored import stored_traits

        options, traits = super().options, stored_traits(self)
        if traits.catalogue is not None:
            return options | {"public_nodes": traits.catalogue}
        if traits.nodes is None:
            return options
        if traits.labels is None:
            return options | {"public_nodes": traits.nodes}
        groups = zip(traits.nodes.to_pylist(), traits.labels.to_pylist(), strict=True)
        return options | {"public_nodes": dict(groups)}

    def to_networkx(self) -> "networkx.Graph[Any]":
        """Return a Graph or a DiGraph. Listed ids on two sides start with L and R."""
        import networkx

        from dpsql.graph.stored import node_name, stored_traits

        traits = stored_traits(self)
        kind = networkx.DiGraph if traits.directed else networkx.Graph
        graph: networkx.Graph[Any] = kind(**self.about)
        name = node_name(traits, "id", "side")
        ends = f"{node_name(traits, 'src', '0')}, {node_name(traits, 'dst', '1')}"
        with catalog.own_cursor(self.connection) as cursor:
            query = f"SELECT * REPLACE ({name} AS id) FROM {self.schema}.nodes"
            nodes = catalog.records(cursor, query)
            if traits.bipartite:
                nodes = [{"bipartite": node["side"]} | node for node in nodes]
            for node in nodes:
                if node.get("community", 0) is None:  # networkx cannot write None to a file.
                    del node["community"]
            graph.add_nodes_from((node.pop("id"), node) for node in nodes)
            columns = f"{ends}, weight" if traits.weighted else ends
            add = graph.add_weighted_edges_from if traits.weighted else graph.add_edges_from
            add(cursor.execute(f"SELECT {columns} FROM {self.schema}.edges").fetchall())
        return graph
