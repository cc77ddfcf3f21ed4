"""The options of a graph release."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from dpsql.errors import UsageError
from dpsql.privacy.units import OrderedPair, Pair, Unit
from dpsql.publish import options
from dpsql.publish.options import option

_OWN_COLUMNS = ("id", "degree", "in_degree", "out_degree", "side")


@dataclass(frozen=True, kw_only=True)
class Options(options.Options):
    """Release a synthetic graph that hides each relationship."""

    methods: ClassVar = dict.fromkeys(("smooth-dk", "dk-grouped", "dk-pa"), (Pair,))

    src: str | None = option("One end of each edge.", "COL")
    dst: str | None = option("The other end.", "COL")
    public_nodes: Any = option(
        "Keep these ids, which must not come from edges.", "SOURCE", stored=False
    )
    node_id: str | None = option("The ids in --public-nodes.", "COL", stored=False)
    group: str | None = option("Keep the groups in this column of --public-nodes.", "COL")
    directed: bool = option("Keep which way edges point, from src to dst.", default=False)
    weight: str | None = option("Keep weights: the sum of this over an edge's rows.", "COL")
    count_rows: bool = option("Keep weights: the number of an edge's rows.", default=False)
    bipartite: bool = option("src and dst are two kinds of thing.", default=False)
    method: str = option("smooth-dk (the default), dk-grouped or dk-pa.", default="smooth-dk")

    def __post_init__(self) -> None:
        super().__post_init__()
        for flag, column in (("--node-id", self.node_id), ("--group", self.group)):
            if column is not None and self.public_nodes is None:
                raise UsageError(f"{flag} names a column of --public-nodes. Give that too.")
        if self.group is not None and self.group.lower() in ("", *_OWN_COLUMNS):
            raise UsageError(f"The release has a column {self.group!r} already. Rename yours.")
        if self.weight is not None and self.count_rows:
            raise UsageError("--weight and --count-rows both give weights. Choose one.")
        if self.directed and self.bipartite:
            raise UsageError("With --bipartite, every edge points one way. Leave out --directed.")
        if (self.directed or self.bipartite or self.weighted) and self.method != "smooth-dk":
            raise UsageError(
                f"{self.method} cannot keep direction, weights or sides. Use --method smooth-dk."
            )
        if self.public_nodes is not None and self.method != "smooth-dk":
            raise UsageError(f"{self.method} cannot keep node ids. Use --method smooth-dk.")

    @property
    def weighted(self) -> bool:
        return self.weight is not None or self.count_rows

    @property
    def unit(self) -> Unit:
        return OrderedPair() if self.bipartite else Pair()
