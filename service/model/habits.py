"""Whether a station's observers leave totals after a gap, learned from what they have done."""

from __future__ import annotations

import numpy as np

from evolving.compiled import kernel
from service.model import parameters as p
from service.model.arrays import Struct, struct
from service.physics.quantity import Quantity

HABIT = struct(totals="f8", singles="f8")  # fading counts of what followed a gap
_PRIOR_GAPS = 0.3  # the prior odds weigh as much as this many gaps


@kernel
def odds_after(totals: Quantity, singles: Quantity) -> Quantity:
    """Of a total against a single day, once so many of each have been seen."""
    return (totals + _PRIOR_GAPS * p.TOTAL_ODDS) / (singles + _PRIOR_GAPS)


@kernel
def odds_of_total(habit: Struct) -> float:
    return float(odds_after(habit.totals, habit.singles))


@kernel
def learn_habit(habit: Struct, total: float, single: float) -> None:
    """Count a gap, by the chances that a total or a single day followed it."""
    habit.totals = p.HABIT_KEPT * habit.totals + total
    habit.singles = p.HABIT_KEPT * habit.singles + single


@kernel
def likelihood(error: Quantity, variance: Quantity) -> Quantity:
    """Student's t with seven degrees of freedom, up to a constant."""
    return (1 + error**2 / (5 * variance)) ** -4 / np.sqrt(variance)
