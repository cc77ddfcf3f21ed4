"""Using the pages: Back, the keyboard alone, a phone, paper and assistive technology."""

import io
import sys
import unicodedata
from pathlib import Path

import pytest
from pypdf import PdfReader

from tests.browser.driver import eventually
from tests.browser.pages import KINDS, LONG, TEXT, ZONES, sentence, written

PHONE = {"width": 375, "height": 700}
AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
MAPS = {"portal": "#zones", "flows": "#flows", "points": "#density", "graph": "#network"}


def view_of(browser, figure):
    """A map's middle and its width, in its own units."""
    (box,) = browser.all(f"{figure} svg", "each.getAttribute('viewBox')")
    left, top, width, height = map(float, box.split())
    return left + width / 2, top + height / 2, width


def packed(text):
    """Without the spaces and ligatures in which a PDF file differs from its page."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def leave_and_return(browser, pages):
    browser.in_tab("browsingContext.navigate", url=pages.elsewhere.as_uri(), wait="complete")
    browser.back("main")


def test_choices_and_the_zoom_survive_back_and_a_reload(browser, pages):
    browser.open(pages["portal"])
    browser.click("#zones [aria-label='Zoom in']")
    view = view_of(browser, "#zones")
    for field, keys in ((2, ["Down", "Down"]), (3, ["Down", "Down"]), (4, ["Down"])):
        browser.run(f"document.getElementById('field{field}').focus()")
        browser.press(*keys)
    cell = pages.row("portal", "counts", region="Ward 6", kind=LONG[0], period="2024-01-08")

    def check():
        chosen = [LONG[0], "2024-01-08 to 2024-01-14", "Records"]
        assert browser.all("option:checked", "each.text") == chosen
        assert view_of(browser, "#zones") == pytest.approx(view, abs=1)
        browser.hover("#zones .plot", 0.3)
        tip = f"Ward 6, West {chosen[0]} · {chosen[1]} {sentence(cell)}"
        assert browser.text("#zones .tip") == tip

    check()
    leave_and_return(browser, pages)
    check()
    browser.click("a[href='#privacy']")
    eventually(lambda: "by.kind" in browser.run("location.hash"))
    browser.in_tab("browsingContext.reload", wait="complete")
    check()


@pytest.mark.parametrize(
    ("kind", "typed", "shown"),
    [("points", ["41.9 -87.6", "Enter"], "#answer"), ("query", ["17"], "#result")],
)
def test_a_search_survives_back(browser, pages, kind, typed, shown):
    browser.open(pages[kind])
    untouched = browser.text(shown)
    browser.click("input")
    browser.press(*typed)
    found = browser.text(shown), browser.all("input, select", "each.value")
    leave_and_return(browser, pages)
    assert (browser.text(shown), browser.all("input, select", "each.value")) == found
    assert found[0] != untouched


def test_counts_can_be_read_by_keyboard_alone(browser, pages):
    browser.open(pages["portal"], fragment="#figure=count")
    browser.tab_to("input")
    browser.press("ward 1", "Down", "Enter")
    ward = pages.row("portal", "totals", region="Ward 11")
    assert sentence(ward) in browser.text("#answer")

    browser.tab_to("#zones .plot")
    width = view_of(browser, "#zones")[2]
    browser.press("+", "+", "-")
    assert view_of(browser, "#zones")[2] == pytest.approx(width / 2)
    assert sentence(ward) in browser.text("#zones .tip")
    browser.press(*["Left"] * 7, "Enter")
    assert sentence(pages.row("portal", "totals", region="Ward 10")) in browser.text("#answer")

    browser.tab_to("#zones summary")
    browser.press("Enter")
    rows = eventually(lambda: browser.rows("#zones"))
    assert {name: [count.rstrip("*"), margin] for name, count, margin in rows} == {
        name: written(pages.row("portal", "totals", region=name)) for name in ZONES
    }

    browser.tab_to("#chart2 .plot")
    browser.press("End", "Left", "Enter")
    assert browser.text("#chart2 .tip").startswith("2024-01-15 to 2024-01-21 Ward 10")
    browser.tab_to("#chart1 td button")
    browser.press("Enter")
    cell = pages.row("portal", "counts", region="Ward 10", kind=LONG[1], period="2024-01-15")
    assert sentence(cell) in browser.text("#answer")
    assert browser.run("document.activeElement.innerText") == LONG[1]


@pytest.mark.parametrize("kind", ["flows", "points", "graph"])
def test_the_keyboard_zooms_every_map_and_pages_through_its_table(browser, pages, kind):
    browser.open(pages[kind])
    browser.tab_to(f"{MAPS[kind]} .plot")
    width = view_of(browser, MAPS[kind])[2]
    browser.press("+")
    assert view_of(browser, MAPS[kind])[2] == pytest.approx(width / 2)
    browser.tab_to(f"{MAPS[kind]} summary")
    browser.press("Enter")
    first = eventually(lambda: browser.rows(MAPS[kind]))
    browser.tab_to(f"{MAPS[kind]} .pager button:nth-of-type(2)")
    browser.press("Enter")
    assert browser.text(f"{MAPS[kind]} .pager span").startswith(f"{len(first) + 1} to")


def test_a_mouse_drags_the_map_and_the_bare_wheel_scrolls_the_page(browser, pages):
    browser.open(pages["portal"])
    x, y = browser.point_in("#zones .plot")
    before, answer = view_of(browser, "#zones"), browser.text("#answer")
    browser.drag([(x, y), (x + 30, y), (x + 60, y)])
    moved = view_of(browser, "#zones")
    assert moved[0] < before[0] and browser.text("#answer") == answer
    top = browser.run("scrollY")
    browser.wheel((x, y), 120)
    eventually(lambda: browser.run("scrollY") > top)
    assert view_of(browser, "#zones") == moved


@pytest.mark.parametrize("kind", MAPS)
def test_on_a_phone_a_pinch_zooms_and_a_swipe_is_left_to_the_page(browser, pages, kind):
    browser.open(pages[kind], **PHONE)
    x, y = browser.point_in(f"{MAPS[kind]} .plot", 0.4)
    width = view_of(browser, MAPS[kind])[2]
    browser.touch(*([(x + way * reach, y) for reach in (20, 40, 60, 80)] for way in (-1, 1)))
    eventually(lambda: view_of(browser, MAPS[kind])[2] == pytest.approx(width / 4, rel=0.02))
    assert browser.run("visualViewport.scale") == 1

    zoomed = view_of(browser, MAPS[kind])
    browser.run(
        "addEventListener('touchmove', (event) => window.trapped ||= event.defaultPrevented)"
    )
    top = browser.run("scrollY")
    browser.touch([(x, y - 30 * step) for step in range(4)])
    assert eventually(lambda: browser.run("'trapped' in window")) and not browser.run("trapped")
    assert view_of(browser, MAPS[kind]) == zoomed
    (allowed,) = browser.all(f"{MAPS[kind]} .plot", "getComputedStyle(each).touchAction")
    assert "pan-y" in allowed
    if browser.name == "chromium":  # Firefox's simulated fingers never scroll.
        eventually(lambda: browser.run("scrollY") > top)


def test_a_tap_chooses_a_zone(browser, pages):
    browser.open(pages["portal"], fragment="#figure=count", **PHONE)
    browser.touch([browser.point_in("#zones .plot", 0.4)])
    ward = sentence(pages.row("portal", "totals", region="Ward 6"))
    eventually(lambda: ward in browser.text("#answer") and ward in browser.text("#zones .tip"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_phone_fits_the_page_and_its_targets_fit_a_finger(browser, pages, kind):
    browser.open(pages[kind], **PHONE)
    assert browser.run("document.title") == browser.text("h1") == browser.text(".note") == TEXT
    browser.all("details", "each.open = true")
    eventually(lambda: all(browser.all(".listing table", "each.rows.length")))
    assert browser.run("document.documentElement.scrollWidth") <= PHONE["width"]
    assert not browser.all("img")
    sides = "Math.min(each.offsetWidth, each.offsetHeight)"
    assert min(filter(None, browser.all("button, select, input, summary", sides))) >= 44


def test_cities_are_dots_until_they_can_be_seen(browser, pages):
    browser.open(pages["hexagons"], **PHONE)
    assert len(browser.all("#zones .dots path", "1")) == 2 * 3  # Each dot has a rim.
    faint, _ = browser.all("#zones .borders", "Number(each.getAttribute('stroke-opacity'))")
    browser.tab_to("#zones .plot")
    browser.press("+", "+", "+")
    assert not browser.all("#zones .dots path", "1")
    firm, _ = browser.all("#zones .borders", "Number(each.getAttribute('stroke-opacity'))")
    assert firm >= 0.6 > faint

    browser.open(pages["points"])
    everywhere = browser.all("#controls option").index("Everywhere")
    browser.open(pages["points"], fragment=f"#map={everywhere}", **PHONE)
    assert len(browser.all("#density .dots path", "1")) == 2 * 3


def test_hatching_is_light_on_dark_zones_and_dark_on_light_ones(browser, pages):
    browser.open(pages["flows"])
    fills = dict(
        browser.all("#zones .fills path", "[each.getAttribute('fill'), each.getAttribute('d')]")
    )
    hatched = browser.all("#zones clipPath path", "each.getAttribute('d')")
    strokes = browser.all("#zones [clip-path]", "each.getAttribute('stroke')")
    assert dict(zip(strokes, hatched, strict=True)) == {
        "#17212f": fills["#f6fbc4"],
        "#fff": fills["#15266b"],
    }


@pytest.mark.parametrize("kind", KINDS)
def test_the_first_printed_page_holds_the_main_picture(browser, pages, kind):
    browser.open(pages[kind], fragment="#figure=count&by.region=Ward+6", **PHONE)
    heading, *_ = browser.all("figure h2")
    last_line = browser.all("figure .legend, figure tr:nth-child(9)")[0].split()[0]
    views = browser.all("svg", "each.getAttribute('viewBox')")
    sheets = [packed(page.extract_text()) for page in PdfReader(io.BytesIO(browser.pdf())).pages]
    first, whole = sheets[0], "".join(sheets)
    assert packed(last_line) in first.partition(packed(heading))[2]
    assert "Howprivacyisprotected" in whole and "Download" not in whole and "Reset" not in whole
    if kind in ("portal", "flows"):
        assert packed(sentence(pages.row(kind, "totals", region="Ward 6"))) in first
    eventually(lambda: browser.all("svg", "each.getAttribute('viewBox')") == views)


@pytest.mark.skipif(not AXE.exists(), reason="no axe-core: make .venv/installed-axe")
@pytest.mark.parametrize("kind", KINDS)
def test_an_accessibility_check_finds_nothing(browser, pages, kind):
    browser.open(pages[kind], fragment="#by.region=Ward+6")
    browser.all("figure details", "each.open = true")
    eventually(lambda: all(browser.all(".listing table", "each.rows.length")))
    browser.all("input[role=combobox]", "each.click()")
    browser.run(f"(() => {{ {AXE.read_text('utf-8')} }})()")
    found = browser.run(
        "axe.run({ resultTypes: ['violations'] }).then(({ violations }) => "
        "violations.map(({ id, impact, nodes }) => [id, impact, nodes[0].html]))"
    )
    assert not found
