"""Everything that a station remembers, as plain arrays. A snapshot is these arrays' bytes."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from service.record.reading import FIELDS, WEATHER_FIELDS

Record: TypeAlias = Any  # one element of a structured array; compiled code reads it by attribute
Records: TypeAlias = NDArray[np.void]
Floats: TypeAlias = NDArray[np.float64]

MEMORY_DAYS = 64
NEVER = -(10**6)  # a day before any date

# Columns of a reading.
N_WEATHER, N_FIELDS = len(WEATHER_FIELDS), len(FIELDS)
TMAX, TMIN, TMEAN, RH, RH_MAX, RH_MIN, WIND, SUNSHINE, SOLAR, RAIN = range(N_WEATHER)
PAN, PAN_DAYS, PAN_SERVICED, LATITUDE, LONGITUDE, ELEVATION, WIND_HEIGHT = range(
    N_WEATHER, N_FIELDS
)


def _record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


SITE = _record(
    latitude="f8",
    elevation_m="f8",
    wind_height_m="f8",
    days="3i8",  # of the latest reading that gave each of these
    guessed_latitude="f8",
)

# Days count from 1970-01-01.
CALENDAR = _record(
    first_day="i8",
    last_day="i8",  # the open day
    last_pan_day="i8",
    last_lesson_day="i8",
    last_weather_day="i8",
    held_day="i8",
    only_day="i8",  # the first date, until one comes that is not next to it
    readings="i8",
    lessons="i8",  # readings learned from
    plain_lessons="i8",  # those that could not be mistaken for a total, or the reverse
    weather_days="i8",
    wind_days="i8",
)

RECENT = _record(last_error="f8", levels="3f8")  # in mm; relative, from fast to slow

SPREAD = _record(
    noise="f8",  # the variance of a reading of 5 mm
    imputation="f8",  # a factor on the variance due to imputed weather
    wander="f8",  # the variance of the pan's level, relative to it
    lower="f8",  # the interval's reach, in standard deviations
    upper="f8",
)

HABITS = _record(
    totals="2f8",  # fading counts of what followed a short gap, and a long one
    singles="2f8",
    apart_mm="f8",  # the readings since the pan was last read on two days running
    penpan_own_mm="f8",  # PenPan for their own days, and with the gaps before them
    penpan_all_mm="f8",
    repeated_mm="f8",
    repeats="f8",
    contradiction="f8",  # how much the weather changed while the reading did not, in mm
)

# Levels are ratios of readings to DENFIS's output: each is some sum `read` over its sum `due`.
DRIFT = _record(
    scale="f8",  # what DENFIS's output is multiplied by
    baseline="f8",  # the pan's level now
    accepted_scale="f8",  # these two as they were before the pan shifted
    accepted="f8",
    anchor="f8",  # the level that slow ramps are measured from
    read="f8",  # since the pan shifted or was serviced
    due="f8",
    output_now="f8",  # running means of DENFIS's output, as it is and by the reference
    output_then="f8",
    recent_read="f8",  # over about a month
    recent_due="f8",
    mean_error="f8",
    inflation="f8",
    shifted="i8",
    newly_shifted="i8",
    shift_start="i8",
    direction="i8",
    alarm_day="i8",
    alarms="i8",
    settling="i8",  # readings to go until a serviced pan's level is known
    anchored_day="i8",  # when the level was last at the anchor
)
CUSUM = _record(evidence="f8", read="f8", due="f8", start_day="i8")

# Sums over scored days, then counts over all days.
TALLY = _record(
    days="f8",
    error="f8",
    absolute="f8",
    square="f8",
    relative="f8",
    positive_days="f8",
    pan="f8",
    pan_square="f8",
    inside="f8",
    suspect="f8",
    sources="7f8",
)

CORE = _record(
    site=SITE,
    calendar=CALENDAR,
    recent=RECENT,
    spread=SPREAD,
    habits=HABITS,
    drift=DRIFT,
    up=CUSUM,
    down=CUSUM,
    tally=TALLY,  # of the days that have left the memory
)

# What is kept of a day beside its row of output.
NOTE = _record(
    tmax_c="f4",  # the weather as used, cleaned and imputed
    tmin_c="f4",
    rh_pct="f4",
    wind_ms="f4",
    clearness="f4",
    wetness="f4",  # log(1 + rain_mm)
    latitude="f4",  # given or guessed
    penpan_mm="f4",
    variance="f4",  # of the estimate
    total_odds="f4",  # the station's habit when the reading was first judged
    stated_days="u2",  # `pan_days` as received, or 0
    unread_source="u1",  # the day's source if its reading cannot be used
    has_weather="?",
    weather_learned="?",
    pan_learned="?",
    judged="?",
    unsent="?",
)

# What is worked out about one day on the way to its estimate.
FORECAST = _record(
    day="i8",
    value_mm="f8",
    denfis_mm="f8",
    correction_mm="f8",
    noise="f8",  # the four parts of the variance
    imputation="f8",
    wander="f8",
    parameters="f8",
    extras_unknown="f8",  # from 0, all measured, to 1
)

PROGRESS = _record(emitted="i8", changed="?")


class State(NamedTuple):
    """A station. The first three arrays are rings, with a place for each remembered day."""

    rows: Records
    notes: Records
    inputs: NDArray[np.float32]  # the weather as received: WEATHER_FIELDS, then the extras
    core: Records  # one record
    held: Floats  # a reading from far ahead, until the next date confirms it
    moments: Floats  # of the weather channels: their covariance, and in the last row their mean
    extras: Floats  # the count, mean and variance of each extra channel
    model: Floats  # DENFIS
    reference: Floats  # its shared coefficients when the pan was last taken to be right
    corrector: Floats  # how much of the recent errors to expect again


class Work(NamedTuple):
    """Scratch space for one call, about the day that was last described."""

    forecast: Records  # one record
    channels: Floats
    order: NDArray[np.int64]
    sweep: Floats
    uncertainty: Floats  # the variance of each channel: 0 if it was measured
    premise: Floats
    terms: Floats
    memory: Floats
    lesson: Floats  # the premise, then the terms, averaged over the days that a reading covers
    progress: Records  # one record
    out: Records
    out_notes: Records
