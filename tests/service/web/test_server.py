import gzip

import pytest

from service.web.board import Board
from service.web.metrics.server import metrics_app
from service.web.server import dashboard_app
from tests.support.browser import AWKWARD_NAMES, sound_days


def client(host="127.0.0.1", label="test"):
    board = Board()
    for name in AWKWARD_NAMES:
        board.add_estimates(name, sound_days(3))
    return dashboard_app(board, metrics_app(), label=label, host=host).test_client()


@pytest.fixture(scope="module")
def local():
    return client()


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_can_be_asked_for(local, name):
    assert local.get("/api/station", query_string={"name": name}).json["name"] == name


def test_an_unknown_station_is_answered_in_plain_text(local):
    response = local.get("/api/csv?name=<i>")
    assert (response.status_code, response.mimetype) == (404, "text/plain")
    assert local.get("/api/station").status_code == 400


def test_nothing_can_be_written(local):
    for method in ("POST", "PUT", "DELETE"):
        assert local.open("/api/network", method=method).status_code == 405


def test_views_are_compressed_for_clients_that_ask(local):
    packed = local.get("/api/network", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == local.get("/api/network").data


@pytest.mark.parametrize("path", ["/metrics", "/healthz", "/readyz"])
def test_it_can_be_monitored(local, path):
    assert local.get(path).status_code == 200


def test_on_loopback_it_answers_only_to_loopback_names(local):
    for name, status in [("localhost:8050", 200), ("[::1]:8050", 200), ("pans.example", 421)]:
        assert local.get("/api/network", headers={"Host": name}).status_code == status
    assert client("0.0.0.0").get("/", headers={"Host": "pans.example"}).status_code == 200


def test_the_label_stays_text():
    assert "&lt;i&gt;$version" in client(label="<i>$version").get("/").text
