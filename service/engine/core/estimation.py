"""Estimating a day."""

from __future__ import annotations

import math

from evolving.compiled import kernel
from evolving.online.core import inference as denfis
from evolving.online.core.layout import N_RULES
from service.engine.core import drift, recent, spread
from service.engine.core.ring import revise, rounded, slot
from service.engine.core.state import State, Work
from service.engine.core.terms import describe
from service.record.estimate import Flag, Source

CALIBRATED_READINGS = 30
RETIRED_DAYS = 365


@kernel
def is_calibrated(state: State) -> bool:
    return bool(state.core[0].calendar.plain_lessons >= CALIBRATED_READINGS)


@kernel
def estimate(state: State, work: Work, day: int) -> None:
    """Write the model's estimate of a day on its row, as the value to use until one is read."""
    core, row, note = state.core[0], revise(state, day), state.notes[slot(day)]
    bad_weather = describe(state, work, day)
    _forecast(state, work, day)
    forecast = work.forecast[0]
    value_mm = forecast.value_mm
    note.variance = spread.variance_of(forecast)
    sd_mm = math.sqrt(note.variance)
    row.estimate_mm = row.pan_mm = rounded(value_mm)
    row.lower_mm = rounded(max(value_mm - core.spread.lower * sd_mm, 0.0))
    row.upper_mm = rounded(value_mm + core.spread.upper * sd_mm)
    row.expected_mm = rounded(forecast.denfis_mm * drift.accepted_level(core.drift))
    row.rules = state.model[N_RULES]

    row.flags &= ~(Flag.BAD_WEATHER.value | Flag.UNCALIBRATED.value)
    row.flags |= Flag.BAD_WEATHER.value * bad_weather
    row.flags |= Flag.UNCALIBRATED.value * (not is_calibrated(state))
    note.unread_source = Source.ESTIMATED.value if note.has_weather else Source.SEASONAL.value
    if day - core.calendar.last_pan_day > RETIRED_DAYS:
        note.unread_source = Source.EXTRAPOLATED.value
    row.source = note.unread_source


@kernel
def _forecast(state: State, work: Work, day: int) -> None:
    """Put in `work.forecast` the estimate of the day that `work` describes, and its parts."""
    core, forecast = state.core[0], work.forecast[0]
    forecast.denfis_mm = max(denfis.predict(state.model, work.premise, work.terms), 0.0)
    forecast.parameters = denfis.shared_variance(state.model, work.terms) * core.drift.scale**2
    days_since = day - core.calendar.last_lesson_day
    unread_days = max(days_since - 1, 0) if core.calendar.lessons else 0
    level_mm = forecast.denfis_mm * drift.scale_after(
        core.drift, core.calendar.last_lesson_day, unread_days
    )
    recent.recall(core.recent, days_since, level_mm, work.memory)
    forecast.correction_mm = denfis.predict(state.corrector, work.memory, work.memory)
    forecast.value_mm = max(level_mm + forecast.correction_mm, 0.0)
    spread.assess(core.spread, work, state.notes[slot(day)], forecast.value_mm, unread_days)


@kernel
def recall(state: State, work: Work, day: int) -> None:
    """Have `work` describe and forecast a day, as it mostly still does."""
    if work.forecast[0].day != day:
        describe(state, work, day)
        _forecast(state, work, day)
