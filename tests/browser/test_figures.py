"""What the pages show, against the tables of their releases."""

import csv
import re
from urllib.parse import urlencode

import pytest

from tests.browser.driver import eventually
from tests.browser.pages import FORMULA, LONG, TEXT, ZONES, assert_rounds, number, sentence, written

WEEKS = {
    "2024-01-01": "2024-01-01 to 2024-01-07",
    "2024-01-08": "2024-01-08 to 2024-01-14",
    "2024-01-15": "2024-01-15 to 2024-01-21",
    "2024-01-22": "2024-01-22 to 2024-01-26 (part)",
}


def choice(figure="count", **keys):
    """The end of a link to these choices."""
    if "period" in keys:
        keys["period"] += " 00:00:00"
    return "#" + urlencode({"figure": figure} | {f"by.{key}": to for key, to in keys.items()})


def table_of(browser, figure):
    """Open a picture's table, and give its rows."""
    browser.run(f"document.querySelector('#{figure} details')?.setAttribute('open', '')")
    return eventually(lambda: browser.rows(f"#{figure}"))


def plain(rows):
    return [[cell.rstrip("*") for cell in row] for row in rows]


def test_a_place_is_found_by_name_with_its_own_trend(browser, pages):
    browser.open(pages["portal"], fragment=choice(kind=LONG[1]))
    browser.click("input[type=search]")
    browser.press("cafe")
    assert browser.all("[role=option]") == ["Café Nord East"]
    browser.click("[role=option]")
    assert browser.text("#chart2 .scope") == f"Records · Café Nord, East · {LONG[1]}"
    cell = {"region": "Café Nord", "kind": LONG[1]}
    assert plain(table_of(browser, "chart2")) == [
        [label, *written(pages.row("portal", "counts", period=week, **cell))]
        for week, label in WEEKS.items()
    ]
    assert browser.all("#chart2 .margins", "each.getAttribute('d')")[0].count("M") == len(WEEKS)


def test_a_larger_zone_has_its_own_margins(browser, pages):
    browser.open(pages["portal"], fragment=choice())
    browser.click("input[type=search]")
    browser.press("east", "Enter")
    assert sentence(pages.row("portal", "totals", borough="East")) in browser.text("#answer")
    assert plain(table_of(browser, "chart2")) == [
        [label, *written(pages.row("portal", "totals", borough="East", period=week))]
        for week, label in WEEKS.items()
    ]


def test_the_map_opens_on_the_rate(browser, pages):
    browser.open(pages["portal"])
    assert browser.text("#zones .legend .title") == "Records per 1,000 population"
    rows = {name: figures for name, *figures in table_of(browser, "zones")}
    assert rows.pop("Ward 4") == ["no population", "no margin"] and len(rows) == len(ZONES) - 1
    for name, figures in rows.items():
        assert_rounds(*figures, pages.row("portal", "totals", region=name), "rate")


@pytest.mark.parametrize("column", ["fare_sum", "fare_mean", "fare_p50"])
def test_a_statistic_is_shown_with_its_own_margin(browser, pages, column):
    cell = {"region": "Ward 6", "period": "2024-01-15"}
    browser.open(pages["portal"], fragment=choice(column, **cell))
    rows = browser.rows("#chart1")
    assert sorted(row[0] for row in rows) == [TEXT, *LONG]  # Long names are whole.
    for kind, *figures in rows:
        assert_rounds(*figures, pages.row("portal", "counts", kind=kind, **cell), column)


def test_a_category_has_a_trend_but_no_margin_is_added_up(browser, pages):
    browser.open(pages["portal"], fragment=choice(kind=TEXT))
    query = "SELECT sum(count) FROM portal.counts WHERE kind = ? GROUP BY period ORDER BY period"
    sums = [[f"{count:,.0f}", "no margin"] for (count,) in pages.db.sql(query, [TEXT]).fetchall()]
    assert [row[1:] for row in plain(table_of(browser, "chart2"))] == sums
    assert browser.all("#chart2 .margins", "each.getAttribute('d')") == [""]
    assert all("no margins" in browser.text(f"#{each} .notice") for each in ("zones", "chart2"))
    assert sentence(pages.row("portal", "totals", kind=TEXT)) in browser.text("#answer")


def test_a_summed_rate_is_of_the_places_own_population(browser, pages):
    browser.open(pages["portal"], fragment=choice("rate", borough="West", kind=TEXT))
    ((rate,),) = pages.db.sql(
        "SELECT 1000 * sum(count) / (SELECT sum(population) FROM portal.regions WHERE borough = $1)"
        "FROM portal.counts JOIN portal.regions USING (region) WHERE borough = $1 AND kind = $2",
        ["West", TEXT],
    ).fetchall()
    figure = re.search(
        r"About (\S+) records per 1,000 population No margin", browser.text("#answer")
    )
    assert number(figure[1]) == pytest.approx(rate, rel=1e-3)


def test_a_picture_says_when_a_choice_does_not_apply(browser, pages):
    browser.open(pages["portal"], fragment=choice("fare_mean", kind=TEXT))
    assert "Your choice of kind does not apply" in browser.text("#chart2 .notice")
    assert "Choose the zone too" in browser.text("#chart2 .notice")
    assert browser.text("#chart2 .scope") == "Mean of fare · all zones · any kind"
    for week, (_, *figures) in zip(WEEKS, table_of(browser, "chart2"), strict=True):
        assert_rounds(*figures, pages.row("portal", "totals", period=week), "fare_mean")


def test_a_series_without_a_total_opens_on_its_latest_period(browser, pages):
    browser.open(pages["series"], fragment=choice(region="Ward 6"))
    months = {"Jan 2024": "01", "Feb 2024": "02", "Apr 2024": "04", "May 2024": "05"}
    rows = [
        [label, *written(pages.row("series", "counts", region="Ward 6", period=f"2024-{n}-01"))]
        for label, n in months.items()
    ]
    assert "Ward 6 · {} About {} people Probably {}".format(*rows[-1]) in browser.text("#answer")
    assert plain(table_of(browser, "chart1")) == rows
    (line,) = browser.all("#chart1 .line", "each.getAttribute('d')")
    assert re.findall("[ML]", line) == ["M", "L", "M", "L"]  # It does not cross the gap.


def test_flows_and_their_starts_follow_the_period(browser, pages):
    quarter = {"period": "2024-04-01"}
    browser.open(pages["flows"], fragment=choice(region="Ward 6", to_region="Ward 11", **quarter))
    flow = pages.row("flows", "counts", region="Ward 6", to_region="Ward 11", **quarter)
    assert table_of(browser, "flows") == [["Ward 6", "Ward 11", *written(flow)]]
    browser.hover("#flows .flows path:not([d=''])", 0.4, 0.4)
    assert browser.text("#flows .tip") == f"From Ward 6 to Ward 11 Q2 2024 {sentence(flow)}"

    browser.open(pages["flows"], fragment=choice(**quarter))
    assert browser.text("#zones .scope") == "Records · all destinations · Q2 2024"
    query = "SELECT region, sum(count) FROM flows.counts WHERE period = '2024-04-01' GROUP BY 1"
    starts = {name: round(count) for name, count in pages.db.sql(query).fetchall()}
    assert {name: number(count) for name, count, _ in table_of(browser, "zones")} == starts


def test_a_hexagon_says_where_it_is_and_is_found_by_coordinates(browser, pages):
    browser.open(pages["hexagons"])
    browser.click("input[type=search]")
    browser.press("41.9, -87.6", "Enter")
    query = "SELECT region FROM hexagons.counts ORDER BY count DESC LIMIT 1 OFFSET 1"
    chicago = pages.row("hexagons", "counts", region=pages.db.sql(query).fetchall()[0][0])
    assert sentence(chicago) in browser.text("#answer")
    north, west = re.match(r"Hexagon (\S+)°N (\S+)°W", browser.text("#answer")).groups()
    assert (float(north), float(west)) == pytest.approx((41.9, 87.6), abs=0.8)


def test_a_box_says_where_it_is_and_gives_its_own_area(browser, pages):
    browser.open(pages["points"])
    everywhere = browser.all("#controls option").index("Everywhere")
    browser.open(pages["points"], fragment=f"#map={everywhere}")
    areas = {}
    for latitude in (3, 63):
        browser.click("input[type=search]")
        browser.press(f"{latitude}, 10", "Enter")
        area, north = re.match(r"The box of (\S+) km² at (\S+)°N", browser.text("#answer")).groups()
        assert float(north) == pytest.approx(latitude, abs=2)
        areas[latitude] = number(area)
    assert areas[3] == pytest.approx(7.5 * 3.75 * 111.2**2, rel=0.12)
    assert areas[63] / areas[3] == pytest.approx(0.47, abs=0.07)
    counts = [number(row[2]) for row in table_of(browser, "density")]
    assert counts[:3] == pytest.approx([5000, 2000, 900], rel=0.05)


def test_the_downloads_are_the_release_with_text_as_text(browser, pages):
    browser.open(pages["portal"])
    for place, table in enumerate(("counts", "totals"), 1):
        browser.click(f"#downloads button:nth-child({place})")
        rows = list(csv.DictReader(browser.downloaded().splitlines()))
        stored = pages.db.show("portal").table(table).to_arrow_table().to_pylist()
        assert rows[0].keys() == stored[0].keys() and len(rows) == len(stored)
        assert {row["region"] for row in rows} >= {TEXT, f"'{FORMULA}", "Café Nord"}
        keys = [key for key in ("region", "kind", "period", "borough") if key in rows[0]]
        found = {tuple(row[key].removeprefix("'") for key in keys): row for row in rows}
        for row in stored:
            mine = found[tuple(str(row[key] or "") for key in keys)]
            count, low, high = (f"{int(mine[name]):,}" for name in ("count", "low", "high"))
            assert [count, f"{low} to {high}"] == written(row)
            assert mine["reliable"] == str(row["reliable"]).lower()


def test_a_query_can_be_searched_and_downloaded(browser, pages):
    browser.open(pages["query"])
    browser.click("#find")
    browser.press("script 17")
    ((kind, days, *figures),) = browser.rows("#result")
    stored = pages.db.sql("FROM query.result WHERE kind = ? AND days = 17", [TEXT])
    (row,) = stored.to_arrow_table().to_pylist()
    assert (kind, days) == (TEXT, "17")
    assert_rounds(*figures[:2], row, "trips")
    assert_rounds(*figures[2:], row, "fare")
    browser.click("#result .pager button:last-child")
    (saved,) = csv.DictReader(browser.downloaded().splitlines())
    assert saved.keys() == row.keys() and float(saved["fare"]) == number(figures[2])


def test_a_graphs_pictures_count_its_edges(browser, pages):
    browser.open(pages["graph"])
    query = "SELECT count(*), count(DISTINCT src), count(DISTINCT list_sort([src, dst]))"
    ((arcs, senders, pairs),) = pages.db.sql(f"{query} FROM graph.edges").fetchall()
    assert f"{arcs} arcs, which point one way, in {pairs} linked pairs" in browser.text(".tiles")
    name, _, nodes = table_of(browser, "ends")[0]
    assert (name, int(nodes)) == ("arcs sent", senders)
    for figure, total in (("mixing", arcs), ("joint", pairs)):
        table_of(browser, figure)
        browser.click(f"#{figure} .pager button:last-child")
        heading, *squares = csv.reader(browser.downloaded().splitlines())
        is_mirrored = heading[0].endswith("at one end")
        assert sum(int(n) for a, b, n in squares if a <= b or not is_mirrored) == total
    browser.hover("#network .dot")
    assert TEXT in browser.text("#network .tip") or "other groups" in browser.text("#network .tip")
