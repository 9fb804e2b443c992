"""Where each message goes: into its station's record, to another worker, or back with a reason."""

from __future__ import annotations

import enum
import logging
import time
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord
from pydantic import ValidationError

from service.record.edits import Edit
from service.record.entries import Origin
from service.record.messages import DAY_MS, Reading, parse_message, too_early
from service.record.record import Record
from service.stream.clients import Outgoing
from service.stream.job import JobTopics
from service.stream.topics import MAX_REJECTED_BYTES, partition_for

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 1 << 16
_MAX_DETAIL = 300  # characters: it can quote the message, and has to fit a header
_MAX_KEY_BYTES = 1024
_HEADROOM_BYTES = 4096  # for a rejected message's key and headers
_DEFAULT_LIMIT_BYTES = 1 << 20  # Kafka's own, for a message
_ORIGIN = "origin"  # a forwarded message's header: its first timestamp, partition and offset


class Reason(enum.StrEnum):
    """Why a message was rejected."""

    EMPTY = "empty"
    TOO_LARGE = "too_large"
    NOT_JSON = "not_json"
    INVALID = "invalid"
    WRONG_KEY = "wrong_key"
    FUTURE_DATE = "future_date"
    TOO_MANY_CHANNELS = "too_many_channels"
    TOO_MANY_EDITS = "too_many_edits"
    FAILED = "failed"


class Accepted(NamedTuple):
    message: Reading | Edit
    origin: Origin
    record: ConsumerRecord


class Rejection(NamedTuple):
    record: ConsumerRecord
    origin: Origin
    reason: Reason
    detail: str


@dataclass
class Batch:
    """Those of a batch's messages that its worker passes on."""

    strays: list[Accepted] = field(default_factory=list)  # of other workers' stations
    rejections: list[Rejection] = field(default_factory=list)

    def sort_out(
        self, records: Iterable[ConsumerRecord], topics: JobTopics, held: Container[int]
    ) -> Iterator[tuple[str, list[Accepted]]]:
        """The messages of stations in these state partitions, by station. The rest stay here."""
        by_key, readings = defaultdict(list), topics.readings.name
        for record in records:
            by_key[record.key or None].append(record)
        # One key at a time, since a parsed message takes ten times the room.
        for same_key in by_key.values():
            by_station: dict[str, list[Accepted]] = defaultdict(list)
            for record in same_key:
                origin = record.timestamp, record.partition, record.offset
                if record.topic != readings:
                    origin = _origin(record) or origin
                if isinstance(parsed := parse(record, origin), Accepted):
                    by_station[parsed.message.station].append(parsed)
                else:
                    self.rejections.append(parsed)
            for station, accepted in by_station.items():
                if partition_for(station.encode(), topics.state.partitions) in held:
                    yield station, accepted
                else:
                    self.strays += accepted


def parse(record: ConsumerRecord, origin: Origin) -> Accepted | Rejection:
    """The reading or edit in a record, or what is wrong with it."""
    if not record.value:
        return Rejection(record, origin, Reason.EMPTY, "the message has no value")
    if len(record.value) > MAX_MESSAGE_BYTES:
        detail = f"{len(record.value)} bytes, and the limit is {MAX_MESSAGE_BYTES}"
        return Rejection(record, origin, Reason.TOO_LARGE, detail)
    try:
        message = parse_message(record.value)
    except ValidationError as error:
        return Rejection(record, origin, *_explain(error))
    if record.key and record.key != message.station.encode():
        return Rejection(record, origin, Reason.WRONG_KEY, f"the key must be {message.station}")
    if why := too_early(message, origin[0], _sent_ms(origin[0])):
        return Rejection(record, origin, Reason.FUTURE_DATE, why)
    return Accepted(message, origin, record)


def merge(
    record: Record, accepted: Sequence[Accepted], *, before_upgrade: bool = False
) -> list[Rejection]:
    """Add messages to a record, and return those that it will not take."""
    try:
        refused = record.add([each[:2] for each in accepted], before_upgrade)
    except Exception as error:
        # To add a message twice changes nothing, so halving finds just those at fault.
        if half := len(accepted) // 2:
            halves = accepted[:half], accepted[half:]
            return [
                r for part in halves for r in merge(record, part, before_upgrade=before_upgrade)
            ]
        log.exception("A message for station %r could not be merged", accepted[0].message.station)
        return [_refusal(accepted[0], repr(error), Reason.FAILED)]
    return [_refusal(accepted[index], why) for index, why in refused]


def passed_on(batch: Batch, topics: JobTopics) -> Iterator[Outgoing]:
    """The batch's messages for the forwarded topic and the rejected topic."""
    for message, origin, record in batch.strays:
        key, headers = message.station.encode(), [(_ORIGIN, b"%d %d %d" % origin)]
        partition = partition_for(key, topics.state.partitions)
        yield topics.forwarded.name, record.value, key, headers, partition
    if not topics.rejected:
        return
    limit = int(topics.rejected.settings.get("max.message.bytes", _DEFAULT_LIMIT_BYTES))
    room = max(0, min(limit, MAX_REJECTED_BYTES) - _HEADROOM_BYTES)
    in_order = sorted(batch.rejections, key=lambda each: each.origin[1:])
    for record, (timestamp, partition, offset), reason, detail in in_order:
        facts = {
            "reason": reason,
            "detail": detail[:_MAX_DETAIL],
            "topic": topics.readings.name,
            "partition": partition,
            "offset": offset,
            "timestamp": timestamp,
            "size": record.serialized_value_size,
        }
        headers = [(name, str(fact).encode()) for name, fact in facts.items()]
        # The message goes as it came, so that it can be mended and sent again.
        key = record.key and record.key[:_MAX_KEY_BYTES]
        yield topics.rejected.name, (record.value or b"")[:room], key, headers, 0


def _origin(forwarded: ConsumerRecord) -> Origin | None:
    try:
        timestamp_ms, partition, offset = map(int, dict(forwarded.headers)[_ORIGIN].split())
    except (KeyError, ValueError, AttributeError):
        return None  # someone else has written to the topic
    return timestamp_ms, partition, offset


def _refusal(accepted: Accepted, why: str, reason: Reason | None = None) -> Rejection:
    is_edit = isinstance(accepted.message, Edit)
    limit = Reason.TOO_MANY_EDITS if is_edit else Reason.TOO_MANY_CHANNELS
    return Rejection(accepted.record, accepted.origin, reason or limit, why)


def _sent_ms(timestamp_ms: int) -> float:
    """The timestamp, or the present in place of one that is absent, in seconds, or days ahead."""
    now_ms = time.time() * 1000
    return timestamp_ms if 365 * DAY_MS < timestamp_ms < now_ms + DAY_MS else now_ms


def _explain(error: ValidationError) -> tuple[Reason, str]:
    fault = error.errors(include_url=False, include_context=False, include_input=False)[0]
    if fault["type"] == "json_invalid":
        return Reason.NOT_JSON, fault["msg"]
    name, cause = str(fault["loc"][0]) if fault["loc"] else "message", fault["msg"]
    if fault["type"] == "string_pattern_mismatch":
        cause = "Must not be empty, have a space at either end, or hold control characters"
    return Reason.INVALID, f"{name[:100]}: {cause}"
