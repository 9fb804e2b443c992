"""The page and the report, on a small network and on 200 synthetic stations of 40 years."""

from __future__ import annotations

import shutil
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.figure import Figure
from service.engine.network import fill_network
from service.engine.station import Station
from service.model.settings import Settings
from service.web.board import Board
from service.web.metrics.server import listening, metrics_app
from service.web.report import write_report
from service.web.series import Days
from service.web.server import dashboard_app
from simulators.synthetic import network

Stations = dict[str, tuple[Station, Days]]

# An address, and the last thing that is drawn there.
VIEWS = {
    "list of stations": ("#", "tbody tr"),
    "network view": ("#", ".hm image"),
    "station view": ("#station=synthetic-arid-1", "[aria-label='Number of rules'] .trace"),
}
OPENINGS = 3


def run() -> Iterator[Figure]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count, years in [(8, 4), (200, 40)]:
            filled = fill_network(network(count, years), Settings())
            stations = {name: (station, days) for name, station, days in filled}
            size = f"{count} stations of {years} years"
            yield from _dashboard(browser, stations, size)
            yield from _report(browser, stations, size)


def _dashboard(browser: Browser, stations: Stations, size: str) -> Iterator[Figure]:
    board = Board(replay=True)
    tracemalloc.start()
    for sent in ("once", "twice"):
        _send(board, stations)
        board.status()
        held_mb = tracemalloc.get_traced_memory()[0] / 1e6
        yield Figure(f"dashboard, {size}: data held, all sent {sent}", "MB", held_mb)
    tracemalloc.stop()

    for name, (_, days) in stations.items():
        board.add_estimates(name, days[-1:])
    started_s = time.perf_counter()
    board.network_view()
    took_s = time.perf_counter() - started_s
    yield Figure(f"dashboard, {size}: take in a day from every station", "s", took_s)

    app = dashboard_app(board, metrics_app(), label="benchmark", host="127.0.0.1")
    with listening(app, "127.0.0.1", 0) as url:
        yield from _openings(browser, url, f"dashboard, {size}")


def _send(board: Board, stations: Stations) -> None:
    for name, (station, days) in stations.items():
        for batch in np.array_split(days, 10):
            board.add_estimates(name, batch.copy())
        board.set_snapshot(name, station.to_bytes())


def _report(browser: Browser, stations: Stations, size: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        started_s = time.perf_counter()
        write_report(path, stations, None, Settings())
        yield Figure(f"report, {size}: write", "s", time.perf_counter() - started_s)
        yield Figure(f"report, {size}: size", "MB", path.stat().st_size / 1e6)
        yield from _openings(browser, path.as_uri(), f"report, {size}")


def _openings(browser: Browser, url: str, subject: str) -> Iterator[Figure]:
    """The median time from an empty cache to the last thing that a view draws."""
    for view, (address, last_drawn) in VIEWS.items():
        times_s = []
        for _ in range(OPENINGS):
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(url + address, wait_until="commit")
                drawn = "last => document.querySelector(last) && performance.now()"
                times_s.append(page.wait_for_function(drawn, arg=last_drawn).json_value() / 1000)
        yield Figure(f"{subject}: open the {view}", "s", statistics.median(times_s))
