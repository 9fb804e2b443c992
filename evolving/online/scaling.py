"""Scaling a system to its inputs as their ranges come to light.

Centres and coefficients stay in the user's units, so nothing learned is disturbed when a range
grows. What follows the range is each input's share in a distance, and the prior of its slopes.
"""

from __future__ import annotations

import math

from evolving.compiled import inlined, kernel
from evolving.online import inputs
from evolving.online import parameters as p
from evolving.online.core import ecm, least_squares
from evolving.online.core.rule_base import Floats
from evolving.online.system import System

PRIOR_STEP = 1.2
"""Setting a prior touches every rule, so it waits until the range has grown by this factor."""


@inlined
def rescale(system: System) -> None:
    """Bring the margins, scales and priors up to date with the table of inputs."""
    clusters, zoom = system.rules.clusters, system.summary[0]["zoom"]
    margin_in_ranges = p.MARGIN_IN_RANGES if system.tuned else p.FIXED_MARGIN_IN_RANGES
    for j in range(len(system.inputs)):
        known = system.inputs[j]
        extent, count = inputs.seen_range(known), known["count"]
        known["margin"] = max(known["margin"], margin_in_ranges * extent)
        if not (j and extent):
            continue
        if j <= len(clusters.scales):
            if system.tuned:
                # The floor is for an input that has long stood still.
                known["precision"] = 1.0 / max(math.sqrt(known["variance"]), 1e-3 * extent)
                sureness = count / (count + p.EARLY_SAMPLES)
                scale = zoom * known["relevance"] * known["precision"] * sureness / p.SPAN_SD
            else:
                scale = count / (extent * (count + p.FIXED_EARLY_SAMPLES))
            clusters.scales[j - 1] = scale
        if extent > PRIOR_STEP * known["prior_range"]:
            if extent > 2 * known["prior_range"]:
                # The rules are crowded into the old range: at the cap, let new ones replace them.
                for rule in range(clusters.size[0]):
                    clusters.idle[rule] += ecm.IDLE_SAMPLES_PER_CLUSTER * len(clusters.idle)
            _set_priors(system, j, known["prior_range"], extent)
            known["prior_range"] = extent


@inlined
def _set_priors(system: System, j: int, before: float, extent: float) -> None:
    """Keep the prior variance of slope `j` in inverse proportion to its input's range squared."""
    ratio = (before or 1.0) / extent
    shrink, probe, gain, rules = ratio * ratio, system.terms, system.gain, system.rules
    for i in range(len(probe)):
        probe[i] = extent if i == j else 0.0
    for part in (system.lasting, system.recent):
        prior = part.prior_variance
        if j < len(prior):
            _narrow(part.coefficients, part.factors, prior, j, before, shrink, probe, gain)
            prior[j] *= shrink
    prior = rules.prior_variance
    if j < len(prior):
        for rule in range(rules.clusters.size[0]):
            coefficients, factors = rules.coefficients[rule], rules.factors[rule]
            _narrow(coefficients, factors, prior, j, before, shrink, probe, gain)
        prior[j] *= shrink


@kernel
def _narrow(
    coefficients: Floats,
    factors: Floats,
    prior_variance: Floats,
    j: int,
    before: float,
    shrink: float,
    probe: Floats,
    gain: Floats,
) -> None:
    if not before:  # the input has never varied, so nothing has been learned of this slope
        factors[j, j] *= shrink
    elif prior_variance[j]:  # a narrower prior is the old one plus a sighting of a zero slope
        weight = (1 - shrink) / (prior_variance[j] * before * before)
        least_squares.update(coefficients, factors, prior_variance, 1.0, probe, 0.0, weight, gain)
