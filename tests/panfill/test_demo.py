"""`panfill demo`, and the story that it tells."""

import signal
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from simulators.story import StoryError, own_story
from simulators.synthetic import network
from tests.support.kafka import PANFILL, Process


@pytest.mark.browser
@pytest.mark.prometheus
def test_the_demo_tells_its_story(page, check_metrics, tmp_path):
    demo = Process([PANFILL, "demo", "--port", "0"], tmp_path / "log")
    try:
        url = demo.wait_for_log(r"http://127\.0\.0\.1:\d+").group()
        page.goto(url)
        expect(page.get_by_role("banner")).to_contain_text("synthetic data")
        expect(page.locator(".tour a")).to_have_count(4)
        expect(page.locator("#notices")).to_contain_text("The replay has finished")
        expect(page.locator(".stations tbody tr").first).to_contain_text("synthetic-arid-1")
        expect(page.get_by_role("heading", name="Map")).to_be_visible()
        page.get_by_role("link", name="Weekend totals are split").click()
        expect(page.locator(".chosen")).to_contain_text("split", ignore_case=True)
        expect(page.locator(".key li", has_text="ANFIS")).to_be_visible()
        metrics = page.request.get(f"{url}/metrics").body()
        page.close()
    finally:
        status = demo.stop(signal.SIGINT)
    assert (status, "Traceback" in demo.log) == (0, False)
    assert b'station="synthetic-arid-1"' in metrics
    check_metrics(metrics)


def test_on_a_users_record_the_faults_go_into_a_copy(tmp_path):
    table = network(stations=2, years=2, seed=1).assign(station=lambda t: t["station"].str[10:])
    story = own_story(table)
    assert story.leaking.endswith("(copy with synthetic faults)")
    own = story.table[story.table["station"] != story.leaking]
    pd.testing.assert_frame_equal(
        own.sort_values(["station", "date"], ignore_index=True), table, check_dtype=False
    )
    table.to_csv(tmp_path / "own.csv", index=False)
    demo = Process([PANFILL, "demo", tmp_path / "own.csv", "--port", "0"], tmp_path / "log")
    try:
        demo.wait_for_log("Updated 3 stations")
    finally:
        demo.stop(signal.SIGTERM)
    assert not Path(demo.wait_for_log(r"are in (\S+),")[1]).exists()


@pytest.mark.parametrize("dropped", [[], ["pan_mm"]])
def test_a_record_too_short_for_the_story_is_refused(dropped):
    with pytest.raises(StoryError, match="--report"):
        own_story(network(stations=1, years=1).drop(columns=dropped))
