"""Catching a pan that starts to read high or low, and following it without accepting it.

DENFIS learns readings divided by `scale`, so it keeps describing the pan as it was, and every
level here is a ratio of readings to its output. A two-sided CUSUM watches for a step away from
`baseline`, a slow mean of that ratio; `anchor` catches a ramp too slow for the CUSUM.
"""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.engine.core import recent
from service.engine.core.ring import EPOCH, NO_DATE, ONE_DAY, clip
from service.engine.core.state import Record
from service.record.estimate import Flag

ALARM_DAYS = 30
_WARM_UP_READINGS, _REFERENCE_READINGS, _SETTLING_READINGS = 180, 730, 45
_STEP = 0.16  # the change that the CUSUM is tuned to
_THRESHOLD = 4.15  # its log-likelihood ratio at an alarm, at a typical station
_TYPICAL_NOISE, _LEAST_NOISE = 0.23, 0.14  # as shares of the day's evaporation
_LEAST_SD_MM = 0.3  # pans are read to 0.1 or 0.2 mm, so smaller errors say nothing
_CLIP_SD = 1.5  # a run of errors should raise an alarm, not one large one
_LEVEL_CLIP_SD, _NEW_LEVEL_CLIP_SD = 1.8, 8.0
_RECENT_KEPT, _LEVEL_KEPT, _BASELINE_RATE = 0.97, 0.99, 0.004
_RAMP, _SAME_LEVEL = 0.18, 0.06
_FAULT_DAYS = 180.0
_FLAGS = int(Flag.DRIFT_UP | Flag.DRIFT_DOWN | Flag.SHIFTED)


@kernel
def accepted_level(drift: Record) -> float:
    """The level at which the pan is taken to be right."""
    return float(drift.accepted if drift.shifted else drift.baseline)


@kernel
def scale_after(drift: Record, last_read_day: int, unread_days: int) -> float:
    """The scale to estimate with. Unseen, a fault is expected to go on about as it has lasted."""
    if not drift.shifted:
        return float(drift.scale)
    lasted_days = last_read_day - drift.shift_start + 1
    kept = math.exp(-unread_days / clip(2 * lasted_days, 1.0, _FAULT_DAYS))
    return float(kept * drift.scale + (1 - kept) * drift.accepted_scale)


@kernel
def raised(drift: Record, day: int) -> int:
    """The direction of the alarm that stands on `day`, or 0."""
    return int(drift.direction) if day < drift.alarm_day + ALARM_DAYS else 0


@kernel
def mark(drift: Record, row: Record, day: int) -> None:
    """Write the pan's present condition on the latest day's row."""
    row.flags &= ~_FLAGS
    row.shift_pct, row.shift_start = math.nan, NO_DATE
    if raised(drift, day):
        row.flags |= Flag.DRIFT_UP.value if drift.direction > 0 else Flag.DRIFT_DOWN.value
    if drift.shifted:
        row.flags |= Flag.SHIFTED.value
        row.shift_pct = math.floor(1000 * (drift.baseline / drift.accepted - 1) + 0.5) / 10
        row.shift_start = EPOCH + drift.shift_start * ONE_DAY


@kernel
def service(core: Record) -> None:
    """Accept whatever level the next readings show, starting from the one before the fault."""
    drift = core.drift
    _follow(core, accepted_level(drift))
    drift.shifted = drift.direction = 0
    drift.settling = _SETTLING_READINGS
    drift.due = drift.recent_due / 8
    drift.read = drift.due * drift.baseline


@kernel
def wants_reference(core: Record) -> bool:
    """Whether the model as it now stands should become the one that levels are judged by."""
    drift = core.drift
    young = core.calendar.lessons < _REFERENCE_READINGS and not drift.shifted
    return bool(young or drift.settling or drift.newly_shifted)


@kernel
def discount_learning(core: Record, now_mm: float, then_mm: float) -> None:
    """Restate past levels for what DENFIS has learned, or it would make any fault look normal."""
    drift = core.drift
    if wants_reference(core):
        drift.output_then, drift.newly_shifted = drift.output_now, 0
    before = drift.output_then / drift.output_now
    drift.output_now += (1 - _LEVEL_KEPT) * (now_mm + _LEAST_SD_MM - drift.output_now)
    drift.output_then += (1 - _LEVEL_KEPT) * (then_mm + _LEAST_SD_MM - drift.output_then)
    change = drift.output_then / drift.output_now / before
    drift.accepted *= change
    drift.accepted_scale *= change
    drift.anchor *= change


@kernel
def watch(core: Record, day: int, pan_mm: float, denfis_mm: float, variance: float) -> None:
    """Take in a reading, beside DENFIS's output and the variance of its error."""
    drift = core.drift
    if denfis_mm == 0:
        return
    expected_mm = denfis_mm * drift.baseline
    error_mm = pan_mm - expected_mm
    # Against less noise than this, clipped errors could never add up to a step.
    sd_mm = max(math.sqrt(variance), _LEAST_NOISE * expected_mm, _LEAST_SD_MM)
    read, due = _track_level(drift, day, error_mm / sd_mm, denfis_mm / sd_mm)
    if drift.settling or core.calendar.lessons < _WARM_UP_READINGS:
        drift.settling = max(drift.settling - 1, 0)
        drift.anchor, drift.anchored_day = drift.baseline, day
        return

    threshold = _threshold(drift, clip(error_mm / math.sqrt(variance), -_CLIP_SD, _CLIP_SD))
    for direction in (1, -1):
        cusum = core.up if direction > 0 else core.down
        if cusum.evidence <= 0:
            cusum.evidence, cusum.read, cusum.due, cusum.start_day = 0.0, 0.0, 0.0, day
        step = direction * _STEP * expected_mm / sd_mm
        cusum.evidence += step * (clip(error_mm / sd_mm, -_CLIP_SD, _CLIP_SD) - step / 2)
        cusum.read, cusum.due = cusum.read + read, cusum.due + due
        if cusum.evidence > threshold:
            _step_found(core, cusum, direction)
            return
    _look_back(core, day)


@kernel
def _track_level(drift: Record, day: int, error: float, signal: float) -> tuple[float, float]:
    """Move the levels, given a reading's error and DENFIS's output in standard deviations.

    Return what the reading adds to two sums, whose ratio is a level by weighted least squares.
    """
    limit = _NEW_LEVEL_CLIP_SD if drift.settling or raised(drift, day) else _LEVEL_CLIP_SD
    read, due = (drift.baseline * signal + clip(error, -limit, limit)) * signal, signal**2
    drift.recent_read = _RECENT_KEPT * drift.recent_read + read
    drift.recent_due = _RECENT_KEPT * drift.recent_due + due
    if drift.shifted or drift.settling:
        drift.read, drift.due = _LEVEL_KEPT * drift.read + read, _LEVEL_KEPT * drift.due + due
        _set_level(drift, drift.read / drift.due)
    else:
        drift.baseline += _BASELINE_RATE * (drift.recent_read / drift.recent_due - drift.baseline)
    return read, due


@kernel
def _threshold(drift: Record, error: float) -> float:
    """The evidence for an alarm, set so that false ones are about as rare everywhere.

    They come more easily where errors last, so that a month's mean varies more than that of
    independent errors would, and where little noise lets evidence gather quickly.
    """
    rate = 0.05
    drift.mean_error += rate * (error - drift.mean_error)
    inflation = drift.mean_error**2 * (2 - rate) / rate
    drift.inflation += 0.0015 * (min(inflation, 4 * drift.inflation) - drift.inflation)
    quiet = _TYPICAL_NOISE * drift.baseline * math.sqrt(drift.recent_due * (1 - _RECENT_KEPT))
    return float(_THRESHOLD * max(drift.inflation, 1.0) ** 0.7 * max(quiet, 0.4) ** 0.4)


@kernel
def _step_found(core: Record, cusum: Record, direction: int) -> None:
    drift, level = core.drift, cusum.read / cusum.due
    near = max(_SAME_LEVEL * drift.accepted, abs(drift.baseline - drift.accepted) / 3)
    if drift.shifted and abs(level - drift.accepted) < near:
        _recover(core)
        return
    # The readings that raise an alarm overstate it, so some weight goes to the level before.
    doubt = cusum.due / 4
    drift.read, drift.due = cusum.read + doubt * drift.baseline, cusum.due + doubt
    _alarm(core, direction, accepted_level(drift), cusum.start_day)


@kernel
def _look_back(core: Record, day: int) -> None:
    """Notice a slow ramp, or that a shifted pan has crept back to its old level and stays there."""
    drift = core.drift
    if drift.shifted:
        steady = max(core.up.evidence, core.down.evidence) < 1 and not raised(drift, day)
        if steady and abs(drift.baseline / drift.accepted - 1) < _SAME_LEVEL:
            _recover(core)
        return
    ramp = drift.baseline / drift.anchor - 1
    if abs(ramp) < _RAMP / 5:
        drift.anchored_day = day
    elif abs(ramp) > _RAMP:
        drift.read, drift.due = drift.recent_read, drift.recent_due
        _alarm(core, 1 if ramp > 0 else -1, drift.anchor, drift.anchored_day)


@kernel
def _alarm(core: Record, direction: int, accepted: float, start_day: int) -> None:
    drift = core.drift
    if not drift.shifted:
        drift.shifted = drift.newly_shifted = 1
        drift.shift_start, drift.accepted_scale = start_day, drift.scale * accepted / drift.baseline
    if drift.alarms and core.calendar.last_day - drift.alarm_day < 365:
        drift.inflation *= 1.3  # each alarm cuts short a run of errors that would have raised it
    drift.accepted, drift.direction, drift.alarm_day = accepted, direction, core.calendar.last_day
    drift.alarms += 1
    _follow(core, drift.read / drift.due)


@kernel
def _recover(core: Record) -> None:
    drift = core.drift
    drift.shifted = drift.direction = 0
    _follow(core, drift.accepted)
    drift.scale = drift.accepted_scale


@kernel
def _follow(core: Record, level: float) -> None:
    """Start afresh at a new level, which now stands for the recent errors."""
    drift = core.drift
    _set_level(drift, level)
    drift.recent_read, drift.mean_error = drift.recent_due * drift.baseline, 0.0
    core.up.evidence = core.down.evidence = 0.0
    recent.forget(core.recent)


@kernel
def _set_level(drift: Record, level: float) -> None:
    drift.scale = drift.baseline = clip(level, 0.05, 20.0)
