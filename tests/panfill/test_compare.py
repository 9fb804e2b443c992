"""`compare`, `fill --compare` and `serve --compare`, as a user runs them."""

import json
import signal

import pandas as pd
import pytest
from typer.testing import CliRunner

from panfill.cli import app
from service.compare.lineup import Lineup
from service.compare.live import compare_records
from service.compare.messages import parse_score
from service.compare.scores import error_table
from service.errors import PanfillError
from service.model.settings import Settings
from service.record.tables import records_of
from service.stream import clients
from simulators.synthetic import network
from tests.support.kafka import wait_until
from tests.support.stream import history, pieces, samples, send


@pytest.fixture
def panfill(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


@pytest.fixture
def record(tmp_path):
    network(1, 3).to_csv(tmp_path / "record.csv", index=False)
    return tmp_path / "record.csv"


def test_with_no_options_it_runs_the_papers_protocol_on_monthly_records(panfill, data, tmp_path):
    output = panfill("compare", data / "turkey" / "monthly.csv", "--json", tmp_path / "out.json")
    results = pd.DataFrame(json.loads((tmp_path / "out.json").read_text(encoding="utf-8")))
    papers = results[results["model"].isin(["library-denfis", "anfis"])]
    assert papers.groupby("model")["n"].sum().to_dict() == {"anfis": 701, "library-denfis": 701}
    assert results["rmse"].between(0.4, 1.5).all()
    assert all(len(folds) == 3 for folds in results["fold_rmse"])
    for row in results.itertuples():
        assert f"{row.rmse:.3f}" in output
    assert output.count("has the lowest") == 3 + 1
    assert "MARE leaves out readings of zero" in output
    assert "penman-monteith-fitted at Denizli, Fethiye, Marmaris: left out" in output


def test_a_daily_record_can_be_averaged_to_months_and_reported(panfill, record, tmp_path):
    options = ["--models", "linear", "--inputs", "tmean_c", "--protocol", "prequential"]
    output = panfill("compare", record, "--monthly", *options, "--report", tmp_path / "out.html")
    assert "months from 2022-01 to 2024-" in output
    assert "inputs: tmean_c." in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_readings_that_an_edit_rejects_are_not_studied(panfill, record, tmp_path):
    edits = tmp_path / "edits.csv"
    row = "synthetic-arid-1,2022-01-01,2022-12-31,reject,,,Ada,the pan leaked"
    edits.write_text(f"station,from,to,action,field,value,by,reason\n{row}\n", encoding="utf-8")
    assert "days from 2023-01-0" in panfill(
        "compare", record, "--models", "hamon", "--edits", edits
    )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--models", "anfiss"], "no model is called 'anfiss'"),
        (["--inputs", "tmax_c,pan_mm"], "no input is called 'pan_mm'"),
        (["--from", "2024-12-20"], "no station has the 24"),
        (["--json", "record.csv"], "is an input"),
    ],
)
def test_bad_requests_are_refused(panfill, record, monkeypatch, options, complaint):
    monkeypatch.chdir(record.parent)
    with pytest.raises(PanfillError, match=complaint):
        panfill("compare", record, *options)


def test_comparators_do_not_change_a_fill(panfill, record, tmp_path):
    panfill("fill", record, "-o", tmp_path / "plain.csv")
    output = panfill("fill", record, "-o", tmp_path / "compared.csv", "--compare", "linear,hamon")
    assert (tmp_path / "plain.csv").read_bytes() == (tmp_path / "compared.csv").read_bytes()
    assert all(model in output for model in ("denfis", "linear", "hamon"))


def published(site):
    """The latest score under each key of the scores topic, by station and day."""
    latest = {record.key: record.value for record in site.records("scores")}
    scores = [parse_score(value) for value in latest.values() if value]
    return {(station, score.day): score for station, score in scores}


def compared(table, lineup):
    """What `fill --compare` finds: the scores by station and day, and each model's RMSE."""
    stations = compare_records(records_of(table), lineup, Settings())
    scores = {(name, s.day): s for name, scored in stations.items() for s in scored.scores()}
    return scores, error_table(stations).set_index(["station", "model"])["rmse_mm"].to_dict()


@pytest.mark.kafka
def test_a_worker_killed_and_restarted_publishes_and_exports_what_fill_finds(site, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    names, table = "lmann,penman-monteith-fitted,river:rules.AMRules", history(3, 0.6)
    serve = ["serve", "--compare", names, "--refit-every", "20", "--session-timeout", "6"]
    expected, errors = compared(table, Lineup.parse(names, 20))
    first, second = pieces(table, 2)

    send(site, first)
    worker = site.start(*serve)
    wait_until(lambda: samples(worker, "panfill_comparator_"), "the first commit")
    send(site, second)
    worker.stop()

    worker = site.start(*serve)

    def exported():
        found = samples(worker, "panfill_comparator_rmse_mm")
        return {(each.labels["station"], each.labels["model"]): each.value for each in found}

    wait_until(lambda: exported() == pytest.approx(errors), "the errors that fill finds")
    assert worker.stop(signal.SIGTERM) == 0
    assert published(site) == expected
    with clients.admin(site.connection) as admin:
        assert site.connection.topic("estimates") not in admin.list_topics()


@pytest.mark.kafka
def test_a_comparator_slower_than_the_session_timeout_keeps_its_partitions(site):
    # Some 25 refits of each model, which take many seconds, come in the one batch.
    table = history(1, 0.5)
    send(site, table)
    options = ["--refit-every", "5", "--session-timeout", "3", "--until-idle"]
    log = site.run("serve", "--compare", "anfis,anfis-crow", *options)
    assert log.count("Holding partitions") == 1
    assert len(published(site)) > 100
