"""A station's model as IF-THEN text."""

from __future__ import annotations

from collections.abc import Sequence

from service.model.arrays import Floats
from service.model.kalman import FIRST_TERM, SHIFT
from service.model.pan import N_RULE_TERMS, PREMISE_RANGES, Pan
from service.model.terms import Terms


def rules(pan: Pan, extras: tuple[str, ...]) -> list[str]:
    """A line for each rule, then one for the terms that they have in common."""
    names = [*Terms._fields, *(f"{name}_z" for name in extras)]
    shift, shared = pan.filter.mean[SHIFT], pan.filter.mean[FIRST_TERM:]
    clusters, lines = pan.rules.clusters, []
    for rule in range(clusters.size[0]):
        peaks = zip(names[1:], clusters.centres[:, rule] * PREMISE_RANGES, strict=False)
        condition = " AND ".join(f"{name} is about {peak:.1f}" for name, peak in peaks)
        own = shift * (shared[:N_RULE_TERMS] + pan.rules.coefficients[rule])
        slopes = _sum(own[1:], names[1:N_RULE_TERMS])
        lines.append(f"IF {condition} THEN pan_mm = {own[0]:.2f} {slopes} + common_mm")
    common = _sum(shift * shared[N_RULE_TERMS:], names[N_RULE_TERMS:])
    return [*lines, f"WHERE common_mm = {common.removeprefix('+ ')}"] if lines else []


def _sum(coefficients: Floats, names: Sequence[str]) -> str:
    return " ".join(
        f"{'-' if value < 0 else '+'} {abs(value):.3f} * {name}"
        for value, name in zip(coefficients, names, strict=True)
    )
