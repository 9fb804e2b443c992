"""Weather not to be believed: impossible, stuck, copied from earlier days, or wildly at odds.

Evidence is in log odds. Calms, fog and dry seasons repeat a value too, so repeating a limit counts
for little unless the other channels contradict it.
"""

from __future__ import annotations

import enum
import math

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import kernel
from service.model import parameters as p
from service.model.arrays import Floats, Struct, clip, struct
from service.model.channels import AT, CLEARNESS, N_FIELDS, RAIN, RH, WIND
from service.record.reading import WEATHER_FIELDS, WEATHER_RANGES


class FaultReason(enum.IntEnum):
    """Why a weather value was left out."""

    NONE = 0
    IMPOSSIBLE = 1
    STUCK = 2
    REPEATS = 3
    AT_ODDS = 4


HISTORY_DAYS = 32  # so that a month copied from the one before is seen
_LOWEST, _HIGHEST = np.array([WEATHER_RANGES[name] for name in WEATHER_FIELDS]).T.copy()

SENSOR = struct(
    value="f8",  # today's, in the channel's unit
    column="i8",  # the field that it came from
    days="f8",  # with a value so far
    used_days="f8",  # with one that was used
    offset="f8",  # the mean of those, less what would have been guessed for them
    last="f8",  # the latest value as received
    since_day="i8",  # the first day of the run of that value
    repeats="f8",
    stuck_evidence="f8",
    repeat_chance="f8",  # that a value which has repeated does so again
    match_chance="f8",  # that two days of a month have the same value
    odd_evidence="f8",
    fault_day="i8",  # the first day of the fault that was found today
    history=("f8", HISTORY_DAYS),  # as received, the latest first
    matches=("f4", HISTORY_DAYS),  # changes in a row that copied those of so many days before
    match_days=("f4", HISTORY_DAYS),  # the days that those span
)


@kernel
def drop_impossible(
    fields: Floats,
    top_mj_m2: float,
    daylight_h: float,
    usual_tmax_c: float,
    usual_tmin_c: float,
    faults: NDArray[np.uint8],
) -> None:
    """Blank the values that no instrument can give. The sky's limits are NaN if unknown."""
    for column in range(N_FIELDS):
        _drop(fields, faults, column, fields[column] < _LOWEST[column])
        _drop(fields, faults, column, fields[column] > _HIGHEST[column])
    _drop(fields, faults, AT.sunshine_h, fields[AT.sunshine_h] > daylight_h + p.TWILIGHT)
    _drop(fields, faults, AT.solar_mj_m2, fields[AT.solar_mj_m2] > top_mj_m2 + p.TWILIGHT)
    tmax_c, tmin_c = fields[AT.tmax_c], fields[AT.tmin_c]
    odder = AT.tmin_c if abs(tmin_c - usual_tmin_c) > abs(tmax_c - usual_tmax_c) else AT.tmax_c
    _drop(fields, faults, odder, tmin_c > tmax_c + p.CROSSED_C)
    crossed = fields[AT.rh_min_pct] > fields[AT.rh_max_pct] + p.CROSSED_PCT
    _drop(fields, faults, AT.rh_min_pct, crossed)
    _drop(fields, faults, AT.rh_max_pct, crossed)


@kernel
def _drop(fields: Floats, faults: NDArray[np.uint8], column: int, impossible: bool) -> None:
    if impossible:
        fields[column], faults[column] = math.nan, FaultReason.IMPOSSIBLE.value


@kernel
def check(sensor: Struct, channel: int, day: int, received: float, surprise: float) -> int:
    """The `FaultReason` to leave today's value out, given how far other channels put it, in sd."""
    stuck = _is_stuck(sensor, channel, day, received, surprise)
    copied_days = _copied_days(sensor, received)
    at_odds = channel != RAIN and _is_at_odds(sensor, surprise)  # any day can bring a downpour
    sensor.days += 1
    if stuck:
        sensor.fault_day = sensor.since_day
        return FaultReason.STUCK.value
    sensor.fault_day = day - max(copied_days - 1, 0)
    if copied_days:
        return FaultReason.REPEATS.value
    return FaultReason.AT_ODDS.value if at_odds else FaultReason.NONE.value


@kernel
def is_doubted(sensor: Struct) -> bool:
    """Whether the sensor is likely enough to be stuck that an estimate is better without it."""
    return bool(sensor.stuck_evidence > p.DOUBT_EVIDENCE)


@kernel
def _is_stuck(sensor: Struct, channel: int, day: int, received: float, surprise: float) -> bool:
    repeated = received == sensor.last and not (channel == RAIN and received == 0)
    calm = channel == WIND and received == 0
    fog = (channel == RH and received >= 99) or (channel == CLEARNESS and received == 0)
    if sensor.repeats and not is_doubted(sensor):
        sensor.repeat_chance += p.REPEAT_RATE * (repeated - sensor.repeat_chance)
    disagreement = min((surprise**2 - 1) / 2, p.DAY_EVIDENCE)
    if not repeated:
        sensor.last, sensor.since_day, sensor.repeats = received, day, 0.0
        sensor.stuck_evidence = max(disagreement, 0.0) if calm or fog else 0.0
        return False
    sensor.repeats += 1
    if calm or fog:
        sensor.stuck_evidence += disagreement + (p.CALM_EVIDENCE if calm else p.FOG_EVIDENCE)
    else:
        sensor.stuck_evidence -= math.log(sensor.repeat_chance)
    if sensor.stuck_evidence > p.FAULT_EVIDENCE and sensor.repeats >= p.FAULT_REPEATS:
        sensor.stuck_evidence = math.inf  # until it moves, even if the weather comes round to it
    return math.isinf(sensor.stuck_evidence)


@kernel
def _copied_days(sensor: Struct, received: float) -> int:
    """How many of the latest values are a copy of earlier ones, if that is beyond chance."""
    history, matches, match_days = sensor.history, sensor.matches, sensor.match_days
    changed = 1.0 * (received != history[0])
    most = days = equal = 0.0
    for lag in range(HISTORY_DAYS):
        same = 1.0 * (received == history[lag])
        matches[lag], match_days[lag] = (
            same * (matches[lag] + changed),
            same * (match_days[lag] + 1),
        )
        equal += same
        if matches[lag] > most:
            most, days = float(matches[lag]), float(match_days[lag])
    for lag in range(HISTORY_DAYS - 1, 0, -1):
        history[lag] = history[lag - 1]
    history[0] = received
    if most < p.FAULT_REPEATS:
        sensor.match_chance += p.REPEAT_RATE * (equal / HISTORY_DAYS - sensor.match_chance)
        return 0
    evidence = -most * math.log(clip(sensor.match_chance, 1 / HISTORY_DAYS, 1.0))
    return int(days) if evidence > p.FAULT_EVIDENCE else 0


@kernel
def _is_at_odds(sensor: Struct, surprise: float) -> bool:
    """A CUSUM of the squared surprises beyond the odd."""
    if sensor.days < p.SENSOR_WARM_UP_DAYS:
        return False
    limit = p.WILD_SD**2 - p.ODD_SD**2
    sensor.odd_evidence = clip(sensor.odd_evidence + surprise**2 - p.ODD_SD**2, 0.0, limit)
    return bool(sensor.odd_evidence == limit and abs(surprise) > p.ODD_SD)
