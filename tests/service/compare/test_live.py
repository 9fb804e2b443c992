"""Comparators beside the station's model, one station at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client import CollectorRegistry, generate_latest
from river.base import Regressor
from sklearn.linear_model import LinearRegression

from service.compare import cache
from service.compare.features import modelled
from service.compare.lineup import Lineup
from service.compare.live import Comparison, compare_records
from service.compare.messages import Score, parse_score, score_message
from service.compare.metrics import comparator_metrics
from service.compare.registry import MODELS, Comparator
from service.compare.scores import Scored, error_table, scores_table
from service.model.settings import Settings
from service.record.estimate import Source
from service.record.tables import records_of
from simulators.faults import inject, parse_fault
from simulators.synthetic import network

MIXED = ("lmann", "textbook-denfis", "penpan-fitted", "climatology", "river:rules.AMRules")


def record(table):
    [only] = records_of(table).values()
    return only


def new(*names, station="a", cached=None, **schedule):
    return Comparison(station, Lineup(names, **schedule), Settings(), cached)


def steady(days):
    """A pan that follows the temperature, read every day from 2024-01-01."""
    wobble = np.random.default_rng(0).uniform(0, 7, days).round(1)
    dates = pd.date_range("2024-01-01", periods=days)
    columns = {"tmax_c": 20.0 + wobble, "pan_mm": (3 + wobble / 10).round(2), "pan_days": 1.0}
    return pd.DataFrame({"station": "a", "date": dates, **columns})


@pytest.fixture(scope="module")
def year():
    return network(1, 1)


@pytest.fixture(scope="module")
def messy(year):
    return inject(year.head(100), map(parse_fault, ["weekends,from=50%", "slip=3"]))


@pytest.fixture(scope="module")
def in_one_go(messy):
    comparison = new(*MIXED, refit_every=20)
    comparison.update(record(messy))
    return comparison


@pytest.fixture
def fits(monkeypatch):
    """The number of rows in each fit of the model called `counted`."""
    sizes = []

    class Counted(LinearRegression):
        def fit(self, x, y):
            sizes.append(len(y))
            return super().fit(x, y)

    monkeypatch.setitem(MODELS, "counted", Comparator(Counted))
    return sizes


def test_every_model_gives_an_estimate_once_it_is_trained_and_none_before(year):
    scores = new(*MODELS, refit_every=1000).update(record(year.head(40)))
    assert list(scores[30].estimates_mm) == ["denfis", *MODELS]
    assert None not in scores[30].estimates_mm.values()
    assert [name for name, mm in scores[29].estimates_mm.items() if mm is not None] == ["denfis"]


def test_a_river_regressor_learns_from_the_weather(year):
    comparison = new("river:linear_model.LinearRegression")
    comparison.update(record(year))
    scored = comparison.scored
    assert np.corrcoef(scored.estimates_mm[100:, 1], scored.observed_mm[100:])[0, 1] > 0.9


def test_the_days_and_denfiss_estimates_are_the_station_models_own(messy, in_one_go):
    rows = modelled(record(messy), Settings()).rows
    rows = rows[rows["source"] == Source.OBSERVED]
    assert 50 < len(rows) < 95
    table = scores_table({"a": in_one_go.scored}).query("model == 'denfis'")
    for name in ("date", "observed_mm", "estimate_mm"):
        np.testing.assert_array_equal(table[name], rows[name])


def test_errors_cover_only_the_days_on_which_every_model_was_trained_and_answered():
    estimates_mm = np.full((40, 4), [6.0, 7.0, 2.0, np.nan])
    estimates_mm[:33] += 50  # thirty before the first fit, two uncalibrated, and one that failed
    estimates_mm[32, 2] = np.nan
    days = np.arange(40)
    scored = Scored(tuple("abcd"), days, np.full(40, 5.0), estimates_mm, days >= 32)
    assert [standing[:5] for standing in scored.standings()] == [
        ("a", 7, 1, 1, 0),
        ("b", 7, 2, 2, 0),
        ("c", 7, 3, 3, 1),
        ("d", 0, None, None, 10),
    ]


@settings(max_examples=6)
@given(st.data())
def test_order_batching_and_restarts_change_nothing(messy, in_one_go, data):
    halves = [messy.drop(columns=["pan_mm", "pan_days"], errors="ignore"), messy]
    messages = pd.concat(halves).sort_values("date", kind="stable", ignore_index=True)
    late = data.draw(st.lists(st.sampled_from(messages.index.tolist()), max_size=30, unique=True))
    messages = pd.concat([messages.drop(late), messages.loc[late]])
    stops = data.draw(st.lists(st.integers(1, len(messages)), min_size=2, max_size=5))

    comparison, published = new(*MIXED, refit_every=20), {}
    for stop in [*sorted(stops), len(messages)]:
        published |= {s.day: s for s in comparison.update(record(messages.head(stop)))}
        if data.draw(st.booleans()):
            comparison = new(*MIXED, refit_every=20, cached=comparison.cache())
            comparison.update(record(messages.head(stop)))
    standing = [score for _, score in sorted(published.items()) if score.observed_mm is not None]
    assert standing == comparison.scored.scores() == in_one_go.scored.scores()


def test_no_model_sees_a_reading_before_it_estimates_it(year):
    first = year.head(60).assign(pan_mm=year["pan_mm"].head(60).fillna(4))
    second = first.assign(pan_mm=first["pan_mm"] + (np.arange(60) == 55))
    one, other = (new(*MIXED, refit_every=1).update(record(t))[-5:] for t in (first, second))
    assert other[0].observed_mm == pytest.approx(one[0].observed_mm + 1)
    assert other[0].estimates_mm == one[0].estimates_mm
    assert other[1].estimates_mm["lmann"] != one[1].estimates_mm["lmann"]


def test_a_correction_is_relearned_and_a_reading_that_was_a_total_is_withdrawn():
    table, comparison = steady(40), new("persistence")
    last_day = comparison.update(record(table))[-1].day
    table.loc[35, "pan_mm"] = 3.25
    changed = comparison.update(record(table))
    assert (changed[0].day, changed[0].observed_mm) == (last_day - 4, 3.25)
    assert changed[1].estimates_mm["persistence"] == 3.25

    table.loc[[37, 38], ["pan_mm", "pan_days"]] = [[np.nan, np.nan], [6.6, 2]]
    *withdrawn, last = comparison.update(record(table))
    assert [(s.day, s.observed_mm) for s in withdrawn] == [(last_day - n, None) for n in (2, 1)]
    assert last.estimates_mm["persistence"] == table.loc[36, "pan_mm"]


def test_a_new_day_and_its_weather_cost_no_fit_and_a_restart_costs_one(fits):
    table, comparison = steady(1200), new("counted")
    comparison.update(record(table.head(1198)))
    assert len(fits) > 10
    fits.clear()
    pan_first = table.head(1199).assign(tmax_c=table["tmax_c"].head(1198))
    assert [len(comparison.update(record(t))) for t in (pan_first, table.head(1199))] == [1, 1]
    assert fits == []

    restarted = new("counted", cached=comparison.cache())
    assert restarted.update(record(table.head(1199))) == comparison.scored.scores()
    assert fits == []
    assert restarted.update(record(table)) == comparison.update(record(table))
    assert fits == [1095]


@pytest.mark.parametrize("harm", ["flipped", "cut", "lost", "stale", "reordered"])
def test_a_cache_that_cannot_be_trusted_changes_no_score(harm):
    table, names = steady(2 * cache.PIECE_DAYS + 50), ("linear", "persistence")
    first = new(*names)
    first.update(record(table))
    pieces = first.cache()
    name, piece = list(pieces.items())[1]
    if harm == "stale":
        table.loc[cache.PIECE_DAYS - 1, "pan_mm"] += 0.1
    elif harm == "reordered":
        names = names[::-1]
    else:
        pieces[name] = {"flipped": piece[:-2] + b"\1\1", "cut": piece[:-8], "lost": b""}[harm]
    assert new(*names, cached=pieces).update(record(table)) == new(*names).update(record(table))


def test_refits_follow_the_readings_and_are_staggered_between_stations(fits):
    def refits(station):
        fits.clear()
        new("counted", station=station, refit_every=25).update(record(steady(110)))
        return fits[1:]

    first, second = refits("Darwin"), refits("Perth")
    assert set(np.diff(first)) == set(np.diff(second)) == {25}
    assert not set(first) & set(second)


class Erratic(Regressor):
    """Raises on its 33rd day, diverges on its 35th and 36th, and cannot learn its 38th."""

    def __init__(self):
        self.seen = 0

    def learn_one(self, x, y):
        self.seen += 1
        if self.seen == 38:
            raise RuntimeError("no")

    def predict_one(self, x):
        return {34: np.nan, 35: 1e9}.get(self.seen, 4.0) + 0 / (self.seen - 32)


class Unfittable(LinearRegression):
    def fit(self, x, y):
        raise MemoryError


def test_failures_are_counted_and_change_no_other_models_estimates(monkeypatch, caplog):
    monkeypatch.setitem(MODELS, "erratic", Comparator(Erratic))
    monkeypatch.setitem(MODELS, "unfittable", Comparator(Unfittable))
    troubled = new("linear", "erratic", "unfittable", refit_every=1000)
    calm = new("linear", refit_every=1000)
    for comparison in (troubled, calm):
        comparison.update(record(steady(45)))
        comparison.update(record(steady(50)))
    np.testing.assert_array_equal(troubled.scored.estimates_mm[:, :2], calm.scored.estimates_mm)
    assert error_table({"a": troubled.scored})["days"].tolist() == [17, 17, 17, 0]
    assert [standing.failures for standing in troubled.status()] == [0, 0, 3 + 1, 20 + 1]
    assert caplog.text.count("erratic failed at 'a': RuntimeError") == 1


def test_scores_cross_the_topic_unchanged():
    score = Score(19_724, 5.2, {"denfis": 1.234, "anfis": None})
    key, value = score_message('a/"b"', score)
    assert key.startswith(b'a/"b"/2024-01-02/')
    assert key != score_message('a/"b"', score._replace(estimates_mm={"denfis": 1.234}))[0]
    assert parse_score(value) == ('a/"b"', score)


def test_metrics_pass_promtool_and_give_ages_only_to_refitted_models(year, check_metrics):
    comparison = new("linear", "hamon")
    comparison.update(record(year.head(50)))

    class Collector:
        def collect(self):
            return comparator_metrics([('a"\n', comparison.status())])

    registry = CollectorRegistry()
    registry.register(Collector())
    check_metrics(generate_latest(registry))

    def value(name, model):
        labels = {"station": 'a"\n', "model": model}
        return registry.get_sample_value(f"panfill_comparator_{name}", labels)

    assert value("rmse_mm", "denfis") == comparison.status()[0].rmse_mm > 0
    assert value("failures_total", "hamon") == 0
    assert value("age_readings", "linear") == comparison.status()[1].age_readings > 0
    assert value("retrain_seconds", "linear") > 0
    assert value("age_readings", "hamon") is None


def test_a_network_is_compared_as_its_stations_are_even_if_one_has_no_pan():
    table = network(2, 0.2)
    table.loc[table["station"] != "synthetic-arid-1", "pan_mm"] = np.nan
    records = records_of(table)
    stations = compare_records(records, Lineup(("linear",)), Settings())
    alone = new("linear", station="synthetic-arid-1")
    alone.update(records[alone.station])
    expected = scores_table({alone.station: alone.scored})
    pd.testing.assert_frame_equal(scores_table(stations), expected, check_dtype=False)
    assert error_table(stations)["station"].tolist() == [alone.station] * 2
    assert scores_table({}).empty
