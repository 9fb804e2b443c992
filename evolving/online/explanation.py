"""A `DENFIS` in words: its rules, and how they make one prediction."""

from __future__ import annotations

import math

import numpy as np

from evolving.online import prediction
from evolving.online.columns import FIRST_FEATURE, Columns, Features
from evolving.online.core.rule_base import Floats
from evolving.online.core.rules import firing_strength
from evolving.online.system import (
    AVERAGED,
    LAST_ERROR,
    LOCAL_MEAN,
    RECENT,
    RULES,
    System,
    with_own_working_space,
)


def consequents(system: System) -> Floats:
    """Each rule's coefficients: the lasting part, and its weighted deviations and local mean."""
    n_rules, weights = system.clusters.size[0], system.weights.coefficients
    total = np.tile((1 - weights[LOCAL_MEAN]) * system.lasting.coefficients, (n_rules, 1))
    deviations, averages = system.rules.coefficients[:n_rules], system.averages[:n_rules]
    own = weights[RULES] * deviations + weights[AVERAGED] * (averages - deviations)
    total[:, : own.shape[1]] += own
    means = system.inputs[0]["origin"] + system.neighbourhoods["mean"][:n_rules]
    total[:, 0] += weights[LOCAL_MEAN] * means
    return total


def relevance(system: System, columns: Columns) -> dict[str, float]:
    """The share in a square distance of each input that has one."""
    used = np.flatnonzero(system.clusters.scales)
    squares, names = system.inputs["relevance"][1:][used] ** 2, _names(system, columns)
    return {
        names[k]: share for k, share in zip(used, (squares / squares.sum()).tolist(), strict=True)
    }


def rules(system: System, columns: Columns, target: str) -> list[str]:
    """A line for each rule. "a is about 3 (±2)" is a triangle with its feet at 1 and 5."""
    table, clusters, names = system.inputs[1:], system.clusters, _names(system, columns)
    origins, reach = table["origin"], system.rules.width * clusters.dthr
    # Rounding the slope of something like a timestamp would ruin a formula measured from zero.
    remote = abs(origins) > 100 * (table["high"] - table["low"])
    terms = [
        f"({name} {_signed(-origin, 15)})" if is_remote else name
        for name, origin, is_remote in zip(names, origins, remote, strict=True)
    ]
    lines = []
    for rule, coefficients in enumerate(consequents(system)):
        peaks = origins[: len(clusters.scales)] + clusters.centres[:, rule]
        condition = " AND ".join(
            f"{name} is about {_triangle(peak, reach / scale)}"
            for name, peak, scale in zip(names, peaks, clusters.scales, strict=False)
            if scale
        )
        slopes = coefficients[1:]
        constant = coefficients[0] - slopes[~remote] @ origins[~remote]
        products = "".join(
            f" {_signed(slope, 6)} * {term}"
            for slope, term in zip(slopes, terms, strict=True)
            if slope
        )
        lines.append(f"IF {condition or 'anything'} THEN {target} = {constant:.6g}{products}")
    return lines


def account(system: System, columns: Columns, x: Features) -> str:
    """The inputs as used, then each blended rule's share and output, then the prediction."""
    if not system.clusters.size[0]:
        return "Nothing has been learned yet.\nPrediction: 0"
    system = with_own_working_space(system)
    table, base, terms = system.inputs, system.rules, system.terms
    predicted = prediction.predict_row(system, columns.query(x), 0)
    blended, _, n_nearest = prediction.predict(system)

    lines = ["Inputs:"]
    for j, name in enumerate(_names(system, columns), 1):
        given, origin, note = system.values[j], table[j]["origin"], ""
        if math.isnan(given):
            note = " (missing, so its mean)"
        elif given - origin != terms[j]:
            note = f" (in place of {given:.6g}, which is far outside the range seen)"
        if table[j]["count"]:
            lines.append(f"  {name} = {origin + terms[j]:.10g}{note}")

    nearest = base.clusters.nearest[:n_nearest]
    fired = any(firing_strength(base, rule, terms[1:]) for rule in nearest)
    lines.append("Rules, by membership:" if fired else "No rule fires, so by closeness:")
    texts, outputs = rules(system, columns, "y"), consequents(system) @ terms
    for rule, share in zip(nearest, base.shares, strict=False):
        place = f"rule {rule}, at distance {base.clusters.distances[rule]:.3f}"
        lines += [f"  {share:.1%} from {place}: {outputs[rule]:.6g}", f"    {texts[rule]}"]
    if correction := (system.weights.coefficients * system.parts)[[RECENT, LAST_ERROR]].sum():
        lines.append(f"Correction from the latest samples: {correction:+.6g}")

    if not np.isclose(blended, predicted):
        lines.append(f"Their blend, {blended:.6g}, is too far outside the targets seen.")
    return "\n".join([*lines, f"Prediction: {predicted:.6g}"])


def _names(system: System, columns: Columns) -> list[str]:
    return [
        ("has({})" if presence_of else "{}").format(columns.names[place - FIRST_FEATURE])
        for place, presence_of in system.inputs[["place", "presence_of"]][1:].tolist()
    ]


def _triangle(peak: float, reach: float) -> str:
    """The peak, to as many places as three figures of the reach have."""
    return f"{round(float(peak), 2 - math.floor(math.log10(reach))):z.15g} (±{reach:.3g})"


def _signed(value: float, figures: int) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.{figures}g}"
