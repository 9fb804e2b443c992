"""Times of day, in a date's cell or in a column of their own."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from service.files.dates import SPREADSHEET_DAY_ZERO, Dates
from service.files.notes import Notes, RecordError
from service.files.options import Layout
from service.files.sheet import Sheet, distinct

DAY_S = 86_400
_SAMPLE_ROWS = 50
_SPLITS = (
    r"^\s*(?P<date>(?:18|19|20)\d\d[01]\d[0-3]\d)[T _]?(?P<time>[0-2]\d(?:[0-5]\d){0,2}Z?)\s*$",
    r"^\s*(?P<date>\S.*?)(?:[T ,_]+(?P<time>\d\d?:\d\d.*))?$",
)
_ZONE = re.compile(r"(?i)(?<![a-z])(utc|gmt)(?![a-z])( ?[-+]\d\d?(:?\d\d)?)?")
_TIME = re.compile(
    r"(?:.*\d[t ])??(\d\d?)(?:[:.h]?(\d\d)(?::?(\d\d)(?:[.,]\d+)?)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(z|utc|gmt)? ?(?:([-+])(\d\d?):?(\d\d)?)?(?: ?[a-z]{3,4}|\[.*\])?"
)


class Clock(NamedTuple):
    """Each row's time as written, and by how much that is ahead of UTC. NaN where not given."""

    seconds: NDArray[np.float64]
    offsets_s: NDArray[np.float64]

    def where(self, rows: NDArray[np.bool_]) -> Clock:
        return Clock(self.seconds[rows], self.offsets_s[rows])

    def stamps(self, dates: Dates) -> Dates:
        return np.asarray(dates.astype("M8[s]") + np.nan_to_num(self.seconds).astype(np.int64))


def split_times(sheet: Sheet, layout: Layout) -> tuple[Sheet, Clock | None]:
    """The sheet with dates alone in its date column, and its times if it has any."""
    clock = None
    for header in layout.headers("date"):
        if split := _split(sheet.cells[header]):
            sheet, clock = sheet.with_column(header, split[0]), split[1]
    for header in layout.headers("time") if clock is None or not clock.seconds.any() else ():
        clock = _clock(sheet.cells[header])
        for minutes in layout.headers("minute"):
            texts, codes = distinct(sheet.cells[minutes])
            numbers = np.array([int(text) if text.isdecimal() else np.nan for text in texts])
            clock = clock._replace(seconds=clock.seconds + 60 * numbers[codes])
    for header in (*layout.headers("date"), *layout.headers("time")):
        zone = _ZONE.search(" ".join([header, *sheet.under_header(header)]))
        if clock and zone:  # the column's name gives the offset, as `Time (UTC)` does
            _, offset_s = _time(f"00:00 {zone[0]}")
            clock = clock._replace(offsets_s=np.nan_to_num(clock.offsets_s, nan=offset_s))
    return sheet, clock


def _split(column: pa.ChunkedArray) -> tuple[pa.Array, Clock] | None:
    if pa.types.is_timestamp(column.type):
        return _of_stamps(column)
    sample = column.take(np.arange(0, len(column), len(column) // _SAMPLE_ROWS + 1))
    sample = pa.chunked_array([*column.slice(0, _SAMPLE_ROWS).chunks, *sample.chunks], column.type)
    texts = [text for text in distinct(sample)[0] if text]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.fullmatch(pattern, text)) for text in texts) > len(texts)

    if mostly(_SPLITS[0]):
        pattern = _SPLITS[0]
    elif any(re.search(r"\d:\d\d", text) for text in texts):
        with suppress(pa.ArrowInvalid):  # the quick way, for ISO times without an offset
            return _of_stamps(column.cast(pa.timestamp("s")))
        pattern = _SPLITS[1]
    elif mostly(r"\d{5}[.,]\d+"):  # a spreadsheet's days
        day_zero_s = np.datetime64(SPREADSHEET_DAY_ZERO, "s").astype(np.int64)
        return _of_seconds(_numbers(column) * DAY_S + day_zero_s, None)
    elif mostly(r"\d{9,10}|\d{12,13}"):  # seconds or milliseconds since 1970
        numbers = _numbers(column)
        return _of_seconds(np.where(numbers > 1e11, numbers / 1000, numbers), "UTC")
    else:
        return None
    parts = pc.extract_regex(column.cast(pa.string()), pattern)
    clock = _clock(pc.struct_field(parts, "time"))
    return pc.coalesce(pc.struct_field(parts, "date"), column.cast(pa.string())), clock._replace(
        seconds=np.where(pc.equal(pc.struct_field(parts, "time"), "").fill_null(True), 0, clock[0])
    )


def _numbers(column: pa.ChunkedArray) -> NDArray[np.float64]:
    texts = pc.replace_substring(column.cast(pa.string()), ",", ".")
    valid = pc.match_substring_regex(texts, r"^\d{5,13}(\.\d+)?$")
    return np.asarray(pc.if_else(valid, texts, None).cast(pa.float64()).to_numpy())


def _of_seconds(seconds: NDArray[np.float64], zone: str | None) -> tuple[pa.Array, Clock]:
    whole = pa.chunked_array([pa.array(seconds.round(), from_pandas=True)]).cast(pa.int64())
    return _of_stamps(whole.cast(pa.timestamp("s", zone)))


def _of_stamps(column: pa.ChunkedArray) -> tuple[pa.Array, Clock]:
    instants = stamps = column.to_numpy().astype("M8[s]")
    offsets_s = np.full(len(column), np.nan)
    if column.type.tz:
        stamps = pd.DatetimeIndex(column.to_pandas()).tz_localize(None).to_numpy("M8[s]")
        offsets_s = (stamps - instants) / np.timedelta64(1, "s")
    dates = stamps.astype("M8[D]")
    return pa.array(dates), Clock((stamps - dates) / np.timedelta64(1, "s"), offsets_s)


def _clock(column: pa.ChunkedArray) -> Clock:
    texts, codes = distinct(column)
    if any(text.isdecimal() and int(text) > 24 for text in texts):  # 10 is then 00:10, not 10:00
        texts = [text.zfill(4) if text.isdecimal() else text for text in texts]
    seconds, offsets_s = np.array([*map(_time, texts)], np.float64).reshape(-1, 2).T
    return Clock(seconds[codes], offsets_s[codes])


def _time(text: str) -> tuple[float, float]:
    """Seconds since midnight, and the offset from UTC."""
    match = _TIME.fullmatch(" ".join(text.casefold().split()))
    if match is None:
        return np.nan, np.nan
    hour, minute, second, ahead_h, ahead_min = (int(match[i] or 0) for i in (1, 2, 3, 7, 8))
    if match[4]:
        hour = hour % 12 + 12 * (match[4] == "p")
    seconds = 3600 * hour + 60 * minute + second
    offset_s = (3600 * ahead_h + 60 * ahead_min) * (-1 if match[6] == "-" else 1)
    possible = seconds <= DAY_S and minute < 60
    return seconds if possible else np.nan, offset_s if match[5] or match[6] else np.nan


def within_days(stations: NDArray[np.int32], stamps: Dates) -> bool:
    """Whether a station's rows usually follow each other within half a day."""
    keys = (stations.astype(np.int64) << 40) + stamps.view(np.int64)
    steps = np.diff(keys)
    if (steps < 0).any():
        steps = np.diff(np.sort(keys))
    short = (steps > 0) & (steps <= DAY_S / 2)
    return bool(3 * np.count_nonzero(short) > np.count_nonzero(steps))


def in_zone(
    sheet: Sheet, dates: Dates, clock: Clock, layout: Layout, notes: Notes
) -> tuple[Dates, NDArray[np.float64]]:
    """Times by the station's own clock, and their offsets from UTC.

    An offset other than zero is taken to be the station's. UTC says nothing of where a day ends.
    """
    stamps, stated = clock.stamps(dates), ~np.isnan(clock.offsets_s)
    if not stated.any():
        return stamps, clock.offsets_s
    if layout.timezone:
        instants = stamps - np.nan_to_num(clock.offsets_s).astype(np.int64)
        zoned = pd.DatetimeIndex(instants, tz="UTC").tz_convert(layout.timezone)
        local = np.where(stated, zoned.tz_localize(None).to_numpy("M8[s]"), stamps)
        return local, np.where(stated, (local - instants) / np.timedelta64(1, "s"), np.nan)
    if not clock.offsets_s[stated].any():
        doubtful = stated & (clock.seconds > 0)
        if doubtful.any():
            raise RecordError(
                f"{sheet.origin}: {sheet.line_word} {sheet.lines[doubtful.argmax()]} has a time "
                "in UTC, so its day depends on where the station is. Name its time zone, as in "
                "--timezone Australia/Darwin, or --timezone UTC."
            )
        notes.add(sheet.origin, "took midnight UTC to stand for its date; --timezone converts it")
    return stamps, clock.offsets_s
