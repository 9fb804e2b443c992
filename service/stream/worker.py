"""The worker: reach the cluster, join the group, and serve the homes that it is given.

There is one way to recover from anything: drop what is in memory and restore the last commit.
"""

from __future__ import annotations

import gc
import logging
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from threading import Event

import numpy as np
from kafka import KafkaAdminClient, errors

from service.record.reading import FIELDS, Readings
from service.stream import clients, transactions
from service.stream.connection import Connection, StreamError
from service.stream.feed import Feed
from service.stream.homes import Home, earliest_offsets, restore
from service.stream.job import Job
from service.stream.layout import Layout
from service.stream.membership import MAX_BATCH_S, Membership, Term
from service.stream.telemetry import Telemetry
from service.stream.tenure import Tenure

log = logging.getLogger(__name__)


@dataclass
class Worker:
    """Runs a job until `stop` is set or, with `until_idle`, until it has caught up."""

    connection: Connection
    job: Job
    partitions: int
    session_timeout_s: float
    until_idle: bool
    skip_lost: bool
    telemetry: Telemetry
    stop: Event
    caught_up: bool = False  # whether that is why it stopped

    def run(self) -> None:
        # Done before holding any homes, because it can take minutes.
        log.info("Loading the model, which is compiled on the first run only")
        self.telemetry.waiting("loading the model", MAX_BATCH_S)
        nothing = Readings(np.zeros(1, np.int64), np.full((1, len(FIELDS)), np.nan))
        self.job.new("warm-up").process(nothing)
        while not self.stop.is_set():
            try:
                if cause := clients.unreachable(self.connection):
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
            except errors.KafkaError as error:
                self.telemetry.reconnects.inc()
                self._wait(f"Kafka failed ({error}); going back to the last commit")

    def _wait(self, cause: str) -> None:
        log.warning("Waiting: %s", cause)
        self.telemetry.waiting(cause)
        self.stop.wait(clients.RETRY_S)

    def _serve_as_member(self) -> None:
        with clients.admin(self.connection) as admin:
            readings = self.connection.topic("readings")
            layout = Layout.ensure(admin, readings, self.job, self.partitions)
            log.info("Joining group %s", self.job.group)
            joining = partial(self.telemetry.waiting, "joining the group", MAX_BATCH_S)
            member = Membership(self.connection, self.job, self.session_timeout_s, joining)
            with closing(member):
                while term := self._term(member):
                    try:
                        if term.homes:
                            self._serve_term(admin, layout, member, term)
                        else:
                            self._stand_by(admin, member, term)
                    finally:
                        self.telemetry.forget_homes()

    def _term(self, member: Membership) -> Term | None:
        return None if self.stop.is_set() else member.term(self.stop)

    def _stand_by(self, admin: KafkaAdminClient, member: Membership, term: Term) -> None:
        log.info("Standing by: other workers hold every partition")
        self._idle()
        while self._term(member) is term:
            admin.describe_topics([self.job.state_topic])  # ready only while Kafka answers
            self.telemetry.working(clients.TIMEOUT_S)
            self.stop.wait(0.2)

    def _serve_term(
        self, admin: KafkaAdminClient, layout: Layout, member: Membership, term: Term
    ) -> None:
        self.telemetry.waiting("restoring state", MAX_BATCH_S)
        with (
            transactions.producer_for(self.connection, term) as producer,
            clients.consumer(self.connection) as consumer,
        ):
            homes = self._restore(admin, layout, term)
            start = earliest_offsets(homes.values())
            feed = Feed(admin, consumer, layout.readings_topic, start, skip_lost=self.skip_lost)
            tenure = Tenure(self.job, layout, term, homes, feed, producer, self.telemetry)
            while self._term(member) is term:
                tenure.step(self.stop)
                if feed.caught_up and not self.stop.is_set():  # a stop abandons the batch
                    self._idle()

    def _idle(self) -> None:
        if self.until_idle:
            self.caught_up = True
            self.stop.set()

    def _restore(self, admin: KafkaAdminClient, layout: Layout, term: Term) -> dict[int, Home]:
        gc.collect()  # a failure's traceback can hold the last term's stations in a cycle
        began = time.monotonic()
        with clients.consumer(self.connection, max_partition_fetch_bytes=1 << 22) as consumer:
            homes = restore(admin, consumer, self.job, term.homes, layout)
        self.telemetry.partitions.set(len(homes))
        self.telemetry.statuses = {
            station: processor.status()
            for home in homes.values()
            for station, processor in home.stations.items()
        }
        count, took_s = len(self.telemetry.statuses), time.monotonic() - began
        log.info("Holding partitions %s: restored %d stations in %.1f s", term.homes, count, took_s)
        if blank := [number for number, home in homes.items() if not home.progress.offsets]:
            log.info("Partitions %s have no state yet, and start from the first reading", blank)
        return homes
