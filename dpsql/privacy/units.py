"""The units of privacy. Neighbouring inputs differ by adding or removing one unit."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Unit:
    description: ClassVar[str]  # The ledger and `about` store this text.


class Pair(Unit):
    description = "one pair of nodes, with all its rows"


class OrderedPair(Pair):
    description = "one src with one dst, with all their rows"


class Node(Unit):
    description = "one node, with all its edges"


class SrcNode(Node):
    description = "one src node, with all its edges"


class DstNode(Node):
    description = "one dst node, with all its edges"


class Row(Unit):
    description = "one row"
    not_protected = "A person with several rows is not hidden as a whole."


class CountedEvent(Row):
    description = "one of the events that a row counts"
    not_protected = "A person with several events is not hidden as a whole."


@dataclass(frozen=True)
class Person(Unit):
    description = "one person, with all their rows"
    not_protected = "Someone with several ids is hidden less."
    max_points: int | None = None  # This is the contribution bound. None chooses it privately.


@dataclass(frozen=True)
class PersonPeriod(Person):
    per: str = "day"  # The input stage gives each person a new id in each such period.
    description = property(lambda self: f"one person's rows in one {self.per}")
