"""The one way in for records, on disk or in a DataFrame."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from service.files import vetting
from service.files.containers import InputFile, read_sheets, sheet_of_frame, stem
from service.files.contents import Contents, Understood, check_together, understand
from service.files.derive import with_daily_wind, with_humidity, with_pan_days
from service.files.extract import Part
from service.files.folder import OPTION_FILES, record_files, visible_files
from service.files.mapping import known_names, load_mapping
from service.files.merge import merge, spellings
from service.files.names import identity
from service.files.notes import Notes, RecordError, first, some
from service.files.options import Layout, ReadOptions
from service.files.sites import Facts, join_facts, open_sites, read_sites, with_sites


@dataclass(frozen=True)
class Records:
    """What was read.

    Attributes
    ----------
    table
        A readings table, sorted by station and date. A month's row comes before its first day's.
    notes
        What was assumed, ignored or unreadable, for the user to see.
    sheets
        How each table was understood.
    names
        By station, its proper name where a file gives one: 014015 is Darwin.
    options
        Those that applied, with a folder's own stations, mapping and edits.
    files
        Every file that was read, those of the options too.
    """

    table: pd.DataFrame
    notes: list[str]
    sheets: list[Understood]
    names: dict[str, str]
    options: ReadOptions
    files: list[Path] = field(default_factory=list)

    @property
    def monthly(self) -> bool:
        """Whether every row is a month."""
        return "monthly" in self.table and bool(self.table["monthly"].all())


def read_records(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> Records:
    """Read and merge files, and the records under folders. `advance` counts the files read."""
    options, notes = (options or ReadOptions()).with_folders(paths), Notes()
    files = []
    for path in paths:
        for record in _records_under(path, notes) if path.is_dir() else [path]:
            files.append(read_file(record, options))
            advance(1)
    records = combine(files, options)
    return replace(records, notes=notes.lines() + records.notes, files=options.inputs(paths))


def _records_under(folder: Path, notes: Notes) -> list[Path]:
    records = record_files(folder)
    known = {*records, *(folder / name for name in OPTION_FILES.values())}
    if others := [path.relative_to(folder) for path in visible_files(folder) if path not in known]:
        notes.add(str(folder), f"passed over files that are not records: {some(others, 5)}")
    if not records:
        raise RecordError(f"there are no records under {folder}.")
    return records


def read_file(path: Path, options: ReadOptions) -> Contents:
    """One file, for `combine`. It holds for as long as the file and the mapping stay the same."""
    layout, notes = load_mapping(options).layout_for(path), Notes()
    sheets = read_sheets(InputFile(path, layout, known_names(layout), notes))
    return understand(sheets, layout, stem(path), notes)


def read_frame(frame: pd.DataFrame, stations: pd.DataFrame | None, options: ReadOptions) -> Records:
    """Read a DataFrame as a file with the same cells would be read."""
    if not isinstance(frame, pd.DataFrame) or not isinstance(stations, pd.DataFrame | None):
        raise TypeError("readings and stations must be DataFrames: load a file with pandas first")
    notes = Notes()
    layout = Layout(station_name="station").under(load_mapping(options).layout_for(Path()))
    contents = understand([sheet_of_frame("the DataFrame", frame)], layout, "", notes)
    listed = None if stations is None else read_sites(sheet_of_frame("stations", stations), notes)
    return _combined([contents], listed, options, None, Notes())


def combine(
    files: Sequence[Contents], options: ReadOptions, only: Collection[str] | None = None
) -> Records:
    """Merge and vet files.

    `only` keeps some of `Contents.stations`, whose rows are then just as they are among the rest.
    If none of those has a row, the table is empty.
    """
    notes = Notes()
    listed = read_sites(open_sites(options.stations, notes), notes) if options.stations else None
    return _combined(files, listed, options, only, notes)


def _combined(
    files: Sequence[Contents],
    listed: Facts | None,
    options: ReadOptions,
    only: Collection[str] | None,
    notes: Notes,
) -> Records:
    check_together([sheet for file in files for sheet in file.sheets])
    pa.default_memory_pool().release_unused()  # the cells' memory, before the table needs its own
    wanted = {station for file in files for station in file.stations}
    wanted = (wanted if only is None else wanted & {*only}) - {*map(identity, options.skip)}
    files = [file for file in files if file.stations & wanted]
    for file in files:
        notes.extend(file.notes)
    sheets = [sheet for file in files for sheet in file.sheets]
    whole = [part.of_stations(wanted) for sheet in sheets for part in sheet.parts]
    if not (parts := _within(whole, options)):
        if only is None:
            raise _nothing_left(whole)
        empty = pd.DataFrame({"station": pd.Categorical([]), "date": np.empty(0, "M8[s]")})
        return Records(empty, notes.lines(), sheets, {}, options)
    table = _table(parts, sheets, options, notes)
    assumed, given = [s.assumed_facts for s in sheets], [s.given_facts for s in sheets]
    facts = join_facts([*assumed, *given, listed or {}])
    table = with_sites(with_humidity(table, notes), facts)
    vetting.note_sites(table, listed, notes)
    proper = {name: facts[identity(name)].get("name") for name in table.station.cat.categories}
    names = {station: str(name) for station, name in proper.items() if name and name != station}
    return Records(table, notes.lines(), sheets, names, options)


def _within(parts: list[Part], options: ReadOptions) -> list[Part]:
    start, end = np.datetime64(options.start or date.min), np.datetime64(options.end or date.max)
    kept = [part.where((part.dates >= start) & (part.dates <= end)) for part in parts]
    return [part for part in kept if len(part.dates)]


def _nothing_left(parts: list[Part]) -> RecordError:
    if not parts:
        return RecordError("no station is left to read.")
    origins = first(dict.fromkeys(part.origin for part in parts))
    dates = np.concatenate([part.dates for part in parts])
    if not len(dates):
        return RecordError(f"{origins}: there are no rows below the header.")
    return RecordError(
        f"{origins}: no rows are left by --from and --to. "
        f"The record runs from {dates.min()} to {dates.max()}."
    )


def _table(
    parts: list[Part], sheets: list[Understood], options: ReadOptions, notes: Notes
) -> pd.DataFrame:
    """Days and months, each merged and vetted among themselves."""
    spelling, tables = spellings(parts, notes), []
    if months := [part for part in parts if part.monthly]:
        tables.append(merge(months, spelling))
        vetting.vet(tables[-1], sheets, options.trust_units, notes, monthly=True)
    if days := [part for part in parts if not part.monthly]:
        tables.append(with_pan_days(with_daily_wind(merge(days, spelling)), notes))
        vetting.vet(tables[-1], sheets, options.trust_units, notes, monthly=False)
    if not months:
        return tables[0]
    table = pd.concat(tables, ignore_index=True)
    table["monthly"] = np.arange(len(table)) < len(tables[0])
    return table.sort_values(["station", "date"], kind="stable", ignore_index=True)
