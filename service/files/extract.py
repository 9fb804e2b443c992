"""From a sheet and its layout to dated values in panfill's units."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from service.files.columns import DATE_PARTS, KEY_FIELDS
from service.files.dates import Dates, dates_of_parts, read_dates
from service.files.derive import ONE_DAY, PAN_DAYS_RULE, SINCE_LAST
from service.files.months import dated_as_months, summaries
from service.files.names import station_name
from service.files.notes import Notes, RecordError, counted
from service.files.options import Layout
from service.files.part import UTC_OFFSET, Part
from service.files.sheet import Sheet, distinct, key, too_many
from service.files.times import Clock, in_zone, split_times, within_days
from service.files.units import find_unit
from service.files.values import DAY_COUNTS, read_values
from service.record.reading import EARLIEST_DATE, FUTURE_DAYS, MAX_NAME_LENGTH, PAN_FIELDS


def has_dates(layout: Layout) -> bool:
    fields = set(layout.columns)
    return "date" in fields or ("year" in fields and bool(fields & {"month", "day_of_year"}))


def morning_fields(layout: Layout) -> set[str]:
    """The fields to move back a day. What is said of a pan reading moves with it."""
    pan = (*PAN_FIELDS, PAN_DAYS_RULE)
    return {*layout.next_morning, *(pan if "pan_mm" in layout.next_morning else ())}


def extract(
    sheet: Sheet, layout: Layout, default_station: str, notes: Notes
) -> tuple[list[Part], Part]:
    """The sheet's values, and its complete rows of days or months, as dated and without values."""
    sheet, clock = split_times(sheet, layout)
    dates, monthly = _dates(sheet, layout, notes)
    if not (dated := ~np.isnat(dates)).all():
        sheet, clock = sheet.where(dated), clock and clock.where(dated)
        dates, monthly = dates[dated], monthly[dated]
    names, stations = _stations(sheet, layout, default_station, notes)
    rows = Part(sheet.origin, sheet.line_word, names, stations, dates, sheet.lines, {})
    if clock:
        stamps, offsets_s = in_zone(sheet, dates, clock, layout, notes)
        # A lone row of weather with a time is the start of a logger's file.
        lone = len(dates) == 1 and clock.seconds[0] > 0 and "pan_mm" not in layout.columns
        if sheet.logged or lone or within_days(stations, stamps):
            timed = replace(rows, dates=stamps, values={UTC_OFFSET: offsets_s}, sub_daily=layout)
            return [_sub_daily(sheet, layout, timed, clock, notes)], rows.where(np.isnat(dates))
        rows = replace(rows, dates=np.where(np.isnan(offsets_s), dates, stamps.astype("M8[D]")))
    values = {name: read_values(sheet, layout, name, rows, notes) for name in _fields(layout)}
    kept = stations >= 0
    if "monthly" in layout.columns:
        monthly |= read_values(sheet, layout, "monthly", rows, notes) == 1
    elif monthly.any() and not monthly.all():
        texts, codes = distinct(sheet.cells[layout.headers("date")[0]])
        in_iso = np.array([bool(re.fullmatch(r"\d{4}-\d\d", text)) for text in texts])[codes]
        if (extra := summaries(stations, rows.dates, monthly, in_iso, pd.DataFrame(values))).any():
            what = f"{counted(extra.sum(), 'row')} that head or sum up a month"
            notes.add(sheet.origin, f"left out {what}: {sheet.place(extra)}")
        kept &= ~extra
    elif not np.any(values.get("pan_days", 0) > 1):
        monthly |= dated_as_months(stations, rows.dates)

    parts = _days(replace(rows, values=values).where(kept & ~monthly), layout)
    if (kept & monthly).any():
        means = {name: column for name, column in values.items() if name not in DAY_COUNTS}
        starts = rows.dates.astype("M8[M]").astype("M8[D]")
        rows = replace(
            rows, dates=np.where(monthly, starts, rows.dates), monthly=bool(monthly.all())
        )
        parts.append(replace(rows, values=means, monthly=True).where(kept & monthly))
    return parts, rows.where(kept & ~np.isin(rows.lines, sheet.short_lines))


def _fields(layout: Layout) -> list[str]:
    return [name for name in layout.columns if name not in KEY_FIELDS]


def _sub_daily(sheet: Sheet, layout: Layout, rows: Part, clock: Clock, notes: Notes) -> Part:
    sheet = replace(_without_cut_cell(sheet, notes), logged=True)
    values, untimed = dict(rows.values), np.isnan(clock.seconds)
    header = (layout.headers("time") or layout.headers("date"))[0]
    _leave_out(sheet, header, untimed, "without a time", "Write times as 09:00.", notes)
    for name in _fields(layout):
        unit = find_unit(name, layout.units.get(name, ""))
        statistic = layout.amounts.get(name) or (unit and unit.statistic)
        column = f"{name} {statistic}" if statistic else name
        values[column] = read_values(sheet, layout, name, rows, notes)
    return replace(rows, values=values).where((rows.stations >= 0) & ~untimed)


def _without_cut_cell(sheet: Sheet, notes: Notes) -> Sheet:
    """A logger ends every line. In other files, only a short last line shows that it was cut."""
    line, index = sheet.open_cell
    if not (line and (sheet.logged or line in sheet.short_lines)):
        return sheet
    header = sheet.cells.column_names[index]
    notes.add(sheet.origin, f"left out {header} in line {line}, where the file seems cut short")
    column = pc.if_else(sheet.lines == line, None, sheet.cells.column(index))
    return replace(sheet, cells=sheet.cells.set_column(index, header, column))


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
    parts = {name: layout.headers(name)[0] for name in DATE_PARTS if name in layout.columns}
    if parts:
        header, dates = parts["year"], dates_of_parts(sheet, parts)
        monthly = np.full(len(dates), not parts.keys() & {"day", "day_of_year"})
    else:
        header = layout.headers("date")[0]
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
    header = next(iter(layout.headers("station")), None)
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
