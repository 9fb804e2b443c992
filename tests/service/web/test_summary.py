from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from service.record.estimate import Flag
from service.web.summary import Attention, summarise
from tests.support.browser import alarm, on, sound_days, spell, station, suspect, unread

TODAY = date(2024, 12, 31)


def concerns(days, *spells, today=TODAY):
    return summarise(station("a", days, spells=spells)).concerns(today)


def test_a_spell_that_reaches_the_last_reading_needs_a_visit_until_it_is_dismissed():
    days = sound_days(400)
    leak = spell(on(days, "2024-03-03", "2024-12-29"), 18.2, offset_mm=1.5)
    unread(days[-2:])
    assert concerns(days, leak) == {
        Attention.DRIFTING: "The pan has read 18 % high (1.5 mm a day) since about 3 March 2024."
    }
    assert Attention.DRIFTING in concerns(days, replace(leak, status="adjusted"))
    days["flags"] = 0
    assert concerns(days, replace(leak, status="dismissed")) == {}
    assert concerns(days, replace(leak, kind="step")) == {}


def test_an_alarm_needs_a_visit_unless_its_spell_is_over():
    days = sound_days(100)
    brief = spell(days[-30:-5], -20)
    alarm(days[-20:], high=False)
    told = "The pan reads low: an alarm was raised on 12 December 2024."
    assert concerns(days) == {Attention.DRIFTING: told}
    assert concerns(days, brief) == {}


def test_a_live_series_that_is_still_shifted_needs_a_visit_long_after_its_alarm():
    days = sound_days(200)
    spell(days[50:], 20)
    assert list(concerns(days)) == [Attention.DRIFTING]


@pytest.mark.parametrize(("days_ago", "states"), [(3, []), (4, [Attention.SILENT])])
def test_a_station_that_sends_nothing_falls_silent(days_ago, states):
    assert list(concerns(sound_days(100), today=TODAY + timedelta(days_ago))) == states


@pytest.mark.parametrize(("count", "states"), [(7, []), (8, [Attention.SILENT])])
def test_so_does_one_that_sends_only_weather(count, states):
    days = sound_days(100)
    unread(days[-count:])
    assert list(concerns(days)) == states


def test_a_station_without_a_pan_is_uncalibrated_and_not_silent():
    days = sound_days(100)
    unread(days)
    summary = summarise(station("a", days))
    assert list(summary.concerns(TODAY)) == [Attention.UNCALIBRATED]
    assert summary.filled_share == 1
    assert np.isnan([summary.recent_rmse_mm, *summary.trend]).all()


@pytest.mark.parametrize(("position", "states"), [(-14, [Attention.SUSPECT]), (-15, [])])
def test_a_suspect_reading_matters_for_two_weeks_or_until_it_is_reviewed(position, states):
    days = sound_days(100)
    suspect(days[position:][:1], 99)
    assert list(concerns(days)) == states
    days["flags"][position] |= Flag.EDITED
    assert concerns(days) == {}


def test_a_drifting_station_keeps_its_other_concerns_until_its_pan_is_retired():
    days = sound_days(100)
    leak = spell(days[50:], 20)
    assert list(concerns(days, leak, today=TODAY + timedelta(9))) == [
        Attention.DRIFTING,
        Attention.SILENT,
    ]
    assert list(concerns(days, leak, today=TODAY + timedelta(400))) == [Attention.SILENT]


def test_one_day_does_not_make_its_month_complete():
    summary = summarise(station("a", sound_days(1, last="2024-01-16")))
    assert summary.observed_pct == [100 / 16]
