"""Tables as paper registers are keyed in, with a column for each day or each month."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from service.files.dates import dates_of_parts, numbered_columns, read_dates
from service.files.names import stem
from service.files.notes import Notes, RecordError, counted, some
from service.files.options import Layout
from service.files.sheet import Sheet, distinct, filled, key
from service.files.template import guessed_fields, looks_like

_VALUE = "value"  # the column that a register's days or months become
_ALSO_VALUE = ("", "v", "val", "value", "d", "day")
_ELEMENT = ("element", "variable", "parameter", "field")


def unfold(sheet: Sheet, user: Layout, notes: Notes) -> tuple[Sheet, Layout]:
    """A row for each cell, if the table has a column for each day or month, and what they hold.

    Of several runs of such columns, as `Rain1` and `Evap1` start, each becomes a column.
    """
    if not numbered_columns(sheet.cells.column_names):
        return sheet, Layout()
    sheet = _with_year_and_month(sheet, user, notes)
    headers = sheet.cells.column_names
    runs = numbered_columns(headers)
    main = [name for name in runs if len(runs) == 1 or looks_like("pan_mm", name)]
    main = main or [name for name in runs if name in _ALSO_VALUE]
    numbers = runs[main[0]] if main else next(iter(runs.values()))
    part = "month" if len(numbers) == 12 else "day"
    if sheet.separator == " " and sheet.short_lines:
        sheet = _with_calendar_gaps(sheet, part, runs, user, notes)
    count, given = len(sheet.lines), np.zeros(len(sheet.lines) * len(numbers), bool)
    rows = np.tile(np.arange(count), len(numbers))
    unfolded = {index for run in runs.values() for index in run}
    kept = sheet.cells.select([index for index in range(len(headers)) if index not in unfolded])
    long = replace(sheet, cells=kept.take(rows), lines=sheet.lines[rows], below=())
    long = long.with_column(part, pa.array(np.repeat(list(numbers.values()), count)))
    for name, run in runs.items():
        columns = {n: sheet.cells.column(i).cast(pa.string()) for i, n in run.items()}
        none = pa.chunked_array([pa.nulls(count, pa.string())])
        chunks = [chunk for n in numbers.values() for chunk in columns.get(n, none).chunks]
        values = pa.chunked_array(chunks, pa.string())
        mapped = any(name in map(key, user.headers(field)) for field in user.columns)
        long = long.with_column(_VALUE if main == [name] and not mapped else name, values)
        given |= filled(values)
    long = long.where(given)
    if not long.find(_VALUE):
        return long, Layout()
    if element := next(filter(None, map(long.find, _ELEMENT)), None):
        return _by_element(long, element), Layout()
    if any(_VALUE in map(key, user.headers(name)) for name in user.columns):
        return long, Layout()
    words = " ".join([stem(Path(sheet.origin)), *sheet.titles, headers[min(numbers)]])
    if (fields := guessed_fields(words)) and "pan_mm" not in fields:
        raise RecordError(
            f"{sheet.origin} has a column for each {part}, and does not seem to hold the pan. "
            f"Say what it holds, as in --column {min(fields)}={_VALUE}."
        )
    notes.add(
        sheet.origin,
        f"took the column of each {part} to hold the pan; --column FIELD={_VALUE} names another",
    )
    return long, Layout(columns={"pan_mm": _VALUE})


def _with_year_and_month(sheet: Sheet, user: Layout, notes: Notes) -> Sheet:
    """A register may give both in one cell, as `1994-07`, or the year only where it changes."""
    if year := sheet.find(next(iter(user.headers("year")), "year")):
        return sheet.with_column(year, pc.fill_null_forward(sheet.cells[year]))
    for header in filter(None, map(sheet.find, (*user.headers("date"), "date", "month"))):
        dates, _ = read_dates(sheet, header, user.date_order, notes)
        if not np.isnat(dates).all():
            sheet = replace(sheet, cells=sheet.cells.drop_columns(header))
            sheet = sheet.with_column("year", pc.year(pa.array(dates)))
            return sheet.with_column("month", pc.month(pa.array(dates)))
    return sheet


def _with_calendar_gaps(
    sheet: Sheet, part: str, runs: dict[str, dict[int, int]], user: Layout, notes: Notes
) -> Sheet:
    """Between spaces, a short row is whole only if it lacks just the days that do not exist."""
    other = "month" if part == "day" else "day"
    found = {name: sheet.find(next(iter(user.headers(name)), name)) for name in ("year", other)}
    numbers = {index: number for run in runs.values() for index, number in run.items()}
    columns, unfit = [column.to_pylist() for column in sheet.cells.columns], []
    for row in np.flatnonzero(np.isin(sheet.lines, sheet.short_lines)):
        cells = [column[row] for column in columns if column[row] is not None]
        own = {name: str(sheet.cells[header][row]) for name, header in found.items() if header}
        for year in (own["year"],) if "year" in own else ("2000", "2001"):
            parts = {name: [text] * len(numbers) for name, text in (own | {"year": year}).items()}
            days = replace(sheet, cells=pa.table(parts | {part: list(numbers.values())}))
            dates = dates_of_parts(days, {name: name for name in days.cells.column_names})
            gaps = {index for index, none in zip(numbers, np.isnat(dates), strict=True) if none}
            if other in own and len(cells) + len(gaps) == len(columns):
                remaining = iter(cells)
                for index, column in enumerate(columns):
                    column[row] = None if index in gaps else next(remaining)
                break
        else:
            unfit.append(row)
    table = pa.table([pa.array(column) for column in columns], sheet.cells.column_names)
    out = np.isin(np.arange(len(sheet.lines)), unfit)
    if unfit:
        why = "with a gap that spaces do not place; separate the cells by commas"
        notes.add(sheet.origin, f"left out {counted(len(unfit), 'line')} {why}: {sheet.place(out)}")
    return replace(sheet, cells=table, short_lines=()).where(~out)


def _by_element(sheet: Sheet, header: str) -> Sheet:
    """A column for each variable, where a register has a row for each."""
    names, codes = distinct(sheet.cells[header])
    values, cells = sheet.cells[_VALUE], sheet.cells.drop_columns([_VALUE, header])
    if len(elements := dict.fromkeys(filter(None, names))) > 100:
        raise RecordError(f"{sheet.origin}: {header} names too many things: {some(elements)}.")
    for name in elements:
        mine = np.array([each == name for each in names])[codes]
        cells = cells.append_column(name, pc.if_else(mine, values, None))
    return replace(sheet, cells=cells)
