"""What a worker publishes for a station that is silent, corrected, dirty or broken."""

import dataclasses
import json

import pandas as pd
import pytest

from service.model.settings import Settings
from service.record.estimate import Flag
from service.record.reading import date_of, day_of
from service.record.record import Record
from service.record.tables import records_of
from service.stream import partition, processing
from service.stream.filling import Filler, filling
from service.stream.stored import read_stored
from tests.support.kafka import wait_until
from tests.support.stream import (
    assert_promise,
    counted,
    history,
    live_series,
    produce,
    published,
    reading,
    running,
    send,
    serve,
    wait_until_caught_up,
)

pytestmark = pytest.mark.kafka

ARID = "synthetic-arid-1"


def withdrawal(date):
    return reading(ARID, date=date, correction=True, pan_mm=None)


def pans(*dates):
    return [reading(ARID, date=date, pan_mm=4.0) for date in dates]


def dates_published(site):
    return published(site)["date"].dt.strftime("%F").tolist()


def test_a_silent_station_is_filled_to_yesterday_for_ninety_days(site, monkeypatch):
    table = history(1)
    last = day_of(table["date"].max().date())

    def assert_filled_through(day):
        expected = live_series(records_of(table), through=date_of(day))
        assert (expected["flags"] & Flag.SILENT > 0).sum() == day - last
        wait_until(lambda: published(site).equals(expected), "the silent days")

    send(site, table, partitions=1)
    monkeypatch.setattr(processing, "today", lambda: last + 10)
    with running(site):
        wait_until_caught_up(site)
        assert_filled_through(last + 9)
        monkeypatch.setattr(processing, "today", lambda: last + 90)  # midnight, with no message
        assert_filled_through(last + 89)

    monkeypatch.setattr(processing, "today", lambda: last + 200)
    late = table.iloc[[-1]].assign(date=table["date"].min() - pd.Timedelta(days=1))
    send(site, late)
    table = pd.concat([late, table])
    serve(site)
    assert_filled_through(last + 89)  # revised, but neither extended nor retracted


def test_export_leaves_silent_days_out_unless_told_how_far_to_fill(site):
    today = processing.today()
    produce_days = [str(date_of(today - ago)) for ago in (6, 5)]
    send(site)
    produce(site, pans(*produce_days))
    serve(site)
    assert dates_published(site)[-1] >= str(date_of(today - 1))
    assert site.export("--live").count(b"\n") == 1 + 2
    assert site.export("--through", str(date_of(today - 2))).count(b"silent") == 3


def test_a_day_that_ceases_to_exist_gets_a_tombstone(site):
    send(site, partitions=1)
    produce(site, pans("2020-01-01", "2020-01-02", "2020-01-05"))
    with running(site):
        wait_until_caught_up(site)
        produce(site, [withdrawal("2020-01-05")])
        wait_until_caught_up(site)
    tombstones = [record.key for record in site.records("estimates") if record.value is None]
    assert tombstones == [f"{ARID}/2020-01-0{day}".encode() for day in (3, 4, 5)]
    assert dates_published(site) == ["2020-01-01", "2020-01-02"]


def test_a_station_left_dirty_is_put_right_by_the_next_worker(site, monkeypatch):
    send(site, partitions=1)
    produce(site, pans("2019-01-01", "2019-01-02", "2020-01-01", "2020-01-02"))
    serve(site)
    with monkeypatch.context() as patient:
        patient.setattr(partition, "_QUIET_S", 3600)
        patient.setattr(partition, "_LONGEST_WAIT_S", 3600)
        produce(site, [withdrawal("2019-01-01"), withdrawal("2019-01-02")])
        with running(site) as worker:
            wait_until(lambda: counted(worker, "messages") == 2, "the withdrawals")
            assert worker.telemetry.registry.get_sample_value("panfill_dirty_stations") == 1
    assert len(dates_published(site)) == 367
    assert "have yet to publish" in site.run("export", "--live", "-o", site.folder / "out.csv")

    serve(site)
    assert dates_published(site) == ["2020-01-01", "2020-01-02"]


def test_replaying_a_history_does_not_undo_its_correction(site):
    table = history(1)
    day = table.dropna(subset="pan_mm").iloc[20]
    send(site, table, partitions=1)
    produce(site, [reading(ARID, date=f"{day['date']:%F}", pan_mm=7.7)])
    send(site, table)
    serve(site)
    row = published(site).set_index("date").loc[day["date"]]
    assert (row["observed_mm"], row["replaced_mm"]) == (7.7, day["pan_mm"])
    assert row["flags"] & Flag.CORRECTED


class Fragile(Filler):
    def update(self, record, through):
        if self._name == ARID:
            raise ZeroDivisionError("a fault in the model")
        return super().update(record, through)


def test_a_model_that_fails_stops_no_other_station_and_loses_no_reading(site, caplog):
    table, job = history(3), filling(site.connection, Settings())
    send(site, table, partitions=1)
    broken = dataclasses.replace(job, start=lambda name, _: Fragile(name, job.settings))
    for _ in range(2):
        assert serve(site, broken).failed == [ARID]
    assert "a fault in the model" in caplog.text
    assert set(published(site)["station"]) == set(table["station"]) - {ARID}
    assert read_stored(site.connection).records == records_of(table)

    assert serve(site).failed == []
    assert_promise(site, table)


def test_a_message_that_cannot_be_merged_is_rejected_alone(site, monkeypatch):
    add = Record.add

    def add_or_fail(record, arrivals, before_upgrade=False):
        if any(message.pan_mm == 666 for message, _ in arrivals):
            raise ZeroDivisionError("a fault in the merging")
        return add(record, arrivals, before_upgrade)

    table = history(2)
    send(site, table.iloc[:100], partitions=1)
    produce(site, [reading(ARID, date="2020-01-01", pan_mm=666)])
    send(site, table.iloc[100:])
    with monkeypatch.context() as faulty:
        faulty.setattr(Record, "add", add_or_fail)
        serve(site)
    (rejected,) = site.records("rejected")
    assert (json.loads(rejected.value)["pan_mm"], dict(rejected.headers)["reason"]) == (
        666,
        b"failed",
    )
    assert_promise(site, table)


def test_long_totals_on_dates_that_alternate_between_two_years_harm_nothing(site):
    dates = [pd.Timestamp(2019 + n % 2, 1, 1) + pd.Timedelta(days=n) for n in range(33)]
    table = pd.DataFrame({"station": "A", "date": dates, "pan_mm": 200.0, "pan_days": 60.0})
    send(site, table, partitions=1)
    assert serve(site).failed == []
    assert_promise(site, table)
