"""`--within` and `--population`: totals of larger zones, their margins, and rates."""

import json
from datetime import datetime
from fractions import Fraction
from itertools import product

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely

import dpsql
from dpsql.counts.estimate.larger_zones import unbiased
from dpsql.counts.estimate.least_squares import Reading
from dpsql.counts.roll_ups import Level, RollUp
from dpsql.export.rounding import round_in_zones
from tests.counts.support import refused, release, store

MONTHS = {"time": "seen", "every": "month", "period": "2020-01-01,2020-04-01"}
LEVELS = ["borough", "ward", "side"]
# Wards nest in boroughs, and sides cross both. The last tract is in no borough.
TRACTS = pd.DataFrame(
    {
        "region": list("abcdef"),
        "borough": ["west", "west", "west", "east", "east", None],
        "ward": [2, 2, 1, 3, 3, 4],
        "side": ["odd", "even"] * 3,
        "residents": ["1,500", 500, 0, 2000, "n/a", 1000.0],
    }
)
POPULATION = dict(zip("abcdef", [1500, 500, 0, 2000, np.nan, 1000], strict=True))


def write_tracts(path, tracts=TRACTS):
    features = [
        {"properties": properties, "geometry": shapely.box(n, 0, n + 1, 1).__geo_interface__}
        for n, properties in enumerate(json.loads(tracts.to_json(orient="records")))
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return {"regions": path, "key": "region"}


@pytest.fixture
def tracts(tmp_path):
    return write_tracts(tmp_path / "tracts.geojson") | {"x": "lon", "y": "lat"}


@pytest.fixture
def trips(db):
    random, size = np.random.default_rng(0), 900
    start, month = random.integers(0, 6, size), random.integers(0, 3, size)
    columns = {
        "lon": start + 0.5,
        "lat": np.full(size, 0.5),
        "end_lon": random.integers(0, 6, size) + 0.5,
        "end_lat": np.full(size, 0.5),
        "seen": (np.datetime64("2020-01") + month).astype("datetime64[us]"),
        "kind": random.choice(["bus", "tram"], size),
        "who": random.integers(0, 200, size),
        "fare": 10.0 * start + random.integers(1, 9, size),
    }
    store(db, **columns)
    return (
        pd.DataFrame(columns).assign(period=columns["seen"]).join(TRACTS.iloc[start].reset_index())
    )


def rows_by(totals, *by):
    """The rows of `totals` that have these keys, and no others."""
    keys = totals.columns[: totals.columns.get_loc("count")]
    rows = totals[(totals[keys].notna() == keys.isin(by)).all(axis=1)]
    return rows.set_index(list(by)) if by else rows


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"person": "who", "by": "kind=bus,tram"},
        {"person": "who", "count": "people", "by": "kind=bus,tram"},
        {"person": "who", "count": "people", "to_x": "end_lon", "to_y": "end_lat"},
        {"to_x": "end_lon", "to_y": "end_lat"},
        {"by": "kind", "delta": 1e-6},
        {"mean": "fare", "sum": "fare", "quantiles": "fare=0.5"},
        {"person": "who", "mean": "fare"},
    ],
    ids=lambda options: " ".join(options) or "rows",
)
def test_without_noise_every_larger_zone_has_its_true_figures(db, trips, tracts, options):
    made = release(db, within=LEVELS, **tracts, **MONTHS, **options)
    totals = made.table("totals").df()
    for by in ([level, *more] for level in LEVELS for more in ([], ["period"])):
        groups, found = trips.groupby(by), rows_by(totals, *by)
        true = groups.who.nunique() if "count" in options else groups.size()
        assert found["count"].round().to_dict() == true.to_dict()
        if "mean" in options:
            means = groups.fare.mean().to_numpy()
            assert found.fare_mean.to_numpy() == pytest.approx(means, rel=0.02)
            assert ((found.fare_mean_low <= means) & (means <= found.fare_mean_high)).all()
    steps = {step["step"].partition(" by ")[2] for step in made.spending}
    assert steps >= {*LEVELS, *(f"{level} and period" for level in LEVELS)}
    metrics = {each["metric"]: each for each in db.evaluate(made.name)["metrics"]}
    assert metrics["totals by ward and period"]["error"] < 0.01
    assert metrics["larger zones within their margins"]["released"] == 1


def test_the_tables_have_the_columns_and_rows_of_the_contract(db, trips, tracts):
    one_month = MONTHS | {"period": "2020-02-01,2020-02-15"}
    made = release(db, 1, within="borough", population="residents", **tracts, **one_month)
    parameters, totals = made.about["parameters"], made.table("totals").df()
    assert (parameters["within"], parameters["keys"]) == (["borough"], ["region", "period"])
    assert "borough" not in made.table("counts").columns
    assert made.table("regions").columns == ["region", "borough", "population", "area", "geometry"]
    assert rows_by(totals).index.tolist() == [0] and len(totals) == 1 + 6 + 1 + 2 + 2
    alone, by_period = rows_by(totals, "borough"), rows_by(totals, "borough", "period")
    assert by_period.index.tolist() == list(product(["east", "west"], [datetime(2020, 2, 1)]))
    assert by_period["count"].tolist() == alone["count"].tolist() and by_period.part_period.all()
    by_region = rows_by(totals, "region")["count"]
    assert alone["count"].tolist() == [by_region[list(each)].sum() for each in ("de", "abc")]
    assert "No borough is given for 1 of the 6" in str(made)


def test_an_empty_table_has_zeros_for_its_larger_zones(db, trips, tracts):
    made = release(db, 0.01, within="borough", by="kind", delta=1e-9, **tracts)
    assert rows_by(made.table("totals").df(), "borough")["count"].tolist() == [0, 0]


def test_unbiased_totals_have_the_variance_that_their_margins_assume():
    """The estimate is linear in the readings, so its weights give its bias and its variance."""
    shape, levels = (6, 3, 2), [Level.of(name, pa.array(TRACTS[name])) for name in LEVELS]
    of_keys = [RollUp.of(shape, axes) for axes in ((0, 1, 2), (0,), (1, 2))]
    of_zones = [RollUp.of(shape, axes, level) for level in levels for axes in ((0,), (0, 2))]
    measured, table = [*of_keys, *of_zones], np.random.default_rng(0).random(shape)
    variances = dict(zip(measured, range(1, 10), strict=True))

    def estimate(wanted, values):
        readings = {each: Reading(values(each), variances[each]) for each in measured}
        return unbiased(wanted, [readings.pop(each) for each in of_keys], readings)

    for wanted in (*of_zones, RollUp.of(shape, ()), RollUp.of(shape, (2,))):
        found, claimed = estimate(wanted, lambda each: each.sum(table))
        assert found == pytest.approx(wanted.sum(table))
        variance = np.zeros(wanted.shape)
        for noisy in measured:
            for draw in np.eye(np.prod(noisy.shape)).reshape(-1, *noisy.shape):
                errors = {each: np.zeros(each.shape) for each in measured} | {noisy: draw}
                variance += variances[noisy] * estimate(wanted, errors.get)[0] ** 2
        assert variance == pytest.approx(np.broadcast_to(claimed, wanted.shape))


def test_margins_hold_and_are_narrow_where_a_rise_is_spread_over_quiet_regions(db, tmp_path):
    regions = np.arange(600)
    boroughs = np.where(regions == 0, 3, regions // 200)
    given = write_tracts(
        tmp_path / "t.json", pd.DataFrame({"region": regions, "borough": boroughs})
    )
    true = np.random.default_rng(0).poisson(np.array([0.01, 1, 30, 5])[boroughs, None], (600, 3))
    true[boroughs == 0, 1] += 1
    region, month = np.indices(true.shape).reshape(2, -1)
    seen = (np.datetime64("2020-01") + month).astype("datetime64[us]")
    store(db, tract=region, seen=seen, n=true.ravel())
    given |= {"region_column": "tract", "count_column": "n", "within": "borough"} | MONTHS
    wanted, held, rises = np.array([true[boroughs == n].sum(0) for n in range(4)]).ravel(), [], []
    for _ in range(12):
        made = release(db, 1, **given)
        found, cells = rows_by(made.table("totals").df(), "borough", "period"), made.table("counts")
        held.append((found.low <= wanted) & (wanted <= found.high))
        rises.append(found["count"].iloc[1])
    assert np.mean(held) > 0.85 and np.mean(held, axis=0).min() > 0.6
    assert np.mean(rises) == pytest.approx(wanted[1], rel=0.15)
    added_up = cells.filter("region BETWEEN 1 AND 199").sum("high - low").fetchall()[0][0]
    assert (found.high - found.low)[0].sum() < added_up / 10
    spent = {step["step"]: Fraction(step["epsilon"]).limit_denominator() for step in made.spending}
    assert spent["cells"] >= Fraction(3, 5)


def check_rates(counts, totals):
    zones = TRACTS.assign(population=TRACTS.region.map(POPULATION))
    people = totals.region.map(POPULATION).where(totals.region.notna(), 5000)
    for level in totals.columns.intersection(LEVELS):
        summed = totals[level].map(zones.groupby(level).population.sum())
        people = people.mask(totals[level].notna(), summed)
    for table, population in ((counts, counts.region.map(POPULATION)), (totals, people)):
        for rate, figure in {"rate": "count", "rate_low": "low", "rate_high": "high"}.items():
            expected = 1000 * table[figure] / population.replace(0, np.nan)
            np.testing.assert_allclose(table[rate].astype(float), expected.astype(float))
        assert table.rate.isna().any() and table.rate.notna().any()


def test_rates_and_larger_zones_stay_in_step_when_rounded(db, trips, tracts, tmp_path):
    given = {"within": LEVELS, "population": "residents", "by": "kind=bus,tram"}
    made = release(db, 0.2, **tracts, **MONTHS, **given)
    stored = made.table("totals").df()
    check_rates(made.table("counts").df(), stored)
    db.export(made.name, to=tmp_path / "whole.duckdb", round=True)
    with duckdb.connect(tmp_path / "whole.duckdb") as whole:
        counts, totals = (whole.table(f"t_dp.{name}").df() for name in ("counts", "totals"))
    check_rates(counts, totals)
    assert (totals["count"] - stored["count"]).abs().max() < 2
    cells = counts.merge(TRACTS)
    for by in (["period"], *([level, *more] for level in LEVELS for more in ([], ["period"]))):
        assert rows_by(totals, *by)["count"].to_dict() == cells.groupby(by)["count"].sum().to_dict()


@pytest.mark.parametrize("shape", [(300,), (300, 8), (300, 3, 8)], ids=str)
def test_rounding_keeps_a_zone_whose_regions_would_all_round_to_nothing(shape):
    random, regions = np.random.default_rng(0), np.arange(300)
    values = (random.random(shape).T * np.where(regions < 100, 0.01, 3)).T
    levels, period = [regions // 10, regions // 100], len(shape) - 1 or None
    whole = round_in_zones(values, levels, period)
    assert abs(whole - values).max() < 1
    for zones, axes in product(levels, [(0,), (0, period or 0)]):
        roll_up = RollUp.of(shape, axes, Level.of("zone", pa.array(zones)))
        assert abs(roll_up.sum(whole - values)).max() < 1.5


def test_a_map_draws_a_larger_zone_as_the_union_of_its_regions(db, trips, tracts, tmp_path):
    release(db, within="borough", population="residents", **tracts, **MONTHS)
    features = {}
    for table in ("totals", "regions"):
        db.export("t_dp", to=tmp_path / f"{table}.geojson", table=table)
        features[table] = json.loads((tmp_path / f"{table}.geojson").read_text())["features"]
    west = [each for each in features["totals"] if each["properties"]["borough"] == "west"]
    assert len(west) == 4
    assert shapely.geometry.shape(west[0]["geometry"]).equals(shapely.box(0, 0, 3, 1))
    first = features["regions"][0]["properties"]
    assert len(features["regions"]) == 6 and (first["borough"], first["population"]) == (
        "west",
        1500,
    )
    assert first["rate"] == pytest.approx((trips.region == "a").sum() / 1.5, rel=1e-3)


def test_like_restores_larger_zones_and_populations_without_the_file(db, trips, tracts):
    given = {"within": ["Ward", "borough"], "population": "RESIDENTS"}
    first = release(db, **tracts, **given)
    tracts["regions"].unlink()
    again = db.release_counts("t", 10**6, like=first.name, name="again")
    assert again.table("regions").fetchall() == first.table("regions").fetchall()
    rates = (each.table("totals").df().rate.astype(float) for each in (again, first))
    np.testing.assert_allclose(*rates, rtol=1e-3)
    fewer = db.release_counts("t", 1, like="again", within="ward", name="fewer")
    assert fewer.about["parameters"]["within"] == ["ward"]
    hexagons = db.release_counts("t", 1, like="again", h3=2, bounds="0,0,6,1", name="hexagons")
    assert hexagons.table("totals").columns == ["region", "count", "low", "high", "reliable"]


def test_sql_and_a_dry_run_take_the_options_and_keep_names_as_text(db, trips, tmp_path):
    name = """it's "{a}"; --"""
    given = write_tracts(tmp_path / "odd.geojson", TRACTS.rename(columns={"borough": name}))
    given |= {"regions": str(given["regions"]), "within": [name], "population": "residents"}
    given |= {"x": "lon", "y": "lat", "protect": "row"}
    trial = db.release_counts("t", 1, dry_run=True, **given)
    assert f"totals by {name}" in {step.step for step in trial.spending}
    assert "larger zones within their margins" in str(trial)
    dpsql.register(db)
    db.connection.execute(
        "SELECT dp_release_counts('t', 1, 'odd', ?)", [json.dumps(given)]
    ).fetchall()
    db.export("odd", to=tmp_path / "odd.csv", table="totals", round=True)
    assert pd.read_csv(tmp_path / "odd.csv")[name].dropna().tolist() == ["east", "west"]


def populations(tmp_path, values, regions="ab"):
    table = pd.DataFrame({"region": list(regions), "residents": pd.Series(values, dtype=object)})
    return write_tracts(tmp_path / "p.geojson", table) | {"x": "lon", "y": "lat"}


def test_populations_are_read_as_offices_write_them(db, trips, tmp_path):
    written = {"1,234": 1234, "1 234 567": 1234567, "1'234": 1234, " 12 ": 12, "1234.5": 1234.5}
    written |= {"0": 0, 2.5: 2.5, "N/A": None, "": None, "-": None, None: None}
    given = populations(tmp_path, [*written, 7, 8, None], "abcdefghijkzzz")
    found = release(db, population="residents", **given).table("regions").select("population")
    assert [each for (each,) in found.fetchall()] == [*written.values(), 15]


@pytest.mark.parametrize("value", ["1.234", "1,23", "12,34,567", "<5", -999, True, 1e300, [1]])
def test_a_doubtful_population_is_refused(db, trips, tmp_path, value):
    refused(db, "feature 2: its", population="residents", **populations(tmp_path, [1, value]))
