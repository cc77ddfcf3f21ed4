"""The options of a graph release."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar

from dpsql.errors import UsageError
from dpsql.graph.group_option import parse_private_group
from dpsql.privacy.units import DstNode, Node, OrderedPair, Pair, SrcNode, Unit
from dpsql.publish.options import Question, option
from dpsql.publish.times import TimeOptions
from dpsql.runtime.arguments import Location, check_argument, check_location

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
        "Keep these ids, which must not come from edges. With --protect src or dst, they name "
        "the other side.",
        "SOURCE",
        stored=False,
    )
    private_nodes: Any = option(
        "With --protect node: each node's group, which is hidden with it.", "SOURCE", stored=False
    )
    node_id: str | None = option("The ids in either table of nodes.", "COL", stored=False)
    group: Any = option(
        "Keep the groups in this column of the nodes. With --private-nodes, list its values.",
        "COL|COL=A,B,...",
    )
    directed: bool = option("Keep which way edges point, from src to dst.", default=False)
    weight: str | None = option("Keep weights: the sum of this over an edge's rows.", "COL")
    count_rows: bool = option("Keep weights: the number of an edge's rows.", default=False)
    bipartite: bool = option("src and dst are two kinds of thing.", default=False)
    method: str = option("smooth-dk (the default), dk-grouped or dk-pa.", default="smooth-dk")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.time is not None and self.period is None:
            raise UsageError("--time goes with --period FROM,TO. A graph has no time of its own.")
        self._check_nodes()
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

    def _check_nodes(self) -> None:
        if self.private_nodes is not None:
            if not isinstance(self.private_nodes, str | PathLike):
                raise UsageError(
                    "--private-nodes takes a table's name or a file's path. Data in memory goes "
                    "to `load` first."
                )
            check_location("--private-nodes", self.private_nodes)
            object.__setattr__(self, "group", parse_private_group(self.group))
        else:
            for flag, given in (("--node-id", self.node_id), ("--group", self.group)):
                if given is not None and self.public_nodes is None:
                    raise UsageError(f"{flag} names a column of --public-nodes. Give that too.")
            check_argument("group", "str | None", self.group)
        column = self.group_column
        if column is not None and column.lower() in ("", *_OWN_COLUMNS):
            raise UsageError(f"The release has a column {column!r} already. Rename yours.")

    def check_unit(self) -> None:
        if self.protect not in _UNITS:
            raise UsageError(f"--protect takes {', '.join(_UNITS)}, not {self.protect!r}.")
        if self.private_nodes is not None and (self.protect != "node" or self.bipartite):
            raise UsageError(
                "--private-nodes hides each node with its group, in a graph of one kind of node. "
                f"Give {self.protect_flag('node')}"
                f"{', and leave out --bipartite' if self.bipartite else ''}."
            )
        if self.protect == "pair":
            return
        has_table = self.private_nodes is not None or self.public_nodes is not None
        if self.protect == "node" and self.group and not has_table:
            raise UsageError(
                "With --protect node, each node's group is private. Give their table as "
                "--private-nodes, and list the values, as in --group COL=A,B,C."
            )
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
                f"--protect {self.protect} {self._reason_for_conflict()}. Leave out {flags}"
                f"{self._other_ways()}."
            )

    def protect_flag(self, protect: str) -> str:
        """Spell the flag for advice, such as "--protect node without --directed"."""
        flags = self._conflicts(protect)
        return f"--protect {protect} without {flags}" if flags else f"--protect {protect}"

    def _conflicts(self, protect: str) -> str:
        """Name the given flags that `--protect node`, `src` or `dst` refuses, or return ""."""
        is_private = self.private_nodes is not None
        refused = {
            "--public-nodes": self.public_nodes is not None and protect == "node",
            "--node-id": self.node_id is not None and protect == "node" and not is_private,
            "--group": self.group is not None and not is_private,
            "--method": self.method in ("dk-grouped", "dk-pa"),
            "--directed": self.directed and not self.bipartite,  # Both have their own refusal.
            "--weight": self.weight is not None and protect == "node",
            "--count-rows": self.count_rows and protect == "node",
        }
        flags = [flag for flag, is_refused in refused.items() if is_refused]
        return f"{', '.join(flags[:-1])} and {flags[-1]}" if len(flags) > 1 else "".join(flags)

    def _reason_for_conflict(self) -> str:
        if self.protect != "node" and self.group is not None:
            return "cannot yet keep groups"
        if self.protect == "node" and self._lists_nodes:
            return "hides whether a node exists, which a list of nodes would tell"
        if self.method in ("dk-grouped", "dk-pa"):
            return f"needs the default method, since {self.method} only hides pairs"
        return (
            "cannot yet keep direction or weights: one node could change those of many edges "
            "that are not its own"
        )

    def _other_ways(self) -> str:
        if self.private_nodes is not None:
            return ""
        ways = ", or hide only each relationship, with --protect pair"
        if self.protect == "node" and self.group is not None:
            ways += ". --private-nodes with --group COL=A,B,C keeps groups and hides the nodes"
        return ways

    @property
    def _lists_nodes(self) -> bool:
        return self.public_nodes is not None or (self.node_id is not None and self.beside is None)

    @property
    def beside(self) -> Location | None:
        return self.private_nodes

    @property
    def group_column(self) -> str | None:
        return next(iter(self.group)) if isinstance(self.group, dict) else self.group

    @property
    def weighted(self) -> bool:
        return self.weight is not None or self.count_rows

    @property
    def unit(self) -> Unit:
        return OrderedPair() if self.bipartite and self.protect == "pair" else _UNITS[self.protect]
