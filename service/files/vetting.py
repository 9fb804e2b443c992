"""A last look at each station's merged record, before it is trusted."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from service.files.contents import Understood
from service.files.dates import Dates
from service.files.demand import FieldValues
from service.files.impossible import impossible_values
from service.files.names import identity
from service.files.notes import Notes, RecordError, first, quoted, some
from service.files.plausibility import Doubt, monthly_sums, pan_beyond_heat, pan_lags, unit_doubts
from service.files.sites import Facts
from service.files.times import DAY_S
from service.record.outline import MAX_GAP_DAYS

_YEAR = np.timedelta64(366, "D")
_MOST_REFUSALS = 5
_MOST_DAYS_PER_ROW = 50
MAX_SPARSE_DAYS = 1_000_000  # in all, where there are more days to a row than that


def stations(table: pd.DataFrame) -> Iterator[tuple[str, Dates, FieldValues]]:
    """Each station's name, dates and values, without copying them."""
    names, dates = table.station.cat.categories, table.date.to_numpy().astype("M8[D]")
    columns = {name: table[name].to_numpy() for name in table.columns[table.dtypes == "float64"]}
    edges = np.searchsorted(table.station.cat.codes.to_numpy(), np.arange(len(names) + 1))
    for name, (start, end) in zip(names, pairwise(edges), strict=True):
        rows = slice(start, end)
        if end > start:
            yield name, dates[rows], {field: values[rows] for field, values in columns.items()}


def vet(table: pd.DataFrame, sheets: Sequence[Understood], trust: bool, notes: Notes) -> None:
    """Note what looks misread. Refuse what plainly is, unless the user trusts the values."""
    sheets_of: dict[str, list[Understood]] = {}
    for sheet in sheets:
        for station in sheet.stations:
            sheets_of.setdefault(station, []).append(sheet)
    kinds = table.groupby("monthly") if "monthly" in table else [(False, table)]
    refusals: dict[str, str] = {}
    for monthly, rows in kinds:
        for station, dates, columns in stations(rows):
            own = sheets_of[identity(station)]
            where = f"{first(dict.fromkeys(sheet.origin for sheet in own))}, station {station}"
            columns = {"pan_mm": np.full(len(dates), np.nan), **columns}
            if monthly:
                columns["pan_days"] = np.ones(len(dates))  # each is a daily mean
                if problem := _unfinished_month(dates):
                    refusals.setdefault(station, f"{where}: {problem}")
            else:
                _note_timing(station, dates, columns, notes)
            name = station if len(sheets_of) > 1 else None
            for _, text, plain in _doubts(name, dates, columns, own, bool(monthly)):
                if plain and not trust:
                    problem = f"{where}: {text} If the values are right, add --trust-units."
                    refusals.setdefault(station, problem)
                notes.add(where, text)
    if refusals:
        raise RecordError(_refusal(refusals, len(table.station.cat.categories)))


def refuse_mostly_gaps(table: pd.DataFrame) -> None:
    """Every day between two rows is filled, so a few rows could ask for more than memory holds."""
    gaps = np.diff(table.date.to_numpy().view(np.int64)) // DAY_S
    same_station = np.diff(table.station.cat.codes) == 0
    days = int(gaps[same_station & (gaps <= MAX_GAP_DAYS + 1)].sum())
    if days > max(MAX_SPARSE_DAYS, _MOST_DAYS_PER_ROW * len(table)):
        raise RecordError(
            f"{len(table):,} rows would have to be filled to {days:,} days. Check their dates, or "
            "take fewer stations or years at a time."
        )


def _doubts(
    station: str | None,
    dates: Dates,
    columns: FieldValues,
    sheets: Sequence[Understood],
    monthly: bool,
) -> list[Doubt]:
    """A wrong unit also makes values impossible, which then needs no doubt of its own."""
    mapped = {field for sheet in sheets for field in sheet.mapped}
    units = {field: unit for sheet in sheets for field, unit in sheet.layout.units.items()}
    doubts = list(monthly_sums(dates, columns, units)) if monthly else []
    doubts += unit_doubts(dates, columns, mapped, units, station)
    explained = {doubt.field for doubt in doubts if doubt.plain}
    doubts += [each for each in impossible_values(dates, columns) if each.field not in explained]
    if last := next(filter(None, (sheet.empty_last_column for sheet in sheets)), None):
        cause = (
            f"the last column, {last!r}, is mostly empty. First check that the header has no name "
            "too many, for"
        )
        doubts += () if "pan_mm" in explained else pan_beyond_heat(dates, columns)
        return [d._replace(text=f"{cause} {d.text}") if d.plain else d for d in doubts]
    return doubts


def _refusal(refusals: dict[str, str], n_stations: int) -> str:
    lines = [*islice(refusals.values(), _MOST_REFUSALS)]
    if others := quoted(refusals)[_MOST_REFUSALS:]:
        lines.append(f"So too with {some(others)}; `panfill inspect` says why.")
    if len(refusals) < n_stations:
        options = " ".join(f"--skip-station {shlex.quote(name)}" for name in islice(refusals, 20))
        lines.append(f"To go on with the other stations, add {options}")
    return "\n".join(lines)


def _unfinished_month(dates: Dates) -> str | None:
    if (last := dates[-1].astype("M8[M]")) >= np.datetime64(date.today() + timedelta(1), "M"):
        return (
            f"the month {last} is not over, so its row cannot be the month's mean. "
            f"Remove the row, or add --to {dates[-1] - 1}."
        )
    return None


def _note_timing(station: str, dates: Dates, columns: FieldValues, notes: Notes) -> None:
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
