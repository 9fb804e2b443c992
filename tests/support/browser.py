"""Headless Chromium, and hand-made stations to show in it."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from service.model.spells import Spell
from service.network.filled import Filled
from service.record.days import Site
from service.record.edits import Edit
from service.record.estimate import ESTIMATE, WEATHER_USED, Flag, Source

PATIENCE_MS = 240_000  # only a failing test waits this long
AWKWARD_NAMES = ["<script>alert(1)</script>", 'a"b/c', "<b>x</b> & #1?%41+", "__proto__", ".."]

expect.set_options(timeout=PATIENCE_MS)


def sound_days(count, last="2024-12-31"):
    """Days on which the pan read 5 mm, as expected, and the model said 5.5 mm."""
    days = np.zeros(count, ESTIMATE)
    days["date"] = np.datetime64(last) - np.arange(count)[::-1].astype("m8[D]")
    for name in ("observed", "pan", "pan_lower", "pan_upper", "adjusted", "expected"):
        days[f"{name}_mm"] = 5
    days["estimate_mm"], days["lower_mm"], days["upper_mm"] = 5.5, 4, 7
    days["pan_days"], days["rules"] = 1, 3
    days["replaced_mm"] = days["shift_pct"] = np.nan
    days["shift_start"] = np.datetime64("NaT", "D")
    return days


def on(days, first, last=None):
    """The slice of days from one date to another."""
    start, end = days["date"].searchsorted(np.array([first, last or first], "M8[D]"))
    return days[start : end + 1]


def unread(days):
    """Take the readings out of a slice of days."""
    days["observed_mm"], days["pan_days"], days["source"] = np.nan, 0, Source.ESTIMATED
    days["pan_mm"] = days["adjusted_mm"] = days["estimate_mm"]
    days["pan_lower_mm"], days["pan_upper_mm"] = days["lower_mm"], days["upper_mm"]


def suspect(days, reading_mm):
    unread(days)
    days["observed_mm"], days["pan_days"], days["flags"] = reading_mm, 1, Flag.SUSPECT


def alarm(days, high=True):
    """Raise an alarm on a slice's first day, for a pan that moved ten days before."""
    days["flags"][:30] |= np.uint32(Flag.DRIFT_UP if high else Flag.DRIFT_DOWN)
    days["shift_start"] = days["date"][0] - np.timedelta64(10, "D")


def spell(days, percent, **more):
    """Make a slice of days read high or low, with an alarm after ten days. Returns the Spell."""
    alarm(days[10:], percent > 0)
    days["flags"] |= np.uint32(Flag.SHIFTED)
    for name in ("observed", "pan", "pan_lower", "pan_upper"):
        days[f"{name}_mm"] *= 1 + percent / 100
    return Spell("spell", days["date"][0].item(), days["date"][-1].item(), percent, **more)


def station(name, days, site=None, **more):
    """A filled station whose weather was 25 of everything."""
    return Filled(name, site or Site(), days, np.full(len(days), 25.0).astype(WEATHER_USED), **more)


def edit(action, first, last=None, name="a", **more):
    return Edit.model_validate(
        {"station": name, "from": first, "to": last, "action": action, **more}
    )


def download(page, button="Download CSV"):
    """The bytes that a button gives."""
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path().read_bytes()


def chart(page, label):
    """The chart whose label starts so, once it is drawn."""
    found = page.locator(f".chart[aria-label^='{label}']")
    expect(found.locator(".xtick").first).to_be_attached()
    return found


def point_at(found, share, height=0.5):
    """The place in the window that is this far along a chart's axis of dates."""
    found.scroll_into_view_if_needed()
    box = found.locator(".nsewdrag").bounding_box()
    return box["x"] + share * box["width"], box["y"] + height * box["height"]


def drag(page, found, start, end):
    page.mouse.move(*point_at(found, start))
    page.mouse.down()
    page.mouse.move(*point_at(found, end), steps=3)
    page.mouse.up()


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


@contextmanager
def watched_page(browser, **options):
    """A page that fails the test if it logs an error, opens a dialog or asks another host."""
    # West of Greenwich, a date that is mistaken for an instant shows as the day before.
    with browser.new_context(timezone_id="America/Los_Angeles", **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        opened = context.new_page()
        opened.faults = []
        local = ("http://127.0.0.1:", "file:", "data:", "blob:")

        def log(entry):
            # A request that fails is for the page to report, and tests check that it does.
            if entry.type == "error" and not entry.text.startswith("Failed to load resource"):
                opened.faults.append(entry.text)

        opened.on("console", log)
        opened.on("pageerror", lambda error: opened.faults.append(str(error)))
        opened.on("dialog", lambda dialog: (opened.faults.append("dialog"), dialog.dismiss()))
        opened.on("request", lambda r: r.url.startswith(local) or opened.faults.append(r.url))
        yield opened
        assert opened.faults == []


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened
