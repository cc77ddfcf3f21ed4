"""The public partitions of a table of counts, and how a row finds its cell among them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from dpsql.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Key:
    """A column to count by. Its values are public: they were given, or passed a threshold."""

    name: str
    values: pa.Array | pa.ChunkedArray
    # This SQL gives a row's position among the values, or NULL, from that row alone. A list is
    # looked up instead. The last three fields serve only post-processing.
    place: str = ""
    nearby: tuple[Ints, ...] = ()  # Each has a row of related positions for every value, or -1.
    distances: Floats | None = None  # They are from each origin to each destination, in zones.
    partial: Bools | None = None  # It marks the periods that were read only in part, if any were.

    def __len__(self) -> int:
        return len(self.values)

    @property
    def columns(self) -> dict[str, pa.Array | pa.ChunkedArray]:
        """Give the values by column. Unlisted columns that were found together are one key."""
        if not pa.types.is_struct(self.values.type):
            return {self.name: self.values}
        return dict(zip(self.values.type.names, self.values.flatten(), strict=True))


FOUND_PLACE = "found_keys.place"  # `placed_rows` joins the rows to a key that has this place.


@dataclass(frozen=True)
class Layout:
    """The cells are all combinations of the keys' values, numbered with the last key fastest."""

    keys: tuple[Key, ...]
    locate: Callable[[Floats, Floats], Ints] | None = None  # It finds each point's region, or -1.
    condition: str = "true"  # This SQL tells whether a row has a usable time.
    listed: tuple[str, ...] = ()  # These keys are looked up as text, in the columns from `by_0` on.
    values: int = 0  # The rows have this many columns of values, from `value_0` on.
    counted: bool = False  # Each row stands for as many as its `count_column` says.
    unlisted: tuple[str, ...] = ()  # These columns form one key, and follow the listed ones.

    @property
    def unlisted_slots(self) -> list[str]:
        return [f"by_{len(self.listed) + index}" for index in range(len(self.unlisted))]

    @property
    def copies(self) -> str:
        """This SQL gives the number of rows that a row stands for."""
        return "count_column" if self.counted else "1"

    @property
    def carried(self) -> list[str]:
        """These columns go with each row, beside its person and its cell."""
        values = [f"value_{index}" for index in range(self.values)]
        return [*values, "count_column"] if self.counted else values

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.keys))

    @property
    def size(self) -> int:
        return math.prod(self.shape)
