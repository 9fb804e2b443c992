"""The station view in Chromium: choosing a day, totals and charts."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from service.compare.messages import Score
from service.files.write import write_table
from service.network.sums import period_sums
from service.record.estimate import Flag
from service.web.board import Board
from tests.support.browser import (
    chart,
    download,
    drag,
    on,
    point_at,
    sound_days,
    spell,
    station,
    suspect,
    unread,
    watched_page,
)

pytestmark = pytest.mark.browser


@pytest.fixture
def filled():
    """Three years, with a suspect reading on 5 April 2024 and a spell in its summer."""
    days = sound_days(1096)
    suspect(on(days, "2024-04-05"), 133.9)
    leak = spell(on(days, "2024-07-01", "2024-08-31"), 20)
    return station("a", days, spells=(leak,), donors=("b",))


def chosen(page):
    return page.locator(".chosen h3")


def fact(page, term):
    return page.locator(".chosen .facts > div", has=page.locator("dt", has_text=term)).locator("dd")


def test_a_click_tells_the_day_in_words_and_the_address_keeps_it(board, page, filled):
    board.put(filled)
    page.goto(f"{board.url}#station=a&period=2024-04-01..2024-04-30")
    page.mouse.click(*point_at(chart(page, "Daily"), 4.5 / 30))
    expect(chosen(page)).to_have_text("5 April 2024")
    expect(page.locator(".chosen .value")).to_contain_text("5.5 mmEstimated from the day's weather")
    expect(fact(page, "90 % interval")).to_have_text("4.0 to 7.0 mm")
    expect(fact(page, "as received")).to_have_text("133.9 mm")
    expect(fact(page, "Flags")).to_contain_text("The reading was not believed")
    expect(fact(page, "Weather")).to_contain_text("wind 25 m/s")
    expect(fact(page, "Donors")).to_have_text("b")
    expect(fact(page, "April 2024")).to_contain_text("150.5 mm (149.0 to 152.0)")
    expect(fact(page, "April 2024")).to_contain_text("filling alone")
    assert page.url.endswith("#station=a&period=2024-04-01..2024-04-30&date=2024-04-05")

    page.get_by_label("Date", exact=True).fill("2024-07-04")
    expect(page.locator(".chosen .value")).to_contain_text("Adjusted for the spell: 5.0 mm")
    page.get_by_role("button", name="Next day").click()
    page.reload()
    expect(chosen(page)).to_have_text("5 July 2024")
    expect(chart(page, "Daily").locator(".xtick").last).to_contain_text("Jul 2024")
    page.go_back()
    expect(chosen(page)).to_have_text("4 July 2024")
    expect(page.get_by_label("Date", exact=True)).to_have_value("2024-07-04")


def test_a_date_that_is_impossible_or_absent_gets_a_message(board, page):
    board.put(station("a", np.concatenate([sound_days(9, last="2001-01-09"), sound_days(9)])))
    for date, message in [
        ("2024-02-30", "“2024-02-30” is not a date"),
        ("1999-01-01", "1 Jan 1999 is outside the record, which runs from 1 Jan 2001 to 31 Dec"),
        ("2010-06-01", "1 Jun 2010 is in a break"),
    ]:
        page.goto(f"{board.url}#station=a&date={date}")
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(chosen(page)).to_have_text("31 December 2024")
    page.get_by_label("Date", exact=True).fill("2030-01-01")
    expect(page.get_by_role("alert")).to_contain_text("1 Jan 2030 is outside the record")


def test_a_tap_on_a_phone_picks_the_day_under_the_finger_and_zooms_nothing(board, browser, filled):
    name = "W" * 200
    board.put(filled)
    board.put(station(name, sound_days(400)))
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with watched_page(browser, **phone) as page:
        page.goto(f"{board.url}#station=a&period=2024-03-01..2024-05-31")
        daily = chart(page, "Daily")
        ticks = daily.locator(".xtick").all_text_contents()
        page.touchscreen.tap(*point_at(daily, 35.5 / 92))
        expect(chosen(page)).to_have_text("5 April 2024")
        assert "period=2024-03-01..2024-05-31" in page.url
        assert daily.locator(".xtick").all_text_contents() == ticks

        for address, label in [("view=network", "Share of"), (f"station={name}", "Number")]:
            page.goto(f"{board.url}#{address}")
            found = chart(page, label)
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.emulate_media(color_scheme="dark")
        expect(found.locator(".main-svg").first).to_have_css("background-color", "rgb(24, 33, 42)")


def test_the_keyboard_alone_reaches_a_day_a_span_and_a_total(board, page, filled):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    board.put(filled)
    page.goto(board.url)
    tab_to(page.locator(".stations a"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("application"))
    for key in ["PageUp"] * 9 + ["ArrowLeft", "ArrowRight"]:
        page.keyboard.press(key)
    expect(chosen(page)).to_have_text("5 April 2024")
    expect(fact(page, "April 2024")).to_contain_text("150.5 mm")
    for _ in range(2):
        page.keyboard.press("Shift+ArrowLeft")
    expect(page.locator(".chosen .value")).to_have_text("3 Apr 2024 to 5 Apr 202415.5 mmin 3 days")
    page.keyboard.press("Home")
    expect(chosen(page)).to_have_text("1 January 2022")
    tab_to(page.get_by_role("button", name="Calendar years"))
    page.keyboard.press("Space")
    expect(page.locator("tr[aria-current]")).to_contain_text("20223651825.0")


def test_the_totals_on_the_page_on_the_clipboard_and_downloaded_are_the_sums(
    serve, page, filled, tmp_path
):
    board = Board(replay=True, water_year_start=7, pan_coefficient=0.7)
    board.put(filled)
    sums = period_sums(filled, 7, 0.7)
    write_table(sums, tmp_path / "sums.csv")
    page.context.grant_permissions(["clipboard-read"])
    page.goto(f"{serve(board)}#station=a")
    totals = page.locator("[data-card=totals]")
    expect(totals).to_contain_text("Intervals cover filling alone, not the pan's own error")
    expect(totals.locator("tbody tr")).to_have_count(36)
    april = totals.locator("tr", has_text="Apr 2024").locator("td")
    expect(april.nth(1)).to_have_text("150.5 (149.0 to 152.0)")
    assert download(page, "Download sums") == (tmp_path / "sums.csv").read_bytes()

    totals.get_by_role("button", name="Water years").click()
    expect(totals.locator("tbody tr").first.locator("th, td")).to_have_text(
        ["Jul 2024 to Jun 2025", "only 184", "982.0", "920.0", "687.4", "644.0", "100 %"]
    )
    totals.get_by_role("button", name="Copy").click()
    copied = pd.read_csv(io.StringIO(page.evaluate("navigator.clipboard.readText()")), sep="\t")
    numbers = [name for name in sums if name.endswith("_mm")]
    np.testing.assert_array_equal(copied[numbers], sums[sums["period"] == "water_year"][numbers])


def test_a_zoom_rescales_the_charts_and_outlasts_new_readings(board, page):
    days = sound_days(1500)
    spell(days[:100], 200)
    board.put(station("a", days[:1000]))
    page.goto(f"{board.url}#station=a")
    ratio, rules = chart(page, "Observed"), chart(page, "Number")
    expect(ratio.locator(".ytick").last).to_have_text("300%")
    drag(page, ratio, 0.5, 0.8)
    expect(ratio.locator(".ytick").last).to_have_text("120%")
    zoomed = ratio.locator(".xtick").all_text_contents()
    expect(rules.locator(".xtick")).to_have_text(zoomed)

    board.put(station("a", days))
    expect(page.locator("#as-of")).to_have_text("As of 31 Dec 2024")
    expect(chart(page, "Daily").locator(".xtick").last).to_contain_text("2024")
    expect(rules.locator(".xtick")).to_have_text(zoomed)
    page.mouse.dblclick(*point_at(chart(page, "Daily"), 0.5))
    expect(chart(page, "Daily").locator(".point")).to_have_count(1500 + 100)  # and the adjusted


def test_charts_show_spells_and_comparators_and_can_be_saved(board, page, filled):
    board.put(filled)
    trained = filled.rows["date"].astype(int)[30:130]
    board.add_scores("a", [Score(int(day), 5.0, {"anfis": 7.0}) for day in trained])
    page.emulate_media(color_scheme="dark")
    page.goto(f"{board.url}#station=a")
    expect(page.locator("[data-card=daily] .key li")).to_have_text(
        [
            *("observed", "estimated", "adjusted", "suspect reading"),
            *("90 % interval of a fill", "expected of a sound pan", "spell"),
        ]
    )
    expect(page.locator("[data-card=error] .key li")).to_have_text(["DENFIS", "ANFIS"])
    told = "On the 100 days when all were trained: DENFIS 0.50 mm, ANFIS 2.00 mm."
    expect(page.get_by_text(told)).to_be_visible()
    expect(page.locator(".tile").nth(3)).to_contain_text("1,095 readings, not on filled days")

    chart(page, "Number")
    assert page.locator(".modebar-btn").count() == 0
    for kind in ("PNG", "SVG"):
        expect(page.get_by_role("button", name=f"Save as {kind}")).to_have_count(5)
    assert download(page, "Save as PNG: Monthly").startswith(b"\x89PNG")
    picture = download(page, "Save as SVG: Daily").decode()
    assert all(text in picture for text in ("a: Daily pan", "suspect reading", "255, 255, 255"))


def test_a_record_of_one_day_has_dated_axes_and_no_made_up_figures(board, page):
    days, dated = sound_days(1, last="2024-01-16"), re.compile(".")
    unread(days)
    board.put(station("a", days))
    page.goto(board.url)
    expect(chart(page, "Share of days").locator(".xtick", has_text=dated)).to_have_text(
        ["16 Jan 2024"]
    )
    page.locator(".stations a").click()
    for label in ("Daily", "Observed", "Monthly", "Number"):
        expect(chart(page, label).locator(".xtick", has_text=dated)).to_have_text(["16 Jan 2024"])
    expect(page.locator(".tile > b")).to_have_text(["1 day", "100 %", "±1.5 mm", "–", "–"])  # noqa: RUF001
    expect(page.get_by_text("Too few readings", exact=True)).to_have_count(2)


def test_every_flag_has_plain_words_and_a_card_of_the_tour_scrolls_to_its_chart(board, page):
    days = sound_days(100)
    flags = list(Flag)
    days["flags"][50] = sum(flags)
    board.put(station("a", days))
    step = {"title": "Look", "text": "", "station": "a", "day": "2024-11-12", "card": "error"}
    board.tour = [step]
    page.goto(board.url)
    page.get_by_role("link", name="Look").click()
    expect(page.locator("[data-card=error]")).to_be_in_viewport(ratio=1)
    expect(fact(page, "Flags").locator("p")).to_have_text(
        [re.compile(rf"\. {flag.name.lower()}$") for flag in flags]
    )
