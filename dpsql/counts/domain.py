"""All that is public about a table: its layout, the zones behind its regions, and its totals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.counts.layout import FOUND_PLACE, Key, Layout
from dpsql.counts.roll_ups import Level, RollUp

# A table without keys has one cell. This key gives it an axis, and is never written.
NO_KEY = Key("", pa.nulls(1), "0")


def joint_name(columns: Sequence[str]) -> str:
    return " and ".join(columns)


@dataclass(frozen=True)
class Zones:
    """The public polygons or hexagons that `region` and `to_region` stand for."""

    names: pa.Array | pa.ChunkedArray
    shapes: NDArray[np.object_]
    lonlat: bool
    places: Callable[[Floats, Floats], Ints]  # A point's zone, or -1, depends on it alone.
    projected_from: str | None = None  # The rows may be in this planar system.
    within: Mapping[str, pa.Array] = field(default_factory=dict)  # Each names their larger zones.
    population: pa.Array | None = None

    @cached_property
    def levels(self) -> list[Level]:
        return [Level.of(*item) for item in self.within.items()]


@dataclass(frozen=True)
class Domain(Layout):
    """A layout, with what only estimation and writing need to know of it."""

    zones: Zones | None = None
    by: tuple[str, ...] = ()  # These listed keys are the user's own, and not regions.
    period_axis: int | None = None

    def with_found(self, found: pa.Table) -> Self:
        """Give the unlisted key its values. Until then it has one, which stands for any."""
        columns = [column.combine_chunks() for column in found.columns]
        values = pa.StructArray.from_arrays(columns, self.unlisted) if columns[1:] else columns[0]
        key = Key(joint_name(self.unlisted), values, FOUND_PLACE)
        return replace(self, keys=tuple(key if old.name == key.name else old for old in self.keys))

    @property
    def named_keys(self) -> tuple[Key, ...]:
        return tuple(key for key in self.keys if key is not NO_KEY)

    @property
    def cells(self) -> RollUp:
        return RollUp.of(self.shape, tuple(range(len(self.named_keys))))

    @property
    def key_totals(self) -> list[RollUp]:
        """List the grand total, and then each key's totals."""
        by_key = ((axis,) for axis in range(len(self.named_keys)))
        return [RollUp.of(self.shape, axes) for axes in ((), *by_key)]

    @property
    def zone_totals(self) -> list[RollUp]:
        """List the totals of each level of larger zones: alone, and then by period."""
        by = [(0,)] if self.period_axis is None else [(0,), (0, self.period_axis)]
        levels = self.zones.levels if self.zones else []
        return [RollUp.of(self.shape, axes, level) for level in levels for axes in by]

    @property
    def totals(self) -> list[RollUp]:
        """List the parts of the table `totals`, in the order of its rows."""
        return [*self.key_totals, *self.zone_totals]
