"""A hunt for a hidden node that moves its groups' or its items' counts past their bounds."""

from fractions import Fraction
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from dpsql.graph.measure import one_side, projection, whole_nodes
from dpsql.graph.traits import Traits
from dpsql.privacy.sealed import Raw
from tests.graph.test_node_sensitivity import read, texts

ONE = Fraction(1)
# This stands in for an accountant, and returns each exact figure over its sensitivity.
IN_SENSITIVITIES = SimpleNamespace(
    laplace=lambda step, exact, epsilon, sensitivity, keys=(): exact / sensitivity,
    k_norm=lambda step, exact, epsilon, unit, keys: exact / unit,
)
MECHANISMS = {
    "sizes": lambda raw, caps: whole_nodes.nodes_by_group(raw, 3, caps[0, 0], ONE),
    "across": lambda raw, caps: whole_nodes.edges_between_groups(raw, caps[0, 0], ONE),
    "table": lambda raw, caps: whole_nodes.edges_by_groups(raw, "", caps, ONE),
    "between": lambda raw, caps: whole_nodes.edges_by_groups(raw, "", caps - caps * EYE, ONE),
    "within": lambda raw, caps: whole_nodes.edges_by_groups(raw, "", caps * EYE, ONE),
}
EYE = np.eye(3, dtype=np.int64)


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_node_reaches_its_bound_and_never_passes_it(name):
    generator, pairs = (
        np.random.default_rng(0),
        np.array(list(combinations(range(14), 2)), np.int32),
    )
    losses = []
    for _ in range(600):
        chances = np.where(pairs[:, 0] == 0, generator.random(), generator.random() ** 2)
        edges = generator.permutation(pairs[generator.random(len(pairs)) < chances])
        labels, caps = generator.integers(3, size=14), generator.integers(1, 4, (3, 3))
        without, whole = (
            MECHANISMS[name](
                projection.OrderedGraph(None, IN_SENSITIVITIES, each.T.copy(), labels), caps
            )
            for each in (edges[edges.all(axis=1)], edges)
        )
        losses.append(np.abs(whole - without).sum())
    assert max(losses) == pytest.approx(1)


def test_each_end_keeps_to_the_cap_of_its_own_group():
    star = np.array([[0] * 6, range(1, 7)], np.int32)
    raw = projection.OrderedGraph(None, IN_SENSITIVITIES, star, np.array([0, 1, 1, 1, 1, 1, 1]))
    assert whole_nodes.edges_by_groups(raw, "", np.array([[0, 4], [1, 0]]), ONE) * 4 == [4]
    assert whole_nodes.edges_by_groups(raw, "", np.array([[0, 1], [4, 0]]), ONE) * 4 == [1]


@pytest.mark.parametrize("collations", [("NOCASE", "NOCASE"), ("NOCASE", None), (None, "NOCASE")])
def test_a_nodes_own_spelling_of_its_friends_changes_no_group(collations):
    people = pa.table({"id": list("abcBCz"), "label": list("xyyxxy")})

    def labels(rows: Raw) -> list[int]:
        rows.snapshot.beside = rows.snapshot.offer("people", people)
        return projection.read_in_turn(rows, pa.array(["x", "y"])).labels.tolist()

    others, own = [("b", "c"), ("c", "z")], [("B", "a"), ("a", "C"), ("C", "a"), ("a", "Z")]
    assert read(others, texts(collations), labels) == [0, 0, 1]
    for rows in (own + others, others + own):
        assert read(rows, texts(collations), labels) == [0, 0, 0, 1]


def test_a_buyer_reaches_the_bounds_on_listed_items_and_never_passes_them(monkeypatch):
    monkeypatch.setattr(one_side.randomness, "secret_key", lambda: 7)
    traits = Traits(bipartite=True, protect="src", catalogue=pa.chunked_array([list("abcdeB")]))

    def counts(rows: Raw) -> list[np.ndarray]:
        raw = one_side.read_people(Raw(rows.snapshot, IN_SENSITIVITIES), traits)
        return [
            one_side.capped_items(raw, 6, 2, ONE),
            one_side.chosen_items(raw, np.arange(6), ONE),
        ]

    others = [(person, item) for person in "pqrs" for item in "abcx"]
    own = [(person, item) for person in "vV" for item in "abBcdexy"]
    types = texts(["NOCASE", "NOCASE"])
    (capped, chosen), (more_capped, more_chosen) = (
        read(rows, types, counts) for rows in (others, own + others)
    )
    assert np.abs(more_capped - capped).sum() == 1
    assert (more_chosen - chosen).tolist() == [1] * 6
