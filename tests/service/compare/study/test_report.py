"""The study's report, in a browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from service.compare.study import report
from service.compare.study.design import Design, Protocol
from service.compare.study.sample import averaged_samples, daily_samples
from service.compare.study.study import run_study
from simulators.synthetic import network

pytestmark = pytest.mark.browser
HOSTILE = "</h2><script>alert(1)</script> & <b>x"


def test_the_report_draws_offline_and_shows_names_as_text(page, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr(report, "MAX_CHARTED_STATIONS", 2)
    [days], [months] = daily_samples(network(1, 0.5)), averaged_samples(network(1, 4))
    samples = [replace(days, station=HOSTILE), months, replace(months, station="third")]
    study = run_study(samples, Design(("linear",), Protocol.SPLIT))
    (path := tmp_path / "study.html").write_text(report.study_report(study), encoding="utf-8")

    page.goto(path.as_uri())
    first, second, third = page.locator("details").all()
    expect(first.locator("h2")).to_have_text(HOSTILE)
    expect(first.locator("table").first).to_contain_text(f"{study.results()['rmse'][0]:.3f}")
    expect(first.locator(".js-plotly-plot")).to_have_count(5)
    expect(first.locator(".annotation", has_text="y = ")).to_have_count(2)
    memberships = first.locator(".chart").last.locator(".scatterlayer .trace")
    expect(memberships).to_have_count(5 * 2 * 2)  # inputs, functions, before and after

    expect(second.locator(".js-plotly-plot")).to_have_count(0)
    second.locator("summary").click()
    expect(second.locator(".js-plotly-plot")).to_have_count(5)
    expect(third).to_contain_text("Only the first 2 stations have charts")
