"""What must be known of a whole record before any of its days can be laid out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.record.days import Action
from service.record.edits import FieldEdits
from service.record.entries import Entries, is_measured
from service.record.merging import is_row
from service.record.reading import EXTRA_PREFIX, SITE_FIELDS, SITE_RANGES

Span = tuple[int, int]  # its first and last day

MAX_GAP_DAYS = 1826  # more than five years without a row is a break, and is not filled
MAX_LONE_DAYS = 366  # a first row that is further than this before the next may be misdated


def last_days(ranks: NDArray[np.void]) -> NDArray[np.int64]:
    """The last day that each entry covers."""
    days: NDArray[np.int64] = ranks["day"].astype(np.int64)
    if not (is_daily := ranks["daily"]).all():
        next_months = days[~is_daily].astype("M8[D]").astype("M8[M]") + 1
        days[~is_daily] = next_months.astype("M8[D]").astype(np.int64) - 1
    return days


class Outline(NamedTuple):
    """A summary of some years, to which a later year can be added without reading them again."""

    spans: tuple[Span, ...] = ()  # between breaks
    first_rows: tuple[Span, ...] = ()  # the first row, and then all others as one
    first_wind_height_m: float | None = None
    latest: Mapping[str, float] = {}  # of each of `SITE_FIELDS`
    donors: str = ""
    channels: frozenset[str] = frozenset()  # that have a value

    @classmethod
    def of_year(cls, merged: Entries, edits: Mapping[str, FieldEdits]) -> Outline:
        if not (exists := is_row(merged)).all():
            merged = merged.take(exists)
        if not len(merged.ranks):
            return cls()
        firsts, lasts = _first_days(merged, edits), last_days(merged.ranks)
        n_first = 1 + _starts_with_split_row(merged)
        rows = [
            (int(firsts[part].min()), int(lasts[part].max()))
            for part in (slice(n_first), slice(n_first, None))
            if len(firsts[part])
        ]
        stated: dict[str, NDArray[np.float64]] = {}
        for name, column in zip(merged.fields, merged.values.T, strict=True):
            if name in (*SITE_FIELDS, "donors") or name.startswith(EXTRA_PREFIX):
                column = stated_values(merged, name, edits) if name in SITE_FIELDS else column
                if len(values := column[np.isfinite(column)]):
                    stated[name] = values
        return cls(
            ((int(firsts.min()), int(lasts.max())),),
            tuple(rows),
            float(stated["wind_height_m"][0]) if "wind_height_m" in stated else None,
            {name: float(stated[name][-1]) for name in SITE_FIELDS if name in stated},
            merged.texts[stated["donors"][-1]] if "donors" in stated else "",
            frozenset(name for name in stated if name.startswith(EXTRA_PREFIX)),
        )

    def then(self, later: Outline) -> Outline:
        spans = self.spans + later.spans
        if self.spans and later.spans and later.spans[0][0] - self.spans[-1][1] <= MAX_GAP_DAYS + 1:
            spans = (*self.spans[:-1], _cover(self.spans[-1], later.spans[0]), *later.spans[1:])
        rows = self.first_rows + later.first_rows
        return Outline(
            spans,
            rows if len(rows) <= 2 else (rows[0], _cover(*rows[1:])),
            self.first_wind_height_m or later.first_wind_height_m,
            {**self.latest, **later.latest},
            later.donors or self.donors,
            self.channels | later.channels,
        )

    @property
    def unconfirmed(self) -> Span | None:
        """The first row, if it stands alone more than a year before all others."""
        if len(self.first_rows) < 2:
            return None
        first, second = self.first_rows
        return first if second[0] - first[1] > MAX_LONE_DAYS else None

    @property
    def stretches(self) -> tuple[Span, ...]:
        """The runs of days that have estimates."""
        lone = self.unconfirmed
        if lone is None or lone == self.spans[0]:
            return self.spans
        return (lone, (self.first_rows[1][0], self.spans[0][1]), *self.spans[1:])


def _starts_with_split_row(merged: Entries) -> bool:
    """Whether the first two days are one row of a file, whose 9 am values go to the day before."""
    first = merged.take(slice(2))
    if len(first.ranks) < 2 or not first.ranks["daily"].all() or np.ptp(first.ranks["day"]) > 1:
        return False
    is_given = np.isfinite(first.columns(tuple(filter(is_measured, first.fields))))
    return not is_given.all(axis=0).any()


def _cover(*spans: Span) -> Span:
    return min(first for first, _ in spans), max(last for _, last in spans)


def _first_days(merged: Entries, edits: Mapping[str, FieldEdits]) -> NDArray[np.integer]:
    """The first day that each entry covers, which for a stated total is before its date."""
    days: NDArray[np.int32] = merged.ranks["day"]
    if "pan_days" not in merged.fields and "pan_days" not in edits:
        return days
    pan_days = merged.column("pan_days").copy()
    if "pan_days" in edits:
        edits["pan_days"].apply(days, pan_days)
    is_total = merged.ranks["daily"] & np.isfinite(pan_days + merged.column("pan_mm"))
    return days + 1 - np.where(is_total, pan_days, 1).astype(np.int32)


def stated_values(
    merged: Entries, field: str, edits: Mapping[str, FieldEdits]
) -> NDArray[np.float64]:
    """A station fact as each row states it, without the rejected and with the adjusted.

    A `set` is left out, since it speaks for its own days and would otherwise outlast them.
    """
    column = merged.column(field)
    if field not in edits:
        return column
    edited = column.copy()
    actions = edits[field].apply(merged.ranks["day"], edited)
    low, high = SITE_RANGES[field]
    edited[(edited < low) | (edited > high)] = math.nan
    return np.where(actions == Action.SET, column, edited)
