"""Keeping a board in step with the records on the state topic."""

from __future__ import annotations

import time
from collections.abc import Callable

from service.files.notes import counted
from service.files.provenance import Provenance, option_texts
from service.model.settings import Settings
from service.record.record import Record
from service.stream.follow import Update
from service.web.board import Board, Notice
from service.web.filler import Filler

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
            self._use(update.settings, self._filler.records | self._unfilled)
        self._unfilled |= update.records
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
        self._board.clear()
        self._use(Settings(), {})

    def _use(self, settings: Settings, records: dict[str, Record]) -> None:
        self._settings, self._unfilled = settings, records
        self._filler = Filler(self._board, settings)
        self._board.describe(Provenance(options=option_texts(settings)))

    def _fill(self) -> None:
        changed, self._unfilled = self._unfilled, {}
        for name in self._filler.update(changed):
            failure = self._filler.failures.get(name)
            self._board.notify(("station", name), Notice("problem", failure) if failure else None)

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
