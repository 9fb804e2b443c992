"""Sharing out the partitions, and the two fences: an assignment that is over, and a successor."""

from collections import Counter
from contextlib import closing
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from service.model.settings import Settings
from service.stream import clients
from service.stream.filling import filling
from service.stream.group import Member, share_out
from service.stream.transactions import commit, producer_for


@given(st.integers(1, 12), st.lists(st.lists(st.integers(0, 12), max_size=12), min_size=1))
def test_every_partition_gets_one_owner_and_the_shares_are_even(partitions, claims):
    owners = share_out(partitions, {str(member): held for member, held in enumerate(claims)})
    shares = [Counter(owners.values())[str(member)] for member in range(len(claims))]
    assert sorted(owners) == list(range(partitions))
    assert max(shares) - min(shares) <= 1


def test_a_new_worker_takes_only_what_the_others_must_give_up():
    owners = share_out(6, {"new": [], "b": [0, 2, 4], "c": [1, 3, 5]})
    assert owners == {0: "b", 2: "b", 1: "c", 3: "c", 4: "new", 5: "new"}


@pytest.fixture
def member(site):
    job = filling(site.connection, Settings())
    with clients.admin(site.connection) as admin:
        found = job.ensure_topics(admin, site.connection, 2)
    with closing(Member(site.connection, job.group, found, 60)) as joined:
        yield joined


def estimate(site, value):
    return site.connection.topic("estimates"), value, b"key", None, 0


def publish(site, producer, assignment, value):
    offsets = {TopicPartition(site.connection.topic("readings"), 0): OffsetAndMetadata(0)}
    commit(producer, assignment, [estimate(site, value)], offsets)


@pytest.mark.kafka
def test_nothing_is_committed_for_an_assignment_that_is_over(site, member):
    assignment = member.join(Event())
    with producer_for(site.connection, assignment) as producer:
        publish(site, producer, assignment, b"in time")
        member.close()
        with pytest.raises(KafkaError):
            publish(site, producer, assignment, b"too late")
    with producer_for(site.connection, assignment):
        assert [record.value for record in site.records("estimates")] == [b"in time"]


@pytest.mark.kafka
def test_a_successor_aborts_what_the_owner_of_any_of_its_partitions_left_open(site, member):
    assignment = member.join(Event())
    with producer_for(site.connection, assignment._replace(state_partitions=[1])) as former:
        former.begin_transaction()
        clients.deliver(former, [estimate(site, b"open")])
        with producer_for(site.connection, assignment) as successor:
            publish(site, successor, assignment, b"new")
        with pytest.raises(KafkaError):
            former.commit_transaction()
    assert [record.value for record in site.records("estimates")] == [b"new"]
