"""The default method: measure coarsely, split where dense, merge where sparse, measure again."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.db.udf import run_udf
from dpsql.places.box import Box
from dpsql.points import measure, quadtree
from dpsql.points.cell_size import LeastCell
from dpsql.points.estimate.descent import descend
from dpsql.points.estimate.merge import group_cells
from dpsql.points.estimate.network import trained_network
from dpsql.points.estimate.pruning import pruned
from dpsql.points.estimate.shares import Sharing
from dpsql.points.estimate.splitting import Splitting, grow_tree
from dpsql.points.estimate.tree import Tree
from dpsql.points.tables import Hierarchy
from dpsql.points.tuning.refine import ROUND_UNITS
from dpsql.privacy.noisy import NoisyCounts


def refine(
    private: measure.Points, total: NoisyCounts, core: Box | None, least: LeastCell | None = None
) -> Hierarchy:
    """Spend all that is left. `core` is the part of the unit square thought to hold most points."""
    rules = Splitting(
        float(private.accountant.remaining), float(total.values[0]), core or Box(0, 0, 1, 1), least
    )
    sharing = Sharing(trained_network(), rules.epsilon)
    tree = grow_tree(
        total, measure.cut_reader(private, ROUND_UNITS, rules.core_depth), rules, sharing
    )
    cells, counts = _consistent_cells(tree, rules, sharing)
    boxes = quadtree.boxes(cells)
    grid_of_cell, domain_of_grid = group_cells(boxes, counts)
    parameters: dict[str, object] = {"depth": int(quadtree.depths(cells).max())}
    return Hierarchy(boxes, counts, np.arange(len(cells)), grid_of_cell, domain_of_grid, parameters)


def _consistent_cells(tree: Tree, rules: Splitting, sharing: Sharing) -> tuple[Ints, Floats]:
    """The cells to publish, and their counts."""

    def consistency(cells: Ints, values: Floats, precisions: Floats) -> tuple[Ints, Floats]:
        found = descend(Tree(cells, values, precisions), rules.to_publish, sharing)
        return pruned(found.cut, found.counts, rules.epsilon)

    table = {"cell": tree.cells, "noisy_count": tree.values, "weight": tree.precisions}
    returns = {"cell": "BIGINT", "count": "DOUBLE"}
    found = run_udf("points/consistent_cells", consistency, returns, noisy_tree=table)
    return found["cell"], found["count"]
