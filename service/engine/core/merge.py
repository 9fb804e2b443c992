"""Laying a reading's fields over those already known. Each returns whether anything changed."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import kernel
from service.engine.core import state as at
from service.engine.core.ring import is_read, slot
from service.engine.core.state import Floats, State
from service.record.estimate import Flag


@kernel
def site(state: State, day: int, reading: Floats) -> bool:
    facts = state.core[0].site
    before = (facts.latitude, facts.elevation_m, facts.wind_height_m)
    facts.latitude = _fact(facts.days, 0, day, facts.latitude, reading[at.LATITUDE])
    facts.elevation_m = _fact(facts.days, 1, day, facts.elevation_m, reading[at.ELEVATION])
    facts.wind_height_m = _fact(facts.days, 2, day, facts.wind_height_m, reading[at.WIND_HEIGHT])
    return (
        _differs(before[0], facts.latitude)
        or _differs(before[1], facts.elevation_m)
        or _differs(before[2], facts.wind_height_m)
    )


@kernel
def weather(state: State, day: int, reading: Floats) -> bool:
    inputs, changed = state.inputs[slot(day)], False
    for index in range(len(inputs)):
        value = reading[index if index < at.N_WEATHER else index - at.N_WEATHER + at.N_FIELDS]
        if not math.isnan(value):
            before, inputs[index] = inputs[index], value
            changed |= before != inputs[index]
            state.notes[slot(day)].weather_learned &= not math.isnan(before)
    return changed


@kernel
def pan(state: State, day: int, reading: Floats) -> bool:
    row, note = state.rows[slot(day)], state.notes[slot(day)]
    before = (row.flags, note.stated_days)
    changed = _differs(row.observed_mm, reading[at.PAN])
    if changed and is_read(state, day):
        row.flags = (row.flags | Flag.CORRECTED.value) & ~Flag.STUCK.value
    row.observed_mm = _newer(row.observed_mm, reading[at.PAN])
    note.stated_days = _newer(float(note.stated_days), reading[at.PAN_DAYS])
    if reading[at.PAN_SERVICED] > 0:
        row.flags |= Flag.SERVICED.value
    return changed or before != (row.flags, note.stated_days)


@kernel
def _fact(days: NDArray[np.int64], index: int, day: int, old: float, new: float) -> float:
    if math.isnan(new) or day < days[index]:  # an old duplicate must not move the station back
        return old
    days[index] = day
    return new


@kernel
def _newer(old: float, new: float) -> float:
    return old if math.isnan(new) else new


@kernel
def _differs(old: float, new: float) -> bool:
    return not math.isnan(new) and new != old
