"""What a reading is: one day's evaporation, a total for several, or not to be believed."""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.engine import sharing
from service.engine.core import estimation, learning
from service.engine.core.ring import clip, is_read, oldest_day, revise, rounded, slot
from service.engine.core.state import State, Work
from service.engine.core.terms import PAN_COEFFICIENT
from service.engine.sharing import LONGEST_INFERRED_DAYS
from service.record.estimate import Flag, Source

is_impossible, _share = kernel(sharing.is_impossible), kernel(sharing.share)

_SUSPECT, _STUCK = Flag.SUSPECT.value, Flag.STUCK.value
_INFERRED = Flag.INFERRED_TOTAL.value
_OVERFLOW_RAIN_MM = 25.0
_SHORT_GAP_DAYS, _LONGEST_PART_DAYS = 3, 7
_FIRST_ODDS, _PART_ODDS = 0.05, 0.015  # against one day
_MOST_EVIDENCE = 8.0  # as a log-likelihood ratio
_SURE = 0.9  # how likely a reading's kind must be for the model to learn from it
_FIRST_READINGS = 30
_HABIT_KEPT = 0.93
_DOUBTFUL_REPEATS, _STUCK_REPEATS, _STUCK_CONTRADICTION_MM = 4, 14, 3.0


@kernel
def settle(state: State, work: Work, day: int) -> None:
    """Decide what a day's reading is, set the values that it gives, and learn from it once."""
    core, row, note = state.core[0], revise(state, day), state.notes[slot(day)]
    _unsettle(state, day)
    n_days, sure = note.stated_days, True
    if n_days == 0 and day - row.pan_days + 1 < oldest_day(state):
        n_days = row.pan_days  # its gap is partly forgotten, so the first judgement stands
        row.flags |= _INFERRED
    elif n_days == 0:
        n_days, sure = _infer_days(state, day)
    row.pan_days = n_days
    core.calendar.readings += not note.judged
    note.judged = True
    if day - n_days + 1 < oldest_day(state):
        return  # only the fold has all the days of so long a total

    if _is_suspect(state, day, n_days) or row.flags & _STUCK:
        row.flags |= _SUSPECT
        return
    if n_days == 1:
        row.pan_mm, row.source = rounded(row.observed_mm), Source.OBSERVED.value
    else:
        _share(state.rows, day - n_days + 1, day, row.observed_mm)
    for covered in range(day - n_days + 1, day + 1):
        revise(state, covered).flags |= _INFERRED * (n_days > 1 and note.stated_days == 0)
        covered_note = state.notes[slot(covered)]
        # Its weather may yet come. A pan that has long had none can at least teach its seasons.
        sure &= covered_note.has_weather or core.calendar.last_weather_day < oldest_day(state)
        sure &= not covered_note.pan_learned
    core.calendar.last_pan_day = max(core.calendar.last_pan_day, day)
    follows_on = day > oldest_day(state) and is_read(state, day - 1)
    plain = follows_on or note.stated_days > 0 or n_days > _SHORT_GAP_DAYS
    # A new model is easily misled, so it starts on readings whose number of days is beyond doubt.
    if sure and (plain or core.calendar.readings > _FIRST_READINGS) and not _may_be_stuck(state):
        learning.learn_pan(state, work, day, n_days)
        core.calendar.plain_lessons += plain
        for covered in range(day - n_days + 1, day + 1):
            state.notes[slot(covered)].pan_learned = True


@kernel
def _unsettle(state: State, day: int) -> None:
    """Take back whatever an earlier judgement of this day's reading did."""
    first = max(day - state.rows[slot(day)].pan_days + 1, oldest_day(state))
    for covered in range(day - 1, first - 1, -1):
        row = state.rows[slot(covered)]
        if row.source == Source.SPLIT.value:
            if row.pan_days > 1:
                break  # the rest is another total's
            _fall_back(state, covered)
    _fall_back(state, day)
    state.rows[slot(day)].flags &= ~_SUSPECT


@kernel
def _fall_back(state: State, day: int) -> None:
    row = revise(state, day)
    row.pan_mm, row.source = row.estimate_mm, state.notes[slot(day)].unread_source
    row.flags &= ~_INFERRED


@kernel
def _expect(state: State, day: int, n_days: int) -> tuple[float, float]:
    """The estimate for the days that end on `day`, and its variance."""
    estimate_mm = variance = sd_sum = 0.0
    for covered in range(day - n_days + 1, day + 1):
        estimate_mm += state.rows[slot(covered)].estimate_mm
        variance += state.notes[slot(covered)].variance
        sd_sum += math.sqrt(state.notes[slot(covered)].variance)
    return estimate_mm, 0.9 * variance + 0.1 * sd_sum**2  # neighbouring errors are a little alike


@kernel
def _is_suspect(state: State, day: int, n_days: int) -> bool:
    pan_mm = state.rows[slot(day)].observed_mm
    estimate_mm, variance = _expect(state, day, n_days)
    surprise = (pan_mm - estimate_mm) / math.sqrt(variance)
    rain_mm = 0.0
    for covered in range(day - n_days + 1, day + 1):
        rain_mm += math.expm1(state.notes[slot(covered)].wetness)
    # Less is needed to doubt a pan that may have overflowed, or a total that nobody stated.
    doubtful = rain_mm > _OVERFLOW_RAIN_MM or n_days > max(state.notes[slot(day)].stated_days, 1)
    too_much = is_impossible(pan_mm, estimate_mm, n_days) or (
        doubtful and pan_mm > 2 * estimate_mm + 5
    )
    return bool(pan_mm < 0 or (too_much and surprise > 5))


@kernel
def _infer_days(state: State, day: int) -> tuple[int, bool]:
    """How many days an unmarked reading covers, and whether that is clear.

    After a gap it may cover one day, the whole gap, or its end, if the pan was refilled on the way.
    These are weighed by their likelihoods and by what this station's observers usually do.
    """
    gap, oldest = 0, oldest_day(state)
    while gap < LONGEST_INFERRED_DAYS and day - gap > oldest and not is_read(state, day - gap - 1):
        gap += 1
    habits, note = state.core[0].habits, state.notes[slot(day)]
    if gap == 0:
        habits.apart_mm = habits.penpan_own_mm = habits.penpan_all_mm = 0.0
        return 1, True
    kind = int(gap > _SHORT_GAP_DAYS)
    # Until the pan's level is known, a habit could feed on its own mistakes.
    forms_habit = not note.judged and estimation.is_calibrated(state)
    if forms_habit:
        note.total_odds = (habits.totals[kind] + 0.15) / (habits.singles[kind] + 0.3)
    elif not note.judged:
        note.total_odds = _odds_by_physics(state, day, gap)
        forms_habit = note.total_odds > 1

    whole = part = likeliest = 0.0
    if gap < LONGEST_INFERRED_DAYS:
        whole = note.total_odds * _likelihood(state, day, gap + 1)
    part_days = 1
    for n_days in range(2, min(gap, _LONGEST_PART_DAYS) + 1):
        weight = _PART_ODDS * _likelihood(state, day, n_days)
        weight *= min(habits.totals[0] / (habits.singles[0] + 1), 10.0) + 0.1
        part += weight
        if weight > likeliest:
            likeliest, part_days = weight, n_days
    single = _likelihood(state, day, 1)
    evidence = single + whole + part
    if forms_habit:
        habits.totals[kind] = _HABIT_KEPT * habits.totals[kind] + whole / evidence
        habits.singles[kind] = _HABIT_KEPT * habits.singles[kind] + single / evidence
    if single > evidence / 2:
        return 1, single > _SURE * evidence
    return (gap + 1, whole > _SURE * evidence) if whole > part else (part_days, False)


@kernel
def _odds_by_physics(state: State, day: int, gap: int) -> float:
    """The odds of a total, from the readings since the pan was last read on two days running.

    Their sum is nearer to PenPan's either for the days that were read, or for all the days.
    """
    habits, calendar = state.core[0].habits, state.core[0].calendar
    # How far a pan may be from PenPan, as a log ratio: further, the less weather is measured.
    variance = 0.15**2 + 0.25**2 * (calendar.wind_days == 0) + 0.3**2 * (calendar.weather_days == 0)
    evidence = (
        math.log((habits.apart_mm + 1) / (habits.penpan_own_mm + 1)) ** 2
        - math.log((habits.apart_mm + 1) / (habits.penpan_all_mm + 1)) ** 2
    ) / (2 * variance + 1 / (habits.penpan_own_mm + 1))
    if gap < LONGEST_INFERRED_DAYS:
        own_mm = all_mm = 0.0
        for covered in range(day - gap, day + 1):
            own_mm = PAN_COEFFICIENT * state.notes[slot(covered)].penpan_mm
            all_mm += own_mm
        habits.apart_mm += clip(state.rows[slot(day)].observed_mm, 0.0, 3 * all_mm + 10)
        habits.penpan_own_mm += own_mm
        habits.penpan_all_mm += all_mm
    return float(_FIRST_ODDS * math.exp(clip(evidence, 0.0, _MOST_EVIDENCE)))


@kernel
def _likelihood(state: State, day: int, n_days: int) -> float:
    """Of the reading if it covers `n_days`, under Student's t with 7 degrees of freedom."""
    estimate_mm, variance = _expect(state, day, n_days)
    error_mm = state.rows[slot(day)].observed_mm - estimate_mm
    return float((1 + error_mm**2 / (5 * variance)) ** -4 / math.sqrt(variance))


@kernel
def count_repeats(state: State, day: int) -> None:
    """Flag a value that stays the same for weeks while the weather says that it should move."""
    habits, row, note = state.core[0].habits, state.rows[slot(day)], state.notes[slot(day)]
    if row.observed_mm != habits.repeated_mm:
        habits.repeated_mm, habits.repeats, habits.contradiction = row.observed_mm, 1, 0.0
        return
    habits.repeats += 1
    frozen = row.observed_mm == 0 and (note.tmin_c < 0 or row.estimate_mm < 1)
    if note.has_weather and day > oldest_day(state) and not frozen:
        unshown_mm = abs(row.expected_mm - state.rows[slot(day - 1)].expected_mm) - 0.2
        if _reads_whole_mm(state):  # then rounding hides most changes from day to day
            unshown_mm = abs(row.expected_mm - row.observed_mm) - 0.7
        habits.contradiction += max(unshown_mm, 0.0)
    if habits.repeats < _STUCK_REPEATS or habits.contradiction < _STUCK_CONTRADICTION_MM:
        return
    # The first of the run may well be true.
    left, earlier = habits.repeats - 1, day
    while left > 0 and earlier >= oldest_day(state):
        repeat = state.rows[slot(earlier)]
        if repeat.observed_mm == habits.repeated_mm:
            if repeat.flags & _STUCK:
                return
            _unsettle(state, earlier)
            repeat.flags |= _STUCK | _SUSPECT
            left -= 1
        earlier -= 1


@kernel
def _reads_whole_mm(state: State) -> bool:
    whole = True
    for day in range(oldest_day(state), state.core[0].calendar.last_day + 1):
        whole &= not state.rows[slot(day)].observed_mm % 1 > 0
    return whole


@kernel
def _may_be_stuck(state: State) -> bool:
    habits = state.core[0].habits
    return bool(habits.repeats >= _DOUBTFUL_REPEATS and habits.contradiction > 0.5)
