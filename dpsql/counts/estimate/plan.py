"""Which marginals to measure beside the cells, and each one's share of epsilon.

The plan follows from the keys' names and sizes alone. It is the same in any order of the keys, and
no reading is chosen by its own noise, so confidence intervals need no correction for selection.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from dpsql.counts.layout import Key
from dpsql.counts.roll_ups import Axes, RollUp, varying_axes


def key_groups(keys: Sequence[Key]) -> list[Axes]:
    """Partition the keys that have several values. Each group may have its marginal measured.

    The smallest keys form one group, as long as it has no more values than the largest key. Beside
    a map's zones, that gives the whole area's series by category.
    """
    axes = sorted(varying_axes(keys), key=lambda axis: (len(keys[axis]), keys[axis].name))
    if len(axes) < 2:
        return [()]  # The only marginal is the grand total.
    sizes = [len(keys[axis]) for axis in axes]
    joined = max(n for n in range(1, len(sizes)) if math.prod(sizes[:n]) <= sizes[-1])
    return [tuple(sorted(axes[:joined])), *((axis,) for axis in axes[joined:])]


def marginal_shares(keys: Sequence[Key], spare: Fraction) -> dict[Axes, Fraction]:
    """Share out at most the `spare` part of epsilon among marginals. The cells get all the rest.

    A total of few cells is known well enough from their sum, and is not measured. The choice
    minimises the product of the cells' variance and that of each group's totals.
    """
    groups, cells = key_groups(keys), math.prod(map(len, keys))
    summed = {group: cells // math.prod(len(keys[axis]) for axis in group) for group in groups}

    def cost(shares: dict[Axes, Fraction]) -> float:
        in_cells = (1 - sum(shares.values())) ** 2
        in_totals = (in_cells / summed[group] + shares.get(group, 0) ** 2 for group in groups)
        return -sum(map(math.log, (in_cells, *in_totals)))

    neediest = sorted(groups, key=lambda group: -summed[group])
    choices = (neediest[:number] for number in range(len(groups) + 1))
    return min((divide(spare, chosen) for chosen in choices), key=cost)


def zone_shares(
    keys: Sequence[Key], zone_totals: Sequence[RollUp], spare: Fraction
) -> dict[RollUp, Fraction]:
    """Give each level of larger zones as much of `spare` as each group of keys is left with.

    A level's totals over all periods get a quarter of that, as the grand total does in `divide`.
    """
    measured = list(dict.fromkeys(zone_totals))
    levels = dict.fromkeys(roll_up.level for roll_up in measured)
    each = spare / (len(key_groups(keys)) + len(levels))
    if len(measured) == len(levels):
        return dict.fromkeys(measured, each)
    return {roll_up: each * Fraction(3 if roll_up.axes[1:] else 1, 4) for roll_up in measured}


def divide(spare: Fraction, marginals: list[Axes]) -> dict[Axes, Fraction]:
    """Give each marginal an equal share, at most half. The grand total, one figure, gets 1/4."""
    shares = {axes: spare / 4 for axes in marginals if not axes}
    by_keys, rest = [axes for axes in marginals if axes], spare - sum(shares.values())
    return shares | {axes: rest / max(len(by_keys), 2) for axes in by_keys}
