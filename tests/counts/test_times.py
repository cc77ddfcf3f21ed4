from datetime import datetime

import pytest

from tests.counts.support import YEAR, occupied, refused, release, store, store_visits

BY_HOUR = {"time": "seen", "every": "hour", "period": "2020-03-04,2020-03-05"}
FIVE = datetime(2020, 3, 4, 5)


@pytest.mark.parametrize("unit", ["year", "quarter", "month", "week", "day", "hour"])
def test_periods_equal_date_trunc(db, unit):
    store_visits(db)
    start, stop = "2019-12-18 07:30", "2020-05-09 11:10"
    made = release(db, time="seen", every=unit, period=(start, stop))
    where = f"seen >= '{start}' AND seen < '{stop}'"
    truth = (
        f"SELECT date_trunc('{unit}', seen)::TIMESTAMP, count(*) FROM t WHERE {where} GROUP BY 1"
    )
    assert occupied(made) == dict(db.sql(truth).fetchall())
    assert f"within one {unit}" in str(made)


def test_periods_are_half_open_even_before_1970(db):
    store(db, seen=["1969-12-22", "1969-12-28 23:59:59.999", "1969-12-29", "1970-01-05"])
    made = release(db, time="seen", every="week", period="1969-12-22,1970-01-05")
    assert occupied(made) == {datetime(1969, 12, 22): 2, datetime(1969, 12, 29): 1}
    assert "within one" not in str(made)


@pytest.mark.parametrize(
    "kind", ["DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_NS", "TIMESTAMPTZ"]
)
def test_typed_times_ignore_the_connections_zone(db, kind):
    db.connection.execute(f"""
        SET GLOBAL TimeZone = 'Pacific/Honolulu';
        CREATE TABLE t AS
        SELECT unnest(['2020-03-04 05:06:07+00', 'infinity', '-infinity', NULL])::{kind} AS seen
    """)
    zone = {"time_zone": "UTC"} if kind == "TIMESTAMPTZ" else {}
    assert occupied(release(db, time="seen", every="weekday", **zone)) == {3: 1}
    if kind != "DATE":
        assert occupied(release(db, **BY_HOUR, **zone)) == {FIVE: 1}


def test_iso_text_has_many_spellings(db):
    ends = ["T05:06:07", " 05:06", " 5:06:07.123456789", "T05:06:07,5", "T05", "T05:06:07+01:00"]
    ends += ["T04:06:07Z", " 05:06:07 +0100", " 04:06:07 UTC", "T05:06+01", "t04:06:07z", "T04Z"]
    good = [*(f"2020-03-04{end}" for end in ends), " 2020/3/4 05:06 ", "2020-03-03T20:06:07-08:00"]
    bad = ["2020-03-04", "2020-02-31 05:06", "soon", "infinity", "2020-03-04 05:06+99"]
    store(db, seen=[*good * 400, *bad, "", None])
    assert occupied(release(db, **BY_HOUR, time_zone="Europe/Oslo")) == {FIVE: 400 * len(good)}


def test_other_spellings_need_a_format(db):
    store(db, seen=["3/4/2020", "3/14/2020", "3/4/2020", None])
    options = {"time": "seen", "every": "day", "period": YEAR}
    refused(db, "Say how with --time-format", **options)
    refused(db, "Correct --time-format", **options, time_format="%Y-%m-%d")
    refused(db, "--time-format", **options, time_format="%Q")
    made = release(db, **options, time_format="%m/%d/%Y")
    assert occupied(made) == {datetime(2020, 3, 4): 2, datetime(2020, 3, 14): 1}


def test_an_unreadable_time_is_not_quoted(db):
    store(db, seen=["Zoë 12"])
    refused(db, "like 'xxx 99'", **BY_HOUR)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "month"}, "needs --period"),
        ({"every": "fortnight"}, "--every takes"),
        ({"every": ["day", "month"], "period": YEAR}, "just one"),
        ({"every": "day", "period": YEAR[::-1]}, "later end"),
        ({"every": "day", "period": 2020}, "--period takes"),
        ({"every": "hour", "period": "0001-01-01,9999-01-01"}, "Shorten"),
        ({"time_format": "%Y", "by": {"kind": "a"}}, "goes with"),
        ({"every": "weekday", "time": "lon"}, "--time-format"),
    ],
)
def test_unusable_times_are_refused(db, options, message):
    store_visits(db, 5)
    refused(db, message, **{"time": "seen"} | options)


def test_a_report_can_span_the_whole_calendar(db, tmp_path):
    store(db, seen=["2020-03-04"])
    made = release(db, time="seen", every="year", period="0001-01-01,9999-12-31")
    db.report(made.name, tmp_path / "report.html")


@pytest.mark.parametrize(
    ("unit", "expected"), [("15min", {0: 1, 15: 2, 45: 1}), ("30min", {0: 3, 30: 1})]
)
def test_parts_of_an_hour_start_on_the_clock(db, unit, expected):
    seen = ["08:04:59", "08:14:59.9", "08:15:00", "08:29:59", "08:59:59", "09:00:00"]
    store(db, seen=[f"1969-03-04 {time}" for time in seen])
    made = release(db, time="seen", every=unit, period="1969-03-04 08:05,1969-03-04 09:00")
    assert occupied(made) == {datetime(1969, 3, 4, 8, start): n for start, n in expected.items()}
    assert made.table("counts").filter("part_period").count("*").fetchall() == [(1,)]
    assert " hour, whose counts cover only that part" in str(made)
