"""A station's record: its readings merged by date, and its edits. Nothing else is stored."""

from __future__ import annotations

import bisect
import copy
import datetime as dt
import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from service.record import storage
from service.record.daily import lay_out
from service.record.days import Days, Site
from service.record.edits import MAX_EDITS, Edit, FieldEdits
from service.record.entries import (
    FROM_FILE,
    NO_ENTRIES,
    WITHDRAWN,
    Entries,
    Kind,
    Origin,
    channels_of,
    concatenate,
    from_estimates,
    from_messages,
    microseconds,
    time_of,
)
from service.record.estimate import Flag
from service.record.merging import combine, is_row, merge
from service.record.messages import Reading
from service.record.outline import Outline, Span
from service.record.reading import EXTRA_PREFIX, MAX_EXTRAS, SITE_FIELDS, date_of, day_of

Arrival = tuple[Reading | Edit, Origin]

STANDARD_WIND_HEIGHT_M = 2.0
_EDIT_PREFIX = "edit-"


class Record:
    """One station's readings and edits. What it gives does not depend on the order they came in.

    It is kept in pieces, one for each calendar year and one for each edit, so that a new reading
    costs the same however long the record is. Years that are packed stay compressed.
    """

    def __init__(self) -> None:
        self._years: list[int] = []
        self._open: dict[int, Entries] = {}
        self._packed: dict[int, bytes] = {}
        self._outlines: list[Outline] = []  # of the record up to each year, as far as is known
        self._channels: set[str] = set()
        self._edits: dict[str, tuple[Edit, Origin]] = {}
        self._unpacked_edits: set[str] = set()
        self._revised_from: int | None = None

    def add(
        self, arrivals: Sequence[Arrival], before_upgrade: bool = False
    ) -> list[tuple[int, str]]:
        """Take in messages. Returns the index of each that a limit refuses, and the reason."""
        refused, readings, origins = [], [], []
        for index, (message, origin) in enumerate(arrivals):
            if isinstance(message, Edit):
                if not self._add_edit(message, origin):
                    refused.append((index, f"a station may have at most {MAX_EDITS:,} edits"))
            elif self._has_room_for(message):
                readings.append(message)
                origins.append(origin)
            else:
                why = f"a station may have at most {MAX_EXTRAS} {EXTRA_PREFIX} channels"
                refused.append((index, why))
        if readings:
            kind = Kind.BEFORE_UPGRADE if before_upgrade else Kind.PLAIN
            self.add_entries(from_messages(readings, origins, kind))
        return refused

    def carry(self, rows: NDArray[np.void]) -> None:
        """Take in the readings and fills of format 1's `ESTIMATE` rows, whose messages are gone."""
        if len(rows):
            self.add_entries(from_estimates(rows))

    def add_entries(self, entries: Entries) -> None:
        days = entries.ranks["day"]
        if (days[1:] < days[:-1]).any():
            entries = entries.take(np.argsort(days, kind="stable"))
        years = entries.ranks["day"].astype("M8[D]").astype("M8[Y]").view(np.int64) + 1970
        starts = np.flatnonzero(years[1:] != years[:-1]) + 1
        for start, stop in pairwise([0, *starts.tolist(), len(years)]):
            year = int(years[start])
            combined, changed_day = combine(self._entries(year), entries.take(slice(start, stop)))
            if changed_day is not None:
                self._keep(year, combined, changed_day)

    @property
    def outline(self) -> Outline:
        for year in self._years[len(self._outlines) :]:
            own = Outline.of_year(self._merged(year), self._field_edits)
            self._outlines.append(self._outlines[-1].then(own) if self._outlines else own)
        return self._outlines[-1] if self._outlines else Outline()

    @property
    def stretches(self) -> tuple[Span, ...]:
        """The first and last day of each unbroken run of days."""
        return self.outline.stretches

    @property
    def last_day(self) -> int | None:
        return spans[-1][1] if (spans := self.outline.spans) else None

    @property
    def site(self) -> Site:
        latest = {**self.outline.latest, **self._set_facts}
        return Site(**{name: latest[name] for name in Site._fields if name in latest})

    @property
    def extras(self) -> tuple[str, ...]:
        """The `x_` channels, in the order of their columns in `days`."""
        return tuple(sorted(self.outline.channels))

    @property
    def basis(self) -> tuple[object, ...]:
        """What holds for every day, so that a model must start again if it changes."""
        outline, first_days = self.outline, [first for first, _ in self.stretches[:1]]
        return self.site, self.extras, outline.first_wind_height_m, outline.unconfirmed, first_days

    @property
    def donors(self) -> tuple[str, ...]:
        """The stations that this one was told to borrow from."""
        return tuple(filter(None, map(str.strip, self.outline.donors.split(";"))))

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        """Every edit, cleared ones included, from the oldest. Those from Kafka have their `at`."""
        timed = [(_timed(edit, origin), origin) for edit, origin in self._edits.values()]
        timed.sort(key=lambda each: (microseconds(each[0].at) if each[0].at else math.inf, each[1]))
        return tuple(edit for edit, _ in timed)

    def days(self, start: int | None = None, through: int | None = None) -> list[Days]:
        """Each stretch's days from `start` on, with the last continued as silent to `through`."""
        outline, stretches = self.outline, list(self.stretches)
        if not stretches:
            return []
        last_day = stretches[-1][1]
        if through is not None:
            stretches[-1] = stretches[-1][0], max(last_day, through)
        runs = []
        for stretch in stretches:
            first, last = stretch[0] if start is None else max(stretch[0], start), stretch[1]
            if first <= last:
                runs.append(days := self._lay_out((first, last)))
                if stretch == outline.unconfirmed:
                    days.facts["flags"] |= Flag.UNCONFIRMED.value
                if last > last_day:
                    days.facts["flags"][max(0, last_day + 1 - first) :] |= Flag.SILENT.value
        return runs

    def readings(self) -> Entries:
        """One entry for each date that has a row, with the values that won and no edits."""
        merged = concatenate([self._merged(year) for year in self._years] or [NO_ENTRIES])
        rows = merged.take(is_row(merged))
        rows.values[rows.values == WITHDRAWN] = np.nan
        return rows.without_empty_fields()

    def revised_from(self) -> int | None:
        """The earliest day whose readings or edits have changed since the last call."""
        day, self._revised_from = self._revised_from, None
        return day

    def pack(self) -> dict[str, bytes]:
        """The pieces that have changed since the last call, by name."""
        pieces = {name: storage.pack_edit(*self._edits[name]) for name in self._unpacked_edits}
        self._unpacked_edits.clear()
        for year in self._open.keys() - self._packed.keys():
            pieces[str(year)] = self._packed[year] = storage.pack_entries(self._open[year])
        self._open.clear()
        return pieces

    def load(self, name: str, piece: bytes) -> None:
        """Take a piece in place of any other of its name. One that is not a record's is skipped."""
        if name.isdecimal():
            entries, year = storage.unpack_entries(piece), int(name)
            self._keep(year, entries, day_of(dt.date(year, 1, 1)))
            self._packed[year] = piece
        elif name.startswith(_EDIT_PREFIX):
            self._keep_edit(name, *storage.unpack_edit(piece))

    @classmethod
    def unpack(cls, pieces: Mapping[str, bytes]) -> Self:
        record = cls()
        for name, piece in pieces.items():
            record.load(name, piece)
        return record

    def copy(self) -> Self:
        """A record that changes apart from this one. Their unchanged years are shared."""
        twin = copy.copy(self)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        return twin

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record):
            return NotImplemented
        return self.edits == other.edits and self._content() == other._content()

    def _content(self) -> tuple[object, ...]:
        merged = concatenate([self._merged(year) for year in self._years] or [NO_ENTRIES])
        fields = tuple(sorted(merged.without_empty_fields().fields))
        dates = [merged.ranks[name].tobytes() for name in ("day", "daily")]
        return fields, dates, np.nan_to_num(merged.columns(fields), nan=-math.inf).tobytes()

    def _has_room_for(self, reading: Reading) -> bool:
        if reading.__pydantic_extra__.keys() <= self._channels:
            return True
        channels = self._channels | channels_of([reading])
        if len(channels) <= MAX_EXTRAS:
            self._channels = channels
        return len(channels) <= MAX_EXTRAS

    def _entries(self, year: int) -> Entries | None:
        if year in self._open:
            return self._open[year]
        return storage.unpack_entries(self._packed[year]) if year in self._packed else None

    def _merged(self, year: int) -> Entries:
        return merge(self._entries(year) or NO_ENTRIES)

    def _keep(self, year: int, entries: Entries, changed_day: int) -> None:
        if year not in self._open and year not in self._packed:
            bisect.insort(self._years, year)
        self._open[year] = entries
        self._packed.pop(year, None)
        self._channels.update(name for name in entries.fields if name.startswith(EXTRA_PREFIX))
        del self._outlines[bisect.bisect_left(self._years, year) :]
        self._revise(changed_day)

    def _revise(self, day: int) -> None:
        self._revised_from = day if self._revised_from is None else min(day, self._revised_from)

    def _add_edit(self, edit: Edit, origin: Origin) -> bool:
        content = edit.model_copy(update={"to": edit.last}).model_dump_json()
        name = _EDIT_PREFIX + hashlib.blake2b(content.encode(), digest_size=12).hexdigest()
        if name not in self._edits and len(self._edits) >= MAX_EDITS:
            return False
        if name not in self._edits or origin < self._edits[name][1]:
            self._keep_edit(name, edit, origin)
            self._unpacked_edits.add(name)
        return True

    def _keep_edit(self, name: str, edit: Edit, origin: Origin) -> None:
        self._edits[name] = edit, origin
        for cached in ("edits", "_field_edits", "_set_facts"):
            vars(self).pop(cached, None)
        if edit.field in (*SITE_FIELDS, "pan_days"):
            self._outlines.clear()
        self._revise(day_of(edit.first))

    @cached_property
    def _field_edits(self) -> dict[str, FieldEdits]:
        by_field = defaultdict(list)
        for edit in self.edits:
            by_field[edit.field].append(edit)
        return {field: FieldEdits(edits) for field, edits in by_field.items()}

    @cached_property
    def _set_facts(self) -> dict[str, float]:
        edits = self._field_edits
        facts = {name: edits[name].latest_set() for name in Site._fields if name in edits}
        return {name: value for name, value in facts.items() if value is not None}

    def _lay_out(self, span: Span) -> Days:
        start = bisect.bisect_left(self._years, date_of(span[0]).year)
        stop = bisect.bisect_right(self._years, date_of(span[1]).year)
        merged = concatenate(list(map(self._merged, self._years[start:stop])) or [NO_ENTRIES])
        before = self._outlines[start - 1].latest.get("wind_height_m") if start else None
        height_m = before or self.outline.first_wind_height_m or STANDARD_WIND_HEIGHT_M
        return lay_out(merged, span, self.extras, self._field_edits, height_m)


def _timed(edit: Edit, origin: Origin) -> Edit:
    """The edit with its `at`, which only one from a file may go without."""
    timestamp_ms, partition, _ = origin
    if edit.at or partition == FROM_FILE:
        return edit
    return edit.model_copy(update={"at": time_of(timestamp_ms)})
