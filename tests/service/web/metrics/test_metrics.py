"""The stations' series, and the server that offers them."""

import gzip
import math
import socket
import urllib.error
import urllib.request

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import CollectorRegistry, Counter
from prometheus_client.parser import text_string_to_metric_families

from service.station.status import Errors, Status
from service.web.metrics.server import ListenError, exposition, listening, metrics_app
from service.web.metrics.stations import METRICS, PREFIX, station_metrics

LEAKING = Status(
    last_day=20088,  # 2024-12-31
    last_pan_day=20086,
    recent=Errors(55, 1.25, 0.9, -0.4, 0.21, 0.62, 0.8),
    overall=Errors(2000, 1.0, 0.7, 0.01, 0.15, 0.88, 0.9),
    days_by_source=(2000, 30, 150, 11, 0, 7, 5),
    suspect_readings=3,
    rules=41,
    calibrated=True,
    drift=1,
    shift_pct=18.0,
    shift_start_day=20000,
    alarms=2,
)
UNSCORED = Errors(0, *[math.nan] * 6)
NEW = LEAKING._replace(
    recent=UNSCORED, overall=UNSCORED, last_pan_day=math.nan, shift_pct=math.nan, calibrated=False
)
AWKWARD_NAMES = [
    "<script>alert(1)</script>",
    'a"b/c',
    'x"} 1\nup{a="',
    "back\\n",
    "Çeşme",
    "014015",
]


def samples(scrape):
    families = text_string_to_metric_families(scrape.decode())
    return [sample for family in families for sample in family.samples]


def values(status):
    return {
        (sample.name.removeprefix(PREFIX), *list(sample.labels.values())[1:]): sample.value
        for sample in samples(station_metrics([("Mildura", status)]))
    }


def get(url, **request):
    try:
        response = urllib.request.urlopen(urllib.request.Request(url, **request))
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read()


def test_every_figure_of_a_status_has_its_series():
    windows = {
        "rmse_mm": (1.25, 1.0),
        "mae_mm": (0.9, 0.7),
        "bias_mm": (-0.4, 0.01),
        "mare_ratio": (0.21, 0.15),
        "nash_sutcliffe": (0.62, 0.88),
        "coverage_ratio": (0.8, 0.9),
        "scored_readings": (55, 2000),
    }
    assert values(LEAKING) == {
        **{(name, "recent"): recent for name, (recent, _) in windows.items()},
        **{(name, "overall"): overall for name, (_, overall) in windows.items()},
        ("values", "observed"): 2000,
        ("values", "split"): 30,
        ("values", "estimated"): 150,
        ("values", "seasonal"): 11,
        ("values", "extrapolated"): 0,
        ("values", "neighbours"): 7,
        ("values", "edited"): 5,
        ("suspect_readings",): 3,
        ("rules",): 41,
        ("calibrated",): 1,
        ("drift",): 1,
        ("alarms_total",): 2,
        ("shift_ratio",): 0.18,
        ("shift_start_timestamp_seconds",): 1_728_000_000,
        ("last_reading_timestamp_seconds",): 1_735_603_200,
        ("last_pan_timestamp_seconds",): 1_735_430_400,
    }


def test_a_figure_that_is_not_known_has_no_series():
    found = values(NEW)
    assert found["scored_readings", "recent"] == found["calibrated",] == 0
    assert not {("rmse_mm", "recent"), ("shift_ratio",), ("last_pan_timestamp_seconds",)} & set(
        found
    )


@given(st.text(min_size=1))
def test_any_name_stays_one_label(name):
    found = samples(station_metrics([(name, LEAKING)]))
    assert len(found) == sum(len(metric.series) for metric in METRICS)
    assert {sample.labels["station"] for sample in found} == {name}


@pytest.mark.prometheus
@pytest.mark.parametrize("names", [[], AWKWARD_NAMES])
def test_promtool_finds_no_fault(check_metrics, names):
    check_metrics(exposition([(name, LEAKING) for name in names]))


@pytest.mark.prometheus
def test_prometheus_reads_awkward_names_back(prometheus):
    app = metrics_app(statuses=lambda: [(name, LEAKING) for name in AWKWARD_NAMES])
    with listening(app, "127.0.0.1", 0) as url:
        server = prometheus({"worker": [url.removeprefix("http://")]})
        found = server.wait_for("panfill_station_rules")
    assert {labels["station"]: value for labels, value in found} == dict.fromkeys(AWKWARD_NAMES, 41)


def test_a_scrape_follows_the_stations_and_includes_the_registry():
    registry, stations = CollectorRegistry(), {"Mildura": LEAKING}
    Counter("panfill_messages", "Messages.", registry=registry).inc(7)
    with listening(metrics_app(statuses=stations.items, registry=registry), "127.0.0.1", 0) as url:
        before = gzip.decompress(get(f"{url}/metrics", headers={"Accept-Encoding": "gzip"})[1])
        stations.clear()
        _, after = get(f"{url}/metrics")
    assert b"Mildura" in before
    assert b"Mildura" not in after
    assert b"panfill_messages_total 7" in after


@pytest.mark.parametrize(
    ("unhealthy", "unready", "healthz", "readyz"),
    [
        (None, None, (200, b"ok\n"), (200, b"ok\n")),
        (None, "restoring", (200, b"ok\n"), (503, b"restoring\n")),
        ("stalled", None, (503, b"stalled\n"), (503, b"stalled\n")),
    ],
)
def test_probes_say_what_is_wrong(unhealthy, unready, healthz, readyz):
    app = metrics_app(unhealthy=lambda: unhealthy, unready=lambda: unready)
    with listening(app, "127.0.0.1", 0) as url:
        assert (get(f"{url}/healthz"), get(f"{url}/readyz")) == (healthz, readyz)


def test_other_requests_are_refused():
    with listening(metrics_app(), "127.0.0.1", 0) as url:
        assert get(f"{url}/")[0] == 404
        assert get(f"{url}/metrics", method="DELETE")[0] == 405


def test_a_client_that_says_nothing_is_dropped_quietly(monkeypatch, capfd):
    monkeypatch.setattr("service.web.metrics.server._Handler.timeout", 0.05)
    with listening(metrics_app(), "127.0.0.1", 0) as url:
        port = int(url.rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)) as client:
            assert client.recv(1) == b""
    assert capfd.readouterr().err == ""


def test_a_port_in_use_is_named():
    with listening(metrics_app(), "127.0.0.1", 0) as url:
        port = int(url.rpartition(":")[2])
        with pytest.raises(ListenError, match=f"port {port}: .*--port"):
            listening(metrics_app(), "127.0.0.1", port).__enter__()
