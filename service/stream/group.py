"""A worker's place in its consumer group, which shares out the partitions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from threading import Event
from typing import Any, NamedTuple

import orjson
from kafka import ConsumerGroupMetadata, ConsumerRebalanceListener, TopicPartition, errors
from kafka.coordinator.assignors.abstract import (
    AbstractPartitionAssignor,
    ConsumerProtocolAssignment,
    ConsumerProtocolSubscription,
)

from service.stream import clients
from service.stream.connection import Connection
from service.stream.job import JobTopics

MAX_STEP_S = 3600  # the group waits this long for a live worker; comparators can need minutes


class Assignment(NamedTuple):
    """What a worker holds from one rebalance to the next, and its proof of that."""

    state_partitions: list[int]
    inputs: list[TopicPartition]  # of the readings topic and the forwarded topic
    generation: ConsumerGroupMetadata

    def follows(self, earlier: Assignment) -> bool:
        """Whether no other assignment can have come between the two."""
        now, then = self.generation, earlier.generation
        return (now.member_id, now.generation_id) == (then.member_id, then.generation_id + 1)


def share_out(partitions: int, held: Mapping[str, Iterable[int]]) -> dict[int, str]:
    """An owner for each state partition: evenly, and moving as few as it can."""
    members = sorted(held, key=lambda member: (-len(list(held[member])), member))
    room = {member: len(range(n, partitions, len(members))) for n, member in enumerate(members)}
    owners: dict[int, str] = {}
    for wishes in (held, dict.fromkeys(members, range(partitions))):
        for member in members:
            for partition in wishes[member]:
                if room[member] and partition < partitions and partition not in owners:
                    owners[partition] = member
                    room[member] -= 1
    return owners


class _Assignor(AbstractPartitionAssignor):  # type: ignore[misc]
    """Gives partition n of each input to the owner of state partition n, counting round.

    Kafka's own assignors keep topics together only while they have as many partitions.
    """

    name = "panfill-2"  # and so the broker keeps workers of format 1 out of the group

    def __init__(self, state_partitions: int) -> None:
        self._state_partitions = state_partitions
        self.held: list[int] = []

    def metadata(self, topics: Iterable[str]) -> Any:
        return ConsumerProtocolSubscription(0, sorted(topics), orjson.dumps(self.held))

    def assign(self, cluster: Any, members: Sequence[Any]) -> dict[str, Any]:
        held = {member.member_id: orjson.loads(member.metadata.user_data) for member in members}
        owners = share_out(self._state_partitions, held)

        def share(member: str, topic: str) -> list[int]:
            numbers = sorted(cluster.partitions_for_topic(topic) or ())
            return [n for n in numbers if owners[n % self._state_partitions] == member]

        topics = members[0].metadata.topics
        return {
            member: ConsumerProtocolAssignment(0, [(t, share(member, t)) for t in topics], b"")
            for member in held
        }

    def on_assignment(self, assignment: Any, generation: int) -> None:
        pass


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """The consumer of a job's inputs. It gives nothing of a new assignment until it is resumed."""

    def __init__(
        self, connection: Connection, group: str, topics: JobTopics, session_timeout_s: float
    ) -> None:
        self.assignment: Assignment | None = None  # None during a rebalance
        self._inputs = [topics.readings.name, topics.forwarded.name]
        self._state_partitions = topics.state.partitions
        self._assignor = _Assignor(self._state_partitions)
        self.consumer = clients.consumer(
            connection,
            group_id=group,
            partition_assignment_strategy=[self._assignor],
            session_timeout_ms=int(session_timeout_s * 1000),
            heartbeat_interval_ms=500,
            max_poll_interval_ms=MAX_STEP_S * 1000,
            metadata_max_age_ms=2000,  # so that added partitions are shared out soon
        )
        self.consumer.subscribe(self._inputs, listener=self)

    def join(self, stop: Event) -> Assignment | None:
        """The assignment, after sitting out any rebalance; None if stopped meanwhile."""
        for topic in self._inputs:
            if not self.consumer.partitions_for_topic(topic):  # a leader would share out nothing
                raise errors.UnknownTopicOrPartitionError(topic)
        # The client starts a join again if it completes between polls, so leave no gaps.
        while self.assignment is None and not stop.is_set():
            self.consumer.poll(clients.POLL_MS)
        return None if stop.is_set() else self.assignment

    def close(self) -> None:
        self.consumer.close(timeout_ms=2000)

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.assignment = None

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        for partition in assigned:
            self.consumer.pause(partition)
            self.consumer.seek(partition, 0)
        held = self._assignor.held = sorted({n % self._state_partitions for _, n in assigned})
        # Taken now: an evicted client forgets its generation, and brokers do not check a blank one.
        self.assignment = Assignment(held, sorted(assigned), self.consumer.group_metadata())
