"""`panfill dashboard` in Chromium, over Apache Kafka."""

import signal

import pytest
from playwright.sync_api import expect

from tests.support.browser import download
from tests.support.kafka import Broker, Site
from tests.support.records import made_up_record

pytestmark = [pytest.mark.kafka, pytest.mark.browser]

NAME = "<script>alert(1)</script>"


def test_it_shows_and_edits_the_records_on_kafka_and_outlasts_the_broker(page, save, tmp_path):
    table = made_up_record(120, station=NAME)
    table.loc[table["date"] == "2019-04-10", "pan_mm"] = 400
    notices, stations = page.locator("#notices"), page.locator(".stations tbody a")

    with Broker(tmp_path) as broker, Site(broker, tmp_path) as site:
        dashboard = site.start("dashboard")
        url, token = dashboard.wait_for_log(r"(http://127\.0\.0\.1:\d+)/\?token=(\w+)").groups()
        page.goto(f"{url}/?token={token}")
        expect(notices).to_contain_text("The broker cannot be reached")
        assert page.request.get(f"{url}/readyz").status == 503
        broker.start()
        expect(notices).to_be_empty()
        assert page.request.get(f"{url}/readyz").status == 200

        site.run("replay", save(table))
        expect(notices).to_contain_text("120 readings waiting")
        worker = site.start("serve", "--max-rules", "3")
        stations.click()
        expect(notices).not_to_contain_text("waiting")
        expect(page.locator("#provenance")).to_contain_text("--max-rules 3")

        item = page.locator("[data-card=review] li", has_text="10 Apr 2019")
        item.get_by_role("button", name="Review").click()
        page.get_by_role("radio", name="Set").check()
        page.get_by_role("spinbutton").fill("40")
        page.get_by_label("Your name").fill("Ana")
        page.get_by_label("Reason").fill("a slipped point")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text("Apr 2019")
        page.keyboard.press("Escape")
        assert b"2019-04-10,400.000,40.000,edited" in download(page)
        assert download(page) == site.export()

        worker.stop()
        broker.kill()
        page.get_by_role("link", name="All stations").click()
        expect(notices).to_contain_text("The broker cannot be reached")
        expect(stations).to_have_text([NAME])
        (tmp_path / "empty").mkdir()
        with Broker(tmp_path / "empty", port=broker.port) as empty:
            empty.start()
            expect(page.locator("h1")).to_have_text("No data yet")
        page.close()
        assert dashboard.stop(signal.SIGTERM) == 0
        assert "Traceback" not in dashboard.log
