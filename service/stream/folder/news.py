"""What must be sent of a station, given what has been sent."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from service.files.contents import Contents
from service.files.extract import morning_fields
from service.files.names import identity
from service.record.messages import Message, date_texts, encode_readings

# Beside each field, the table of what was sent has the file that gave each value, as a number.
_ORIGIN = "origin of "
_NO_FILE, _WITHDRAWN = 0, -1
# The other columns that a field can be worked out from.
_MADE_OF = {
    "rh_pct": ("dewpoint_c", "vapour_kpa"),
    "wind_ms": ("wind_total_ms",),
    "pan_days": ("pan_mm",),
}


def news(
    name: str,
    readings: pd.DataFrame,
    files: Mapping[str, Contents],
    sent: pd.DataFrame,
    at: datetime,
) -> tuple[list[Message], pd.DataFrame]:
    """The messages that bring the topic up to `readings`, and what has then been sent.

    A new value goes as a reading and a changed one as a correction. A value is withdrawn only if
    the file that gave it still has its column and its whole row, so a lost row or file is harmless.
    """
    monthly = readings["monthly"].to_numpy(bool) if "monthly" in readings else False
    now = readings.set_index(pd.Index(_keys(readings["date"].to_numpy(), monthly)))
    now = now.drop(columns=["station", "date", "monthly"], errors="ignore")
    rows = now.index.union(sent.index.astype(np.int64))
    fields = [*dict.fromkeys(each for each in (*now, *sent) if not str(each).startswith(_ORIGIN))]
    is_new_row = ~rows.isin(sent.index)
    now, sent = now.reindex(rows, columns=fields), sent.reindex(rows)
    cells = _Cells(name, files, rows)

    plain, kept = {}, {}
    corrections: dict[int, dict[str, Any]] = {}
    for field in map(str, fields):
        values = now[field].to_numpy(object if field == "donors" else np.float64)
        old = sent[field].to_numpy(values.dtype) if field in sent else np.full(len(rows), np.nan)
        old_origins = np.zeros(len(rows), np.int64)
        if field in sent:
            old_origins = sent[_ORIGIN + field].fillna(_NO_FILE).to_numpy(np.int64)
        origins, is_emptied = cells.trace(field, old_origins)
        is_given, was_given = pd.notna(values), pd.notna(old)
        is_emptied &= was_given & ~is_given
        is_changed = is_given & (was_given | (old_origins == _WITHDRAWN)) & (values != old)
        for row in np.flatnonzero(is_changed | is_emptied).tolist():
            value = bool(values[row]) if field == "pan_serviced" else values[row]
            corrections.setdefault(row, {})[field] = None if is_emptied[row] else value
        plain[field] = np.where(is_given & ~was_given & ~is_changed, values, np.nan)
        kept[field] = np.where(is_given | is_emptied, values, old)
        kept[_ORIGIN + field] = np.select(
            [is_given, is_emptied], [origins, _WITHDRAWN], old_origins
        )

    keys = rows.to_numpy()
    dates = pd.DataFrame({"date": (keys >> 1).astype("M8[D]"), "monthly": keys & 1 == 0})
    added = pd.DataFrame(plain, dates.index)
    added = dates.join(added)[is_new_row | added.notna().any(axis=1)].assign(station=name)
    messages = [*encode_readings(added), *_corrections(name, dates, corrections, at)]
    return messages, pd.DataFrame(kept, rows)


def _corrections(
    name: str, dates: pd.DataFrame, changes: Mapping[int, dict[str, Any]], at: datetime
) -> Iterator[Message]:
    rows = sorted(changes)
    for row, day in zip(rows, date_texts(dates.iloc[rows]), strict=True):
        message = {"station": name, "date": str(day), **changes[row], "correction": True, "at": at}
        options = orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY
        yield name.encode(), orjson.dumps(message, option=options)


def _keys(dates: NDArray[np.datetime64], monthly: Any) -> NDArray[np.int64]:
    """A number for each day, and the one before it for the month that starts on that day."""
    keys: NDArray[np.int64] = 2 * dates.astype("M8[D]").view(np.int64) + np.logical_not(monthly)
    return keys


class _Cells:
    """Where a station's values stand in its files."""

    def __init__(self, name: str, files: Mapping[str, Contents], rows: pd.Index[int]) -> None:
        self._keys, self._sheets = rows.to_numpy(), []
        station = {identity(name)}
        for path, contents in files.items():
            number = 1 + zlib.crc32(path.encode(errors="replace"))
            for sheet in contents.sheets:
                if sheet.stations & station:
                    parts = [
                        each.of_stations(station) for each in sheet.parts if not each.sub_daily
                    ]
                    whole = sheet.rows.of_stations(station).dates
                    self._sheets.append((number, sheet.layout, parts, whole))

    def trace(
        self, field: str, old_origins: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """For each row, the file with the field's value, and whether the old one has its cell."""
        origins, has_cell = np.full(len(self._keys), _NO_FILE), np.zeros(len(self._keys), bool)
        for number, layout, parts, whole in self._sheets:
            for column in layout.columns.keys() & {field, *_MADE_OF.get(field, ())}:
                for part in parts:
                    if column in part.values:
                        given = part.dates[~np.isnan(part.values[column])]
                        origins[self._places(given, part.monthly)] = number
                days = self._places(whole - int(column in morning_fields(layout)), monthly=False)
                months = self._places(whole.astype("M8[M]"), monthly=True)
                places = np.concatenate([days, months])
                has_cell[places[old_origins[places] == number]] = True
        return origins, has_cell

    def _places(self, dates: NDArray[np.datetime64], monthly: bool) -> NDArray[np.intp]:
        keys = _keys(dates, monthly)
        places = self._keys.searchsorted(keys)
        return np.asarray(places[self._keys.take(places, mode="clip") == keys])
