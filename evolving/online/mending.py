"""The rare changes to a system's inputs, which are made from Python."""

from __future__ import annotations

import numpy as np

from evolving.online import inputs
from evolving.online import parameters as p
from evolving.online.inputs import Input, Inputs
from evolving.online.system import System


def start_presence(table: Inputs, j: int, feature: int) -> None:
    """Make input `j` the presence of input `feature`, as if it had been there from the start."""
    table[j]["presence_of"], table[feature]["has_presence"] = feature, True
    table[j]["count"] = table[0]["count"]
    always = float(table[feature]["count"] > 0)  # or else never
    _set_range(table[j], always, always)


def forget_stray_input(system: System, j: int) -> None:
    """Take a stray value out of an input's range, and unlearn the slopes that it blunted."""
    known, rules = system.inputs[j], system.rules
    old_origin = known["origin"]
    _set_range(known, *inputs.range_without_stray(known))
    for part in system.lasting, system.recent, rules:
        if j < len(part.prior_variance):
            part.coefficients[..., 0] += part.coefficients[..., j] * (known["origin"] - old_origin)
            part.coefficients[..., j] = part.factors[..., j, :] = part.factors[..., :, j] = 0.0
            part.prior_variance[j] *= (known["prior_range"] or 1.0) ** 2  # as it was at first
            part.factors[..., j, j] = part.prior_variance[j]
    known["prior_range"] = 0.0
    system.averages[:] = rules.coefficients
    rules.clusters.centres[j - 1 : j] = 0.0


def forget_stray_target(system: System, new: System) -> System:
    """Start again from `new`, keeping only what is known of the inputs: all else is spoiled."""
    table = new.inputs
    table[:] = system.inputs
    table["prior_range"] = 0.0
    _set_range(table[0], *inputs.range_without_stray(table[0]))
    new.lasting.coefficients[0] = new.recent.coefficients[0] = table[0]["origin"]
    return new


def _set_range(known: Input, low: float, high: float) -> None:
    """Take the values so far to have been spread evenly over this range."""
    known["low"] = known["next_low"] = low
    known["high"] = known["next_high"] = high
    known["origin"], known["variance"] = (low + high) / 2, np.square(high - low) / 12
    known["mean"] = known["previous"] = 0.0
    known["margin"] = p.FIXED_MARGIN_IN_RANGES * (high - low)
