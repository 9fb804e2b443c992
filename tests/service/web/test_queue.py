from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.errors import PanfillError
from service.record.edits import FieldEdits
from service.web.queue import items_of
from service.web.trail import standing, undoing
from tests.support.browser import alarm, edit, on, sound_days, spell, station, suspect, unread


def test_a_spell_takes_in_its_alarm_and_says_how_many_fills_it_affects():
    days = sound_days(366)
    unread(on(days, "2024-03-20", "2024-03-29"))
    leak = spell(on(days, "2024-03-01", "2024-04-30"), 20)
    alarm(on(days, "2024-10-01", "2024-12-31"), high=False)
    first, second = items_of(station("a", days, spells=(leak,)), [])
    assert (first.kinds, second.kinds) == (("spell", "alarm"), ("alarm",))
    assert first.words == (
        "The pan read 20 % high for 61 days, 10 of them filled. Adjusting takes 62 mm off the "
        "total. An alarm was raised on 11 March 2024."
    )
    assert (second.first, second.last) == (date(2024, 9, 21), date(2024, 10, 30))


def test_several_alarms_of_one_spell_are_told_in_one_sentence():
    days = sound_days(366)
    leak = spell(on(days, "2024-03-01", "2024-08-31"), 20)
    alarm(on(days, "2024-07-01", "2024-08-31"))
    (item,) = items_of(station("a", days, spells=(leak,)), [])
    assert item.words.endswith("Alarms were raised on 11 March 2024 and 1 July 2024.")


def test_a_decided_spell_carries_its_edit_which_is_not_listed_again():
    days = sound_days(366)
    leak = replace(spell(on(days, "2024-03-01", "2024-04-30"), 20), status="adjusted")
    edits = [edit("adjust", "2024-03-02", "2024-04-30"), edit("set", "2024-05-01", value=3)]
    items = items_of(station("a", days, spells=(leak,)), edits)
    assert [(item.kinds[0], item.status, item.edit) for item in items] == [
        ("spell", "adjusted", edits[0]),
        ("edit", "set", edits[1]),
    ]


def test_a_run_of_suspect_readings_is_one_item_until_a_part_is_decided():
    days = sound_days(366)
    suspect(on(days, "2024-06-01", "2024-06-10"), 0)
    (item,) = items_of(station("a", days), [])
    assert item.words == "10 readings of 0 mm: not believed, and filled with 5.5 mm a day."
    edits = [edit("reject", "2024-05-01", "2024-06-05"), edit("clear", "2024-06-04", "2024-06-30")]
    items = items_of(station("a", days), edits)
    assert [(item.first.day, item.last.day, item.status) for item in items] == [
        (4, 10, "unreviewed"),
        (1, 3, "rejected"),
    ]


def test_a_doubt_about_a_monthly_row_quotes_no_daily_reading():
    days = sound_days(31)
    suspect(days, np.nan)
    (item,) = items_of(station("a", days), [])
    assert item.words.startswith("The month's mean: not believed")


@st.composite
def edit_lists(draw):
    edits = []
    for number in range(draw(st.integers(1, 8))):
        first = date(2024, 1, 1) + timedelta(draw(st.integers(0, 12)))
        span = first, first + timedelta(draw(st.integers(0, 12)))
        action = draw(st.sampled_from(["set", "set", "clear"]))
        field = draw(st.sampled_from(["pan_mm", "wind_ms"]))
        edits.append(edit(action, *span, field=field, value=number if action == "set" else None))
    return edits


def in_force(edits):
    days = np.arange("2023-12-30", "2024-02-01", dtype="M8[D]").astype(int)
    unedited = edit("clear", "2024-01-01")
    return [
        FieldEdits([unedited, *(e for e in edits if e.field == field)]).in_force(days)[1]
        for field in ("pan_mm", "wind_ms")
    ]


@given(edit_lists())
def test_undoing_an_edit_leaves_the_record_as_if_it_had_never_been_made(edits):
    assert {each.value for each in standing(edits)} == {
        value for value in np.ravel(in_force(edits)) if not np.isnan(value)
    }
    for undone in standing(edits):
        after = edits + undoing(edits, undone, "Ana", "wrong")
        others = [each for each in edits if each is not undone]
        np.testing.assert_array_equal(in_force(after), in_force(others))
        with pytest.raises(PanfillError, match="not in force"):
            undoing(after, undone, "Ana", "again")
