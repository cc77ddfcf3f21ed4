"""What a point method returns."""

from dataclasses import dataclass, field

from dpsql.arrays import Floats, Ints


@dataclass(frozen=True)
class Hierarchy:
    """Cells in leaves, in logical grids, in domains. Each level's labels run from 0 without gaps.

    Only cells carry counts, so every parent is the sum of its children.
    """

    boxes: Floats  # rows (xmin, ymin, xmax, ymax) that tile the unit square; shared edges are equal
    counts: Floats  # per cell, never negative
    leaf_of_cell: Ints
    grid_of_leaf: Ints
    domain_of_grid: Ints
    parameters: dict[str, object] = field(default_factory=dict)  # public or noisy; go into `about`
