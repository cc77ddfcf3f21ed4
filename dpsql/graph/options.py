"""The options of a graph release."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from dpsql.errors import UsageError
from dpsql.privacy.units import DstNode, Node, OrderedPair, Pair, SrcNode, Unit
from dpsql.publish.options import Question, option
from dpsql.publish.times import TimeOptions

_OWN_COLUMNS = ("id", "degree", "in_degree", "out_degree", "side")
_UNITS: dict[str, Unit] = {"pair": Pair(), "node": Node(), "src": SrcNode(), "dst": DstNode()}


@dataclass(frozen=True, kw_only=True)
class Options(TimeOptions):
    """Release a synthetic graph that hides each relationship, or each person."""

    methods: ClassVar = {"smooth-dk": (Pair, Node), "dk-grouped": (Pair,), "dk-pa": (Pair,)}

    src: str | None = option("One end of each edge.", "COL", question=Question.SOURCE)
    dst: str | None = option("The other end.", "COL", question=Question.SOURCE)
    protect: str = option(
        "What to hide: a pair (the default), or a node with all its edges. With --bipartite, "
        "src or dst hides each node of that side.",
        "pair|node|src|dst",
        default="pair",
        question=Question.PRIVACY,
    )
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
        if self.time is not None and self.period is None:
            raise UsageError("--time goes with --period FROM,TO. A graph has no time of its own.")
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

    def check_unit(self) -> None:
        if self.protect not in _UNITS:
            raise UsageError(f"--protect takes {', '.join(_UNITS)}, not {self.protect!r}.")
        if self.protect == "pair":
            return
        if self.protect == "node" and self.bipartite:
            flags = self._conflicts("src")
            raise UsageError(
                "--protect node cannot keep two sides apart. Hide the side that is people: "
                f"--protect src or dst{f', without {flags}' if flags else ''}."
            )
        flags = self._conflicts(self.protect)
        if self.protect != "node" and not self.bipartite:
            raise UsageError(
                f"--protect {self.protect} names one of two sides. Add --bipartite"
                f"{f' and leave out {flags}' if flags else ''}, or use "
                f"{self.protect_flag('node')}."
            )
        if flags:
            raise UsageError(
                f"--protect {self.protect} {self._reason_for_conflict()}. Leave out {flags}, or "
                "hide only each relationship, with --protect pair."
            )

    def protect_flag(self, protect: str) -> str:
        """Spell the flag for advice, such as "--protect node without --directed"."""
        flags = self._conflicts(protect)
        return f"--protect {protect} without {flags}" if flags else f"--protect {protect}"

    def _conflicts(self, protect: str) -> str:
        """Name the given flags that `--protect node`, `src` or `dst` refuses, or return ""."""
        refused = {
            "--public-nodes": self.public_nodes is not None,
            "--node-id": self.node_id is not None,
            "--group": self.group is not None,
            "--method": self.method in ("dk-grouped", "dk-pa"),
            "--directed": self.directed and not self.bipartite,  # Both have their own refusal.
            "--weight": self.weight is not None and protect == "node",
            "--count-rows": self.count_rows and protect == "node",
        }
        flags = [flag for flag, is_refused in refused.items() if is_refused]
        return f"{', '.join(flags[:-1])} and {flags[-1]}" if len(flags) > 1 else "".join(flags)

    def _reason_for_conflict(self) -> str:
        if self.public_nodes is not None or self.node_id is not None or self.group is not None:
            return "hides whether a node exists, which a list of nodes would tell"
        if self.method in ("dk-grouped", "dk-pa"):
            return f"needs the default method, since {self.method} only hides pairs"
        return (
            "cannot yet keep direction or weights: one node could change those of many edges "
            "that are not its own"
        )

    @property
    def weighted(self) -> bool:
        return self.weight is not None or self.count_rows

    @property
    def unit(self) -> Unit:
        return OrderedPair() if self.bipartite and self.protect == "pair" else _UNITS[self.protect]
