import pytest

from dpsql.graph.measure.one_side import RawPeople
from tests.audit.private_nodes import catalogued, quick_private_nodes
from tests.audit.replay import replay
from tests.audit.tape import LeakError
from tests.graph.support import hurry_the_fit

CASES = list(quick_private_nodes())


@pytest.mark.parametrize("index", range(len(CASES)), ids=lambda index: str(CASES[index]))
def test_neighbours_give_one_release_within_epsilon(index, monkeypatch):
    hurry_the_fit(monkeypatch)
    assert replay(CASES[index], from_larger=index % 2 == 1, seed=index) > 0


def test_listed_items_without_their_cap_are_caught(monkeypatch):
    real = RawPeople.listed_degrees
    monkeypatch.setattr(RawPeople, "listed_degrees", lambda raw, size, cap=None: real(raw, size))
    with pytest.raises(LeakError, match="overspent"):
        replay(catalogued("src"), from_larger=False)
