"""`panfill export`."""

from __future__ import annotations

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from panfill.connecting import connects
from panfill.console import note, progress, say
from panfill.options import Live, Through
from panfill.outputs import Outputs, table_option, write_outputs, writes_outputs
from service.files.atomic import check_outputs
from service.stream.connection import Connection, StreamError

if TYPE_CHECKING:
    from service.network.filled import Filled
    from service.record.record import Record
    from service.stream.stored import Stored


def _day(text: str, name: str) -> Any:
    return typer.Option(name, help=text, metavar="YYYY-MM-DD", formats=["%Y-%m-%d"])


@connects
@writes_outputs
def export(
    connection: Connection,
    outputs: Outputs,
    readings: Annotated[
        Path | None, table_option("The merged readings, as fill reads them.")
    ] = None,
    edits: Annotated[Path | None, table_option("Every edit, withdrawn ones included.")] = None,
    live: Live = False,
    through: Through = None,
    station: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Write only this one. Repeatable.")
    ] = None,
    start: Annotated[datetime | None, _day("First day to write.", "--from")] = None,
    end: Annotated[datetime | None, _day("Last day to write.", "--to")] = None,
) -> None:
    """Fill the records that the workers keep, exactly as fill would.

    --station, --from and --to apply after filling, so they change no value.
    """
    outputs.require(readings, edits)
    check_outputs([*outputs.paths, readings, edits], [])
    first, last = start.date() if start else date.min, end.date() if end else date.max
    if first > last:
        raise typer.BadParameter("it is before --from.", param_hint="--to")

    from service.files.notes import counted
    from service.files.provenance import Provenance, option_texts
    from service.files.results import write_readings
    from service.record.tables import all_edits

    stored = _read(connection)
    chosen = _chosen(stored, station)
    if outputs.paths or outputs.database:
        filled = _filled(connection, stored, chosen, outputs, live, through)
        outputs = replace(outputs, span=(first, last) if start or end else None)
        if not outputs.in_span(filled):
            raise StreamError("there are no days to write: check --station, --from and --to")
        options = option_texts(
            stored.settings,
            prefix=connection.prefix,
            live=live,
            through=through,
            station=station,
            start=start and first,
            end=end and last,
            **outputs.options,
        )
        write_outputs(outputs, filled, Provenance(options=options), all_edits(chosen))
    if readings:
        write_readings(chosen, readings, first, last)
        say(f"Wrote the readings to {readings}.")
    if edits:
        from service.files.edits import write_edits

        trail = [edit for edit in all_edits(chosen) if edit.first <= last and edit.last >= first]
        write_edits(trail, edits)
        say(f"Wrote {counted(len(trail), 'edit')} to {edits}.")


def _read(connection: Connection) -> Stored:
    from service.stream.stored import read_stored

    with progress("Reading the records"):
        stored = read_stored(connection)
    if not stored.records:
        raise StreamError(f"{connection.topic('state')} is empty: replay and serve first")
    if stored.waiting:
        note(f"Note: about {stored.waiting:,} messages are waiting for a worker, and are left out.")
    return stored


def _chosen(stored: Stored, names: list[str] | None) -> dict[str, Record]:
    from service.files.notes import some

    if unknown := sorted(set(names or ()) - stored.records.keys()):
        raise StreamError(f"there is no station {some(unknown)}, only {some(stored.records, 5)}")
    return {name: record for name, record in stored.records.items() if not names or name in names}


def _filled(
    connection: Connection,
    stored: Stored,
    chosen: dict[str, Record],
    outputs: Outputs,
    live: bool,
    through: date | None,
) -> list[Filled]:
    needs_model = through or outputs.sums or outputs.spells or outputs.database
    if live and not needs_model:
        return _published(connection, stored, chosen)

    from panfill.filling import fill_stations

    # In the final series, any station may be a chosen one's neighbour.
    filled = fill_stations(chosen if live else stored.records, stored.settings, live, through)
    return [each for each in filled if each.name in chosen]


def _published(connection: Connection, stored: Stored, chosen: dict[str, Record]) -> list[Filled]:
    """The live series as it stands on the estimates topic, without its silent days."""
    import numpy as np

    from service.files.notes import some
    from service.network.filled import Filled
    from service.record.estimate import WEATHER_USED, Flag
    from service.stream.stored import read_live

    if behind := [name for name in stored.dirty if name in chosen]:
        note(f"Note: the workers have yet to publish the latest changes to {some(behind)}.")
    with progress("Reading the estimates") as advance:
        published = read_live(connection, chosen, advance)
    no_weather = np.empty(0, WEATHER_USED)
    return [
        Filled(name, chosen[name].site, rows[rows["flags"] & Flag.SILENT == 0], no_weather)
        for name, rows in sorted(published.items())
    ]
