"""The commands as Python calls on DataFrames.

What a command would print as a note is a warning here, and is kept in the result's
`attrs["notes"]`. What would stop a command raises `PanfillError`.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from service.errors import PanfillError
from service.model.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from service.files.options import ReadOptions
    from service.files.read import Readings
    from service.network.filled import Filled
    from service.record.record import Record

FileName = str | PathLike[str]


def read_files(
    *paths: FileName,
    stations: FileName | None = None,
    mapping: FileName | None = None,
    trust_units: bool = False,
    **keys: Any,
) -> pd.DataFrame:
    """Read files and folders as the commands do, into one table in panfill's columns and units.

    Parameters
    ----------
    stations, mapping
        A table of station facts, and a mapping file.
    trust_units
        Accept values that look as if they were in another unit.
    keys
        Any keys of a mapping file, such as `columns={"pan_mm": "Evap"}` or `units={"tmax_c": "F"}`.
    """
    from dataclasses import replace

    from service.files.read import read_records
    from service.files.results import readings_file

    if not paths or not all(isinstance(path, str | PathLike) for path in paths):
        raise PanfillError("read_files takes one or more names of files or folders")
    options = replace(
        _options(keys, trust_units),
        stations=Path(stations) if stations else None,
        mapping=Path(mapping) if mapping else None,
    )
    read = read_records([Path(path) for path in paths], options)
    return _noted(readings_file(read.table).astype({"station": str}), read)


def fill_gaps(
    readings: pd.DataFrame,
    stations: pd.DataFrame | None = None,
    *,
    edits: pd.DataFrame | None = None,
    live: bool = False,
    through: date | str | None = None,
    max_rules: int = Settings.max_rules,
    dthr: float = Settings.dthr,
    trust_units: bool = False,
    **mapping: Any,
) -> pd.DataFrame:
    """Fill a pan-evaporation record, as `panfill fill` does.

    Parameters
    ----------
    readings
        A row per station and day, in panfill's columns, a known format's, or as `mapping` says.
        The dates may be the index. It is not changed.
    stations
        Each station's `latitude`, `longitude`, `elevation_m`, `wind_height_m` and `donors`, as far
        as known.
    edits
        A reviewer's decisions, in the columns of an edits table.
    live
        Give the live series, which uses neither hindsight nor neighbours.
    through
        Fill silent stations up to this date.
    max_rules, dthr
        The most rules per station, and the largest radius of one.
    trust_units, mapping
        As for `read_files`.

    Returns
    -------
    The rows and columns that `panfill fill` writes: one row for every station and calendar day.
    """
    from service.files.results import days_table

    options = {"max_rules": max_rules, "dthr": dthr, "trust_units": trust_units, **mapping}
    read, filled = _fill(readings, stations, edits=edits, live=live, through=through, **options)
    days = days_table(filled).astype(dict.fromkeys(("station", "source", "flags"), str))
    return _noted(days, read)


def sum_periods(
    readings: pd.DataFrame,
    stations: pd.DataFrame | None = None,
    *,
    water_year_start: int = 10,
    pan_coefficient: float | Sequence[float] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fill a record, and sum its months, water years and calendar years, as `--sums` does.

    An interval covers filling alone, and not the pan's own error. A `pan_coefficient`, one value
    or twelve from January on, adds lake evaporation. Other options are those of `fill_gaps`.
    """
    from service.network.sums import period_sums

    read, filled = _fill(readings, stations, **options)
    return _noted(period_sums(filled, water_year_start, pan_coefficient), read)


def list_spells(
    readings: pd.DataFrame, stations: pd.DataFrame | None = None, **options: Any
) -> pd.DataFrame:
    """When each pan read high or low, as `--spells` lists it. Options are those of `fill_gaps`."""
    from service.files.results import spells_table

    read, filled = _fill(readings, stations, **options)
    return _noted(spells_table(filled), read)


def validate_fills(
    readings: pd.DataFrame,
    stations: pd.DataFrame | None = None,
    *,
    live: bool = False,
    seed: int = 0,
    repeats: int = 1,
    **options: Any,
) -> pd.DataFrame:
    """Hide readings, fill them and give the errors, as `panfill validate` does.

    `seed` decides where the gaps fall, and `repeats` how often others are drawn. Other options
    are those of `fill_gaps`.
    """
    from panfill.filling import validate_stations
    from service.record.tables import all_edits

    if not (isinstance(seed, int) and isinstance(repeats, int) and seed >= 0 and repeats >= 1):
        raise PanfillError("seed must be a whole number from 0, and repeats one from 1")
    read, records, settings = _read(readings, stations, **options)
    table = validate_stations(read.table, all_edits(records), settings, live, seed, repeats)
    return _noted(table, read)


def _options(mapping: dict[str, Any], trust_units: bool) -> ReadOptions:
    from service.files.mapping import parse_layout
    from service.files.options import ReadOptions

    return ReadOptions(parse_layout(mapping, "the options"), trust_units=trust_units)


def _read(
    readings: pd.DataFrame,
    stations: pd.DataFrame | None,
    *,
    edits: pd.DataFrame | None = None,
    max_rules: int = Settings.max_rules,
    dthr: float = Settings.dthr,
    trust_units: bool = False,
    **mapping: Any,
) -> tuple[Readings, dict[str, Record], Settings]:
    from panfill.filling import record_notes
    from service.files.edits import edits_of_frame
    from service.files.read import read_frame
    from service.record.tables import add_edits, records_of

    settings = Settings(max_rules, dthr)
    read = read_frame(readings, stations, _options(mapping, trust_units))
    records = records_of(read.table)
    if edits is not None:
        add_edits(records, edits_of_frame(edits, records, read.options))
    read.notes.extend(record_notes(records, read.options))
    return read, records, settings


def _fill(
    readings: pd.DataFrame,
    stations: pd.DataFrame | None,
    *,
    live: bool = False,
    through: date | str | None = None,
    **options: Any,
) -> tuple[Readings, list[Filled]]:
    from panfill.filling import fill_stations, refuse_ambiguous
    from panfill.options import parse_through

    last_date = None if through is None else parse_through(str(through)[: len("2024-01-31")])
    read, records, settings = _read(readings, stations, **options)
    filled = fill_stations(records, settings, live, last_date)
    refuse_ambiguous(filled)
    return read, filled


def _noted(result: pd.DataFrame, read: Readings) -> pd.DataFrame:
    for text in read.notes:
        warnings.warn(text, stacklevel=3)
    result.attrs["notes"] = read.notes
    return result
