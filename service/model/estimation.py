"""Estimating a day, before its reading is seen.

sound = coefficients · terms + the rules' deviation
estimate = shift × (sound + (sound + floor) × levels) + share × yesterday's error
"""  # noqa: RUF002

from __future__ import annotations

import math

from evolving.compiled import inlined, kernel
from evolving.online.core import rules
from evolving.online.core.least_squares import dot
from service.model import kalman, terms
from service.model import parameters as p
from service.model.arrays import Floats, Struct, Structs, clip, rounded
from service.model.kalman import FAST, FIRST_TERM, MIDDLE, N_LEVELS, SHIFT, SLOW, YESTERDAY
from service.model.pan import LEARNED_DAYS, PREMISE_RANGES, Pan, use_estimate
from service.record.estimate import Flag, Source


@inlined
def advance(pan: Pan, n_days: int) -> None:
    """The filter's step in time: levels fade and wander, and coefficients grow less sure."""
    covariance, variances = pan.filter.covariance, pan.state[0].spread.levels
    for level in range(N_LEVELS):
        kept = math.exp(-n_days / p.LEVEL_DAYS[level])
        kalman.decay(pan.filter, level, kept, 0.0, variances[level] * (1 - kept**2))
        for onset in range(len(pan.absorbed)):
            pan.absorbed[onset, level] *= kept
    pan.state[0].spread.unrest *= math.exp(-n_days / p.UNREST_DAYS)
    for i in range(YESTERDAY, len(covariance)):
        grown = covariance[i, i] + n_days * p.COEFFICIENT_DRIFT * pan.prior_variance[i]
        covariance[i, i] = max(covariance[i, i], min(grown, pan.prior_variance[i]))


@kernel
def place_premise(values: Floats, premise: Floats) -> None:
    """Where these terms lie among the rules."""
    for i in range(len(premise)):
        premise[i] = values[1 + i] / PREMISE_RANGES[i]


@inlined
def estimate(pan: Pan, day: int, row: Struct, note: Struct) -> None:
    """Estimate the day of `pan.terms`, as the value to use until the pan is read."""
    state, x, design = pan.state[0], pan.filter.mean, pan.designs[day % LEARNED_DAYS]
    place_premise(pan.terms, pan.premise)
    note.rules_mm = rules.predict(pan.rules, pan.premise, pan.terms)
    sound_mm = clip(dot(x[FIRST_TERM:], pan.terms) + note.rules_mm, 0.0, p.MOST_MM)
    size_mm = sound_mm + p.FLOOR_MM

    design[:N_LEVELS] = x[SHIFT] * size_mm
    design[SHIFT] = sound_mm + size_mm * (x[FAST] + x[MIDDLE] + x[SLOW])
    design[YESTERDAY], state.error_mm = state.error_mm, 0.0
    for i in range(len(pan.terms)):
        design[FIRST_TERM + i] = x[SHIFT] * pan.terms[i]
    value_mm = clip(x[SHIFT] * design[SHIFT] + x[YESTERDAY] * design[YESTERDAY], 0.0, p.MOST_MM)

    spread = state.spread
    note.noise_mm2 = spread.noise_mm2 * terms.noise_shape(value_mm) * note.rain_noise
    note.noise_mm2 *= 1 + p.UNREST_SHARE * spread.unrest
    guessed_mm2 = note.imputation * (value_mm + 1) ** 2
    guessed_mm2 += p.EXTRAS_WORTH * note.noise_mm2 * note.extras_unknown
    note.guessed_mm2 = spread.imputation * guessed_mm2
    note.state_mm2 = kalman.project(pan.filter, design)
    sd_mm = math.sqrt(variance(note))

    row.estimate_mm = rounded(value_mm)
    row.lower_mm = rounded(max(value_mm - spread.lower_sd * sd_mm, 0.0))
    row.upper_mm = rounded(min(value_mm + spread.upper_sd * sd_mm, p.MOST_READING_MM))
    accepted = x[SHIFT] if state.drift.dismissed else state.drift.accepted
    row.expected_mm = rounded(clip(accepted * (sound_mm + size_mm * x[SLOW]), 0.0, p.MOST_MM))
    row.rules = pan.rules.clusters.size[0]
    if state.n_plain_learned < p.CALIBRATED_READINGS:
        row["flags"] |= Flag.UNCALIBRATED.value
    note.unread_source = Source.ESTIMATED.value if note.has_weather else Source.SEASONAL.value
    if day - state.last_reading_day > p.RETIRED_DAYS:
        note.unread_source = Source.EXTRAPOLATED.value
    use_estimate(row, note)


@kernel
def variance(note: Struct) -> float:
    """Of a day's estimate, in mm²."""
    return float(note.noise_mm2 + note.guessed_mm2 + note.state_mm2)


@kernel
def expect(rows: Structs, notes: Structs) -> tuple[float, float]:
    """The estimate of these days' sum, and its variance. They share the state's errors."""
    estimate_mm = own_mm2 = shared_mm = 0.0
    for i in range(len(rows)):
        estimate_mm += rows[i].estimate_mm
        own_mm2 += notes[i].noise_mm2 + notes[i].guessed_mm2
        shared_mm += math.sqrt(notes[i].state_mm2)
    return estimate_mm, own_mm2 + shared_mm**2
