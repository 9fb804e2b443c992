"""The state topic, format 2: each station's record, and how far the inputs have been read.

A station belongs to one partition. Its keys there are its name, for its `Header`, and its name, a
NUL and a part's name, for each piece of its record and of its cache. Every transaction that writes
to a partition ends by writing that partition's `Progress`.
"""

from __future__ import annotations

import dataclasses
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

import orjson
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from pydantic import BaseModel

from service.errors import PanfillError
from service.model.settings import Settings
from service.record.record import Record
from service.stream import clients, topics
from service.stream.connection import StreamError

FORMAT = 2
PROGRESS_KEY = b"\0progress"  # no station's name has a NUL
HEADER, RECORD, CACHE = "", "record/", "cache/"  # how the names of a station's parts begin
REBUILD = "replay the records under a new --prefix"
FETCH_BYTES = 1 << 22


def state_key(station: str, part: str) -> bytes:
    return f"{station}\0{part}".encode() if part else station.encode()


class Progress(BaseModel):
    """How far a partition's inputs have been read, and what must hold for that to mean anything."""

    version: Literal[2] = 2
    settings: Settings
    partitions: int  # of the state topic
    stations: int = 0
    topic_ids: dict[str, str] = {}  # of the inputs, by name
    offsets: dict[str, dict[int, int]] = {}  # the next to process, by topic and partition
    upgraded: bool = False  # from format 1

    def offset(self, place: TopicPartition) -> int:
        return self.offsets.get(place.topic, {}).get(place.partition, 0)

    def to_bytes(self) -> bytes:
        return zlib.compress(self.model_dump_json().encode())  # for its checksum


@dataclass
class Header:
    """What is stored of a station beside its record. Days count from 1970-01-01.

    Attributes
    ----------
    pieces
        How many the record has.
    revision
        Of the code, settings and output topic with which it was last published.
    dirty
        Its record has changed since then.
    through
        The last of its silent days.
    published
        From `first_day` on, 1 for each day that has a message on the output topic.
    """

    pieces: int = 0
    revision: str = ""
    dirty: bool = True
    through: int | None = None
    first_day: int = 0
    published: bytearray = field(default_factory=bytearray)

    def published_days(self) -> set[int]:
        return {day for day, there in enumerate(self.published, self.first_day) if there}

    def mark(self, days: Iterable[int], *, published: bool) -> None:
        for day in sorted(days):
            if not self.published:
                self.first_day = day
            if day < self.first_day:
                self.published[:0], self.first_day = bytes(self.first_day - day), day
            if (short := day - self.first_day + 1 - len(self.published)) > 0:
                self.published += bytes(short)
            self.published[day - self.first_day] = published

    def to_bytes(self) -> bytes:
        facts = orjson.dumps([self.pieces, self.revision, self.dirty, self.through, self.first_day])
        return zlib.compress(facts + b"\n" + self.published, 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        facts, _, published = zlib.decompress(data).partition(b"\n")
        pieces, revision, dirty, through, first_day = orjson.loads(facts)
        return cls(pieces, revision, dirty, through, first_day, bytearray(published))


class StoredPartition:
    """The latest value of each key of one partition."""

    def __init__(self, place: TopicPartition) -> None:
        self.place = f"{place.topic}[{place.partition}]"
        self.parts: dict[str, dict[str, bytes]] = defaultdict(dict)  # by station, then by part
        self.changed: set[str] = set()  # stations, until the reader clears it
        self.is_whole = True  # false part way through a transaction
        self._progress: bytes | None = None

    def add(self, record: ConsumerRecord) -> None:
        self.is_whole = record.key == PROGRESS_KEY
        if self.is_whole:
            self._progress = record.value
            return
        station, _, part = (record.key or b"").decode(errors="replace").partition("\0")
        self.changed.add(station)
        if record.value is None:
            self.parts[station].pop(part, None)
        else:
            self.parts[station][part] = record.value

    def raw_progress(self) -> dict[str, object]:
        """The progress in whatever format; empty if nothing has been committed."""
        try:
            found = dict(orjson.loads(zlib.decompress(self._progress))) if self._progress else {}
        except (zlib.error, ValueError, TypeError):
            raise self.damaged("its progress record cannot be read") from None
        if found.get("version", 1) not in (1, FORMAT):
            raise StreamError(f"{self.place} was written by a newer panfill: upgrade this one")
        if len(self.parts) != (count := found.get("stations", 0)):
            raise self.damaged(f"it holds {len(self.parts)} stations but should hold {count}")
        return found

    @property
    def is_format_1(self) -> bool:
        return self.raw_progress().get("version") == 1

    def progress(self) -> Progress | None:
        found = self.raw_progress()
        try:
            return Progress.model_validate(found) if found else None
        except ValueError:
            raise self.damaged("its progress record cannot be read") from None

    def pieces(self, station: str, kind: str) -> dict[str, bytes]:
        """The pieces of a station's `RECORD` or `CACHE`, by name."""
        parts = self.parts[station].items()
        return {part.removeprefix(kind): data for part, data in parts if part.startswith(kind)}

    def open(self, station: str) -> tuple[Header, Record]:
        pieces = self.pieces(station, RECORD)
        try:
            header = Header.from_bytes(self.parts[station].get(HEADER, b""))
            if len(pieces) != header.pieces:
                raise ValueError(f"it has {len(pieces)} pieces and should have {header.pieces}")
            record = Record.unpack(pieces)
        except (zlib.error, ValueError, TypeError, PanfillError) as error:
            raise self.damaged(f"station {station!r}: {error}") from None
        record.pack()  # which leaves its past years compressed
        return header, record

    def damaged(self, cause: str) -> StreamError:
        return StreamError(
            f"{self.place} is damaged ({cause}): check its cleanup.policy, and {REBUILD}"
        )


def read_state(
    admin: KafkaAdminClient, consumer: KafkaConsumer, places: Collection[TopicPartition]
) -> dict[int, StoredPartition]:
    """Partitions as last committed, once every transaction that is open on them now has ended."""
    stored = {place.partition: StoredPartition(place) for place in places}
    ends = topics.ends_of(admin, places)
    clients.rewind(consumer, ends)
    while True:
        for records in clients.read_to(consumer, ends):
            for record in records:
                stored[record.partition].add(record)
        # Reading may have stopped inside a transaction that another worker has since committed.
        torn = [place for place in ends if not stored[place.partition].is_whole]
        if not torn or clients.reached(consumer, further := topics.ends_of(admin, torn)):
            return stored
        ends |= further


def as_options(settings: Settings) -> str:
    pairs = dataclasses.asdict(settings).items()
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in pairs)
