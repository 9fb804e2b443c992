"""Slow work that must not hold up the page."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Collection

from service.errors import PanfillError

log = logging.getLogger(__name__)

RETRY_S = 5.0
_RETRYING_SHARE = 0.1  # of a core


class Background:
    """A thread that does `work` for the stations that have changed since it last did.

    What fails is tried again, and `problem` says why in the meantime.
    """

    def __init__(self, subject: str, work: Callable[[set[str]], None]) -> None:
        self.subject, self._work = subject, work
        self.problem: str | None = None
        self._due: set[str] | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._run, name=subject, daemon=True).start()

    def request(self, stations: Collection[str]) -> None:
        with self._changed:
            self._due = {*(self._due or ()), *stations}
            self._changed.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._due is not None)
                stations, self._due = self._due or set(), None
            started_s = time.thread_time()
            try:
                self._work(stations)
            except Exception as error:
                expected = isinstance(error, PanfillError)
                problem = str(error) if expected else f"{self.subject} failed: {error!r}"
                if problem != self.problem:
                    log.error("%s", problem, exc_info=not expected)
                self.problem = problem
                self.request(stations)
                time.sleep(max(RETRY_S, (time.thread_time() - started_s) / _RETRYING_SHARE))
            else:
                if self.problem:
                    log.info("%s is up to date again", self.subject)
                self.problem = None
