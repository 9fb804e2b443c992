"""One learning step of a system."""

from __future__ import annotations

import math

from evolving.compiled import inlined
from evolving.online import inputs, prediction, relevance, scaling
from evolving.online import parameters as p
from evolving.online.columns import WEIGHT
from evolving.online.core import least_squares, rules
from evolving.online.core.rule_base import Floats
from evolving.online.inputs import Input
from evolving.online.system import LAST_ERROR, Linear, System


@inlined
def learn_row(system: System, rows: bytes, start: int) -> bool:
    """Learn a row, unless its target is missing or one of its values looks like a glitch.

    Return False if an input must first be added or mended, which is Python's work.
    """
    table, values, weight = system.inputs, system.values, inputs.unpack(rows, start + WEIGHT)
    inputs.read(table, rows, start, values)
    if not (inputs.is_present(values[0]) and weight):
        return True
    for j in range(len(table)):
        if inputs.has_stray(table[j]) or (
            system.tuned and inputs.needs_presence(table[j], values[j])
        ):
            return False
    if not inputs.doubt(table, values):
        learn(system, weight)
    return True


@inlined
def learn(system: System, weight: float) -> None:
    """Learn the sample in `values`."""
    table, terms, base, summary = system.inputs, system.terms, system.rules, system.summary[0]
    y, is_first = system.values[0], not table[0]["count"]
    if is_first:
        system.lasting.coefficients[0] = system.recent.coefficients[0] = y

    # 1. Take the sample into the ranges and scales, and see how well it is predicted.
    inputs.observe(table, system.values)
    scaling.rescale(system)
    inputs.fill_terms(table, system.values, terms)
    predicted, lasting, n_nearest = prediction.predict(system)
    error = y - predicted
    if not is_first:
        _calibrate(system, n_nearest, error, weight)

    # 2. Learn how far each part can be trusted, and where the rules are needed.
    if system.tuned and not is_first:
        weight *= _tune(system, y - lasting, error, weight)

    # 3. The linear parts learn the target, and the nearest rules what the lasting one leaves.
    rest = _update(system.lasting, terms, y, weight, system.gain)
    if system.tuned:
        _update(system.recent, terms, y, weight, system.gain)
    offset = y - table[0]["origin"]
    for rank in range(n_nearest):
        rule = base.clusters.nearest[rank]
        share = (1 - p.EVEN_SHARE) * base.shares[rank] + p.EVEN_SHARE / n_nearest
        say = share if system.tuned else rules.closeness(base.clusters.nearest_distances[rank])
        rules.teach(base, rule, terms, rest, weight * say)
        near = system.neighbourhoods[rule]
        _include(near, offset, error, weight * share)
        _average(near, system.averages[rule], base.coefficients[rule], share)

    # 4. ECM takes its step.
    founded = rules.evolve(base, terms[1:], terms, rest, weight)
    if founded >= 0:
        near = system.neighbourhoods[founded]
        near["weight"], near["mean"], near["square_error"] = weight, offset, summary["square_error"]
        near["age"] = 0.0
        for j in range(len(base.prior_variance)):
            system.averages[founded, j] = base.coefficients[founded, j]


@inlined
def _update(linear: Linear, terms: Floats, y: float, weight: float, gain: Floats) -> float:
    coefficients, factors, prior_variance, forgetting = linear
    return least_squares.update(
        coefficients, factors, prior_variance, forgetting, terms, y, weight, gain
    )


@inlined
def _include(near: Input, offset: float, error: float, weight: float) -> None:
    """Add a sample to the means of a rule's neighbourhood."""
    near["weight"] = p.LOCAL_FORGETTING * near["weight"] + weight
    share = weight / near["weight"]
    near["mean"] += share * (offset - near["mean"])
    near["square_error"] += share * (error * error - near["square_error"])


@inlined
def _average(near: Input, average: Floats, deviation: Floats, share: float) -> None:
    """Move a rule's average deviation towards its present one, the more slowly as it ages."""
    near["age"] += share
    rate = share * max(p.AVERAGE_LEAD / (p.AVERAGE_LEAD + near["age"]), 1.0 / p.AVERAGE_SAMPLES)
    for j in range(len(average)):
        average[j] += rate * (deviation[j] - average[j])


@inlined
def _calibrate(system: System, n_nearest: int, error: float, weight: float) -> None:
    """Widen the interval after a miss and narrow it after a hit, and add to the mean error."""
    summary = system.summary[0]
    sd = prediction.error_sd(system, n_nearest)
    if 0.0 < sd < math.inf and error:
        missed = abs(error) > summary["interval_sd"] * sd
        step = p.CALIBRATION_STEP * min(weight, 1.0) * (missed - system.miss_rate)
        summary["interval_sd"] = max(summary["interval_sd"] * (1.0 + step), 0.01)
    summary["n_errors"] = min(summary["n_errors"], p.ERROR_MEMORY) + weight
    share = weight / summary["n_errors"]
    summary["square_error"] += share * (error * error - summary["square_error"])


@inlined
def _tune(system: System, residual: float, error: float, weight: float) -> float:
    """Update the weights, the relevances and the zoom. Return the sample's Huber weight."""
    table, summary, weights = system.inputs, system.summary[0], system.weights.coefficients
    least_sd = max(p.LEAST_ERROR * inputs.seen_range(table[0]), 1 / inputs.MAX_MAGNITUDE)
    variance = max(summary["square_error"], least_sd * least_sd)
    trust = p.HUBER_SD * math.sqrt(variance / max(error * error, p.HUBER_SD**2 * variance))

    uncorrected = error + weights[LAST_ERROR] * system.parts[LAST_ERROR]
    summary["last_error"] += min(weight, 1.0) * (uncorrected - summary["last_error"])
    square_step = min(prediction.square_step(system), p.MOST_SQUARE_STEP)
    summary["square_step"] += (square_step - summary["square_step"]) * weight / summary["n_errors"]
    for j in range(len(table)):
        table[j]["previous"] = system.terms[j]
    noise = max(variance, error * error / p.WEIGHT_OUTLIER_SD**2)
    _update(system.weights, system.parts, residual, weight / noise, system.gain)
    for k in range(len(weights)):
        weights[k] = min(max(weights[k], p.WEIGHT_LIMITS[0]), p.WEIGHT_LIMITS[1])

    bend = error + p.FITTED_SHARE * (residual - error)
    relevance.gather(system.curvature, table, system.terms, weight * trust * bend, system.gain)
    if int(table[0]["count"]) % p.RELEVANCE_EVERY == 0:
        relevance.weigh(system.curvature, table, system.lasting.coefficients, variance)

    # The rules shrink until there are just enough of them to cover four samples in five.
    clusters = system.rules.clusters
    uncovered = clusters.nearest_distances[0] > p.COVERED_DTHR * clusters.dthr
    step = p.ZOOM_OUT if uncovered and clusters.size[0] == len(clusters.radii) else p.ZOOM_IN
    summary["zoom"] = min(max(summary["zoom"] * step, p.ZOOM_LIMITS[0]), p.ZOOM_LIMITS[1])
    return trust
