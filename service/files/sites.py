"""Station facts, such as latitude, from a table of stations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from service.files.containers import Source, read_sheets
from service.files.extract import station_name
from service.files.merge import identity
from service.files.notes import Notes, RecordError, some
from service.files.numbers import read_numbers
from service.files.options import Layout
from service.files.sheet import Sheet, distinct, key
from service.record.reading import SITE_FIELDS, SITE_RANGES

Facts = dict[str, dict[str, float]]  # by a station's identity, then by field

_HEADERS = {
    "station": ("station", "station id", "id", "location", "name"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long"),
    "elevation_m": ("elevation_m", "elevation"),
    "wind_height_m": ("wind_height_m",),
}


def open_sites(path: Path, notes: Notes) -> Sheet:
    known = {key(header) for headers in _HEADERS.values() for header in headers}
    return read_sheets(Source(path, Layout(), known, notes))[0]


def read_sites(sheet: Sheet, notes: Notes) -> Facts:
    found = {name: next(filter(None, map(sheet.find, each)), "") for name, each in _HEADERS.items()}
    fields = [name for name in SITE_FIELDS if found[name]]
    if not found["station"] or not fields:
        raise RecordError(
            f"{sheet.origin}: a table of stations needs a column called station, and any of "
            f"{', '.join(SITE_FIELDS)}. This one has {some(sheet.cells.column_names)}."
        )
    if ignored := [name for name in sheet.cells.column_names if name not in (*found.values(), "")]:
        notes.add(sheet.origin, f"ignored the columns {some(ignored, 40)}")
    names, codes = distinct(sheet.cells[found["station"]])
    facts: Facts = {}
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
            if facts.setdefault(identity(station), {}).setdefault(name, value) != value:
                raise RecordError(f"{place} gives {station} a second {name}. Remove the wrong one.")
    return facts


def with_sites(
    table: pd.DataFrame, sources: Sequence[Mapping[str, dict[str, float]]]
) -> pd.DataFrame:
    """The table with the facts that a station's own rows lack, from the first source with them."""
    codes = table.station.cat.codes.to_numpy()
    identities = [identity(name) for name in table.station.cat.categories]
    for name in SITE_FIELDS:
        facts = np.full(len(identities), np.nan)
        for source in reversed(sources):
            given = np.array([source.get(each, {}).get(name, np.nan) for each in identities])
            facts = np.where(np.isnan(given), facts, given)
        if name in table:  # a fact holds from its row on, so its station needs no other
            own = table[name].to_numpy()
            facts[codes[~np.isnan(own)]] = np.nan
            table[name] = np.where(np.isnan(own), facts[codes], own)
        elif not np.isnan(facts).all():
            table[name] = facts[codes]
    return table
