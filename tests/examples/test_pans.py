"""The three reproductions on pan records, in their quick forms."""

import runpy

import pytest

from service.compare.registry import MODELS


@pytest.fixture
def rows_of(data, pytestconfig, monkeypatch, capsys):
    def run(script):
        monkeypatch.setenv("PANFILL_DATA", str(data))
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
        monkeypatch.setattr("sys.argv", [script, "--quick"])
        runpy.run_path(str(pytestconfig.rootpath / "examples" / script))
        lines = capsys.readouterr().out.splitlines()
        return [line[2:-2].replace("`", "").split(" | ") for line in lines if line[:3] == "| `"]

    return run


def test_both_kinds_of_denfis_beat_the_unpenalised_anfis_on_months(rows_of):
    rmse = {model: float(cell.split()[0]) for model, cell in rows_of("monthly_denfis_anfis.py")}
    assert max(rmse["denfis"], rmse["textbook-denfis"]) < rmse["textbook-anfis"]


def test_the_networks_beat_penman_monteith_with_six_inputs_and_with_three(rows_of):
    rows = rows_of("daily_networks.py")
    networks = [float(row[2]) for row in rows if row[0] in ("lmann", "rbnn", "grnn")]
    [formula] = [float(row[2]) for row in rows if row[0] == "penman-monteith"]
    assert len(networks) == 6
    assert max(networks) < formula


def test_the_league_ranks_every_model(rows_of):
    ranking = [row[0] for row in rows_of("league_table.py")]
    assert set(MODELS) <= set(ranking)
    assert ranking.index("denfis") < ranking.index("persistence")
