"""Catching a pan that starts to read high or low, and following it without accepting it.

The filter takes up part of any step as wander. So each CUSUM follows how a unit step since its
start would have moved the state, and tests the errors against what would be left of it (Willsky and
Jones 1976). An alarm takes that part back out of the state, and puts the step into the shift.
"""

from __future__ import annotations

import math

import numpy as np

from evolving.compiled import kernel
from service.model import kalman
from service.model import parameters as p
from service.model.arrays import NEVER, Struct, add_scaled, clip, dot
from service.model.kalman import FIRST_TERM, SHIFT, SLOW
from service.model.pan import Pan
from service.record.estimate import Flag

_EPOCH, _ONE_DAY = np.datetime64("1970-01-01"), np.timedelta64(1, "D")
_LEAST_SHIFT, _MOST_SHIFT = 0.05, 20.0
_SIZE_CLIP_SD = 8.0  # a step is sized by its errors nearly as they are


@kernel
def advance(pan: Pan, day: int) -> None:
    """Let a shifted or serviced pan's level move, and a shift lapse."""
    state, drift, x = pan.state[0], pan.state[0].drift, pan.filter.mean
    x[SHIFT] = clip(x[SHIFT], _LEAST_SHIFT, _MOST_SHIFT)
    if not state.lessons:
        drift.accepted_day = day
    if drift.direction and day >= drift.lapse_day:
        _accept(pan, x[SHIFT], drift.start_day)
    if not drift.direction and not drift.settling:
        return
    kept, moves = 1.0, day - state.last_reading_day <= p.FAULT_DAYS
    if drift.direction and not drift.dismissed and state.last_reading_day < day - 1:
        # Unseen, a fault is expected to go on about as long again as it has lasted.
        lasted_days = state.last_reading_day - drift.start_day + 1
        kept = math.exp(-1 / clip(2.0 * lasted_days, 1.0, p.FAULT_DAYS))
    doubt = (1 - kept**2) * (x[SHIFT] - drift.accepted) ** 2
    variance = doubt + moves * (p.SHIFT_DRIFT_SD * x[SHIFT]) ** 2
    kalman.decay(pan.filter, SHIFT, kept, drift.accepted, variance)


@kernel
def service(pan: Pan, day: int) -> None:
    """Accept whatever level the next readings show, starting from the one before any fault."""
    drift = pan.state[0].drift
    level = pan.filter.mean[SHIFT] if drift.dismissed else drift.accepted
    kalman.decay(pan.filter, SHIFT, 0.0, level, (p.SHIFT_SD / 2 * level) ** 2)
    drift.accepted, drift.accepted_day, drift.settling = level, day, p.SETTLING_READINGS
    drift.direction, drift.dismissed, drift.alarm_day = 0, False, NEVER


@kernel
def mark(pan: Pan, day: int, row: Struct) -> None:
    """Write the pan's present condition on the day's row."""
    drift = pan.state[0].drift
    if not drift.direction or drift.dismissed:
        return
    row["flags"] |= Flag.SHIFTED.value
    if day < drift.alarm_day + p.ALARM_DAYS:
        row["flags"] |= Flag.DRIFT_UP.value if drift.direction > 0 else Flag.DRIFT_DOWN.value
    row.shift_pct = math.floor(1000 * _size(pan) + 0.5) / 10
    row.shift_start = _EPOCH + drift.start_day * _ONE_DAY


@kernel
def watch(
    pan: Pan,
    day: int,
    n_days: int,
    estimate_mm: float,
    error_mm: float,
    variance: float,
    robust: float,
    vouched: bool,
) -> None:
    """Take in a reading that the filter has just learned, with the variance `robust`."""
    state, drift, x = pan.state[0], pan.state[0].drift, pan.filter.mean
    if drift.settling or state.lessons < p.WARM_UP_READINGS:
        if drift.settling == 1:
            kalman.fix(pan.filter, SHIFT, x[SHIFT])
        drift.accepted, drift.settling = x[SHIFT], max(drift.settling - 1, 0)
        _restart(pan, day)
        return
    # Against less noise than this, clipped errors could never add up to a step.
    variance = max(variance, (p.DRIFT_LEAST_SD * estimate_mm) ** 2 / n_days)
    sd_mm = math.sqrt(variance)
    for side in range(2):
        direction, absorbed = 1 - 2 * side, pan.absorbed[side]
        cusum = drift.down if side else drift.up
        if _evidence(cusum, direction) <= 0:
            cusum.start_day = day - n_days + 1
            cusum.clipped = cusum.score = cusum.information = 0.0
            absorbed[:] = 0.0
        left_mm = estimate_mm - dot(pan.design, absorbed)
        add_scaled(absorbed, pan.filter.projection, left_mm / robust)
        cusum.clipped += left_mm / sd_mm * clip(error_mm / sd_mm, -p.DRIFT_CLIP_SD, p.DRIFT_CLIP_SD)
        cusum.score += left_mm / sd_mm * clip(error_mm / sd_mm, -_SIZE_CLIP_SD, _SIZE_CLIP_SD)
        cusum.information += left_mm**2 / variance
        if _evidence(cusum, direction) > p.ALARM_EVIDENCE:
            _take_step(pan, cusum, side, day, vouched)
            return
    if not drift.direction:
        _watch_ramp(pan, day, estimate_mm + error_mm, n_days, vouched)
    elif day >= drift.alarm_day + p.ALARM_DAYS and drift.direction * _size(pan) < p.SAME_LEVEL:
        _accept(pan, drift.accepted, drift.accepted_day)


@kernel
def _evidence(cusum: Struct, direction: int) -> float:
    """The log-likelihood ratio of a step since the CUSUM began."""
    return float(direction * p.STEP * cusum.clipped - p.STEP**2 / 2 * cusum.information)


@kernel
def _size(pan: Pan) -> float:
    return float(pan.filter.mean[SHIFT] / pan.state[0].drift.accepted - 1)


@kernel
def _take_step(pan: Pan, cusum: Struct, side: int, day: int, vouched: bool) -> None:
    """Move the state as if the step had been known, then raise an alarm or end one."""
    drift, x, change = pan.state[0].drift, pan.filter.mean, pan.absorbed[side]
    direction, start_day, before = 1 - 2 * side, cusum.start_day, _size(pan)
    variance = 1 / (cusum.information + p.SHIFT_SD**-2)
    change[SHIFT] -= x[SHIFT]
    add_scaled(x, change, -max(cusum.score * variance, _LEAST_SHIFT - 1))
    kalman.add_outer(pan.filter.covariance, change, variance)
    x[SHIFT] = clip(x[SHIFT], _LEAST_SHIFT, _MOST_SHIFT)
    drift.up.information = drift.down.information = math.inf
    if drift.direction != -direction or direction * _size(pan) > p.STEP:
        _alarm(pan, direction, start_day, day, vouched)
    elif drift.direction * _size(pan) < max(p.SAME_LEVEL, abs(before) / 3):
        _accept(pan, drift.accepted, drift.accepted_day)


@kernel
def _watch_ramp(pan: Pan, day: int, total_mm: float, n_days: int, vouched: bool) -> None:
    """Notice a change so slow that the coefficients follow it."""
    state, drift, x = pan.state[0], pan.state[0].drift, pan.filter.mean
    if state.lessons < p.REFERENCE_READINGS:
        _renew_reference(pan, day)
    due_mm = n_days * max(drift.accepted * dot(pan.reference, pan.terms), 0.0)
    drift.ramp_read_mm += (min(total_mm, 2 * due_mm + 5) - drift.ramp_read_mm) / p.RAMP_READINGS
    drift.ramp_due_mm += (due_mm - drift.ramp_due_mm) / p.RAMP_READINGS
    ramp = drift.ramp_read_mm / drift.ramp_due_mm - 1
    limit = max(p.RAMP, p.RAMP_SD * math.sqrt(state.spread.levels[SLOW]))
    if abs(ramp) < limit / 5:
        drift.ramp_day = day
    elif abs(ramp) > limit:
        drift.accepted = x[SHIFT] / (1 + ramp)
        _alarm(pan, 1 if ramp > 0 else -1, drift.ramp_day, day, vouched)


@kernel
def _alarm(pan: Pan, direction: int, start_day: int, day: int, vouched: bool) -> None:
    drift = pan.state[0].drift
    if drift.direction != direction:
        # A level that outlasts the one before it is the pan's own.
        lasted_days = clip(start_day - drift.accepted_day, p.ALARM_DAYS, p.LONGEST_SPELL_DAYS)
        drift.start_day, drift.lapse_day = start_day, day + lasted_days
    drift.direction, drift.alarm_day, drift.dismissed = direction, day, vouched


@kernel
def _accept(pan: Pan, shift: float, since_day: int) -> None:
    """End a shift, at its old level or at its new one."""
    drift = pan.state[0].drift
    kalman.fix(pan.filter, SHIFT, shift)
    drift.accepted, drift.accepted_day = shift, since_day
    drift.direction, drift.dismissed = 0, False
    _restart(pan, pan.state[0].last_day)


@kernel
def _restart(pan: Pan, day: int) -> None:
    drift = pan.state[0].drift
    drift.up.information = drift.down.information = math.inf
    _renew_reference(pan, day)


@kernel
def _renew_reference(pan: Pan, day: int) -> None:
    drift, x = pan.state[0].drift, pan.filter.mean
    for i in range(len(pan.reference)):
        pan.reference[i] = x[FIRST_TERM + i] * (1 + x[SLOW])
    drift.ramp_read_mm = drift.ramp_due_mm = max(drift.ramp_due_mm, 5.0)
    drift.ramp_day = day
