"""Headless Chromium, and hand-made estimates to show in it."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from service.record.estimate import ESTIMATE, Flag, Source

PATIENCE_MS = 240_000  # only a failing test waits this long
AWKWARD_NAMES = ["<script>alert(1)</script>", 'a"b/c', "<b>x</b> & #1?%41+", "__proto__", ".."]

expect.set_options(timeout=PATIENCE_MS)


def sound_days(count, last="2024-12-31"):
    """Days on which the pan read 5 mm, as expected, and the model said 5.5 mm."""
    days = np.zeros(count, ESTIMATE)
    days["date"] = np.datetime64(last) - np.arange(count)[::-1].astype("m8[D]")
    days["observed_mm"] = days["pan_mm"] = days["expected_mm"] = 5
    days["estimate_mm"], days["lower_mm"], days["upper_mm"] = 5.5, 4, 7
    days["pan_days"], days["rules"] = 1, 3
    days["shift_pct"], days["shift_start"] = np.nan, np.datetime64("NaT", "D")
    return days


def unread(days):
    """Take the readings out of a slice of days."""
    days["observed_mm"], days["pan_days"], days["source"] = np.nan, 0, Source.ESTIMATED
    days["pan_mm"] = days["estimate_mm"]


def shift(days, percent):
    """Raise an alarm on a slice's first day, for a pan that moved ten days before."""
    days["flags"] |= np.uint16(Flag.SHIFTED)
    days["flags"][:30] |= np.uint16(Flag.DRIFT_UP if percent > 0 else Flag.DRIFT_DOWN)
    days["observed_mm"] = days["pan_mm"] = days["expected_mm"] * (1 + percent / 100)
    days["shift_pct"], days["shift_start"] = percent, days["date"][0] - np.timedelta64(10, "D")


def download(page):
    """The bytes that the station view's button gives."""
    with page.expect_download() as started:
        page.get_by_role("button", name="Download CSV").click()
    return started.value.path().read_bytes()


def chart(page, label):
    """The chart whose label starts so, once it is drawn."""
    found = page.locator(f".chart[aria-label^='{label}']")
    expect(found.locator(".xtick").first).to_be_attached()
    return found


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("the page is tested in Chromium, which is not on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A page that fails the test if it logs an error, opens a dialog or asks another host."""
    # West of Greenwich, a date that is mistaken for an instant shows as the day before.
    with browser.new_context(timezone_id="America/Los_Angeles") as context:
        context.set_default_timeout(PATIENCE_MS)
        opened = context.new_page()
        opened.faults = []
        local = ("http://127.0.0.1:", "file:", "data:", "blob:")
        opened.on("console", lambda log: log.type == "error" and opened.faults.append(log.text))
        opened.on("pageerror", lambda error: opened.faults.append(str(error)))
        opened.on("dialog", lambda dialog: (opened.faults.append("dialog"), dialog.dismiss()))
        opened.on("request", lambda r: r.url.startswith(local) or opened.faults.append(r.url))
        yield opened
        assert opened.faults == []
