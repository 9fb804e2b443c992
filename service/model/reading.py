"""What a reading is: one day's evaporation, a total for several, or not to be believed."""

from __future__ import annotations

import math

from evolving.compiled import inlined, kernel
from service.model import drift, learning, quality, totals
from service.model import parameters as p
from service.model.arrays import Struct, rounded
from service.model.pan import LEARNED_DAYS, DayArrays, Pan, is_read, set_value
from service.record.days import Action
from service.record.estimate import Flag, Source

_WEATHER_WAIT_DAYS = 64  # a pan that has had no weather for this long can still teach its seasons


@kernel
def edited(action: int, ratio: float, value_mm: float) -> float:
    """A value after its edit. Without hindsight, an adjustment of unknown size rejects it."""
    if action == Action.REJECT.value:
        return math.nan
    return float(value_mm / ratio if action == Action.ADJUST.value else value_mm)


@inlined
def take_reading(pan: Pan, day: int, facts: Struct, table: DayArrays) -> None:
    """Judge the reading of the table's last day, give its days their values, and learn from it."""
    state, row, note = pan.state[0], table.rows[-1], table.notes[-1]
    is_set, vouched = facts.action == Action.SET.value, _is_vouched(facts.action)
    reading_mm = edited(facts.action, facts.edit_value, facts.observed_mm)
    note.reading_mm = facts.edit_value if is_set else reading_mm
    note.visited = is_set or not math.isnan(facts.observed_mm)
    stated = vouched or facts.pan_days > 0
    if not stated and quality.is_day_off(state.quality, day, row, note.reading_mm):
        row["flags"] |= Flag.SUSPECT.value
        note.reading_mm, note.visited = math.nan, False
    gap = min(day - state.last_visit_day - 1, len(table.rows) - 1, p.LONGEST_INFERRED_DAYS)
    follows_on = state.last_visit_day == day - 1
    if note.visited:
        state.last_visit_day = day
    if math.isnan(note.reading_mm):
        return

    n_days, sure, ambiguous = max(int(facts.pan_days), 1), True, False
    plain = follows_on or facts.pan_days > 0
    if gap and not (plain or is_set):
        n_days, sure, ambiguous = _judge_gap(state, _last(table, gap + 1))
        plain = sure and n_days > p.SHORT_GAP_DAYS + 1
    row.pan_days, inferred = n_days, n_days > 1 and not facts.pan_days
    covered = _last(table, n_days)
    total_mm = note.reading_mm * len(covered.rows) / n_days
    state.revised = max(state.revised, len(covered.rows), (gap + 1) * ambiguous)

    if not vouched:
        quality.count_repeats(state.quality, table.rows, table.weather[-1], note)
        if quality.is_stuck(state.quality):
            reach = quality.mark_stuck(state.quality, table.rows, table.notes)
            state.revised = max(state.revised, reach)
            return
    if not _is_believed(covered, total_mm, inferred, vouched):
        return
    changed = is_set or facts.action == Action.ADJUST.value
    source = Source.SPLIT.value if n_days > 1 else Source.OBSERVED.value
    teaches = sure and _can_teach(state, day, covered)
    totals.share(covered.rows, covered.notes, total_mm, Source.EDITED.value if changed else source)
    for i in range(len(covered.rows) if inferred else 0):
        covered.rows[i]["flags"] |= Flag.INFERRED_TOTAL.value
    if ambiguous:
        totals.mark_ambiguous(table.rows[-gap - 1 :], note.reading_mm, inferred)
        drift.service(pan, day)  # the level stays open, since the other view may prove right
    state.last_reading_day = day
    state.plain_readings += follows_on or facts.pan_days > 0
    if teaches and (vouched or not quality.may_be_stuck(state.quality)):
        state.n_plain_learned += plain
        learning.learn(pan, day, covered.rows, covered.notes, total_mm, vouched)


@kernel
def take_month(pan: Pan, day: int, facts: Struct, table: DayArrays) -> None:
    """Share the total of the month that ends today among its unread days, and learn from it."""
    state, action = pan.state[0], facts.month_action
    total_mm = edited(action, facts.month_value, facts.month_mm)
    month = _last(table, _day_of_month(day))
    unread = False
    for i in range(len(month.rows)):
        unread |= not is_read(month.rows[i])
    if math.isnan(total_mm) or not unread:
        return
    state.revised = max(state.revised, len(month.rows))
    if not _is_believed(month, total_mm, False, _is_vouched(action)):
        return
    teaches = _can_teach(state, day, month)
    source = Source.EDITED.value if action == Action.ADJUST.value else Source.SPLIT.value
    totals.share(month.rows, month.notes, total_mm, source)
    state.last_reading_day = state.last_visit_day = day
    if teaches:
        state.n_plain_learned += 1
        learning.learn(pan, day, month.rows, month.notes, total_mm, _is_vouched(action))


@kernel
def fill_unread(facts: Struct, row: Struct, note: Struct) -> None:
    """Fill a day without a reading, where the record knows better than the estimate."""
    if facts.action == Action.REJECT.value or facts.action == Action.ADJUST.value:
        if not math.isnan(row.shift_pct):  # the edit says that the shift is a fault
            sound = 1 / (1 + row.shift_pct / 100)
            lower_mm, upper_mm = rounded(sound * row.lower_mm), rounded(sound * row.upper_mm)
            set_value(row, row.source, rounded(sound * row.estimate_mm), lower_mm, upper_mm)
    elif not (math.isnan(facts.carried_mm) or note.has_weather or note.visited):
        pan_mm = rounded(facts.carried_mm)
        lower_mm, upper_mm = min(row.lower_mm, pan_mm), max(row.upper_mm, pan_mm)
        set_value(row, Source.ESTIMATED.value, pan_mm, lower_mm, upper_mm)
        row["flags"] |= Flag.CARRIED.value


@kernel
def _is_vouched(action: int) -> bool:
    return bool(action == Action.ACCEPT.value or action == Action.SET.value)


@kernel
def _last(table: DayArrays, n_days: int) -> DayArrays:
    return DayArrays(table.rows[-n_days:], table.weather[-n_days:], table.notes[-n_days:])


@kernel
def _judge_gap(state: Struct, days: DayArrays) -> tuple[int, bool, bool]:
    """The days that a reading after a gap covers, whether to learn it, and whether none can say."""
    n_days = len(days.rows)
    if n_days <= p.LONGEST_INFERRED_DAYS:
        usual_days = totals.usual_days(state.ratios, n_days)
        if usual_days == n_days:
            totals.weigh_against_physics(state.ratios, days.notes)
        if not totals.is_anchored(state):
            evidence = totals.evidence_for_totals(state.ratios, days.notes[-1])
            ambiguous = abs(evidence) < p.CLEAR_EVIDENCE
            # A new model is easily misled, so at first it learns only what is beyond doubt.
            sure = not ambiguous or state.ratios.count > p.CALIBRATED_READINGS
            if evidence > 0 and usual_days < n_days:
                return totals.likelier_days(days.rows, days.notes, usual_days), False, ambiguous
            return n_days if evidence > 0 else 1, sure, ambiguous
    n_days, sure = totals.infer_days(state, days.rows, days.notes)
    return n_days, sure, False


@kernel
def _is_believed(days: DayArrays, total_mm: float, inferred: bool, vouched: bool) -> bool:
    """Flag a total for these days as suspect or unusual, if it is."""
    row, surprise = days.rows[-1], quality.surprise_of(days.rows, days.notes, total_mm)
    too_high = surprise > p.SUSPECT_SD and quality.is_too_high(
        days.rows, days.weather, total_mm, inferred
    )
    if quality.is_impossible(total_mm, len(days.rows)) or (too_high and not vouched):
        row["flags"] |= Flag.SUSPECT.value
        return False
    if quality.is_unusual(surprise) and not vouched:
        row["flags"] |= Flag.UNUSUAL.value
    return True


@kernel
def _can_teach(state: Struct, day: int, days: DayArrays) -> bool:
    """Whether a total for these days, before it is shared, says something new and sound."""
    teaches = len(days.rows) <= LEARNED_DAYS and not days.rows[-1]["flags"] & Flag.UNCONFIRMED.value
    no_weather = day - state.last_weather_day > _WEATHER_WAIT_DAYS
    for i in range(len(days.rows)):
        teaches &= not is_read(days.rows[i])
    return bool(teaches and (no_weather or days.notes[-1].has_weather))


@kernel
def _day_of_month(day: int) -> int:
    """For days since 1970-01-01, counting years from March so that leap days come last."""
    of_era = (day + 719468) % 146097
    year = (of_era - of_era // 1460 + of_era // 36524 - of_era // 146096) // 365
    of_year = of_era - (365 * year + year // 4 - year // 100)
    return of_year - (153 * ((5 * of_year + 2) // 153) + 2) // 5 + 1
