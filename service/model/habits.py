"""Whether a station's observers leave totals after a gap, learned from what they have done."""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.model import parameters as p
from service.model.arrays import Struct, struct

HABIT = struct(totals="f8", singles="f8")  # fading counts of what followed a gap
_PRIOR_GAPS = 0.3  # the prior odds weigh as much as this many gaps


@kernel
def odds_of_total(habit: Struct) -> float:
    return float((habit.totals + _PRIOR_GAPS * p.TOTAL_ODDS) / (habit.singles + _PRIOR_GAPS))


@kernel
def learn_habit(habit: Struct, total: float, single: float) -> None:
    """Count a gap, by the chances that a total or a single day followed it."""
    habit.totals = p.HABIT_KEPT * habit.totals + total
    habit.singles = p.HABIT_KEPT * habit.singles + single


@kernel
def likelihood(error: float, variance: float) -> float:
    """Student's t with seven degrees of freedom, up to a constant."""
    return float((1 + error**2 / (5 * variance)) ** -4 / math.sqrt(variance))
