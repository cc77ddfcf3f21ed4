"""Hunts for neighbouring inputs that move a table of counts further than its noise allows for."""

from contextlib import contextmanager
from fractions import Fraction

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import shapely

from dpsql.counts import tuning
from dpsql.counts.layout import Key, Layout
from dpsql.counts.measure import raw, table
from dpsql.places.box import Box
from dpsql.places.hexagons import Hexagons
from dpsql.places.locate import PolygonIndex
from dpsql.privacy.accountant import Accountant
from dpsql.privacy.people import UNIT
from dpsql.privacy.sealed import Raw
from dpsql.privacy.snapshot import LocalSnapshot
from tests.audit.tape import Tape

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
        yield raw.place_rows(Raw(LocalSnapshot(cursor, source), Accountant(EPSILON)), LAYOUT, True)


def weights(connection, rows, caps, keys=range(2), distinct=False):
    """The light table with its rows left out, and the heavy one."""
    with placed(connection, rows) as found:
        light = table.count_people(raw.choose_table(found, keys, distinct, EPSILON), *caps)
    return np.append(light.exact, light.outside), np.append(light.heavy.exact, light.heavy.outside)


def person(random, usable, outside):
    inside = random.integers(0, [1, *LAYOUT.shape], (usable, 3))
    return np.vstack([inside, np.tile([0, -1, 0], (outside, 1))])


@pytest.mark.parametrize("caps", [(1, 1), (1, 2), (3, 3), (3, 17), (7, 50)], ids=str)
def test_a_person_fills_one_cap_between_both_tables(connection, caps):
    random, (light, heavy) = np.random.default_rng(caps), caps
    rest = random.integers([1, -1, -1], [12, *LAYOUT.shape], (80, 3))
    before, shares = weights(connection, rest, caps), []
    for usable in {0, light - 1, light, light + 1, (light + heavy) // 2, heavy, heavy + 1, 5000}:
        rows = np.vstack([rest, person(random, usable, random.choice([0, 1, 100]))])
        changes = zip(weights(connection, rows, caps), before, caps, strict=True)
        shares.append(sum(Fraction(int(abs(a - b).sum()), cap * UNIT) for a, b, cap in changes))
    assert Fraction(999, 1000) < max(shares) <= 1


@pytest.mark.parametrize("keys", [range(0), range(1), range(1, 2), range(2)], ids=str)
def test_a_distinct_person_adds_at_most_one_to_a_cell(connection, keys):
    random = np.random.default_rng(0)
    for caps in ((1, 1), (2, 9), (20, 160)):
        light, heavy = weights(connection, person(random, 200, 50), caps, keys, distinct=True)
        assert 0 < (light + heavy).max() <= UNIT
        assert light.sum() * caps[1] + heavy.sum() * caps[0] <= UNIT * caps[0] * caps[1]


@pytest.mark.parametrize("unit", [1, UNIT])
@pytest.mark.parametrize("seed", range(3))
def test_a_row_costs_the_same_however_many_rounds_its_total_takes(unit, seed):
    random, rows = np.random.default_rng(seed), len(tuning.ROUND_UNITS)
    exact, rounds = random.integers(0, 9 * unit, (rows, 4)), random.permutation(rows)

    def run(cells, tape):
        with tape.running():
            paid = table.start_rows(table.RawTable(None, Accountant(EPSILON), cells, None, unit))
            table.finish_rows(paid, table.first_totals(paid), rounds)
        return tape

    recorded = run(exact, Tape(seed))
    for row in range(rows):
        larger = exact.copy()
        larger[row, random.integers(4)] += unit
        pairs = zip(recorded.draws, run(larger, Tape(seed, recorded)).draws, strict=True)
        assert EPSILON * Fraction(999, 1000) < sum(a.loss(b) for a, b in pairs) <= EPSILON


def test_cells_are_read_only_once():
    empty = np.zeros((2, 2), np.int64)
    paid = table.start_rows(table.RawTable(None, Accountant(EPSILON), empty, None, 1))
    first = table.first_totals(paid)
    table.finish_rows(paid, first, empty[0])
    with pytest.raises(AssertionError):
        table.finish_rows(paid, first, empty[0])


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
