"""What happens when a reading arrives, whatever its date.

The latest day is open: its messages merge, and nothing is learned from it until a later date
closes it. So the order of a day's weather and pan cannot matter.
"""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.engine.core import drift, estimation, learning, merge, output, scores, screening
from service.engine.core import state as at
from service.engine.core.ring import is_read, revise, slot
from service.engine.core.state import MEMORY_DAYS, NEVER, Floats, Record, State, Work
from service.record.estimate import Flag, Source
from service.record.reading import LONG_JUMP_DAYS

_OTHER_YEAR_DAYS = 300  # a date this far from its neighbours may have the wrong year


@kernel
def receive(state: State, work: Work, day: int, reading: Floats) -> None:
    """Take one reading: place it, or hold it if its date is too far off to be trusted."""
    calendar = state.core[0].calendar
    after_held = day - calendar.held_day
    nearer_held = abs(after_held) < abs(day - calendar.last_day)
    if after_held != 0 and nearer_held and -MEMORY_DAYS < after_held < _OTHER_YEAR_DAYS:
        held_day, calendar.held_day = calendar.held_day, NEVER
        _drop_stray_start(state, work, held_day)
        _place(state, work, held_day, state.held)

    ahead = day - calendar.last_day
    if calendar.last_day == NEVER:
        _start(calendar, day)
    elif ahead > LONG_JUMP_DAYS or (calendar.only_day != NEVER and ahead <= -MEMORY_DAYS):
        _hold(state, work, day, reading)
        return
    elif ahead <= -MEMORY_DAYS:
        _patch(state, work, day, reading)
        return
    elif ahead > 0:
        calendar.held_day = NEVER  # the record goes on from where it was
    _place(state, work, day, reading)


@kernel
def _start(calendar: Record, day: int) -> None:
    calendar.first_day, calendar.only_day, calendar.last_day = day, day, day - 1


@kernel
def _patch(state: State, work: Work, day: int, reading: Floats) -> None:
    """Pass on what a reading says about a pan on a day that is no longer remembered."""
    core = state.core[0]
    if not (math.isnan(reading[at.PAN]) and math.isnan(reading[at.PAN_DAYS])):
        output.emit_patch(state, work, day, reading, Flag.LATE.value)
    if reading[at.PAN_SERVICED] > 0 and core.drift.shifted and core.drift.shift_start < day:
        drift.service(core)
        work.forecast[0].day, work.progress[0].changed = NEVER, True


@kernel
def _hold(state: State, work: Work, day: int, reading: Floats) -> None:
    calendar = state.core[0].calendar
    for field in range(len(reading)):
        if calendar.held_day != day or not math.isnan(reading[field]):
            state.held[field] = reading[field]
    calendar.held_day = day
    output.emit_patch(state, work, day, state.held, Flag.UNCONFIRMED.value)


@kernel
def _drop_stray_start(state: State, work: Work, day: int) -> None:
    """If it was the record's first row that had the wrong year, start again at `day`."""
    calendar = state.core[0].calendar
    if calendar.only_day == NEVER or 0 < day - calendar.last_day < _OTHER_YEAR_DAYS:
        return
    for stray in range(calendar.first_day, calendar.last_day + 1):
        row, note = state.rows[slot(stray)], state.notes[slot(stray)]
        row.flags, row.expected_mm = row.flags | Flag.UNCONFIRMED.value, math.nan
        if is_read(state, stray):
            # A patch keeps the reading, should the record come to pass over that date.
            row.patch, row.pan_days = True, note.stated_days
            output.emit(state, work, stray)
            row.patch, row.pan_days, row.observed_mm = False, 0, math.nan
        row.pan_mm, row.source = row.estimate_mm, note.unread_source
        output.emit(state, work, stray)
    calendar.last_weather_day = NEVER
    for fact in range(len(state.core[0].site.days)):
        state.core[0].site.days[fact] = NEVER
    _start(calendar, day)


@kernel
def _place(state: State, work: Work, day: int, reading: Floats) -> None:
    """Merge a reading into its day, and do what follows from whatever it changed."""
    calendar = state.core[0].calendar
    if abs(day - calendar.only_day) > 1:  # one row of a file can give two days
        calendar.only_day = NEVER
    is_new = day > calendar.last_day
    if is_new and calendar.last_day >= calendar.first_day:
        close(state, work)
    while calendar.last_day < day:
        _advance(state, work)
        if calendar.last_day < day:
            estimation.estimate(state, work, calendar.last_day)
    n_days = 1 if math.isnan(reading[at.PAN_DAYS]) else int(reading[at.PAN_DAYS])
    _reach_back(state, work, day - n_days + 1)

    row = state.rows[slot(day)]
    was_read, was_serviced = is_read(state, day), row.flags & Flag.SERVICED.value
    new_weather, new_pan = merge.weather(state, day, reading), merge.pan(state, day, reading)
    new_weather |= merge.site(state, day, reading)
    if not (is_new or new_weather or new_pan):
        return
    work.progress[0].changed = True
    if day == calendar.last_day:
        if is_new or new_weather or not was_read:
            estimation.estimate(state, work, day)
        return

    work.forecast[0].day = NEVER
    revise(state, day)
    if is_read(state, day) and not was_read:
        row.flags |= Flag.LATE.value
        screening.count_repeats(state, day)
    if row.flags & Flag.SERVICED.value and not was_serviced:
        drift.service(state.core[0])
    if new_weather:
        # An estimate stands once a reading has been, or is about to be, set against it.
        if not is_read(state, day) and row.source != Source.SPLIT.value:
            estimation.estimate(state, work, day)
        learning.learn_weather(state, work, day)
    for later in range(day, calendar.last_day):
        if is_read(state, later) and later - max(state.rows[slot(later)].pan_days, 1) < day:
            screening.settle(state, work, later)
    work.forecast[0].day = NEVER


@kernel
def close(state: State, work: Work) -> None:
    """Judge the open day's reading and learn from the day."""
    core = state.core[0]
    day = core.calendar.last_day
    if state.rows[slot(day)].flags & Flag.SERVICED.value:
        drift.service(core)
        work.forecast[0].day = NEVER
    learning.learn_weather(state, work, day)
    if is_read(state, day):
        screening.count_repeats(state, day)
        screening.settle(state, work, day)
    drift.mark(core.drift, revise(state, day), day)


@kernel
def _advance(state: State, work: Work) -> None:
    """Open the next day, in the place of the oldest."""
    core = state.core[0]
    day = core.calendar.last_day + 1
    if day - MEMORY_DAYS >= core.calendar.first_day:
        scores.add(core.tally, state.rows[slot(day)])
        if state.notes[slot(day)].unsent:
            output.emit(state, work, day)
    core.calendar.last_day = day
    _clear(state, day)
    drift.mark(core.drift, state.rows[slot(day)], day)


@kernel
def _reach_back(state: State, work: Work, day: int) -> None:
    """Start the record at `day` if it started later, as far as the memory allows."""
    calendar = state.core[0].calendar
    while calendar.first_day > max(day, calendar.last_day - MEMORY_DAYS + 1):
        calendar.first_day -= 1
        _clear(state, calendar.first_day)
        estimation.estimate(state, work, calendar.first_day)
        work.progress[0].changed = True


@kernel
def _clear(state: State, day: int) -> None:
    output.blank(state.rows[slot(day)], day)
    note = state.notes[slot(day)]
    note.stated_days, note.total_odds = 0, 0.0
    note.weather_learned = note.pan_learned = note.judged = False
    for field in range(state.inputs.shape[1]):
        state.inputs[slot(day), field] = math.nan
