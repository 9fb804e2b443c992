"""Which of a sheet's columns is what, and in which unit: by the user's word, or by its name."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from service.files.notes import Notes, RecordError
from service.files.options import Layout
from service.files.sheet import Sheet, distinct, key
from service.files.units import (
    UNITS,
    UNSTATED,
    VALUE_FIELDS,
    Unit,
    unit_within,
)
from service.record.reading import EXTRA_PREFIX, MAX_NAME_LENGTH, SITE_FIELDS, SITE_RANGES

DATE_PARTS = ("year", "month", "day", "day_of_year")
KEY_FIELDS = ("station", "date", *DATE_PARTS, "time", "minute", "monthly", "donors")
NAME_FACTS = ("station_name", "proper_name")

# Other names that a column may have for one of panfill's fields.
_ALSO_CALLED = {"date": ("timestamp", "datetime"), "time": ("hour",), "tmean_c": ("temp_c",)}
_LIKE_A_UNIT = re.compile(r"(?i)beaufort|(?<![a-z])(bft|(mm|cm|m|km|ft|in|mi|k?w|[mk]?j|cal) ?/)")
_TIMES_TEN = re.compile(r"(?i)(?<![a-z])[x×] ?10(?!\d*m)|\* ?10")  # noqa: RUF001
_HEIGHT = re.compile(r"(?i)(?<![\d.])(\d{1,2}(?:\.\d+)?)[ _]?m(?![a-z/]|[ _]s(?![a-z]))")


def is_extra(name: str) -> bool:
    fits = len(EXTRA_PREFIX) < len(name) <= MAX_NAME_LENGTH and name.isprintable()
    return fits and name.startswith(EXTRA_PREFIX)


def resolve(sheet: Sheet, built_in: Layout, user: Layout, notes: Notes) -> Layout:
    """One sheet's layout, whose `columns` are lists of headers that the sheet has.

    The user's word comes first, then the format's, then columns that bear panfill's own names.
    """
    given, standard = _found(sheet, user), _found(sheet, built_in)
    taken = {header for headers in (given | standard).values() for header in headers}
    own = _found(sheet, Layout(columns={name: name for name in KEY_FIELDS + VALUE_FIELDS}))
    for name, others in _ALSO_CALLED.items():
        if name not in own and (header := next(filter(None, map(sheet.find, others)), None)):
            own[name] = [header]
    if "time" in own and not own.keys() & {"date", *DATE_PARTS}:
        own["date"] = own.pop("time")
    for header in sheet.cells.column_names:
        name = re.sub(r"\W+", "_", header.lower()).strip("_")
        # R calls nameless columns X.1, X.2 and so on.
        if is_extra(name) and not header.startswith("X.") and sheet.find(header):
            own[name] = [header]
    columns = {name: headers for name, headers in own.items() if headers[0] not in taken}
    columns |= standard | given
    if "date" in columns and "year" not in given | standard:
        columns = {name: each for name, each in columns.items() if name not in DATE_PARTS}
    else:
        columns.pop("date", None)
    # A unit goes with its column, so that one mapping can serve files of several kinds.
    units = {name: unit for name, unit in built_in.units.items() if name not in given}
    units |= {n: unit for n, unit in user.units.items() if n in given or n not in user.columns}
    assumed = []
    for name, (header, *_) in columns.items():
        if name in UNITS and name not in units:
            unit = stated_unit(sheet, header, name)
            unknown = any(map(_LIKE_A_UNIT.search, _unit_texts(sheet, header, name)))
            units[name] = unit.name if unit else UNSTATED if unknown else UNITS[name][0].name
            if _TIMES_TEN.search(header):  # which may mean that it was multiplied, or should be
                units[name] = UNSTATED
            if name in given or units[name] != UNITS[name][0].name:
                assumed.append(f"{header} in {units[name]}")
    if unstated := [name for name in columns if units.get(name) == UNSTATED]:
        options = " ".join(f"--unit {name}=UNIT" for name in unstated)
        raise RecordError(f"{sheet.origin} is not in units that panfill can tell. Add {options}.")
    if assumed:
        notes.add(sheet.origin, f"no unit was given, so took {', '.join(assumed)}")
    # What the user says of a field's quality replaces what the format does.
    ruled = {*user.keep, *user.drop}
    keep, drop = (
        {k: v for k, v in each.items() if k not in ruled} for each in (built_in.keep, built_in.drop)
    )
    layout = replace(built_in, keep=keep, drop=drop).under(user)
    return replace(layout, columns=dict(columns), units=units)


def stated_unit(sheet: Sheet, header: str, name: str) -> Unit | None:
    """The unit in a column's name, as in `Evap (in)` and `wind_kmh`, or in the row below it."""
    texts = _unit_texts(sheet, header, name)
    return next(filter(None, (unit_within(name, text) for text in texts)), None)


def _unit_texts(sheet: Sheet, header: str, name: str) -> list[str]:
    texts = [text for text in sheet.under_header(header)[:1] if text.upper() != "M"]
    if key(header) != key(name):
        words = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", header)
        # The first word says what is measured, even if it is `F` or `Min`, but not `km/h`.
        texts += [*re.findall(r"[(\[]([^)\]]+)", header), re.sub(r"^[^\W_]++(?!/)", "", words)]
    return texts


def stated_facts(sheet: Sheet, layout: Layout, notes: Notes) -> Layout:
    """The station's names and facts that the titles give, and a height in the wind's name."""
    beside = sheet.find("metadata") if layout.from_titles else None  # titles, kept in a column
    more = distinct(sheet.cells[beside].slice(0, 20))[0] if beside else []
    titles, found = "\n".join([*sheet.titles, *more, Path(sheet.origin).name]), {}
    for name, patterns in layout.from_titles.items():
        if match := next(filter(None, (re.search(each, titles) for each in patterns)), None):
            found[name] = " ".join((match[1] or "").split())
    for header in layout.headers("wind_ms")[:1]:
        if match := _HEIGHT.search(header):
            found["wind_height_m"] = match[1]
            notes.add(sheet.origin, f"took the wind of {header!r} to be measured at {match[1]} m")
    site = {}
    for name in found.keys() & SITE_FIELDS:
        with suppress(ValueError):
            value = float(re.sub("[, ]", "", found[name]))
            if SITE_RANGES[name][0] <= value <= SITE_RANGES[name][1]:
                site[name] = value
    station, proper = map(found.get, NAME_FACTS)
    return Layout(station_name=station, proper_name=proper, site=site)


def _found(sheet: Sheet, layout: Layout) -> dict[str, list[str]]:
    found = {}
    for name in layout.columns:
        headers = [header for column in layout.headers(name) if (header := sheet.find(column))]
        if headers and len(headers) == len(layout.headers(name)):
            found[name] = headers
    return found
