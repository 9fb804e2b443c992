"""The review queue: what panfill doubts in a station's record, and what has been decided."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from service.files.notes import counted
from service.model.arrays import runs
from service.model.spells import Spell
from service.network.filled import Filled
from service.record.edits import Edit
from service.record.estimate import Flag, Source
from service.web import series
from service.web.alarms import Alarm, find_alarms
from service.web.trail import deciding, standing
from service.web.words import long_date, size

UNREVIEWED = "unreviewed"
KINDS = ("spell", "alarm", "sensor", "step", "suspect", "unusual", "replaced", "edit")  # by weight
_PAN = "pan_mm"
_DECIDED = {"accept": "accepted", "reject": "rejected", "adjust": "adjusted", "set": "set"}
_ALARM_DELAY = timedelta(days=365)  # an alarm later than this after a step is not about it


@dataclass(frozen=True)
class Item:
    """Some days of one field. A spell or step that raised an alarm is of both kinds."""

    station: str
    kinds: tuple[str, ...]
    first: date
    last: date
    words: str
    status: str = UNREVIEWED
    edit: Edit | None = None  # the decision
    field: str = _PAN

    def rank(self) -> tuple[bool, int, int, str]:
        """Unreviewed first, then by kind, then the newest."""
        weight = KINDS.index(self.kinds[0])
        return self.status != UNREVIEWED, weight, -self.last.toordinal(), self.station


def items_of(filled: Filled, edits: Sequence[Edit]) -> list[Item]:
    """A station's queue. An edit that decides no other item is an item itself."""
    doubts = _Doubts(filled, edits)
    items = [*doubts.of_level(), *doubts.of_sensors(), *doubts.of_readings()]
    shown = {id(item.edit) for item in items}
    for edit in standing(edits):
        if id(edit) not in shown:
            span, status = (edit.first, edit.last), _DECIDED[edit.action]
            items.append(Item(filled.name, ("edit",), *span, _told(edit), status, edit, edit.field))
    return sorted(items, key=Item.rank)


class _Doubts:
    def __init__(self, filled: Filled, edits: Sequence[Edit]) -> None:
        self._filled, self._edits = filled, edits
        self._rows, self._dates = filled.rows, filled.rows["date"].copy()
        self._decided = {_PAN: deciding(edits, _PAN, self._dates)}

    def of_level(self) -> Iterator[Item]:
        """Spells and steps, and the alarms that hindsight has found neither for."""
        alarms = find_alarms(self._rows if self._filled.live is None else self._filled.live)
        for spell in self._filled.spells:
            own = [alarm for alarm in alarms if _accounts_for(spell, alarm)]
            alarms = [alarm for alarm in alarms if alarm not in own]
            kinds = (spell.kind, "alarm") if own else (spell.kind,)
            words = self._spell_words(spell) + (f" {_raised(*own)}." if own else "")
            edit = self._decision(_PAN, spell.first, spell.last, in_part=True)
            decision = None if spell.status == UNREVIEWED else edit
            span = spell.first, spell.last
            yield Item(self._filled.name, kinds, *span, words, spell.status, decision)
        for alarm in alarms:
            side = "high" if alarm.high else "low"
            words = f"{_raised(alarm)}, as the pan read {side}. It is part of no spell."
            yield self._item("alarm", alarm.since, alarm.last, words)

    def of_sensors(self) -> Iterator[Item]:
        for fault in self._filled.sensor_faults:
            words = f"{fault.field} was {fault.reason}, and was treated as missing."
            yield self._item("sensor", fault.first, fault.last, words, fault.field)

    def of_readings(self) -> Iterator[Item]:
        """Doubtful readings. Those of consecutive days, under one decision, are one item."""
        flags = self._rows["flags"]
        decision = np.ones(len(flags), int)
        for number, (start, stop, _) in enumerate(self._decided[_PAN], start=2):
            decision[start:stop] = number
        for kind, found, words in (
            ("suspect", flags & Flag.SUSPECT != 0, _suspect),
            ("unusual", flags & Flag.UNUSUAL != 0, _unusual),
            ("replaced", ~np.isnan(self._rows["replaced_mm"]), _replaced),
        ):
            for start, stop in runs(found * decision):
                first, last = self._dates[start].item(), self._dates[stop - 1].item()
                yield self._item(kind, first, last, words(self._rows[start:stop]))

    def _item(self, kind: str, first: date, last: date, words: str, field: str = _PAN) -> Item:
        edit = self._decision(field, first, last)
        status = _DECIDED[edit.action] if edit else UNREVIEWED
        return Item(self._filled.name, (kind,), first, last, words, status, edit, field)

    def _decision(self, field: str, first: date, last: date, in_part: bool = False) -> Edit | None:
        """The edit that decides most of these days, if edits decide them all or `in_part`."""
        if field not in self._decided:
            self._decided[field] = deciding(self._edits, field, self._dates)
        if not self._decided[field]:
            return None
        start, stop = self._bounds(first, last)
        shares = [(min(stop, b) - max(start, a), edit) for a, b, edit in self._decided[field]]
        covered = sum(max(0, days) for days, _ in shares)
        if not covered or (covered < stop - start and not in_part):
            return None
        return max(shares, key=lambda share: share[0])[1]

    def _bounds(self, first: date, last: date) -> list[int]:
        dates = np.array([first, last + timedelta(1)], "M8[D]")
        return list(np.searchsorted(self._dates, dates).tolist())

    def _spell_words(self, spell: Spell) -> str:
        rows = self._rows[slice(*self._bounds(spell.first, spell.last))]
        fills = np.count_nonzero(~np.isin(rows["source"], [Source.OBSERVED, Source.EDITED]))
        extent = counted(len(rows), "day") + (f", {fills:,} of them filled" if fills else "")
        if spell.kind == "step":
            return (
                f"From {long_date(spell.first)} the pan read {size(spell)} against its earlier "
                f"level, for {extent}. A step stays in the totals."
            )
        excess_mm = float(np.sum(rows["pan_mm"] - rows["adjusted_mm"]))
        verb = "takes {:,.0f} mm off" if excess_mm > 0 else "adds {:,.0f} mm to"
        effect = f" Adjusting {verb.format(abs(excess_mm))} the total." * (abs(excess_mm) >= 0.5)
        return f"The pan read {size(spell)} for {extent}.{effect}"


def _accounts_for(spell: Spell, alarm: Alarm) -> bool:
    last = spell.first + _ALARM_DELAY if spell.kind == "step" else spell.last
    overlaps = spell.first <= alarm.raised and alarm.since <= last
    return overlaps and alarm.high == (spell.size_pct > 0)


def _raised(*alarms: Alarm) -> str:
    *earlier, last = (long_date(alarm.raised) for alarm in alarms)
    if earlier:
        return f"Alarms were raised on {', '.join(earlier)} and {last}"
    return f"An alarm was raised on {last}"


def _readings(rows: series.Estimates, column: str = "observed_mm") -> str:
    """Such as "41.7 mm" or "3 readings of 0 to 2.5 mm"."""
    low, high = np.fmin.reduce(rows[column]), np.fmax.reduce(rows[column])
    if np.isnan(low):
        return "The month's mean"
    values = f"{low:g} mm" if low == high else f"{low:g} to {high:g} mm"
    return values if len(rows) == 1 else f"{len(rows):,} readings of {values}"


def _suspect(rows: series.Estimates) -> str:
    stuck = ", stuck" if rows["flags"][-1] & Flag.STUCK else ""
    filled = f"{rows['pan_mm'].mean():.1f} mm{' a day' * (len(rows) > 1)}"
    return f"{_readings(rows)}{stuck}: not believed, and filled with {filled}."


def _unusual(rows: series.Estimates) -> str:
    n_days = rows["pan_days"].max()
    over, a_day = (f" over {n_days} days", " a day") if n_days > 1 else ("", "")
    estimate = f"{rows['estimate_mm'].mean():.1f} mm{a_day}"
    return f"{_readings(rows)}{over}: kept, though the estimate was {estimate}."


def _replaced(rows: series.Estimates) -> str:
    first = _readings(rows, "replaced_mm")
    if np.isnan(rows["observed_mm"]).all():
        return f"{first}: withdrawn."
    return f"{first}: replaced by {_readings(rows)}."


def _told(edit: Edit) -> str:
    if edit.value is None:
        return f"{edit.field} was {_DECIDED[edit.action]}."
    if edit.action == "set":
        return f"{edit.field} was set to {edit.value:g}."
    return f"{edit.field} was adjusted, having read {edit.value:g} times the truth."
