"""Smooth degree bins: a degree shares its weight between the two knots around it."""

from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Floats, Ints

WHOLE = 2**24  # This is a weight of 1 in fixed point.
UNIT = 2**16  # Fractional cells count multiples of 1/UNIT.
HIGHEST_KNOT = 2**20  # Staying well under WHOLE keeps the rounded weights' steps small.


@dataclass(frozen=True)
class Knots:
    """Public degrees, ascending from 1. A degree above the last one counts as the last."""

    degrees: Ints
    folded: bool = True  # Cells (a, b) and (b, a) are merged, unless the graph has two sides.

    @classmethod
    def spanning(cls, largest_degree: int, ratio: float, folded: bool = True) -> "Knots":
        """Space knots about `ratio` apart, and stretch the last gap to end on `largest_degree`."""
        top = min(max(largest_degree, int(np.ceil(ratio))), HIGHEST_KNOT)
        inner = ratio ** np.arange(max(1, int(np.log(top) / np.log(ratio) + 1e-9)))
        return cls(np.unique(np.append(np.rint(inner), top)).astype(np.int64), folded)

    def __len__(self) -> int:
        return len(self.degrees)

    def places(self, degrees: Ints | Floats) -> Ints:
        """Interpolate each degree's position linearly in its logarithm. Knot i is at i·WHOLE."""
        place = np.interp(np.log(degrees), np.log(self.degrees), np.arange(len(self)))
        return np.rint(place * WHOLE).astype(np.int64)

    def split(self, degrees: Ints | Floats) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints]]:
        """Return (knot, weight) below and above each degree. The weights sum to exactly WHOLE."""
        place = self.places(degrees)
        below = np.minimum(place // WHOLE, len(self) - 2)
        weight_above = place - below * WHOLE
        return (below, WHOLE - weight_above), (below + 1, weight_above)

    def weights(self, degrees: Ints | Floats) -> Floats:
        """Return φ, with a row for each degree and a column for each knot. Rows sum to 1."""
        return np.maximum(0, 1 - np.abs(self.places(degrees)[:, None] / WHOLE - range(len(self))))

    def drift(self) -> int:
        """Bound d · ‖φ(d + 1) − φ(d)‖₁ over all d, in 1/WHOLE, for the very weights of `split`."""
        degrees = np.arange(1, self.degrees[-1] + 1)
        return int((2 * degrees[:-1] * np.abs(np.diff(self.places(degrees)))).max())

    def cells(self) -> tuple[Ints, Ints]:
        """Return the indices of each cell's two knots. If folded, the lower one comes first."""
        lower, higher = np.triu_indices(len(self), 0 if self.folded else -len(self))
        return lower, higher
