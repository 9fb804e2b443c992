"""Readings not to be believed, and those that deserve a look."""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.model import parameters as p
from service.model.arrays import Struct, Structs
from service.model.estimation import expect
from service.model.pan import use_estimate
from service.physics.quantity import Quantity
from service.record.estimate import Flag, Source

_STUCK = int(Flag.STUCK | Flag.SUSPECT)
_HIDDEN_MM, _HIDDEN_BY_ROUNDING_MM = 0.2, 0.7  # changes that a reading need not show


@kernel
def is_impossible(total_mm: Quantity, n_days: Quantity) -> Quantity:
    return (total_mm < 0) | (total_mm > p.MOST_READING_MM * n_days)


@kernel
def surprise_of(rows: Structs, notes: Structs, total_mm: float) -> float:
    """How far a total is from the estimate of its days, in standard deviations."""
    estimate_mm, variance_mm2 = expect(rows, notes)
    return (total_mm - estimate_mm) / math.sqrt(variance_mm2)


@kernel
def is_too_high(rows: Structs, weather: Structs, total_mm: float, inferred: bool) -> bool:
    """Whether no weather could explain a total for these days."""
    estimate_mm = rain_mm = 0.0
    for i in range(len(rows)):
        estimate_mm += rows[i].estimate_mm
        rain_mm += weather[i].rain_mm
    return bool(exceeds_belief(total_mm, estimate_mm, len(rows), rain_mm, inferred))


@kernel
def exceeds_belief(
    total_mm: Quantity,
    estimate_mm: Quantity,
    n_days: Quantity,
    rain_mm: Quantity,
    inferred: Quantity,
) -> Quantity:
    """Less is needed to doubt a pan that may have overflowed, or a total that nobody stated."""
    rest_mm = total_mm - 2 * (n_days - 1)
    doubtful = rest_mm > p.DOUBTFUL[0] * estimate_mm + p.DOUBTFUL[1]
    impossible = rest_mm > p.IMPOSSIBLE[0] * estimate_mm + p.IMPOSSIBLE[1]
    return impossible | (doubtful & (inferred | (rain_mm > p.OVERFLOW_RAIN_MM)))


@kernel
def is_unusual(surprise: Quantity) -> Quantity:
    return (surprise <= -p.UNUSUAL_SD[0]) | (surprise >= p.UNUSUAL_SD[1])


@kernel
def is_day_off(quality: Struct, day: int, row: Struct, reading_mm: float) -> bool:
    """Whether a zero stands for "not read", as unlikely zeros keep to this day of the week."""
    zeros, weekday, fewest = quality.zeros, day % 7, math.inf
    for other in range(len(zeros)):
        fewest = min(fewest, zeros[other])
    if reading_mm > 0:
        zeros[weekday] /= 2
    elif reading_mm == 0 and row.lower_mm > 0:
        zeros[weekday] = min(zeros[weekday] + 1, fewest + 2 * p.DAY_OFF_WEEKS)
    return bool(reading_mm == 0 and zeros[weekday] - fewest >= p.DAY_OFF_WEEKS)


@kernel
def count_repeats(quality: Struct, rows: Structs, used: Struct, note: Struct) -> None:
    """Follow how long a reading has stayed the same while the weather said that it should move."""
    row, reading_mm = rows[-1], note.reading_mm
    if reading_mm != quality.repeated_mm:
        quality.whole_readings = 0 if reading_mm % 1 else quality.whole_readings + 1
        quality.repeated_mm, quality.repeats, quality.change_mm = reading_mm, 1, 0.0
        return
    quality.repeats += 1
    frozen = reading_mm == 0 and (used.tmin_c < 0 or row.estimate_mm < 1)
    if frozen or not note.has_weather or len(rows) < 2:
        return
    change_mm = abs(row.expected_mm - rows[-2].expected_mm) - _HIDDEN_MM
    if quality.whole_readings >= p.WHOLE_MM_READINGS:
        change_mm = abs(row.expected_mm - reading_mm) - _HIDDEN_BY_ROUNDING_MM
    quality.change_mm += max(change_mm, 0.0)


@kernel
def may_be_stuck(quality: Struct) -> bool:
    return bool(quality.repeats >= p.DOUBTFUL_REPEATS and quality.change_mm > p.STUCK_CHANGE_MM / 6)


@kernel
def is_stuck(quality: Struct) -> bool:
    return bool(quality.repeats >= p.STUCK_REPEATS and quality.change_mm >= p.STUCK_CHANGE_MM)


@kernel
def mark_stuck(quality: Struct, rows: Structs, notes: Structs) -> int:
    """Take back the run of equal readings that ends the rows, but for its first, which may be true.

    Return how many days back that reached.
    """
    left, i = quality.repeats - 1, len(rows) - 1
    while i >= 0 and not rows[i]["flags"] & Flag.STUCK.value:
        if notes[i].reading_mm == quality.repeated_mm:
            if not left:
                break
            left -= 1
            rows[i]["flags"] |= _STUCK
            use_estimate(rows[i], notes[i])
        elif not math.isnan(notes[i].reading_mm):
            break
        elif rows[i].source == Source.SPLIT.value:
            use_estimate(rows[i], notes[i])
        i -= 1
    return len(rows) - 1 - i
