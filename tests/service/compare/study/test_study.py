"""The protocols, and what a study makes of their results."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

from evolving.evaluation import scores
from service.compare.lineup import Lineup
from service.compare.live import compare_table
from service.compare.registry import MODELS, Model
from service.compare.study import tables
from service.compare.study.design import Design, Protocol
from service.compare.study.protocols import run_model, splits
from service.compare.study.sample import daily_samples
from service.compare.study.study import league, run_study
from service.errors import PanfillError
from service.model.settings import Settings
from simulators.synthetic import network


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="module")
def readings():
    return network(2, 1)


@pytest.fixture(scope="module")
def samples(readings):
    return list(daily_samples(readings))


@pytest.mark.parametrize("protocol", [Protocol.FOLDS, Protocol.SPLIT])
@pytest.mark.parametrize("name", ["denfis", "grnn", "penman-fitted", "climatology"])
def test_test_readings_change_neither_the_settings_nor_the_estimates(samples, protocol, name):
    sample, design = samples[0], Design(protocol=protocol)
    _, test = splits(sample, protocol)[0]
    spoiled = sample.table.copy()
    spoiled.loc[spoiled.index[test], "pan_mm"] = 20 - sample.pan_mm[test]
    honest, other = (run_model(s, name, design) for s in (sample, replace(sample, table=spoiled)))
    assert np.isfinite(honest.estimates_mm[test]).all()
    np.testing.assert_array_equal(other.estimates_mm[test], honest.estimates_mm[test])
    assert other.chosen[0] == honest.chosen[0]


def test_the_setting_that_validates_best_is_chosen_and_a_diverging_one_never(samples, monkeypatch):
    mean = round(samples[0].pan_mm.mean())
    constant = Model(
        lambda level: DummyRegressor(strategy="constant", constant=level),
        choices={"level": (1e6, mean + 9, mean, mean - 9)},
    )
    monkeypatch.setitem(MODELS, "constant", constant)
    assert run_model(samples[0], "constant", Design()).chosen == [{"level": mean}] * 3


@pytest.mark.parametrize("protocol", Protocol)
def test_a_river_regressor_learns_in_every_protocol(samples, protocol):
    run = run_model(samples[0], "river:linear_model.LinearRegression", Design(protocol=protocol))
    assert run.failure == ""
    assert scores(samples[0].pan_mm, run.estimates_mm).r2 > 0.5


def test_a_learner_that_never_fits_is_left_out_and_not_scored_as_the_mean(samples):
    too_many = ("day_of_year", "tmean_c", "rain_mm", *Design().inputs)
    run = run_model(samples[0], "anfis", Design((), Protocol.PREQUENTIAL, too_many))
    assert np.isnan(run.estimates_mm).all()
    assert "256 rules" in run.failure


def test_persistence_uses_the_previous_reading_in_every_protocol(samples):
    for protocol in Protocol:
        run = run_model(samples[0], "persistence", Design(protocol=protocol))
        np.testing.assert_array_equal(run.estimates_mm[-50:], samples[0].pan_mm[-51:-1])


def test_the_prequential_study_agrees_with_the_live_comparison(readings, samples):
    names = ("lmann", "library-denfis", "penpan-fitted")
    study = run_study(samples[:1], Design(names, Protocol.PREQUENTIAL))
    station = samples[0].station
    live = compare_table(readings[readings["station"] == station], Lineup(names), Settings())
    [(_, test)] = splits(samples[0], Protocol.PREQUENTIAL)
    assert list(study.runs[station]) == ["denfis", *names]
    for name, run in study.runs[station].items():
        expected = live.loc[live["model"] == name, "estimate_mm"].to_numpy()
        np.testing.assert_allclose(run.estimates_mm[test], expected[test], atol=0.0011)
        assert np.isnan(np.delete(run.estimates_mm, test)).all()


def test_results_score_the_runs_and_judge_them_against_denfis(samples):
    study = run_study(samples, Design(("hamon",), Protocol.SPLIT))
    results = study.results()
    row = results.iloc[1]
    errors = study.runs[row["station"]]["hamon"].estimates_mm - samples[0].pan_mm
    assert row["n"] == round(0.3 * len(errors))
    assert row["rmse"] == row["fold_rmse"][0] == pytest.approx(np.sqrt(np.nanmean(errors**2)))
    assert league(results)[["model", "better", "worse"]].to_numpy().tolist() == [
        ["denfis", 0, 0],
        ["hamon", 0, 2],
    ]
    assert tables.station_table(results, row["station"])["Than denfis"].tolist() == ["", "worse"]


def test_what_cannot_run_is_named_and_the_rest_goes_on(readings, samples):
    nowhere = next(daily_samples(readings.drop(columns="latitude")))
    short = replace(samples[1], table=samples[1].table.head(23))
    study = run_study([nowhere, short], Design(("penpan", "makkink"), Protocol.SPLIT))
    assert tables.remarks(study) == [
        "penpan at synthetic-arid-1: left out: it needs the station's latitude (see --stations)",
        f"left out, with too few sound pan readings: {short.station}",
    ]
    assert set(league(study.results())["model"]) == {"denfis", "makkink"}
    with pytest.raises(PanfillError, match="no station has the 24"):
        run_study([short], Design())


@pytest.mark.parametrize(
    ("days", "failure"),
    [
        (30, "left out: the record ends before its first fit, which takes 30 readings"),
        (60, "the mean stood in until its first fit, which takes 30 readings"),
        (100, ""),
    ],
)
def test_the_mean_is_not_passed_off_as_a_learner_on_a_short_record(samples, days, failure):
    short = replace(samples[0], table=samples[0].table.head(days))
    run = run_model(short, "linear", Design(protocol=Protocol.PREQUENTIAL))
    assert run.failure == failure
    assert np.isnan(run.estimates_mm).all() == failure.startswith("left out")


def test_an_input_that_was_never_measured_is_named(readings):
    without_humidity = next(daily_samples(readings.loc[:, ~readings.columns.str.startswith("rh_")]))
    study = run_study([without_humidity], Design((), Protocol.PREQUENTIAL))
    assert tables.remarks(study) == [
        "rh_pct at synthetic-arid-1: never measured, so every value is imputed"
    ]
