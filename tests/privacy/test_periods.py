from contextlib import nullcontext
from datetime import datetime, timedelta
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpsql
from dpsql.privacy import randomness
from dpsql.privacy.ledger import Charge, Ledger
from dpsql.privacy.periods import CALENDAR_UNITS, Calendar, Span

TRIPS = (
    "SELECT i % 50 AS rider, i % 17 AS x, i % 13 AS y, "
    "TIMESTAMP '2024-01-01' + INTERVAL (i * 8) HOUR AS started FROM range(1098) t(i)"
)


@pytest.fixture
def monthly(db):
    db.sql(f"CREATE TABLE trips AS {TRIPS}")
    db.budget(limit=1, per="month", time="Started")
    return db


def month(number):
    return f"2024-{number:02}-01", f"{2024 + number // 12}-{number % 12 + 1:02}-01"


def weekdays(db, period, name, source="trips", epsilon=1, **more):
    options = {"person": "rider", "time": "started", "every": "weekday"} | more
    return db.release_counts(source, epsilon, period=period, name=name, **options)


def test_twelve_months_pass_and_one_that_overlaps_does_not(monthly):
    weekdays(monthly, month(1), "m1")
    for number in range(2, 13):
        last = monthly.release_counts(
            "trips", 1, like="m1", period=month(number), name=f"m{number}"
        )
    assert "1 now, in 2024-12, 12 in total for a person with rows in every month" in str(last)
    with pytest.raises(dpsql.BudgetError, match="1 per month remains for 2024-12 to 2025-01"):
        weekdays(monthly, ("2024-12-31 23:59:59", "2025-02-01"), "late", epsilon=0.01)
    with pytest.raises(dpsql.BudgetError, match="in the fullest month"):
        monthly.release_graph("trips", 0.01, src="x", dst="y", name="all")
    monthly.drop("m3")
    budget = monthly.budget()
    assert (budget["spent"], budget["per"], budget["remaining"]) == (12, "month", 0)
    assert [row["spent"] for row in budget["periods"]] == [1] * 12 + [0]
    weekdays(monthly, ("2025-01-01", "2025-02-01"), "next")


def test_a_limit_in_total_can_become_one_per_month_and_back(db):
    db.sql(f"CREATE TABLE trips AS {TRIPS}")
    db.budget(limit=1)
    weekdays(db, month(1), "january")
    with pytest.raises(dpsql.BudgetError, match="Add --per month --time started"):
        weekdays(db, month(2), "february")
    db.budget(limit=1, per="month", time="started")
    weekdays(db, month(2), "february")
    assert db.budget(limit=2)["remaining"] == 0


@pytest.mark.parametrize(
    ("view", "more", "shares_the_clock"),
    [
        ("FROM trips WHERE x > 0", {}, True),
        ("SELECT rider, started + INTERVAL 1 MONTH AS started FROM trips", {}, False),
        ("SELECT rider, started AS ended FROM trips", {"time": "ended"}, False),
        (
            "SELECT rider, started::VARCHAR started FROM trips",
            {"time_format": "%Y-%m-%d %X"},
            False,
        ),
    ],
)
def test_january_cannot_pass_for_february(monthly, view, more, shares_the_clock):
    weekdays(monthly, month(1), "january")
    monthly.sql(f"CREATE VIEW other AS {view}")
    if shares_the_clock:
        weekdays(monthly, month(2), "february", "other", **more)
    else:
        with pytest.raises(dpsql.BudgetError):
            weekdays(monthly, month(2), "february", "other", **more)


def shifted(name, by):
    return f"VIEW {name} AS SELECT rider, started + {by} AS started FROM memory.main.trips"


LATER = "INTERVAL 1 MONTH"


@pytest.mark.parametrize(
    ("first", "change", "second", "shares_the_clock"),
    [
        ("v", "CREATE TABLE unrelated (i INT)", "v", True),
        ("trips", f"CREATE SCHEMA s; CREATE {shifted('s.trips', LATER)}", "s.trips", False),
        ("trips", f"CREATE TEMP {shifted('trips', LATER)}", "trips", False),
        ("v", f"CREATE OR REPLACE {shifted('v', LATER)}", "v", False),
        ("v", f"CREATE OR REPLACE MACRO lateness() AS {LATER}", "v", False),
        ("v", "SET GLOBAL TimeZone = 'Pacific/Chatham'", "v", False),
        ("jittered", "SELECT 1", "jittered", False),
    ],
)
def test_a_clock_goes_by_what_makes_the_times(monthly, first, change, second, shares_the_clock):
    monthly.sql(f"CREATE MACRO lateness() AS INTERVAL 1 HOUR; CREATE {shifted('v', 'lateness()')}")
    monthly.sql(f"CREATE {shifted('jittered', 'to_days((30 * random())::INT)')}")
    weekdays(monthly, month(1), "january", first)
    monthly.sql(change)
    with nullcontext() if shares_the_clock else pytest.raises(dpsql.BudgetError):
        weekdays(monthly, month(2), "february", second)


def test_data_frames_share_the_clock_of_tables(monthly):
    weekdays(monthly, month(1), "m1")
    for number, frame in (
        (2, monthly.sql("FROM trips").df()),
        (3, pa.table(monthly.sql("FROM trips"))),
    ):
        monthly.connection.register("frame", frame)
        weekdays(monthly, month(number), f"m{number}", "frame")


@pytest.mark.parametrize(
    ("kind", "options"), [("counts", {"every": "week"}), ("points", {"x": "x", "y": "y"})]
)
def test_rows_of_other_periods_change_nothing(db, monkeypatch, kind, options):
    """Under the same noise. They would otherwise take a person's weight, or count as left out."""
    db.sql(f"CREATE TABLE trips AS {TRIPS}")
    db.sql("CREATE TABLE march AS FROM trips WHERE month(started) = 3")
    db.sql("INSERT INTO trips SELECT 1, 1e6, NULL, NULL FROM range(500)")
    found = []
    for source in ("trips", "march"):
        monkeypatch.setattr(randomness, "secure_bytes", np.random.default_rng(0).bytes)
        release = db.release(
            kind, source, 9, person="rider", time="started", period=month(3), **options
        )
        rows = release.table(release.needed[0]).fetchall()
        found.append((rows, release.about["parameters"], db.evaluate(release.name)["metrics"]))
    assert found[0] == found[1]
    assert found[0][2][0]["raw"] == 93


@given(
    st.sampled_from(CALENDAR_UNITS),
    st.lists(st.tuples(st.integers(0, 400), st.integers(1, 400), st.integers(1, 4)), max_size=8),
    st.sampled_from([timedelta(minutes=20), timedelta(hours=13), timedelta(days=3)]),
)
def test_no_moment_pays_more_than_the_limit(unit, asked, tick):
    ledger, first = Ledger(Fraction(4), (), Calendar(unit, "t")), datetime(2023, 12, 30)
    paid = np.zeros(800)
    for start, length, epsilon in asked:
        span = Span("t", "", first + start * tick, first + (start + length) * tick)
        if ledger.remaining(span) >= epsilon:
            charge = Charge(first, *[""] * 7, Fraction(epsilon), span)
            ledger = Ledger(ledger.limit, (*ledger.charges, charge), ledger.calendar)
            paid[start : start + length] += epsilon
    assert paid.max() <= 4 - ledger.remaining() <= 4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--limit 1 --per month", "go together"),
        ("--limit 1 --per fortnight --time t", "--per takes year"),
        ("--limit none --per month --time t", "go with --limit E"),
    ],
)
def test_bad_limits_are_refused(cli, line, cause):
    done = cli(f"budget {line}")
    assert done.status != 0 and cause in done.err
