"""The network as a live page knows it. One thread adds to it while others read views from it."""

from __future__ import annotations

import secrets
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal

from service.compare.messages import Score
from service.engine.history import History
from service.engine.snapshot import SnapshotError
from service.engine.station import Station
from service.errors import PanfillError
from service.web.predictions import Predictions
from service.web.series import Days
from service.web.summary import SILENT_DAYS, Summary, summarise
from service.web.views import network_view, station_view
from service.web.words import long_date

# A network further behind the calendar than this is a history, and calling all its stations
# silent would hide the few that fell silent before the rest.
LIVE_WITHIN = timedelta(days=30)


class UnknownStationError(PanfillError):
    """No estimate has come for a station of this name."""


@dataclass(frozen=True)
class Notice:
    """A line across the top of the page. A `busy` one says that more is on its way."""

    kind: Literal["info", "busy", "problem"]
    text: str


@dataclass
class _Record:
    history: History = field(default_factory=History)
    comparators: Predictions = field(default_factory=Predictions)
    snapshot: bytes | None = None


class Board:
    """Each station's latest estimates. It grows with station-days, never with messages.

    Attributes
    ----------
    notice
        What the source of the data has to say about itself.
    tour
        The demo's guide to the page.
    replay
        Whether dates are known to have nothing to do with the calendar.
    """

    def __init__(self, notice: Notice | None = None, *, replay: bool = False) -> None:
        self.notice = notice
        self.tour: Sequence[object] = ()
        self.replay = replay
        self._lock = threading.Lock()
        self._records: dict[str, _Record] = defaultdict(_Record)
        self._summaries: dict[str, Summary] = {}
        self._changed: set[str] = set()
        # From a random start, so that a page left open notices a restarted server.
        self._version = secrets.randbits(48)

    def add_estimates(self, name: str, rows: Days) -> None:
        with self._lock:
            self._records[name].history.add(rows)
            self._changed.add(name)
            self._version += 1

    def add_scores(self, name: str, scores: Sequence[Score]) -> None:
        with self._lock:
            self._records[name].comparators.add(scores)
            self._version += 1

    def set_snapshot(self, name: str, snapshot: bytes) -> None:
        with self._lock:
            self._records[name].snapshot = snapshot
            self._version += 1

    def status(self) -> dict[str, Any]:
        """What a page polls. Its views are out of date when `version` changes."""
        with self._lock:
            self._summarise()
            return {
                "version": f"{self._version} {self._today()}",
                "notice": self.notice or self._age_notice(),
                "tour": self.tour,
            }

    def network_view(self) -> bytes:
        with self._lock:
            self._summarise()
            return network_view(self._summaries, self._today())

    def station_view(self, name: str) -> bytes:
        days = self.days(name)
        with self._lock:
            record, summary, today = self._records[name], self._summaries[name], self._today()
            comparators = record.comparators.on(days["date"])
        rules = _rules(record.snapshot)
        return station_view(
            name, days, summary=summary, today=today, comparators=comparators, rules=rules
        )

    def days(self, name: str) -> Days:
        with self._lock:
            self._summarise()
            if name not in self._summaries:
                raise UnknownStationError(f"no station is called {name!r}")
            return self._records[name].history.days()

    def _summarise(self) -> None:
        while self._changed:
            name = self._changed.pop()
            if len(days := self._records[name].history.days()):
                self._summaries[name] = summarise(days)

    def _newest(self) -> date:
        return max((summary.last_day for summary in self._summaries.values()), default=date.today())

    def _today(self) -> date:
        """The date that silence is measured up to."""
        newest = self._newest()
        return newest if self.replay or date.today() - newest > LIVE_WITHIN else date.today()

    def _age_notice(self) -> Notice | None:
        newest = self._newest()
        if self.replay or (date.today() - newest).days <= SILENT_DAYS:
            return None
        text = f"The newest reading is from {long_date(newest)}."
        if self._today() == newest:
            return Notice("info", f"{text} Unless this is a replay, the feed has stopped.")
        return Notice("problem", f"{text} Check the feed and the workers.")


def _rules(snapshot: bytes | None) -> list[str]:
    try:
        return Station.from_bytes(snapshot).rules() if snapshot else []
    except SnapshotError as error:
        return [f"The rules cannot be shown: {error}"]
