from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpsql
from dpsql.inference.activity import Activity, sizes_around
from dpsql.points.estimate.people import best_cap
from dpsql.points.measure import counts as counted
from dpsql.points.measure import people
from dpsql.points.measure.people import UNIT
from dpsql.points.partitions import EXCESS_STEP
from dpsql.privacy.noisy import NoisyCounts
from tests.points.support import point_table, raw_points, raw_table

INSIDE, OUTSIDE = (0.5, 0.5), (2.0, 0.5)
rows = st.lists(st.tuples(st.integers(0, 5), st.sampled_from([INSIDE, OUTSIDE])), max_size=40)


def exact_readings(table, cap):
    with raw_points([point for _, point in table], 1e12, people=[who for who, _ in table]) as raw:
        histogram = people.people_by_rows(raw, sizes_around(cap), Fraction(10**10), "people").values
        raw = people.capped(raw, cap)
        counts = [
            counted.total(raw, Fraction(10**10)).values,
            counted.left_out(raw).values,
        ]
        return histogram, np.concatenate(counts)


@given(rows, st.integers(0, 5), st.integers(1, 7))
def test_one_person_moves_the_histogram_by_one_and_the_counts_by_the_cap(table, person, cap):
    without = [row for row in table if row[0] != person]
    before, after = exact_readings(without, cap), exact_readings(table, cap)
    assert np.abs(before[0] - after[0]).sum() <= 1
    assert np.abs(before[1] - after[1]).sum() <= cap
    usable = sum(point == INSIDE for _, point in table)
    assert after[0] @ sizes_around(cap) == pytest.approx(usable, abs=0.01)


@pytest.mark.parametrize("cap", [1, 3, 7, 300])
def test_no_number_of_rows_rounds_a_persons_weight_past_the_cap(cap):
    sizes = np.array([*range(1, 400), UNIT - 1, UNIT, UNIT + 1, 3 * UNIT + 1])
    who = np.repeat(np.arange(len(sizes)), sizes)
    with raw_points(np.column_stack([who / 1000, np.zeros(len(who))]), people=who) as raw:
        query = f"SELECT sum(weight)::BIGINT AS w FROM {people.capped(raw, cap).rows} GROUP BY x"
        weights = raw.snapshot.fetch(f"{query} ORDER BY x")["w"]
    allowed = np.minimum(sizes, cap) * UNIT
    assert (weights <= allowed).all() and (weights > allowed - sizes).all()


def test_usable_rows_are_kept_first():
    _, counts = exact_readings([(1, OUTSIDE)] * 50 + [(1, INSIDE)] * 2, cap=3)
    assert counts == pytest.approx([2, 1, 0], abs=0.001)


@pytest.mark.parametrize(
    ("sizes", "least", "most"),
    [
        ([], 1, 1),
        ([1] * 5000, 1, 1),
        ([1] * 5000 + [100_000], 1, 1),
        ([10] * 20_000, 8, 16),
        ([1] * 10_000 + [100] * 5000, 32, 128),
    ],
)
def test_the_chosen_cap_follows_the_crowd(sizes, least, most):
    who = np.repeat(np.arange(len(sizes)), np.array(sizes, int))
    with raw_points(np.full((len(who), 2), 0.5), people=who) as raw:
        histogram = people.people_by_rows(raw, sizes_around(1), Fraction(1, 5), "people")
    assert least <= best_cap(Activity.of(histogram), 0.8) <= most


def test_noise_in_empty_bins_invents_neither_a_cap_nor_rows():
    sizes, random = sizes_around(1), np.random.default_rng(0)
    exact = np.pad([9, 13, 22, 16], (0, len(sizes) - 4))
    for _ in range(500):
        noisy = exact + random.laplace(0, 5, len(sizes))
        crowd = Activity.of(NoisyCounts("", noisy, np.full(len(sizes), 5.0), keys=(sizes,)))
        assert best_cap(crowd, 0.8) <= 8 and crowd.people @ sizes < 3000


@pytest.mark.parametrize("cap", [None, 5])
@pytest.mark.parametrize("method", ["refine", "adaptive-grid"])
def test_counts_estimate_all_rows_so_growth_shows(db, cap, method):
    random = np.random.default_rng(0)
    for habit in (0.3, 0.1):
        who = np.repeat(np.arange(6000), random.geometric(habit, 6000))
        db.load(point_table(random.random((len(who), 2)), who), "visits", replace=True)
        options = {"person": "who", "max_points": cap, "bounds": (0, 0, 1, 1), "method": method}
        release = db.release_points("visits", 1, replace=True, **options)
        [(total,)] = release.table("cells").sum("count").fetchall()
        assert total == pytest.approx(len(who), rel=0.06)
        scales = [release.about["parameters"][f"scale{end}"] for end in ("_low", "", "_high")]
        assert scales == sorted(scales) and not release.warnings


def test_a_release_scales_up_and_says_so(db):
    db.load(point_table([INSIDE] * 1003, [1] * 1000 + [2, 3, 4]), "all_visits")
    db.sql("CREATE VIEW visits AS SELECT x, y, nullif(who, 4) AS who FROM all_visits")
    release = db.release_points("visits", 1e6, person="WHO", max_points=5, bounds=(0, 0, 1, 1))
    assert release.table("cells").sum("count").fetchall()[0][0] == pytest.approx(1002, abs=0.5)
    assert release.about["parameters"]["scale"] == pytest.approx(1002 / 7, rel=0.01)
    assert "--max-points 5 --bounds=0,0,1,1" in release.details
    assert {step["sensitivity"] for step in release.spending[1:-1]} == {5}
    assert release.spending[-1]["step"] == EXCESS_STEP


@pytest.mark.parametrize(
    "who",
    [
        "'nan'::DOUBLE",
        "CASE WHEN range % 2 THEN 0.0::DOUBLE ELSE '-0.0'::DOUBLE END",
        "{'a': NULL::INTEGER}",
        "[1, NULL]",
        "(CASE WHEN range % 2 THEN 'ann' ELSE 'Ann' END) COLLATE NOCASE",
        "CASE WHEN range % 2 THEN INTERVAL 1 MONTH ELSE INTERVAL 30 DAY END",
    ],
)
@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_no_kind_of_id_slips_past_the_cap(db, kind, who):
    db.sql(f"CREATE {kind} visits AS SELECT 0.5 AS x, 0.5 AS y, {who} AS who FROM range(40)")
    with raw_table(db.connection, "visits", person="who") as raw:
        assert 3 * UNIT - 40 < people.capped(raw, 3).totals["kept"] <= 3 * UNIT


def test_ids_of_mixed_type_are_refused_before_the_charge(db):
    db.sql("CREATE TABLE visits AS SELECT 1 AS x, 1 AS y, union_value(a := NULL::INT) AS who")
    with pytest.raises(dpsql.UsageError, match="Cast them to text"):
        db.release_points("visits", 1, person="who", bounds=(0, 0, 2, 2))
    assert db.budget()["spent"] == 0
