"""What a station knows of its pan, and of the days that a later reading may still revise."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from evolving.compiled import kernel
from evolving.online.core import rule_base
from evolving.online.core.rule_base import RuleBase
from service.model import parameters as p
from service.model import terms
from service.model.arrays import NEVER, Floats, Struct, Structs, struct
from service.model.habits import HABIT
from service.model.kalman import FIRST_TERM, N_LEVELS, SHIFT, YESTERDAY, Filter
from service.model.settings import Settings
from service.record.estimate import Flag, Source
from service.record.reading import MAX_PAN_DAYS

# The rules are told apart by the three terms after the constant, each over about this range, and
# may differ from each other in those four.
PREMISE_RANGES = (10.0, 15.0, 60.0)
N_RULE_TERMS = 1 + len(PREMISE_RANGES)

LEARNED_DAYS = p.LONGEST_INFERRED_DAYS + 1  # a longer total is shared, but teaches nothing
_REVISABLE_DAYS = 35  # enough for a month's total, or a stuck pan that is read thrice a week

NOTE = struct(
    penpan_mm="f8",
    rain_noise="f8",  # the factor by which rain raises the pan's variance
    imputation="f8",  # the relative variance due to guessed weather
    extras_unknown="f8",  # from 0, every `x_` channel measured, to 1
    noise_mm2="f8",  # the pan's own
    guessed_mm2="f8",  # what guessed weather adds
    state_mm2="f8",  # what the coefficients and levels add
    rules_mm="f8",  # the rules' deviation from the shared coefficients
    reading_mm="f8",  # after edits; NaN if there is none, or it is rejected or a day off's zero
    visited="?",  # whether anybody read the pan
    has_weather="?",
    has_wind="?",
    has_air="?",  # temperature or humidity
    unread_source="u1",
)
"""What the model knows of a day beside its row."""

_SPREAD = struct(
    noise_mm2="f8",  # the variance of a reading of 5 mm
    imputation="f8",  # a factor on the variance due to guessed weather
    unrest="f8",  # the recent errors' variance over their usual one, less 1
    levels=("f8", N_LEVELS),  # their variances
    recent_errors=("f8", N_LEVELS),  # standardised means, over about each level's time
    lower_sd="f8",  # the interval's reach
    upper_sd="f8",
)
# Of the log ratio of readings to PenPan, were they single days or were they totals.
_RATIOS = struct(
    count="f8",
    sums=("f8", 2),
    squares=("f8", 2),
    intervals=("i4", LEARNED_DAYS),  # how many readings came so many days after the one before
)
_QUALITY = struct(
    repeated_mm="f8",
    repeats="i8",
    change_mm="f8",  # of the weather, while the reading did not
    whole_readings="i8",  # in a row without a fraction of a millimetre
    zeros=("f8", 7),  # fading counts of unlikely zeros, by weekday
)
_ONSET = struct(start_day="i8", open="?", clipped="f8", score="f8", information="f8")
_DRIFT = struct(
    accepted="f8",  # the shift at which the pan is taken to be right
    accepted_day="i8",  # since when it has been
    direction="i8",  # 1 or -1 while shifted; otherwise 0
    dismissed="?",  # an edit accepted the shift, so it is followed but not flagged
    start_day="i8",
    alarm_day="i8",
    lapse_day="i8",
    settling="i8",  # readings until a new level is known
    ramp_read_mm="f8",  # running means of readings, and of the reference's estimates
    ramp_due_mm="f8",
    ramp_day="i8",  # when they last agreed
)
_STATE = struct(
    first_day="i8",  # since the last break
    last_day="i8",
    last_visit_day="i8",
    last_reading_day="i8",  # of one that was believed
    last_weather_day="i8",
    revised="i8",  # how many of the latest days today's step has changed
    n_learned="i8",  # readings learned from
    n_plain_learned="i8",  # those whose number of days was beyond doubt
    plain_readings="i8",  # such readings, learned or not
    error_mm="f8",  # yesterday's
    spread=_SPREAD,
    short_gaps=HABIT,
    long_gaps=HABIT,
    ratios=_RATIOS,
    quality=_QUALITY,
    drift=_DRIFT,
)


class Pan(NamedTuple):
    """The model of a pan."""

    state: Structs  # one element
    filter: Filter
    prior_variance: Floats  # of each element of the filter's state
    rules: RuleBase
    designs: Floats  # [day % LEARNED_DAYS]: how that day's estimate depends on the state
    onsets: Structs  # the tests for a step on each of some recent days
    absorbed: Floats  # [onset]: how a unit step there would have moved the state
    reference: Floats  # the coefficients that slow ramps are measured against
    # Working space.
    design: Floats
    terms: Floats
    premise: Floats


class DayArrays(NamedTuple):
    """An `ESTIMATE`, a `WEATHER_USED` and a `NOTE` for each of a run of days."""

    rows: Structs
    weather: Structs
    notes: Structs


def prior(settings: Settings, n_extras: int) -> Pan:
    state = np.zeros(1, _STATE)
    state[["last_day", "last_visit_day", "last_reading_day", "last_weather_day"]] = NEVER
    state["spread"] = (p.NOISE_MM2, 1.0, 0.0, np.square(p.LEVEL_SD), 0.0, p.Z_90, p.Z_90)
    state["quality"][["repeated_mm", "whole_readings"]] = math.nan, p.WHOLE_MM_READINGS
    state["drift"][["accepted", "alarm_day"]] = 1.0, NEVER

    sd = np.array([*p.LEVEL_SD, 0.0, 0.0, *terms.PRIOR_SD, *[p.EXTRA_SD] * n_extras])
    mean = np.zeros(len(sd))
    mean[SHIFT], sd[YESTERDAY] = 1.0, p.YESTERDAY_SD
    mean[FIRST_TERM : FIRST_TERM + terms.N_TERMS] = terms.PRIOR_MEAN
    share = p.RULE_VARIANCE_SHARE * (settings.max_rules > 1)
    return Pan(
        state=state,
        filter=Filter(mean, np.diag(sd**2), np.zeros(len(sd))),
        prior_variance=sd**2,
        rules=rule_base.create(
            n_premise=len(PREMISE_RANGES),
            prior_variance=share * np.square(terms.PRIOR_SD[:N_RULE_TERMS]),
            dthr=settings.dthr,
            max_rules=settings.max_rules,
            forgetting=p.RULE_FORGETTING,
        ),
        designs=np.zeros((LEARNED_DAYS, len(sd))),
        onsets=np.zeros(p.ONSETS, _ONSET),
        absorbed=np.zeros((p.ONSETS, len(sd))),
        reference=mean[FIRST_TERM:].copy(),
        design=np.zeros(len(sd)),
        terms=np.zeros(len(sd) - FIRST_TERM),
        premise=np.zeros(len(PREMISE_RANGES)),
    )


@kernel
def revisable_days(state: Struct, day: int) -> int:
    """How many days, ending on this one, its reading may revise."""
    unread_days = min(day - state.last_visit_day, MAX_PAN_DAYS)
    return int(min(max(unread_days, _REVISABLE_DAYS), day - state.first_day + 1))


@kernel
def is_read(row: Struct) -> bool:
    """Whether a day has its value from a reading."""
    source = row.source
    return bool(
        source == Source.OBSERVED.value
        or source == Source.SPLIT.value
        or source == Source.EDITED.value
    )


@kernel
def set_value(row: Struct, source: int, pan_mm: float, lower_mm: float, upper_mm: float) -> None:
    row.source, row.pan_mm, row.adjusted_mm = source, pan_mm, pan_mm
    row.pan_lower_mm, row.pan_upper_mm = lower_mm, upper_mm
    clear_flags(row, Flag.CARRIED.value)


@kernel
def use_estimate(row: Struct, note: Struct) -> None:
    set_value(row, note.unread_source, row.estimate_mm, row.lower_mm, row.upper_mm)
    clear_flags(row, Flag.INFERRED_TOTAL.value)


@kernel
def clear_flags(row: Struct, flags: int) -> None:
    row["flags"] = int(row["flags"]) & ~flags
