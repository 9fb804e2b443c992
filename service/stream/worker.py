"""The worker: reach the cluster, join the group, and serve the partitions that it is given.

There is one way to recover from anything: drop what is in memory and restore the last commit.
"""

from __future__ import annotations

import gc
import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event

from kafka import KafkaAdminClient, errors

from service.stream import clients, topics, transactions
from service.stream.connection import Connection, StreamError
from service.stream.group import MAX_STEP_S, Assignment, Member
from service.stream.inputs import Inputs
from service.stream.job import Job, JobTopics
from service.stream.partition import HeldPartition
from service.stream.processing import DIRTY, Processing
from service.stream.restore import Restorer
from service.stream.telemetry import Telemetry

log = logging.getLogger(__name__)

_CHECK_S = 2  # between looks at whether the topics are still the same ones
_LASTING_ATTEMPTS = 3  # as well as the usual patience, before a refusal counts as lasting


@dataclass
class Worker:
    """Runs a job until `stop` is set or, with `until_idle`, until its group has caught up."""

    connection: Connection
    job: Job
    telemetry: Telemetry
    stop: Event
    partitions: int
    session_timeout_s: float
    until_idle: bool = False
    skip_lost: bool = False
    new_settings: bool = False
    caught_up: bool = field(default=False, init=False)  # whether that is why it stopped
    failed: list[str] = field(default_factory=list, init=False)  # stations, when it did
    _refused_at: list[float] = field(default_factory=list, init=False)  # since the last commit

    def run(self) -> None:
        while not self.stop.is_set():
            try:
                if cause := clients.unreachable(self.connection):
                    self._refused_at.clear()
                    self._wait(cause)
                else:
                    self._serve_as_member()
            except clients.REFUSALS as error:
                raise clients.refusal(self.connection, error) from None
            except errors.InvalidSessionTimeoutError:
                raise StreamError(
                    "--session-timeout is outside the broker's group.min.session.timeout.ms and "
                    "group.max.session.timeout.ms"
                ) from None
            except errors.InconsistentGroupProtocolError:
                self._wait(f"workers of another version are in group {self.job.group}: stop them")
            except errors.KafkaError as error:
                self._note_failure(error)
                self._wait(f"Kafka failed ({error}); going back to the last commit")

    def _note_failure(self, error: Exception) -> None:
        """An outage is waited out for as long as it takes, but a refusal is not."""
        self.telemetry.reconnects.inc()
        if clients.is_passing(error):
            self._refused_at.clear()
            return
        times = self._refused_at
        times.append(time.monotonic())
        if len(times) >= _LASTING_ATTEMPTS and times[-1] - times[0] >= clients.PATIENCE_S:
            raise StreamError(
                f"the broker at {self.connection.bootstrap} keeps refusing ({error}): check its "
                "settings and those of the topics"
            ) from None

    def _wait(self, cause: str) -> None:
        log.warning("Waiting: %s", cause)
        self.telemetry.waiting(cause)
        self.stop.wait(clients.RETRY_S)

    def _serve_as_member(self) -> None:
        gc.collect()  # a failure's traceback can hold the last stations in a cycle
        with clients.admin(self.connection) as admin:
            found = self.job.ensure_topics(admin, self.connection, self.partitions)
            restorer = Restorer(
                self.connection, admin, self.job, found, self.skip_lost, self.new_settings
            )
            log.info("Joining group %s", self.job.group)
            member = Member(self.connection, self.job.group, found, self.session_timeout_s)
            held: dict[int, HeldPartition] = {}
            last: Assignment | None = None
            with closing(member):
                while assignment := self._join(member):
                    kept = assignment.state_partitions if last and assignment.follows(last) else ()
                    held = {number: held[number] for number in kept if number in held}
                    try:
                        if assignment.inputs:
                            self._serve(admin, restorer, member, assignment, held)
                        else:
                            self._stand_by(admin, found, member, assignment)
                    finally:
                        self.telemetry.forget_assignment()
                    last = assignment

    def _join(self, member: Member) -> Assignment | None:
        self.telemetry.waiting("joining the group", MAX_STEP_S)
        return member.join(self.stop)

    def _stand_by(
        self, admin: KafkaAdminClient, found: JobTopics, member: Member, assignment: Assignment
    ) -> None:
        log.info("Standing by: other workers hold every partition")

        def step() -> bool:
            member.consumer.poll(0)
            self.telemetry.working(clients.TIMEOUT_S)
            self.stop.wait(clients.POLL_MS / 1000)
            return True

        self._repeat(step, admin, found, member, assignment)

    def _serve(
        self,
        admin: KafkaAdminClient,
        restorer: Restorer,
        member: Member,
        assignment: Assignment,
        held: dict[int, HeldPartition],
    ) -> None:
        self.telemetry.waiting("restoring the stations", MAX_STEP_S)
        with transactions.producer_for(self.connection, assignment) as producer:
            work = Processing(
                self.job, restorer.topics, restorer.revision, assignment, held, producer,
                self.telemetry,
            )  # fmt: skip
            restorer.restore(work, self.stop)
            inputs = Inputs(admin, member, assignment, work.offsets(), skip_lost=self.skip_lost)

            def step() -> bool:
                work.step(inputs, self.stop)
                if work.commits:
                    self._refused_at.clear()
                return inputs.caught_up and work.commits > 0

            self._repeat(step, admin, restorer.topics, member, assignment)

    def _repeat(
        self,
        step: Callable[[], bool],
        admin: KafkaAdminClient,
        found: JobTopics,
        member: Member,
        assignment: Assignment,
    ) -> None:
        """Take steps while the assignment lasts. A step says whether this worker has caught up."""
        ids, check_at = {topic.name: topic.id for topic in found if topic}, 0.0
        while member.assignment is assignment and not self.stop.is_set():
            if time.monotonic() > check_at:
                if topics.ids_of(admin, ids) != ids:
                    raise errors.UnknownTopicOrPartitionError("a topic has been deleted")
                check_at = time.monotonic() + _CHECK_S
            if step() and self.until_idle and is_idle(admin, self.job.group, found):
                self.caught_up, self.failed = True, sorted(self.telemetry.failed)
                self.stop.set()


def is_idle(admin: KafkaAdminClient, group: str, found: JobTopics) -> bool:
    """Whether the whole group has processed every message so far, and published the result."""
    # The readings go first, since to process one can add to the forwarded topic.
    for topic in (found.readings, found.forwarded):
        ends = topics.ends_of(admin, topics.partitions_of(admin, [topic.name]))
        done = admin.list_group_offsets(group)[group]
        if any(p not in done or done[p].offset < end for p, end in ends.items()):
            return False
    return not any(done[partition].metadata == DIRTY for partition in ends)
