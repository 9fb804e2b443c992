"""Parts of any number of files as one table, with a row per station and day."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.files.extract import Part
from service.files.notes import Notes, RecordError, quoted, some
from service.files.units import VALUE_FIELDS
from service.record.reading import EARLIEST_DATE

_DAY_ZERO = np.datetime64(EARLIEST_DATE) - 1
_DAY_BITS = 20  # a row's key is its station's number, and then its day in this many bits


def identity(name: str) -> str:
    """What the spellings of one station's name have in common."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def merge(parts: Sequence[Part], notes: Notes) -> pd.DataFrame:
    """The table, sorted. The parts give up their values as it grows, to keep memory low."""
    spelling = _spellings(parts, notes)
    names = sorted(set(spelling.values()))
    number = {name: index for index, name in enumerate(names)}
    keys = []
    for part in parts:
        numbers = np.array([number.get(spelling.get(name, ""), 0) for name in part.names])
        keys.append(numbers[part.stations] << _DAY_BITS | (part.dates - _DAY_ZERO).astype(np.int64))
    # Records mostly come sorted, which a stable sort is quick to see.
    unique = np.sort(np.concatenate(keys), kind="stable")
    unique = unique[np.diff(unique, prepend=-1) > 0]
    in_order = len(parts) == 1 and np.array_equal(unique, keys[0])
    rows = [] if in_order else [np.searchsorted(unique, key) for key in keys]
    fields = {name for part in parts for name in part.values}
    table = {
        "station": pd.Categorical.from_codes(unique >> _DAY_BITS, pd.Index(names)),
        "date": (_DAY_ZERO + (unique & (1 << _DAY_BITS) - 1)).astype("M8[s]"),
    }
    for name in (*filter(fields.__contains__, VALUE_FIELDS), *sorted(fields - {*VALUE_FIELDS})):
        table[name] = parts[0].values[name] if in_order else _column(name, parts, rows, len(unique))
        for part in parts:
            part.values.pop(name, None)
    return pd.DataFrame(table, copy=False)


def _spellings(parts: Sequence[Part], notes: Notes) -> dict[str, str]:
    """For each station name in the parts, the commonest spelling of it."""
    rows: Counter[str] = Counter()
    for part in parts:
        for name, count in zip(part.names, np.bincount(part.stations), strict=False):
            rows[name] += count
    usual: dict[str, str] = {}
    spelling = {}
    for name in sorted(+rows, key=lambda name: (-rows[name], name)):
        spelling[name] = usual.setdefault(identity(name), name)
        if spelling[name] != name:
            notes.add(spelling[name], f"took {some(quoted([name]))} to be this station")
    return spelling


def _column(
    name: str, parts: Sequence[Part], rows: Sequence[NDArray[np.intp]], length: int
) -> NDArray[np.float64]:
    column = np.full(length, np.nan)
    holders = [(part, row) for part, row in zip(parts, rows, strict=True) if name in part.values]
    for part, row in holders:
        present = ~np.isnan(part.values[name])
        column[row[present]] = part.values[name][present]
    for part, row in holders:
        differs = np.abs(column[row] - part.values[name]) > 1e-5
        if differs.any():
            raise _contradiction(name, part, int(differs.argmax()), row, holders)
    return column


def _contradiction(
    name: str,
    part: Part,
    index: int,
    row: NDArray[np.intp],
    holders: Sequence[tuple[Part, NDArray[np.intp]]],
) -> RecordError:
    station, day, same_day = part.names[part.stations[index]], part.dates[index], row == row[index]
    if (per_day := round(len(row) / len(np.unique(row)))) > 1 and len(row) > 10:
        lines = some(part.lines[same_day], 4)
        return RecordError(
            f"{part.origin} has about {per_day} rows a day with different values, such as "
            f"{part.line_word}s {lines} for {station} on {day}. If they are hourly, reduce them "
            "to daily values; if they are several stations, add --column station=NAME."
        )
    places = {
        f"{other.values[name][i]:g}": f"{other.origin} {other.line_word} {other.lines[i]}"
        for other, other_row in holders
        for i in np.flatnonzero((other_row == row[index]) & ~np.isnan(other.values[name]))
    }
    values = " and ".join(f"{value} ({place})" for value, place in list(places.items())[:4])
    return RecordError(
        f"{station} has different values of {name} for {day}: {values}. Remove the wrong one. "
        "If they are of two stations, name these in a station column."
    )
