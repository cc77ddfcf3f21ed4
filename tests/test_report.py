import json
import re
import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pytest
import shapely

import dpsql
from dpsql.db.arrow import arrow_table
from dpsql.errors import UsageError
from dpsql.graph.report import plots as graph_plots
from dpsql.places.box import Box
from dpsql.points import ranges
from dpsql.points import report as point_report
from dpsql.points.options import Options as PointOptions
from dpsql.points.plots import SQUARES
from dpsql.points.views import view_of
from dpsql.report import figures, maps
from dpsql.report import forecast as forecasting

MARKER = "zq7marker"
UNIT = Box(0, 0, 1, 1)
GRAPH_PICTURES = {"network", "degrees", "joint"}
rerun = partial(dpsql.connect, ":memory:")


@pytest.fixture
def page_of(db, tmp_path, monkeypatch):
    monkeypatch.setattr(forecasting, "_MOST_RUNS", 1)
    monkeypatch.setattr(graph_plots, "_MOST_NODES", 30)

    def write(release, **options):
        db.report(release.name, tmp_path / "report.html", replace=True, **options)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        return page.partition("<script>")[0]  # without the script

    return write


@pytest.fixture
def town(db):
    x, y = np.random.default_rng(0).normal(0.5, 0.1, (2, 20_000))
    db.load(arrow_table({"x": x, "y": y, "who": np.arange(len(x)) // 4}), "town")
    return "town"


def pictures_in(page):
    return set(drawn_in(page)["figures"])


def drawn_in(page):
    return json.loads(re.search('id="drawn">(.*?)</script>', page)[1])


def test_a_graph_report_needs_no_source_and_holds_none_of_it(db, page_of):
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(400, 3, seed=0), f"{MARKER}{{}}".format)
    db.load(graph, table=MARKER)
    release = db.release_graph(MARKER, 1, name="g")
    db.sql(f"DROP TABLE {MARKER}")
    page = page_of(release)
    assert pictures_in(page) == GRAPH_PICTURES
    assert MARKER not in page
    assert "sure about that relationship" in page
    assert page.index("% sure") < page.index("not a person")
    assert all(step["step"] in page for step in release.spending)
    assert db.budget()["spent"] == 1


def test_a_points_report_under_private_bounds(db, town, page_of):
    db.sql(f"CREATE VIEW v AS SELECT x, y, '{MARKER}' || who AS rider FROM town")
    release = db.release_points("v", 1, person="rider", name="p")
    page = page_of(release)
    assert pictures_in(page) == {"density"}
    assert MARKER not in page and "the column <b>rider</b>" in page
    assert not re.search("--|epsilon|ε|refine", page[page.index("<h1>") : page.index("<h2>")])
    assert "cropped" in page and "against all rows" in page and "sure about that person" in page
    view = view_of(release, ranges.occupied_cells(release))
    assert view == pytest.approx((0.2, 0.2, 0.8, 0.8), abs=0.15)


def test_names_and_notes_stay_text(db, town, page_of):
    name = """a "b" 'c' <script>"""
    release = db.release_points(town, 1, one_row_per_person=True, bounds=UNIT, name=name)
    db.sql(f"UPDATE {release.schema}.about SET notes = '<script>'")
    page = page_of(release)
    assert page.count("<script") == 1
    assert "<h1>a &#34;b&#34; &#39;c&#39; &lt;script&gt;</h1>" in page


def test_empty_releases_at_a_huge_epsilon(db, page_of):
    db.sql("CREATE TABLE t (x INT, y INT)")
    graph = db.release_graph("t", 1e6, name="g")
    points = db.release_points("t", 1e6, one_row_per_person=True, bounds=UNIT, name="p")
    for page in map(page_of, (graph, points)):
        assert "This release is empty" in page and "almost no protection" in page
        assert page.count("next to nothing") == 1
        assert page.index("almost no protection") < page.index("<h1>")


def test_a_single_edge_can_be_drawn(db, page_of):
    db.sql("CREATE TABLE t AS SELECT 1 AS src, 2 AS dst")
    assert pictures_in(page_of(db.release_graph("t", 1e6))) == GRAPH_PICTURES


@pytest.mark.parametrize(("given", "for_rows_over"), [(None, 0), (2, 0.1)])
def test_a_row_has_what_the_cap_left_divided_by_the_cap(db, town, given, for_rows_over):
    release = db.release_points(town, 1, person="who", max_points=given, bounds=UNIT)
    cap = release.about["parameters"]["max_points"]
    left = 1 - release.spending[0]["epsilon"] - for_rows_over
    assert point_report._row_epsilon(release) == pytest.approx(left / cap)


@pytest.mark.parametrize("most_points", [10**6, 4000])
def test_the_forecast_is_within_a_factor_of_two(db, town, monkeypatch, most_points):
    monkeypatch.setattr(point_report, "_MOST_POINTS", most_points)
    monkeypatch.setattr(forecasting, "_MOST_RUNS", 1)
    release = db.release_points(town, 0.5, one_row_per_person=True, bounds=UNIT)
    predicted = point_report.range_errors(release, ranges.occupied_cells(release), UNIT, rerun)
    true = db.evaluate(release.name)["metrics"][1:]
    for forecast, found in zip(predicted, true, strict=True):
        assert 0.5 < forecast.error / found["error"] < 2


@pytest.mark.parametrize("warned", [True, False])
def test_noise_gets_no_forecast(db, town, page_of, warned):
    db.sql("CREATE TABLE few AS FROM town LIMIT 100")
    release = db.release_points("few", 1, protect="row", bounds=UNIT)
    if not warned:  # as version 0.1.0 stored it
        db.sql(f"UPDATE {release.schema}.about SET notes = ''")
    page = page_of(release)
    assert "No error is forecast, because this release is too noisy" in page
    assert ("mostly noise" in page.partition("<h1>")[0]) == warned


def test_the_forecast_allows_for_busy_people_going_elsewhere(db, monkeypatch):
    monkeypatch.setattr(forecasting, "_MOST_RUNS", 1)
    generator = np.random.default_rng(0)
    who = np.repeat(np.arange(10_000), np.where(np.arange(10_000) < 500, 40, 2))
    x, y = generator.normal(np.where(who < 500, 0.45, 0.5), 0.1, (2, len(who)))
    db.load(arrow_table({"x": x, "y": y, "who": who}), "visits")
    release = db.release_points("visits", 4, person="who", max_points=2, bounds=UNIT)
    predicted = point_report.range_errors(release, ranges.occupied_cells(release), UNIT, rerun)
    for forecast, found in zip(predicted, db.evaluate(release.name)["metrics"][1:], strict=True):
        assert 0.7 < forecast.error / found["error"] < 3


def test_a_release_of_kept_rows_in_bounds_with_many_digits(db, town, page_of):
    """As version 0.1.0 stored it."""
    release = db.release_points(town, 1, person="who", max_points=4, bounds=UNIT)
    stored = {
        key: value for key, value in release.about["parameters"].items() if "scale" not in key
    }
    stored["bounds"] = [-1e-9 / 3, 0, 1 + 1e-9 / 3, 1]
    db.sql(f"UPDATE {release.schema}.about SET parameters = '{json.dumps(stored)}'")
    page = page_of(release)
    assert "Typical error" in page and "missing on top" in page and "against all rows" not in page


def boxes_in(page):
    return [np.array(view["counts"]) for view in drawn_in(page)["figures"]["density"]["views"]]


def test_a_lone_cluster_shows_on_a_map_of_points_and_no_box_claims_a_margin(db, town, page_of):
    db.sql("INSERT INTO town SELECT 0.9, 0.12, 0 FROM range(50)")
    page = page_of(db.release_points(town, 1, protect="row", bounds=UNIT))
    [counts] = boxes_in(page)
    assert counts.reshape(SQUARES, SQUARES)[4:7, 42:45].sum() == pytest.approx(50, abs=15)
    assert "No single count has a margin" in page and "nine times in ten" not in page


def test_the_forecast_allows_for_the_least_cell(db, monkeypatch):
    """At this epsilon, nearly all of the error comes from the size of the cells."""
    monkeypatch.setattr(forecasting, "_MOST_RUNS", 1)
    generator = np.random.default_rng(0)
    x, y = generator.normal(generator.normal(0.5, 0.15, (2, 3000)).repeat(10, axis=1), 0.001)
    db.load(arrow_table({"x": x, "y": y}), "blocks")
    release = db.release_points("blocks", 4, protect="row", bounds=UNIT, min_cell=0.015)
    predicted = point_report.range_errors(release, ranges.occupied_cells(release), UNIT, rerun)
    for forecast, found in zip(predicted, db.evaluate(release.name)["metrics"][1:], strict=True):
        assert 0.6 < forecast.error / found["error"] < 2


def test_the_forecast_leaves_out_no_option_that_shapes_its_map(db, town):
    release = db.release_points(town, 1, protect="row", bounds=UNIT)
    without_forecast = {"sse_threshold", "density_threshold"}  # logical-grid's
    of_the_source = {"x", "y", "crs"}  # the release is in longitude and latitude already
    not_options = {"methods", "question"}
    own = PointOptions.__annotations__.keys() - not_options - of_the_source - without_forecast
    assert point_report._rerun_options(release).keys() == own


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"min_cell": 0.1}, "cells are large"),
        ({"method": "adaptive-grid", "bounds": (-500, -500, 500, 500)}, "cells are large"),
        ({"method": "logical-grid"}, "smooths away detail"),
    ],
)
def test_a_map_that_hides_its_own_error_gets_no_forecast(db, town, page_of, options, reason):
    page = page_of(db.release_points(town, 1, protect="row", **{"bounds": UNIT} | options))
    assert reason in page and "ypical error" not in page


@pytest.mark.parametrize("sizes", [(30_000, 4000, 600), (10_000, 10_000, 10_000)])
@pytest.mark.parametrize("bounds", [(-180, -90, 180, 90), None])
def test_every_city_has_a_map(db, page_of, sizes, bounds):
    cities = np.array([(2.35, 48.85), (151.2, -33.9), (-58.4, -34.6)])
    x, y = np.random.default_rng(0).normal(cities.repeat(sizes, axis=0), 0.05).T
    db.load(arrow_table({"lon": x, "lat": y}), "cities")
    page = page_of(db.release_points("cities", 4, protect="row", bounds=bounds))
    shown = [Box(*chart["view"]) for chart in drawn_in(page)["maps"]]
    assert max(counts.sum() for counts in boxes_in(page)) == pytest.approx(sum(sizes), rel=0.01)
    for (x, y), size in zip(cities, sizes, strict=True):
        [(width, count), *_] = sorted(
            (view.xmax - view.xmin, counts.sum())
            for view, counts in zip(shown, boxes_in(page), strict=True)
            if (x - view.xmin) % 360 < view.xmax - view.xmin and view.ymin < y < view.ymax
        )
        assert width < 20 and count == pytest.approx(size, rel=0.15)


def test_the_page_says_what_holds_after_several_releases(db, town, page_of):
    page = " ".join(page_of(db.release_points(town, 0.25, person="who", bounds=UNIT)).split())
    assert "this release and no other</b>, can now be at most 56.3% sure" in page
    assert "even if they cover different periods" in page and "after twelve it is 95.3%" in page


def test_a_large_table_is_cut_to_fit_and_says_so(db, town, page_of, monkeypatch):
    monkeypatch.setattr(figures, "_MOST_BYTES", 5000)
    options = {"x": "x", "y": "y", "h3": 6, "bounds": UNIT, "by": {"who": [1, 2]}}
    page = page_of(db.release_counts(town, 100, protect="row", **options))
    assert len(figures.embedded(drawn_in(page))) <= 5000
    assert "By hexagon, this page holds the largest" in page


def test_a_map_is_in_proportion_and_loses_no_zone():
    chart = maps.frame(Box(0, 59, 4, 61), lonlat=True)
    assert chart["size"][0] == pytest.approx(chart["size"][1])
    discs = shapely.buffer(shapely.points([[1, 60], [3, 60]]), [1, 1e-5], quad_segs=500)
    maps.add_zones(chart, discs, 100)
    assert chart["simplified"] and all(0 < len(ring) <= 200 for (ring,) in chart["zones"])


def test_an_outline_may_hold_lines_and_must_meet_a_map():
    drawn = {"map": maps.frame(UNIT, lonlat=False)}
    maps.add_outline(drawn, np.array([shapely.LineString([(0, 0), (1, 1)]), shapely.box(*UNIT)]))
    assert len(drawn["map"]["outline"]) == 2
    with pytest.raises(UsageError, match="near the map"):
        maps.add_outline(drawn, np.array([shapely.box(50, 50, 60, 60)]))
    with pytest.raises(UsageError, match="has none"):
        maps.add_outline({}, np.array([shapely.box(*UNIT)]))


def test_reports_load_nothing_that_reads_raw_data():
    code = "import sys, dpsql.report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "dpsql.report" in loaded
    assert not [name for name in loaded if re.match(r"dpsql\..*(measure\b|evaluate)", name)]
