"""`--append`: one release that grows by new periods."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pytest
import shapely

from dpsql import DpsqlError
from dpsql.counts.series import totals

SERIES = {"name": "portal", "append": True, "time": "seen", "every": "month", "protect": "row"}
KINDS = {"by": {"kind": ["bus", "tram"]}}
ZONES = {"regions": "zones.geojson", "key": "zone", "region_column": "zone"}
NESTED = ZONES | {"within": "side", "population": "people"}
PEOPLE = {"protect": None, "person": "rider"}
EXACT = 10**5


def month(number):
    return f"2024-{number:02}-01", f"{2024 + number // 12}-{number % 12 + 1:02}-01"


def write_zones(people=1000):
    features = [
        {
            "type": "Feature",
            "properties": {"zone": f"z{n}", "side": "ew"[n % 2], "people": people},
            "geometry": shapely.box(n, 0, n + 1, 1).__geo_interface__,
        }
        for n in range(4)
    ]
    collection = {"type": "FeatureCollection", "features": features}
    Path("zones.geojson").write_text(json.dumps(collection))


@pytest.fixture
def portal(db, tmp_path, monkeypatch):
    """Each of 60 riders makes one trip a day in 2024."""
    monkeypatch.chdir(tmp_path)
    write_zones()
    db.sql("""
        CREATE TABLE trips AS
        SELECT rider, TIMESTAMP '2024-01-01 08:00' + to_days(day::INT) AS seen, 2.0 AS fare,
            'z' || rider % 4 AS zone, if(rider % 3 = 0, 'tram', 'bus') AS kind
        FROM range(60) AS a(rider), range(366) AS b(day)""")
    return db


def append(db, number, epsilon=1, source="trips", **options):
    return db.release_counts(source, epsilon, **SERIES | {"period": month(number)} | options)


def stored(db):
    return {name: db.show("portal").table(name).fetchall() for name in db.show("portal").tables}


def test_twelve_files_make_one_table_under_a_monthly_limit(portal):
    portal.budget(1, per="month", time="seen")
    earlier = []
    for number in range(1, 13):
        portal.sql(f"COPY (FROM trips WHERE month(seen) = {number}) TO 'm{number}.csv'")
        made = append(portal, number, source=f"m{number}.csv", out="out.duckdb", **NESTED)
        with duckdb.connect("out.duckdb", read_only=True) as export:
            rows = export.sql("FROM portal.counts").fetchall()
        assert len(rows) == 4 * number and rows[: len(earlier)] == earlier
        earlier = rows
    assert [each["name"] for each in portal.list()] == ["portal"]
    assert made.about["epsilon"] == 1 and portal.budget()["spent"] == 12
    appends = made.about["parameters"]["series"]
    assert [each["period"][0][:10] for each in appends] == [month(n)[0] for n in range(1, 13)]
    december = [row for row in made.spending if row["step"].startswith("2024-12-01 up to 2025")]
    assert sum(row["epsilon"] for row in december) == pytest.approx(1)
    metrics = {row["metric"]: row for row in portal.evaluate("portal")["metrics"]}
    assert metrics["total"]["raw"] == 60 * 366
    assert max(metrics[f"totals by {by}"]["error"] for by in ("side", "side and period")) < 0.05
    portal.report("portal", "page.html")
    portal.drop("portal")


def test_totals_and_rates_follow_the_series_in_any_order(portal):
    for number in (3, 1, 2):
        made = append(portal, number, EXACT, sum="fare", mean="fare", **NESTED, **KINDS)
    spanning = made.table("totals").filter("period IS NULL AND kind IS NULL")
    rows = spanning.select("coalesce(region, side), count, rate, fare_sum, fare_mean").fetchall()
    riders = {None: 60, "e": 30, "w": 30} | {f"z{n}": 15 for n in range(4)}
    assert len(rows) == len(riders)
    for zone, count, rate, fares, mean in rows:
        assert (count, rate, fares) == pytest.approx((91 * riders[zone], 1365, 2 * count), rel=0.01)
        assert mean is None
    for metric in portal.evaluate("portal")["metrics"]:
        assert metric["error_kind"] != "relative" or metric["error"] < 0.01, metric


def test_margins_over_all_periods_hold_and_grow_as_a_root(db):
    db.sql("""
        CREATE TABLE trips AS
        SELECT TIMESTAMP '2024-01-01' + to_months(m::INT) AS seen, kind
        FROM range(600) AS a(kind), range(9) AS b(m), range(40) AS c(n) WHERE n < kind % 3 * 20""")
    true = np.arange(600) % 3 * 20

    def by_kind(made):
        rows = made.table("totals").filter("kind IS NOT NULL").select("low, high").fetchall()
        return np.array(rows).T

    first = by_kind(append(db, 1, by={"kind": range(600)}))
    for number in range(2, 10):
        low, high = by_kind(append(db, number))
    for size in (0, 20, 40):
        assert ((low <= 9 * true) & (9 * true <= high))[true == size].mean() > 0.78
    assert np.median((high - low)[true > 0]) < 4 * np.median((first[1] - first[0])[true > 0])


def test_a_release_that_was_made_alone_can_be_appended_to(portal):
    append(portal, 1, EXACT, append=False, **KINDS)
    made = portal.release_counts("trips", EXACT, name="PORTAL", append=True, period=month(2))
    ((count, low, high),) = made.table("totals").limit(1).select("count, low, high").fetchall()
    assert low <= 3600 <= high < low + 5 and round(count) == 3600
    assert {row["step"][:10] for row in made.spending} == {"2024-01-01", "2024-02-01"}
    assert portal.evaluate("portal")["metrics"][0]["raw"] == 3600
    with pytest.raises(DpsqlError, match="needs --period"):
        portal.release_counts("trips", 1, like="portal", name="again")


@pytest.mark.parametrize(
    ("options", "epsilon", "says"),
    [
        ({}, 2, "epsilon at most 2 for each"),
        (PEOPLE, 3, "add up for a person"),
        (PEOPLE | {"per": "day"}, 2, "every day, epsilon adds up to 89."),
        (PEOPLE | {"per": "week"}, 3, "every week, epsilon adds up to 15."),
    ],
)
def test_the_series_states_the_epsilon_that_its_unit_has_paid(portal, options, epsilon, says):
    append(portal, 1, **options)
    made = append(portal, 2, 2, **options)
    assert made.about["epsilon"] == epsilon and says in made.summary


def test_appends_that_read_times_in_two_ways_add_up(portal):
    append(portal, 1)
    portal.sql("CREATE TABLE late AS SELECT strftime(seen, '%d/%m/%Y') AS seen FROM trips")
    assert append(portal, 2, source="late", time_format="%d/%m/%Y").about["epsilon"] == 2
    assert append(portal, 3).about["epsilon"] == 2
    assert portal.evaluate("portal")["metrics"][0]["raw"] == 60 * 91


@pytest.mark.parametrize(("per", "total"), [(None, None), ("day", 3600), ("week", None)])
def test_distinct_people_are_added_up_only_if_none_is_in_two_appends(portal, per, total):
    for number in (1, 2):
        made = append(portal, number, EXACT, count="people", per=per, **PEOPLE, **KINDS)
    portal.export("portal", to="out.duckdb", round=True)
    with duckdb.connect("out.duckdb", read_only=True) as export:
        assert export.sql("SELECT count FROM portal.totals LIMIT 1").fetchall() == [(total,)]
    assert made.table("totals").filter("period IS NOT NULL AND count > 0").shape[0] == 2
    assert all(np.isfinite(row["error"]) for row in portal.evaluate("portal")["metrics"])
    portal.report("portal", "page.html")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"period": month(1)}, "starts at 2024-02-01"),
        ({"period": ("2023-12-01", "2024-01-02")}, "overlaps"),
        ({"period": None}, "needs the series' --name"),
        ({"name": None}, "needs the series' --name"),
        ({"every": "day"}, "has --every month"),
        (PEOPLE, "was made without --person"),
        ({"confidence": 0.8}, "was made without --confidence"),
        ({"sum": "fare"}, "was made without --sum"),
        ({"by": {"kind": ["bus"]}}, "other values of kind"),
        ({"by": {"fare": [2]}}, "other keys"),
        ({"by": {"kind": None}, "delta": 1e-7}, "must be public"),
        (NESTED, "regions with another population"),
    ],
)
def test_a_bad_append_is_refused_before_the_charge(portal, options, says):
    append(portal, 1, **NESTED, **KINDS)
    before = stored(portal)
    write_zones(people=1001)
    with pytest.raises(DpsqlError, match=says):
        append(portal, 2, **options)
    assert stored(portal) == before and portal.budget()["spent"] == 1


def test_another_months_file_is_refused_but_a_quiet_month_is_not(portal):
    portal.sql("COPY (FROM trips WHERE month(seen) IN (2, 4)) TO 'spring.csv'")
    for number in (1, 5):
        with pytest.raises(DpsqlError, match="has rows, but none from"):
            append(portal, number, source="spring.csv")
    assert portal.budget()["spent"] == 0
    append(portal, 3, EXACT, source="spring.csv")
    made = append(portal, 1, EXACT, period=("2030-01-01", "2030-02-01"))
    assert [round(row[1]) for row in made.table("counts").fetchall()] == [0, 0]


def test_a_part_period_is_marked_and_never_completed(portal):
    append(portal, 1)
    made = append(portal, 2, period=("2024-02-01", "2024-02-15"))
    with pytest.raises(DpsqlError, match="starts at 2024-03-01"):
        append(portal, 2, period=("2024-02-15", "2024-03-01"))
    made = append(portal, 3)
    assert made.table("counts").select("part_period").fetchall() == [(False,), (True,), (False,)]


def test_a_failure_while_storing_leaves_the_series_as_it_was(portal, monkeypatch):
    append(portal, 1, **KINDS)
    before = stored(portal)

    def fail(*_):
        raise OSError("The disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(totals, "_rewrite", fail)
        with pytest.raises(DpsqlError, match="stays charged"):
            append(portal, 2)
    assert stored(portal) == before and len(portal.list()) == 1
    assert len(append(portal, 2).about["parameters"]["series"]) == 2


def test_a_dry_run_tries_the_new_periods_alone(portal):
    append(portal, 1, **KINDS)
    before = stored(portal)
    assert append(portal, 2, dry_run=True).checks["rows counted"] == 60 * 29
    assert stored(portal) == before


def test_evaluate_leaves_out_periods_whose_file_was_overwritten(portal):
    for number in (1, 2):
        portal.sql(f"COPY (FROM trips WHERE month(seen) = {number}) TO 'latest.csv'")
        append(portal, number, EXACT, source="latest.csv", sum="fare", **KINDS)
    metrics = {row["metric"]: row["error"] for row in portal.evaluate("portal")["metrics"]}
    assert metrics["appends left out, with no rows now"] == 0.5 and "total" not in metrics
    assert max(metrics["cells"], metrics["fare_sum in cells"]) < 0.01


@pytest.mark.parametrize(
    "to", ["o.duckdb", "o.csv", "o.parquet", "o.geojson", "o.gpkg", "o/", "csv/", "sqlite:///o.db"]
)
def test_a_series_replaces_its_own_export_and_no_other(portal, to):
    append(portal, 1, out=to, **ZONES)
    append(portal, 2)
    portal.export("portal", to=to)
    portal.drop("portal")
    with pytest.raises(DpsqlError, match="--replace"):
        append(portal, 3, out=to, **ZONES)
    assert portal.budget()["spent"] == 2


def test_an_export_of_another_table_is_kept(portal):
    append(portal, 1, **ZONES)
    for to in ("o.parquet", "o.csv", "o.gpkg"):
        for _ in range(2):
            portal.export("portal", to=to, table="totals")
        with pytest.raises(DpsqlError, match="--replace"):
            portal.export("portal", to=to)


def test_what_was_weak_in_one_period_stays_on_record(portal):
    portal.sql("CREATE TABLE few AS FROM trips WHERE rider = 0 AND day(seen) = 1")
    append(portal, 1, 0.01, source="few", **PEOPLE, per="day")
    made = append(portal, 2, 9, **PEOPLE)
    bounds = [each["contribution_bound"] for each in made.about["parameters"]["series"]]
    assert made.about["parameters"]["contribution_bound"] == min(bounds)
    assert not made.mostly_noise
    assert "For 2024-01-01 up to 2024-02-01: These figures are mostly noise" in made.summary


def test_whole_numbers_of_earlier_periods_never_change(portal):
    earlier = []
    for number in range(1, 5):
        append(portal, number, 0.1, **NESTED, **KINDS)
        portal.export("portal", to="out.duckdb", round=True)
        with duckdb.connect("out.duckdb", read_only=True) as export:
            rows = export.sql("SELECT count FROM portal.counts").fetchall()
            total = export.sql("SELECT count FROM portal.totals LIMIT 1").fetchall()
        assert rows[: len(earlier)] == earlier and total == [(sum(n for (n,) in rows),)]
        earlier = rows
