from dataclasses import replace
from fractions import Fraction

import pytest

from tests.audit import bugs, cases, networks, sources, tables, value_bugs, values
from tests.audit.replay import check_shares, replay
from tests.audit.tape import Draw, LeakError, Tape

CASES = [*cases.all_cases(generated=1, quick=True), *tables.all_tables(), *networks.all_networks()]
CASES += values.all_values()
HUBS = cases.joined_hubs()
BRIDGE = cases.bridged_cliques()
LONG_LIST = cases.cliques_on_a_long_list()
CENTRAL = cases.points("central", cases.town(), (0.501, 0.501))
OUTLIER = cases.points("outlier", cases.town(), (1e3, 1e3), extent="private bounds")
TRAVELLER = cases.points("traveller", cases.town(), cases.town(200, seed=1), "given cap")
FERRY = tables.counts("a lone ferry", ["kind", "month"])
OVERLAP = tables.counts("overlap", ["polygon"])
FLOW = tables.counts("flow", ["hexagon", "destination"])
ONE_DAY = tables.one_day(tables.regular(13))
MUTUAL = networks.network("mutual pair", ["directed"])
HEAVY = networks.network("heavy pair", ["weight"], amounts=[1e6])
LONER = networks.network("a group's only edge", ["group"], (0, networks.LONER))
FORTUNE = values.fares("a fortune", values.MEAN, unit=[1e6])
FRACTION = values.fares("the only fraction", values.QUANTILES)
MISSING = values.fares("missing", values.MEAN, unit=[None])
SEASON_TICKET = values.commuter(values.MEAN | {"count_column": "trips"}, trips=[50])

DIFFERS = {"release differs"}
STEERED = {"calls differ", "release differs"}  # whichever the exact figure reaches first
OVERSPENT = {"overspent", "step overspent"}
PLANTED = [
    (bugs.halved_scale, HUBS, "dk-grouped", {"overspent"}),
    (bugs.halved_scale, CENTRAL, "refine", {"overspent"}),
    (bugs.halved_draws, CENTRAL, "adaptive-grid", {"noise too narrow"}),
    (bugs.true_largest_degree, HUBS, "dk-pa", {"calls differ"}),
    (bugs.true_size, CENTRAL, "adaptive-grid", STEERED),
    (bugs.noise_on_occupied_cells_only, HUBS, "dk-pa", DIFFERS),
    (bugs.bounds_from_the_data, OUTLIER, "refine", STEERED),
    (bugs.output_in_input_order, HUBS, "smooth-dk", {"order differs"}),
    (bugs.pass_in_true_degree_order, LONG_LIST, "smooth-dk", STEERED),
    (bugs.uncapped_person, TRAVELLER, "logical-grid", {"overspent"}),
    (bugs.rows_read_anew, TRAVELLER, "refine", {"rows changed"}),
    (bugs.early_level, CENTRAL, "refine", {"overspent"}),
    (bugs.row_count_in_a_files_notes, HUBS.through(sources.edge_list), "dk-pa", DIFFERS),
    (bugs.coarse_sensitivity_for_fine_knots, cases.fine_knots(), "smooth-dk", OVERSPENT),
    (bugs.weights_rounded_up, TRAVELLER, "adaptive-grid", OVERSPENT),
    (bugs.scale_from_the_true_row_count, TRAVELLER, "adaptive-grid", DIFFERS),
    (bugs.row_count_in_an_export, HUBS.handing_out("out.graphml"), "dk-pa", DIFFERS),
    (bugs.row_count_in_an_export, HUBS.handing_out("out.duckdb"), "dk-grouped", DIFFERS),
    (bugs.full_budget_for_cells, FLOW, "pooled", {"overspent"}),
    (bugs.person_in_every_tier, tables.regular(13), "pooled", {"overspent"}),
    (bugs.listed_values_from_the_data, FERRY, "pooled", {"calls differ"}),
    (bugs.periods_from_the_data, FERRY, "pooled", {"calls differ"}),
    (bugs.point_in_both_polygons, OVERLAP, "pooled", {"overspent"}),
    (bugs.bound_from_the_busiest_person, tables.regular(500), "pooled", {"calls differ"}),
    (bugs.mutual_pair_counted_twice, MUTUAL, "smooth-dk", OVERSPENT),
    (bugs.end_hooks_for_one_direction, MUTUAL, "smooth-dk", OVERSPENT),
    (bugs.weight_cells_from_the_true_range, HEAVY, "smooth-dk", {"calls differ"}),
    (bugs.noise_on_linked_groups_only, LONER, "smooth-dk", STEERED),
    (value_bugs.range_from_the_data, FORTUNE, "pooled", STEERED),
    (value_bugs.slots_from_the_data, FORTUNE, "pooled", OVERSPENT),
    (value_bugs.whole_numbers_from_the_data, FRACTION, "pooled", STEERED),
    (value_bugs.weights_not_divided, values.commuter(values.MEAN), "pooled", OVERSPENT),
    (value_bugs.weights_not_divided, values.commuter(values.SUM), "pooled", OVERSPENT),
    (value_bugs.counts_not_weighed, SEASON_TICKET, "pooled", OVERSPENT),
    (value_bugs.missing_value_counted_twice, MISSING, "pooled", OVERSPENT),
    (value_bugs.anyone_outside_counted, values.partly_outside(), "pooled", OVERSPENT),
    (value_bugs.count_used_as_a_value, values.counted_by_their_count(), "pooled", OVERSPENT),
]


@pytest.mark.parametrize("index", range(len(CASES)), ids=lambda index: str(CASES[index]))
def test_neighbours_give_one_release_within_epsilon(index):
    """Cases take turns in direction. The benchmark runs each in both, with every method."""
    loss = replay(CASES[index], from_larger=index % 2 == 1, seed=index)
    assert loss > 0 or CASES[index].may_be_refused, "the unit reached no mechanism"


@pytest.mark.parametrize("method", cases.POINT_METHODS)
def test_the_audit_accounts_for_all_that_a_row_costs(method):
    assert Fraction(99, 100) < replay(CENTRAL.using(method=method), from_larger=True) <= 1


@pytest.mark.parametrize(
    "case",
    [FERRY, FLOW, tables.regular(13), tables.mostly_outside(), tables.in_larger_zones(), ONE_DAY],
    ids=str,
)
def test_the_audit_accounts_for_all_that_a_table_costs(case):
    assert Fraction(99, 100) < replay(case, from_larger=True) <= 1


@pytest.mark.parametrize(
    "case",
    [
        FRACTION,
        values.fares("a busy row", values.SUM, "event", trips=[99]),
        values.commuter(values.MEAN, values.CAP),
    ],
    ids=str,
)
def test_the_audit_accounts_for_all_that_a_value_costs(case):
    assert Fraction(99, 100) < replay(case, from_larger=True) <= 1


def test_the_audit_reaches_every_step_that_reads_values():
    steps = set()
    for case in (values.fares("one row", values.EVERYTHING), values.commuter(values.SUM)):
        with case.release(with_unit=True) as release:
            steps |= {step["step"] for step in release.spending}
    surveys = {"fare: histogram", "fare: finer histogram", "fare: whole numbers"}
    tables = {f"fare: {statistic} in cells" for statistic in ("sum", "mean", "quantiles")}
    assert surveys | tables | {"fare, each person's total: histogram"} <= steps


def test_only_the_rows_of_a_period_pay_for_its_map():
    case = cases.commuter()
    assert replay(case, from_larger=True) > 0
    elsewhere = case.unit.filter(case.unit["x"].to_numpy() != 0.5)
    assert replay(replace(case, unit=elsewhere), from_larger=False) == 0


def test_the_audit_reaches_every_step_that_reads_single_nodes():
    with BRIDGE.release(with_unit=True) as release:
        assert "pairs of nodes" in {step["step"] for step in release.spending}
    with LONG_LIST.release(with_unit=True) as release:
        read = {name for (name,) in release.table("measurements").project("statistic").fetchall()}
    assert {
        "node degrees",
        "edges to later hubs",
        "edges to communities",
        "edges within communities",
    } <= read


def test_the_audit_reaches_every_step_that_reads_types():
    case = networks.network("office", ["group", "directed", "weight"])
    with case.release(with_unit=True) as release:
        steps = {step["step"] for step in release.spending}
        weights = release.table("edges").project("weight").distinct().fetchall()
    assert {"edges by groups", "mutual pairs", "dst degree hooks", "weights by degrees"} <= steps
    assert len(weights) > 3


@pytest.mark.parametrize("traits", [["weight"], ["directed", "weight"]], ids=" and ".join)
def test_other_rows_for_the_same_pair_cost_at_most_epsilon(traits):
    """Two steps apart, by way of no pair. But the skeleton stays, and it has most of the budget."""
    tapes = []
    for amounts, mutual in (([1], False), ([-0.5, 40.25], True)):
        case = networks.network("rewritten", traits, amounts=amounts, mutual=mutual)
        tapes.append(Tape(0, *tapes))
        with tapes[-1].running(), case.release(with_unit=True):
            pass
    loss = sum(map(Draw.loss, *(tape.draws for tape in tapes)))
    assert 0 < loss <= case.options["epsilon"]


@pytest.mark.parametrize("case", [cases.fine_knots(), cases.large_graph()], ids=str)
def test_the_audit_reaches_fine_knots(case):
    with case.release(with_unit=True) as release:
        series = release.table("measurements").filter("statistic = 'smooth dK-2'")
        knots = sorted(knot for (knot,) in series.project("key_a").distinct().fetchall())
    assert knots[-2] < 1.7 * knots[-3]


def test_the_audit_reaches_a_distant_town():
    with cases.two_towns().release(with_unit=True) as release:
        assert release.about["parameters"]["bounds"][2] > 101
        assert release.about["parameters"]["depth"] > 12


def test_the_audit_reaches_bounds_across_the_antimeridian():
    with cases.pacific().release(with_unit=True) as release:
        west, _, east, _ = release.about["parameters"]["bounds"]
    assert west < 180 < east or west < -180 < east


@pytest.mark.parametrize(
    "losses",
    [
        [("a", 2), ("a", 0), ("b", 0)],
        [("a", 0), ("a", 0), ("b", 1), ("b", 1)],
        [("a", 0), ("a", 0), ("aside", 1), ("b", 1)],
        [("a", 0), ("a", 0), ("b", 0), ("aside", 1)],
    ],
)
def test_a_step_cannot_borrow_from_another(losses):
    spending = [{"step": step, "epsilon": 1.0} for step in "aab"]
    check_shares([("a", 1), ("a", 1), ("aside", 0.5), ("b", 0.25), ("b", 0.25)], spending)
    with pytest.raises(LeakError, match="step overspent"):
        check_shares(losses, spending)


@pytest.fixture(scope="module")
def clean():
    """The cases and methods that have passed with no bug planted."""
    return set()


@pytest.mark.parametrize(
    ("plant", "case", "method", "reasons"),
    PLANTED,
    ids=[f"{plant.__name__}, {method}" for plant, _, method, _ in PLANTED],
)
def test_a_planted_bug_is_caught(plant, case, method, reasons, clean, monkeypatch):
    known, case = (id(case), method), case.using(method=method)
    if known not in clean:
        replay(case, from_larger=False)
        clean.add(known)
    plant(monkeypatch)
    with pytest.raises(LeakError) as caught:
        replay(case, from_larger=False)
    assert caught.value.reason in reasons
