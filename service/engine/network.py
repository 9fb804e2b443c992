"""Many stations at once, each on its own."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numba
import pandas as pd

from service.engine.history import History
from service.engine.span import Rows
from service.engine.station import ChannelLimitError, Station
from service.model.settings import Settings
from service.record.reading import Readings
from service.record.tables import split_stations

Filled = tuple[str, Station, Rows]


def fill_network(readings: pd.DataFrame, settings: Settings | None = None) -> Iterator[Filled]:
    """Fill every station of a readings table, on all cores, and yield them in order of name."""
    workers = numba.config.NUMBA_NUM_THREADS  # the cores that this process may use
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[Filled]] = deque()
        for name, record in split_stations(readings):
            running.append(pool.submit(_fill, name, record, settings))
            if len(running) > 2 * workers:  # so that only a few stations' arrays exist at once
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _fill(name: str, readings: Readings, settings: Settings | None) -> Filled:
    station, history = Station(settings), History()
    try:
        history.add(station.process(readings))
    except ChannelLimitError as error:
        raise ChannelLimitError(f"station {name}: {error}") from None
    return name, station, history.days()
