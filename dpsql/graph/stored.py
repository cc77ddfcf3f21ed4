"""What a stored graph keeps beside its shape, read back from the release alone."""

from dataclasses import replace

from dpsql.db import catalog
from dpsql.db.statements import identifier
from dpsql.graph.traits import Traits
from dpsql.releases.release import Release


def stored_traits(release: Release) -> Traits:
    parameters = release.about["parameters"]
    options = parameters.get("options", {})  # version 0.1.0 stored none, and had no traits
    counts_rows = options.get("count_rows", False)
    traits = Traits(
        group=options.get("group"),
        directed=options.get("directed", False),
        bipartite=options.get("bipartite", False),
        weighted=counts_rows or "weight" in options,
        counts_rows=counts_rows,
        protect=options.get("protect", "pair"),
    )
    if "public_nodes" not in parameters:
        return traits
    columns = ["id", identifier(traits.group)] if traits.group else ["id"]
    once = "WHERE side = 0" * traits.bipartite
    with catalog.own_cursor(release.connection) as cursor:
        query = f"SELECT {', '.join(columns)} FROM {release.schema}.nodes {once}"
        ids, *labels = cursor.sql(query).arrow().read_all().columns
    return replace(traits, nodes=ids, labels=labels[0] if labels else None)


def node_name(traits: Traits, id: str, side: str) -> str:
    """SQL for a name that no other node has. A listed id is a node on each of two sides."""
    if traits.bipartite and traits.nodes is not None:
        return f"CASE {side} WHEN 0 THEN 'L' ELSE 'R' END || {id}"
    return id
