"""One field's values from a sheet: in panfill's unit, and without those that are marked bad."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from service.files.columns import is_extra
from service.files.months import days_in_month
from service.files.names import identity
from service.files.notes import Notes, counted, quoted, some
from service.files.numbers import read_numbers
from service.files.options import Layout
from service.files.part import Part, Values
from service.files.sheet import Sheet, distinct
from service.files.units import PER_MONTH, Unit, find_unit
from service.record.reading import MAX_MAGNITUDE, MAX_PAN_DAYS, SITE_RANGES

DAY_COUNTS = ("pan_days", "wind_days")
_RANGES = SITE_RANGES | dict.fromkeys(DAY_COUNTS, (1, MAX_PAN_DAYS)) | {"pan_serviced": (0, 1)}


def read_values(sheet: Sheet, layout: Layout, name: str, rows: Part, notes: Notes) -> Values:
    """The field `name`, for the sheet's rows, whose stations and dates are those of `rows`."""
    unit = find_unit(name, layout.units[name]) if name in layout.units else None
    columns = [
        read_numbers(sheet, each, name, unit, layout, notes) for each in layout.headers(name)
    ]
    given = columns[0] if len(columns) == 1 else _mean(name, np.stack(columns))
    if name in layout.unsigned:
        given = np.abs(given)
    if name in layout.zero_when_blank:
        given = np.where(_has_code(sheet, layout.headers(name)[0], [""]), 0, given)
    values = _converted(given, unit, rows)
    for span in layout.spans:
        if name in span.units:
            days = rows.dates.astype("M8[D]") - (name in layout.next_morning and not sheet.logged)
            own = [
                span.station is None or identity(span.station) == identity(n) for n in rows.names
            ]
            within = (days >= np.datetime64(span.first)) & (days <= np.datetime64(span.last))
            other = _converted(given, find_unit(name, span.units[name]), rows)
            values = np.where(within & np.array(own)[rows.stations], other, values)
    values = _without_marked(sheet, layout, name, values, notes)
    return _within_range(sheet, name, values, notes)


def _mean(name: str, columns: Values) -> Values:
    """A day's mean needs every column: 3 pm alone is dry and windy. An extra channel makes do."""
    if is_extra(name):
        columns = np.ma.masked_invalid(columns)
    mean: Values = np.ma.filled(columns.mean(axis=0), np.nan)
    return mean.round(6)


def _converted(values: Values, unit: Unit | None, rows: Part) -> Values:
    if unit is PER_MONTH:
        return values / days_in_month(rows.dates.astype("M8[D]"))
    return unit.convert(values) if unit else values


def _without_marked(
    sheet: Sheet, layout: Layout, name: str, values: Values, notes: Notes
) -> Values:
    for rules, keeps in (layout.keep, True), (layout.drop, False):
        for column, codes in (rules.get("*", {}) | rules.get(name, {})).items():
            if (header := sheet.find(column)) is None:
                continue
            out = (_has_code(sheet, header, codes) != keeps) & ~np.isnan(values)
            if out.any():
                marks = some(quoted(distinct(sheet.cells[header].filter(out))[0]), 3)
                what = f"{counted(out.sum(), 'value')} of {name} whose {header} is {marks}"
                notes.add(sheet.origin, f"left out {what}: {sheet.place(out)}")
                values = np.where(out, np.nan, values)
    return values


def _has_code(sheet: Sheet, header: str, codes: Sequence[str | float]) -> NDArray[np.bool_]:
    """Which rows hold one of the codes, in which `?` and `*` are wild cards unless alone."""
    texts, rows = distinct(sheet.cells[header])
    patterns = [_plain_code(str(code)) for code in codes]
    wild = [code for code in patterns if code.strip("*?")]
    plain = map(_plain_code, texts)
    found = [text in patterns or any(fnmatchcase(text, code) for code in wild) for text in plain]
    return np.asarray(np.array(found, bool)[rows])


def _plain_code(text: str) -> str:
    """A spreadsheet turns 025 into 25, and pandas into 25.0."""
    return re.sub(r"^0*(\d+)([.,]0*)?$", r"\1", text.strip().casefold())


def _within_range(sheet: Sheet, name: str, values: Values, notes: Notes) -> Values:
    low, high = _RANGES.get(name, (-MAX_MAGNITUDE, MAX_MAGNITUDE))
    outside = (values < low) | (values > high)
    if name in (*DAY_COUNTS, "pan_serviced"):
        outside |= values % 1 > 0
    if not outside.any():
        return values
    what = f"{counted(outside.sum(), 'value')} that {name} cannot have"
    examples = some(np.unique(values[outside]), 3)
    notes.add(sheet.origin, f"left out {what} ({examples}): {sheet.place(outside)}")
    return np.where(outside, np.nan, values)
