"""Readings that cover several days: how many, and each day's share."""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.model import parameters as p
from service.model.arrays import Struct, Structs, rounded
from service.model.estimation import expect, variance
from service.model.habits import learn_habit, likelihood, odds_of_total
from service.model.pan import is_read, set_value
from service.record.estimate import Flag

_LEAST_WEIGHT_MM = 0.05  # so that days estimated at zero can take a share
_DAY_LOG_SD = 0.3  # the scatter of one reading's log ratio to PenPan
_SHAPE_READINGS = 60.0  # seasons, not days, are what more than this would add


@kernel
def share(rows: Structs, notes: Structs, total_mm: float, source: int) -> None:
    """Share a total over days, in proportion to their estimates.

    A day that has its value from another reading keeps it, and the others share what is left.
    """
    weight_mm = all_mm2 = 0.0
    for i in range(len(rows)):
        if is_read(rows[i]):
            total_mm = max(total_mm - rows[i].pan_mm, 0.0)
        else:
            weight_mm += rows[i].estimate_mm + _LEAST_WEIGHT_MM
            all_mm2 += variance(notes[i])
    left_mm = total_mm
    for i in range(len(rows)):
        if is_read(rows[i]):
            continue
        # Each share is taken from what is left, so that rounding cannot change the sum.
        own_mm, own_mm2 = rows[i].estimate_mm + _LEAST_WEIGHT_MM, variance(notes[i])
        pan_mm = rounded(max(left_mm, 0.0) * own_mm / weight_mm)
        left_mm, weight_mm = left_mm - pan_mm, weight_mm - own_mm
        reach_mm = p.Z_90 * math.sqrt(own_mm2 * (1 - own_mm2 / all_mm2))
        lower_mm, upper_mm = max(pan_mm - reach_mm, 0.0), min(pan_mm + reach_mm, total_mm)
        set_value(rows[i], source, pan_mm, rounded(lower_mm), rounded(max(upper_mm, pan_mm)))


@kernel
def is_anchored(state: Struct) -> bool:
    """Whether enough readings of known length show the pan's level, to judge the others by."""
    return bool(state.plain_readings >= min(p.ANCHOR_READINGS, 1 + state.ratios.count // 4))


@kernel
def infer_days(state: Struct, rows: Structs, notes: Structs) -> tuple[int, bool]:
    """How many days a reading covers, and whether that is clear, given its day and the gap before.

    It may cover one day, the whole gap, or the gap's end, if the pan was refilled on the way.
    These are weighed by their likelihoods and by what this station's observers usually do.
    """
    gap = len(rows) - 1
    habit = state.long_gaps if gap > p.SHORT_GAP_DAYS else state.short_gaps
    whole = part = likeliest = 0.0
    if gap < p.LONGEST_INFERRED_DAYS:
        whole = odds_of_total(habit) * _likelihood(rows, notes, gap + 1)
    part_days, part_odds = 1, p.PART_ODDS * min(odds_of_total(state.short_gaps), 10.0)
    for n_days in range(2, min(gap, p.LONGEST_PART_DAYS) + 1):
        weight = part_odds * _likelihood(rows, notes, n_days)
        part += weight
        if weight > likeliest:
            likeliest, part_days = weight, n_days
    single = _likelihood(rows, notes, 1)
    evidence = single + whole + part
    learn_habit(habit, whole / evidence, single / evidence)
    if single > evidence / 2:
        return 1, single > p.SURE * evidence
    return (gap + 1, whole > p.SURE * evidence) if whole > part else (part_days, False)


@kernel
def _likelihood(rows: Structs, notes: Structs, n_days: int) -> float:
    estimate_mm, variance_mm2 = expect(rows[-n_days:], notes[-n_days:])
    return float(likelihood(notes[-1].reading_mm - estimate_mm, variance_mm2))


@kernel
def usual_days(ratios: Struct, n_days: int) -> int:
    """Count an interval between readings. Return it, or the observers' usual one if it is a hole.

    Where rows are lost, a total covers less than its gap, which would speak falsely against totals.
    """
    intervals, usual, count = ratios.intervals, n_days, 0
    intervals[n_days] += 1
    for days in range(len(intervals)):
        count += intervals[days]
        if intervals[days] > intervals[usual]:
            usual = days
    is_rare = intervals[n_days] < p.RARE_INTERVAL * count
    return usual if is_rare and usual < n_days and 2 * intervals[usual] > count else n_days


@kernel
def likelier_days(rows: Structs, notes: Structs, usual: int) -> int:
    """Whether the reading after a hole covers all of it, or only the usual days."""
    whole = _likelihood(rows, notes, len(rows)) > _likelihood(rows, notes, usual)
    return len(rows) if whole else usual


@kernel
def weigh_against_physics(ratios: Struct, notes: Structs) -> None:
    """Note how a reading after a gap compares with PenPan for its own day, and for all of them."""
    own_mm, all_mm = p.PAN_COEFFICIENT * notes[-1].penpan_mm, 0.0
    for i in range(len(notes)):
        all_mm += p.PAN_COEFFICIENT * notes[i].penpan_mm
    if own_mm < 1 or not 0 < notes[-1].reading_mm < p.MOST_READING_MM * len(notes):
        return
    ratios.count += 1
    for kind, penpan_mm in enumerate((own_mm, all_mm)):
        ratio = math.log(notes[-1].reading_mm / penpan_mm)
        ratios.sums[kind] += ratio
        ratios.squares[kind] += ratio**2


@kernel
def evidence_for_totals(ratios: Struct, note: Struct) -> float:
    """The log odds that a pan which is never read on two days running gives totals.

    Under the right view its readings are near PenPan's, and in a steadier ratio to them.
    """
    if not ratios.count:
        return 0.0
    sd = p.PENPAN_LOG_SD[0 if note.has_wind else 1 if note.has_air else 2]
    evidence = 0.0
    for kind in range(2):
        mean = ratios.sums[kind] / ratios.count
        scatter = ratios.squares[kind] - ratios.count * mean**2
        steadiness = math.log((scatter + 4 * _DAY_LOG_SD**2) / (ratios.count + 3))
        misfit = mean**2 / (sd**2 + _DAY_LOG_SD**2 / ratios.count)
        evidence += (0.5 - kind) * (misfit + min(ratios.count, _SHAPE_READINGS) * steadiness)
    return evidence


@kernel
def mark_ambiguous(rows: Structs, reading_mm: float, as_total: bool) -> None:
    """Widen the intervals of a reading's day and its gap, to hold the other view of it too."""
    factor = float(len(rows)) if as_total else 1 / len(rows)
    for i in range(len(rows)):
        row = rows[i]
        lower_mm, upper_mm = factor * row.lower_mm, factor * row.upper_mm
        if i == len(rows) - 1:
            upper_mm = reading_mm
        row.pan_lower_mm = rounded(min(row.pan_lower_mm, lower_mm))
        row.pan_upper_mm = rounded(max(row.pan_upper_mm, min(upper_mm, p.MOST_READING_MM)))
        row["flags"] |= Flag.AMBIGUOUS.value
