"""`panfill inspect`: what the readers make of some files."""

from __future__ import annotations

from dataclasses import replace

from panfill.console import note, progress, say, show_table
from panfill.reading import Files, reads_files
from service.files.options import ReadOptions


@reads_files
def inspect(files: Files, reading: ReadOptions) -> None:
    """Show how files are understood: columns, units, stations, gaps and likely totals.

    For a table whose columns are not known, print a mapping file to complete.
    """
    from service.files import describe
    from service.files.notes import UnknownLayoutError, some
    from service.files.read import read_records

    try:
        with progress("Reading"):
            # What would stop `fill` is shown beside the rest.
            given = read_records(files, replace(reading, trust_units=True))
    except UnknownLayoutError as error:
        note(f"{error.problem} Save and complete this mapping, then pass it with --mapping.")
        say(error.template)
        return

    for title, rows in describe.layouts(given.sheets):
        say(title)
        show_table(describe.COLUMN_HEADER, rows)
        say("")
    if "monthly" in given.table:
        show_table(describe.MONTHS_HEADER, describe.month_rows(given.table))
    if not given.monthly:
        from panfill.filling import edited_records, fill_stations
        from service.model.settings import Settings

        stations = fill_stations(edited_records(given), Settings(), live=True, through=None)
        counts = [describe.station_row(station.name, station.rows) for station in stations]
        show_table(describe.STATION_HEADER, counts)
        if ambiguous := [station.name for station in stations if station.ambiguous]:
            say(f"Note: {some(ambiguous)}: cannot tell totals from single days; see --pan-days")
    for text in given.every_note:
        say(f"Note: {text}")
