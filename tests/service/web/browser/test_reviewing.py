"""Review in Chromium, with the real model filling the record again."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from service.errors import PanfillError
from service.model.settings import Settings
from service.network.fill import fill_network
from service.record.tables import records_of
from service.web.board import Board
from service.web.review import Review
from tests.support.browser import chart, drag
from tests.support.records import made_up_record

pytestmark = pytest.mark.browser


class Service:
    """A record of the first four months of 2019, with 400 mm typed for 10 April."""

    def __init__(self):
        self.table = made_up_record(120, station="a").astype({"date": "M8[s]"})
        self.table.loc[self.table["date"] == pd.Timestamp("2019-04-10"), "pan_mm"] = 400
        self.board, self.edits, self.refusal = Board(replay=True), [], None
        self.review = Review(self.save)
        self.save([])

    def save(self, edits):
        if self.refusal:
            raise PanfillError(self.refusal)
        self.edits += edits
        records = records_of(self.table, self.edits)
        for filled in fill_network(records, Settings()):
            self.board.put(filled, records[filled.name].edits)


@pytest.fixture
def service(serve):
    service = Service()
    service.url = serve(service.board, service.review)
    return service


def decide(page, action, value=None):
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("radio", name=action).check()
    if value:
        dialog.get_by_role("spinbutton").fill(value)
    dialog.get_by_label("Your name").fill("Ana <b>")
    dialog.get_by_label("Reason").fill("field book")
    dialog.get_by_role("button", name="Save").click()
    return dialog


def test_a_dragged_span_is_adjusted_its_effect_is_shown_and_it_is_undone(service, page):
    before = service.board.filled("a").rows
    page.goto(f"{service.url}?token={service.review.token}#station=a&period=2019-03-01..2019-03-31")
    drag(page, chart(page, "Daily"), 9.5 / 31, 19.5 / 31)
    assert service.review.token not in page.url
    page.get_by_role("button", name="Review these days").click()
    dialog = decide(page, "Adjust", "2")

    march = dialog.locator("tr", has_text="Mar 2019").locator("td").first
    expect(march).to_be_visible()
    (saved,) = service.edits
    assert (str(saved.first), str(saved.last), saved.value) == ("2019-03-10", "2019-03-20", 2)
    assert (saved.action, saved.by, saved.reason) == ("adjust", "Ana <b>", "field book")
    was, now = (rows["pan_mm"][59:90].sum() for rows in (before, service.board.filled("a").rows))
    assert now < was - 10
    expect(march).to_contain_text(f"{was:.1f} → {now:.1f}")

    dialog.get_by_role("button", name="Undo").click()
    expect(march).to_contain_text(f"{now:.1f} → {was:.1f}")
    assert (service.board.filled("a").rows["pan_mm"] == before["pan_mm"]).all()


def test_an_item_is_rejected_from_the_queue_after_a_refusal_and_undone_later(service, page):
    page.goto(f"{service.url}?token={service.review.token}#view=review")
    item = page.locator(".items li", has_text="10 Apr 2019")
    item.get_by_role("button", name="Review").click()
    service.refusal = "edits.csv is open in a spreadsheet."
    dialog = decide(page, "Reject")
    expect(dialog.get_by_role("alert")).to_have_text(f"Not saved: {service.refusal}")
    service.refusal = None
    dialog.get_by_role("button", name="Save").click()
    dialog.get_by_role("button", name="Close").click()
    expect(item).to_contain_text("By Ana <b>: field bookRejected")

    page.reload()
    item.get_by_role("button", name="Undo").click()
    dialog.get_by_label("Reason").fill("wrong day")
    page.keyboard.press("Enter")
    expect(item).to_contain_text("Unreviewed")
    assert [(e.action, e.by, e.reason) for e in service.edits[1:]] == [
        ("clear", "Ana <b>", "wrong day")
    ]


def test_without_the_token_the_page_is_read_only(service, page):
    for query in ("", "?token=stale"):
        page.goto(f"{service.url}{query}#station=a")
        expect(page.get_by_text("To review, open the address with the token")).to_be_visible()
        expect(page.locator(".items li").first).to_be_visible()
        expect(page.get_by_role("button", name="Review")).to_have_count(0)


def test_another_website_cannot_write_through_a_reviewers_browser(service, serve, page):
    page.goto(f"{service.url}?token={service.review.token}")
    expect(page.locator(".stations a")).to_be_visible()
    page.goto(serve(Board()) + "healthz")  # another origin, and one without a content policy
    attempts = """async ([url, token]) => {
        const edit = { station: "a", from: "2019-01-01", action: "reject" };
        const body = JSON.stringify({ edit, by: "x", reason: "x" });
        const post = (more) => fetch(url, { method: "POST", body, ...more });
        await post({ mode: "no-cors" }).catch(() => {});
        await post({ headers: { "X-Panfill-Token": token } }).catch(() => {});
    }"""
    page.evaluate(attempts, [f"{service.url}page/edit", service.review.token])
    assert service.edits == []
    assert any("CORS" in fault for fault in page.faults)
    page.faults.clear()
