"""Keeping a board in step with the records on the state topic."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping
from datetime import date

from service.files.notes import counted
from service.files.provenance import Provenance, option_texts
from service.model.settings import Settings
from service.network.fill import Network
from service.record.reading import date_of, day_of
from service.record.record import Record
from service.station.silence import silent_through
from service.stream.follow import Update
from service.web.board import Board, Notice

log = logging.getLogger(__name__)

CONNECTING = Notice("busy", "Connecting to the broker…")
CATCHING_UP = Notice("busy", "Reading the records and filling them…")
BROKER_LOST = Notice(
    "problem", "The broker cannot be reached, so this page may be out of date. Trying again."
)
STALLED_S = 15  # a running worker commits many times in this, even across a rebalance


class Feed:
    """Fills the final series of the records that updates bring, and puts it on a board."""

    def __init__(self, board: Board, clock_s: Callable[[], float] = time.monotonic) -> None:
        self._board, self._clock_s = board, clock_s
        self._moved_s, self._waiting = clock_s(), 0
        self._forget()
        self._tell(CONNECTING)

    def unready(self) -> str | None:
        """Why the board is not up to date with the topics, if it is not."""
        return trouble.text if (trouble := self._trouble) else None

    def take(self, update: Update) -> None:
        if update.reset:
            self._forget()
        if update.settings and update.settings != self._settings:
            self._use(update.settings)
        self._records |= update.records
        self._unfilled |= update.records.keys()
        for name, scores in update.scores.items():
            self._board.add_scores(name, scores)
        self._tell_of_waiting(update)
        if not update.connected:
            self._tell(BROKER_LOST)
        elif update.problem:
            self._tell(Notice("problem", update.problem))
        elif not update.caught_up:
            self._tell(CATCHING_UP)
        else:
            self._fill()
            self._tell(None)

    def _forget(self) -> None:
        self._records: dict[str, Record] = {}
        self._board.clear()
        self._use(Settings())

    def _use(self, settings: Settings) -> None:
        self._settings, self._network = settings, Network(settings)
        self._unfilled = set(self._records)
        self._filled_on: date | None = None
        self._board.describe(Provenance(options=option_texts(settings)))

    def _fill(self) -> None:
        today = date.today()
        if not self._unfilled and self._filled_on == today:
            return
        last_days = {
            name: silent_through(record.last_day, day_of(today))
            for name, record in self._records.items()
        }
        through = {name: date_of(day) for name, day in last_days.items() if day is not None}
        changed = {name: self._records[name] for name in self._unfilled}
        self._unfilled, self._filled_on = set(), today
        try:
            self._show(changed, through)
        except Exception:  # one at a time, to find the station at fault and show the rest
            self._show(dict.fromkeys(changed), through)
            for name, record in changed.items():
                try:
                    self._show({name: record}, through)
                except Exception as error:
                    log.exception("%r cannot be filled", name)
                    self._show({name: None}, through)
                    failure = Notice("problem", f"{name} cannot be filled: {error!r}")
                    self._board.notify(("station", name), failure)

    def _show(self, changed: Mapping[str, Record | None], through: Mapping[str, date]) -> None:
        for name, record in changed.items():
            self._board.notify(("station", name), None)
            if record is None or not record.stretches:
                self._board.remove(name)
        for filled in self._network.refill(changed, through):
            self._board.put(filled, self._records[filled.name].edits)

    def _tell(self, trouble: Notice | None) -> None:
        self._trouble = trouble
        self._board.notify("topics", trouble)

    def _tell_of_waiting(self, update: Update) -> None:
        if update.records or not self._waiting or update.waiting < self._waiting:
            self._moved_s = self._clock_s()
        self._waiting, notice = update.waiting, None
        if update.waiting:
            text = f"{counted(update.waiting, 'reading')} waiting, and not yet on this page."
            notice = Notice("busy", text)
            if self._clock_s() - self._moved_s > STALLED_S:
                notice = Notice("problem", f"{text} No worker is taking any: check panfill serve.")
        self._board.notify("waiting", notice)
