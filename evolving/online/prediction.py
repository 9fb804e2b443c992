"""A system's prediction for one sample, and how far it may be out.

    ŷ = L + w₁ Σ sⱼ δⱼ + w₂ Σ sⱼ (aⱼ - δⱼ) + w₃ (Σ sⱼ mⱼ - L)          the rules
          + w₄ g (R - L) + w₅ e / (1 + D²)²                            the recent past

L is the lasting linear part and R the recent one. Rule j has the share sⱼ, the linear deviation δⱼ
with its average over time aⱼ, and the mean target mⱼ. The last sample had the error e, and lies D
standard deviations away. Where inputs usually move slowly, a sample far from the last is not the
next in the stream, and g falls below 1. With fixed settings, w = (1, 0, 0, 0, 0).
"""

from __future__ import annotations

import math

from evolving.compiled import inlined
from evolving.online import inputs
from evolving.online import parameters as p
from evolving.online.core import least_squares, rules
from evolving.online.system import AVERAGED, LAST_ERROR, LOCAL_MEAN, RECENT, RULES, System


@inlined
def predict_row(system: System, rows: bytes, start: int) -> float:
    """The prediction for a row, no further outside the targets seen than their range."""
    inputs.read(system.inputs, rows, start, system.values)
    inputs.fill_terms(system.inputs, system.values, system.terms)
    low, high = system.inputs[0]["low"], system.inputs[0]["high"]
    return float(min(max(predict(system)[0], low - (high - low)), high + (high - low)))


@inlined
def predict(system: System) -> tuple[float, float, int]:
    """For the sample in `terms`: ŷ, L(x) and the number of rules blended. Fill in `parts`."""
    terms, parts, base = system.terms, system.parts, system.rules
    lasting = least_squares.dot(system.lasting.coefficients, terms)
    n_nearest = rules.fire(base, terms[1:])
    parts[RULES] = rules.blend(base, n_nearest, terms)
    if system.tuned:
        averaged, local_mean = 0.0, system.inputs[0]["origin"]
        for rank in range(n_nearest):
            rule, share = base.clusters.nearest[rank], base.shares[rank]
            averaged += share * least_squares.dot(system.averages[rule], terms)
            local_mean += share * system.neighbourhoods[rule]["mean"]
        parts[AVERAGED] = averaged - parts[RULES]
        parts[LOCAL_MEAN] = local_mean - lasting

        summary, step = system.summary[0], square_step(system)
        slowness = max(p.SLOW_SQUARE_STEP - summary["square_step"], 0.0)
        g = 1.0 / (1.0 + slowness * max(step - p.NEAR_SQUARE_STEP, 0.0))
        parts[RECENT] = g * (least_squares.dot(system.recent.coefficients, terms) - lasting)
        parts[LAST_ERROR] = summary["last_error"] / (1.0 + step) / (1.0 + step)
    return lasting + least_squares.dot(system.weights.coefficients, parts), lasting, n_nearest


@inlined
def square_step(system: System) -> float:
    """D²: the mean square of the way from the last sample, in standard deviations."""
    n_varied, total = 0, 0.0
    for j in range(1, 1 + len(system.rules.clusters.scales)):
        step = (system.terms[j] - system.inputs[j]["previous"]) * system.inputs[j]["precision"]
        total += step * step
        n_varied += int(system.inputs[j]["precision"] > 0)
    return total / max(n_varied, 1)


@inlined
def error_sd(system: System, n_nearest: int) -> float:
    """After `predict`: the root of the blended rules' mean squared errors, or inf if unknown."""
    summary, base = system.summary[0], system.rules
    if not summary["n_errors"]:
        return math.inf
    weight, square_sum = p.LOCAL_ERROR_PRIOR, p.LOCAL_ERROR_PRIOR * summary["square_error"]
    for rank in range(n_nearest):
        near = system.neighbourhoods[base.clusters.nearest[rank]]
        weight += base.shares[rank] * near["weight"]
        square_sum += base.shares[rank] * near["weight"] * near["square_error"]
    # As in Student's t, a few errors understate the next.
    return math.sqrt(square_sum / weight) * (1.0 + 2.0 / float(summary["n_errors"]))
