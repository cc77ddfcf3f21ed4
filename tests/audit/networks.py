"""The audit's neighbouring inputs for graphs with groups, direction, weights or two sides."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pyarrow as pa

from tests.audit import sources
from tests.audit.cases import Case, respelled

NODES = 40
LONER = NODES - 1  # has a group of its own, and no edge but the unit
TEAMS = {node: "ab"[node >= 15] for node in range(LONER)} | {LONER: None}
TRAITS = {
    "listed": {"public_nodes": list(TEAMS)},
    "group": {"public_nodes": TEAMS, "group": "team"},
    "directed": {"directed": True},
    "weight": {"weight": "amount"},
    "count": {"count_rows": True},
    "bipartite": {"bipartite": True},
}
UNUSABLE = (None, np.nan, np.inf, -np.inf)


def _rows(pairs, amounts) -> pa.Table:
    """The `amounts` take turns."""
    src, dst = np.array(pairs, np.int64).reshape(-1, 2).T
    amount = pa.array([amounts[row % len(amounts)] for row in range(len(src))], pa.float64())
    return pa.table({"src": src, "dst": dst, "amount": amount})


def _office() -> list[tuple[int, int]]:
    """Two teams and a hub. A third of the pairs are mutual, and some rows are repeated."""
    pairs = [*combinations(range(1, 15), 2), *combinations(range(15, 31), 2)]
    pairs += product([0], range(1, LONER))
    return [*pairs, *(pair[::-1] for pair in pairs[::3]), *pairs[::5], (3, 3)]


def network(name, traits, pair=(0, 20), amounts=(1, 2, 40), *, mutual=True, edges=None) -> Case:
    """The unit has a row for each of `amounts`. On two sides, its reverse is another unit."""
    ends = {pair} if "bipartite" in traits else {pair, pair[::-1]}
    rest = [edge for edge in (_office() if edges is None else edges) if edge not in ends]
    turns = sorted(ends) if mutual else [pair]
    unit = [turns[row % len(turns)] for row in range(len(amounts))]
    options = {"method": "smooth-dk", "epsilon": 20}
    for trait in traits:
        options |= TRAITS[trait]
    label = f"{name}, {' and '.join(traits)}"
    return Case(label, "graph", _rows(rest, (1, 1, 2, 3, 5, 1, 4)), _rows(unit, amounts), options)


def all_networks() -> Iterator[Case]:
    everything, two_sides = ["group", "directed", "weight"], ["group", "bipartite", "weight"]
    yield network("a group's only edge", ["group"], (0, LONER))
    yield network("mutual pair", ["directed"])
    yield network("one-way pair", ["directed", "listed"], (LONER, 0), mutual=False)
    yield network("huge weight", ["weight"], amounts=(1.7e308, 1.7e308, 1))
    yield network("cancelling weights", ["weight"], amounts=(1e17, 0.1, -1e17, -0.1))
    yield network("unusable weights", ["directed", "weight"], amounts=UNUSABLE)
    yield network("many rows", ["group", "count"], amounts=[1] * 100_000)
    yield network("two signs", everything, (0, LONER), (-1e-9, 7.25))
    yield network("one way between groups", ["group", "directed"], (20, 0), mutual=False)
    yield network("heavy between groups", ["group", "weight"], (1, 20), (1e17,))
    yield network("new node", ["bipartite"], (-1, 20))
    yield network("equal ids", ["bipartite", "count"], (20, 20))
    yield network("reversed pair", ["bipartite", "listed"], (1, 0))
    yield network("a group's only edge", two_sides, (LONER, 20), (-0.5,))
    for traits in (everything, two_sides):
        yield network("empty table", traits, edges=[]).using(epsilon=2)
    # The unit alone makes a file's ids text, and its weights fractional.
    for traits in (["directed", "weight"], ["bipartite", "weight"]):
        case = network("fraction", traits, amounts=(0.5, 2))
        whole = case.rest.set_column(2, "amount", case.rest["amount"].cast(pa.int64()))
        rest, unit = (_amounts_as_text(table) for table in (whole, case.unit))
        case = replace(case, rest=rest, unit=unit)
        yield respelled(case, str, "00{}".format).through(sources.csv_file)


def _amounts_as_text(table: pa.Table) -> pa.Table:
    return table.set_column(2, "amount", table["amount"].cast(pa.string()))
