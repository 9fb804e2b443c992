"""The protocols, and what a study makes of their results."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from evolving.evaluation import scores
from service.compare.lineup import Lineup
from service.compare.live import compare_records
from service.compare.registry import MODELS, Comparator
from service.compare.study import tables
from service.compare.study.design import Protocol, StudyDesign
from service.compare.study.protocols import run_model, splits
from service.compare.study.sample import samples_of
from service.compare.study.study import league, run_study
from service.errors import PanfillError
from service.model.settings import Settings
from service.record.tables import records_of
from simulators.synthetic import network


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="module")
def readings():
    return network(2, 1)


@pytest.fixture(scope="module")
def samples(readings):
    return list(samples_of(records_of(readings)))


@pytest.mark.parametrize("protocol", [Protocol.FOLDS, Protocol.SPLIT])
@pytest.mark.parametrize("name", ["library-denfis", "grnn", "penman-fitted", "climatology"])
def test_test_readings_change_neither_the_settings_nor_the_estimates(samples, protocol, name):
    sample, design = samples[0], StudyDesign(protocol=protocol)
    _, test = splits(sample, protocol)[0]
    spoiled = sample.table.copy()
    spoiled.loc[spoiled.index[test], "pan_mm"] = 20 - sample.pan_mm[test]
    honest, other = (run_model(s, name, design) for s in (sample, replace(sample, table=spoiled)))
    assert np.isfinite(honest.estimates_mm[test]).all()
    np.testing.assert_array_equal(other.estimates_mm[test], honest.estimates_mm[test])
    assert other.chosen[0] == honest.chosen[0]


def test_the_setting_that_validates_best_is_chosen_and_a_diverging_one_never(samples, monkeypatch):
    mean = round(samples[0].pan_mm.mean())
    constant = Comparator(
        lambda level: DummyRegressor(strategy="constant", constant=level),
        choices={"level": (1e6, mean + 9, mean, mean - 9)},
    )
    monkeypatch.setitem(MODELS, "constant", constant)
    assert run_model(samples[0], "constant", StudyDesign()).chosen == [{"level": mean}] * 3


@pytest.mark.parametrize("protocol", Protocol)
def test_a_river_regressor_learns_in_every_protocol(samples, protocol):
    run = run_model(
        samples[0], "river:linear_model.LinearRegression", StudyDesign(protocol=protocol)
    )
    assert run.failure == ""
    assert scores(samples[0].pan_mm, run.estimates_mm).r2 > 0.5


def test_a_learner_that_never_fits_is_left_out_and_not_scored_as_the_mean(samples):
    too_many = ("day_of_year", "tmean_c", "rain_mm", *StudyDesign().inputs)
    run = run_model(samples[0], "anfis", StudyDesign((), Protocol.PREQUENTIAL, too_many))
    assert np.isnan(run.estimates_mm).all()
    assert "256 rules" in run.failure


def test_persistence_uses_the_previous_reading_in_every_protocol(samples):
    for protocol in Protocol:
        run = run_model(samples[0], "persistence", StudyDesign(protocol=protocol))
        np.testing.assert_array_equal(run.estimates_mm[-50:], samples[0].pan_mm[-51:-1])


def test_the_prequential_study_agrees_with_the_live_comparison(readings, samples):
    names = ("lmann", "library-denfis", "penpan-fitted")
    study = run_study(samples[:1], StudyDesign(names, Protocol.PREQUENTIAL))
    station = samples[0].station
    live = compare_records({station: records_of(readings)[station]}, Lineup(names), Settings())
    [(_, test)] = splits(samples[0], Protocol.PREQUENTIAL)
    assert list(study.runs[station]) == ["denfis", *names]
    for run, expected in zip(
        study.runs[station].values(), live[station].estimates_mm.T, strict=True
    ):
        np.testing.assert_array_equal(run.estimates_mm[test], expected[test])
        assert np.isnan(np.delete(run.estimates_mm, test)).all()


def test_results_score_the_runs_and_judge_them_against_denfis(samples):
    study = run_study(samples, StudyDesign(("hamon",), Protocol.SPLIT))
    results = study.results()
    row = results.iloc[1]
    errors = study.runs[row["station"]]["hamon"].estimates_mm - samples[0].pan_mm
    assert row["n"] == round(0.3 * len(errors))
    assert row["rmse"] == row["fold_rmse"][0] == pytest.approx(np.sqrt(np.nanmean(errors**2)))
    assert league(results)[["model", "better", "worse"]].to_numpy().tolist() == [
        ["library-denfis", 0, 0],
        ["hamon", 0, 2],
    ]
    assert tables.station_table(results, row["station"])["Than DENFIS"].tolist() == ["", "worse"]


def test_what_cannot_run_is_named_and_the_rest_goes_on(readings, samples):
    nowhere = next(samples_of(records_of(readings.drop(columns="latitude"))))
    short = replace(samples[1], table=samples[1].table.head(23))
    study = run_study([nowhere, short], StudyDesign(("penpan", "makkink"), Protocol.SPLIT))
    assert tables.remarks(study) == [
        "penpan at synthetic-arid-1: left out: it needs the station's latitude (see --stations)",
        f"left out, with too few sound pan readings: {short.station}",
    ]
    assert set(league(study.results())["model"]) == {"library-denfis", "makkink"}
    with pytest.raises(PanfillError, match="no station has the 24"):
        run_study([short], StudyDesign())


def test_on_a_short_record_no_reading_is_scored_until_every_model_is_trained(samples):
    short, design = samples[0].table.head(60), StudyDesign(("linear",), Protocol.PREQUENTIAL)
    results = run_study([replace(samples[0], table=short)], design).results()
    assert results[["n", "failures"]].to_numpy().tolist() == [[30, 0], [30, 0]]
    with pytest.raises(PanfillError, match="no station has the 42"):
        run_study([replace(samples[0], table=short.head(41))], design)


def test_each_denfis_keeps_its_name_under_every_protocol(samples):
    both = ("denfis", "library-denfis")
    study = run_study(samples[:1], StudyDesign(both, Protocol.PREQUENTIAL))
    station, library = (run.estimates_mm[-9:] for run in study.runs[samples[0].station].values())
    np.testing.assert_array_equal(station, samples[0].table["estimate_mm"][-9:])
    assert (station != library).any()

    study = run_study(samples[:1], StudyDesign(both, Protocol.SPLIT))
    assert study.results().query("n > 0")["model"].tolist() == ["library-denfis"]
    assert "the library's is called library-denfis" in tables.remarks(study)[0]


def test_the_winner_is_named_with_its_margins_and_no_p_is_shown_as_zero():
    results = pd.DataFrame(
        {"model": ["denfis", "grnn", "m5"], "rmse": [2.0, 1.5, 1.6], "paired_p": [None, 1e-9, 0.2]}
    ).assign(station="a", paired_with="denfis", n=9, failures=0, paired_statistic=1.0)
    results = results.assign(mae=1.0, mare_pct=1.0, nse=1.0, r2=1.0, anova_f=1.0, anova_p=0.0004)
    assert tables.station_winner(results, "a") == (
        "grnn has the lowest RMSE, 1.500 mm a day: 6.2 % below m5 and 25.0 % below denfis. "
        "The difference between grnn and denfis is significant (p < 0.001)."
    )
    assert "It failed on 4 test" in tables.station_winner(results.assign(failures=4), "a")
    table = tables.station_table(results, "a")
    assert table["Paired p"].tolist() == ["<0.001", "0.200", ""]
    assert set(table["ANOVA p"]) == {"<0.001"}


def test_the_test_periods_have_dates(samples):
    sample = samples[0]
    results = run_study([sample], StudyDesign(("hamon",))).results()
    periods = [sample.table.index[test] for _, test in splits(sample, Protocol.FOLDS)]
    expected = [f"{days[0].date()} to {days[-1].date()}" for days in periods]
    assert list(tables.fold_table(results, sample.station)) == ["Model", *expected]


def test_an_input_that_was_never_measured_is_named(readings):
    dry = readings.loc[:, ~readings.columns.str.startswith("rh_")]
    without_humidity = next(samples_of(records_of(dry)))
    study = run_study([without_humidity], StudyDesign((), Protocol.PREQUENTIAL))
    assert tables.remarks(study) == [
        "rh_pct at synthetic-arid-1: never measured, so every value is imputed"
    ]
