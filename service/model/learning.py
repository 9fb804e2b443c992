"""Learning from a reading: the filter, the rules, and the sizes of the errors."""

from __future__ import annotations

import math

from evolving.compiled import kernel
from evolving.online.core import rules
from service.model import drift, kalman
from service.model import parameters as p
from service.model.arrays import Struct, Structs, add_scaled, clip
from service.model.estimation import place_premise
from service.model.kalman import FAST, FIRST_TERM, N_LEVELS, SHIFT
from service.model.pan import LEARNED_DAYS, Pan

TAIL = 0.05  # of readings, on each side of the interval
_RECENT_READINGS = (3.0, 20.0, 100.0)  # over which errors that agree point to each level


@kernel
def learn(
    pan: Pan, day: int, rows: Structs, notes: Structs, total_mm: float, vouched: bool
) -> None:
    """Learn once from the total of these days, which end on `day`."""
    state, design, n_days = pan.state[0], pan.design, len(rows)
    estimate_mm = noise_mm2 = guessed_mm2 = distrust_mm2 = 0.0
    design[:] = 0.0
    has_air = True
    for i in range(n_days):
        note = notes[i]
        add_scaled(design, pan.designs[(day - n_days + 1 + i) % LEARNED_DAYS], 1.0)
        estimate_mm += rows[i].estimate_mm
        noise_mm2 += note.noise_mm2
        guessed_mm2 += note.guessed_mm2
        # Weather that is mostly guessed could teach the wrong slopes, so it counts still less.
        distrust_mm2 += note.guessed_mm2**2 / note.noise_mm2
        has_air &= note.has_air
    state.n_learned += 1
    if total_mm == 0 and estimate_mm == 0:  # a frozen pan says nothing of how far below zero it is
        return

    error_mm, state_mm2 = total_mm - estimate_mm, kalman.project(pan.filter, design)
    variance = state_mm2 + noise_mm2 + guessed_mm2
    surprise = error_mm / math.sqrt(variance)
    # A filter that trusted a reading more than this would follow a fault before it could be seen.
    cautious = max(variance, (p.LEAST_SD[0] * estimate_mm) ** 2 / n_days, p.LEAST_SD[1] ** 2)
    robust = (cautious + distrust_mm2) * max(abs(error_mm) / math.sqrt(cautious) / p.HUBER_SD, 1.0)
    shift = pan.filter.mean[SHIFT]
    kalman.update(pan.filter, error_mm, robust)

    for i in range(len(pan.terms)):
        pan.terms[i] = design[FIRST_TERM + i] / (shift * n_days)
    place_premise(pan.terms, pan.premise)
    rest_mm = error_mm * (1 - state_mm2 / robust) / (shift * n_days)
    rules.learn(pan.rules, pan.premise, pan.terms, rest_mm, (shift * n_days) ** 2 / robust)

    _learn_spread(state, surprise, noise_mm2 / variance, guessed_mm2 / variance)
    if n_days == 1:
        state.error_mm = clip(surprise, -p.HUBER_SD, p.HUBER_SD) * math.sqrt(variance)
    if has_air:  # without it, a dry year could not be told from a leak
        drift.watch(pan, day, n_days, estimate_mm, error_mm, cautious, robust, vouched)


@kernel
def _learn_spread(state: Struct, surprise: float, noise_share: float, guessed_share: float) -> None:
    """Move each variance by its share of the blame, and each reach towards its quantile."""
    spread = state.spread
    step = max(2 / (state.n_learned + 11), p.NOISE_RATE) * (min(surprise**2, 9.0) - 1)
    spread.noise_mm2 = max(spread.noise_mm2 * (1 + step * noise_share), p.LEAST_NOISE_MM2)
    unknown_share = 1 - noise_share - guessed_share
    spread.levels[FAST] *= 1 + step * unknown_share
    square = min(surprise**2, 9.0) * (1 + p.UNREST_SHARE * spread.unrest)
    spread.unrest += (square - 1) * -math.expm1(-1 / p.UNREST_DAYS)
    spread.imputation = clip(spread.imputation * (1 + step * guessed_share), 0.2, 5.0)
    below, above = surprise < -spread.lower_sd, surprise > spread.upper_sd
    spread.lower_sd = clip(spread.lower_sd + p.REACH_RATE * (below - TAIL), 1.0, 3.0)
    spread.upper_sd = clip(spread.upper_sd + p.REACH_RATE * (above - TAIL), 1.0, 3.0)

    # A filter's errors are uncorrelated when it is right. If they keep their sign for about a
    # level's time, that level wanders more than was thought.
    clipped = clip(surprise, -p.HUBER_SD, p.HUBER_SD)
    for level in range(N_LEVELS):
        recent, usual = spread.recent_errors[level], p.LEVEL_SD[level] ** 2
        grown = spread.levels[level] * math.exp(p.LEVEL_RATE * clipped * clip(recent, -3.0, 3.0))
        spread.levels[level] = clip(grown, usual / p.LEVEL_RANGE, usual * p.LEVEL_RANGE)
        kept = 1 - 1 / _RECENT_READINGS[level]
        spread.recent_errors[level] = kept * recent + math.sqrt(1 - kept**2) * clipped
