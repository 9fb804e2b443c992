"""The report, opened from disk in Chromium."""

from importlib.metadata import version

import pandas as pd
import pytest
from playwright.sync_api import expect

from service.engine.network import fill_network
from service.files.write import estimates_csv
from service.model.settings import Settings
from service.record.tables import join_estimates
from service.web import report
from service.web.report import write_report
from simulators.synthetic import network
from tests.support.browser import AWKWARD_NAMES, chart, download

SETTINGS = Settings(max_rules=7)


@pytest.fixture(scope="module")
def stations():
    table = network(len(AWKWARD_NAMES), years=1)
    names = dict(zip(table["station"].unique(), AWKWARD_NAMES, strict=True))
    table["station"] = table["station"].map(names)
    return {name: (station, days) for name, station, days in fill_network(table, SETTINGS)}


@pytest.mark.browser
def test_it_shows_both_views_offline_and_says_how_it_was_made(stations, page, tmp_path):
    name = AWKWARD_NAMES[0]
    station, days = stations[name]
    comparisons = pd.DataFrame(
        {"station": name, "date": days["date"], "model": "anfis", "estimate_mm": days["pan_mm"] + 2}
    )
    write_report(tmp_path / "report.html", stations, comparisons, SETTINGS)
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("footer")).to_contain_text(f"panfill {version('panfill')}")
    expect(page.locator("footer")).to_contain_text("--max-rules 7")
    expect(chart(page, "Share of days").locator(".ytick")).to_have_count(len(stations))

    for other in AWKWARD_NAMES[1:]:
        page.locator("tbody").get_by_role("link", name=other, exact=True).click()
        expect(page.locator("h1")).to_have_text(other)
        page.go_back()
    page.locator("tbody").get_by_role("link", name=name).click()
    expect(page.locator(".rules li")).to_have_text(station.rules())
    expect(page.get_by_text("ANFIS 2.00 mm")).to_be_visible()
    assert download(page) == estimates_csv(join_estimates({name: days}))

    page.goto((tmp_path / "report.html").as_uri() + "#station=constructor")
    expect(page.locator("h1")).to_have_text("No such station")


@pytest.mark.browser
def test_a_large_report_points_to_the_csv_instead_of_holding_it(
    stations, page, tmp_path, monkeypatch
):
    monkeypatch.setattr(report, "MAX_DOWNLOAD_DAYS", 100)
    write_report(tmp_path / "report.html", stations, None, SETTINGS)
    page.goto((tmp_path / "report.html").as_uri() + "#station=..")
    chart(page, "Number of rules")
    expect(page.get_by_text("in the CSV that was written with this report")).to_be_visible()
    expect(page.get_by_role("button", name="Download")).to_have_count(0)


def test_the_same_record_gives_the_same_file(stations, tmp_path):
    for name in ("one.html", "two.html"):
        write_report(tmp_path / name, stations, None, SETTINGS)
    assert (tmp_path / "one.html").read_bytes() == (tmp_path / "two.html").read_bytes()


def test_a_small_report_is_small(stations, tmp_path):
    write_report(tmp_path / "report.html", stations, None, SETTINGS)
    assert (tmp_path / "report.html").stat().st_size < 2_500_000
