"""The public shape of a table of counts: its keys, in the order in which they are measured."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints


@dataclass(frozen=True)
class Key:
    name: str  # its column in the release
    values: pa.Array | pa.ChunkedArray
    place: str = ""  # SQL for a row's position among the values, or NULL
    nearby: tuple[Ints, ...] = ()  # each has a row of positions for every value; -1 is none
    returns: bool = False  # it has the first key's values, as a flow's destination does
    distances: Floats | None = None  # then, from each origin, in steps between neighbours

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Zones:
    """What `region` and `to_region` stand for."""

    names: pa.Array | pa.ChunkedArray
    shapes: NDArray[np.object_]
    lonlat: bool
    places: Callable[[Floats, Floats], Ints]  # of points; -1 is none
    projected_from: str | None = None  # a planar CRS that the rows may be in

    @property
    def area_unit(self) -> str:
        return "km²" if self.lonlat else "square units"


@dataclass(frozen=True)
class Layout:
    keys: tuple[Key, ...]
    zones: Zones | None = None
    condition: str = "true"  # SQL: whether a row is in the period
    listed: tuple[str, ...] = ()  # the keys whose values are looked up as text, from `by_0` on

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.keys))

    @property
    def size(self) -> int:
        return math.prod(self.shape)
