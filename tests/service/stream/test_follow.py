"""Following the records as the dashboard does, and sending its edits."""

from contextlib import closing

import pytest

from service.model.settings import Settings
from service.record.edits import Edit
from service.record.tables import records_of
from service.stream import clients, topics
from service.stream.follow import follow
from service.stream.send import send_edits
from tests.support.kafka import wait_until
from tests.support.stream import history, pieces, produce, send, serve

pytestmark = pytest.mark.kafka


def until(updates, condition, records=None):
    """The first update that meets a condition. `records` is kept in step meanwhile."""

    def met():
        update = next(updates)
        if records is not None:
            records.update(update.records)
        return condition(update) and update

    return wait_until(met, "an update")


def test_records_settings_and_waiting_readings_are_followed_until_the_topics_are_replaced(site):
    table, records = history(3), {}
    early, late = pieces(table, 2)
    edit = Edit.model_validate({"station": "B", "from": "2024-01-01", "action": "reject"})
    with closing(follow(site.connection)) as updates:
        assert until(updates, lambda u: u.caught_up).settings is None  # no topic exists yet
        send(site, early, partitions=2)
        until(updates, lambda u: u.waiting == len(early))
        serve(site, settings=Settings(max_rules=2))
        update = until(updates, lambda _: records == records_of(early), records)
        assert update.settings == Settings(max_rules=2)

        send(site, late)
        send_edits(site.connection, [edit])
        until(updates, lambda u: u.waiting == len(late) + 1)
        serve(site, settings=Settings(max_rules=2))
        until(updates, lambda u: not u.waiting and "B" in records, records)
        assert [each.action for each in records.pop("B").edits] == ["reject"]
        assert records == records_of(table)

        with clients.admin(site.connection) as admin:
            admin.delete_topics([site.connection.topic("state")])
        until(updates, lambda u: u.reset)
        records.clear()
        serve(site)
        until(updates, lambda u: len(records) == 4 and u.settings == Settings(), records)


def test_a_scores_tombstone_withdraws_it_and_a_foreign_message_is_passed_over(site):
    with clients.admin(site.connection) as admin:
        topics.ensure(admin, site.connection.topic("scores"), topics.RESULTS, 1)
    score = b'{"station":"A/B","date":"1970-01-03","observed_mm":4.0,"estimates_mm":{"denfis":5}}'
    key = b"A/B/1970-01-03/0123abcd"
    produce(site, [(key, score), (b"foreign", b"[]"), (key, None)], "scores")
    seen = []
    with closing(follow(site.connection)) as updates:
        until(updates, lambda u: seen.extend(u.scores.get("A/B", ())) or u.caught_up)
    assert [(each.day, each.observed_mm) for each in seen] == [(2, 4.0), (2, None)]
