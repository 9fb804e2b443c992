"""Filling a network of stations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np

from service.model.forward import Model
from service.model.settings import Settings
from service.network.filled import Filled
from service.record.estimate import ESTIMATE, WEATHER_USED
from service.record.reading import day_of
from service.record.record import Record

Through = date | Mapping[str, date] | None


def fill_network(
    records: Mapping[str, Record],
    settings: Settings,
    *,
    live: bool = False,
    through: Through = None,
) -> Iterator[Filled]:
    """Each station's final or `live` series, in order of name. One without any days is left out."""
    for name in sorted(records):
        if records[name].stretches:
            yield _fill(name, records[name], settings, _last_day(through, name))


class Network:
    """Filled stations that are kept equal to `fill_network`'s as their records change."""

    def __init__(self, settings: Settings, live: bool = False) -> None:
        self.filled: dict[str, Filled] = {}
        self._settings, self._live = settings, live
        self._records: dict[str, Record] = {}
        self._through: Through = None

    def update(self, changed: Mapping[str, Record | None], through: Through = None) -> list[str]:
        """Take changed records, None for one removed. Returns the stations refilled or removed."""
        moved = {n for n in self._records if _last_day(through, n) != _last_day(self._through, n)}
        self._through = through
        for name, record in changed.items():
            if record is not None and record.stretches:
                self._records[name] = record
            else:
                self._records.pop(name, None)
                self.filled.pop(name, None)
        names = sorted(moved | changed.keys())
        records = {name: self._records[name] for name in names if name in self._records}
        for filled in fill_network(records, self._settings, live=self._live, through=through):
            self.filled[filled.name] = filled
        return names


def _last_day(through: Through, name: str) -> int | None:
    last = through.get(name) if isinstance(through, Mapping) else through
    return None if last is None else day_of(last)


def _fill(name: str, record: Record, settings: Settings, through: int | None) -> Filled:
    model = Model(settings, record.site, record.extras)
    outputs = [model.run(days) for days in record.days(through=through)]
    rows = np.concatenate([output.rows for output in outputs], dtype=ESTIMATE)
    weather = np.concatenate([output.weather for output in outputs], dtype=WEATHER_USED)
    return Filled(name, record.site, rows, weather, rows, tuple(model.rules()))
