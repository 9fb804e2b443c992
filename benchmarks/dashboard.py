"""The page and the report, on a small network and on 200 synthetic stations of 40 years."""

from __future__ import annotations

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.figure import Figure
from service.model.settings import Settings
from service.network.fill import fill_network
from service.record.tables import records_of
from service.web.board import Board
from service.web.metrics.server import listening, metrics_app
from service.web.report import write_report
from service.web.server import dashboard_app
from simulators.synthetic import network

DISTINCT_STATIONS = 8  # filling is not what is timed, so a large network repeats these
# An address, what shows when the view can be read and used, and the last thing that it draws.
VIEWS = {
    "network view": ("#view=network", ".stations tbody tr", ".hm image"),
    "station view": ("#station=0", ".chosen", "[aria-label='Number of rules'] .trace"),
    "review queue": ("#view=review", "[data-key], main p.hint", None),
}
OPENINGS = 3
# The first frame after each of some selectors matches.
WATCH = """selectors => {
    window.shownAt = {};
    const look = () => {
        for (const selector of selectors) {
            if (document.querySelector(selector)) shownAt[selector] ??= performance.now();
        }
        requestAnimationFrame(look);
    };
    look();
}"""


def run() -> Iterator[Figure]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count, years in [(8, 4), (200, 40)]:
            size = f"{count} stations of {years} years"
            filled = list(fill_network(records_of(network(DISTINCT_STATIONS, years)), Settings()))
            board, started_s = Board(replay=True), time.perf_counter()
            for number in range(count):
                board.put(replace(filled[number % len(filled)], name=str(number)))
            took_s = time.perf_counter() - started_s
            yield Figure(f"dashboard, {size}: take in every station", "s", took_s)
            app = dashboard_app(board, metrics_app(), label="benchmark")
            with listening(app, "127.0.0.1", 0) as url:
                yield from _openings(browser, url, f"dashboard, {size}")
            yield from _report(browser, board, size)


def _report(browser: Browser, board: Board, size: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        started_s = time.perf_counter()
        write_report(path, board)
        yield Figure(f"report, {size}: write", "s", time.perf_counter() - started_s)
        yield Figure(f"report, {size}: size", "MB", path.stat().st_size / 1e6)
        yield from _openings(browser, path.as_uri(), f"report, {size}")


def _openings(browser: Browser, url: str, subject: str) -> Iterator[Figure]:
    """Median times from an empty cache."""
    for view, (address, *selectors) in VIEWS.items():
        stages = dict(zip(filter(None, selectors), ("usable", "all charts drawn"), strict=False))
        times_ms = []
        for _ in range(OPENINGS):
            with browser.new_context() as context:
                page = context.new_page()
                page.add_init_script(f"({WATCH})({list(stages)})")
                page.goto(url + address, wait_until="commit")
                page.wait_for_function(f"() => Object.keys(shownAt).length === {len(stages)}")
                times_ms.append(page.evaluate("shownAt"))
        for selector, stage in stages.items():
            median_s = statistics.median(each[selector] for each in times_ms) / 1000
            yield Figure(f"{subject}: {view} {stage}", "s", median_s)
