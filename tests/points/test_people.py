from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dpsql
from dpsql.points.estimate.cap import choose_cap
from dpsql.points.measure import people, totals
from tests.points.support import point_table, raw_points, raw_table

INSIDE, OUTSIDE = (0.5, 0.5), (2.0, 0.5)
rows = st.lists(st.tuples(st.integers(0, 5), st.sampled_from([INSIDE, OUTSIDE])), max_size=40)


def exact_readings(table, cap):
    with raw_points([point for _, point in table], 1e9, people=[who for who, _ in table]) as raw:
        histogram = people.people_by_rows(raw, Fraction(10**4)).values
        raw = people.keep_at_most(raw, cap)
        counts = [totals.total(raw, Fraction(10**4)).values, totals.left_out(raw).values]
        return histogram, np.concatenate(counts)


@given(rows, st.integers(0, 5), st.integers(1, 4))
def test_one_person_moves_the_histogram_by_one_and_the_counts_by_the_cap(table, person, cap):
    without = [row for row in table if row[0] != person]
    before, after = exact_readings(without, cap), exact_readings(table, cap)
    assert np.abs(before[0] - after[0]).sum() <= 1
    assert np.abs(before[1] - after[1]).sum() <= cap


def test_usable_rows_are_kept_first():
    _, counts = exact_readings([(1, OUTSIDE)] * 50 + [(1, INSIDE)] * 2, cap=3)
    assert counts.tolist() == [2, 1]


def test_every_subset_of_a_persons_rows_is_equally_likely():
    who, visit = np.divmod(np.arange(5 * 6000), 5)
    with raw_points(np.column_stack([who / 6000, 2.0**-visit]), people=who) as raw:
        sample = people.keep_at_most(raw, 2)
        kept = raw.snapshot.fetch(f"SELECT sum(y) AS subset FROM {sample.rows} GROUP BY x")
    seen = Counter(kept["subset"])
    assert len(seen) == 10
    assert stats.chisquare(list(seen.values())).pvalue > 1e-4


@pytest.mark.parametrize(
    ("sizes", "least", "most"),
    [
        ([], 1, 1),
        ([1] * 5000, 1, 1),
        ([1] * 5000 + [100_000], 1, 1),
        ([10] * 20_000, 8, 15),
        ([1] * 10_000 + [100] * 5000, 40, 127),
    ],
)
def test_the_chosen_cap_follows_the_crowd(sizes, least, most):
    who = np.repeat(np.arange(len(sizes)), np.array(sizes, int))
    with raw_points(np.full((len(who), 2), 0.5), people=who) as raw:
        assert least <= choose_cap(people.people_by_rows(raw, Fraction(1, 10)), 0.9) <= most


def test_a_release_counts_kept_rows_and_says_so(db):
    db.load(point_table([INSIDE] * 1003, [1] * 1000 + [2, 3, 4]), "all_visits")
    db.sql("CREATE VIEW visits AS SELECT x, y, nullif(who, 4) AS who FROM all_visits")
    release = db.release_points("visits", 1e6, person="WHO", max_points=5, bounds=(0, 0, 1, 1))
    assert release.table("cells").sum("count").fetchall()[0][0] == pytest.approx(7, abs=0.1)
    assert release.about["parameters"]["max_points"] == 5
    assert "--max-points 5 --bounds=0,0,1,1" in release.summary
    assert {step["sensitivity"] for step in release.spending} == {5}
    comments = db.sql("SELECT comment FROM duckdb_columns() WHERE column_name = 'count'")
    assert {"kept rows" in comment for (comment,) in comments.fetchall()} == {True}


@pytest.mark.parametrize(
    "who",
    [
        "'nan'::DOUBLE",
        "CASE WHEN range % 2 THEN 0.0::DOUBLE ELSE '-0.0'::DOUBLE END",
        "{'a': NULL::INTEGER}",
        "[1, NULL]",
        "[union_value(a := NULL::INTEGER)]",
        "(CASE WHEN range % 2 THEN 'ann' ELSE 'Ann' END) COLLATE NOCASE",
        "CASE WHEN range % 2 THEN INTERVAL 1 MONTH ELSE INTERVAL 30 DAY END",
    ],
)
@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_no_kind_of_id_slips_past_the_cap(db, kind, who):
    db.sql(f"CREATE {kind} visits AS SELECT 0.5 AS x, 0.5 AS y, {who} AS who FROM range(40)")
    with raw_table(db.connection, "visits", person="who") as raw:
        assert people.keep_at_most(raw, 3).totals["kept"] == 3


def test_ids_of_mixed_type_are_refused_before_the_charge(db):
    db.sql("CREATE TABLE visits AS SELECT 1 AS x, 1 AS y, union_value(a := NULL::INT) AS who")
    with pytest.raises(dpsql.UsageError, match="Cast them to text"):
        db.release_points("visits", 1, person="who", bounds=(0, 0, 2, 2))
    assert db.budget()["spent"] == 0
