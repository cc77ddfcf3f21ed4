"""Hunt for a pair that moves a statistic of types by more than its sensitivity, in the real SQL."""

from collections import defaultdict
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from dpsql.graph.estimate.weight_flows import bin_scores
from dpsql.graph.estimate.weights import WeightCells
from dpsql.graph.measure import smooth, types
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.primitives.weight_scale import BIN_OF_ONE, OCTAVES
from dpsql.graph.traits import Traits
from tests.graph.exact import exact
from tests.graph.support import raw_rows

NODES = 12
GROUPS = {
    "nodes": pa.chunked_array([np.arange(NODES)]),
    "labels": pa.chunked_array([["a", "b", None] * (NODES // 3)]),
    "group": "team",
}
TRAITS = {
    "counted rows": Traits(weighted=True, counts_rows=True),
    "directed": Traits(directed=True, weighted=True),
    "groups": Traits(weighted=True, **GROUPS),
    "directed groups": Traits(directed=True, weighted=True, **GROUPS),
    "two sides": Traits(bipartite=True, weighted=True),
    "groups on two sides": Traits(bipartite=True, weighted=True, **GROUPS),
}
ON_ANY_IDS = ["directed", "two sides"]
WEIGHTS = [1, 2, 5, 0.5, -3, 0, 1e-9, 5e-324, 1e17, -1e17, 1.7e308, None, np.nan, np.inf, -np.inf]
CELLS = WeightCells.of({-31: 1, 0: 1, 31: 8, 32: 2, 33: 1}, 2)  # most of WEIGHTS lie outside
BANDS = [0, BIN_OF_ONE + 1]
SCORES = 3 * bin_scores(np.array([[-3, 5], [0.5, 2]]))  # the mechanism must clip these itself


def source(rows, src="BIGINT", dst="BIGINT", weight="DOUBLE"):
    """A query for rows of (src, dst, weight), in columns of those types."""
    texts = [["NULL" if value is None else f"'{value}'" for value in row] for row in rows]
    values = ", ".join(f"({', '.join(row)})" for row in [["NULL"] * 3, *texts])
    columns = f"a::{src} AS src, b::{dst} AS dst, c::{weight} AS weight"
    return f"SELECT {columns} FROM (VALUES {values}) AS given(a, b, c)"


def statistics(rows, traits, top=9, **column_types):
    knots = Knots.spanning(top, 2, folded=not traits.bipartite)
    with raw_rows(source(rows, **column_types), traits) as raw:
        found = {
            "settings": exact(types.mutual_pairs, raw, traits),
            "octaves": exact(types.weight_octaves, raw),
            "grains": exact(types.weight_grains, raw),
            "weights": exact(types.weight_table, raw, traits, CELLS.first_bins, CELLS.nearest),
            "series": smooth.exact_smooth_series(raw, knots),
            "series by band": smooth.exact_series_by_band(raw, knots, BANDS),
        }
        if traits.group:
            found["groups"] = exact(types.group_pairs, raw, traits)
            found["weight flows"] = exact(types.group_weights, raw, traits, SCORES)
        if traits.group and traits.directed:
            found["flows"] = exact(types.group_flows, raw, traits)
        if traits.directed or traits.bipartite:
            found |= {end: exact(types.end_hooks, raw, traits, end, 6) for end in ("src", "dst")}
    return found


def shares_of_sensitivity(before, after):
    shares = {}
    for name, old in before.items():
        new = after[name]
        assert old.sensitivity == new.sensitivity
        assert all(map(np.array_equal, old.keys, new.keys))
        shares[name] = np.abs(old.cells - new.cells).sum() / old.sensitivity
    return shares


def without(rows, pair, traits):
    unit = {pair} if traits.bipartite else {pair, pair[::-1]}
    return [row for row in rows if row[:2] not in unit]


@pytest.mark.parametrize("name", TRAITS)
def test_random_graphs_with_any_weights(name):
    traits, generator = TRAITS[name], np.random.default_rng(0)
    worst = defaultdict(float)
    for size in (3, 25, 90):
        ends = ((NODES + 1) * generator.random((size, 2)) ** 2).astype(int).tolist()
        rows = [(*pair, generator.choice(WEIGHTS)) for pair in ends]
        whole = statistics(rows, traits)
        for row in rows[:3]:
            rest = statistics(without(rows, row[:2], traits), traits)
            for statistic, share in shares_of_sensitivity(whole, rest).items():
                worst[statistic] = max(worst[statistic], share)
    assert max(worst.values()) <= 1
    assert all(share == 1 for statistic, share in worst.items() if "series" not in statistic)


@pytest.mark.parametrize("name", ON_ANY_IDS)
@pytest.mark.parametrize("degree", [32, 45, 63])
def test_joined_hubs_nearly_reach_every_bound(name, degree):
    traits = TRAITS[name]
    leaves = range(2, 2 + degree)
    rest = [row for leaf in leaves for row in ((0, leaf, leaf % 5 - 1), (-leaf, 1, leaf % 3))]
    unit = [(0, 1, 7)] + [(1, 0, -7)] * traits.directed
    shares = shares_of_sensitivity(*(statistics(rows, traits, 64) for rows in (rest, rest + unit)))
    assert 0.97 < min(shares.values()) <= max(shares.values()) <= 1


@pytest.mark.parametrize("pair", [(0, 3), (0, 1), (2, 1)], ids=["within", "onward", "back"])
def test_every_kind_of_pair_moves_the_flows_by_one_at_most(pair):
    traits, rest = TRAITS["directed groups"], [(0, 4, 1), (4, 0, -9), (1, 5, 2), (6, 9, 1e17)]
    before, moved = statistics(rest, traits), []
    for weights in ([1e17], [-1e17], [1e17, 1e17], [1e17, -1e17]):
        unit = [(*ends, weight) for ends, weight in zip([pair, pair[::-1]], weights, strict=False)]
        shares = shares_of_sensitivity(before, statistics(rest + unit, traits))
        moved.append([shares["flows"], shares["weight flows"]])
    assert np.max(moved, axis=0).tolist() == [1, 1]


def test_the_two_directions_of_a_pair_count_a_half_each():
    octaves = statistics([(0, 1, 1), (1, 0, -1), (1, 2, 1)], TRAITS["directed"])["octaves"]
    found = dict(zip(OCTAVES.tolist(), octaves.cells / octaves.unit, strict=True))
    assert {octave: pairs for octave, pairs in found.items() if pairs} == {-31: 0.5, 31: 1.5}


@pytest.mark.parametrize("name", ["two sides", "groups on two sides"])
def test_on_two_sides_a_reversed_row_and_equal_ids_are_pairs_of_their_own(name):
    settings = statistics([(0, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 1)], TRAITS[name])["settings"]
    assert settings.cells.sum() / settings.unit == 3


def test_a_total_does_not_depend_on_the_order_of_rows():
    rows = [(0, 1, weight) for weight in (1e17, 0.5, -1e17)]
    alone = statistics(rows[1:2], TRAITS["directed"])
    for order in (rows, rows[1:] + rows[:1], rows[::2] + rows[1:2]):
        assert not any(shares_of_sensitivity(alone, statistics(order, TRAITS["directed"])).values())


@pytest.mark.parametrize(
    ("kind", "extreme"),
    [
        ("DOUBLE", -1.7e308),
        ("FLOAT", 3e38),
        ("HUGEINT", -(2**127)),
        ("UHUGEINT", 2**128 - 1),
        ("DECIMAL(38, 0)", 10**38 - 1),
        ("DECIMAL(38, 37)", 9.99),
    ],
)
def test_no_weight_overflows(kind, extreme):
    rest, unit = [(0, 1, 1)], [(0, 2, extreme), (2, 0, extreme)] * 20
    found = (statistics(rows, TRAITS["directed"], weight=kind) for rows in (rest, rest + unit))
    shares = shares_of_sensitivity(*found)
    assert shares["weights"] == max(shares.values()) == 1


@pytest.mark.parametrize("name", ON_ANY_IDS)
@pytest.mark.parametrize(
    ("src", "dst", "ids"),
    [
        ("VARCHAR COLLATE NOCASE", "VARCHAR", ["a", "B", "A", "B", "c"]),
        ("VARCHAR", "VARCHAR COLLATE NOACCENT", ["a", "é", "a", "e", ""]),
        ("DOUBLE", "FLOAT", [0.0, 1.5, -0.0, 1.5, np.nan, np.inf, 7]),
        ("HUGEINT", "VARCHAR", [-(2**127), 2**127 - 1] * 2 + [None, 1]),
        ("INT[]", "BIGINT[]", ["[NULL]", "[1, NULL]"] * 2 + [None, "[]"]),
    ],
)
def test_awkward_ids(name, src, dst, ids):
    """The unit joins the first two ids. The next two are the same nodes, however spelled."""
    traits = TRAITS[name]
    rest = [*product(ids, ids[-1:], [1]), *product(ids[-1:], ids, [2])]
    unit = [(ids[0], ids[1], 1), (ids[2], ids[3], 5), (ids[3], ids[2], 5)][: 2 + traits.directed]
    found = [statistics(rows, traits, src=src, dst=dst) for rows in (rest, rest + unit)]
    shares = shares_of_sensitivity(*found)
    assert shares["settings"] == max(shares.values()) == 1
