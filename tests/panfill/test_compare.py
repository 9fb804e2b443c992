"""`compare` and `fill --compare`, as a user runs them."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from panfill.cli import app
from service.errors import PanfillError
from simulators.synthetic import network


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
