"""The two fences, each by itself: a term that is over, and a successor's claim."""

from contextlib import closing
from threading import Event

import pytest
from kafka import TopicPartition
from kafka.errors import KafkaError

from service.model.settings import Settings
from service.stream import clients
from service.stream.delivery import deliver
from service.stream.job import filling
from service.stream.layout import Layout
from service.stream.membership import Membership
from service.stream.transactions import commit, producer_for

pytestmark = pytest.mark.kafka


@pytest.fixture
def member(site):
    job = filling(site.connection, Settings())
    with clients.admin(site.connection) as admin:
        Layout.ensure(admin, site.connection.topic("readings"), job, 2)
    with closing(Membership(site.connection, job, 60, lambda: None)) as membership:
        yield membership


def publish(site, producer, term, value):
    record = (site.connection.topic("estimates"), 0, b"key", value, None)
    commit(producer, term, [record], (), {TopicPartition(site.connection.topic("readings"), 0): 0})


def test_nothing_is_committed_for_a_term_that_is_over(site, member):
    term = member.term(Event())
    with producer_for(site.connection, term) as producer:
        publish(site, producer, term, b"in time")
        member.close()
        with pytest.raises(KafkaError):
            publish(site, producer, term, b"too late")
    with producer_for(site.connection, term):
        assert [record.value for record in site.records("estimates")] == [b"in time"]


def test_a_successor_aborts_what_the_owner_of_any_of_its_homes_left_open(site, member):
    term = member.term(Event())
    with producer_for(site.connection, term._replace(homes=[1])) as former:
        former.begin_transaction()
        deliver(former, [(site.connection.topic("estimates"), 0, b"key", b"open", None)])
        with producer_for(site.connection, term) as successor:
            publish(site, successor, term, b"new")
        with pytest.raises(KafkaError):
            former.commit_transaction()
    assert [record.value for record in site.records("estimates")] == [b"new"]
