"""The job of `panfill serve`."""

from __future__ import annotations

from collections.abc import Mapping

import numba
import numpy as np

from service.model.settings import Settings
from service.record.estimate_messages import encode_estimates
from service.record.reading import date_of
from service.record.record import Record
from service.station.station import Station
from service.station.status import Status
from service.stream.connection import Connection
from service.stream.job import Changes, Job


class Filler:
    """A station's live series. It keeps no cache, since a record is quick to run again."""

    def __init__(self, name: str, settings: Settings) -> None:
        self._name, self._station = name, Station(settings)

    def update(self, record: Record, through: int | None) -> Changes:
        rows, removed_days = self._station.update(record, through)
        days = rows["date"].astype(np.int64).tolist()
        return Changes(days, encode_estimates(self._name, rows), removed_days.tolist())

    def cache(self) -> Mapping[str, bytes]:
        return {}

    def status(self) -> Status:
        return self._station.status()


def filling(connection: Connection, settings: Settings) -> Job:
    return Job(
        group=connection.prefix,
        output_topic=connection.topic("estimates"),
        rejected_topic=connection.topic("rejected"),
        settings=settings,
        start=lambda name, _: Filler(name, settings),
        key=lambda name, day: f"{name}/{date_of(day)}".encode(),
        threads=numba.config.NUMBA_NUM_THREADS,  # the cores that this process may use
    )
