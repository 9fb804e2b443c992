import logging

from prometheus_client import generate_latest

from service.stream.logs import Line
from service.stream.telemetry import Telemetry


def test_a_worker_is_ready_only_while_it_works_and_unhealthy_once_long_overdue():
    telemetry = Telemetry()
    assert (telemetry.unready(), telemetry.unhealthy()) == ("starting", None)
    telemetry.working(within_s=1000)
    assert (telemetry.unready(), telemetry.unhealthy()) == (None, None)
    telemetry.working(within_s=-1)
    assert (telemetry.unready(), telemetry.unhealthy()) == ("Kafka does not answer", None)
    telemetry.working(within_s=-1000)
    assert telemetry.unhealthy() == "the worker is stuck"


def test_the_series_of_lost_partitions_go(check_metrics):
    telemetry = Telemetry()
    telemetry.statuses = {"Mildura": None}
    telemetry.show_lag({0: 7})
    scrape = generate_latest(telemetry.registry)
    check_metrics(scrape)
    assert b'panfill_consumer_lag{partition="0"} 7.0' in scrape
    assert b"panfill_stations 1.0" in scrape
    telemetry.forget_assignment()
    assert b"partition=" not in generate_latest(telemetry.registry)
    assert telemetry.stations() == []


def test_an_event_is_one_line_whatever_it_quotes():
    event = logging.makeLogRecord({"msg": "a\nb\x1b[2J", "levelname": "INFO"})
    assert Line(as_json=False).format(event).endswith(r"INFO a\nb\x1b[2J")
    assert "\n" not in Line(as_json=True).format(event)
