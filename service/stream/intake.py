"""From raw records to each station's readings in order, and the reasons for turning some away."""

from __future__ import annotations

import enum
import heapq
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from kafka.consumer.fetcher import ConsumerRecord
from pydantic import ValidationError

from service.engine.station import ChannelLimitError
from service.record.messages import EPOCH_ORDINAL, Reading, stack_readings
from service.record.reading import EXTRA_PREFIX, FUTURE_DAYS, MAX_EXTRAS
from service.stream.job import Processor

MAX_MESSAGE_BYTES = 1 << 16
_MAX_DETAIL = 300  # characters: it can quote the message, and has to fit a header
_DAY_MS = 86_400_000
_validate = Reading.__pydantic_validator__.validate_json


class Reason(enum.StrEnum):
    """Why a message was rejected."""

    EMPTY = "empty"
    TOO_LARGE = "too_large"
    NOT_JSON = "not_json"
    INVALID = "invalid"
    WRONG_KEY = "wrong_key"
    FUTURE_DATE = "future_date"
    TOO_MANY_CHANNELS = "too_many_channels"


class Rejection(NamedTuple):
    record: ConsumerRecord
    reason: Reason
    detail: str


Arrival = tuple[ConsumerRecord, Reading]


def parse(record: ConsumerRecord) -> Reading | Rejection:
    """The reading in a record, or what is wrong with it."""
    if not record.value:
        return Rejection(record, Reason.EMPTY, "the message has no value")
    if len(record.value) > MAX_MESSAGE_BYTES:
        detail = f"{len(record.value)} bytes, and the limit is {MAX_MESSAGE_BYTES}"
        return Rejection(record, Reason.TOO_LARGE, detail)
    try:
        reading: Reading = _validate(record.value)
    except ValidationError as error:
        return _explain(record, error)
    if record.key and record.key != reading.station.encode():
        return Rejection(record, Reason.WRONG_KEY, f"the key must be {reading.station}")
    if reading.date.toordinal() - EPOCH_ORDINAL > _sent_ms(record) // _DAY_MS + FUTURE_DAYS:
        detail = f"{reading.date} is more than {FUTURE_DAYS} days after the message's timestamp"
        return Rejection(record, Reason.FUTURE_DATE, detail)
    return reading


def sort_out(
    records: Iterable[ConsumerRecord], is_due: Callable[[bytes, ConsumerRecord], bool]
) -> tuple[dict[str, list[Arrival]], list[Rejection]]:
    """Each station's readings in the order they were sent, and the rejections.

    `is_due(station, record)` says whether a record is this worker's to handle. Records come
    partition by partition.
    """
    stations: dict[str, list[Arrival]] = defaultdict(list)
    rejections = []
    for record in records:
        if record.key and not is_due(record.key, record):
            continue
        parsed = parse(record)
        if isinstance(parsed, Rejection):
            if record.key or is_due(b"", record):
                rejections.append(parsed)
        elif record.key or is_due(parsed.station.encode(), record):
            stations[parsed.station].append((record, parsed))
    return {name: _merged(arrivals) for name, arrivals in stations.items()}, rejections


def learn(
    processor: Processor, arrivals: Sequence[Arrival], rejections: list[Rejection]
) -> Iterator[Any]:
    """A processor's outputs for the readings, but for those that bring too many channels."""
    readings = [reading for _, reading in arrivals]
    extras = {
        name
        for reading in readings
        for name, value in reading.__pydantic_extra__.items()
        if value is not None
    }
    if len(extras) <= MAX_EXTRAS:
        try:
            yield processor.process(stack_readings(readings, tuple(sorted(extras))))
            return
        except ChannelLimitError:
            pass
    # Halving finds just the readings that would be refused if each came by itself.
    if half := len(arrivals) // 2:
        yield from learn(processor, arrivals[:half], rejections)
        yield from learn(processor, arrivals[half:], rejections)
    else:
        detail = f"a station may have at most {MAX_EXTRAS} {EXTRA_PREFIX} channels"
        rejections.append(Rejection(arrivals[0][0], Reason.TOO_MANY_CHANNELS, detail))


def _sent_ms(record: ConsumerRecord) -> float:
    """Its timestamp, or the present in place of one that is absent, in seconds, or days ahead."""
    now_ms = time.time() * 1000
    return record.timestamp if 365 * _DAY_MS < record.timestamp < now_ms + _DAY_MS else now_ms


def _merged(arrivals: list[Arrival]) -> list[Arrival]:
    """Interleave the partitions' runs by timestamp, and within a millisecond by date."""
    if arrivals[0][0].partition == arrivals[-1][0].partition:
        return arrivals
    runs = [list(run) for _, run in groupby(arrivals, lambda arrival: arrival[0].partition)]
    return list(heapq.merge(*runs, key=lambda arrival: (arrival[0].timestamp, arrival[1].date)))


def _explain(record: ConsumerRecord, error: ValidationError) -> Rejection:
    fault = error.errors(include_url=False, include_context=False, include_input=False)[0]
    if fault["type"] == "json_invalid":
        return Rejection(record, Reason.NOT_JSON, fault["msg"])
    field, cause = str(fault["loc"][0]) if fault["loc"] else "message", fault["msg"]
    if fault["type"] == "string_pattern_mismatch":
        cause = "Must not be empty, have a space at either end, or hold control characters"
    return Rejection(record, Reason.INVALID, f"{field[:100]}: {cause}"[:_MAX_DETAIL])
