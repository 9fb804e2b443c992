"""`panfill watch`, as its users run it."""

import json
import signal
import sqlite3
import urllib.request
from contextlib import closing
from datetime import date, timedelta

import pandas as pd
import pytest
from typer.testing import CliRunner

from panfill.cli import app
from simulators.faults import inject, parse_fault
from simulators.synthetic import LAST_DATE, network
from tests.support.folder import HEADER, rows
from tests.support.kafka import PANFILL, Process, wait_until
from tests.support.prometheus import RULE_FILES

LEAKING, SILENT = "synthetic-arid-1", "synthetic-monsoon-1"
YESTERDAY = date.today() - timedelta(days=1)


class Watching(Process):
    def __init__(self, folder, *options):
        super().__init__([PANFILL, "watch", folder, "--port=0", *options], folder.parent / "log")
        self.url, self.token = self.wait_for_log(r"(http://\S+)/\?token=(\w+)").groups()

    def __exit__(self, *_):
        self.stop()

    def get(self, path):
        with urllib.request.urlopen(self.url + path) as response:
            return response.read().decode()

    def notices(self):
        return " ".join(each["text"] for each in json.loads(self.get("/page/status"))["notices"])

    def edit(self, **edit):
        body = json.dumps({"edit": edit, "by": "Zoë", "reason": "a new bird guard"}).encode()
        headers = {"X-Panfill-Token": self.token}
        urllib.request.urlopen(urllib.request.Request(f"{self.url}/page/edit", body, headers))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "records").mkdir()
    return tmp_path / "records"


def save(table, folder):
    for name, own in table.groupby("station", observed=True):
        own.to_csv(folder / f"{name}.csv", index=False)


def holds(path, content):
    return path.exists() and path.read_bytes() == content


def test_the_outputs_equal_fills_through_changes_a_bad_file_and_a_kill(folder, tmp_path):
    def wait_for_the_same_as_fill():
        options = ["-o", str(tmp_path / "days.csv"), "--sums", str(tmp_path / "sums.csv")]
        assert CliRunner().invoke(app, ["fill", str(folder), *options]).exit_code == 0
        for name in ("days.csv", "sums.csv"):
            wait_until(lambda n=name: holds(folder / n, (tmp_path / n).read_bytes()), name)

    def stored_days():
        with closing(sqlite3.connect(tmp_path / "pans.db")) as database:
            return database.execute("SELECT count(*) FROM panfill_days").fetchone()[0]

    table = network(3, 1)
    save(table[table["date"] < LAST_DATE], folder)
    options = ["-o", folder / "days.csv", "--sums", folder / "sums.csv"]
    options += ["--report", folder / "report.html", "--database", f"sqlite:///{tmp_path}/pans.db"]
    with Watching(folder, *options) as watch:
        wait_for_the_same_as_fill()
        good = (folder / f"{SILENT}.csv").read_bytes()
        (folder / f"{SILENT}.csv").write_bytes(good[: good.index(b",", len(good) // 2)])
        save(table[table["station"] == LEAKING], folder)
        wait_until(lambda: "half-written" in watch.notices(), "the notice")
        wait_until(lambda: "2024-12-31" in watch.get(f"/api/days?station={LEAKING}"), "the row")
        assert "2024-12-30" in watch.get(f"/api/days?station={SILENT}")
        assert f'panfill_file_unreadable{{file="{SILENT}.csv"}} 1' in watch.get("/metrics")
        assert f"Updated 1 station: {LEAKING}" in watch.wait_for_log("Updated 1 .*")[0]
        wait_until(
            lambda: "database" not in watch.notices() and stored_days() == 3 * 365 + 1, "rows"
        )
        wait_until((folder / "report.html").exists, "the report")
        (folder / f"{SILENT}.csv").unlink()
    (folder / "edits.csv").write_text(f"station,from,action\n{LEAKING},2024-06-03,reject\n")
    with Watching(folder, *options) as watch:
        wait_for_the_same_as_fill()
        assert watch.stop(signal.SIGTERM) == 0
    assert "Traceback" not in watch.log
    assert [path.name for path in folder.iterdir() if path.name.startswith(".")] == []


@pytest.mark.prometheus
def test_a_silent_station_is_filled_yet_alerted_and_an_accepted_shift_clears(
    folder, tmp_path, prometheus, check_metrics
):
    faults = [f"leak=4,from=2024-11-20@{LEAKING}", f"outage,from=2024-12-21@{SILENT}"]
    table = inject(network(2, 4), map(parse_fault, faults))
    table["date"] += pd.Timestamp(YESTERDAY) - LAST_DATE
    table["latitude"] = float("nan")  # the seasons have moved with the dates
    save(table, folder)
    with Watching(folder, "-o", tmp_path / "out.csv", "--compare=linear") as watch:
        server = prometheus({"panfill-watch": [watch.url.removeprefix("http://")]}, RULE_FILES)
        leak = f'ALERTS{{alertname=~"PanDrifting|PanStillShifted",station="{LEAKING}"}}'
        server.wait_for(leak)
        server.wait_for(f'ALERTS{{alertname="StationSilent",station="{SILENT}"}}')
        server.wait_for('panfill_comparator_rmse_mm{model="linear"}')
        server.wait_for("panfill_failed_outputs == 0")
        check_metrics(watch.get("/metrics").encode())

        span = {"from": str(YESTERDAY - timedelta(days=90)), "to": str(YESTERDAY)}
        watch.edit(station=LEAKING, action="accept", **span)
        server.wait_for(f'absent({leak}) and on () absent(ALERTS{{alertname="WorkerDown"}})')
        assert server.query(f'panfill_station_drift{{station="{LEAKING}"}} == 0')
        assert "Zoë" in (folder / "edits.csv").read_text("utf-8")
        wait_until((tmp_path / "out.csv").exists, "the output")
    days = pd.read_csv(tmp_path / "out.csv").query("station == @SILENT")
    assert days["date"].iloc[-1] == str(YESTERDAY)
    assert days["flags"].str.contains("silent").sum() == 11


@pytest.mark.parametrize("name", ["a.csv", "edits.csv"])
def test_an_output_cannot_take_the_place_of_an_input(folder, name):
    (folder / "a.csv").write_text(HEADER + rows("a", 4))
    result = CliRunner().invoke(app, ["watch", str(folder), "-o", str(folder / name)])
    assert "an input" in str(result.exception)
