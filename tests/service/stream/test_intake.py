"""Poison is turned away with its reason, and harms no one."""

import json
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.consumer.fetcher import ConsumerRecord

from service.model.settings import Settings
from service.record.estimate_messages import Estimate
from service.record.messages import encode_readings
from service.record.reading import FIELDS, MAX_EXTRAS
from service.stream.connection import Connection
from service.stream.filling import filling
from service.stream.intake import Accepted, Rejection, parse
from service.stream.partition import HeldStation
from tests.support.kafka import wait_until
from tests.support.stream import assert_promise, history, pieces, produce, samples, send, serve

NEW_YEAR_MS = 1_735_689_600_000  # 2025-01-01
VICTIM = b"synthetic-arid-1"


def parsed_at(value, key=None, timestamp=NEW_YEAR_MS, offset=0):
    record = ConsumerRecord(**dict.fromkeys(ConsumerRecord._fields) | {"key": key, "value": value})
    return parse(record, (timestamp, 0, offset))


def message(**fields):
    return json.dumps({"station": VICTIM.decode(), "date": "2024-06-01"} | fields).encode()


POISON = [
    (VICTIM, b"pan_mm=4", "not_json", "line 1"),
    (VICTIM, message().replace(b"arid", b"\xff\xfe"), "not_json", "unicode"),
    (VICTIM, b"[" * 30_000 + b"]" * 30_000, "not_json", "recursion"),
    (VICTIM, b"", "empty", "no value"),
    (VICTIM, None, "empty", "no value"),
    (None, None, "empty", "no value"),
    (None, b"[]", "invalid", "object"),
    (VICTIM, message(pan_mm=float("nan")), "invalid", "pan_mm: Input should be a finite"),
    (VICTIM, message(x_a=float("inf")), "invalid", "x_a: Input should be a finite"),
    (VICTIM, message(tmax_c=1e13), "invalid", "tmax_c"),
    (VICTIM, message(pan_mm="4.2"), "invalid", "pan_mm"),
    (VICTIM, message(pan_mm=True), "invalid", "pan_mm"),
    (VICTIM, message(pan_days=1.5), "invalid", "pan_days"),
    (VICTIM, message(latitude=91), "invalid", "latitude"),
    (VICTIM, message(pan_nm=4.2), "invalid", "'pan_nm' is not a field"),
    (VICTIM, message(date="9" * 60_000), "invalid", "date"),
    (VICTIM, message(date="0"), "invalid", "date"),
    (VICTIM, message(date=20240601), "invalid", "date"),
    (VICTIM, message(date="2024-02-30"), "invalid", "date"),
    (VICTIM, message(date="1799-12-31"), "invalid", "1800"),
    (None, message(station=14015), "invalid", "station"),
    (None, message(station="Alice Springs "), "invalid", "space at either end"),
    (None, message(station="\0progress"), "invalid", "control characters"),
    (
        VICTIM,
        b'{"station":"synthetic-arid-1","from":"2024-01-01","action":"x"}',
        "invalid",
        "action",
    ),
    (VICTIM, message(date="2999-01"), "future_date", "2999-01"),
    (VICTIM, message(date="2999-01-01"), "future_date", "2999-01-01"),
    (b"someone else", message(pan_mm=4.2), "wrong_key", VICTIM.decode()),
    (b"\xff", message(pan_mm=4.2), "wrong_key", VICTIM.decode()),
    (VICTIM, os.urandom(999_000), "too_large", "999000 bytes"),
    (VICTIM, message(**{f"x_{n}": 1 for n in range(3000)}), "too_many_channels", "at most 32"),
    (VICTIM, message(**{f"x_{n}": 1 for n in range(32)}), "too_many_channels", "at most 32"),
]


@pytest.mark.kafka
def test_poison_lands_on_the_rejected_topic_with_its_bytes_origin_and_reason(site):
    table = history(4)
    before, after = pieces(table, 2)
    send(site, before)
    serve(site)  # since the channels that a station already has count towards its limit
    produce(site, [(key, value) for key, value, *_ in POISON], partition=2)
    produce(site, encode_readings(after))
    worker = site.start("serve")
    handled = len(after) + len(POISON)
    wait_until(lambda: samples(worker, "panfill_messages_total")[0].value == handled, "metrics")

    assert_promise(site, table)
    originals = {each.offset: each for each in site.records("readings") if each.partition == 2}
    rejected = sorted(site.records("rejected"), key=lambda each: int(dict(each.headers)["offset"]))
    for each, (key, value, reason, detail) in zip(rejected, POISON, strict=True):
        headers = {name: text.decode() for name, text in each.headers}
        assert (each.key, each.value, headers["reason"]) == (key, value or b"", reason)
        assert detail in headers["detail"]
        assert (headers["topic"], headers["partition"]) == (site.connection.topic("readings"), "2")
        assert originals[int(headers["offset"])].value == value
    assert sum(each.value for each in samples(worker, "panfill_rejected_total")) == len(POISON)


@pytest.mark.kafka
def test_a_message_too_large_even_to_report_is_cut_short(site):
    table, huge = history(1), b"0" * 20_000_000
    send(site, table)
    produce(site, [(huge[:5000], huge)], **{"compression.type": "zstd", "message.max.bytes": 10**8})
    serve(site)

    (rejected,) = site.records("rejected")
    assert dict(rejected.headers)["size"] == b"20000000"
    assert huge.startswith(rejected.value)
    assert_promise(site, table)


@pytest.mark.parametrize(("date", "accepted"), [("2025-01-03", True), ("2025-01-04", False)])
def test_a_date_may_be_two_days_past_the_timestamp(date, accepted):
    assert isinstance(parsed_at(message(date=date)), Accepted) == accepted


@pytest.mark.parametrize("timestamp", [-1, NEW_YEAR_MS // 1000, NEW_YEAR_MS * 1000])
def test_a_meaningless_timestamp_gives_way_to_the_present(timestamp):
    assert isinstance(parsed_at(message(date="2024-06-01"), timestamp=timestamp), Accepted)
    assert parsed_at(message(date="9999-12-30"), timestamp=timestamp).reason == "future_date"


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
numbers = st.floats(-1e12, 1e12) | st.floats(0, 40) | st.integers(0, 5)
channels = st.integers(0, 2 * MAX_EXTRAS).map(lambda n: {f"x_{n + i}": 1.5 for i in range(12)})
nearly_readings = st.builds(
    lambda date, known, extras, junk: message(date=str(date), **known | extras | junk),
    st.integers(0, 200).map(lambda day: np.datetime64("2024-06-01") + day),
    st.dictionaries(st.sampled_from(FIELDS), numbers, max_size=4),
    st.just({}) | channels,
    st.just({})
    | st.dictionaries(st.sampled_from([*FIELDS, "x_", "x_é", ""]), anything, max_size=1),
)


def run(values, batch):
    """The estimates topic, folded, and the rejected values, taking so many messages at a time."""
    station = HeldStation(VICTIM.decode(), filling(Connection(), Settings()))
    parsed = [parsed_at(value, offset=offset) for offset, value in enumerate(values)]
    rejections = [each for each in parsed if isinstance(each, Rejection)]
    accepted, topic = [each for each in parsed if isinstance(each, Accepted)], {}
    for start in range(0, len(accepted), batch):
        if station.merge(accepted[start : start + batch], rejections):
            topic |= station.publish("revision", today=30_000)
            assert not station.header.dirty
    estimates = {key: Estimate.model_validate_json(value) for key, value in topic.items() if value}
    assert all(estimate.pan_mm >= 0 for estimate in estimates.values())
    return estimates, sorted(rejection.record.value for rejection in rejections)


@settings(max_examples=40)
@given(st.lists(nearly_readings | st.binary(max_size=40), max_size=25))
def test_any_messages_give_the_same_estimates_and_rejections_however_they_are_batched(values):
    assert run(values, 1) == run(values, 25)


@given(st.data(), st.none() | st.binary(max_size=4), st.integers(-1, 2**63))
def test_mangled_bytes_are_a_reading_or_a_rejection_that_can_be_reported(data, key, timestamp):
    value = message(pan_mm=4.2, x_a=None)
    start = data.draw(st.integers(0, len(value)))
    mangled = value[:start] + data.draw(st.binary(max_size=6)) + value[start + 2 :]
    parsed = parsed_at(mangled, key, timestamp)
    if isinstance(parsed, Rejection):
        assert 0 < len(parsed.detail.encode()) < 1000
    else:
        assert parsed.message.station == json.loads(mangled)["station"]
