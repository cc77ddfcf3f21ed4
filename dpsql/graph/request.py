"""A request for a graph release: its options, and the steps that carry it out."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from dpsql import meanings
from dpsql.columns import EDGE_PAIRS, choose_pair, known_pairs
from dpsql.errors import UsageError
from dpsql.graph.measure.raw import RawGraph
from dpsql.graph.methods.public import smooth_dk_on_public_nodes
from dpsql.graph.methods.series import dk_grouped, dk_pa
from dpsql.graph.methods.smooth import smooth_dk
from dpsql.graph.tables import write_graph
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot
from dpsql.source import Source
from dpsql.statements import readable
from dpsql.store import Contents

METHODS = {"smooth-dk": smooth_dk, "dk-grouped": dk_grouped, "dk-pa": dk_pa}

_LEAST_SIGNAL = 200  # edges × epsilon: under it, degrees are off by about as much as they are

_NOTES = (
    "This hides each relationship, not a person with all of their relationships.",
    "Direction, weights, repeated pairs, self-loops and rows with a missing id are dropped.",
)
_FRESH_IDS = "Node ids are fresh integers, which do not join to real ones."
_ONE_KIND = "Both columns name the same nodes: an id in one is the same node in the other."
_REAL_IDS = (
    "Node ids are the public list's, but the edges between those ids are synthetic: "
    "none shows a real relationship. Edges to unlisted nodes were left out."
)


@dataclass(frozen=True)
class GraphRequest:
    method: str
    src: str | None
    dst: str | None
    listed: pa.ChunkedArray | None = None  # the public nodes' ids

    kind = "graph"
    protected_unit = "one pair of nodes, with all its rows"

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UsageError(f"--method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        if self.listed is not None and METHODS[self.method] is not smooth_dk:
            raise UsageError(f"{self.method} cannot keep node ids. Use --method smooth-dk.")

    @property
    def columns(self) -> dict[str, str | None]:
        return {"src": self.src, "dst": self.dst}

    @property
    def needs_rows(self) -> bool:
        return self.listed is not None

    def with_columns(self, source: Source) -> Self:
        columns = list(source.types)
        likely = known_pairs(columns, EDGE_PAIRS)
        if len(columns) == 2 and not any(map(meanings.is_time, columns, source.types.values())):
            likely = likely or [(columns[0], columns[1])]
        src, dst = choose_pair(columns, self.src, self.dst, likely, ("--src", "--dst"))
        _check_one_kind_of_node(src, dst)
        for column in (src, dst):
            source.check_ids(column)
        return replace(self, src=src, dst=dst)

    def run(
        self, snapshot: Snapshot, source: Source, meter: Meter, generator: np.random.Generator
    ) -> Contents:
        assert self.src is not None and self.dst is not None
        smooth = METHODS[self.method] is smooth_dk
        raw = RawGraph(
            snapshot, meter, source, self.src, self.dst, self.listed, needs_triangles=smooth
        )
        if self.listed is None:
            graph = METHODS[self.method](raw, generator)
        else:
            graph = smooth_dk_on_public_nodes(raw, len(self.listed), generator)
        return Contents(
            write_tables=partial(write_graph, graph, self.listed, meter.readings),
            parameters=graph.parameters,
            notes=(
                *_NOTES,
                _ONE_KIND,
                _FRESH_IDS if self.listed is None else _REAL_IDS,
                *graph.notes,
            ),
            mostly_noise=graph.mostly_noise or len(graph.edges) * meter.epsilon < _LEAST_SIGNAL,
            count_unit="synthetic nodes and edges" if self.listed is None else "synthetic edges",
        )


def _check_one_kind_of_node(src: str, dst: str) -> None:
    for one, other in ((src, dst), (dst, src)):
        if meanings.is_person(one) and meanings.is_thing(other):
            raise UsageError(
                f"{one!r} names people and {other!r} things, so equal ids in the two would become "
                "one node. Keep the sides apart: load the file with `dpsql load --format "
                "bipartite`, or release a view such as "
                f"SELECT 'L' || {readable(src)} AS src, 'R' || {readable(dst)} AS dst FROM ..."
            )
