"""`replay`, `serve` and `export` together, as a user runs them."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.stream import address, fill_file, history, serve, wait_until_caught_up

pytestmark = pytest.mark.kafka


def test_real_stations_through_kafka_equal_fill_and_prometheus_has_their_errors(
    site, data, prometheus, tmp_path
):
    records = [data / "australia" / "daily.csv", "--stations", data / "australia" / "stations.csv"]
    worker = site.start("serve")
    server = prometheus({"panfill-worker": [address(worker)]})
    assert "Sent 95,457 readings" in site.run("replay", *records)
    server.wait_for("panfill_messages_total == 95457")
    wait_until_caught_up(site)
    server.wait_for("sum(panfill_consumer_lag) + sum(panfill_dirty_stations) == 0")

    def outputs(command):
        return [f"--{name}={tmp_path / command}-{name}.csv" for name in ("sums", "spells")]

    assert site.export(*outputs("export")) == fill_file(site, *records, *outputs("fill"))
    for name in ("sums", "spells"):
        export, fill = (tmp_path / f"{command}-{name}.csv" for command in ("export", "fill"))
        assert export.read_bytes() == fill.read_bytes()
    assert site.export("--live") == fill_file(site, *records, "--live")

    def scraped(series):
        return {labels["station"]: value for labels, value in server.query(series)}

    days = pd.read_csv(tmp_path / "export.csv")
    expected = {}
    for station, scored in days[days["source"] == "observed"].groupby("station"):
        observed = scored["observed_mm"]
        error = scored["estimate_mm"] - observed
        expected[station] = {
            "rmse_mm": np.sqrt((error**2).mean()),
            "mae_mm": error.abs().mean(),
            "bias_mm": error.mean(),
            "mare_ratio": (error.abs() / observed)[observed > 0].mean(),
            "nash_sutcliffe": 1 - (error**2).mean() / observed.var(ddof=0),
        }
    assert len(expected) > 10
    for name, values in pd.DataFrame(expected).iterrows():
        series = f'panfill_station_{name}{{window="overall"}}'
        assert scraped(series) == pytest.approx(values.to_dict(), abs=1e-5)
    for source, counts in pd.crosstab(days["source"], days["station"]).iterrows():
        assert scraped(f'panfill_station_values{{source="{source}"}}') == counts.to_dict()


def test_replay_paces_a_date_range_and_injects_faults(site, tmp_path):
    table = history(2)[["station", "date", "tmax_c"]].assign(pan_mm=4.0)
    table.to_csv(tmp_path / "records.csv", index=False)
    options = ["--from", "2024-03-01", "--to", "2024-03-10", "--speed", "20"]
    options += ["--fault", "leak=1.5,from=2024-03-06@synthetic-arid-1"]
    site.run("replay", tmp_path / "records.csv", *options)

    sent = [json.loads(r.value) for r in site.records("readings") if r.key == b"synthetic-arid-1"]
    assert [each["date"] for each in sent] == [f"2024-03-{day:02}" for day in range(1, 11)]
    assert [each["pan_mm"] for each in sent] == [4.0] * 5 + [5.5] * 5


def test_replay_can_send_a_synthetic_network_but_not_nothing(site):
    assert "--synthetic" in site.run("replay", fails=True)
    assert "of 2 stations" in site.run("replay", "--synthetic", "2")
    assert all(record.key.startswith(b"synthetic-") for record in site.records("readings"))


def test_export_says_why_there_is_nothing(site, tmp_path):
    export = ("export", "-o", tmp_path / "out.csv")
    assert "check --prefix" in site.run(*export, fails=True)
    serve(site)
    assert "is empty" in site.run(*export, fails=True)
    assert not (tmp_path / "out.csv").exists()


EDITS = """station,from,to,action,field,value,by,reason
synthetic-arid-1,2024-03-01,2024-03-20,reject,,,Ann,"=leak, found on the 20th"
synthetic-arid-1,2024-03-10,2024-03-20,clear,,,Ann,sound after all
synthetic-arid-1,2024-03-01,2024-03-20,reject,,,Ann,"=leak, found on the 20th"
synthetic-arid-1,2024-03-15,,clear,,,Bo,
synthetic-monsoon-1,2024-05-01,,set,tmax_c,31.5,Bo,from the paper sheet
synthetic-monsoon-1,2024-06-01,2024-06-30,adjust,,1.2,Bo,shade
"""


def test_months_donors_and_edits_go_through_kafka_and_come_back_out(site, tmp_path):
    table = history(3)
    months = pd.DataFrame({"date": [f"2023-{month:02}" for month in range(1, 12)], "pan_mm": 5.5})
    months.assign(station="synthetic-arid-1", tmax_c=30.0).to_csv(tmp_path / "m.csv", index=False)
    table.to_csv(tmp_path / "days.csv", index=False)
    (tmp_path / "stations.csv").write_text("station,donors\nsynthetic-arid-1,synthetic-monsoon-1\n")
    (tmp_path / "edits.csv").write_text(EDITS)
    edits = ["--edits", tmp_path / "edits.csv"]
    files = [tmp_path / "days.csv", tmp_path / "m.csv", "--stations", tmp_path / "stations.csv"]

    assert "Sent 6 edits" in site.run("replay", *edits)  # before their stations have come
    assert "of 3 stations and 6 edits" in site.run("replay", *files, *edits)
    serve(site)
    out = {name: tmp_path / f"out-{name}.csv" for name in ("readings", "edits")}
    whole = site.export("--readings", out["readings"], "--edits", out["edits"])
    assert whole == fill_file(site, *files, *edits)
    assert whole == fill_file(site, out["readings"], "--edits", out["edits"])
    assert b"edited" in whole
    assert b"synthetic-arid-1,2023-01-31" in whole
    assert pd.read_csv(out["readings"])["donors"].dropna().unique() == ["synthetic-monsoon-1"]
    assert len(pd.read_csv(out["edits"])) == 6

    span = ["--station", "synthetic-arid-1", "--from", "2024-03-10", "--to", "2024-04-02"]
    header, *lines = whole.splitlines()
    wanted = [
        row
        for row in lines
        if b"synthetic-arid-1,2024-03-10" <= row < b"synthetic-arid-1,2024-04-03"
    ]
    assert site.export(*span, "--sums", tmp_path / "sums.csv").splitlines() == [header, *wanted]
    sums = pd.read_csv(tmp_path / "sums.csv").query("period == 'month'")
    assert sums[["start", "days"]].to_numpy().tolist() == [["2024-03-01", 31], ["2024-04-01", 30]]
    refusal = site.run("export", "--station", "Mildura", "-o", tmp_path / "no.csv", fails=True)
    assert "no station Mildura" in refusal


def test_replay_stops_at_a_record_that_may_be_of_totals_or_a_bad_edit_and_sends_nothing(site):
    dates = pd.date_range("2020-01-01", periods=200, freq="2D")
    pan_mm = (6 + 2 * np.cos(np.arange(200) / 29) + np.sin(np.arange(200))).round(1)
    pd.DataFrame({"date": dates, "pan_mm": pan_mm}).to_csv(
        path := site.folder / "A.csv", index=False
    )
    (edits := site.folder / "edits.csv").write_text("station,from,action\nA,2020-01-01,remove\n")

    assert "--pan-days" in site.run("replay", path, fails=True)
    assert "line 2" in site.run("replay", path, "--pan-days", "1", "--edits", edits, fails=True)
    assert "Sent 200 readings" in site.run("replay", path, "--pan-days", "since-last")
    assert len(site.records("readings")) == 200
