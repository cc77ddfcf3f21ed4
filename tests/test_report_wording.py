"""A report's labels, notes and figures, as far as they can be checked without a browser."""

import html
import json
import re
from datetime import datetime
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from dpsql.counts.report import marginals
from dpsql.counts.report.keys import Key, Role
from dpsql.db.arrow import arrow_table
from dpsql.report import figures, forecast
from dpsql.report.public_notes import public_notes

UNIT = 0, 0, 1, 1
MONTHS = {"time": "day", "every": "month"}


@pytest.fixture
def read(db, tmp_path, monkeypatch):
    """Gives a release's page: its markup, the text of that, and what its script draws."""
    monkeypatch.setattr(forecast, "_MOST_RUNS", 1)

    def write(release):
        db.report(release.name, tmp_path / "page.html", replace=True)
        markup, _, scripts = (tmp_path / "page.html").read_text("utf-8").partition("</main>")
        markup = " ".join(markup.partition("<main>")[2].split())
        data = re.search('id="drawn">(.*?)</script>', scripts)
        text = " ".join(html.unescape(re.sub("<.*?>", " ", markup)).split())
        return SimpleNamespace(markup=markup, text=text, drawn=data and json.loads(data[1]))

    return write


@pytest.fixture
def visits(db):
    x, y = np.random.default_rng(0).normal(0.5, 0.1, (2, 12_000))
    db.load(arrow_table({"x": x, "y": y, "i": np.arange(len(x))}), "drawn")
    db.sql(
        "CREATE TABLE visits AS SELECT x, y, i // 4 AS who, i % 5 AS kind, i % 7 AS size, "
        "DATE '2024-01-01' + (i // 2 % 120)::INTEGER AS day FROM drawn"
    )
    return "visits"


@pytest.mark.parametrize(
    ("unit", "start", "label"),
    [
        ("year", "2024-01-01", "2024"),
        ("quarter", "2024-10-01", "Q4 2024"),
        ("month", "2024-02-01", "Feb 2024"),
        ("week", "2024-12-30", "2024-12-30 to 2025-01-05"),
        ("day", "2024-02-29", "2024-02-29 (Thu)"),
        ("hour", "2024-02-29 23:00", "2024-02-29 23:00 to 2024-03-01 00:00"),
        ("15min", "2024-02-29 00:15", "2024-02-29 00:15 to 00:30"),
    ],
)
def test_a_period_is_labelled_as_all_that_it_covers(unit, start, label):
    assert Key("period", unit, Role.PERIOD, unit).labels([datetime.fromisoformat(start)]) == [label]


def test_long_names_stay_apart():
    long = "x" * 300
    names = [f"{long}a", f"{long}b", f"a{long}", f"{long}a{long}", f"{long}b{long}"]
    labels = figures.distinct_labels([*names, names[0]])
    assert len(set(labels)) == len(names) and labels[0] == labels[-1]
    assert max(map(len, labels)) < 170


def test_sides_are_named_by_their_columns(db, read):
    db.sql("CREATE TABLE t AS SELECT i % 97 AS viewer, i % 61 AS film FROM range(900) r(i)")
    page = read(db.release_graph("t", 5, src="viewer", dst="film", bipartite=True))
    assert "on the “viewer” side" in page.text and "The “film” side's degrees" in page.text
    assert not re.search("(first|second) side", page.text + json.dumps(page.drawn))


@pytest.mark.parametrize("directed", [False, True])
def test_a_row_of_the_mixing_table_adds_up(db, read, directed):
    db.load(nx.gnm_random_graph(70, 900, seed=0, directed=directed), "t")
    teams = {node: f"t{node % 14}" for node in range(70)}
    page = read(db.release_graph("t", 9, public_nodes=teams, group="team", directed=directed))
    edges = [(teams[a], teams[b]) for a, b in db.sql("SELECT src, dst FROM t_dp.edges").fetchall()]
    rows = re.findall('<th scope="row">(.*?)</th>(.*?)</tr>', page.markup)
    assert len(rows) == 12
    ends = slice(1 if "Rows send" in page.text else 2)  # The caption says what a row counts.
    for place, (team, cells) in enumerate(rows):
        *by_group, total, within, _ = map(float, re.findall(r"<td[^>]*>([\d.]+)", cells))
        assert sum(by_group) == total == sum(team in edge[ends] for edge in edges)
        assert by_group[place] == edges.count((team, team))
        assert within == pytest.approx(100 * by_group[place] / total, abs=0.5)
    units = {name: page.drawn["figures"][name]["unit"] for name in ("mixing", "joint")}
    assert [*units.values()] == (["arcs", "linked pairs"] if directed else ["links", "links"])
    assert directed != bool(re.search(r"[\d%] (synthetic |of )?links|Links", page.text))


def test_a_world_map_gives_no_one_area_for_its_boxes(db, read):
    lon, lat = np.random.default_rng(0).uniform((-180, -80), (180, 80), (5000, 2)).T
    db.load(arrow_table({"lon": lon, "lat": lat}), "t")
    page = read(db.release_points("t", 1, protect="row", bounds=(-180, -90, 180, 90)))
    assert "boxes of 12,000 to 370,000 km²: they shrink towards the poles" in page.text


@pytest.mark.parametrize(
    ("note", "public"),
    [
        (
            "About 1 rows (a noisy count, give or take 0) fell outside the keys.",
            "The count of rows that fell outside the keys is too small to tell from the noise.",
        ),
        (
            "At least 0 rows (a noisy count, give or take 1,200) were left out.",
            "The count of rows that were left out is too small to tell from the noise.",
        ),
        ("About 2,001 rows (a noisy count, give or take 3) fell outside the keys.", None),
        ("A value needs 1 rows.", "A value needs 1 row."),
        ("Rows are dropped. --dry-run warns of both.", "Rows are dropped."),
        (
            "In the periods added last, 2024-01-01 up to 2024-02-01, it is noisy. Use totals.",
            "In the periods added last, 2024-01-01 up to 2024-02-01, it is noisy.",
        ),
        ("Margins allow for a--b from 0 to 2.", None),
    ],
)
def test_a_note_is_reworded_for_the_public(note, public):
    release = SimpleNamespace(about={"notes": note}, warnings=[])
    assert public_notes(release) == [public or note]


@pytest.mark.parametrize(
    "make",
    [
        lambda db: db.release_counts("visits", 1, person="who", by={"kind": range(5)}),
        lambda db: db.release_counts("visits", 0.01, protect="row", by={"kind": [0]}, mean="x"),
        lambda db: db.release_counts("visits", 1, protect="row", by={"x": None}, delta=1e-9),
        lambda db: db.release_points("visits", 1, person="who", bounds=UNIT),
        lambda db: db.release_points("visits", 1, protect="row", bounds=(0, 0, 0.4, 1)),
        lambda db: db.release_graph("visits", 1, src="who", dst="size"),
        lambda db: db.release_query(
            "SELECT kind, count(*) FROM visits GROUP BY 1", 1, person="who", delta=1e-6
        ),
    ],
)
def test_no_page_gives_the_public_a_custodians_advice(db, visits, read, make):
    release = make(db)
    advice = r"--[a-z]|\b[01] rows|\b1 records|Next time|List the values|check the spelling"
    assert not re.search(advice, read(release).text)
    assert len(public_notes(release)) >= 3


@pytest.mark.parametrize("kind", ["counts", "points"])
def test_a_persons_day_is_never_called_a_person(db, visits, read, kind):
    keys = {"by": {"kind": range(5)}} if kind == "counts" else {"bounds": UNIT}
    text = read(db.release(kind, visits, 1, person="who", per="day", time="day", **keys)).text
    assert "hide any one person's rows in one day" in text and "there every day" in text
    assert not re.search(
        r"((?<!count as )one|that|same|[Ee]ach) person(?!'s rows in one day|-day)", text
    )
    assert not re.search(r"\d (very busy |busier )?people", text)


def test_weekdays_and_hours_each_have_a_trend(db, visits, read):
    db.sql("CREATE TABLE timed AS SELECT day + to_hours(who % 24) AS seen FROM visits")
    cycles = {"time": "seen", "every": ["weekday", "hour-of-day"]}
    page = read(db.release_counts("timed", 1, protect="row", **cycles))
    assert [figure["type"] for figure in page.drawn["figures"]] == ["trend", "trend"]
    assert {key["labels"][0] for key in page.drawn["keys"]} == {"Monday", "00:00"}


def test_a_margin_is_the_releases_own_or_none(db, visits, read):
    by = {"kind": range(5), "size": range(7)}
    months = MONTHS | {"period": "2024-01-01,2024-05-01"}
    page = read(db.release_counts(visits, 1, protect="row", by=by, sum="x", mean="x", **months))
    assert len(page.drawn["marginals"]) == 2**3
    for marginal in page.drawn["marginals"]:
        is_summed = len(marginal["codes"]) == 2
        assert marginal["isSummed"] == is_summed == ("x_mean" not in marginal["figures"])
        assert all((low is None) == is_summed for _, low, _ in marginal["figures"].values())


def test_people_are_not_added_up(db, visits, read):
    keys = MONTHS | {"period": "2024-01-01,2024-05-01", "by": {"kind": range(5), "size": range(7)}}
    page = read(db.release_counts(visits, 1, person="who", count="people", **keys))
    assert sorted(len(each["codes"]) for each in page.drawn["marginals"]) == [0, 1, 1, 1, 3]


def test_a_series_lists_what_was_spent_on_which_periods(db, visits, read):
    for period, epsilon in (("2024-01-01,2024-02-01", 1), ("2024-03-01,2024-04-16", 0.5)):
        options = MONTHS | {"period": period, "by": {"kind": range(5)}, "person": "who"}
        release = db.release_counts(visits, epsilon, name="s", append=True, **options)
    page = read(release)
    assert re.search(
        r"2024-01-01 to 2024-01-31 1 \d+ \w+ \d+ 2024-03-01 to 2024-04-15 0.5 ", page.text
    )
    steps = page.markup.partition("in the latest addition")[2].partition("</table>")[0]
    spent = re.findall(r'<td class="figure">([\d.]+)</td>', steps)
    assert sum(map(float, spent)) == pytest.approx(0.5, rel=0.01) and "2024" not in steps
    (months,) = (key["labels"] for key in page.drawn["keys"] if key["column"] == "period")
    assert months == ["Jan 2024", "Mar 2024", "2024-04-01 to 2024-04-15 (part)"]


def test_a_cut_table_keeps_its_largest_counts_and_says_so(db, visits, read, monkeypatch):
    monkeypatch.setattr(marginals, "_MOST_NUMBERS", 60)
    release = db.release_counts(visits, 1, protect="row", by={"kind": range(5), "size": range(7)})
    page = read(release)
    cells = page.drawn["marginals"][-1]
    stored = sorted(count for (count,) in release.table("counts").select("count").fetchall())
    assert sorted(cells["figures"]["count"][0]) == [round(count) for count in stored[-10:]]
    assert stored[-11] <= cells["cutoff"] and "its smallest counts are left off" in page.text


@pytest.mark.parametrize(
    ("figure", "text"),
    [
        ((1234567.8, 1230000.2, 1239999.1), ("1,234,568", "1,230,000", "1,240,000")),
        ((0.012345, 0.01201, 0.01299), ("0.01234", "0.01201", "0.01299")),
        ((-0.001, -0.26, 0.51), ("0.00", "-0.26", "0.51")),
        ((2.5, None, None), ("2.500", None, None)),
        ((None, 1, 2), None),
    ],
)
def test_a_figure_keeps_two_digits_of_its_margin(figure, text):
    assert figures.shown(figure) == text
