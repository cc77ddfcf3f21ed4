"""A graph against the edges that it was made from. Nothing here is private."""

from dpsql.db.statements import statement
from dpsql.graph.measure.raw import edge_rows
from dpsql.graph.profile import compare, listed_ids, profile, released_profile
from dpsql.graph.traits import Traits
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release
from dpsql.sources.inputs import Input, Role
from dpsql.sources.source import Source


def evaluate(release: Release, source: Source, columns: dict[str, str]) -> list[Metric]:
    ids = listed_ids(release)
    nodes, role = ids, Role.NODE if ids is None else Role.KEY
    inputs = {end: Input(column, role) for end, column in columns.items()}
    with source.reading(inputs, copied=True).local_snapshot() as snapshot:
        edges = statement("graph/edges", source=edge_rows(snapshot, Traits(nodes)))
        return compare(profile(snapshot.cursor, edges), released_profile(release))
