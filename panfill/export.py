"""`panfill export`."""

from __future__ import annotations

from collections import defaultdict

from panfill.connecting import connects
from panfill.console import progress
from panfill.outputs import WATER_YEAR_START, Output, Sums, WaterYearStart, write_outputs
from service.files.atomic import check_outputs
from service.stream.connection import Connection, StreamError


@connects
def export(
    connection: Connection,
    output: Output,
    sums: Sums = None,
    water_year_start: WaterYearStart = WATER_YEAR_START,
) -> None:
    """Write the latest estimate of each station and day, exactly as fill would."""
    check_outputs([output, sums], [])

    from service.engine.history import History
    from service.record.tables import join_estimates
    from service.stream.follow import read_estimates

    histories: dict[str, History] = defaultdict(History)
    with progress("Reading estimates") as advance:
        for batch in read_estimates(connection):
            for station, rows in batch.items():
                histories[station].add(rows)
                advance(len(rows))
    if not histories:
        raise StreamError(f"{connection.topic('estimates')} is empty: replay and serve first")
    days = {station: histories[station].days() for station in sorted(histories)}
    write_outputs(join_estimates(days), output, sums, water_year_start)
