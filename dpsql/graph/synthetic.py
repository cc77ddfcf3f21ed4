"""What a graph method returns."""

from dataclasses import dataclass, field

from dpsql.arrays import Ints


@dataclass(frozen=True)
class SyntheticGraph:
    edges: Ints  # shape (m, 2): a simple undirected graph on non-negative integers
    parameters: dict[str, object] = field(default_factory=dict)  # public or noisy; go into `about`
    notes: tuple[str, ...] = ()  # sentences for the summary
    mostly_noise: bool = False  # for a reason of the method's own
    communities: Ints | None = None  # by place in the public node list, if there is one
