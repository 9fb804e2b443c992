"""The network as the pages know it. One thread adds to it while others read views from it."""

from __future__ import annotations

import secrets
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np
import pandas as pd

from service.compare.messages import DENFIS, Score
from service.errors import PanfillError
from service.files.provenance import Provenance
from service.network.filled import Filled
from service.network.sums import period_sums
from service.record.edits import Edit
from service.web import views
from service.web.predictions import Predictions
from service.web.summary import UNHEARD_DAYS
from service.web.views import StationPage
from service.web.words import long_date

# A network further behind the calendar than this is a history, and calling all its stations
# silent would hide the few that fell silent before the rest.
LIVE_WITHIN = timedelta(days=30)


class UnknownStationError(PanfillError):
    """No station of this name has been filled."""


@dataclass(frozen=True)
class Notice:
    """A line across the top of the page. A `busy` one says that more is on its way."""

    kind: Literal["info", "busy", "problem"]
    text: str


class Board:
    """Each station's filled record, for the live page and for a report.

    Attributes
    ----------
    tour
        The demo's guide to the page.
    replay
        Whether dates are known to have nothing to do with the calendar.
    """

    def __init__(
        self,
        *,
        water_year_start: int = 10,
        pan_coefficient: float | Sequence[float] | None = None,
        replay: bool = False,
    ) -> None:
        self.tour: Sequence[object] = ()
        self.replay = replay
        self._water_year_start, self._pan_coefficient = water_year_start, pan_coefficient
        self._lock = threading.RLock()
        self._pages: dict[str, StationPage] = {}
        self._comparators: dict[str, Predictions] = defaultdict(Predictions)
        self._notices: dict[object, Notice] = {}
        self._provenance = Provenance()
        self._validation: pd.DataFrame | None = None
        # From a random start, so that a page left open notices a restarted server.
        self._version = self._provenance_version = secrets.randbits(48)
        self._station_versions: dict[str, int] = {}

    def put(self, filled: Filled, edits: Iterable[Edit] = ()) -> None:
        """Show a station as it has now been filled, with its edits from the oldest."""
        if not len(filled.rows):
            self.remove(filled.name)
            return
        page = StationPage.of(filled, edits)
        with self._lock:
            self._pages[filled.name] = page
            self._touch(filled.name)

    def remove(self, name: str) -> None:
        with self._lock:
            self._pages.pop(name, None)
            self._touch(name)

    def clear(self) -> None:
        """Forget every station, score and notice."""
        with self._lock:
            for name in list(self._pages):
                self.remove(name)
            self._comparators.clear()
            self._notices.clear()

    def add_scores(self, name: str, scores: Sequence[Score]) -> None:
        with self._lock:
            self._comparators[name].add(scores)
            self._touch(name)

    def set_comparisons(self, table: pd.DataFrame) -> None:
        """Replace some stations' comparators by a table of station, date, model and estimate_mm."""
        for name, own in table[table["model"] != DENFIS].groupby("station", observed=True):
            predictions = Predictions()
            for model, rows in own.groupby("model", observed=True):
                days = rows["date"].to_numpy().astype("M8[D]").astype(np.int64)
                predictions.set(str(model), days, rows["estimate_mm"].to_numpy(float))
            with self._lock:
                self._comparators[str(name)] = predictions
                self._touch(str(name))

    def describe(self, provenance: Provenance, validation: pd.DataFrame | None = None) -> None:
        """Say how the record was made, and how well its hidden readings were refilled."""
        with self._lock:
            for name in self._pages:
                renamed = provenance.names.get(name) != self._provenance.names.get(name)
                if renamed or validation is not self._validation:
                    self._touch(name)
            self._provenance, self._validation = provenance, validation
            self._provenance_version = self._version = self._version + 1

    def notify(self, subject: object, notice: Notice | None) -> None:
        """Replace what the page says on a subject, such as a file."""
        with self._lock:
            if notice:
                self._notices[subject] = notice
            else:
                self._notices.pop(subject, None)

    def notices(self) -> list[Notice]:
        with self._lock:
            return list(self._notices.values())

    def pages(self) -> list[StationPage]:
        """Every station, by name."""
        with self._lock:
            return [self._pages[name] for name in sorted(self._pages)]

    def page(self, name: str) -> StationPage:
        if page := self._pages.get(name):
            return page
        raise UnknownStationError(f"no station is called {name!r}.")

    def filled(self, name: str) -> Filled:
        return self.page(name).filled

    def sums(self, filled: Filled) -> pd.DataFrame:
        return period_sums(filled, self._water_year_start, self._pan_coefficient)

    def today(self) -> date:
        """The date that silence is measured up to."""
        newest = self._newest()
        return newest if self.replay or date.today() - newest > LIVE_WITHIN else date.today()

    def version(self, station: str | None = None) -> str:
        """It changes whenever a station's view does, or without a station any view."""
        with self._lock:
            own = self._version if station is None else self._station_versions.get(station)
            return f"{own} {self.today()}"

    def status(self, station: str | None = None) -> dict[str, Any]:
        """What a page polls."""
        return {
            "version": f"{self.version(station)} {self._provenance_version}",
            "notices": self.notices() or self._age_notices(),
            "tour": self.tour,
        }

    def network_view(self) -> bytes:
        return views.network_view(self.pages(), self.today(), self._provenance.names)

    def queue_view(self) -> bytes:
        return views.queue_view(self.pages(), self.today())

    def provenance_view(self) -> bytes:
        pages = self.pages()
        edits = (edit for page in pages for edit in page.edits)
        return self._provenance.to_json((page.filled for page in pages), edits)

    def station_view(self, name: str, *, abridged: bool = False) -> bytes:
        with self._lock:
            page, validation = self.page(name), self._validation
            comparators = self._comparators.get(name, Predictions()).on(page.filled.rows["date"])
        return views.station_view(
            page,
            self.today(),
            proper_name=self._provenance.names.get(name),
            sums=self.sums(page.filled),
            comparators=comparators,
            validation=None if validation is None else validation[validation["station"] == name],
            abridged=abridged,
        )

    def _touch(self, name: str) -> None:
        self._station_versions[name] = self._version = self._version + 1

    def _newest(self) -> date:
        with self._lock:
            days = (page.summary.last_heard_day for page in self._pages.values())
            return max(days, default=date.today())

    def _age_notices(self) -> list[Notice]:
        newest = self._newest()
        if self.replay or (date.today() - newest).days <= UNHEARD_DAYS:
            return []
        text = f"The newest reading is from {long_date(newest)}."
        if self.today() == newest:
            return [Notice("info", f"{text} Unless this is an archive, readings have stopped.")]
        return [Notice("problem", f"{text} Check that readings still arrive.")]
