"""Catching a pan that starts to read high or low, and following it without accepting it.

The filter takes up part of any step as wander. So for each of some recent onsets, a test follows
how a unit step would have moved the state, and weighs the errors against what would be left of it
(Willsky and Jones 1976). An alarm takes that part back out of the state, and shifts the pan.
"""

from __future__ import annotations

import math

from evolving.compiled import inlined, kernel
from evolving.online.core.least_squares import dot
from service.model import kalman
from service.model import parameters as p
from service.model.arrays import EPOCH, NEVER, ONE_DAY, Struct, add_scaled, clip
from service.model.kalman import FIRST_TERM, SHIFT, SLOW
from service.model.pan import Pan
from service.record.estimate import Flag

_LEAST_SHIFT, _MOST_SHIFT = 0.05, 20.0
_SIZE_CLIP_SD = 8.0  # a step is sized by its errors nearly as they are


@inlined
def advance(pan: Pan, day: int) -> None:
    """Let a shifted or serviced pan's level move, and a shift lapse."""
    state, drift, x = pan.state[0], pan.state[0].drift, pan.filter.mean
    x[SHIFT] = clip(x[SHIFT], _LEAST_SHIFT, _MOST_SHIFT)
    if not state.n_learned:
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


@inlined
def mark(pan: Pan, day: int, row: Struct) -> None:
    """Write the pan's present condition on the day's row."""
    drift = pan.state[0].drift
    if not drift.direction or drift.dismissed:
        return
    row["flags"] |= Flag.SHIFTED.value
    if day < drift.alarm_day + p.ALARM_DAYS:
        row["flags"] |= Flag.DRIFT_UP.value if drift.direction > 0 else Flag.DRIFT_DOWN.value
    row.shift_pct = math.floor(1000 * _size(pan) + 0.5) / 10
    row.shift_start = EPOCH + drift.start_day * ONE_DAY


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
    if drift.settling or state.n_learned < p.WARM_UP_READINGS:
        if drift.settling == 1:
            kalman.fix(pan.filter, SHIFT, x[SHIFT])
        drift.accepted, drift.settling = x[SHIFT], max(drift.settling - 1, 0)
        _restart(pan, day)
        return
    if state.n_learned % p.ONSET_READINGS == 0:
        _open_onset(pan, state.n_learned // p.ONSET_READINGS % len(pan.onsets), day - n_days + 1)
    likeliest = _weigh_onsets(pan, estimate_mm, error_mm, math.sqrt(variance), robust)
    if _evidence(pan.onsets[likeliest]) > p.ALARM_EVIDENCE:
        _take_step(pan, likeliest, day, vouched)
        return
    if not drift.direction:
        _watch_ramp(pan, day, estimate_mm + error_mm, n_days, vouched)
    elif day >= drift.alarm_day + p.ALARM_DAYS and drift.direction * _size(pan) < p.SAME_LEVEL:
        _accept(pan, drift.accepted, drift.accepted_day)


@kernel
def _open_onset(pan: Pan, slot: int, day: int) -> None:
    """Start to test for a step on this day, in place of the oldest test."""
    onset = pan.onsets[slot]
    onset.start_day, onset.open = day, True
    onset.clipped = onset.score = onset.information = 0.0
    pan.absorbed[slot][:] = 0.0


@kernel
def _weigh_onsets(
    pan: Pan, estimate_mm: float, error_mm: float, sd_mm: float, robust: float
) -> int:
    """Add a reading to each open test, and return the likeliest."""
    surprise, likeliest = error_mm / sd_mm, 0
    for slot in range(len(pan.onsets)):
        onset = pan.onsets[slot]
        if not onset.open:
            continue
        left_mm = estimate_mm - dot(pan.design, pan.absorbed[slot])
        add_scaled(pan.absorbed[slot], pan.filter.projection, left_mm / robust)
        onset.clipped += left_mm / sd_mm * clip(surprise, -p.DRIFT_CLIP_SD, p.DRIFT_CLIP_SD)
        onset.score += left_mm / sd_mm * clip(surprise, -_SIZE_CLIP_SD, _SIZE_CLIP_SD)
        onset.information += (left_mm / sd_mm) ** 2
        if _evidence(onset) > _evidence(pan.onsets[likeliest]):
            likeliest = slot
    return likeliest


@kernel
def _evidence(onset: Struct) -> float:
    """The log-likelihood ratio of a step, up or down, at this onset."""
    if not onset.open:
        return 0.0
    return float(p.STEP * abs(onset.clipped) - p.STEP**2 / 2 * onset.information)


@kernel
def _size(pan: Pan) -> float:
    return float(pan.filter.mean[SHIFT] / pan.state[0].drift.accepted - 1)


@kernel
def _take_step(pan: Pan, slot: int, day: int, vouched: bool) -> None:
    """Move the state as if the step had been known, then raise an alarm or end one."""
    drift, x, change = pan.state[0].drift, pan.filter.mean, pan.absorbed[slot]
    onset, before = pan.onsets[slot], _size(pan)
    direction = 1 if onset.clipped > 0 else -1
    variance = 1 / (onset.information + p.SHIFT_SD**-2)
    change[SHIFT] -= x[SHIFT]
    add_scaled(x, change, -max(onset.score * variance, _LEAST_SHIFT - 1))
    kalman.add_outer(pan.filter.covariance, change, variance)
    x[SHIFT] = clip(x[SHIFT], _LEAST_SHIFT, _MOST_SHIFT)
    _close_onsets(pan)
    if drift.direction != -direction or direction * _size(pan) > p.STEP:
        _alarm(pan, direction, onset.start_day, day, vouched)
    elif drift.direction * _size(pan) < max(p.SAME_LEVEL, abs(before) / 3):
        _accept(pan, drift.accepted, drift.accepted_day)


@kernel
def _watch_ramp(pan: Pan, day: int, total_mm: float, n_days: int, vouched: bool) -> None:
    """Notice a change so slow that the coefficients follow it."""
    state, drift, x = pan.state[0], pan.state[0].drift, pan.filter.mean
    if state.n_learned < p.REFERENCE_READINGS:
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
    _close_onsets(pan)
    _renew_reference(pan, day)


@kernel
def _close_onsets(pan: Pan) -> None:
    for slot in range(len(pan.onsets)):
        pan.onsets[slot].open = False


@kernel
def _renew_reference(pan: Pan, day: int) -> None:
    drift, x = pan.state[0].drift, pan.filter.mean
    for i in range(len(pan.reference)):
        pan.reference[i] = x[FIRST_TERM + i] * (1 + x[SLOW])
    drift.ramp_read_mm = drift.ramp_due_mm = max(drift.ramp_due_mm, 5.0)
    drift.ramp_day = day
