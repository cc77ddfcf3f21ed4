import math

import numpy as np
import pytest
from scipy import stats

from tests.audit import bugs
from tests.audit.black_box import CONFIDENCE, attack, epsilon_bound, lone_person, targets

# So few runs can prove an epsilon of 0.68 at most: they catch gross leaks only.
RUNS, EPSILON = 12, 0.5
# The benchmark attacks every method.
TARGETS = [case for case in targets(EPSILON) if case.mode in ("smooth-dk", "refine")]


@pytest.mark.parametrize("case", TARGETS, ids=str)
def test_no_attack_proves_more_than_epsilon(case):
    assert attack(case, RUNS) <= EPSILON


def test_an_uncapped_person_is_found_from_outside(monkeypatch):
    bugs.uncapped_person(monkeypatch)
    assert attack(lone_person().using(epsilon=EPSILON), RUNS) > EPSILON


@pytest.mark.parametrize(("likely", "unlikely"), [(0.5, 0.5), (0.73, 0.27), (0.3, 0.05)])
def test_the_bound_is_too_high_no_more_often_than_it_says(likely, unlikely):
    runs = 30
    hits = np.arange(runs + 1)
    bounds = np.array([[epsilon_bound(often, seldom, runs) for seldom in hits] for often in hits])
    chances = np.outer(stats.binom.pmf(hits, runs, likely), stats.binom.pmf(hits, runs, unlikely))
    assert 0 < chances[bounds > math.log(likely / unlikely)].sum() <= 1 - CONFIDENCE
