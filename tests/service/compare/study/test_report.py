"""The study's report, in a browser."""

import io
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from service.compare.study import figures, report
from service.compare.study.design import Protocol, StudyDesign
from service.compare.study.protocols import Run
from service.compare.study.sample import samples_of
from service.compare.study.study import run_study
from service.record.tables import records_of
from simulators.synthetic import network

HOSTILE = "</h2><script>alert(1)</script> & <b>x"
CHARTS = 3 + 3 + 2  # a scatter plot for each model, three wide charts, and one for each input


@pytest.fixture(scope="module")
def study():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        patch.setattr(report, "MAX_CHARTED_STATIONS", 2)
        [days] = samples_of(records_of(network(1, 0.5)))
        [months] = samples_of(records_of(network(1, 4)), monthly=True)
        samples = [replace(days, station=HOSTILE), months, replace(months, station="third")]
        design = StudyDesign(("linear", "hamon"), Protocol.SPLIT, ("tmax_c", "wind_ms"))
        study = run_study(samples, design)
        return study, report.study_report(study)


@pytest.fixture
def opened(page, study, tmp_path):
    (path := tmp_path / "study.html").write_text(study[1], encoding="utf-8")
    page.goto(path.as_uri())
    return page


@pytest.mark.browser
def test_the_report_draws_offline_and_shows_names_as_text(opened, study):
    first, second, third = opened.locator("details").all()
    expect(first.locator("h2")).to_have_text(HOSTILE)
    expect(first.locator("table").first).to_contain_text(f"{study[0].results()['rmse'][0]:.3f}")
    expect(first.locator(".winner")).to_contain_text("has the lowest RMSE")
    expect(first.locator(".js-plotly-plot")).to_have_count(CHARTS)
    expect(first.locator(".gtitle", has_text="y = ")).to_have_count(3)
    memberships = first.locator(".chart").last.locator(".scatterlayer .trace")
    expect(memberships).to_have_count(2 * 2)  # functions, before and after

    expect(second.locator(".js-plotly-plot")).to_have_count(0)
    second.locator("summary").click()
    expect(second.locator(".js-plotly-plot")).to_have_count(CHARTS)
    expect(third).to_contain_text("Only the first 2 stations have charts")


@pytest.mark.browser
def test_a_chart_is_saved_as_png_and_svg_and_never_uploaded(opened):
    figure = opened.locator("figure[aria-label$='series']").first
    figure.hover()
    expect(opened.locator(".modebar-btn")).to_have_count(0)
    for kind, signature in (("PNG", b"\x89PNG"), ("SVG", b"<svg")):
        with opened.expect_download() as started:
            figure.get_by_role("button", name=kind).click()
        assert started.value.suggested_filename.endswith(f"x-series.{kind.lower()}")
        assert (saved := started.value.path().read_bytes()).startswith(signature)
    assert b"observed" in saved


@pytest.mark.browser
def test_paper_gets_every_station_column_and_chart_at_a_size_that_can_be_read(opened):
    pages = PdfReader(io.BytesIO(opened.pdf(format="A4"))).pages
    sizes_pt, ends_pt = [], []

    def measure(text, outer, inner, _, size):
        if text.strip():
            sizes_pt.append(size * np.hypot(*inner[:2]) * np.hypot(*outer[:2]))
            ends_pt.append(inner[4] * outer[0] + inner[5] * outer[2] + outer[4])

    text = " ".join(" ".join(page.extract_text(visitor_text=measure) for page in pages).split())
    assert "third" in text
    assert text.count("Than DENFIS Failed") == 3
    assert "<0.001" in text
    assert text.count("Observed, mm/day") == 2 * 3
    assert "Jul 2024" in text  # the right-hand end of the second station's series
    assert min(sizes_pt) > 8
    assert max(ends_pt) < pages[0].mediabox.width
    expect(opened.locator("details[open]")).to_have_count(1)


@pytest.mark.parametrize("years", [0.5, 5])
def test_a_scatter_plot_shows_the_worst_points(years):
    [sample] = samples_of(records_of(network(1, years)))
    estimates_mm = sample.pan_mm.copy()
    estimates_mm[1:60] += 40
    figure = figures.scatter(sample, Run("wild", estimates_mm), "denfis")
    shown_mm = figure["data"][0]["y"]
    assert (shown_mm > 39).sum() == 59
    assert len(shown_mm) <= figures.MAX_POINTS
    assert shown_mm.max() < figure["layout"]["yaxis"]["range"][1]
