"""What a stored graph keeps beside its shape, read back from the release alone."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from dpsql.db import catalog
from dpsql.db.statements import identifier
from dpsql.graph.estimate.losses import Loss
from dpsql.graph.traits import Traits
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases.release import Release

# Version 0.2.0 told of a loss only in a note, and stored weights of 1 in place of lost ones.
_OLD_NOTES = {
    "No weights stood out": Loss.WEIGHTS,
    "degrees fall on ids at random": Loss.RANKS,
    "lost in their noise": Loss.DEGREE_MIXING,
}


def stored_losses(release: Release) -> set[Loss]:
    named = {Loss[name.upper()] for name in release.about["parameters"].get("not_kept", ())}
    return named or {loss for note, loss in _OLD_NOTES.items() if note in release.about["notes"]}


def stored_readings(release: Release) -> dict[str, NoisyCounts]:
    """Read the measurements by step, except the dK-2 series, which may have millions of cells."""
    if "measurements" not in release.tables:
        return {}
    keys = "coalesce(key_a, 0), coalesce(key_b, 0)"
    query = (
        f"SELECT statistic, value, noise_scale, {keys} FROM {release.schema}.measurements "
        "WHERE statistic <> 'dK-2 series' ORDER BY cell ASC"
    )
    with catalog.own_cursor(release.connection) as cursor:
        steps, *columns = cursor.execute(query).fetchnumpy().values()
    readings = {}
    for step in set(steps):
        values, scales, first, second = (np.asarray(each)[steps == step] for each in columns)
        readings[step] = NoisyCounts(step, values, scales, keys=(first, second))
    return readings


def stored_traits(release: Release) -> Traits:
    parameters = release.about["parameters"]
    options = parameters.get("options", {})  # Version 0.1.0 stored none, and had no traits.
    counts_rows = options.get("count_rows", False)
    has_weights = Loss.WEIGHTS not in stored_losses(release)
    group = options.get("group")  # Private groups are stored with the list of their values.
    traits = Traits(
        group=next(iter(group)) if isinstance(group, dict) else group,
        directed=options.get("directed", False),
        bipartite=options.get("bipartite", False),
        weighted=has_weights and (counts_rows or "weight" in options),
        counts_rows=counts_rows,
        protect=options.get("protect", "pair"),
    )
    if isinstance(group, dict):
        _, labels = _node_columns(release, traits, "ORDER BY id ASC")
        return replace(traits, labels=labels, group_values=pa.array(group[traits.group]))
    if "public_nodes" not in parameters:
        return traits
    if traits.protect != "pair":
        (ids,) = _node_columns(release, traits, f"WHERE side = {int(traits.other_end == 'dst')}")
        return replace(traits, catalogue=ids)
    ids, *groups = _node_columns(release, traits, "WHERE side = 0" if traits.bipartite else "")
    return replace(traits, nodes=ids, labels=groups[0] if groups else None)


def _node_columns(release: Release, traits: Traits, clause: str) -> list[pa.ChunkedArray]:
    """Read the ids of `nodes`, and any groups."""
    columns = ["id", identifier(traits.group)] if traits.group else ["id"]
    with catalog.own_cursor(release.connection) as cursor:
        query = f"SELECT {', '.join(columns)} FROM {release.schema}.nodes {clause}"
        return list(cursor.sql(query).arrow().read_all().columns)


def node_name(traits: Traits, id: str, side: str) -> str:
    """Give SQL for a unique name, since a listed id is a node on each of two sides."""
    if traits.bipartite and traits.nodes is not None:
        return f"CASE {side} WHEN 0 THEN 'L' ELSE 'R' END || {id}"
    return id
