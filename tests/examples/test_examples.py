"""The papers' experiments in their quick forms. Each claim has a rival that could win."""

import pytest

from examples import (
    bupa_input_selection,
    daily_networks,
    league_table,
    monthly_denfis_anfis,
    no2_crow_learning,
)

pytestmark = pytest.mark.usefixtures("data")


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def figures(table, column, by="Model"):
    return table.set_index(by)[column].astype(float)


def test_on_months_both_kinds_of_denfis_beat_the_penalised_anfis_by_a_tenth():
    rmse_mm = figures(monthly_denfis_anfis.table(quick=True), "Mean")
    assert rmse_mm[["library-denfis", "textbook-denfis"]].max() < 0.9 * rmse_mm["anfis"]
    assert rmse_mm["anfis"] < 1.15 * rmse_mm["linear"]  # or beating it would show nothing


def test_the_networks_beat_a_fitted_penman_monteith_and_two_of_them_a_line():
    rmse_mm = figures(daily_networks.table(quick=True).query("Inputs == 'six'"), "RMSE")
    assert rmse_mm[["lmann", "rbnn", "grnn"]].max() < rmse_mm["penman-monteith-fitted"]
    assert rmse_mm[["lmann", "rbnn"]].max() < rmse_mm["linear"]


def test_the_stations_model_heads_the_league():
    league = league_table.table(quick=True)
    assert league["Model"].iloc[0] == "denfis"
    assert {"library-denfis", "anfis", "mars", "m5", "som", "ls-svr"} < set(league["Model"])


def test_on_bupa_the_search_picks_inputs_that_fit_better_than_the_reports():
    table = bupa_input_selection.table(quick=True)
    assert table["Inputs"][0] == "1, 3, 5"
    rmse = figures(table, "Training RMSE", by="Chosen by")
    assert rmse["One-epoch ANFIS search"] < rmse["The report's ANFIS search"]


def test_on_no2_crow_learning_beats_a_tuned_network_and_a_line():
    mse = figures(no2_crow_learning.table(quick=True), "Mean test MSE")
    assert mse["ANFIS, crow learning"] < mse[["RBF network, tuned", "Linear regression"]].min()
