"""The page in Chromium, over a board that the tests add to."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from service.compare.messages import Score
from service.record.estimate import Flag
from service.web.board import Board
from service.web.metrics.server import listening, metrics_app
from service.web.server import dashboard_app
from tests.support.browser import AWKWARD_NAMES, chart, download, shift, sound_days, unread
from tests.support.kafka import wait_until

pytestmark = pytest.mark.browser


@pytest.fixture
def server():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def board(server, page):
    """An empty board. Its page is at `board.url`."""
    board = Board(replay=True)
    app = dashboard_app(board, metrics_app(), label="test", host="127.0.0.1")
    board.url = server.enter_context(listening(app, "127.0.0.1", 0))
    yield board
    page.close()


def drag_across(page, found):
    found.scroll_into_view_if_needed()
    box = found.locator(".nsewdrag").bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.3 * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.6 * box["width"], y, steps=3)
    page.mouse.up()


def dates_shown(found):
    return set(found.locator(".xtick text").all_text_contents())


def test_it_waits_for_data_then_follows_it_then_tells_of_a_lost_server(server, board, page):
    page.goto(board.url)
    expect(page.get_by_role("heading", name="No data yet")).to_be_visible()
    days = sound_days(366)
    shift(days[72:], 18)
    board.add_estimates("Mildura", days)
    expect(page.locator(".alarms")).to_contain_text(
        "Mildura has read 18 % high since about 3 March"
    )
    expect(page.locator("h1")).to_have_text("1 of 1 station needs attention")
    assert page.faults == []

    server.close()
    expect(page.get_by_role("status")).to_contain_text("not answering")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.close()
    page.faults[:] = [fault for fault in page.faults if "net::ERR_" not in fault]


def test_stations_can_be_searched_filtered_and_opened_from_the_picture(board, page):
    for number in range(20):
        board.add_estimates(f"Pan {number:02}", sound_days(100))
    board.add_estimates("Quiet", sound_days(100, last="2024-12-01"))
    page.goto(board.url)
    names = page.locator("tbody a")
    expect(names.first).to_have_text("Quiet")
    page.get_by_role("button", name="Show 6 more").click()
    expect(names).to_have_count(21)
    page.get_by_role("button", name="Silent").click()
    expect(names).to_have_text(["Quiet"])
    expect(page.get_by_role("button", name="Silent", pressed=True)).to_be_focused()
    page.get_by_role("searchbox").fill("pan 07")
    expect(page.get_by_text("No station matches")).to_be_visible()
    page.get_by_role("button", name="Silent").click()
    expect(names).to_have_text(["Pan 07"])
    picture = chart(page, "Share of days")
    expect(picture.locator(".ytick")).to_have_text(["Pan 07"])
    picture.locator(".nsewdrag").click()
    expect(page.locator("h1")).to_have_text("Pan 07")
    page.go_back()
    expect(names).to_have_text(["Pan 07"])


def test_awkward_names_show_as_text_and_their_links_work(board, page):
    for name in AWKWARD_NAMES:
        days = sound_days(60)
        shift(days[30:], 20)
        board.add_estimates(name, days)
    page.goto(board.url)
    labels = chart(page, "Share of days").locator(".ytick").all_text_contents()
    assert sorted(labels) == sorted(AWKWARD_NAMES)
    for name in AWKWARD_NAMES:
        page.locator("tbody").get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        assert name.replace('"', '""') in download(page).decode()
        page.get_by_role("link", name="All stations").click()


def test_a_zoom_outlasts_new_readings(board, page):
    days = sound_days(1500)
    board.add_estimates("a", days[:1000])
    page.goto(f"{board.url}#station=a")
    daily, ratio, rules = (chart(page, label) for label in ("Daily", "Observed", "Number"))
    whole = dates_shown(daily), dates_shown(rules)
    drag_across(page, daily)
    drag_across(page, ratio)
    expect(page.locator(".periods [aria-pressed=true]")).to_have_count(0)
    wait_until(lambda: dates_shown(rules) == dates_shown(ratio), "the charts to zoom together")
    zoomed = dates_shown(daily), dates_shown(rules)
    assert zoomed[0] != whole[0]
    assert zoomed[1] != whole[1]

    board.add_estimates("a", days[1000:])
    expect(page.locator("#as-of")).to_have_text("As of 31 Dec 2024")
    page.wait_for_function(
        "chart => chart.data[0].x.length > 1000 / 2 + 1", arg=rules.element_handle()
    )
    assert (dates_shown(daily), dates_shown(rules)) == zoomed

    daily.locator(".nsewdrag").dblclick(delay=20)
    expect(daily.locator(".point")).to_have_count(1500)


def test_a_zoom_of_the_picture_outlasts_new_readings(board, page):
    board.add_estimates("a", sound_days(1500))
    page.goto(board.url)
    picture = chart(page, "Share of days")
    whole = dates_shown(picture)
    drag_across(page, picture)
    wait_until(lambda: dates_shown(picture) != whole, "the zoom")
    zoomed = dates_shown(picture)
    board.add_estimates("b", sound_days(3000))
    expect(picture.locator(".ytick")).to_have_count(2)
    assert dates_shown(picture) == zoomed


def test_the_station_view_shows_sources_alarms_and_comparators(board, page):
    days = sound_days(300)
    unread(days[100:110])
    shift(days[200:], -20)
    board.add_estimates("a", days)
    board.add_scores(
        "a", [Score(int(d), 5.0, {"anfis": 7.0}) for d in days["date"].astype(int)[:100]]
    )
    page.goto(f"{board.url}#station=a")
    expect(chart(page, "Daily").locator(".legendtext")).to_have_text(
        ["observed", "estimated", "90 % interval", "pan drifting"]
    )
    expect(chart(page, "Observed").locator(".scatterlayer .point")).to_have_count(1)
    expect(chart(page, "Rolling").locator(".legendtext")).to_have_text(["DENFIS", "ANFIS"])
    expect(page.get_by_text("On 100 shared days: DENFIS 0.50 mm, ANFIS 2.00 mm.")).to_be_visible()
    expect(page.locator(".concerns")).to_have_text(re.compile("has read 20 % low"))


def test_both_views_fit_a_phone_and_follow_the_colour_scheme(board, page):
    name = "W" * 200
    days = sound_days(400)
    shift(days[300:], 20)
    board.add_estimates(name, days)
    page.set_viewport_size({"width": 360, "height": 700})
    for address, label in [("#", "Share of days"), (f"#station={name}", "Number")]:
        page.goto(board.url + address)
        found = chart(page, label)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(color_scheme="dark")
    expect(found.locator(".main-svg").first).to_have_css("background-color", "rgb(24, 33, 42)")


def test_hovering_tells_the_day_its_value_and_its_flags(board, page):
    days = sound_days(3, last="2024-03-02")
    unread(days[1:2])
    days["observed_mm"][1], days["flags"][1] = 133.9, Flag.SUSPECT
    board.add_estimates("a", days)
    page.goto(f"{board.url}#station=a")
    daily = chart(page, "Daily")
    daily.locator(".nsewdrag").hover()
    expect(daily.locator(".hoverlayer")).to_contain_text("Flags: suspect")
    told = daily.locator(".hoverlayer").text_content()
    assert re.match(r"1 Mar 2024.*5\.5 mm Estimated.*The pan read 133\.9 mm", told), told


def test_a_station_of_one_unread_day_shows_without_made_up_figures(board, page):
    days = sound_days(1)
    unread(days)
    board.add_estimates("a", days)
    page.goto(f"{board.url}#station=a")
    chart(page, "Number")
    expect(page.locator(".tile b")).to_have_text(["1 day", "100 %", "–", "–", "–"])  # noqa: RUF001
    expect(page.get_by_text("Too few readings", exact=True)).to_have_count(2)


def test_a_mistyped_year_stretches_no_chart_and_silences_no_station(board, page):
    for name in "ab":
        board.add_estimates(name, sound_days(200))
    board.add_estimates("a", sound_days(1, last="2054-12-31"))
    page.goto(board.url)
    expect(page.locator("h1")).to_have_text("2 stations, none in need of attention")
    page.get_by_role("link", name="a", exact=True).click()
    expect(page.locator(".concerns")).to_contain_text("kept in the CSV: 31 Dec 2054")
    assert all("2024" in tick for tick in dates_shown(chart(page, "Monthly")) if "2025" not in tick)
    assert b"2054-12-31" in download(page)


def test_the_list_does_not_wait_for_the_chart_library(board, page):
    board.add_estimates("a", sound_days(100))
    held = []
    page.route("**/plotly.js", lambda route: held.append(route))
    page.goto(board.url, wait_until="commit")
    expect(page.locator("tbody a")).to_have_text(["a"])
    assert page.evaluate("window.Plotly") is None
    for route in held:
        route.continue_()
    chart(page, "Share of days")


def test_alarms_that_follow_each_other_are_shaded_once(board, page):
    days = sound_days(366)
    shift(days[100:], 10)
    shift(days[200:], 30)
    board.add_estimates("a", days)
    page.goto(f"{board.url}#station=a")
    bands = chart(page, "Daily").evaluate("chart => chart.layout.shapes.map(s => [s.x0, s.x1])")
    assert bands == [["2024-07-19", "2024-12-31"], ["2024-03-31", "2024-07-19"]]
