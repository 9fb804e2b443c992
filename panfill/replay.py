"""`panfill replay`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from panfill.connecting import Partitions, connects
from panfill.console import progress, say
from panfill.following import Following, follow, may_follow
from panfill.reading import read, reads_files
from service.files.options import ReadOptions
from service.model.settings import Settings
from service.stream.connection import PARTITIONS, Connection, StreamError

if TYPE_CHECKING:
    import pandas as pd

    from service.record.edits import Edit
    from service.stream.parallel import ParallelSender

_PLAIN_GAP_SHARE = 0.3  # of readings; with fewer after a gap, the others show what one day is


@connects
@reads_files
@may_follow
def replay(
    connection: Connection,
    reading: ReadOptions,
    following: Following | None,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="Records, or folders of them, as for fill."),
    ] = None,
    speed: Annotated[
        float | None,
        typer.Option(metavar="DAYS_PER_S", help="The pace. Default: as fast as it can."),
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND[=SIZE][,from=WHEN][@STATION]",
            help="Damage what is sent, such as leak=1.5,from=2015-01-01@Mildura. Repeatable.",
        ),
    ] = None,
    synthetic: Annotated[
        int | None,
        typer.Option(min=1, metavar="STATIONS", help="Send a synthetic network instead of files."),
    ] = None,
    partitions: Partitions = PARTITIONS,
) -> None:
    """Send records and --edits to the readings topic. To send them again changes nothing."""
    if following:
        if not files or len(files) > 1 or speed or fault or synthetic:
            raise typer.BadParameter("give one folder, to be sent as it is", param_hint="--follow")
        follow(files[0], reading, following, connection, partitions)
        return
    if (files and synthetic) or not (files or synthetic or reading.edits):
        raise typer.BadParameter("give FILE..., --edits FILE or --synthetic STATIONS")

    from service.stream.parallel import ParallelSender

    with closing(ParallelSender(connection, partitions)) as sender:
        table, edits = _gather(files, reading, synthetic, fault or [])
        _send(sender, table, edits, speed)

    from service.files.notes import counted

    sent = []
    if table is not None:
        stations = counted(table["station"].nunique(), "station")
        sent.append(f"{counted(len(table), 'reading')} of {stations}")
    if reading.edits:
        sent.append(counted(len(edits), "edit"))
    say(f"Sent {' and '.join(sent)} to {connection.topic('readings')}.")


def _gather(
    files: list[Path] | None, reading: ReadOptions, synthetic: int | None, fault: list[str]
) -> tuple[pd.DataFrame | None, list[Edit]]:
    """The readings, in the order in which they are to be sent, and the edits."""
    from simulators.faults import inject, parse_fault

    faults = [parse_fault(text) for text in fault]
    table = None
    if synthetic:
        from simulators.synthetic import network

        table = inject(network(synthetic), faults)
    elif files:
        given = read(files, reading)
        table, reading = inject(given.table, faults), given.options
    edits = []
    if reading.edits:
        from service.files.edits import read_edits

        stations = [] if table is None else list(table["station"].unique())
        edits = read_edits(reading.edits, options=reading, stations=stations)
    if files:
        _refuse_ambiguous(given.table, edits)
    return table, edits


def _send(
    sender: ParallelSender, table: pd.DataFrame | None, edits: list[Edit], speed: float | None
) -> None:
    from service.record.messages import encode_edit, encode_readings
    from simulators.replay import paced

    n_readings, parts = (0, ()) if table is None else (len(table), paced(table, speed))
    total = len(edits) + n_readings
    with progress("Sending", total) as advance:
        sender.flush()  # which waits for the connections
        try:
            sender.send(map(encode_edit, edits))  # first, so that no day is published without them
            advance(len(edits))
            for part in parts:
                sender.send(encode_readings(part))
                advance(len(part))
            sender.flush()
        except StreamError as error:
            raise StreamError(
                f"{error}. Gave up after sending {sender.sent:,} of {total:,} messages: run the "
                "same command again, since those that have arrived will change nothing"
            ) from None


def _refuse_ambiguous(table: pd.DataFrame, edits: list[Edit]) -> None:
    """Stop where `fill` would. Only stations that are seldom read two days running need a fill."""
    if "pan_mm" not in table:
        return
    is_read = table["pan_mm"].notna() & ~table.get("monthly", table["pan_mm"].isna())
    pans = table.loc[is_read, table.columns.intersection(["station", "date", "pan_days"])]
    after_gap = pans.groupby("station", observed=True)["date"].diff().dt.days > 1
    if "pan_days" in pans:
        after_gap &= pans["pan_days"].isna()
    shares = after_gap.groupby(pans["station"], observed=True).mean()
    if len(doubtful := shares.index[shares > _PLAIN_GAP_SHARE]):
        from panfill.filling import fill_stations, refuse_ambiguous
        from service.record.tables import records_of

        records = records_of(table[table["station"].isin(doubtful)], edits)
        refuse_ambiguous(fill_stations(records, Settings(), live=True, through=None))
