"""Filling records onto a board as they change, for `watch` and `dashboard` alike."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from datetime import date

from service.model.settings import Settings
from service.network.fill import FillError, Network
from service.record.reading import date_of, day_of
from service.record.record import Record
from service.station.silence import silent_through
from service.station.status import Status, status_of
from service.web.board import Board

log = logging.getLogger(__name__)


class Filler:
    """Keeps a board equal to the final series of some records, with silent stations filled.

    Attributes
    ----------
    statuses
        Of the live series of each station on the board.
    failures
        For each station that cannot be filled, why. It is left out until its record changes.
    """

    def __init__(self, board: Board, settings: Settings) -> None:
        self.records: dict[str, Record] = {}
        self.statuses: dict[str, Status] = {}
        self.failures: dict[str, str] = {}
        self._board, self._network = board, Network(settings)
        self._silent_through: dict[str, int] = {}

    def update(
        self, changed: Mapping[str, Record | None], advance: Callable[[int], None] = lambda _: None
    ) -> list[str]:
        """Take changed records, None for one removed. Returns the stations refilled or removed."""
        for name, record in changed.items():
            self.failures.pop(name, None)
            if record:
                self.records[name] = record
            else:
                self.records.pop(name, None)
            if not record or not record.stretches:
                self._remove(name)
        today, earlier = day_of(date.today()), self._silent_through
        self._silent_through = {
            name: day
            for name, record in self.records.items()
            if (day := silent_through(record.last_day, today, earlier.get(name))) is not None
        }
        if not changed and self._silent_through == earlier:
            return []
        through = {name: date_of(day) for name, day in self._silent_through.items()}
        names = set(changed)
        while True:
            try:
                for filled in self._network.refill(changed, through):
                    assert filled.live is not None
                    self.statuses[filled.name] = status_of(filled.live)
                    self._board.put(filled, self.records[filled.name].edits)
                    names.add(filled.name)
                    advance(1)
                return sorted(names)
            except FillError as error:  # the network still owes the others, and goes on with them
                log.exception("%s", error)
                self.failures[error.station] = str(error)
                self._remove(error.station)
                names.add(error.station)
                changed = {error.station: None}

    def _remove(self, name: str) -> None:
        self.statuses.pop(name, None)
        self._board.remove(name)
