"""Comparators beside the engine, one station at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client import CollectorRegistry, generate_latest
from river.base import Regressor
from sklearn.linear_model import LinearRegression

from service.compare.defaults import MAX_WINDOW
from service.compare.features import FEATURES
from service.compare.lineup import Lineup
from service.compare.live import Comparison, compare_table
from service.compare.messages import parse_score, score_message
from service.compare.metrics import comparator_metrics
from service.compare.registry import MODELS, Model
from service.compare.replayed import MAX_READINGS
from service.compare.scores import error_table, scores_table
from service.engine.history import History
from service.engine.snapshot import SnapshotError
from service.engine.station import ChannelLimitError, Station
from service.model.settings import Settings
from service.record.estimate import Source
from service.record.reading import FIELDS, MAX_EXTRAS, Readings
from service.record.tables import split_stations
from simulators.faults import inject, parse_fault
from simulators.synthetic import network

MIXED = Lineup(
    ("lmann", "textbook-denfis", "penpan-fitted", "river:forest.ARFRegressor"), refit_every=20
)


def arriving(table):
    """One station's readings, in the order of the table's rows."""
    days = table["date"].to_numpy("M8[D]").astype(np.int64)
    return Readings(days, table.reindex(columns=FIELDS).to_numpy(float))


def between(readings, start, stop=None):
    return Readings(readings.days[start:stop], readings.values[start:stop])


def day(number, **fields):
    """A reading for a day in 2024."""
    values = [[fields.get(name, np.nan) for name in FIELDS]]
    return Readings(np.array([19_800 + number]), np.array(values, float))


def new(*names, station="a", **schedule):
    return Comparison(station, Lineup(names, **schedule), Settings())


@pytest.fixture(scope="module")
def year():
    return network(1, 1)


@pytest.fixture(scope="module")
def messy(year):
    faults = ["weekends,from=50%", "slip=3", "late=10,days=5", "duplicate=10"]
    return arriving(inject(year.head(100), map(parse_fault, faults)))


@pytest.fixture(scope="module")
def in_one_go(messy):
    comparison = Comparison("a", MIXED, Settings())
    return comparison.process(messy), comparison.to_bytes()


def test_every_model_estimates_every_day_and_survives_a_restart(year):
    lineup, readings = Lineup.parse("all", refit_every=1000), arriving(year.head(45))
    steady = Comparison("a", lineup, Settings())
    steady.process(between(readings, 0, 40))
    restarted = Comparison.from_bytes(steady.to_bytes(), "a", lineup, Settings())
    scores = steady.process(between(readings, 40))
    assert restarted.process(between(readings, 40)) == scores
    assert list(scores[-1].estimates_mm) == list(MODELS)
    assert None not in scores[-1].estimates_mm.values()


def test_a_river_regressor_learns_from_the_weather(year):
    river = "river:linear_model.LinearRegression"
    comparison = new(river)
    table = scores_table({"a": comparison.process(arriving(year))}).query("model == @river")
    assert comparison.status()[1].failures == 0
    assert table["estimate_mm"][100:].corr(table["observed_mm"][100:]) > 0.9


def test_the_days_and_the_errors_are_the_engines_own(messy, in_one_go):
    engine, history = Station(), History()
    history.add(engine.process(messy))
    days = history.days()
    days = days[days["source"] == Source.OBSERVED]
    assert 50 < len(days) < 95

    table = scores_table({"a": in_one_go[0]})
    for _, scores in table.groupby("model"):
        np.testing.assert_array_equal(scores["date"], days["date"])
        np.testing.assert_array_equal(scores["observed_mm"], days["observed_mm"])
    errors = error_table(table).set_index("model")
    assert errors.loc["denfis", "rmse_mm"] == pytest.approx(engine.status().overall.rmse_mm)
    for standing in Comparison.from_bytes(in_one_go[1], "a", MIXED, Settings()).status():
        expected = errors.loc[standing.model, ["rmse_mm", "mae_mm"]].tolist()
        assert [standing.rmse_mm, standing.mae_mm] == pytest.approx(expected)


@settings(max_examples=4)
@given(cuts=st.lists(st.integers(0, 110), min_size=1, max_size=4))
def test_batching_and_restarts_change_nothing(messy, in_one_go, cuts):
    comparison, scores = Comparison("a", MIXED, Settings()), []
    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        scores += comparison.process(between(messy, start, stop))
        comparison = Comparison.from_bytes(comparison.to_bytes(), "a", MIXED, Settings())
    assert scores == in_one_go[0]


def test_no_model_sees_a_reading_before_it_estimates_it(year):
    first = year.head(60).assign(pan_mm=year["pan_mm"].head(60).fillna(4))
    second = first.assign(pan_mm=first["pan_mm"] + (np.arange(60) == 59))
    one, other = (
        Comparison("a", MIXED, Settings()).process(arriving(table))[-1] for table in (first, second)
    )
    assert other.observed_mm == pytest.approx(one.observed_mm + 1)
    assert other.estimates_mm == one.estimates_mm


def test_weather_that_follows_the_pan_reading_is_used(year):
    table = year.head(40)
    pans, weather = table[["date", "pan_mm"]], table.drop(columns="pan_mm")
    split = pd.concat([pans, weather]).sort_values("date", kind="stable")
    whole, in_two = (
        scores_table({"a": new("linear", "makkink-fitted").process(arriving(readings))})
        for readings in (table, split)
    )
    pd.testing.assert_frame_equal(in_two, whole)


def test_a_correction_changes_the_score_but_is_not_learned():
    comparison = new("persistence")
    for number, pan_mm in enumerate([3.0, 4.0, 5.0]):
        comparison.process(day(number, pan_mm=pan_mm))
    [corrected] = comparison.process(day(1, pan_mm=6.0))
    assert (corrected.observed_mm, corrected.estimates_mm["persistence"]) == (6.0, 3.0)
    assert comparison.process(day(3, pan_mm=5.5))[-1].estimates_mm["persistence"] == 5.0
    assert comparison.status()[1].mae_mm == pytest.approx((3 + 3 + 1 + 0.5) / 4)


def test_a_reading_that_turns_out_to_be_a_total_is_withdrawn_and_not_learned():
    comparison = new("persistence")
    scores = comparison.process(day(0, pan_mm=3.0))
    scores += comparison.process(day(2, pan_mm=4.0, pan_days=1))
    scores += comparison.process(day(2, pan_days=2))
    assert [score.observed_mm for score in scores] == [3.0, 4.0, None]
    scores += comparison.process(day(3, pan_mm=2.0))
    assert scores_table({"a": scores}).query("model == 'persistence'")["estimate_mm"].tolist() == [
        0,
        3,
    ]


def test_a_withdrawn_reading_that_is_put_right_is_learned():
    comparison = new("persistence")
    for pan_mm in (4.0, 400.0, 5.0):
        comparison.process(day(0, pan_mm=pan_mm))
    assert comparison.process(day(1, pan_mm=3.0))[-1].estimates_mm["persistence"] == 5.0


def test_refits_follow_the_readings_and_are_staggered_between_stations(year):
    def refit_days(station):
        comparison, ages = new("linear", station=station, refit_every=25), []
        for number in range(110):
            comparison.process(day(number, pan_mm=3 + number % 7 / 10, tmax_c=20 + number % 5))
            ages.append(comparison.status()[1].age_readings)
        return [number for number, age in enumerate(ages) if age == 0 and number > 30]

    first, second = refit_days("Darwin"), refit_days("Perth")
    assert set(np.diff(first)) == set(np.diff(second)) == {25}
    assert not set(first) & set(second)


class Erratic(Regressor):
    """Raises on its 3rd day, diverges on its 5th and 6th, and cannot learn its 8th."""

    def __init__(self):
        self.seen = 0

    def learn_one(self, x, y):
        self.seen += 1
        if self.seen == 8:
            raise RuntimeError("no")

    def predict_one(self, x):
        return {4: np.nan, 5: 1e9}.get(self.seen, 4.0) + 0 / (self.seen - 2)


class Unfittable(LinearRegression):
    def fit(self, x, y):
        raise MemoryError


def test_failures_are_counted_and_skipped_and_touch_no_other_model(monkeypatch, caplog):
    monkeypatch.setitem(MODELS, "erratic", Model(Erratic))
    monkeypatch.setitem(MODELS, "unfittable", Model(Unfittable))
    lineup = Lineup(("erratic", "unfittable", "linear"), refit_every=1000)
    troubled, calm = Comparison("a", lineup, Settings()), new("linear", refit_every=1000)
    days = [day(number, pan_mm=3 + number % 7 / 10, tmax_c=20 + number % 5) for number in range(40)]
    table, expected = (
        scores_table({"a": [score for reading in days for score in comparison.process(reading)]})
        for comparison in (troubled, calm)
    )
    others = table[table["model"].isin(["denfis", "linear"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(others, expected)
    assert error_table(table)["days"].tolist() == [40, 37, 30, 40]
    assert caplog.text.count("erratic failed for a day at 'a': ZeroDivisionError") == 1

    restarted = Comparison.from_bytes(troubled.to_bytes(), "a", lineup, Settings())
    assert [standing.failures for standing in restarted.status()] == [0, 4, 1 + 10, 0]


def test_too_many_channels_change_nothing():
    comparison = new("persistence")
    before = comparison.to_bytes()
    extras = tuple(f"x_{number}" for number in range(MAX_EXTRAS + 1))
    values = np.full((2, len(FIELDS) + len(extras)), np.nan)
    values[:, FIELDS.index("pan_mm")], values[1, len(FIELDS) :] = 4, 1
    with pytest.raises(ChannelLimitError):
        comparison.process(Readings(np.array([100, 101]), values, extras))
    assert comparison.to_bytes() == before


def test_a_snapshot_that_is_damaged_or_of_another_lineup_is_refused(in_one_go):
    data = in_one_go[1]
    flipped = data[:500] + bytes([data[500] ^ 1]) + data[501:]
    for bad in (b"", data[:-9], flipped, Station().to_bytes()):
        with pytest.raises(SnapshotError, match="damaged"):
            Comparison.from_bytes(bad, "a", MIXED, Settings())
    with pytest.raises(SnapshotError, match="other comparators"):
        Comparison.from_bytes(data, "a", Lineup(("anfis",)), Settings())
    with pytest.raises(SnapshotError, match="other settings"):
        Comparison.from_bytes(data, "a", MIXED, Settings(dthr=0.3))


def test_the_fullest_snapshot_fits_in_a_kafka_message():
    comparison = Comparison("a", Lineup.parse("all", refit_window=MAX_WINDOW), Settings())
    # Filled directly, since 27 years through every model would take minutes.
    noise = np.random.default_rng(0).uniform(0, 30, (MAX_READINGS, 1 + len(FEATURES))).round(3)
    for rival in comparison._rivals:
        rows = noise[:, [-1, *rival._columns]]
        arrays = rival.model.to_arrays()
        if "log" in arrays:
            rival.model._log.frombytes(rows.tobytes())
        else:
            latest = {"recent": rows[-MAX_WINDOW:], "fitted_on": rows[-MAX_WINDOW - 80 : -80]}
            rival.model.restore(arrays | {name: part.copy() for name, part in latest.items()})
    assert len(comparison.to_bytes()) < 900_000


def test_scores_cross_the_topic_unchanged(in_one_go):
    score = in_one_go[0][0]._replace(estimates_mm={"denfis": 1.234, "anfis": None})
    key, value = score_message('a/"b"', score)
    assert key.startswith(b'a/"b"/2024-01-02/')
    assert key != score_message('a/"b"', in_one_go[0][0])[0]  # of another lineup
    assert parse_score(value) == ('a/"b"', score)


def test_metrics_pass_promtool_and_give_ages_only_to_refitted_models(year, check_metrics):
    comparison = new("linear", "hamon")
    comparison.process(arriving(year.head(50)))

    class Collector:
        def collect(self):
            return comparator_metrics([('a"\n', comparison.status())])

    registry = CollectorRegistry()
    registry.register(Collector())
    check_metrics(generate_latest(registry))

    def value(name, model):
        labels = {"station": 'a"\n', "model": model}
        return registry.get_sample_value(f"panfill_comparator_{name}", labels)

    assert value("rmse_mm", "denfis") == comparison.status()[0].rmse_mm
    assert value("failures_total", "hamon") == 0
    assert value("age_readings", "linear") == comparison.status()[1].age_readings
    assert value("retrain_seconds", "linear") is not None
    assert value("age_readings", "hamon") is None


def test_compare_table_equals_a_live_run_even_with_a_station_that_has_no_pan():
    table = network(2, 0.2)
    table.loc[table["station"] != "synthetic-arid-1", "pan_mm"] = np.nan
    lineup = Lineup(("linear",))
    live = {
        name: Comparison(name, lineup, Settings()).process(readings)
        for name, readings in split_stations(table)
    }
    assert [bool(scores) for scores in live.values()] == [True, False]
    pd.testing.assert_frame_equal(compare_table(table, lineup, Settings()), scores_table(live))
    assert error_table(scores_table({})).empty
