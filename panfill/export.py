"""`panfill export`."""

from __future__ import annotations

from collections import defaultdict

from panfill.connecting import connects
from panfill.console import progress
from panfill.outputs import Outputs, write_outputs, writes_outputs
from service.files.atomic import check_outputs
from service.stream.connection import Connection, StreamError


@connects
@writes_outputs
def export(connection: Connection, outputs: Outputs) -> None:
    """Write the latest estimate of each station and day, exactly as fill would."""
    check_outputs(outputs.paths, [])

    from service.engine.history import History
    from service.network.filled import Filled
    from service.record.days import Site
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
    write_outputs(outputs, [Filled(name, Site(), rows, rows[:0]) for name, rows in days.items()])
