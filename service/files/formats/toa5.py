"""Campbell Scientific's TOA5: a logger's table, with a row of units and one of processing.

Whoever programs a logger names its columns, so a field is known by its usual names, a unit of its
kind, and what the logger did to it.
"""

from __future__ import annotations

import re
from dataclasses import replace

from service.files.notes import Notes
from service.files.options import Layout
from service.files.sheet import Sheet, key
from service.files.units import find_unit

_AIR = (
    r"(?!.*(soil|water|pan|batt|box|int|grass|surf|leaf|wet|dew))"
    r"(air_?t|t_?air|temp_?air|amb[a-z]*_?t|ta(_|\d|$)|at(_|$)|temp(erature)?_?[cf]?(_|$)).*"
)
_HUMIDITY = r"(air_?)?(rh|rel[a-z]*_?hum|hum).*"
_MEAN = ("avg", "wvc", "smp")  # the first that a table has is used
# By field: its names, and the kinds of processing that give it.
_FIELDS = {
    "tmax_c": (_AIR, ("max",)),
    "tmin_c": (_AIR, ("min",)),
    "tmean_c": (_AIR, _MEAN),
    "rh_max_pct": (_HUMIDITY, ("max",)),
    "rh_min_pct": (_HUMIDITY, ("min",)),
    "rh_pct": (_HUMIDITY, _MEAN),
    "dewpoint_c": (r"(t_?d(ew|p)?(_|c|f|pt|$)|dew|dp).*", _MEAN),
    "wind_ms": (r"(?!.*(gust|max|_u_wvt))(ws|wspd|wi?nd_?(sp|vel|run)|wind_).*", (*_MEAN, "tot")),
    "solar_mj_m2": (
        r"(?!.*(out|refl|net|diff|clear))(slr|sol|pyr|rs(_|$)|sw_?in|glob|ghi).*",
        ("avg", "tot", "smp"),
    ),
    "sunshine_h": (r"sun.*", ("tot",)),
    "rain_mm": (r"(rain|prec|ppt).*", ("tot",)),
    "pan_mm": (r"(pan|e_?pan|evap(?!ot)).*", ("tot",)),
}


def arrange(sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
    columns: dict[str, str | list[str]] = {"date": "TIMESTAMP"}
    units, headers = {}, sheet.cells.column_names
    for name, (pattern, kinds) in _FIELDS.items():
        found = []
        for header in filter(re.compile(pattern, re.IGNORECASE).fullmatch, headers):
            stated, kind, *_ = *sheet.under_header(header), "", ""
            if key(kind) in kinds and (unit := find_unit(name, stated)):
                found.append((kinds.index(key(kind)), headers.index(header), unit.name))
        if found:
            _, index, units[name] = min(found)
            columns[name] = headers[index]
    taken = ", ".join(f"{columns[name]} as {name}" for name in units)
    notes.add(sheet.origin, f"Campbell TOA5: took {taken or 'no column'}; --column names others")
    return replace(sheet, logged=True), Layout(columns, units, station_name=_station(sheet))


def _station(sheet: Sheet) -> str | None:
    """The second cell of the first line."""
    line = next(title for title in sheet.titles if re.match(r"\W*TOA5", title))
    return next(iter(line.split("\t")[1:]), None)
