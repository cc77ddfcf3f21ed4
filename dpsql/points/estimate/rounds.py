"""The course of `refine`: each round's readings decide which cells the next one reads."""

from collections.abc import Callable
from functools import partial

from dpsql.arrays import Ints
from dpsql.points.estimate.descent import Share, descend
from dpsql.points.estimate.splitting import Splitting
from dpsql.points.estimate.tree import Tree
from dpsql.points.tuning.refine import ROUND_UNITS
from dpsql.privacy.noisy import NoisyCounts


def grow_tree(
    total: NoisyCounts, read: Callable[[str, Ints], NoisyCounts], rules: Splitting, share: Share
) -> Tree:
    """`read` takes a step's name and a cut, and returns the cut's noisy counts."""
    tree = Tree.of_total(total)
    for index in range(len(ROUND_UNITS)):
        plan = descend(tree, partial(rules.to_measure, index), share)
        tree = tree.grown(plan.cells, plan.cut, read(f"cell counts, round {index + 1}", plan.cut))
    return tree
