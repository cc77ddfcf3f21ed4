"""Hunts for neighbouring inputs that move a table of counts further than its noise allows for."""

from contextlib import contextmanager
from fractions import Fraction

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import shapely

from dpsql.counts.layout import Key, Layout
from dpsql.counts.measure import raw, table
from dpsql.places.box import Box
from dpsql.places.hexagons import Hexagons
from dpsql.places.locate import PolygonIndex
from dpsql.privacy.accountant import for_dry_run
from dpsql.privacy.people import UNIT
from dpsql.privacy.sealed import Raw
from dpsql.privacy.snapshot import LocalSnapshot
from tests.audit.tape import Draw, Tape

EPSILON = Fraction(7, 3)
LAYOUT = Layout((Key("a", pa.nulls(3), "a"), Key("b", pa.nulls(4), "b")))


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect() as opened:
        yield opened


@contextmanager
def placed(connection, rows):
    """Each row is a person and a position in each key, where -1 is outside it."""
    with connection.cursor() as cursor:
        cursor.register("given", pa.table(list(rows.T.copy()), ["person", "a", "b"]))
        source = "(SELECT person, nullif(a, -1) AS a, nullif(b, -1) AS b FROM given)"
        yield raw.place_people(Raw(LocalSnapshot(cursor, source), for_dry_run(EPSILON)), LAYOUT)


def tiers(connection, rows, bounds, keys=range(2), distinct=False):
    with placed(connection, rows) as found:
        return table.count_in_tiers(raw.group_by_person(found, keys, distinct), np.array(bounds))


def cost(one, other):
    """The invariant's sum: each tier's change over its bound, with the rows left out."""
    changes = abs(one.exact - other.exact).reshape(len(one.bounds), -1).sum(axis=1)
    changes[-1] += abs(one.outside - other.outside).item()
    return sum(map(Fraction, changes.tolist(), (one.bounds * UNIT).tolist()))


def person(random, usable, outside):
    inside = random.integers(0, [1, *LAYOUT.shape], (usable, 3))
    return np.vstack([inside, np.tile([0, -1, 0], (outside, 1))])


BOUNDS = [(1,), (1, 2), (3,), (3, 17), (1, 7, 50), (5, 10, 40, 320), (2**14, 2**17, 2**20)]


@pytest.mark.parametrize("bounds", BOUNDS, ids=str)
def test_a_person_costs_one_between_all_tiers(connection, bounds):
    random = np.random.default_rng(bounds)
    rest = random.integers([1, -1, -1], [12, *LAYOUT.shape], (80, 3))
    before, costs = tiers(connection, rest, bounds), []
    near = {min(bound, 2**14) + step for bound in bounds for step in (-1, 0, 1)}
    for usable in {0, 5000, 20_000, *near, *random.integers(1, min(bounds[-1], 999) + 1, 3)}:
        rows = np.vstack([rest, person(random, usable, random.choice([0, 1, 100]))])
        after = tiers(connection, rows, bounds)
        costs.append(cost(before, after))
        if usable <= bounds[-1]:
            assert (after.exact - before.exact).sum() == usable * UNIT
    assert Fraction(999, 1000) < max(costs) <= 1


@pytest.mark.parametrize("keys", [range(0), range(1), range(1, 2), range(2)], ids=str)
def test_a_distinct_person_adds_at_most_one_to_a_cell(connection, keys):
    random = np.random.default_rng(0)
    for bounds in ((1,), (2, 9), (20, 160)):
        nobody = tiers(connection, person(random, 0, 0), bounds, keys, distinct=True)
        found = tiers(connection, person(random, 200, 50), bounds, keys, distinct=True)
        assert 0 < found.exact.sum(axis=0).max() <= UNIT
        assert cost(nobody, found) <= 1


@pytest.mark.parametrize("usable", [0, 1, 2, 3, 9, 17, 18, 5000])
def test_no_reading_loses_more_than_its_epsilon(connection, usable):
    random, share = np.random.default_rng(usable), EPSILON / 5
    rest = random.integers([1, -1, -1], [12, *LAYOUT.shape], (80, 3))
    tapes = []
    for rows in (rest, np.vstack([rest, person(random, usable, 4)])):
        tapes.append(Tape(0, *tapes))
        with tapes[-1].running(), placed(connection, rows) as found:
            chosen = raw.group_by_person(found, range(2), False)
            raw.people_by_rows(chosen, np.array([1, 2, 4, 8, 16]), share, "people")
            counted = table.count_in_tiers(chosen, np.array([3, 17]))
            table.left_out(counted)
            for axes in ((), (0,), (1,), (0, 1)):
                table.noisy_marginal(counted, str(axes), axes, share)
    histogram, outside, *marginals = map(Draw.loss, *(tape.draws for tape in tapes))
    assert max(histogram, *marginals) <= share
    assert 0 < histogram + outside + sum(marginals) <= EPSILON


@pytest.mark.parametrize("parts", [(0, 0, 0), (1, 0, 1), (2, 0, 1)], ids=str)
def test_no_person_moves_the_larger_zones_by_more_than_their_epsilon(connection, parts):
    random, share, parts, losses = np.random.default_rng(parts), EPSILON / 4, np.array(parts), []
    rest = random.integers([1, -1, -1], [12, *LAYOUT.shape], (80, 3))
    for usable in (1, 3, 9, 18, 500):
        tapes = []
        for rows in (rest, np.vstack([rest, person(random, usable, 4)])):
            tapes.append(Tape(0, *tapes))
            with tapes[-1].running(), placed(connection, rows) as found:
                bounds = np.array([3, 17])
                counted = table.count_in_tiers(raw.group_by_person(found, (0, 1), False), bounds)
                for axes in ((0,), (0, 1)):
                    table.noisy_marginal(counted, "rows", axes, share, parts)
                    once = table.count_in_tiers(
                        raw.group_by_person(found, axes, True, parts), bounds
                    )
                    table.noisy_marginal(once, "people", (0, 1), share)
                    assert once.exact.sum(axis=0).max() <= len(set(rows[:, 0])) * UNIT
        losses += map(Draw.loss, *(tape.draws for tape in tapes))
    assert share * Fraction(99, 100) < max(losses) <= share


@pytest.mark.parametrize("hexagons", [False, True])
def test_a_points_region_depends_on_that_point_alone(hexagons):
    shapes = shapely.box([0, 0.25, 0], [0, 0, 0.5], [0.75, 1, 1], [0.5, 0.5, 1])
    index = Hexagons(Box(0, 0, 1, 1), 4) if hexagons else PolygonIndex(shapes, True)
    values = [0, 0.25, 0.5, 0.75, 1, 360, -359.5, 90, 1e308, 5e-324, np.inf, -np.inf, np.nan]
    x, y = (axis.flatten() for axis in np.meshgrid(values, values))
    together = index.places(x, y)
    assert together.tolist() == [index.places(x[[i]], y[[i]]).item() for i in range(len(x))]
    assert (together[~(np.isfinite(x) & np.isfinite(y))] == -1).all()
    assert together.max() > 0
