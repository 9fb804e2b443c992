"""The upgrade from format 1, which stored each station's model and not its record.

The records are built again from the readings topic. Where retention has cut that topic, the old
estimates stand in for what is gone. Nothing is overwritten until a partition's new state commits.
"""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import orjson
import zstandard
from kafka import KafkaAdminClient, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from numpy.typing import NDArray

from service.model.settings import Settings
from service.record.estimate import ESTIMATE, Flag, Source
from service.record.messages import Reading
from service.record.reading import WEATHER_FIELDS, date_of
from service.record.record import Record
from service.stream import clients, intake, topics
from service.stream.connection import Connection
from service.stream.job import Job, JobTopics
from service.stream.partition import HeldPartition, HeldStation
from service.stream.state import FETCH_BYTES, HEADER, Progress, StoredPartition

_BATCH = 200_000  # messages merged at a time

# A snapshot is this start and a Zstandard frame: a line of JSON, and then arrays. The first ones
# have a place for each remembered day, and after them come the facts of the site and their days.
_SNAPSHOT_START = b"PANFILL\x01"
_REMEMBERED_DAYS, _BYTES_A_DAY, _BYTES_A_CHANNEL = 64, 144, 4
_SITE, _SITE_FIELDS = struct.Struct("<3d3q"), ("latitude", "elevation_m", "wind_height_m")
_NEVER = -(10**6)


def progress(stored: StoredPartition, job: Job, found: JobTopics) -> Progress:
    """A partition's progress of format 1, as it is now kept."""
    old: dict[str, Any] = stored.raw_progress()
    snapshots = filter(None, (_snapshot(stored, station) for station in stored.parts))
    return Progress(
        settings=next((settings for settings, _ in snapshots), job.settings),
        partitions=old["homes"],
        topic_ids={found.readings.name: old["readings_id"]},
        offsets={found.readings.name: old["offsets"]},
    )


@dataclass
class Upgrade:
    connection: Connection
    admin: KafkaAdminClient
    job: Job
    topics: JobTopics
    _is_cut: bool = field(default=False, init=False)

    def relearn(self, partitions: Mapping[int, HeldPartition]) -> None:
        """Build these partitions' records from every message that has been sent so far.

        The worker then goes on from the old offsets. What it meets again counts as a resend.
        """
        places = topics.partitions_of(self.admin, [self.topics.readings.name])
        ends = topics.ends_of(self.admin, places, settled=True)
        readings = self.topics.readings
        self._is_cut = (
            any(topics.beginnings_of(self.admin, places).values())
            or "compact" in readings.settings.get("cleanup.policy", "")
            or any(readings.name not in each.progress.offsets for each in partitions.values())
        )
        for records in self._batches(ends):
            # A worker may hold a sixth of the stations, and a key spares it parsing the others.
            own = (r for r in records if not r.key or self._number(r.key) in partitions)
            for name, accepted in intake.Batch().sort_out(own, self.topics, partitions):
                station = self._station(partitions[self._number(name.encode())], name)
                intake.merge(station.record, accepted, before_upgrade=True)
                station.pack()
        for partition in partitions.values():
            partition.progress.upgraded = True

    def take_over(
        self, number: int, partition: HeldPartition, stored: StoredPartition
    ) -> list[clients.Outgoing]:
        """Note what a partition has published, and carry it over if need be.

        Returns the tombstones of its patches.
        """
        output = self.topics.output
        place = TopicPartition(output.name, number % output.partitions)
        patches, estimates = set(), defaultdict[str, dict[bytes, bytes]](dict)
        for records in self._batches(topics.ends_of(self.admin, [place])):
            for key, name, day, value in _published(records):
                if name not in stored.parts:
                    continue
                if key == self.job.key(name, day):
                    self._station(partition, name).header.mark([day], published=True)
                elif key.endswith((b"/patch", b"/days")):
                    patches.add(key)
                if self._is_cut:
                    estimates[name][key] = value
        for name in stored.parts:
            station = self._station(partition, name)
            if self._is_cut:
                _make_up(station, estimates.pop(name, {}), _snapshot(stored, name))
        return [(output.name, None, key, None, place.partition) for key in sorted(patches)]

    def _number(self, key: bytes) -> int:
        return topics.partition_for(key, self.topics.state.partitions)

    def _station(self, partition: HeldPartition, name: str) -> HeldStation:
        if name not in partition.stations:
            partition.stations[name] = HeldStation(name, self.job)
        return partition.stations[name]

    def _batches(self, ends: Mapping[TopicPartition, int]) -> Iterator[list[ConsumerRecord]]:
        """The records of some partitions, from their beginnings to exactly `ends`."""
        end_of, batch = {place.partition: end for place, end in ends.items()}, []
        with clients.consumer(self.connection, max_partition_fetch_bytes=FETCH_BYTES) as consumer:
            clients.rewind(consumer, ends)
            for records in clients.read_to(consumer, ends):
                batch += [each for each in records if each.offset < end_of[each.partition]]
                if len(batch) >= _BATCH:
                    yield batch
                    batch = []
        yield batch


class _Snapshot(NamedTuple):
    settings: Settings
    facts: list[Reading]  # of the site, each on the date that last gave it


def _snapshot(stored: StoredPartition, station: str) -> _Snapshot | None:
    """What is still of use in a filling model's snapshot. A comparator's has nothing."""
    data = stored.parts[station].get(HEADER, b"")
    if not data.startswith(_SNAPSHOT_START):
        return None
    try:
        line, _, arrays = zstandard.decompress(data[len(_SNAPSHOT_START) :]).partition(b"\n")
    except zstandard.ZstdError as error:
        raise stored.damaged(f"station {station!r}: {error}") from None
    header = orjson.loads(line)
    channels = len(WEATHER_FIELDS) + len(header["extras"])
    site = _SITE.unpack_from(
        arrays, _REMEMBERED_DAYS * (_BYTES_A_DAY + _BYTES_A_CHANNEL * channels)
    )
    facts = [
        Reading.model_validate({"station": station, "date": str(date_of(day)), name: value})
        for name, value, day in zip(_SITE_FIELDS, site[:3], site[3:], strict=True)
        if day != _NEVER
    ]
    return _Snapshot(Settings(**header["settings"]), facts)


def _published(records: list[ConsumerRecord]) -> Iterator[tuple[bytes, str, int, bytes]]:
    """The key, station, day and value of each estimate or score."""
    for record in records:
        try:
            message = orjson.loads(record.value)
            day = int(np.datetime64(message["date"], "D").astype(np.int64))
            found = bytes(record.key), str(message["station"]), day, record.value
        except (ValueError, KeyError, TypeError):
            continue  # panfill did not write it
        yield found


def _make_up(
    station: HeldStation, published: Mapping[bytes, bytes], snapshot: _Snapshot | None
) -> None:
    """Make up for whatever a station has lost from the readings topic."""
    record, header = station.record, station.header
    if snapshot:
        _carry(record, _fold(published))
        record.add([(fact, (0, 0, 0)) for fact in snapshot.facts], before_upgrade=True)
        station.pack()
    else:  # scores that cannot be made again are left as they are
        first_day = record.stretches[0][0] if record.stretches else math.inf
        header.mark([day for day in header.published_days() if day < first_day], published=False)


def _fold(estimates: Mapping[bytes, bytes]) -> NDArray[np.void]:
    """`ESTIMATE` rows, as far as a record takes them, with each patch laid over its day."""
    days: dict[str, dict[str, Any]] = {}
    for key in sorted(estimates, key=lambda key: (key.endswith(b"/days"), key.endswith(b"/patch"))):
        row = orjson.loads(estimates[key])
        day = days.setdefault(row["date"], row)
        if not row["patch"]:
            continue
        # A reading that was held for its date has since been placed, or else that date is wrong.
        is_doubtful = "unconfirmed" in row["flags"] and day["observed_mm"] is not None
        if row["observed_mm"] not in (None, day["observed_mm"]) and not is_doubtful:
            day |= {"observed_mm": row["observed_mm"], "source": "observed"}
        day["pan_days"] = row["pan_days"] or day["pan_days"]
    found = [days[date] for date in sorted(days)]
    rows = np.zeros(len(found), ESTIMATE)
    for name in ("date", "observed_mm", "pan_mm", "pan_days"):
        rows[name] = np.array([day[name] for day in found], ESTIMATE[name])
    rows["source"] = [Source[day["source"].upper()] for day in found]
    rows["flags"] = [Flag.SERVICED * ("serviced" in day["flags"]) for day in found]
    return rows


def _carry(record: Record, rows: NDArray[np.void]) -> None:
    """Carry over the readings that a record lacks, and the fills that it cannot make again."""
    dates = rows["date"].astype(np.int64)
    is_inside, is_read, has_weather = np.zeros((3, len(rows)), bool)
    for days in record.days():
        places = dates - days.first_day
        here = (places >= 0) & (places < len(days.facts))
        is_inside |= here
        is_read[here] = ~np.isnan(days.facts["observed_mm"][places[here]])
        has_weather[here] = ~np.isnan(days.weather[places[here]]).all(axis=1)
    needs_no_weather = np.isin(rows["source"], [Source.SEASONAL, Source.SPLIT])
    is_fill_lost = ~is_inside | ~(has_weather | needs_no_weather)
    record.carry(rows[~is_read & (~np.isnan(rows["observed_mm"]) | is_fill_lost)])
