"""The final series with its spells and steps: their sizes, their status, and the adjusted days."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from service.model import parameters as p
from service.model import quality
from service.model.arrays import Floats, Structs, runs
from service.model.hindsight import parameters as hp
from service.model.hindsight.changes import WEEK, Change, find_changes
from service.model.hindsight.imputation import Mask
from service.model.hindsight.series import FinalSeries, Hindsight
from service.model.hindsight.smoother import Index
from service.model.sensor_faults import SensorFault
from service.model.spells import Spell
from service.record.days import Action
from service.record.estimate import Flag, Source

_MOVED = "out of step with the neighbours, while the pan was not"
_LEAST_RATIO = 0.25  # a pan that read less than this of the truth says too little to scale up
_SERVICE_DAYS = 14  # a change this near a service is the service's


class Reviewed(NamedTuple):
    """A final series, and what was found to have moved in it."""

    series: FinalSeries
    spells: tuple[Spell, ...]
    sensor_faults: tuple[SensorFault, ...]


def with_spells(hindsight: Hindsight) -> Reviewed:
    """Find the changes of level, solve the record with them, and adjust the days of spells."""
    history, estimate_mm = hindsight.history, hindsight.estimate_mm
    action = history.padded(history.facts["action"])
    overruled = (action == Action.REJECT) | (action == Action.ADJUST)
    changes = list(_changes(hindsight, overruled))
    shapes = np.array([change.shape(estimate_mm) for change in changes]).reshape(-1, len(action))
    shapes[[change.stop is not None for change in changes]] *= ~hindsight.sound
    solution = hindsight.solve(shapes)
    series, fitted_mm = hindsight.series(solution), solution.fit.fitted_mm
    rows, dates = series.rows, history.day.astype("M8[D]")
    faults = list(_behind_alarms(hindsight, changes))
    rows["flags"] &= ~np.uint32(Flag.SHIFTED)
    rows["shift_pct"], rows["shift_start"] = np.nan, "NaT"

    read = hindsight.observations.owner >= 0
    serviced = np.flatnonzero(history.padded(history.facts["flags"]) & Flag.SERVICED)
    spells = list(_overruled_spells(rows, action[: len(rows)]))
    steps = [change.start for change in changes if change.stop is None]
    for change, shape, size, sd in zip(
        changes, shapes, solution.shifts, solution.shifts_sd, strict=True
    ):
        later = [start for start in steps if start > change.start]
        stop = change.stop or min([*later, history.n_days])
        days = np.zeros(len(read), bool)
        days[change.start : stop] = True
        sound_mm = np.maximum(fitted_mm - size * shape, 0)
        share = shape @ (days & read) / max(sound_mm @ (days & read), 1e-9)
        first, last = dates[change.start].item(), dates[stop - 1].item()
        spell = Spell("step", first, last, round(100 * float(size * share), 1))
        if field := hindsight.moved_sensor(days, spell.size_pct / 100):
            faults.append(SensorFault(field, first, last, _MOVED))
            continue
        accepted = days & (action == Action.ACCEPT)
        if 2 * np.count_nonzero(accepted & read) > np.count_nonzero(days & read):
            spell = replace(spell, status="dismissed")
        if change.stop and not (np.abs(serviced - change.start) <= _SERVICE_DAYS).any():
            offset_mm = round(float(size * hp.OFFSET_MM), 2) if change.is_offset else None
            sd_pct = float(100 * sd * share)
            spell = replace(spell, kind="spell", offset_mm=offset_mm, size_sd_pct=sd_pct)
            if spell.status == "unreviewed":
                days &= ~accepted & ~hindsight.sound & (action != Action.SET)
                spell = _adjust(rows, spell, days[: len(rows)], sound_mm[: len(rows)])
        spells.append(spell)
    return Reviewed(series, tuple(sorted(spells, key=lambda spell: spell.first)), tuple(faults))


def _changes(hindsight: Hindsight, overruled: Mask) -> Iterator[Change]:
    """The changes found, over whole totals, and with boxes cut where an edit has overruled days."""
    owner, day = hindsight.observations.owner, hindsight.history.day
    for change in find_changes(hindsight.departures(), hindsight.level_variance):
        start = change.start
        while start and owner[start] >= 0 and owner[start - 1] == owner[start]:
            start -= 1
        if change.stop is None:
            yield Change(start, None)
            continue
        days = np.arange(start, change.stop)
        pieces = [days]
        for run in _long_runs(overruled[days]):
            pieces[-1:] = pieces[-1][pieces[-1] < days[run][0]], days[run.stop :]
        for piece in (part for each in pieces for part in _within_limits(each, day)):
            if np.count_nonzero(owner[piece] >= 0) >= WEEK:
                yield change._replace(start=int(piece[0]), stop=int(piece[-1]) + 1)


def _within_limits(days: Index, dates: Index) -> list[Index]:
    """A box's days, parted at any break in the record, and no more than two years of each part."""
    parts = np.split(days, np.flatnonzero(np.diff(dates[days]) > 1) + 1)
    return [part[: p.LONGEST_SPELL_DAYS] for part in parts]


def _behind_alarms(hindsight: Hindsight, changes: list[Change]) -> Iterator[SensorFault]:
    """The sensors that raised an alarm where, with the neighbours' weather, nothing changed."""
    history = hindsight.history
    live, dates = history.live.rows[: history.n_days], history.day.astype("M8[D]")
    for raised, stop in runs(live["flags"] & Flag.SHIFTED):
        start = int(np.searchsorted(dates, live["shift_start"][raised]))
        if any(each.start < stop and start <= (each.stop or each.start) for each in changes):
            continue
        days = np.zeros(len(dates), bool)
        days[start:stop] = True
        size = live["shift_pct"][raised:stop].mean() / 100
        if abs(size) > hp.LEAST_SHIFT and (field := hindsight.moved_sensor(days, size)):
            yield SensorFault(field, dates[start].item(), dates[stop - 1].item(), _MOVED)


def _adjust(rows: Structs, spell: Spell, days: Mask, sound_mm: Floats) -> Spell:
    """Write what a sound pan would have read, and size the spell by the readings against that."""
    pan_mm, ratio = rows["pan_mm"][days], 1 + spell.size_pct / 100
    if ratio < _LEAST_RATIO:
        adjusted_mm = sound_mm[days]
    elif spell.offset_mm is None:
        adjusted_mm = pan_mm / ratio
    else:
        adjusted_mm = np.maximum(pan_mm - spell.offset_mm, 0)
    read = np.isin(rows["source"][days], (Source.OBSERVED, Source.SPLIT))
    if adjusted_mm @ read:
        spell = replace(spell, size_pct=_size_pct(pan_mm[read].sum(), adjusted_mm[read].sum()))
    rows["adjusted_mm"][days] = adjusted_mm.round(3)
    rows["flags"][days] |= Flag.SHIFTED.value
    rows["shift_pct"][days], rows["shift_start"][days] = spell.size_pct, spell.first
    return spell


def _overruled_spells(rows: Structs, action: Mask) -> Iterator[Spell]:
    """The spells that edits have adjusted or rejected, sized against the values now used."""
    running_mm = np.append(0, rows["pan_mm"].cumsum())
    day, has_reading = np.arange(len(rows)), ~np.isnan(rows["observed_mm"])
    n_days = np.maximum(rows["pan_days"].astype(int), 1)
    used_mm = running_mm[day + 1] - running_mm[np.maximum(day + 1 - n_days, 0)]
    known = has_reading & ((rows["pan_days"] > 0) | np.roll(has_reading, 1))
    known &= ~quality.is_impossible(np.nan_to_num(rows["observed_mm"]), n_days)
    for kind, status in ((Action.ADJUST, "adjusted"), (Action.REJECT, "rejected")):
        for run in _long_runs(action == kind):
            days = day[run][known[run]]
            if not used_mm[days].sum():
                continue
            size_pct = _size_pct(rows["observed_mm"][days].sum(), used_mm[days].sum())
            first, last = rows["date"][[run.start, run.stop - 1]].tolist()
            if kind == Action.ADJUST or abs(size_pct) >= 100 * p.SAME_LEVEL:
                yield Spell(_kind(first, last), first, last, size_pct, status)  # type: ignore[arg-type]


def _kind(first: date, last: date) -> str:
    return "spell" if (last - first).days < p.LONGEST_SPELL_DAYS else "step"


def _size_pct(read_mm: float, sound_mm: float) -> float:
    return round(100 * float(read_mm / sound_mm - 1), 1)


def _long_runs(days: Mask) -> list[slice]:
    """The runs that last long enough to be a spell."""
    least_days = WEEK * hp.LEAST_SPELL_WEEKS
    return [slice(start, stop) for start, stop in runs(days) if stop - start >= least_days]
