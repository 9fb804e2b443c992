"""The fold: from a station's published rows to one row for each day."""

from __future__ import annotations

import numpy as np

from service.engine.sharing import LONGEST_INFERRED_DAYS, is_impossible, share
from service.engine.span import Rows, with_stand_ins
from service.record.estimate import ESTIMATE, Flag, Source, key_kinds

_READ = (Source.OBSERVED, Source.SPLIT)


class History:
    """One station's rows, in the order they were published.

    Only the latest row of each day and kind counts, so a compacted topic folds to
    the same days as a whole one.
    """

    def __init__(self) -> None:
        self._parts: list[Rows] = [np.empty(0, ESTIMATE)]
        self._unmerged = 0

    def add(self, rows: Rows) -> None:
        self._parts.append(rows)
        self._unmerged += len(rows) + 8  # a small array costs as much as several rows
        if self._unmerged > max(len(self._parts[0]), 1024):
            self._merge()

    def days(self) -> Rows:
        """One row for each day, by date, with patches applied and long totals shared."""
        rows = self._merge()
        patches = rows["patch"]
        days = rows[~patches] if patches.any() else rows.copy()
        if len(days) < len(rows):
            days = _apply(days, rows[patches])
        unshared = (days["pan_days"] > 1) & (days["source"] != Source.SPLIT)
        for index in np.flatnonzero(unshared & (days["flags"] & Flag.SUSPECT == 0)).tolist():
            inferred = bool(days[index]["flags"] & Flag.INFERRED_TOTAL)
            _unsettle(days, index)
            _settle(days, index, inferred=inferred)
        return days

    def _merge(self) -> Rows:
        if len(self._parts) > 1:
            # As bytes, since NumPy copies records field by field.
            raw = f"V{ESTIMATE.itemsize}"
            joined = np.concatenate([part.view(raw) for part in self._parts])
            rows = joined.view(ESTIMATE)
            keys = 3 * rows["date"].view(np.int64) + key_kinds(rows)
            if (np.diff(keys) <= 0).any():
                _, from_end = np.unique(keys[::-1], return_index=True)
                rows = joined[len(keys) - 1 - from_end].view(ESTIMATE)
            self._parts, self._unmerged = [rows], 0
        return self._parts[0]


def _apply(days: Rows, patches: Rows) -> Rows:
    """Lay patches over days. One with no day of its own brings its row along."""
    dates, first = np.unique(patches["date"], return_index=True)
    merged, stated = patches[first], patches[patches["pan_days"] > 0]
    merged["pan_days"][np.searchsorted(dates, stated["date"])] = stated["pan_days"]
    alone = merged[~np.isin(dates, days["date"])]
    alone["patch"], alone["observed_mm"], alone["pan_days"] = False, np.nan, 0
    days = np.concatenate([days, alone])
    days = with_stand_ins(days[np.argsort(days["date"])], merged)

    at = np.searchsorted(days["date"], dates)
    before, days_only = days[at], np.isnan(merged["observed_mm"])
    merged["observed_mm"][days_only] = before["observed_mm"][days_only]
    changes = merged["observed_mm"] != before["observed_mm"]
    changes |= (merged["pan_days"] > 0) & (merged["pan_days"] != before["pan_days"])
    changes &= ~np.isnan(merged["observed_mm"])
    # A reading that was held has since been placed, or else its date is likely wrong.
    changes &= (merged["flags"] & Flag.UNCONFIRMED == 0) | np.isnan(before["observed_mm"])
    for index, patch in zip(at[changes], merged[changes], strict=True):
        _patch(days, index, patch)
    return days


def _patch(days: Rows, index: int, patch: np.void) -> None:
    day = days[index]
    flags = int(patch["flags"]) & (Flag.LATE | Flag.UNCONFIRMED)
    if not np.isnan(day["observed_mm"]):
        flags |= Flag.CORRECTED
    within = day["source"] == Source.SPLIT and np.isnan(day["observed_mm"])
    end = index + int(np.isfinite(days["observed_mm"][index:]).argmax()) if within else index
    inferred = days[end]["flags"] & Flag.INFERRED_TOTAL and (within or not patch["pan_days"])
    _unsettle(days, end)
    if within and inferred:  # then the total began after this day
        days[end]["pan_days"] = end - index

    day["flags"] = int(day["flags"]) & ~(Flag.SUSPECT | Flag.STUCK) | flags
    day["observed_mm"] = patch["observed_mm"]
    day["pan_days"] = patch["pan_days"] or day["pan_days"]
    unstated = not day["pan_days"]
    if unstated:
        day["pan_days"] = _clear_total_days(days, index)
    _settle(days, index, inferred=unstated or (inferred and not within))
    if within:
        _settle(days, end, inferred=inferred)


def _clear_total_days(days: Rows, index: int) -> int:
    """The days since the last reading if a reading fits all of them and not one; otherwise 1."""
    gap = days[max(index - LONGEST_INFERRED_DAYS, 0) : index + 1]
    read = np.flatnonzero(~np.isnan(gap["observed_mm"][:-1]))
    gap, pan_mm = gap[read[-1] + 1 if len(read) else -1 :], days[index]["observed_mm"]
    whole = gap["date"][-1] - gap["date"][0] == np.timedelta64(len(gap) - 1, "D")
    own_mm = gap["estimate_mm"][-1]
    least_mm = max((own_mm + gap["estimate_mm"].sum()) / 2, 2 * gap["upper_mm"][-1] - own_mm)
    return len(gap) if whole and least_mm < pan_mm <= gap["upper_mm"].sum() else 1


def _covered(days: Rows, index: int) -> Rows:
    """The rows that a day's reading covers, as far as the record has them."""
    n_days = max(int(days[index]["pan_days"]), 1)
    first_date = days[index]["date"] - np.timedelta64(n_days - 1, "D")
    return days[int(np.searchsorted(days["date"][:index], first_date)) : index + 1]


def _unsettle(days: Rows, index: int) -> None:
    """Take back the values that a day's reading gave."""
    covered = _covered(days, index)
    other_totals = np.flatnonzero(covered["pan_days"][:-1] > 1)
    covered = covered[other_totals[-1] + 1 if len(other_totals) else 0 :]
    given = covered["source"] == Source.SPLIT
    given[-1] = covered["source"][-1] in _READ
    covered["pan_mm"][given] = covered["estimate_mm"][given]
    covered["source"][given] = Source.ESTIMATED
    covered["flags"] &= ~np.uint16(Flag.INFERRED_TOTAL)


def _settle(days: Rows, index: int, *, inferred: bool) -> None:
    day, covered = days[index], _covered(days, index)
    total_mm = day["observed_mm"] * len(covered) / day["pan_days"]
    if is_impossible(total_mm, covered["upper_mm"].sum(), len(covered)):
        day["flags"] |= Flag.SUSPECT.value
    elif day["pan_days"] == 1:
        day["pan_mm"], day["source"] = round(total_mm, 3), Source.OBSERVED
    else:
        share(covered, 0, len(covered) - 1, total_mm)
        covered["flags"] |= np.uint16(Flag.INFERRED_TOTAL if inferred else 0)
