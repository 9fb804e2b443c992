"""What is known of each input so far, and the kernels that keep it up to date.

The table has a record for each input. Record 0 is the target's, so that record j lines up with
term j of a consequent, whose term 0 is the constant 1. An input is either a feature's value or its
presence: 1 in a sample that has the feature, and 0 in one that lacks it.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import inlined, kernel
from evolving.online.columns import ABSENT
from evolving.online.core.rule_base import Floats

Inputs: TypeAlias = NDArray[np.void]
Input: TypeAlias = Any  # a record of `Inputs`

INPUT = np.dtype(
    [
        ("place", np.int64),  # of its feature in a row
        ("presence_of", np.int64),  # the input that this is the presence of; zero for a value
        ("has_presence", np.int64),  # whether another input is this one's presence
        ("count", float),
        ("zeros", float),  # how many of its values were exactly 0
        ("origin", float),  # the first value. Terms are measured from it, to keep their precision.
        ("mean", float),  # from the origin
        ("variance", float),
        ("low", float),
        ("high", float),
        ("next_low", float),  # the lowest value but one
        ("next_high", float),
        ("margin", float),  # how far outside its range a value is believed; zero for no limit
        ("prior_range", float),  # the range that the priors of its slopes were last set for
        ("relevance", float),  # its weight in a distance
        ("precision", float),  # one over its standard deviation; zero if it has not varied
        ("previous", float),  # its term in the last sample that was learned
    ]
)

MAX_MAGNITUDE = 1e100
"""Anything larger counts as missing, like NaN, since its square could overflow."""

ROUNDING = 1e-13  # the share by which computed values differ where they should be equal
MARGIN_GROWTH = 4.0
VARIANCE_MEMORY = 1000.0  # samples
CODES = (-999999.0, -99999.0, -9999.9, -9999.0, -999.99, -999.9, -999.0, -99.99, -99.9, -99.0)
"""What loggers write for a missing value, beside the positive numbers of three nines or more."""

EARLY_VALUES = 16
STRAY_IN_RANGES = 20.0
"""No margin guards the first values, so one of the `EARLY_VALUES` that lies this far from all the
others is taken out of the range afterwards."""


@inlined
def is_present(value: float) -> bool:
    """Whether a value can be computed with."""
    return abs(value) <= MAX_MAGNITUDE


@kernel
def is_code(value: float) -> bool:
    """Whether a value is one that stands for "missing", in single precision too."""
    signed = -value if value > 99.5 else value
    found = False
    for code in CODES:
        found |= abs(signed - code) < 1e-7 * -code
    return found


@inlined
def seen_range(known: Input) -> float:
    """The range of an input, or zero if it is only rounding, or too small to divide by."""
    extent: float = known["high"] - known["low"]
    return extent if extent > max(ROUNDING * abs(known["high"]), 1 / MAX_MAGNITUDE) else 0.0


@inlined
def unpack(rows: bytes, place: int) -> float:
    """One of the packed floats. This compiles to one load, where `np.frombuffer` would allocate."""
    bits = 0
    for k in range(8):
        bits |= rows[8 * max(place, 0) + k] << 8 * k
    return float(np.uint64(bits).view(np.float64))


@inlined
def read(table: Inputs, rows: bytes, start: int, values: Floats) -> None:
    """Read the row at `start`. A missing value becomes NaN, as does a code far from the rest."""
    for j in range(len(table)):
        known = table[j]
        value = unpack(rows, start + known["place"])
        if known["presence_of"]:
            value = 1.0 if value != ABSENT and is_present(values[known["presence_of"]]) else 0.0
        elif value == ABSENT and _is_sparse(known):
            value = 0.0
        elif not known["low"] <= value <= known["high"]:
            extent = seen_range(known)
            remote = not known["low"] - extent <= value <= known["high"] + extent
            if not is_present(value) or (remote and is_code(value)):
                value = math.nan
        values[j] = value


@inlined
def _is_sparse(known: Input) -> bool:
    """Whether an input is mostly 0, or always 0 or 1, as are those whose zeros get left out."""
    is_binary = known["low"] == 0 and known["next_low"] == known["high"] == 1
    return bool(is_binary or known["zeros"] > known["count"] / 2)


@inlined
def believed(known: Input, value: float) -> float:
    """The nearest value to this one that is within the margin."""
    if not known["margin"]:
        return value
    return float(min(max(value, known["low"] - known["margin"]), known["high"] + known["margin"]))


@kernel
def doubt(table: Inputs, values: Floats) -> bool:
    """Whether a value is beyond its margin. If so the margin grows, so a real jump is accepted."""
    doubtful = False
    for j in range(len(table)):
        if is_present(values[j]) and believed(table[j], values[j]) != values[j]:
            table[j]["margin"] *= MARGIN_GROWTH
            doubtful = True
    return doubtful


@kernel
def observe(table: Inputs, values: Floats) -> None:
    """Add the values that are present to what is known."""
    for j in range(len(table)):
        known, value = table[j], values[j]
        if not is_present(value):
            continue
        if not known["count"]:
            known["origin"] = known["low"] = known["high"] = value
            known["next_low"], known["next_high"] = MAX_MAGNITUDE, -MAX_MAGNITUDE
        known["count"] += 1
        known["zeros"] += value == 0
        share = 1.0 / known["count"]
        step = value - known["origin"] - known["mean"]
        known["mean"] += step * share
        share = max(share, 1.0 / VARIANCE_MEMORY)
        known["variance"] += share * ((1.0 - share) * step * step - known["variance"])
        if value != known["low"]:
            known["next_low"] = min(known["next_low"], max(value, known["low"]))
        if value != known["high"]:
            known["next_high"] = max(known["next_high"], min(value, known["high"]))
        known["low"], known["high"] = min(known["low"], value), max(known["high"], value)


@inlined
def fill_terms(table: Inputs, values: Floats, terms: Floats) -> None:
    """The constant 1, then each input from its origin. A missing one stands at its mean."""
    terms[0] = 1.0
    for j in range(1, len(table)):
        known = table[j]
        if is_present(values[j]) and known["count"]:
            terms[j] = believed(known, values[j]) - known["origin"]
        else:
            terms[j] = known["mean"]


@inlined
def needs_presence(known: Input, value: float) -> bool:
    """Whether this is the first missing value of a feature, whose presence is not yet an input."""
    return not (known["presence_of"] or known["has_presence"] or is_present(value))


@kernel
def range_without_stray(known: Input) -> tuple[float, float]:
    """An input's lowest and highest values, less an early one that is far from all the others."""
    low, high = known["low"], known["high"]
    if known["count"] == EARLY_VALUES:
        if 0 < STRAY_IN_RANGES * (high - known["next_low"]) < known["next_low"] - low:
            return known["next_low"], high
        if 0 < STRAY_IN_RANGES * (known["next_high"] - low) < high - known["next_high"]:
            return low, known["next_high"]
    return low, high


@inlined
def has_stray(known: Input) -> bool:
    """Whether `range_without_stray` leaves a value out."""
    return bool(
        known["count"] == EARLY_VALUES
        and range_without_stray(known) != (known["low"], known["high"])
    )
