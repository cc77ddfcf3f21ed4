"""The options of a graph release."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from dpsql.errors import UsageError
from dpsql.privacy.units import Pair, Unit
from dpsql.publish import options
from dpsql.publish.options import option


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
    method: str = option("smooth-dk (the default), dk-grouped or dk-pa.", default="smooth-dk")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.node_id is not None and self.public_nodes is None:
            raise UsageError("--node-id names a column of --public-nodes. Give that too.")
        if self.public_nodes is not None and self.method != "smooth-dk":
            raise UsageError(f"{self.method} cannot keep node ids. Use --method smooth-dk.")

    @property
    def unit(self) -> Unit:
        return Pair()
