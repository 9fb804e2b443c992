import gzip

import pytest

from service.record.tables import join_estimates
from service.web.board import Board
from service.web.metrics.server import metrics_app
from service.web.review import TOKEN_HEADER, Review
from service.web.server import dashboard_app
from tests.support.browser import AWKWARD_NAMES, on, sound_days, station, suspect
from tests.support.records import estimates_csv

DAYS = sound_days(100)
suspect(on(DAYS, "2024-11-02"), 99)
SAVED = []
REVIEW = Review(SAVED.extend)
REJECT = {"station": "a", "from": "2024-11-02", "action": "reject"}


def client_of(label="test", **options):
    board = Board(replay=True)
    for name in ["a", *AWKWARD_NAMES]:
        board.put(station(name, DAYS))
    return dashboard_app(board, metrics_app(), label=label, **options).test_client()


@pytest.fixture(scope="module")
def client():
    return client_of(host_names=["Pans.example"], review=REVIEW)


def submit(client, token=REVIEW.token, by="Ana", reason="spilt", **edit):
    SAVED.clear()
    fields = {"edit": REJECT | edit, "by": by, "reason": reason}
    return client.post("/page/edit", json=fields, headers={TOKEN_HEADER: token})


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_stations_days_are_the_rows_that_fill_writes(client, name):
    answer = client.get("/api/days", query_string={"station": name})
    assert (answer.mimetype, answer.data) == (
        "text/csv",
        estimates_csv(join_estimates({name: DAYS})),
    )


def test_days_sums_and_stations_come_as_json_for_a_span(client):
    days = client.get("/api/days?station=a&from=2024-11-01&to=2024-11-02&format=json").json
    assert [(day["date"], day["source"], day["flags"], day["replaced_mm"]) for day in days] == [
        ("2024-11-01", "observed", [], None),
        ("2024-11-02", "estimated", ["suspect"], None),
    ]
    sums = client.get("/api/sums?station=a&from=2024-11-30&period=month&format=json").json
    assert [(row["start"], row["pan_mm"]) for row in sums] == [
        ("2024-11-01", 150.5),
        ("2024-12-01", 155),
    ]
    assert client.get("/api/days?station=a&to=2000-01-01&format=json").json == []
    assert client.get("/api/stations").text.splitlines()[-1].endswith(",2024-09-23,2024-12-31,,,1")


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("days", 400, "name a station"),
        ("days?station=<i>", 404, "no station is called '<i>'"),
        ("days?station=a&from=2024-02-30", 400, "from is a date"),
        ("days?station=a&from=2024-02-02&to=2024-02-01", 400, "is before from"),
        ("days?station=a&start=2024-02-02", 400, "'start' is not a parameter"),
        ("days?station=a&format=xml", 400, "csv, json"),
        ("sums?station=a&period=week", 400, "month, water_year, calendar_year"),
    ],
)
def test_a_bad_request_is_told_why_in_plain_text(client, query, status, words):
    answer = client.get(f"/api/{query}")
    assert (answer.status_code, answer.mimetype) == (status, "text/plain")
    assert words in answer.text


def test_an_edit_is_stored_signed_and_timed(client):
    assert submit(client).json == {"n_edits": 1}
    (first,) = SAVED
    assert (first.action, first.by, first.reason) == ("reject", "Ana", "spilt")
    submit(client)
    assert SAVED[0].at > first.at  # or Kafka would take it for a resend


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ({"token": ""}, 403, "token"),
        ({"token": "é" * 48}, 403, "token"),
        ({"by": " "}, 400, "by: "),
        ({"reason": "x" * 3000}, 400, "reason: "),
        ({"reason": "x" * 100_000}, 413, "limit"),
        ({"to": "2024-01-01"}, 400, "is before from"),
        ({"from": "2042-01-01", "to": None}, 400, "outside the record"),
        ({"action": "set"}, 400, "set needs a value"),
        ({"station": "nobody"}, 404, "no station"),
    ],
)
def test_a_bad_edit_is_refused_and_nothing_is_stored(client, fault, status, words):
    answer = submit(client, **fault)
    assert (answer.status_code, SAVED) == (status, [])
    assert words in answer.text


def test_a_page_with_nowhere_to_store_edits_takes_none():
    client = client_of(label="<i>$version")
    assert (submit(client).status_code, SAVED) == (404, [])
    assert "&lt;i&gt;$version" in client.get("/").text


def test_views_are_compressed_for_clients_that_ask(client):
    for path in ("/page/network", "/metrics"):
        packed = client.get(path, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed.data)[:20] == client.get(path).data[:20]


def test_it_can_be_monitored_but_not_framed(client):
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert client.get("/").headers["X-Frame-Options"] == "DENY"


@pytest.mark.parametrize("path", ["/", "/api/stations", "/metrics"])
def test_it_answers_only_to_addresses_localhost_and_the_names_it_was_given(client, path):
    for host in ("localhost:8050", "[::1]:8050", "192.0.2.7", "pans.example:443"):
        assert client.get(path, headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example"):
        answer = client.get(path, headers={"Host": host})
        assert (answer.status_code, "--allow-host" in answer.text) == (421, True)
