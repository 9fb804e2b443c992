"""A station's rows are those of one pass over its record, however its messages came."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.model.forward import Model
from service.record.reading import date_of
from service.record.record import Record
from service.record.tables import records_of
from service.station.rerun import CHECKPOINT_DAYS
from service.station.silence import silent_through
from service.station.status import status_of
from simulators.faults import inject, parse_fault
from simulators.synthetic import network
from tests.support.messages import Follower, readable, sent, single_pass

TABLE = network(1, 5).assign(station="a")
LAST = TABLE.date.iloc[-1]


def assert_same(follower, table):
    """The follower has published what `fill --live` gives for a table, but for corrections."""
    ours, theirs = follower.days, readable(single_pass(records_of(table)["a"]))
    ours["flags"] = ours["flags"].str.replace(r";corrected|corrected;?", "", regex=True)
    pd.testing.assert_frame_equal(ours.assign(replaced_mm=np.nan), theirs, check_exact=True)


def flagged(follower, flag):
    return follower.days["flags"].str.contains(flag)


def with_pan(rows, values):
    return TABLE.assign(pan_mm=TABLE.pan_mm.mask(TABLE.index.isin(rows), values))


@pytest.fixture
def days_run(monkeypatch):
    """How many days the model is given in each call."""
    counts, run = [], Model.run
    monkeypatch.setattr(
        Model, "run", lambda m, days: counts.append(len(days.facts)) or run(m, days)
    )
    return counts


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([3, 40, 2000]))
def test_any_permutation_splitting_and_repetition_gives_the_same_rows(seed, disorder_days):
    rng = np.random.default_rng(seed)
    table = inject(TABLE.iloc[:900], map(parse_fault, ["weekends", "leak=3,from=60%"]))
    parts = [table.drop(columns="pan_mm"), table[["date", "pan_mm"]].dropna()]
    arrivals = sent(*parts, *(part.sample(frac=0.1, random_state=rng) for part in parts))
    due = [message.date.toordinal() + rng.exponential(disorder_days) for message, _ in arrivals]
    follower = Follower()
    for batch in np.split(np.argsort(due), np.sort(rng.integers(len(due), size=25))):
        follower.take([arrivals[place] for place in batch])
    assert_same(follower, table)
    expected = status_of(follower.rows)
    for ours, theirs in zip(follower.station.status(), expected, strict=True):
        assert ours == pytest.approx(theirs, nan_ok=True)


dates = st.sampled_from([0, 1, 2, 250, 255, 256, 257, 300, 515, 700, 1100, 3000, 3001]).map(
    lambda days: str(date_of(10_000 + days))
)
readings = st.fixed_dictionaries(
    {"date": dates | dates.map(lambda date: date[:7])},
    optional={
        "pan_mm": st.sampled_from([None, 0.0, 5.0, 300.0]),
        "pan_days": st.sampled_from([None, 2, 60, 366]),
        "tmax_c": st.sampled_from([None, 25.0]),
        "x_a": st.sampled_from([None, 1.0]),
        "latitude": st.sampled_from([None, -30.0]),
        "wind_height_m": st.sampled_from([None, 3.0, 10.0]),
        "wind_ms": st.just(4.0),
        "correction": st.booleans(),
    },
)
edits = st.fixed_dictionaries(
    {
        "from": dates,
        "field": st.sampled_from(["pan_mm", "pan_days", "tmax_c", "latitude", "wind_height_m"]),
        "action": st.sampled_from(["reject", "accept", "clear", "set"]),
    },
    optional={"to": st.just("2010-01-01")},
).map(lambda edit: edit | {"value": 4 if edit["action"] == "set" else None})


@settings(max_examples=100)
@given(st.lists(st.tuples(readings | readings | edits, st.none() | st.integers(0, 5)), max_size=14))
def test_after_any_message_the_topic_holds_one_pass_over_the_record(steps):
    follower, arrivals = Follower(), []
    for message, n_silent in steps:
        arrivals += sent(message)
        whole = Record()
        whole.add(arrivals[::-1])
        through = whole.last_day + n_silent if n_silent and whole.last_day else None
        follower.take(arrivals[-1:], through)
        expected = single_pass(whole, through and date_of(through))
        for field in expected.dtype.names:
            np.testing.assert_array_equal(follower.rows[field], expected[field], field)
        last_day = np.array(whole.last_day, float)
        np.testing.assert_equal(follower.station.status().last_day, last_day)


def test_a_reading_in_order_is_one_step_and_one_row(days_run):
    follower = Follower(TABLE.iloc[:-1])
    days_run.clear()
    assert len(follower.send(TABLE.iloc[-1:]).rows) == 1
    assert len(follower.send(TABLE).rows) == 0
    assert days_run == [1]


@pytest.mark.parametrize("years", [2, 40])
def test_a_reading_weeks_late_reruns_few_days_at_any_age(years, days_run):
    table = network(1, years).dropna(subset="pan_mm").assign(station="a")
    late = table.iloc[[-40]]
    follower = Follower(table.drop(table.index[[-40, -50]]))
    if years < 5:
        follower.send(table.iloc[[-50]])  # a short record has no checkpoints until it needs them
    days_run.clear()
    rows = follower.send(late).rows
    assert sum(days_run) < 60 + 2 * CHECKPOINT_DAYS
    assert 0 < len(rows) < 60


def test_an_archive_sent_after_live_days_is_learned_and_screened():
    codes = TABLE.pan_mm.dropna().index[100:1700:20]
    table = with_pan(codes, 999.9)
    follower = Follower(table.iloc[-3:])
    follower.send(table.iloc[:-3])
    assert_same(follower, table)
    assert flagged(follower, "suspect")[table.date[codes]].all()


@pytest.mark.parametrize("late_days", [63, 64, 1000])
def test_a_late_slip_is_suspect_at_any_age(late_days):
    row = TABLE.index[TABLE.date == LAST - pd.Timedelta(days=late_days)]
    table = with_pan(row, 60.0)
    follower = Follower(table.drop(row))
    follower.send(table.loc[row])
    assert flagged(follower, "suspect")[table.date[row]].item()


def test_a_correction_keeps_the_first_value_and_outlasts_a_replay():
    row = TABLE.pan_mm.dropna().index[[500]]
    history = with_pan(row, 77.0)
    follower = Follower(history)
    follower.send(TABLE.loc[row, ["date", "pan_mm"]])
    assert len(follower.send(history).rows) == 0
    assert_same(follower, TABLE)
    assert follower.days.replaced_mm.dropna().to_dict() == {TABLE.date[row[0]]: 77.0}


def test_a_withdrawn_reading_is_filled_and_a_withdrawn_last_row_is_removed():
    table = TABLE.dropna(subset="pan_mm").iloc[:600]
    follower = Follower(table, {"date": str(LAST.date()), "pan_mm": 5.0})
    withdrawal = {"pan_mm": None, "correction": True}
    changes = follower.send({"date": str(LAST.date())} | withdrawal)
    assert len(changes.removed_days) == (LAST - table.date.iloc[-1]).days
    follower.send({"date": str(table.date.iloc[300].date())} | withdrawal)
    assert_same(follower, table.assign(pan_mm=table.pan_mm.mask(table.index == table.index[300])))


def test_a_correction_takes_back_a_total_that_reached_over_a_checkpoint():
    dates = TABLE.date[0] + pd.to_timedelta(2 * CHECKPOINT_DAYS + np.arange(-2, 2), "D")
    rows = TABLE.index[TABLE.date.isin(dates)]
    table = with_pan(rows[:-1], np.nan).iloc[: rows[-1] + 20]
    follower = Follower(TABLE.iloc[1:2])  # so that it rewinds, and keeps checkpoints
    follower.send(with_pan(rows, TABLE.pan_mm[rows[-1:]] * 4).iloc[: rows[-1] + 20])
    assert flagged(follower, "inferred_total")[dates].all()
    follower.send(table.loc[rows[-1:]])
    assert not flagged(follower, "inferred_total")[dates].any()
    assert_same(follower, table)


def test_correcting_a_month_sent_in_inches_takes_back_what_it_caused():
    rows = TABLE.index[-70:-40]
    follower = Follower(with_pan(rows, (TABLE.pan_mm / 25.4).round(2)))
    assert flagged(follower, "drift_down|suspect").iloc[-70:].any()
    follower.send(TABLE.loc[rows])
    assert_same(follower, TABLE)


def test_a_service_reported_late_clears_the_readings_since():
    table = with_pan(TABLE.index[-200:-33], TABLE.pan_mm * 1.4)
    follower = Follower(table)
    assert flagged(follower, "shifted").iloc[-33:].any()
    follower.send({"date": str(table.date.iloc[-33].date()), "pan_serviced": True})
    assert not flagged(follower, "shifted").iloc[-33:].any()


def test_a_latitude_given_late_holds_from_the_start():
    follower = Follower(TABLE.drop(columns="latitude"))
    follower.send(TABLE[["date", "latitude"]].iloc[-1:])
    assert_same(follower, TABLE)


def test_an_accepted_spell_loses_its_alarm():
    follower = Follower(with_pan(TABLE.index[-25:], TABLE.pan_mm * 1.5))
    assert follower.station.status().drift == 1
    follower.send({"action": "accept", "from": "2024-12-01", "to": "2024-12-31"})
    assert follower.station.status().drift == 0


def test_a_rejection_reaches_back_any_distance():
    rows = TABLE.index[TABLE.date.between("2020-06-01", "2020-10-31")]
    follower = Follower(with_pan(rows, TABLE.pan_mm + 3))
    follower.send({"action": "reject", "from": "2020-06-01", "to": "2020-10-31"})
    without = Follower(with_pan(rows, np.nan)).days
    assert follower.days.observed_mm.count() == TABLE.pan_mm.count()
    np.testing.assert_allclose(follower.days.pan_mm, without.pan_mm, atol=0.05)


def test_the_newest_row_is_believed_months_after_a_backfill():
    follower = Follower(TABLE.iloc[:-200])
    follower.send(TABLE.iloc[-1:])
    assert len(follower.rows) == (LAST - TABLE.date[0]).days + 1
    assert not flagged(follower, "unconfirmed").any()


def test_long_totals_with_dates_alternating_between_two_years_are_harmless():
    dates = [f"{2020 + i % 2}-{1 + i // 28:02}-{1 + i % 28:02}" for i in range(33)]
    follower = Follower()
    for date in dates:
        follower.send({"date": date, "pan_mm": 100.0, "pan_days": 60})
    assert (follower.days.observed_mm.count(), follower.days.pan_mm.ge(0).all()) == (33, True)


def test_messages_a_century_apart_publish_only_their_own_days():
    dates = [f"{year}-01-0{day}" for day in (1, 2, 3) for year in (1926, 2026)]
    follower = Follower()
    assert sum(len(follower.send({"date": date, "pan_mm": 5.0}).rows) for date in dates) < 20
    assert len(follower.rows) == 6


def test_silent_days_are_filled_but_never_learned_or_counted():
    follower = Follower(TABLE.iloc[:-10])
    status, last_day = follower.station.status(), follower.record.last_day
    assert len(follower.send(through=last_day + 20).rows) == 20
    assert len(follower.send(through=last_day + 21).rows) == 1
    assert flagged(follower, "silent").sum() == 21
    assert repr(follower.station.status()) == repr(status)
    follower.send(TABLE.iloc[-10:])
    assert_same(follower, TABLE)


@pytest.mark.parametrize(
    ("today", "published", "through"),
    [(101, None, None), (102, None, 101), (190, 150, 189), (191, None, None), (999, 189, 189)],
)
def test_a_station_is_filled_to_yesterday_for_90_days(today, published, through):
    assert silent_through(100, today, published) == through


def test_the_status_outlasts_late_readings_however_far_back_they_reach():
    follower, late = Follower(), [1820, 3, 1500, 1100, 1300, 700]
    follower.take(sent(TABLE.drop(index=late)))
    for row in late:
        follower.take(sent(TABLE.iloc[[row]].assign(pan_mm=9.0, pan_days=1)))
        for ours, theirs in zip(follower.station.status(), status_of(follower.rows), strict=True):
            assert ours == pytest.approx(theirs, nan_ok=True)
    assert_same(follower, with_pan(late, 9.0))


def test_the_status_is_that_of_the_rows():
    follower = Follower(with_pan(TABLE.index[-100:], TABLE.pan_mm * 1.4))
    days, status = follower.days, follower.station.status()
    scored = days[days.source == "observed"]
    errors_mm = scored.estimate_mm - scored.pan_mm
    assert status.overall.rmse_mm == pytest.approx(np.sqrt((errors_mm**2).mean()))
    assert status.recent.bias_mm == pytest.approx(errors_mm[days.index[-64] :].mean())
    assert status.overall.coverage == scored.pan_mm.between(scored.lower_mm, scored.upper_mm).mean()
    assert (sum(status.days_by_source), status.calibrated) == (len(days), True)
    assert (status.shift_pct, status.alarms > 0) == (days.shift_pct.iloc[-1], True)
