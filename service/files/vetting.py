"""A last look at each station's merged record, before it is trusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from service.files.contents import Understood
from service.files.dates import Dates
from service.files.names import identity
from service.files.notes import Notes, RecordError, first
from service.files.plausibility import Columns, pan_lags, unit_doubts
from service.files.sites import Facts

_YEAR = np.timedelta64(366, "D")
MAX_MEAN_MM = 25.0  # no pan loses this much a day for a whole month


def stations(table: pd.DataFrame) -> Iterator[tuple[str, Dates, Columns]]:
    """Each station's name, dates and values, without copying them."""
    names, dates = table.station.cat.categories, table.date.to_numpy().astype("M8[D]")
    columns = {name: table[name].to_numpy() for name in table.columns[table.dtypes == "float64"]}
    edges = np.searchsorted(table.station.cat.codes.to_numpy(), np.arange(len(names) + 1))
    for name, (start, end) in zip(names, pairwise(edges), strict=True):
        rows = slice(start, end)
        if end > start:
            yield name, dates[rows], {field: values[rows] for field, values in columns.items()}


def vet(
    table: pd.DataFrame, sheets: Sequence[Understood], trust: bool, notes: Notes, *, monthly: bool
) -> None:
    """Refuse or note what looks misread in a table of days, or in one of months."""
    sheets_of: dict[str, list[Understood]] = {}
    for sheet in sheets:
        for station in sheet.stations:
            sheets_of.setdefault(station, []).append(sheet)
    for station, dates, columns in stations(table):
        own = sheets_of[identity(station)]
        where = f"{first([sheet.origin for sheet in own])}, station {station}"
        columns = {"pan_mm": np.full(len(dates), np.nan), **columns}
        if monthly:
            _check_months(where, dates, columns)
            columns["pan_days"] = np.ones(len(dates))  # each is a daily mean
        else:
            _note_timing(station, dates, columns, notes)
        mapped = {field for sheet in own for field in sheet.mapped}
        for text, plain in unit_doubts(dates, columns, mapped):
            if plain and not trust:
                raise RecordError(f"{where}: {text} If the values are right, add --trust-units.")
            notes.add(where, text)


def _check_months(where: str, dates: Dates, columns: Columns) -> None:
    if (last := dates[-1].astype("M8[M]")) >= np.datetime64(date.today() + timedelta(1), "M"):
        raise RecordError(
            f"{where}: the month {last} is not over, so its row cannot be the month's mean. "
            f"Remove the row, or add --to {dates[-1] - 1}."
        )
    pan_mm = columns["pan_mm"][~np.isnan(columns["pan_mm"])]
    if len(pan_mm) and (typical_mm := np.median(pan_mm)) > MAX_MEAN_MM:
        raise RecordError(
            f"{where}: a typical month has pan_mm of {typical_mm:.0f}, which looks like its "
            "total. Say so with --unit pan_mm=mm/month."
        )


def _note_timing(station: str, dates: Dates, columns: Columns, notes: Notes) -> None:
    if pan_lags(dates, columns):
        notes.add(
            station,
            "the pan follows the previous day's weather. If it is dated by the morning it was "
            "read, add --next-morning pan_mm, and name rain_mm and tmin_c too if read with it",
        )
    for gap in np.flatnonzero(np.diff(dates) > _YEAR)[:3]:
        notes.add(station, f"no rows between {dates[gap]} and {dates[gap + 1]}; check both years")


def note_sites(table: pd.DataFrame, listed: Facts | None, notes: Notes) -> None:
    """Say what each station lacks."""
    for station, _, columns in stations(table):
        if listed is not None and identity(station) not in listed:
            notes.add(station, "not in the table of stations")
        if np.isnan(columns.get("latitude", np.nan)).all():
            notes.add(station, "no latitude; --site latitude=DEGREES or --stations gives it")
        if np.isnan(columns.get("pan_mm", np.nan)).all():
            notes.add(
                station,
                "no pan readings, so taken as a weather station. --column pan_mm=NAME names a "
                "pan, and --station-name joins the files of one station",
            )
