"""From a sheet and its layout to dated values in panfill's units."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.files.dates import Dates, dates_of_parts, read_dates
from service.files.derive import ONE_DAY, PAN_DAYS_RULE, SINCE_LAST
from service.files.mapping import DATE_PARTS, KEY_FIELDS, is_extra
from service.files.months import dated_as_months, days_in_month, summaries
from service.files.names import identity, station_name
from service.files.notes import Notes, RecordError, counted, some
from service.files.numbers import read_numbers
from service.files.options import Layout
from service.files.sheet import Sheet, distinct, key, too_many
from service.files.units import PER_MONTH, find_unit
from service.record.reading import (
    EARLIEST_DATE,
    FUTURE_DAYS,
    MAX_MAGNITUDE,
    MAX_NAME_LENGTH,
    MAX_PAN_DAYS,
    PAN_FIELDS,
    SITE_RANGES,
)

_DAY_COUNTS = ("pan_days", "wind_days")
_RANGES = SITE_RANGES | dict.fromkeys(_DAY_COUNTS, (1, MAX_PAN_DAYS)) | {"pan_serviced": (0, 1)}


@dataclass(frozen=True)
class Part:
    """Rows of one sheet. Several may hold the same station and day."""

    origin: str
    line_word: str
    names: list[str]  # of its stations
    stations: NDArray[np.int32]  # indexes into names
    dates: Dates
    lines: NDArray[np.int64]
    values: dict[str, NDArray[np.float64]]
    monthly: bool  # its rows are months, dated by their first days

    def where(self, rows: NDArray[np.bool_]) -> Part:
        if rows.all():
            return self
        values = {name: column[rows] for name, column in self.values.items()}
        stations, dates, lines = self.stations[rows], self.dates[rows], self.lines[rows]
        return replace(self, stations=stations, dates=dates, lines=lines, values=values)

    def of_stations(self, identities: Collection[str]) -> Part:
        wanted = np.array([identity(name) in identities for name in self.names])
        return self if wanted.all() else self.where(wanted[self.stations])


def has_dates(layout: Layout) -> bool:
    fields = set(layout.columns)
    return "date" in fields or ("year" in fields and bool(fields & {"month", "day_of_year"}))


def morning_fields(layout: Layout) -> set[str]:
    """The fields to move back a day. What is said of a pan reading moves with it."""
    pan = (*PAN_FIELDS, PAN_DAYS_RULE)
    return {*layout.next_morning, *(pan if "pan_mm" in layout.next_morning else ())}


def extract(sheet: Sheet, layout: Layout, default_station: str, notes: Notes) -> list[Part]:
    """The sheet's months, its days, and the values that belong to the day before their row's."""
    dates, monthly = _dates(sheet, layout, notes)
    if not (dated := ~np.isnat(dates)).all():
        sheet = replace(sheet, cells=sheet.cells.filter(dated), lines=sheet.lines[dated])
        dates, monthly = dates[dated], monthly[dated]
    names, stations = _stations(sheet, layout, default_station, notes)
    fields = [name for name in layout.columns if name not in KEY_FIELDS]
    values = {name: _values(sheet, layout, name, dates, notes) for name in fields}
    kept = stations >= 0
    if "monthly" in layout.columns:
        monthly |= _values(sheet, layout, "monthly", dates, notes) == 1
    elif monthly.any() and not monthly.all():
        if (extra := summaries(stations, dates, monthly, pd.DataFrame(values))).any():
            what = f"{counted(extra.sum(), 'row')} that head or add up a month"
            notes.add(sheet.origin, f"left out {what}: {sheet.place(extra)}")
        kept &= ~extra
    elif not layout.pan_days and not np.any(values.get("pan_days", 0) > 1):
        monthly |= dated_as_months(stations, dates)

    rows = Part(sheet.origin, sheet.line_word, names, stations, dates, sheet.lines, values, False)
    parts = _days(rows.where(kept & ~monthly), layout)
    if (kept & monthly).any():
        means = {name: values[name] for name in fields if name not in _DAY_COUNTS}
        starts = dates.astype("M8[M]").astype("M8[D]")
        parts.append(replace(rows, dates=starts, values=means, monthly=True).where(kept & monthly))
    return parts


def _days(rows: Part, layout: Layout) -> list[Part]:
    values, morning = dict(rows.values), morning_fields(layout)
    if layout.pan_days and "pan_mm" in values:
        rule = SINCE_LAST if layout.pan_days == "since-last" else ONE_DAY
        values[PAN_DAYS_RULE] = np.where(np.isnan(values["pan_mm"]), np.nan, rule)
    moved = {name: values.pop(name) for name in list(values) if name in morning}
    parts = [replace(rows, values=values)] if values else []
    if moved:
        read = np.any([~np.isnan(column) for column in moved.values()], axis=0)
        parts.append(replace(rows, dates=rows.dates - 1, values=moved).where(read))
    return parts


def _dates(sheet: Sheet, layout: Layout, notes: Notes) -> tuple[Dates, NDArray[np.bool_]]:
    """Each row's date, NaT if it cannot be used, and whether it names only a month."""
    parts = {name: layout.sources(name)[0] for name in DATE_PARTS if name in layout.columns}
    if parts:
        header, dates = parts["year"], dates_of_parts(sheet, parts)
        monthly = np.full(len(dates), not parts.keys() & {"day", "day_of_year"})
    else:
        header = layout.sources("date")[0]
        dates, monthly = read_dates(sheet, header, layout.date_order, notes)
    last = np.datetime64(date.today()) + FUTURE_DAYS
    untimely = (dates < np.datetime64(EARLIEST_DATE)) | (dates > last)
    undated = np.isnat(dates)
    if undated.any():
        _refuse_another_header(sheet, header, undated)
        undated &= ~_blank(sheet, undated)
    fix = "Check the date column and --date-order."
    _leave_out(sheet, header, undated, "without a date", fix, notes)
    _leave_out(sheet, header, untimely, "dated in the future or before 1800", fix, notes)
    return np.where(untimely, np.datetime64("NaT", "D"), dates), monthly


def _refuse_another_header(sheet: Sheet, header: str, undated: NDArray[np.bool_]) -> None:
    """Files that were joined repeat their header, which is harmless only if it is the same."""
    texts, codes = distinct(sheet.cells[header])
    repeats = undated & np.array([key(text) == key(header) for text in texts])[codes]
    names = list(map(key, sheet.cells.column_names))
    for row in np.flatnonzero(repeats):
        cells = [key(str(column[row].as_py() or "")) for column in sheet.cells.columns]
        if any(cell and cell != name for cell, name in zip(cells, names, strict=True)):
            raise RecordError(
                f"{sheet.origin}: {sheet.line_word} {sheet.lines[row]} is a second header, with "
                "other columns than the first. Save each table as a file of its own."
            )


def _blank(sheet: Sheet, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the marked rows hold nothing."""
    blank = rows.copy()
    for column in sheet.cells.filter(rows).columns:
        texts, codes = distinct(column)
        blank[rows] &= np.array([not text for text in texts])[codes]
    return blank


def _leave_out(
    sheet: Sheet, header: str, rows: NDArray[np.bool_], why: str, fix: str, notes: Notes
) -> None:
    if count := int(rows.sum()):
        what = f"{counted(count, 'row')} {why}"
        if too_many(count, len(rows)):
            first = sheet.first(header, rows)
            raise RecordError(f"{sheet.origin} has {what}: in column {header!r}, {first}. {fix}")
        notes.add(sheet.origin, f"left out {what}: {sheet.place(rows)}")


def _stations(
    sheet: Sheet, layout: Layout, default: str, notes: Notes
) -> tuple[list[str], NDArray[np.int32]]:
    """The stations' names, and each row's index among them: -1 if it has none."""
    header = next(iter(layout.sources("station")), None)
    texts, codes = distinct(sheet.cells[header]) if header else ([], np.empty(0, np.int32))
    names = [station_name(text) for text in texts]
    # One name beside empty cells is a merged cell, or was typed only once.
    if header is None or len(set(names) - {""}) <= 1:
        name = max(names, default="") or station_name(layout.station_name or "")
        if not name:
            name = station_name(default)
            notes.add(sheet.origin, "named the station after the file; --station-name renames it")
        names, codes = [name], np.zeros(len(sheet.lines), np.int32)
    else:
        nameless = np.array([not name for name in names])[codes]
        _leave_out(sheet, header, nameless, "without a station", "Name it on each row.", notes)
        codes = np.where(nameless, -1, codes)
    if len(longest := max(names, key=len)) > MAX_NAME_LENGTH:
        raise RecordError(
            f"{sheet.origin}: the station name that starts {longest[:30]!r} has more than "
            f"{MAX_NAME_LENGTH} characters. Shorten it."
        )
    return names, codes


def _values(
    sheet: Sheet, layout: Layout, name: str, dates: Dates, notes: Notes
) -> NDArray[np.float64]:
    columns, unit = [], find_unit(name, layout.units[name]) if name in layout.units else None
    for header in layout.sources(name):
        column = read_numbers(sheet, header, name, unit, layout, notes)
        if unit is PER_MONTH:
            column = column / days_in_month(dates)
        columns.append(unit.convert(column) if unit else column)
    values = columns[0] if len(columns) == 1 else _mean(name, np.stack(columns))
    low, high = _RANGES.get(name, (-MAX_MAGNITUDE, MAX_MAGNITUDE))
    outside = (values < low) | (values > high)
    if name in (*_DAY_COUNTS, "pan_serviced"):
        outside |= values % 1 > 0
    if not outside.any():
        return values
    remark = f"left out {counted(outside.sum(), 'value')} that {name} cannot have"
    notes.add(
        sheet.origin, f"{remark} ({some(np.unique(values[outside]), 3)}): {sheet.place(outside)}"
    )
    return np.where(outside, np.nan, values)


def _mean(name: str, columns: NDArray[np.float64]) -> NDArray[np.float64]:
    """A day's mean needs every column: 3 pm alone is dry and windy. An extra channel makes do."""
    if is_extra(name):
        columns = np.ma.masked_invalid(columns)
    mean: NDArray[np.float64] = np.ma.filled(columns.mean(axis=0), np.nan)
    return mean.round(6)
