"""Wind and rain that were summed over the days that nobody came.

An anemometer's counter and a rain gauge go on adding while the pan is unread. Taken as one day's,
such a wind run is a gale, which would make the pan's total look like one day's too.
"""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.model import parameters as p
from service.model.arrays import Floats, Struct, struct
from service.model.channels import AT
from service.model.habits import HABIT, learn_habit, likelihood, odds_of_total

_LEAST_WIND_MS = 0.1

STATE = struct(
    days="f8",  # of wind that was surely one day's
    log_wind="f8",  # their recent mean
    windless_days="i8",  # in a row with neither wind nor a pan reading
    rainless_days="i8",  # the same for rain
    habit=HABIT,
)


@kernel
def spread(state: Struct, fields: Floats, pan_is_read: bool) -> None:
    """Replace a day's wind, and its rain, by their daily means if they seem to be totals."""
    wind_ms, gap = fields[AT.wind_ms], state.windless_days
    if wind_ms >= 0 and gap == 0:
        state.days += 1
        step = math.log(wind_ms + _LEAST_WIND_MS) - state.log_wind
        state.log_wind += step / min(state.days, p.WIND_RUN_MEMORY_DAYS)
    elif wind_ms >= 0 and state.days and gap < p.LONGEST_INFERRED_DAYS:
        total = odds_of_total(state.habit) * _likelihood(state, wind_ms / (gap + 1))
        chance = total / (total + _likelihood(state, wind_ms))
        learn_habit(state.habit, chance, 1 - chance)
        if chance > 0.5:
            fields[AT.wind_ms] /= gap + 1
            fields[AT.rain_mm] /= min(state.rainless_days, gap) + 1
    absent = not pan_is_read
    state.windless_days = gap + 1 if absent and math.isnan(wind_ms) else 0
    state.rainless_days = (
        state.rainless_days + 1 if absent and math.isnan(fields[AT.rain_mm]) else 0
    )


@kernel
def _likelihood(state: Struct, wind_ms: float) -> float:
    error = math.log(wind_ms + _LEAST_WIND_MS) - state.log_wind
    return float(likelihood(error, p.WIND_LOG_SD**2 * (1 + 1 / state.days)))
