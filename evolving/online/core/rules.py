"""Predicting and learning with a rule base: DENFIS (Kasabov and Song, 2002).

A sample is a premise x, which places it among the rules, and the terms z of their consequents.
Every value must be finite. For each of the few nearest rules j, at distance dⱼ:

    ωⱼ = Πₖ max(0, 1 - |xₖ - cⱼₖ| / (width · Dthr))       the firing strength         (1)
    ŷ = Σ ωⱼ βⱼᵀz / Σ ωⱼ,  with ωⱼ = 1 - dⱼ if no rule fires                          (2)
    βⱼ learns y by recursive least squares, with the weight 1 - dⱼ                    (3)
"""

from __future__ import annotations

from evolving.compiled import inlined, kernel
from evolving.online.core import ecm, least_squares
from evolving.online.core.rule_base import Floats, RuleBase

MIN_CLOSENESS = 1e-3
"""The floor of the published weight 1 - d, which turns negative outside the unit cube."""


@kernel
def predict(base: RuleBase, premise: Floats, terms: Floats) -> float:
    """Blend the consequents of the nearest rules; zero if there are none. Nothing is learned."""
    return blend(base, fire(base, premise), terms)


@kernel
def learn(base: RuleBase, premise: Floats, terms: Floats, y: float, weight: float) -> None:
    """Learn one sample, whose noise has the variance 1 / `weight`. Then ECM takes a step."""
    n_nearest = ecm.find_nearest(base.clusters, premise)
    for rank in range(n_nearest):
        near = closeness(base.clusters.nearest_distances[rank])
        teach(base, base.clusters.nearest[rank], terms, y, weight * near)  # (3)
    evolve(base, premise, terms, y, weight)


@inlined
def fire(base: RuleBase, premise: Floats) -> int:
    """Find the nearest rules, and give them `shares` that sum to one. Return how many there are."""
    n_nearest, shares, total = ecm.find_nearest(base.clusters, premise), base.shares, 0.0
    for rank in range(n_nearest):
        shares[rank] = firing_strength(base, base.clusters.nearest[rank], premise)
        total += shares[rank]
    if not total:
        for rank in range(n_nearest):
            shares[rank] = closeness(base.clusters.nearest_distances[rank])
            total += shares[rank]
    for rank in range(n_nearest):
        shares[rank] /= total
    return n_nearest


@inlined
def blend(base: RuleBase, n_nearest: int, terms: Floats) -> float:
    """Equation (2), after `fire`."""
    total = 0.0
    for rank in range(n_nearest):
        coefficients = base.coefficients[base.clusters.nearest[rank]]
        total += base.shares[rank] * least_squares.dot(coefficients, terms)
    return total


@inlined
def firing_strength(base: RuleBase, rule: int, premise: Floats) -> float:
    """Equation (1): the product of a rule's triangular memberships."""
    scales, centres = base.clusters.scales, base.clusters.centres
    slope, strength = 1.0 / (base.width * base.clusters.dthr), 1.0
    for k in range(len(scales)):
        strength *= max(0.0, 1.0 - abs(premise[k] - centres[k, rule]) * scales[k] * slope)
    return strength


@inlined
def closeness(distance: float) -> float:
    """The weight 1 - d."""
    return max(1.0 - distance, MIN_CLOSENESS)


@inlined
def teach(base: RuleBase, rule: int, terms: Floats, y: float, weight: float) -> None:
    """Have one rule learn a sample."""
    least_squares.update(
        base.coefficients[rule],
        base.factors[rule],
        base.prior_variance,
        base.forgetting,
        terms,
        y,
        weight,
        base.gain,
    )


@inlined
def evolve(base: RuleBase, premise: Floats, terms: Floats, y: float, weight: float) -> int:
    """After the nearest rules are found, take ECM's step. Return the rule it founded, or -1."""
    parent = base.clusters.nearest[0] if base.inherit and base.clusters.size[0] else -1
    rule = ecm.absorb(base.clusters, premise)
    if rule < 0:
        return rule
    coefficients, factors = base.coefficients, base.factors
    for j in range(len(base.prior_variance)):
        coefficients[rule, j] = coefficients[parent, j] if parent >= 0 else 0.0
        for i in range(j + 1):
            factors[rule, j, i] = factors[parent, j, i] if parent >= 0 else 0.0
        if parent < 0:
            if base.centred:  # L z becomes z less this sample's, so the prior is on a local level
                factors[rule, j, 0] = -terms[j]
            factors[rule, j, j] = base.prior_variance[j]
    teach(base, rule, terms, y, weight)
    return rule
