"""What the page says when a part of it cannot be had."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import chart, sound_days, station

pytestmark = pytest.mark.browser


def test_it_waits_for_data_then_follows_it_then_tells_of_a_lost_server(server, board, page):
    page.goto(board.url)
    expect(page.get_by_role("heading", name="No data yet")).to_be_visible()
    board.put(station("a", sound_days(366)))
    page.locator(".stations a").click()
    expect(page.locator("h1")).to_have_text("a")

    server.close()
    page.locator("footer").scroll_into_view_if_needed()
    expect(page.get_by_text("The server is not answering. What you see")).to_be_in_viewport()
    page.get_by_role("button", name="Download CSV").click()
    expect(page.get_by_role("status")).to_contain_text("The download failed")


def test_without_the_chart_library_the_page_works_says_so_and_recovers(board, page):
    board.put(station("a", sound_days(100)))
    page.route("**/plotly.js", lambda route: route.abort())
    page.goto(board.url)
    expect(page.get_by_role("status")).to_contain_text("The charts could not be loaded")
    board.put(station("b", sound_days(100)))
    page.locator(".stations").get_by_role("link", name="b").click()
    expect(page.locator(".chosen h3")).to_have_text("31 December 2024")
    page.unroute("**/plotly.js")
    chart(page, "Daily")
    expect(page.get_by_role("status")).to_be_empty()


def test_a_station_that_fails_to_load_says_so_until_it_does(board, page):
    board.put(station("a", sound_days(100)))
    page.route("**/page/station?*", lambda route: route.fulfill(status=502))
    page.goto(board.url)
    page.locator(".stations a").click()
    expect(page.locator("h1")).to_have_text("a could not be loaded")
    page.unroute("**/page/station?*")
    expect(page.locator("h1")).to_have_text("a")
    page.goto(f"{board.url}#station=b")
    expect(page.locator("h1")).to_have_text("No such station")
