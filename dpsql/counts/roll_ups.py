"""The ways in which a table's cells are summed: by some keys, and by larger zones.

Every array has an axis for each key, of length 1 where that key is summed over. The regions are
the first key.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.counts.layout import Key
from dpsql.db.arrow import numpy_array

Axes = tuple[int, ...]  # These are the positions of some of a table's keys.
Shape = tuple[int, ...]


def varying_axes(keys: Sequence[Key]) -> Axes:
    """Find the keys that have several values. The others change no figure."""
    return tuple(axis for axis, key in enumerate(keys) if len(key) > 1)


def marginal_shape(shape: Shape, axes: Axes) -> Shape:
    return tuple(size if axis in axes else 1 for axis, size in enumerate(shape))


@dataclass(frozen=True, eq=False)
class Level:
    """A public partition of the regions into larger zones, such as boroughs.

    Any regions that lie in none form one more part, which comes last and is never published.
    """

    key: Key  # Its values are the larger zones, in ascending order.
    parts: Ints  # This is each region's part.

    @classmethod
    def of(cls, name: str, labels: pa.Array) -> Self:
        """Partition the regions by their `labels`, where NULL means no larger zone."""
        values = labels.drop_null().unique().sort()
        parts = pc.index_in(labels, pa.concat_arrays([values, pa.nulls(1, values.type)]))
        return cls(Key(name, values), numpy_array(parts).astype(np.int64))

    @cached_property
    def size(self) -> int:
        return int(self.parts.max()) + 1

    def sum(self, by_region: NDArray[Any]) -> NDArray[Any]:
        order = np.argsort(self.parts, kind="stable")
        starts = np.searchsorted(self.parts[order], np.arange(self.size))
        return np.add.reduceat(by_region[order], starts)

    def over(self, finer: "Level") -> "Level | None":
        """Return this level as a partition of the `finer` one's parts, or None if they cross."""
        parents = np.zeros(finer.size, np.int64)
        parents[finer.parts] = self.parts
        return Level(self.key, parents) if (parents[finer.parts] == self.parts).all() else None


@dataclass(frozen=True)
class RollUp:
    """The totals by some keys. Two are equal if they differ only by keys that have one value."""

    shape: Shape
    level: Level | None = None  # Its parts take the place of the regions.
    axes: Axes = field(default=(), compare=False)  # These keys name its rows in the release.

    @classmethod
    def of(cls, cells: Shape, axes: Axes, level: Level | None = None) -> Self:
        sizes = (level.size, *cells[1:]) if level else cells
        return cls(marginal_shape(sizes, axes), level, axes)

    @property
    def parts(self) -> Ints | None:
        return self.level.parts if self.level else None

    def keys(self, of_cells: Sequence[Key]) -> list[Key]:
        """Choose, from the table's keys, those that name these totals."""
        keys = [self.level.key, *of_cells[1:]] if self.level else of_cells
        return [keys[axis] for axis in self.axes]

    def sum(self, table: NDArray[Any]) -> Floats:
        """Sum a table to these totals. It may have further axes after the keys'."""
        first = 1 if self.level else 0
        summed = tuple(axis for axis, size in enumerate(self.shape) if size == 1 and axis >= first)
        totals = table.sum(summed, float, keepdims=True)
        return self.level.sum(totals) if self.level else totals

    def spread(self, totals: Floats) -> Floats:
        """Give each cell the figure of its total, in an array that broadcasts to the table."""
        return totals[self.level.parts] if self.level else totals
