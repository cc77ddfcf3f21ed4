from fractions import Fraction

import pytest

from tests.audit import bugs, cases
from tests.audit.replay import replay
from tests.audit.tape import LeakError

CASES = list(cases.all_cases(generated=1))
HUBS = cases.joined_hubs()
BRIDGE = cases.bridged_cliques()
CENTRAL = cases.points("central", cases.town(), (0.501, 0.501))
OUTLIER = cases.points("outlier", cases.town(), (1e3, 1e3), extent="private bounds")
TRAVELLER = cases.points("traveller", cases.town(), cases.town(200, seed=1), "given cap")

STEERED = {"calls differ", "release differs"}  # whichever the exact figure reaches first
PLANTED = [
    (bugs.halved_scale, HUBS, "dk-grouped", {"overspent"}),
    (bugs.halved_scale, CENTRAL, "refine", {"overspent"}),
    (bugs.halved_draws, CENTRAL, "adaptive-grid", {"noise too narrow"}),
    (bugs.true_size, HUBS, "dk-pa", {"calls differ"}),
    (bugs.true_size, CENTRAL, "adaptive-grid", STEERED),
    (bugs.noise_on_occupied_cells_only, HUBS, "dk-pa", {"release differs"}),
    (bugs.bounds_from_the_data, OUTLIER, "refine", STEERED),
    (bugs.output_in_input_order, HUBS, "smooth-dk", {"order differs"}),
    (bugs.pass_in_true_degree_order, BRIDGE, "smooth-dk", STEERED),
    (bugs.uncapped_person, TRAVELLER, "logical-grid", {"overspent"}),
    (bugs.rows_read_anew, TRAVELLER, "refine", {"rows changed"}),
    (bugs.early_rung, CENTRAL, "refine", {"overspent"}),
]


@pytest.mark.parametrize("index", range(len(CASES)), ids=lambda index: str(CASES[index]))
def test_neighbours_give_one_release_within_epsilon(index):
    """Cases take turns in direction. The benchmark runs each in both."""
    loss = replay(CASES[index], from_larger=index % 2 == 1, seed=index)
    assert loss > 0 or CASES[index].may_be_refused, "the unit reached no mechanism"


@pytest.mark.parametrize("method", cases.POINT_METHODS)
def test_the_audit_accounts_for_all_that_a_row_costs(method):
    assert Fraction(99, 100) < replay(CENTRAL.using(method=method), from_larger=True) <= 1


def test_the_audit_reaches_every_step_that_reads_single_nodes():
    with BRIDGE.release(with_unit=True) as release:
        steps = {step["step"] for step in release.spending}
    assert {"node degrees", "edges to communities", "edges within communities"} <= steps


@pytest.mark.parametrize(
    ("plant", "case", "method", "reasons"),
    PLANTED,
    ids=[f"{plant.__name__}, {method}" for plant, _, method, _ in PLANTED],
)
def test_a_planted_bug_is_caught(plant, case, method, reasons, monkeypatch):
    case = case.using(method=method)
    replay(case, from_larger=False)
    plant(monkeypatch)
    with pytest.raises(LeakError) as caught:
        replay(case, from_larger=False)
    assert caught.value.reason in reasons
