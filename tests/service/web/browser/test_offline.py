"""The report, opened from disk in Chromium and Firefox, and printed."""

import hashlib
import re
import shutil
import subprocess
from importlib.metadata import version

import pandas as pd
import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect

from service.files.edits import read_edits
from service.files.provenance import Provenance, checksums
from service.record.days import Site
from service.record.tables import join_estimates
from service.web import report
from service.web.board import Board
from service.web.report import write_report
from tests.support.browser import (
    AWKWARD_NAMES,
    PATIENCE_MS,
    chart,
    download,
    edit,
    on,
    sound_days,
    station,
    suspect,
    unread,
)
from tests.support.records import estimates_csv

pytestmark = pytest.mark.browser

A4_WIDTH_PT = 595


def board_of(names, n_days=400):
    board = Board(replay=True)
    for number, name in enumerate(names):
        days = sound_days(n_days)
        suspect(on(days, "2024-04-05"), 133.9)
        unread(days[-40:-20])
        board.put(station(name, days, Site(number, number), rules=("IF a THEN b",)))
    return board


@pytest.fixture
def written(tmp_path):
    def written(board):
        write_report(tmp_path / "report.html", board)
        return (tmp_path / "report.html").as_uri()

    return written


def test_it_shows_every_view_offline_and_says_how_it_was_made(written, page, save):
    board, name = board_of(AWKWARD_NAMES), AWKWARD_NAMES[0]
    filled = board.filled(name)
    board.put(filled, [edit("accept", "2024-01-01", name=name, by="Ana", reason="</script>")])
    compared = {"station": name, "date": filled.rows["date"], "model": "anfis", "estimate_mm": 7}
    board.set_comparisons(pd.DataFrame(compared))
    scores = {"days": 90, "rmse_mm": 1.234, "bias_mm": -0.1, "total_error_pct": 3, "coverage": 0.9}
    board.describe(
        Provenance(checksums([save("x")]), {"--dthr": "0.2"}, {name: "Darwin"}, ("A note.",)),
        pd.DataFrame([{"station": name, "hidden": "7 days", "method": "panfill", **scores}]),
    )
    page.context.set_offline(True)
    page.goto(url := written(board))
    for told in (version("panfill"), "--dthr 0.2", hashlib.sha256(b"x").hexdigest(), "A note."):
        expect(page.locator("#provenance")).to_contain_text(told)
    expect(page.get_by_role("region", name="Edits")).to_contain_text("Ana</script>")
    expect(chart(page, "Share of days").locator(".ytick")).to_have_count(len(AWKWARD_NAMES))

    for other in AWKWARD_NAMES:
        page.locator(".stations").get_by_role("link", name=other, exact=True).click()
        expect(page.locator("h1")).to_have_text(other)
        page.go_back()
    page.get_by_role("link", name="Review queue").click()
    page.locator(".items").get_by_role("link", name=name).first.click()
    expect(page.locator(".title").first).to_contain_text("Darwin")
    expect(page.locator(".rules li")).to_have_text(["IF a THEN b"])
    expect(page.get_by_text("ANFIS 2.00 mm")).to_be_visible()
    expect(page.locator("[data-card=validation] tbody")).to_contain_text("7 dayspanfill901.23")
    assert download(page) == estimates_csv(join_estimates({name: filled.rows}))
    page.goto(f"{url}#station=constructor")
    expect(page.locator("h1")).to_have_text("No such station")


def test_one_station_opens_at_once_and_its_review_gives_a_row_that_fill_reads(written, page, save):
    page.context.grant_permissions(["clipboard-read"])
    page.goto(written(board_of(['=a,"b"'])))
    expect(page.locator("h1")).to_have_text('=a,"b"')
    expect(page.locator("[data-card=validation]")).to_contain_text("panfill validate")
    page.locator("[data-card=review]").get_by_role("button", name="Review").click()
    page.get_by_role("radio", name="Set").check()
    page.get_by_role("spinbutton").fill("13.39")
    page.get_by_label("Your name").fill("@ana")
    page.get_by_label("Reason").fill('a slipped "point", I think')
    page.get_by_role("button", name="Copy the row").click()
    row = page.evaluate("navigator.clipboard.readText()")
    assert row.startswith("\"'=a")
    assert read_edits(save(f"station,from,to,action,field,value,by,reason\n{row}")) == [
        edit(
            *("set", "2024-04-05", "2024-04-05", '=a,"b"'),
            value=13.39,
            by="@ana",
            reason='a slipped "point", I think',
        )
    ]


def test_a_large_report_says_what_it_leaves_out(written, page, monkeypatch):
    monkeypatch.setattr(report, "MAX_FULL_DAYS", 100)
    page.goto(written(board_of("a")))
    expect(page.get_by_text("in the CSV that was written with this report")).to_be_visible()
    expect(page.get_by_text("has it for filled days only")).to_be_visible()
    page.get_by_label("Date", exact=True).fill("2024-04-05")
    expect(page.locator(".chosen")).to_contain_text("wind 25 m/s")
    assert download(page, "Download sums").startswith(b"station,period")


def printed(page, path):
    """The text of the page on A4, none of which may be tiny or beyond the right margin."""
    page.pdf(path=path, format="A4")
    boxes = subprocess.check_output(["pdftotext", "-bbox", path, "-"], text=True)
    words = re.findall(r'xMin="(.+)" yMin="(.+)" xMax="(.+)" yMax="(.+)">(\w{4,})<', boxes)
    for left, top, right, bottom, word in words:
        assert float(right) < A4_WIDTH_PT - 30, word
        assert min(float(bottom) - float(top), float(right) - float(left)) > 7.5, word
    return subprocess.check_output(["pdftotext", path, "-"], text=True)


def test_print_keeps_the_last_station_and_the_last_month_and_is_light(written, page, tmp_path):
    names = [f"Pan{number:02}" for number in range(45)]
    page.emulate_media(color_scheme="dark")
    page.goto(url := written(board_of(names)))
    picture = chart(page, "Share of days").first
    text = printed(page, tmp_path / "network.pdf")
    assert all(text.count(name) >= 2 for name in names)  # in the table and beside the picture
    assert "90 % or more" in text
    expect(page.locator(".stations tbody tr")).to_have_count(15)
    expect(picture.locator(".main-svg").first).to_have_css("background-color", "rgb(24, 33, 42)")

    page.goto(f"{url}#station=Pan44&period=2024-12-27..2024-12-31")
    chart(page, "Number")
    text = printed(page, tmp_path / "station.pdf")
    assert all(told in text for told in ("Nov 2023", "\nDec 2024", "filling alone"))
    assert re.search(r"^31 Dec 2024$", text.split("Day by day")[1].split("Totals")[0], re.M)
    grey = subprocess.check_output(["pdftoppm", "-gray", "-r", "20", tmp_path / "station.pdf"])
    assert sum(level < 60 for level in grey) < 0.002 * len(grey)


def test_it_opens_in_firefox(written, tmp_path):
    if not (firefox := shutil.which("firefox-esr")):
        pytest.skip("firefox-esr is not on PATH")
    driver = Marionette(bin=firefox, port=0, headless=True, gecko_log=str(tmp_path / "log"))

    def wait_for(selector):
        found = Wait(driver, PATIENCE_MS / 1000).until(
            lambda _: driver.find_elements(By.CSS_SELECTOR, selector)
        )
        return found[0]

    try:
        driver.start_session()
        driver.navigate(written(board_of("ab")))
        wait_for(".hm image")
        wait_for(".items a").click()
        wait_for("[aria-label='Number of rules'] .trace")
        assert wait_for(".chosen h3").text == "5 April 2024"
        assert "150.5 mm (149.0 to 152.0)" in wait_for(".chosen").text
    finally:
        driver.cleanup()
