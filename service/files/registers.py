"""Tables as paper registers are keyed in: a column for each day, or a page for each month."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from service.files.dates import MONTHS, read_dates
from service.files.mapping import DATE_PARTS
from service.files.names import stem
from service.files.notes import Notes, RecordError, some
from service.files.options import Layout
from service.files.sheet import Sheet, distinct, key
from service.files.template import guessed_fields

_VALUE = "value"  # the column that a register's days or months become
_ELEMENT = ("element", "variable", "parameter", "field")
_DAY = re.compile(r"(\D*?)0?([1-9]|[12]\d|3[01])(?:st|nd|rd|th)?(\D*)")
_YEAR = r"(?P<year>(?:18|19|20)\d\d)"
_MONTH = rf"(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})"
_PERIODS = (
    rf"(?<!\d){_YEAR}[-_./ ]?(?P<month>0[1-9]|1[0-2])(?!\d)",
    rf"(?<!\d){_YEAR}[-_./ ](?P<month>[1-9])(?![\da-z])",
    rf"(?<![\da-z])(?P<month>0?[1-9]|1[0-2])[-_. ]{_YEAR}(?!\d)",
    rf"(?<![a-z]){_MONTH}[-_., ]*{_YEAR}(?!\d)",
    rf"(?<!\d){_YEAR}[-_./ \[]*(?:[a-z]+ \[)?{_MONTH}(?![a-z])",
)
_YEAR_ALONE = rf"(?<!\d){_YEAR}(?!\d)"


def unfold(sheet: Sheet, user: Layout, notes: Notes) -> tuple[Sheet, Layout]:
    """A row for each cell, if the table has a column for each day or month, and what they hold."""
    if next(_numbered_columns(sheet), None) is None:
        return sheet, Layout()
    sheet = _with_year_and_month(sheet, user, notes)
    part, numbers = next(_numbered_columns(sheet))
    headers, count = sheet.cells.column_names, len(sheet.lines)
    rows = np.tile(np.arange(count), len(numbers))
    cells = [chunk for i in numbers for chunk in sheet.cells.column(i).cast(pa.string()).chunks]
    values = pa.chunked_array(cells, pa.string())
    filled = pc.not_equal(pc.utf8_trim_whitespace(values), "").fill_null(False).to_numpy()
    kept = sheet.cells.select([i for i, header in enumerate(headers) if i not in numbers])
    long = replace(sheet, cells=kept.take(rows), lines=sheet.lines[rows], below=())
    long = long.with_column(part, pa.array(np.repeat(list(numbers.values()), count)))
    long = long.with_column(_VALUE, values).where(filled)
    if element := next(filter(None, map(long.find, _ELEMENT)), None):
        return _by_element(long, element), Layout()
    if any(_VALUE in map(key, user.sources(name)) for name in user.columns):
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
    if year := sheet.find(next(iter(user.sources("year")), "year")):
        return sheet.with_column(year, pc.fill_null_forward(sheet.cells[year]))
    for header in filter(None, map(sheet.find, (*user.sources("date"), "date", "month"))):
        dates, _ = read_dates(sheet, header, user.date_order, notes)
        if not np.isnat(dates).all():
            sheet = replace(sheet, cells=sheet.cells.drop_columns(header))
            sheet = sheet.with_column("year", pc.year(pa.array(dates)))
            return sheet.with_column("month", pc.month(pa.array(dates)))
    return sheet


def _numbered_columns(sheet: Sheet) -> Iterator[tuple[str, dict[int, int]]]:
    """Columns that run through the days of a month, or the months of a year, by their index."""
    keys = [key(header) for header in sheet.cells.column_names]
    series: dict[tuple[str, str], dict[int, int]] = {}
    for index, match in enumerate(map(_DAY.fullmatch, keys)):
        if match:
            series.setdefault((match[1], match[3]), {})[index] = int(match[2])
    for numbers in series.values():
        if len(numbers) >= 28 and sorted(numbers.values()) == list(range(1, len(numbers) + 1)):
            yield "day", numbers
    months = {index: MONTHS[each] for index, each in enumerate(keys) if each in MONTHS}
    if sorted(months.values()) == list(range(1, 13)):
        yield "month", months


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


def with_period(sheet: Sheet, layout: Layout, notes: Notes) -> tuple[Sheet, Layout] | None:
    """The sheet with the year or month that its rows lack, and the columns that then date it.

    They come from the key `period`, or else from the name of the sheet, its file or its folder.
    """
    columns = {
        name: layout.sources(name)[0] for name in ("date", *DATE_PARTS) if name in layout.columns
    }
    if "date" in columns:
        texts = [text for text in distinct(sheet.cells[columns["date"]].slice(0, 31))[0] if text]
        if sum(text.isdecimal() and int(text) <= 31 for text in texts) <= len(texts) / 2:
            return None
        columns = {"day": columns.pop("date")}
    needed = {"year", "month"} if "day" in columns else {"year"}
    if not columns.keys() - {"year"} or not (needed := needed - columns.keys()):
        return None
    if needed == {"month"} and not layout.period and not _period(sheet.origin, needed):
        return None  # the day is more likely that of the year
    match = _period(str(layout.period or sheet.origin), needed)
    if match is None:
        raise RecordError(
            f"{sheet.origin}: its rows do not give the {' and '.join(sorted(needed)[::-1])}. Put "
            f"that in the file's name, or add --period {'2021-04' if 'month' in needed else 2021}."
        )
    if not layout.period:
        notes.add(sheet.origin, f"took the {min(needed)} from its name; --period gives another")
    for name in needed:
        sheet = sheet.with_column(name, pa.repeat(match[name], len(sheet.lines)))
    return sheet, Layout(columns={**columns, **{name: name for name in needed}})


def _period(text: str, needed: set[str]) -> re.Match[str] | None:
    """The last period in the name of a sheet, a file and its folder."""
    tail = re.sub(r"\.\w{3,7}( \[|$)", r"\1", "/".join(Path(text).parts[-2:])).casefold()
    patterns = _PERIODS if "month" in needed else (*_PERIODS, _YEAR_ALONE)
    matches = [match for pattern in patterns for match in re.finditer(pattern, tail)]
    return max(matches, key=lambda match: (match.end(), -match.start()), default=None)


def without_period(path: Path) -> str:
    """What is left of a file's name for its station. If nothing is, its folder's name."""
    for name in (stem(path), *(stem(parent) for parent in path.absolute().parents)):
        for pattern in (*_PERIODS, _YEAR_ALONE):
            name = re.sub(pattern, "", name, count=1, flags=re.IGNORECASE)
        if (name := name.strip("-_. ")) and not re.fullmatch(r"\d\d?", name):
            return name
    return "station"
