"""Taking up state partitions where their last owners left them."""

from __future__ import annotations

import hashlib
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from threading import Event

from kafka import KafkaAdminClient, TopicPartition

from service.model.settings import Settings
from service.stream import clients, upgrade
from service.stream.connection import Connection, StreamError
from service.stream.inputs import go_on_without
from service.stream.job import Job, JobTopics
from service.stream.partition import HeldPartition, HeldStation
from service.stream.processing import Processing
from service.stream.state import (
    CACHE,
    FETCH_BYTES,
    REBUILD,
    RECORD,
    Progress,
    StoredPartition,
    as_options,
    read_state,
)

log = logging.getLogger(__name__)

_MODEL_CODE = {"service": ("physics", "record", "model", "station", "compare"), "evolving": ("",)}
_LONG_PIECES = 10  # and so about as many years


@dataclass
class Restorer:
    """It never starts afresh in place of state that it cannot use."""

    connection: Connection
    admin: KafkaAdminClient
    job: Job
    topics: JobTopics
    skip_lost: bool
    new_settings: bool

    @cached_property
    def revision(self) -> str:
        """A digest of what published output depends on, apart from the record.

        Output of another revision is published again, so a new model needs no migration.
        """
        digest = hashlib.sha256(f"{self.job.settings} {self.topics.output.id}".encode())
        for package, folders in _MODEL_CODE.items():
            for folder in folders:
                for path in sorted(Path(str(files(package)), folder).rglob("*.py")):
                    digest.update(path.read_bytes())
        return digest.hexdigest()[:16]

    def restore(self, work: Processing, stop: Event) -> None:
        """Give `work` those of its partitions that it lacks, and run their stations' models."""
        began, numbers = time.monotonic(), work.assignment.state_partitions
        stored = self._read([number for number in numbers if number not in work.partitions])
        old = self._to_upgrade(stored)
        for number, partition in stored.items():
            work.partitions[number] = self._open(partition)
        if old:
            self._upgrade(work, {number: stored[number] for number in old})
        self._resume([each for n in stored for each in work.partitions[n].stations.values()], stop)
        for number in numbers:
            for name, station in work.partitions[number].stations.items():
                work.telemetry.show_station(name, station.status, failed=False)
        work.telemetry.partitions.set(len(numbers))
        count = sum(len(work.partitions[number].stations) for number in numbers)
        took_s = time.monotonic() - began
        log.info("Holding partitions %s: restored %d stations in %.1f s", numbers, count, took_s)

    def _resume(self, stations: list[HeldStation], stop: Event) -> None:
        revision = self.revision

        def resume(station: HeldStation) -> None:
            if not stop.is_set():
                station.resume(revision)

        # Threads gain little on short records, and memory that they took is not used again.
        with ThreadPoolExecutor(self.job.threads) as pool:
            long = pool.map(resume, [s for s in stations if s.header.pieces >= _LONG_PIECES])
            for station in stations:
                if station.header.pieces < _LONG_PIECES:
                    resume(station)
            list(long)

    def _read(self, numbers: list[int]) -> dict[int, StoredPartition]:
        if not numbers:
            return {}
        places = [TopicPartition(self.topics.state.name, number) for number in numbers]
        with clients.consumer(self.connection, max_partition_fetch_bytes=FETCH_BYTES) as consumer:
            return read_state(self.admin, consumer, places)

    def _to_upgrade(self, stored: dict[int, StoredPartition]) -> list[int]:
        """Those of format 1, and blank ones if the workers of format 1 wrote to any other."""
        blank = [number for number, partition in stored.items() if not partition.raw_progress()]
        old = [number for number, partition in stored.items() if partition.is_format_1]
        if not blank:
            return old
        others = self._read([n for n in range(self.topics.state.partitions) if n not in stored])
        for partition in (stored | others).values():
            if partition.is_format_1 or partition.raw_progress().get("upgraded"):
                return old + blank
        log.info("Partitions %s have no state yet, and start from the first reading", blank)
        return old

    def _open(self, stored: StoredPartition) -> HeldPartition:
        if stored.is_format_1:
            return HeldPartition(self._checked(upgrade.progress(stored, self.job, self.topics)))
        partition = HeldPartition(self._checked(stored.progress()))
        for name in stored.parts:
            header, record = stored.open(name)
            names, cache = set(stored.pieces(name, RECORD)), stored.pieces(name, CACHE)
            partition.stations[name] = HeldStation(name, self.job, header, record, names, cache)
        return partition

    def _checked(self, stored: Progress | None) -> Progress:
        """The progress to go on from."""
        found, inputs = self.topics, (self.topics.readings, self.topics.forwarded)
        progress = Progress(
            settings=self.job.settings,
            partitions=found.state.partitions,
            topic_ids={topic.name: topic.id for topic in inputs},
        )
        if not stored:
            return progress
        self._check_settings(stored.settings)
        if stored.partitions != progress.partitions:
            raise StreamError(
                f"{found.state.name} had {stored.partitions} partitions and now has "
                f"{progress.partitions}, which would part stations from their records: {REBUILD}"
            )
        for topic in inputs:
            if stored.topic_ids.get(topic.name, topic.id) == topic.id:
                progress.offsets[topic.name] = stored.offsets.get(topic.name, {})
            else:
                lost = f"{topic.name} was deleted, with any messages that had not been processed"
                go_on_without(lost, skip_lost=self.skip_lost)
        progress.upgraded = stored.upgraded
        return progress

    def _check_settings(self, stored: Settings) -> None:
        if stored != self.job.settings and not self.new_settings:
            raise StreamError(
                f"the workers so far had other settings: run with {as_options(stored)}. To change "
                "them, stop every worker and start them with --new-settings"
            )

    def _upgrade(self, work: Processing, stored: dict[int, StoredPartition]) -> None:
        log.info("Upgrading partitions %s: reading every reading again", sorted(stored))
        source = upgrade.Upgrade(self.connection, self.admin, self.job, self.topics)
        source.relearn({number: work.partitions[number] for number in stored})
        for number, old in stored.items():
            partition = work.partitions[number]
            tombstones = source.take_over(number, partition, old)
            work.commit([number], partition.stations.values(), tombstones)
            log.info("Upgraded partition %d: %d stations", number, len(partition.stations))
