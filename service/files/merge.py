"""Parts of any number of files as one table, with a row per station and date."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from service.files.names import identity
from service.files.notes import Notes, RecordError, quoted, some
from service.files.part import UTC_OFFSET, Part
from service.files.units import VALUE_FIELDS

_TOLERANCE = 1e-5  # of rounding, when the same value comes in two units
_TIME_BITS = 40  # a row's key is its station's number, and then its time in this many bits


def spellings(parts: Sequence[Part], notes: Notes) -> dict[str, str]:
    """For each station name in the parts, the commonest spelling of it."""
    rows: Counter[str] = Counter()
    for part in parts:
        counts = np.bincount(part.stations) if len(part.names) > 1 else [len(part.stations)]
        for name, count in zip(part.names, counts, strict=False):
            rows[name] += count
    usual: dict[str, str] = {}
    spelling = {}
    for name in sorted(+rows, key=lambda name: (-rows[name], name)):
        spelling[name] = usual.setdefault(identity(name), name)
        if spelling[name] != name:
            notes.add(spelling[name], f"took {some(quoted([name]))} to be this station")
    return spelling


def merge(parts: Sequence[Part], spelling: Mapping[str, str]) -> pd.DataFrame:
    """The table, sorted by station and date. Two different values for one cell are refused."""
    names = pd.Index(sorted(set(spelling.values())))
    numbers = [names.get_indexer(pd.Index(map(spelling.get, part.names))) for part in parts]
    stations = np.concatenate([each[p.stations] for each, p in zip(numbers, parts, strict=True)])
    dates = np.concatenate([part.dates for part in parts], dtype="M8[s]")
    keys = (stations << _TIME_BITS) + dates.view(np.int64)
    frames = [pd.DataFrame(part.values, copy=False) for part in parts]
    table = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    if (np.diff(keys) <= 0).any():
        _, rows, merged_row = np.unique(keys, return_index=True, return_inverse=True)
        if len(rows) == len(keys):
            table = table.take(rows).reset_index(drop=True)
        else:
            given, table = table, table.groupby(merged_row).first().reset_index(drop=True)
            for name, column in given.items():
                differs = np.abs(table[name].to_numpy()[merged_row] - column) > _TOLERANCE
                if differs.any():
                    raise _contradiction(str(name), parts, keys, int(differs.argmax()))
        stations, dates = stations[rows], dates[rows]
    fields = [*filter(table.__contains__, VALUE_FIELDS), *sorted({*table} - {*VALUE_FIELDS})]
    index = {"station": pd.Categorical.from_codes(stations, names), "date": dates}
    return pd.DataFrame(index | {name: table[name].to_numpy() for name in fields}, copy=False)


def _contradiction(name: str, parts: Sequence[Part], keys: np.ndarray, row: int) -> RecordError:
    places = {}
    edges = np.cumsum([len(part.dates) for part in parts])[:-1]
    for part, own_keys in zip(parts, np.split(keys, edges), strict=True):
        same = (own_keys == keys[row]) & ~np.isnan(part.values.get(name, np.nan))
        for index in np.flatnonzero(same):
            station, day = part.names[part.stations[index]], part.dates[index]
            if part.sub_daily:
                day += int(part.values[UTC_OFFSET][index])
            place = f"{part.origin} {part.line_word} {part.lines[index]}"
            places[f"{part.values[name][index]:g}"] = place
        each = round(len(own_keys) / len(np.unique(own_keys))) if len(own_keys) > 10 else 1
        if each > 1 and same.any() and not part.sub_daily:
            return RecordError(
                f"{part.origin} has about {each} rows a day with different values, such as "
                f"{part.line_word}s {some(part.lines[same], 4)} for {station} on {day}. If they "
                "are hourly, name their times with --column time=NAME; if they are several "
                "stations, add --column station=NAME."
            )
    values = " and ".join(f"{value} ({place})" for value, place in list(places.items())[:4])
    return RecordError(
        f"{station} has different values of {name.split()[0]} for {day}: {values}. Remove the "
        "wrong one. If they are of two stations, name these in a station column."
        + " If the clock was put back for winter, add --timezone."
        * bool(parts[0].sub_daily)
    )
