"""`--per`: the unit is one person's rows in one calendar period."""

import re
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from dpsql import UsageError
from dpsql.sources.inputs import Input, Role, typed_rows

JANUARY = {"time": "seen", "period": "2024-01-01,2024-02-01"}
PER_DAY = {"person": "rider", "per": "day", **JANUARY}


@pytest.fixture
def commuters(db):
    """Each of 300 riders makes two trips on each of 20 days."""
    db.sql("""
        CREATE TABLE trips AS
        SELECT rider, TIMESTAMP '2024-01-01 08:00' + to_days(day::INT) + to_hours(9 * leg) AS seen,
            rider / 300 AS x, leg + 0.5 AS y, 2.5 AS fare
        FROM range(300) AS a(rider), range(20) AS b(day), range(2) AS c(leg)""")
    return db


def groups(con, rows, per):
    """Return the sets of rows that share an id, among those that have one."""
    con.register("rows", rows)
    inputs = {
        "person": Input("who", Role.PERSON, per),
        "time": Input("seen", Role.TIME),
        "row": Input("n", Role.NUMBER),
    }
    types = {"who": "VARCHAR", "seen": "TIMESTAMP", "n": "BIGINT"}
    source = "(SELECT who COLLATE nocase AS who, seen, n FROM rows)"
    query = f"SELECT list(row) FROM {typed_rows(source, inputs, types)} WHERE person IS NOT NULL"
    return {frozenset(found) for (found,) in con.sql(f"{query} GROUP BY person").fetchall()}


@pytest.mark.parametrize("per", ["hour", "day", "week", "month", "quarter", "year"])
def test_removing_one_unit_removes_one_id_and_regroups_nobody(db, per):
    generator = np.random.default_rng(1)
    hours = generator.choice([0, 1, 23, 24, 167, 168, 744, 2184, 8784], 80) - generator.random(80)
    seen = [datetime(1969, 12, 29) + timedelta(hours=each) for each in hours]
    who = generator.choice(["ann", "ANN", "bo", None], 80)
    rows = pa.table({"who": pa.array(who), "seen": [None, *seen[1:]], "n": range(80)})
    db.connection.register("whole", rows)
    units = db.sql(f"""
        SELECT list(n) FROM whole WHERE who IS NOT NULL AND seen IS NOT NULL
        GROUP BY lower(who), date_trunc('{per}', seen)""").fetchall()
    before = groups(db.connection, rows, per)
    assert before == {frozenset(unit) for (unit,) in units}
    for unit in before:
        rest = rows.filter(pa.array([n not in unit for n in range(80)]))
        assert groups(db.connection, rest, per) == before - {unit}


def test_the_bound_is_on_a_day_so_commuters_cost_little_noise(commuters):
    daily = commuters.release_counts("trips", 1, **PER_DAY, every="day")
    assert daily.about["protected_unit"] == "one person's rows in one day"
    assert daily.about["parameters"]["contribution_bound"] < 10
    assert "every day, epsilon adds up to 31." in daily.summary
    assert commuters.budget()["charges"][0]["protected_unit"] == daily.about["protected_unit"]
    assert daily.table("totals").fetchall()[0][1] == pytest.approx(12_000, rel=0.02)


def test_distinct_units_are_person_days(commuters):
    made = commuters.release_counts("trips", 1e5, **PER_DAY, count="people", every="week")
    assert made.about["count_unit"] == "person-days"
    weeks = [round(count) for (count,) in made.table("counts").select("count").fetchall()]
    assert weeks == [2100, 2100, 1800, 0, 0]
    assert commuters.evaluate(made.name)["metrics"][0]["raw"] == 6000


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("counts", {"every": "weekday", "sum": "fare", "mean": "fare"}),
        ("counts", {"every": "week", "count": "people"}),
        ("points", {"bounds": "0,0,1,2"}),
        ("points", {"bounds": "0,0,1,2", "period": None}),
    ],
)
def test_no_text_calls_the_unit_a_person(commuters, tmp_path, kind, options):
    commuters.budget(9, per="month", time="seen")
    trial = commuters.release(kind, "trips", 1, dry_run=True, **PER_DAY | options)
    made = commuters.release(kind, "trips", 1, **PER_DAY | options)
    commuters.report(made.name, tmp_path / "page.html")
    page = re.sub(r"(?s)<(script|style).*?</\1>", "", (tmp_path / "page.html").read_text("utf-8"))
    comments = commuters.sql("SELECT comment FROM duckdb_tables()").fetchall()
    texts = f"{trial} {made} {made.details} {made.spending} {comments} {page}"
    as_a_whole = r"all their rows|(each|a|per) person (count|with|,)|busier people|\d people\b"
    assert not re.findall(f"(?i){as_a_whole}|people by|each person's|a person’s total", texts)
    assert "person-day" in texts
    assert re.search(r"adds up to (31\.|1 times the number of days)", made.summary)


@pytest.mark.parametrize(
    "options",
    [
        {"protect": "row", "per": "day", **JANUARY},
        {"person": "rider", "per": "day"},
        PER_DAY | {"per": "fortnight"},
    ],
)
def test_a_period_needs_a_person_a_time_and_a_calendar_unit(commuters, options):
    with pytest.raises(UsageError, match="--per"):
        commuters.release_counts("trips", 1, **options)


def test_zoned_times_need_a_clock_to_tell_days_apart(commuters):
    commuters.sql("CREATE TABLE zoned AS SELECT rider, seen::TIMESTAMPTZ AS seen FROM trips")
    with pytest.raises(UsageError, match="--time-zone"):
        commuters.release_counts("zoned", 1, person="rider", per="day", time="seen")


def test_the_most_distant_times_do_not_fail_a_release(commuters):
    for time in ("290309-12-22 (BC) 00:00:00", "294247-01-10 04:00:54", "infinity"):
        commuters.connection.execute("INSERT INTO trips VALUES (1, ?, 0, 0, 0)", [time])
    made = commuters.release_counts("trips", 1e5, person="rider", per="year", time="seen")
    assert round(made.table("counts").fetchall()[0][0]) == 12_000
