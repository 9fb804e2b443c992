"""`panfill inspect`: what the readers make of some files."""

from __future__ import annotations

from dataclasses import replace

from panfill.console import announce_compiling, note, progress, say, show_table
from panfill.reading import Files, reads_files
from service.files.options import ReadOptions


@reads_files
def inspect(files: Files, reading: ReadOptions) -> None:
    """Show how files are understood: columns, units, stations, gaps and likely totals.

    For a table whose columns are not known, print a mapping file to complete.
    """
    from service.files import describe
    from service.files.notes import UnknownLayoutError
    from service.files.read import read_records

    try:
        with progress("Reading"):
            # What would stop `fill` is shown beside the rest.
            records = read_records(files, replace(reading, trust_units=True))
    except UnknownLayoutError as error:
        note(f"{error.problem} Save and complete this mapping, then pass it with --mapping.")
        say(error.template)
        return

    for title, rows in describe.layouts(records.sheets):
        say(title)
        show_table(describe.COLUMN_HEADER, rows)
        say("")
    if records.monthly:
        show_table(describe.MONTHS_HEADER, describe.month_rows(records.table))
    else:
        from service.model.settings import Settings
        from service.network.fill import fill_network
        from service.record.tables import records_of

        announce_compiling()
        with progress("Looking for totals"):
            filled = fill_network(records_of(records.table), Settings(), live=True)
            stations = [describe.station_row(each.name, each.rows) for each in filled]
        show_table(describe.STATION_HEADER, stations)
    for text in records.every_note:
        say(f"Note: {text}")
