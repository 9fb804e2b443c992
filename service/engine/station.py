"""One station: readings in, estimates out."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import NDArray

from service.engine import explain, snapshot
from service.engine.core import entry
from service.engine.core.state import N_FIELDS, Floats, Records
from service.engine.priors import add_extra, new_state
from service.engine.status import Status
from service.errors import PanfillError
from service.model.settings import Settings
from service.record.reading import MAX_EXTRAS, Readings


class ChannelLimitError(PanfillError):
    """A station was sent more extra channels than it can learn from."""


class Station:
    """A station's model and its memory of the last 64 days.

    The output is a pure function of the readings in the order they came: neither how they are
    batched nor a round trip through `to_bytes` changes it.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._extras: tuple[str, ...] = ()
        self._state = new_state(self.settings)

    def process(self, readings: Readings) -> Records:
        """Take in readings, and return the latest `ESTIMATE` row of each day that they changed."""
        return self._process(readings)[0]

    def process_with_weather(self, readings: Readings) -> tuple[Records, Records]:
        """As `process`, with the `WEATHER_USED` for each row."""
        rows, notes = self._process(readings)
        return rows, explain.weather_used(rows, notes, self._state.core[0]["site"])

    def status(self) -> Status:
        """How the station stands, its latest day included."""
        nothing = np.empty(0, np.int64), np.empty((0, 0))
        rows, _, core, tallies = entry.run(*nothing, True, *self._state)
        return explain.status(core[0], tallies, rows)

    def rules(self) -> list[str]:
        """The model as IF-THEN text, in the units of the weather."""
        return explain.rules(self._state, self._extras)

    def to_bytes(self) -> bytes:
        """A snapshot, with a format version and a checksum."""
        return snapshot.dump(self.settings, self._extras, self._state)

    @classmethod
    def from_bytes(cls, data: bytes, settings: Settings | None = None) -> Self:
        """Open a snapshot, which must have been made with `settings` if they are given."""
        station = cls.__new__(cls)
        station.settings, station._extras, station._state = snapshot.load(data, settings)
        return station

    def _process(self, readings: Readings) -> tuple[Records, Records]:
        days, values, extras = readings
        if extras == self._extras:
            return self._run(days, values)
        # A channel joins on the reading that first has it, however the readings are batched.
        columns = {name: values[:, N_FIELDS + i] for i, name in enumerate(extras)}
        arrivals = sorted(
            (int(present.argmax()), name)
            for name, column in columns.items()
            if name not in self._extras and (present := ~np.isnan(column)).any()
        )
        if len(self._extras) + len(arrivals) > MAX_EXTRAS:
            raise ChannelLimitError(
                f"{arrivals[MAX_EXTRAS - len(self._extras)][1]} is one channel too many: "
                f"a station can have {MAX_EXTRAS} x_ channels"
            )
        parts, start = [], 0
        for stop, name in [*arrivals, (len(days), "")]:
            if stop > start or not name:
                aligned = np.full((stop - start, N_FIELDS + len(self._extras)), np.nan)
                aligned[:, :N_FIELDS] = values[start:stop, :N_FIELDS]
                for i, known in enumerate(self._extras, N_FIELDS):
                    if known in columns:
                        aligned[:, i] = columns[known][start:stop]
                parts.append(self._run(days[start:stop], aligned))
            if name:
                self._state, self._extras = add_extra(self._state), (*self._extras, name)
            start = stop
        if len(parts) == 1:
            return parts[0]
        rows, notes = zip(*parts, strict=True)
        return np.concatenate(rows), np.concatenate(notes)

    def _run(self, days: NDArray[np.int64], values: Floats) -> tuple[Records, Records]:
        # Compiled code checks no bounds, and would be compiled again for any other kind of array.
        if values.shape != (len(days), N_FIELDS + len(self._extras)):
            raise ValueError(f"{len(days)} dates do not fit values of shape {values.shape}")
        days = np.require(days, np.int64, ["C", "W"])
        values = np.require(values, np.float64, ["C", "W"])
        return entry.run(days, values, False, *self._state)[:2]
