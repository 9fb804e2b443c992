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
from service.files.containers import InputFile, read_sheets, sheet_of_frame
from service.files.contents import Contents, Understood, check_together, understand
from service.files.derive import with_daily_wind, with_humidity, with_pan_days
from service.files.folder import OPTION_FILES, record_files, visible_files
from service.files.mapping import MappingFile, known_names, load_mapping
from service.files.merge import merge, spellings
from service.files.names import identity
from service.files.notes import NoTableError, Notes, RecordError, UnknownLayoutError, first, some
from service.files.options import Layout, ReadOptions
from service.files.packing import unpack
from service.files.part import Part
from service.files.sites import Facts, join_facts, open_sites, read_sites, with_sites
from service.files.subdaily import daily_parts


@dataclass(frozen=True)
class Readings:
    """What was read.

    Attributes
    ----------
    table
        A readings table, sorted by station and date. A month's row comes before its first day's.
    notes, every_note
        What was assumed, ignored or unreadable: with notes of a kind gathered, and one by one.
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
    every_note: list[str]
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
) -> Readings:
    """Read and merge files, and the records under folders. `advance` counts the files read."""
    options, notes = (options or ReadOptions()).with_folders(paths), Notes()
    mapping, files = load_mapping(options), []
    listed = read_sites(open_sites(options.stations, notes), notes) if options.stations else None
    for path in paths:
        for record in _records_under(path, notes) if path.is_dir() else [path]:
            files.append(read_file(record, mapping))
            advance(1)
    return replace(combine(files, listed, options, None, notes), files=options.inputs(paths))


def _records_under(folder: Path, notes: Notes) -> list[Path]:
    records = record_files(folder)
    known = {*records, *(folder / name for name in OPTION_FILES.values())}
    if others := [path.relative_to(folder) for path in visible_files(folder) if path not in known]:
        notes.add(str(folder), f"passed over files that are not records: {some(others, 5)}")
    if not records:
        raise RecordError(f"there are no records under {folder}.")
    return records


def read_file(path: Path, mapping: MappingFile) -> Contents:
    """One file, for `combine`. A zip may also hold files of other things."""
    sheets, notes = [], Notes()
    unknown: list[RecordError] = []
    for member, data in unpack(path, notes):
        layout = mapping.layout_for(member)
        known = known_names(layout, mapping.formats)
        given = InputFile(member, layout, known, notes, data, measured=True)
        try:
            sheets += understand(read_sheets(given), layout, mapping.formats, member, notes)
        except UnknownLayoutError as error:
            unknown.insert(0, error)
        except NoTableError as error:
            unknown.append(error)
            notes.add(str(member), "ignored: it holds no table")
    if not sheets:
        raise unknown[0] if unknown else RecordError(f"{path} holds no records.")
    return Contents(sheets, notes)


def read_frame(
    frame: pd.DataFrame, stations: pd.DataFrame | None, options: ReadOptions
) -> Readings:
    """Read a DataFrame as a file with the same cells would be read."""
    if not isinstance(frame, pd.DataFrame) or not isinstance(stations, pd.DataFrame | None):
        raise RecordError("readings and stations must be DataFrames: see panfill.read_files")
    mapping, notes = load_mapping(options), Notes()
    layout = Layout(station_name="station").under(mapping.layout_for(Path()))
    sheets = [sheet_of_frame("the DataFrame", frame)]
    contents = Contents(understand(sheets, layout, mapping.formats, Path(), notes), notes)
    listed = None if stations is None else read_sites(sheet_of_frame("stations", stations), notes)
    return combine([contents], listed, options, None, Notes())


def combine(
    files: Sequence[Contents],
    listed: Facts | None,
    options: ReadOptions,
    only: Collection[str] | None,
    notes: Notes,
) -> Readings:
    """Merge and vet files, with the facts `listed` in a table of stations.

    `only` keeps some of `Contents.stations`, whose rows are then just as they are among the rest.
    If none of those has a row, the table is empty.
    """
    check_together([sheet for file in files for sheet in file.sheets])
    pa.default_memory_pool().release_unused()  # the cells' memory, before the table needs its own
    wanted = {station for file in files for station in file.stations}
    spans = [span for file in files for sheet in file.sheets for span in sheet.layout.spans]
    for name in dict.fromkeys([*options.skip, *(span.station for span in spans if span.station)]):
        if identity(name) not in wanted:
            notes.add(name, "named in an option, but no file has this station")
    wanted = (wanted if only is None else wanted & {*only}) - {*map(identity, options.skip)}
    files = [file for file in files if file.stations & wanted]
    for file in files:
        notes.extend(file.notes)
    sheets = [sheet for file in files for sheet in file.sheets]
    whole = [part.of_stations(wanted) for sheet in sheets for part in sheet.parts]
    spelling = spellings(whole, notes)
    logged = daily_parts([part for part in whole if part.sub_daily], spelling, notes)
    whole = [part for part in whole if not part.sub_daily]
    parts, days_logged = _within(whole, options), _within(logged, options)
    if not parts and not days_logged:
        if only is None:
            raise _nothing_left(whole, logged)
        empty = pd.DataFrame({"station": pd.Categorical([]), "date": np.empty(0, "M8[s]")})
        return Readings(empty, notes.lines(), notes.every_line(), sheets, {}, options)
    assumed, given = [s.assumed_facts for s in sheets], [s.given_facts for s in sheets]
    facts = join_facts([*assumed, *given, listed or {}])
    table = with_sites(_merged(parts, days_logged, spelling, notes), facts)
    vetting.refuse_mostly_gaps(table)
    vetting.vet(table, sheets, options.trust_units, notes)
    table = with_humidity(table, notes)
    vetting.note_sites(table, listed, notes)
    proper = {name: facts[identity(name)].get("name") for name in table.station.cat.categories}
    names = {station: str(name) for station, name in proper.items() if name and name != station}
    return Readings(table, notes.lines(), notes.every_line(), sheets, names, options)


def _within(parts: list[Part], options: ReadOptions) -> list[Part]:
    start, end = np.datetime64(options.start or date.min), np.datetime64(options.end or date.max)
    kept = [part.where((part.dates >= start) & (part.dates <= end)) for part in parts]
    return [part for part in kept if len(part.dates)]


def _nothing_left(daily: list[Part], logged: list[Part]) -> RecordError:
    if not (parts := daily + logged):
        return RecordError("there are no rows of any station to read.")
    origins = first(dict.fromkeys(part.origin for part in parts))
    dates = np.concatenate([part.dates for part in parts])
    if not len(dates):
        problem = "there are no rows below the header"
        if logged:
            problem = "the rows cover no whole day, nor 90 % of one, so none has a value"
        return RecordError(f"{origins}: {problem}.")
    return RecordError(
        f"{origins}: no rows are left by --from and --to. "
        f"The record runs from {dates.min()} to {dates.max()}."
    )


def _merged(
    parts: list[Part], logged: list[Part], spelling: dict[str, str], notes: Notes
) -> pd.DataFrame:
    """Months and days. A value that was given for a day prevails over one made of shorter rows."""
    months, days = ([part for part in parts if part.monthly == kind] for kind in (True, False))
    tables = [merge(each, spelling) for each in (days, logged) if each]
    if len(tables) == 2:
        by_day = pd.concat(tables).groupby(["station", "date"], observed=True)
        tables = [by_day.first().reset_index()]
    tables = [with_pan_days(with_daily_wind(table), notes) for table in tables]
    if months:
        tables = [
            merge(months, spelling).assign(monthly=True),
            *(t.assign(monthly=False) for t in tables),
        ]
        tables = [
            pd.concat(tables).sort_values(["station", "date"], kind="stable", ignore_index=True)
        ]
    table = tables[0]
    if np.bincount(table.station.cat.codes, minlength=len(table.station.cat.categories)).all():
        return table
    return table.assign(station=table.station.cat.remove_unused_categories())
