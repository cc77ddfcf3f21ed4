"""Times follow one rule in every source, and those that cannot be read as asked are refused."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dpsql
from dpsql.privacy import ledger
from dpsql.publish.time_formats import formats_for
from dpsql.sources.inputs import Input, Role, typed_rows
from dpsql.sources.times import Clock
from tests.counts.support import HUGE, occupied, refused, release, store

MONTHS = {"time": "seen", "every": "month", "period": "2024-01-01,2024-03-01"}
HOURS = {"time": "seen", "every": "hour-of-day"}
JANUARY, FEBRUARY = datetime(2024, 1, 1), datetime(2024, 2, 1)
NEW_YORK = "America/New_York"


def read(values, clock, kind="VARCHAR"):
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Kathmandu'")
        connection.execute(f"CREATE TABLE t AS SELECT unnest(?::VARCHAR[])::{kind} AS v", [values])
        [own_type] = map(str, connection.table("t").types)
        rows = typed_rows("t", {"time": Input("v", Role.TIME, clock)}, {"v": own_type})
        return [time for (time,) in connection.sql(f"FROM {rows}").fetchall()]


def test_a_spelling_that_changes_late_is_refused_and_then_read(db):
    store(db, seen=["2024-01-15 08:00:00"] * 3000 + ["2/13/2024 08:00:00"] * 40)
    advice = "--time-format iso --time-format '%m/%d/%Y %H:%M:%S' if the month comes first\\."
    for dry_run in (False, True):
        refused(db, f"40 of the 3,040 .*'9/99/9999 99:99:99'.*{advice}", **MONTHS, dry_run=dry_run)
    made = release(db, **MONTHS, time_format=["iso", "%m/%d/%Y %H:%M:%S"])
    assert occupied(made) == {JANUARY: 3000, FEBRUARY: 40}


def test_one_in_a_thousand_may_be_unreadable_and_missing_values_do_not_count(db):
    missing = [None, "", " ", "NA", "null"] * 100
    store(db, seen=["2024-01-15"] * 998 + ["soon", *missing])
    refused(db, "1 of the 999 values", **MONTHS)
    store(db, seen=["2024-01-15"] * 992 + ["2023-01-15"] * 7 + ["soon", *missing])
    checks = release(db, **MONTHS, dry_run=True).checks
    assert checks["rows not in the period"] == 7
    assert checks["rows with a missing or unreadable time"] == 501
    assert occupied(release(db, **MONTHS)) == {JANUARY: 992}


def test_day_and_month_are_not_confused(db):
    store(db, seen=[f"{day:02}/02/2024" for day in range(1, 29)])
    refused(db, "16 of the 28 .*'?%d/%m/%Y'? if the day", **MONTHS, time_format="%m/%d/%Y")
    both = ["%m/%d/%Y", "%d/%m/%Y"]
    refused(db, "different times for 11 of", **MONTHS, time_format=both)
    assert occupied(release(db, **MONTHS, time_format="%d/%m/%Y")) == {FEBRUARY: 28}


def test_a_short_year_is_not_a_long_one(db):
    store(db, seen=["01/02/24", "02/02/24"])
    refused(db, "%m/%d/%y if the month .* %d/%m/%y if the day", **MONTHS, time_format="%d/%m/%Y")
    assert occupied(release(db, **MONTHS, time_format=["%d/%m/%y", "%d/%m/%Y"])) == {FEBRUARY: 2}


@pytest.mark.parametrize(
    ("value", "format", "options", "message"),
    [
        ("2024-01-05", None, HOURS, "times of day"),
        ("2024-01-05", None, MONTHS | {"period": "2024-01-05 12:00,2024-02-01"}, "times of day"),
        (JANUARY.date(), None, HOURS, "no time of day"),
        ("5/1/2024", "%d/%m/%Y", HOURS, "no time of day"),
        (45300, "excel", HOURS, "no time of day"),
        ("5/1/2024 5:06", "%d/%m/%Y %I:%M", HOURS, "%I needs %p"),
        ("08:15", "%H:%M", HOURS | {"every": "weekday"}, "no year"),
        ("08:15", None, HOURS | {"every": "weekday"}, "no year"),
        ("08:15", "%H:%M", HOURS | {"period": MONTHS["period"]}, "no year"),
        ("08:15 +0100", "%H:%M %z", HOURS | {"time_zone": "UTC"}, "needs a whole date"),
        ("2024-01", "%Y-%m", MONTHS | {"every": "day"}, "no day"),
        ("2024-01", "%Y-%m", MONTHS | {"period": "2024-01-15,2024-03-01"}, "no day"),
        (2024, "%Y", MONTHS, "no month"),
    ],
)
def test_no_part_of_a_time_is_invented(db, value, format, options, message):
    store(db, seen=[value])
    refused(db, message, **options, time_format=format)


@pytest.mark.parametrize(
    ("value", "format", "options", "cell"),
    [
        ("08:15", "%H:%M", HOURS, 8),
        ("8:15 PM", "%I:%M %p", HOURS, 20),
        ("2024-02", "%Y-%m", MONTHS, FEBRUARY),
        (2024, "%Y", MONTHS | {"every": "year", "period": "2024-01-01,2026-01-01"}, JANUARY),
        ("2024-W02", "%G-W%V", MONTHS | {"every": "week"}, datetime(2024, 1, 8)),
    ],
)
def test_a_part_that_is_not_needed_may_be_absent(db, value, format, options, cell):
    store(db, seen=[value])
    assert occupied(release(db, **options, time_format=format)) == {cell: 1}


def instants():
    """Through a year, so on both sides of each change of the clocks."""
    generator, start = random.Random(3), datetime(2024, 1, 1, tzinfo=UTC)
    return [start + timedelta(seconds=generator.randrange(366 * 86400)) for _ in range(300)]


def in_india(time):
    return time.astimezone(ZoneInfo("Asia/Kolkata"))


SPELLINGS = {
    "typed": (None, lambda time: time),
    "offset": (None, lambda time: in_india(time).isoformat()),
    "Z": (None, lambda time: f"{time:%Y-%m-%dT%H:%M:%S}.5Z"),
    "%z": ("%d/%m/%Y %H:%M %z", lambda time: f"{in_india(time):%d/%m/%Y %H:%M %z}"),
    "Z for %z": ("%Y%m%dT%H%M%z", lambda time: f"{time:%Y%m%dT%H%M}Z"),
    "Z in the format": ("%Y%m%dT%H%MZ", lambda time: f"{time:%Y%m%dT%H%M}Z"),
    "offset in the format": ("%c +0530", lambda time: f"{in_india(time):%Y-%m-%d %H:%M:%S %z}"),
    "unix": ("unix", lambda time: int(time.timestamp())),
    "unix-ms": ("unix-ms", lambda time: time.timestamp() * 1000),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_zoned_time_needs_a_zone_and_is_counted_in_it(db, spelling):
    format, spell = SPELLINGS[spelling]
    db.connection.execute("SET GLOBAL TimeZone = 'Asia/Tokyo'; SET GLOBAL Calendar = 'buddhist'")
    store(db, seen=list(map(spell, instants())))
    options = {"time": "seen", "every": "weekday,hour-of-day", "time_format": format}
    refused(db, "--time-zone", **options)
    made = release(db, **options, time_zone="america/new_york")
    local = [time.astimezone(ZoneInfo(NEW_YORK)) for time in instants()]
    assert occupied(made) == Counter((time.isoweekday(), time.hour) for time in local)
    assert f"on the clock of {NEW_YORK}" in made.about["notes"]
    assert occupied(release(db, like=made.name, name="again")) == occupied(made)
    in_utc = Counter((time.isoweekday(), time.hour) for time in instants())
    assert occupied(release(db, **options, time_zone="UTC")) == in_utc


@pytest.mark.parametrize("suffix", ["csv", "geojson", "parquet"])
def test_files_of_each_kind_agree(db, tmp_path, suffix):
    path, text = tmp_path / f"trips.{suffix}", "2024-01-31T21:00:00-05:00"
    point = {"type": "Point", "coordinates": [1, 2]}
    feature = {"type": "Feature", "properties": {"seen": text}, "geometry": point}
    if suffix == "parquet":
        pq.write_table(pa.table({"seen": [datetime.fromisoformat(text)]}), path)
    elif suffix == "csv":
        path.write_text(f"rider,seen\nann,{text}\n")
    else:
        path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    refused(db, "--time-zone", source=path, **MONTHS)
    assert occupied(release(db, source=path, **MONTHS, time_zone=NEW_YORK)) == {JANUARY: 1}
    assert occupied(release(db, source=path, **MONTHS, time_zone="UTC")) == {FEBRUARY: 1}


def test_a_time_without_a_zone_stays_as_it_is_written(db):
    store(db, seen=["2024-03-10 02:30", "2024-03-10T07:30Z"])  # New York skipped 02:30.
    assert occupied(release(db, **HOURS, time_zone=NEW_YORK)) == {2: 1, 3: 1}


@pytest.mark.parametrize("zone", ["BST", "Mars/Olympus", "UTC'); --", "+01:00", ""])
def test_unknown_and_misleading_zones_are_refused(db, zone):
    store(db, seen=[JANUARY])
    refused(db, "--time-zone takes", **HOURS, time_zone=zone)


def test_points_read_a_period_on_the_named_clock(db):
    store(db, x=[1.0] * 50, y=[2.0] * 50, seen=[1706752800] * 30 + [1706792400] * 20)
    options = {"time": "seen", "period": "2024-01-01,2024-02-01", "time_format": "unix"}
    options |= {"protect": "row", "bounds": (0, 0, 4, 4), "time_zone": NEW_YORK}
    made = db.release_points("t", HUGE, **options)
    assert made.table("cells").sum("count").fetchall()[0][0] == pytest.approx(30, abs=0.5)
    assert db.evaluate(made.name)["metrics"][0]["raw"] == 30


@pytest.mark.parametrize("year", [1960, 2024])
@pytest.mark.parametrize("zone", [None, "UTC"])
def test_the_last_nanoseconds_of_a_month_stay_in_it(db, tmp_path, year, zone):
    if zone and year < 1970 and duckdb.__version__.startswith("1."):
        pytest.skip("DuckDB 1.5's Parquet reader cuts zoned nanoseconds towards 1970.")
    end = int(datetime(year, 2, 1, tzinfo=UTC).timestamp()) * 10**9
    times = pa.table({"seen": pa.array([end - 100, end], pa.timestamp("ns", zone))})
    pq.write_table(times, tmp_path / "t.parquet")
    options = MONTHS | {"period": f"{year}-01-01,{year}-03-01", "time_zone": zone}
    made = release(db, source=tmp_path / "t.parquet", **options)
    assert occupied(made) == {datetime(year, 1, 1): 1, datetime(year, 2, 1): 1}


@pytest.mark.parametrize(
    ("value", "format"),
    [
        ("2024-01-31 23:59:59.9999999", "iso"),
        ("2024-01-31 23:59:59.9999999Z", "iso"),
        ("31/1/2024 23:59:59.9999999", "%d/%m/%Y %H:%M:%S.%n"),
        ("31/1/2024 23:59:59.9999999 +00", "%d/%m/%Y %H:%M:%S.%f %z"),
        ("1706745599.99999999", "unix"),
        ("1706745599999.99999", "unix-ms"),
        ("45322.9999999", "excel"),
    ],
)
def test_no_spelling_is_rounded_into_the_next_month(value, format):
    [time] = read([value], Clock((format,), "UTC"))
    assert time.replace(microsecond=0) == datetime(2024, 1, 31, 23, 59, 59)


@pytest.mark.parametrize("kind", ["BIGINT", "DOUBLE", "DECIMAL(18, 2)", "VARCHAR"])
def test_a_number_is_the_same_time_in_every_type(kind):
    values = {"%Y%m%d": "20240201", "unix": "1706745600", "unix-ms": "1706745600000"}
    values["excel"] = "45323"
    for format, value in values.items():
        expected = [FEBRUARY if other == value else None for other in values.values()]
        assert read(list(values.values()), Clock((format,), "UTC"), kind) == expected


def test_an_impossible_day_is_unreadable_and_a_short_fraction_is_exact():
    clock = Clock(("%d/%m/%Y %H:%M:%S.%n%z",), "UTC")
    times = read(["31/02/2024 00:00:00.5+00", "1/02/2024 00:00:00.5+00"], clock)
    assert times == [None, FEBRUARY.replace(microsecond=500000)]


def test_the_ends_of_a_zoned_type_have_no_time():
    ends = ["294247-01-10 04:00:54+00", "290309-12-22 (BC) 00:00:00+00", "infinity", "-infinity"]
    times = read([*ends, "2024-01-31 10:00:00+00"], Clock(zone="Pacific/Kiritimati"), "TIMESTAMPTZ")
    assert times == [None] * 4 + [FEBRUARY]


def test_a_serial_day_goes_to_the_nearest_second():
    assert read(["45323.33333"], Clock(("excel",))) == [FEBRUARY.replace(hour=8)]


def test_no_value_raises_or_changes_how_another_is_read():
    generator = random.Random(5)
    seeds = ["2024-01-31T23:30:00-05:00", "1/2/2024 08:00 +0100", "1/2/2024", "1706745600.5"]
    seeds += ["45323.5", "9999-12-31 24:00:00-19:59", "0000-01-01T00Z", "1e308", "epoch", "-inf"]

    def mutated():
        text = list(generator.choice(seeds))
        text[generator.randrange(len(text))] = generator.choice([*"0199-+:./ TZe'é", "", "99999"])
        return "".join(text)

    values = seeds + [mutated() for _ in range(3000)]
    formats = ("iso", "unix", "unix-ms", "excel", "%d/%m/%Y %H:%M %z", "%d/%m/%Y", "%m/%d/%Y")
    together = read(values, Clock(formats, NEW_YORK))
    assert sum(time is not None for time in together) > 300
    assert read(values, Clock(formats[::-1], NEW_YORK)) == together
    for start in range(3):
        assert read(values[start::3], Clock(formats, NEW_YORK)) == together[start::3]


@pytest.mark.parametrize(
    ("shape", "formats"),
    [
        ("9/99/9999 9:99 xx", ["%m/%d/%Y %I:%M %p", "%d/%m/%Y %I:%M %p"]),
        ("99.99.99", ["%m.%d.%y", "%d.%m.%y"]),
        ("99-xxx-9999 99:99:99.999 +9999", ["%d-%b-%Y %H:%M:%S.%f %z"]),
        ("9999-99-99x99:99:99x", ["iso"]),
        ("9999999999999", ["unix-ms"]),
        ("xxxx", []),
    ],
)
def test_formats_are_suggested_by_shape(shape, formats):
    assert formats_for(shape) == formats


def test_another_zone_cannot_read_a_row_again_in_another_month(db):
    store(db, seen=[datetime(2024, 2, 1, 2, tzinfo=UTC)])
    db.budget(1, per="month", time="seen")
    january, february = ({"period": f"2024-0{n}-01,2024-0{n + 1}-01"} for n in (1, 2))
    release(db, 1, **MONTHS | january, time_zone=NEW_YORK)
    with pytest.raises(dpsql.BudgetError, match="in another way"):
        release(db, 1, **MONTHS | february, time_zone="UTC")
    release(db, 1, **MONTHS | february, time_zone=NEW_YORK.lower())


def test_readings_that_share_a_name_in_the_ledger_agree(db):
    """Ledgers hold the names '' and '%d/%m/%Y' from before zones and lists could be given."""

    def name(value, **options):
        store(db, seen=[value])
        release(db, **MONTHS, **options)
        return ledger.read(db.connection).charges[-1].span.clock

    instant, text, formats = JANUARY.replace(tzinfo=UTC), "2024-01-01T00:00Z", ["%d/%m/%Y", "iso"]
    assert name("2024-01-01") == name(JANUARY, time_zone=NEW_YORK) == ""
    assert name(instant, time_zone="UTC") == ""
    assert name("1/1/2024", time_format="%d/%m/%Y") == "%d/%m/%Y"
    assert name("1/1/2024", time_format=formats) == name("1/1/2024", time_format=formats[::-1])
    assert name(instant, time_zone=NEW_YORK) == name(text, time_zone=NEW_YORK)
    assert len({"", name(text, time_zone="UTC"), name(text, time_zone=NEW_YORK)}) == 3


@pytest.mark.parametrize(
    ("values", "format"),
    [
        (["1704900000", "1707500000", "1706745000"], "unix"),
        (["2024-01-10T15:20Z", "2024-02-09 12:00-05:00", "2024-01-31T23:50Z"], None),
    ],
)
def test_a_zone_is_needed_only_where_it_could_change_a_count(db, values, format):
    months = {"time": "t", "time_format": format, "period": "2024-01-01,2024-03-01"}
    store(db, t=values)
    refused(db, "--time-zone", every="month", **months)
    store(db, t=values[:2])
    refused(db, "--time-zone", every="day", **months)
    made = release(db, every="month", **months)
    assert list(occupied(made).values()) == [1, 1]
    named = release(db, every="month", time_zone="UTC", **months)
    assert occupied(made) == occupied(named)
    if format:  # An offset in ISO text is one row's own, and must not show.
        assert (made.about["notes"], made.options) == (named.about["notes"], named.options)
    assert ("UTC" in made.about["notes"]) == bool(format)


def test_one_row_with_an_offset_does_not_show_in_a_release(db):
    described = []
    for last in ("2024-01-15 12:00:00", "2024-01-15 12:00:00+01:00"):
        db.sql(
            f"CREATE OR REPLACE TABLE t AS SELECT unnest(['2024-01-15 12:00:00', '{last}']) AS at_"
        )
        by_month = {"time": "at_", "every": "month", "period": "2024-01-01,2024-02-01"}
        made = db.release_counts("t", 1e6, protect="row", replace=True, **by_month)
        charge = db.budget()["charges"][-1]
        described.append((made.about["parameters"], made.about["notes"], charge["span"]))
    assert described[0] == described[1]
