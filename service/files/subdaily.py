"""Rows at intervals shorter than a day, as the days of the pan.

A value stands for the time since the value before it, but for no longer than its field's usual
interval. What no value stands for is a hole, and a day with too much hole has no value.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.files.merge import merge
from service.files.notes import Notes, counted, first
from service.files.options import AMOUNTS, Layout
from service.files.part import UTC_OFFSET, Part, Values
from service.files.running import Tally
from service.files.times import DAY_S
from service.record.reading import SITE_FIELDS, WEATHER_RANGES

Seconds = NDArray[np.int64]

_HOUR_S = 3600
_COVERAGE = 0.9  # the share of a day that values must stand for, to give its mean or extremes
_RATE_COVERAGE = 0.99  # of radiation in W/m², most of which comes in a few hours
_DAILY_S = 20 * _HOUR_S  # values this far apart are whole days' already
_LONGEST_S = 6 * _HOUR_S  # no sample stands for longer, unless all do
_LONGEST_FOR_EXTREMES_S = 3 * _HOUR_S
_LONGEST_DARK_GAP_S = 3 * _HOUR_S  # no daylight fits between two zeros this close
_SIMILAR_STEPS = 1.5
_NIGHT_MJ_M2 = -3.0  # pyranometers read a little below zero in the dark

_STATISTICS = {
    **dict.fromkeys(("tmax_c", "rh_max_pct"), "max"),
    **dict.fromkeys(("tmin_c", "rh_min_pct"), "min"),
    **dict.fromkeys(("rain_mm", "pan_mm", "sunshine_h", "solar_mj_m2"), "sum"),
}
_EXTREMES = {"tmean_c": ("tmax_c", "tmin_c"), "rh_pct": ("rh_max_pct", "rh_min_pct")}
_READ_DAILY = ("pan_mm", "rain_mm", "tmax_c", "tmin_c")  # from instruments that span the day
_REMARKS = ("pan_days", "pan_serviced", *SITE_FIELDS)  # one row can say these of its whole day


class _Cover(NamedTuple):
    """How one field's values fall on days."""

    starts: NDArray[np.intp]  # each day's first value
    days: NDArray[np.int64]
    weights_s: Seconds
    shares: Values  # of each day that the values stand for
    lengths: Values  # of each day, in 24 hours
    usual_s: float


def daily_parts(parts: Sequence[Part], spelling: Mapping[str, str], notes: Notes) -> list[Part]:
    """A part of days for each station. Of a logger's several tables, the finest prevails."""
    by_station: dict[str, list[Part]] = {}
    for part in parts:
        for own in part.by_station():
            by_station.setdefault(spelling[own.names[0]], []).append(own)
    daily = []
    for station, own_parts in by_station.items():
        layout = own_parts[0].sub_daily or Layout()
        origin = first(dict.fromkeys(part.origin for part in own_parts))
        tables = [merge(each, spelling) for each in _tables(_in_utc(own_parts, layout))]
        days = pd.concat([_days(origin, station, table, layout, notes) for table in tables])
        days = days.groupby(level=0).first().dropna(how="all")
        if not layout.day_ends:
            notes.add(
                station, "made days that end at midnight; --day-ends says when the pan is read"
            )
        values = {str(name): column.to_numpy() for name, column in days.items()}
        zeros, dates = np.zeros(len(days), np.int64), days.index.to_numpy(np.int64).view("M8[D]")
        daily.append(Part(own_parts[0].origin, "day", [station], zeros, dates, zeros, values))
    return daily


def _in_utc(parts: Sequence[Part], layout: Layout) -> list[Part]:
    """The parts, dated so that an hour is an hour. A time without an offset is local.

    A clock that shows the hour which daylight saving skips is a fixed one, as in most loggers.
    """
    offsets = [part.values[UTC_OFFSET] for part in parts]
    if layout.timezone:
        pairs = list(zip(parts, offsets, strict=True))
        local = [_offsets_s(part.dates, layout.timezone) for part in parts]
        if any(np.isnan(each).any() for each in local):
            local = [
                np.full(len(each), min(np.nanmin(o, initial=DAY_S) for o in local))
                for each in local
            ]
        offsets = [np.where(np.isnan(o), z, o) for (_, o), z in zip(pairs, local, strict=True)]
    moved = []
    for part, offset in zip(parts, map(np.nan_to_num, offsets), strict=True):
        dates = part.dates - offset.astype(np.int64)
        moved.append(replace(part, dates=dates, values={**part.values, UTC_OFFSET: offset}))
    return moved


def _offsets_s(stamps: NDArray[np.datetime64], zone: str) -> Values:
    """In the hour that comes twice, a time's first row is in summer time. NaN if it never comes."""
    local = pd.DatetimeIndex(stamps)
    zoned = local.tz_localize(zone, ambiguous=~local.duplicated(), nonexistent="NaT")
    return np.asarray((local - zoned.tz_convert(None)).total_seconds(), np.float64)


def _tables(parts: Sequence[Part]) -> list[list[Part]]:
    """Parts that continue one another. An hourly table beside a ten-minute one is another."""
    tables: list[list[Part]] = []
    step_s = last_s = first_s = 0.0
    for own_step_s, part in sorted(((_step_s(part), part) for part in parts), key=lambda x: x[0]):
        times = part.dates.view(np.int64)
        overlaps = min(last_s, times.max()) - max(first_s, times.min()) > own_step_s
        if not tables or (step_s and overlaps and own_step_s > _SIMILAR_STEPS * step_s):
            tables.append([])
            first_s, last_s = times.min(), times.max()
        tables[-1].append(part)
        step_s, first_s, last_s = own_step_s, min(first_s, times.min()), max(last_s, times.max())
    return tables


def _step_s(part: Part) -> float:
    """A part's regular interval. Zero if it has none, and can continue any other part."""
    steps = np.abs(np.diff(part.dates[:1000].view(np.int64)))
    usual_s = float(np.median(steps)) if len(steps) > 1 else 0.0
    return usual_s if 2 * np.count_nonzero(steps == usual_s) > len(steps) else 0.0


def _days(
    origin: str, station: str, table: pd.DataFrame, layout: Layout, notes: Notes
) -> pd.DataFrame:
    """One table's days, numbered from 1970."""
    times = table.date.to_numpy().view(np.int64)
    ends = layout.day_ends
    shift_s = (
        (ends.hour * _HOUR_S + ends.minute * 60 + DAY_S // 2) % DAY_S - DAY_S // 2 if ends else 0
    )
    # On this clock a day runs from 0 to 24 h. It is named for the date that holds most of it.
    ahead_s = table.pop(UTC_OFFSET).to_numpy().astype(np.int64) - shift_s
    at_start = layout.timestamps == "start"
    whole = _cover(times, ahead_s, at_start, *_weights_s(np.diff(times), at_start))
    days: dict[str, pd.Series[float]] = {}
    lacking = {}
    for column, values in table.iloc[:, 2:].items():
        name, _, statistic = str(column).partition(" ")
        statistic = statistic or _STATISTICS.get(name, "mean")
        own = values.to_numpy()
        if not (given := ~np.isnan(own)).any():
            continue
        if statistic in ("sum", "running"):
            tally = Tally(own[given], (times + ahead_s)[given], -shift_s)
            if statistic == "running" or tally.is_running(name, f"{origin}, station {station}"):
                notes.add(station, f"took {name} for a running total; see --amounts")
                own = np.full(len(own), np.nan)
                own[given] = tally.amounts(_weights_s(np.diff(times[given]))[0])
        statistic = "sum" if statistic in AMOUNTS else statistic
        possible = _possible(station, name, own, notes)
        if not (given := ~np.isnan(possible)).any():
            continue
        cover, possible = whole, possible[given]
        if name == "solar_mj_m2" or not given.all():
            weights_s, usual_s = _weights_s(np.diff(times[given]), at_start)
            if statistic == "sum" and usual_s < _SIMILAR_STEPS * whole.usual_s:
                weights_s = np.minimum(weights_s, whole.weights_s[given])  # not an empty row's too
            if name == "solar_mj_m2":
                weights_s = _across_the_dark(weights_s, times[given], possible, at_start)
            cover = _cover(times[given], ahead_s[given], at_start, weights_s, usual_s)
        enough = cover.shares >= _share_needed(name, statistic, cover, whole) - 1e-9
        lacking[name] = cover.days[~enough]
        for field, each in _wanted(name, statistic, cover, table):
            result = pd.Series(_reduce(each, possible, cover)[enough].round(6), cover.days[enough])
            days[field] = days[field].combine_first(result) if field in days else result
    if len(short := np.unique(np.concatenate([whole.days[:0], *lacking.values()]))):
        fields = ", ".join(name for name, each in lacking.items() if len(each))
        start, end = short[[0, -1]].view("M8[D]")
        what = f"{counted(len(short), 'day')} between {start} and {end}" if end > start else start
        notes.add(station, f"the rows cover too little of {what} to give all of {fields}")
    return pd.DataFrame(days)


def _share_needed(name: str, statistic: str, cover: _Cover, whole: _Cover) -> float:
    if name in _REMARKS or whole.usual_s >= _DAILY_S:
        return 0
    if cover.usual_s >= _DAILY_S:  # once a day among more frequent rows
        each_morning = name in _READ_DAILY and (name == "pan_mm" or cover.usual_s == DAY_S)
        return 0 if each_morning else np.inf
    if statistic == "rate" and name == "solar_mj_m2":
        return _RATE_COVERAGE
    return 1 if statistic in ("sum", "rate") else _COVERAGE


def _across_the_dark(weights_s: Seconds, times: Seconds, solar: Values, at_start: bool) -> Seconds:
    """Rows that were lost in the night had no radiation to lose."""
    gaps_s = np.diff(times)
    dark_s = gaps_s * ((solar[1:] == 0) & (solar[:-1] == 0) & (gaps_s <= _LONGEST_DARK_GAP_S))
    return np.asarray(np.maximum(weights_s, np.pad(dark_s, (0, 1) if at_start else (1, 0))))


def _wanted(
    name: str, statistic: str, cover: _Cover, table: pd.DataFrame
) -> Iterator[tuple[str, str]]:
    """The fields that a column gives. Frequent samples give the extremes if no column does."""
    yield name, "max" if name in _REMARKS else statistic
    if cover.usual_s <= _LONGEST_FOR_EXTREMES_S:
        for field in _EXTREMES.get(name, ()):
            if field not in table or table[field].isna().any():
                yield field, _STATISTICS[field]


def _possible(station: str, name: str, values: Values, notes: Notes) -> Values:
    """Values without the impossible ones, which a day's mean would hide from the model."""
    low, high = WEATHER_RANGES.get(name, (-np.inf, np.inf))
    if name == "solar_mj_m2":
        values, high = np.where(values > _NIGHT_MJ_M2, values.clip(0), values), np.inf
    if 2 * np.count_nonzero(outside := (values < low) | (values > high)) > len(values):
        return values  # another unit, as the days will show
    if outside.any():
        what = f"{counted(outside.sum(), 'impossible value')} of {name}"
        notes.add(station, f"left out {what}, such as {values[outside][0]:g}")
        return np.where(outside, np.nan, values)
    return values


def _cover(
    times: Seconds, ahead_s: Seconds, at_start: bool, weights_s: Seconds, usual_s: float
) -> _Cover:
    ends = times + weights_s if at_start else times
    # An interval belongs to the day that holds its middle.
    day = np.maximum.accumulate((ends + ahead_s - (weights_s + 1) // 2) // DAY_S)
    starts = np.flatnonzero(np.diff(day, prepend=day[0] - 1))
    days, lasts = day[starts], np.append(starts[1:], len(day)) - 1
    begin, end = days * DAY_S - ahead_s[starts], (days + 1) * DAY_S - ahead_s[lasts]
    total_s = np.cumsum(weights_s)

    def covered_s(edges: Seconds) -> Seconds:
        """How much of the time before each edge the values stand for."""
        row = np.minimum(np.searchsorted(ends, edges), len(ends) - 1)
        return np.asarray(total_s[row] - np.clip(ends[row] - edges, 0, weights_s[row]))

    shares = (covered_s(end) - covered_s(begin)) / (end - begin)
    return _Cover(starts, days, weights_s, shares, (end - begin) / DAY_S, usual_s)


def _weights_s(gaps_s: Seconds, at_start: bool = False) -> tuple[Seconds, float]:
    """How long each value stands for, and the usual gap between values."""
    if not len(gaps_s):
        return np.ones(1, np.int64), 0.0
    if gaps_s.min() == gaps_s.max():
        usual_s, regular = float(gaps_s[0]), True
    else:
        usual_s = float(np.quantile(gaps_s, 0.5, method="lower"))
        regular = bool((gaps_s == usual_s).mean() > 0.5)
    longest_s = DAY_S if usual_s >= _DAILY_S else _LONGEST_S
    if regular and usual_s <= DAY_S / 2:
        longest_s = max(longest_s, int(usual_s))
    limit_s = usual_s if regular else max(_HOUR_S, 3 * usual_s)
    # A logger's interval can change, which three equal gaps in a row show.
    equal = np.diff(gaps_s) == 0
    three = np.pad(equal[1:] & equal[:-1], 2)
    steady = (three[2:] | three[1:-1] | three[:-2])[: len(gaps_s)]
    whole = steady | (gaps_s < _SIMILAR_STEPS * usual_s)  # a row that is a little late lost none
    weights_s = np.where(whole, gaps_s, np.minimum(gaps_s, int(limit_s))).clip(max=longest_s)
    return np.pad(weights_s, (0, 1) if at_start else (1, 0), "edge"), usual_s


def _reduce(statistic: str, values: Values, cover: _Cover) -> Values:
    if statistic == "mean":
        weights_s = cover.weights_s
        sums = np.add.reduceat(values * weights_s, cover.starts)
        return np.asarray(sums / np.add.reduceat(weights_s, cover.starts))
    if statistic == "rate":  # as an amount in 24 hours
        return _reduce("mean", values, cover) * cover.lengths
    function = {"max": np.maximum, "min": np.minimum, "sum": np.add}[statistic]
    return np.asarray(function.reduceat(values, cover.starts))
