"""Station facts, such as latitude, from a table of stations."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from service.files.containers import InputFile, read_sheets
from service.files.names import identity, station_name
from service.files.notes import Notes, RecordError, some
from service.files.numbers import read_numbers
from service.files.options import Layout
from service.files.sheet import Sheet, distinct, key
from service.record.reading import MAX_DONORS, SITE_FIELDS, SITE_RANGES

Facts = dict[str, dict[str, Any]]  # by a station's identity, then by field, `donors` or `name`

_HEADERS = {
    "station": ("station", "station id", "id", "location", "name"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long"),
    "elevation_m": ("elevation_m", "elevation"),
    "wind_height_m": ("wind_height_m",),
    "donors": ("donors",),
    "name": ("name", "station name"),
}


def open_sites(path: Path, notes: Notes) -> Sheet:
    known = {key(header) for headers in _HEADERS.values() for header in headers}
    return read_sheets(InputFile(path, Layout(), known, notes))[0]


def read_sites(sheet: Sheet, notes: Notes) -> Facts:
    found = {name: next(filter(None, map(sheet.find, each)), "") for name, each in _HEADERS.items()}
    fields = [name for name in SITE_FIELDS if found[name]]
    if not found["station"] or not (fields or found["donors"]):
        raise RecordError(
            f"{sheet.origin}: a table of stations needs a column called station, and any of "
            f"{', '.join(SITE_FIELDS)} and donors. This one has {some(sheet.cells.column_names)}."
        )
    if ignored := [name for name in sheet.cells.column_names if name not in (*found.values(), "")]:
        notes.add(sheet.origin, f"ignored the columns {some(ignored, 40)}")
    names, codes = distinct(sheet.cells[found["station"]])
    facts: Facts = {identity(name): {} for name in names}
    if found["donors"]:
        _refuse_too_many_donors(sheet, found["donors"])
    for name in filter(found.get, ("donors", "name")):
        for station, text in _texts(sheet, found["station"], found[name]).items():
            facts[station][name] = text
    for name in fields:
        values = read_numbers(sheet, found[name], name, None, Layout(), notes)
        low, high = SITE_RANGES[name]
        for row in np.flatnonzero(~np.isnan(values)):
            station, value = station_name(names[codes[row]]), float(values[row])
            place = f"{sheet.origin} {sheet.line_word} {sheet.lines[row]}"
            if not low <= value <= high:
                raise RecordError(
                    f"{place}: {name} must be from {low:g} to {high:g}, not {value:g}."
                )
            if facts[identity(station)].setdefault(name, value) != value:
                raise RecordError(f"{place} gives {station} a second {name}. Remove the wrong one.")
    return facts


def read_donors(sheet: Sheet, layout: Layout, stations: Collection[str]) -> Facts:
    """The donors that a record's own column names."""
    if not (headers := layout.headers("donors")):
        return {}
    _refuse_too_many_donors(sheet, headers[0])
    texts = _texts(sheet, *(layout.headers("station") or headers), *headers)
    if len(stations) == 1:
        texts = {station: text for station in stations for text in texts.values()}
    return {station: {"donors": text} for station, text in texts.items()}


def _donor_names(text: str) -> list[str]:
    return [*filter(None, map(str.strip, text.split(";")))]


def _refuse_too_many_donors(sheet: Sheet, header: str) -> None:
    texts, codes = distinct(sheet.cells[header])
    counts = np.array([len({*_donor_names(text)}) for text in texts], np.int64)[codes]
    if (over := counts > MAX_DONORS).any():
        raise RecordError(
            f"{sheet.origin} {sheet.place(over)}: {header} names {counts.max()} stations, and "
            f"the limit is {MAX_DONORS}. Keep the nearest, or leave the cell empty."
        )


def _texts(sheet: Sheet, station_header: str, header: str) -> dict[str, str]:
    """Each station's last text in a column."""
    (names, stations), (texts, codes) = (distinct(sheet.cells[h]) for h in (station_header, header))
    pairs = pd.DataFrame({"station": stations, "text": codes}).drop_duplicates(keep="last")
    return {identity(names[i]): station_name(texts[j]) for i, j in pairs.to_numpy() if texts[j]}


def join_facts(sources: Iterable[Facts]) -> Facts:
    """The facts of all sources. A later source prevails."""
    facts: Facts = {}
    for source in sources:
        for station, own in source.items():
            facts.setdefault(station, {}).update(own)
    return facts


def with_sites(table: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """The table with the facts that a station's own rows lack."""
    codes, names = table.station.cat.codes.to_numpy(), table.station.cat.categories
    known = [facts[identity(name)] for name in names]
    for name in SITE_FIELDS:
        values = np.array([each.get(name, np.nan) for each in known], np.float64)
        if name in table:  # a fact holds from its row on, so its station needs no other
            own = table[name].to_numpy()
            values[codes[~np.isnan(own)]] = np.nan
            table[name] = np.where(np.isnan(own), values[codes], own)
        elif not np.isnan(values).all():
            table[name] = values[codes]
    if any("donors" in each for each in known):
        donors = [";".join(_donor_names(each.get("donors", ""))) or None for each in known]
        table["donors"] = pd.Categorical(donors).take(codes)
    return table
