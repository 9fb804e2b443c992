"""The network view and the review queue in Chromium."""

from datetime import date

import pytest
from playwright.sync_api import expect

from service.model.sensor_faults import SensorFault
from service.record.days import Site
from service.record.estimate import Flag, Source
from tests.support.browser import (
    AWKWARD_NAMES,
    alarm,
    chart,
    download,
    edit,
    on,
    point_at,
    sound_days,
    spell,
    station,
    suspect,
)

pytestmark = pytest.mark.browser


def test_stations_can_be_searched_filtered_and_opened_from_the_pictures(board, page):
    for number in range(20):
        board.put(station(f"Pan {number:02}", sound_days(100), Site(-20 - number, 170 + number)))
    board.put(station("Quiet", sound_days(100, last="2024-12-01")))
    page.goto(board.url)
    names = page.locator(".stations tbody a")
    expect(names.first).to_have_text("Quiet")
    expect(page.get_by_text("The first 15 of 21")).to_be_visible()
    expect(page.get_by_text("Without 1 station of unknown position")).to_be_visible()
    expect(chart(page, "Map").locator(".point")).to_have_count(20)
    page.get_by_role("button", name="Silent").click()
    expect(names).to_have_text(["Quiet"])
    page.get_by_role("searchbox").fill("pan 07")
    expect(page.get_by_text("No station matches")).to_be_visible()
    page.get_by_role("button", name="Silent").click()
    expect(names).to_have_text(["Pan 07"])

    picture = chart(page, "Share of days")
    expect(picture.locator(".ytick")).to_have_text(["Pan 07"])
    page.mouse.click(*point_at(picture, 90.5 / 100))
    expect(page.locator("h1")).to_have_text("Pan 07")
    expect(page.locator(".chosen h3")).to_have_text("22 December 2024")
    page.go_back()
    expect(chart(page, "Map").locator(".point")).to_have_count(1)
    chart(page, "Map").locator(".point").click(force=True)
    expect(page.locator("h1")).to_have_text("Pan 07")


def test_a_name_in_capitals_fits_beside_the_completeness_picture(board, page):
    board.put(station("WOOMERA AERODROME 016001", sound_days(100)))
    page.goto(board.url)
    picture = chart(page, "Share of days")
    assert picture.locator(".ytick text").bounding_box()["x"] >= picture.bounding_box()["x"]


def test_awkward_names_show_as_text_and_their_links_work(board, page):
    for name in AWKWARD_NAMES:
        days = sound_days(60)
        filled = station(name, days, Site(1, 2), spells=(spell(days[30:], 20),))
        board.put(filled, [edit("accept", "2024-11-05", name=name, by=name, reason=name)])
    page.goto(board.url)
    labels = chart(page, "Share of days").locator(".ytick").all_text_contents()
    assert sorted(labels) == sorted(AWKWARD_NAMES)
    for name in AWKWARD_NAMES:
        page.locator(".stations").get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator("[data-card=review]")).to_contain_text(f"By {name}: {name}")
        assert name.replace('"', '""') in download(page).decode()
        page.get_by_role("link", name="All stations").click()


def test_a_last_reading_that_is_a_total_or_was_not_believed_says_so(board, page):
    total, code = sound_days(30), sound_days(30)
    total["source"][-7:], total["observed_mm"][-1], total["pan_days"][-1] = Source.SPLIT, 46.2, 7
    suspect(code[-1:], -9999)
    board.put(station("total", total))
    board.put(station("code", code))
    page.goto(board.url)
    readings = page.locator("td[data-label='Last reading'] small")
    expect(readings).to_have_text(["-9999.0 mm suspect", "46.2 mm over 7 days"])
    page.get_by_role("link", name="total").click()
    expect(page.locator(".tile").last).to_contain_text("over 7 days")


def test_the_queue_counts_and_finds_every_kind_of_item_unreviewed_first(board, page):
    days = sound_days(366)
    leak = spell(on(days, "2024-03-01", "2024-04-30"), 20)
    suspect(on(days, "2024-06-01"), 41.7)
    on(days, "2024-07-01")["flags"] = Flag.UNUSUAL
    on(days, "2024-08-01")["replaced_mm"] = 50
    stuck = SensorFault("wind_ms", date(2024, 9, 1), date(2024, 9, 20), "stuck at one value")
    board.put(
        station("a", days, spells=(leak,), sensor_faults=(stuck,)),
        [edit("reject", "2024-06-01", by="Ana", reason="spilt")],
    )
    for number in range(60):
        days = sound_days(100)
        alarm(days[20:])
        board.put(station(f"b{number}", days))
    page.goto(board.url)
    expect(page.get_by_text("64 of 65 items unreviewed")).to_be_visible()
    page.get_by_role("link", name="See all 65 items").click()
    items = page.locator(".items li")
    expect(items.first).to_contain_text("The pan read 20 % high for 61 days")
    page.get_by_role("button", name="Show 15 more").click()
    expect(items.nth(50).get_by_role("link")).to_be_focused()
    expect(items.last).to_contain_text("41.7 mm: not believed")
    expect(items.last).to_contain_text("By Ana: spiltRejected")

    page.get_by_role("combobox").select_option(label="Alarm (61)")
    expect(items).to_have_count(61)
    page.get_by_role("combobox").select_option(value="")
    for words, found in [("july 2024", "kept"), ("REPLACED", "50 mm"), ("wind", "was stuck")]:
        page.get_by_role("searchbox").fill(words)
        expect(items).to_have_count(1)
        expect(items).to_contain_text(found)
    items.get_by_role("link").click()
    expect(page.locator(".chosen h3")).to_have_text("1 Sep 2024 to 20 Sep 2024")


def test_focus_and_scroll_outlast_new_rows_and_a_visit_to_a_station(board, page):
    for number in range(40):
        board.put(station(f"Pan {number:02}", sound_days(100)))
    page.goto(board.url)
    page.get_by_role("button", name="Show 25 more").press("Enter")
    link = page.locator(".stations").get_by_role("link", name="Pan 15")
    expect(link).to_be_focused()

    board.put(station("Pan 39", sound_days(100, last="2024-11-01")))
    expect(page.locator(".stations tbody a").first).to_have_text("Pan 39")
    expect(link).to_be_focused()
    board.put(station("Pan 15", sound_days(100, last="2024-10-01")))
    expect(page.locator(".stations tbody a").nth(1)).to_have_text("Pan 15")
    expect(link).to_be_focused()

    link = page.locator(".stations").get_by_role("link", name="Pan 30")
    link.focus()
    scrolled = page.evaluate("scrollY")
    assert scrolled > 0
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Pan 30")
    assert page.evaluate("scrollY") == 0
    page.go_back()
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == scrolled
