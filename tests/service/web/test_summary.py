from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.record.estimate import Flag
from service.web.alarms import find_alarms
from service.web.summary import State, summarise
from tests.support.browser import shift, sound_days, unread

TODAY = date(2024, 12, 31)


def test_an_alarm_that_lasts_is_told_in_the_present():
    days = sound_days(400)
    shift(days[days["date"].searchsorted(np.datetime64("2024-03-13")) :], 18.2)
    (alarm,) = find_alarms(days)
    assert alarm.raised == date(2024, 3, 13)
    assert alarm.words() == "has read 18 % high since about 3 March 2024"


def test_an_alarm_ends_when_the_pan_returns():
    days = sound_days(366)
    shift(days[31:91], -15)
    days["shift_pct"][85:91] = -3
    (alarm,) = find_alarms(days)
    assert alarm.words() == "read 15 % low from about 22 January 2024 to 1 April 2024"
    assert summarise(days).state(TODAY) is State.FINE


def test_a_second_alarm_ends_the_first():
    days = sound_days(366)
    shift(days[100:], 10)
    shift(days[200:], 30)
    first, second = find_alarms(days)
    assert (first.shift_pct, first.ended) == (10, second.raised)
    assert (second.shift_pct, second.ended) == (30, None)


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 60), st.sampled_from([-20, 20]))))
def test_every_spell_is_found_once(spells):
    days = sound_days(1 + sum(quiet + length for quiet, length, _ in spells))
    expected, end = [], 0
    for quiet, length, percent in spells:
        start, end = end + quiet, end + quiet + length
        shift(days[start:end], percent)
        expected.append((days["date"][start].item(), days["date"][end].item(), percent))
    assert [(alarm.raised, alarm.ended, alarm.shift_pct) for alarm in find_alarms(days)] == expected


@pytest.mark.parametrize(("days_ago", "state"), [(3, State.FINE), (4, State.SILENT)])
def test_a_station_that_sends_nothing_falls_silent(days_ago, state):
    assert summarise(sound_days(100)).state(TODAY + timedelta(days_ago)) is state


@pytest.mark.parametrize(("count", "state"), [(7, State.FINE), (8, State.SILENT)])
def test_so_does_one_that_sends_only_weather(count, state):
    days = sound_days(100)
    unread(days[-count:])
    assert summarise(days).state(TODAY) is state


def test_a_station_without_a_pan_is_uncalibrated_and_not_silent():
    days = sound_days(100)
    unread(days)
    summary = summarise(days)
    assert list(summary.concerns(TODAY)) == [State.UNCALIBRATED]
    assert summary.filled_share == 1
    assert np.isnan([summary.recent_rmse_mm, *summary.trend]).all()


@pytest.mark.parametrize("flag", [Flag.SUSPECT, Flag.STUCK])
@pytest.mark.parametrize(("position", "state"), [(-14, State.SUSPECT), (-15, State.FINE)])
def test_a_suspect_reading_matters_for_two_weeks(flag, position, state):
    days = sound_days(100)
    days["flags"][position] = flag
    assert summarise(days).state(TODAY) is state


def test_a_drifting_station_keeps_its_other_concerns():
    days = sound_days(100)
    shift(days[50:], 20)
    concerns = summarise(days).concerns(TODAY + timedelta(9))
    assert list(concerns) == [State.DRIFTING, State.SILENT]


def test_a_pan_that_was_retired_while_shifted_is_only_silent():
    days = sound_days(500)
    shift(days[50:], 20)
    unread(days[100:])
    assert list(summarise(days).concerns(TODAY)) == [State.SILENT]
    (alarm,) = summarise(days).alarms_as_of(TODAY)
    assert alarm.words() == "read 20 % high from about 29 September 2023 to 27 November 2023"
