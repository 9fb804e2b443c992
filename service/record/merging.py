"""The rules by which several messages for one date become one row.

`combine` keeps entries sorted by rank and free of resends. After that, `merge` only has to take
each field's last value.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from service.record.entries import RANK, WITHDRAWN, Entries, Kind, concatenate, is_measured

# How many outranked values one station's year remembers, so that its piece fits a Kafka message.
# Past this the earliest sent are forgotten, and a resend of one would count as new.
MAX_OUTRANKED = 10_000
_DONORS_WEIGHT = 64  # a list of donors can take as much room as this many numbers


def combine(old: Entries | None, new: Entries) -> tuple[Entries, int | None]:
    """All the entries that count, and the earliest day whose entries are not as they were."""
    both = concatenate([old, new]) if old else new
    keys = _date_keys(both)
    if (keys[1:] > keys[:-1]).all():  # as when readings come in order
        return both, int(new.ranks["day"][0])
    # Only the dates that `new` has can change, so the rest are spared the sorting.
    is_touched = np.isin(keys, _date_keys(new))
    touched = both.take(is_touched)
    touched = touched.take(np.lexsort([touched.ranks[name] for name in (RANK.names or ())[::-1]]))
    both = concatenate([both.take(~is_touched), _without_resends(touched)])
    both = _within_limit(both.take(np.argsort(_date_keys(both), kind="stable")))
    if both.texts:
        used = set(both.column("donors").tolist())
        both = both._replace(texts={code: both.texts[code] for code in both.texts.keys() & used})
    return both, _first_difference(old, both) if old else int(both.ranks["day"][0])


def merge(entries: Entries) -> Entries:
    """One entry for each date, with the winning values and a field `replaced_mm` if need be."""
    starts = np.flatnonzero(_starts_date(entries))
    if len(starts) == len(entries.ranks):
        return entries
    entries = _without_overtaken_carried(entries)
    rows = np.arange(len(entries.values))
    is_given = ~np.isnan(entries.values)
    last = np.maximum.reduceat(np.where(is_given, rows[:, None], 0), starts)
    values = np.take_along_axis(entries.values, np.maximum(last, starts[:, None]), axis=0)
    merged = Entries(entries.ranks[starts], values, entries.fields, entries.texts)

    pan_mm = np.append(entries.column("pan_mm"), np.nan)
    first = np.minimum.reduceat(np.where(np.isfinite(pan_mm[:-1]), rows, len(rows)), starts)
    replaced_mm = np.where(pan_mm[first] == merged.column("pan_mm"), np.nan, pan_mm[first])
    return merged._replace(
        values=np.column_stack([values, replaced_mm]), fields=(*entries.fields, "replaced_mm")
    )


def is_row(merged: Entries) -> NDArray[np.bool_]:
    """Whether each date still counts, which it does not once all its measurements are withdrawn."""
    is_whole: NDArray[np.bool_] = ~(merged.values == WITHDRAWN).any(axis=1)
    if is_whole.all():
        return is_whole
    return is_whole | np.isfinite(_measurements(merged)).any(axis=1)


def _measurements(entries: Entries) -> NDArray[np.float64]:
    return entries.columns(tuple(filter(is_measured, entries.fields)))


def _date_keys(entries: Entries) -> NDArray[np.int32]:
    """A number for each day, and another for the month that starts on it."""
    keys: NDArray[np.int32] = 2 * entries.ranks["day"] + entries.ranks["daily"]
    return keys


def _starts_date(entries: Entries) -> NDArray[np.bool_]:
    keys = _date_keys(entries)
    return np.concatenate([[True], keys[1:] != keys[:-1]])


def _without_resends(entries: Entries) -> Entries:
    """Sorted entries without the repeats of a date's and field's value that cannot affect it.

    A plain value ranks by when it was first sent. A correction, or a message from before the
    upgrade, ranks by when it was last sent, and its first sending only matters to `replaced_mm`.
    """
    rows, columns = np.nonzero(~np.isnan(entries.values))
    kinds = entries.ranks["kind"][rows]
    dates = _date_keys(entries)[rows]
    same = [kinds == Kind.CARRIED, entries.values[rows, columns], columns, dates]
    order = np.lexsort(same)
    rows, columns, kinds = rows[order], columns[order], kinds[order]
    repeats = np.zeros(len(order) + 1, bool)
    repeats[1:-1] = np.all([key[order][1:] == key[order][:-1] for key in same], axis=0)
    is_sent_again = repeats[1:] & (np.roll(kinds, -1) == kinds)
    is_idle = repeats[:-1] & ((kinds == Kind.PLAIN) | is_sent_again)
    return _forget(entries, rows[is_idle], columns[is_idle])


def _within_limit(entries: Entries) -> Entries:
    """The entries without their oldest outranked values, but for each day's first pan reading."""
    if len(entries.ranks) == _starts_date(entries).sum():
        return entries
    columns, rows = np.nonzero(~np.isnan(entries.values.T))
    keys, fields = _date_keys(entries)[rows], np.array(entries.fields, str)
    continues = np.zeros(len(rows) + 1, bool)
    continues[1:-1] = (keys[1:] == keys[:-1]) & (columns[1:] == columns[:-1])
    is_spare = continues[1:] & (continues[:-1] | (fields != "pan_mm")[columns])
    rows, columns = rows[is_spare], columns[is_spare]
    newest_first = np.argsort(entries.ranks["timestamp_ms"][rows], kind="stable")[::-1]
    room = np.where(fields == "donors", _DONORS_WEIGHT, 1)[columns[newest_first]].cumsum()
    excess = newest_first[room > MAX_OUTRANKED]
    return _forget(entries, rows[excess], columns[excess]) if len(excess) else entries


def _forget(entries: Entries, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Entries:
    values = entries.values.copy()
    values[rows, columns] = np.nan
    is_needed = _starts_date(entries) | ~np.isnan(values).all(axis=1)
    return entries._replace(values=values).take(is_needed)


def _without_overtaken_carried(entries: Entries) -> Entries:
    """A carried fill stands until anything is measured, and a length until its reading comes."""
    is_carried, days = entries.ranks["kind"] == Kind.CARRIED, entries.ranks["day"]
    if not is_carried.any():
        return entries
    is_news = ~is_carried & entries.ranks["daily"]
    measured_days = days[is_news & ~np.isnan(_measurements(entries)).all(axis=1)]
    is_resent = is_news & (entries.ranks["kind"] != Kind.CORRECTION)
    read_days = days[is_resent & ~np.isnan(entries.column("pan_mm"))]
    values, fields = entries.values.copy(), np.array(entries.fields)
    values[np.ix_(is_carried & np.isin(days, measured_days), fields == "carried_mm")] = np.nan
    values[np.ix_(is_carried & np.isin(days, read_days), fields == "pan_days")] = np.nan
    return entries._replace(values=values)


def _first_difference(old: Entries, new: Entries) -> int | None:
    n_shared = min(len(old.ranks), len(new.ranks))
    before, after = old.columns(new.fields)[:n_shared], new.values[:n_shared]
    is_same = ((before == after) | (np.isnan(before) & np.isnan(after))).all(axis=1)
    is_same &= old.ranks[:n_shared] == new.ranks[:n_shared]
    row = n_shared if is_same.all() else int(is_same.argmin())
    days = [int(each.ranks["day"][row]) for each in (old, new) if row < len(each.ranks)]
    return min(days, default=None)
