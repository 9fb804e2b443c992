"""Running the engine and a comparator in this process, and showing them on a board."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd

from service.engine.station import Station
from service.engine.status import Status
from service.model.settings import Settings
from service.record.estimate import ESTIMATE
from service.record.tables import records_of, split_stations
from service.web.board import Board, Notice
from service.web.tour import tour

STARTING = Notice(
    "busy",
    "Starting the engine. The first run compiles it, which can take a minute; later runs do not.",
)
REPLAYING = Notice("busy", "Replaying the record. The page follows as readings arrive.")
FINISHED = Notice("info", "The replay has finished. The page stays up until you press Ctrl-C.")


class Demo:
    """A network without a broker. ANFIS, being slow, runs only at the station that will leak."""

    def __init__(self, leaking: str, leak_start: date) -> None:
        self.board = Board(STARTING, replay=True)
        self.board.tour = tour(leaking, np.empty(0, ESTIMATE), leak_start, compared=False)
        self._leaking, self._leak_start = leaking, leak_start
        self._statuses: dict[str, Status] = {}

    def statuses(self) -> list[tuple[str, Status]]:
        return list(self._statuses.items())

    def play(self, batches: Iterable[pd.DataFrame]) -> None:
        """Process readings tables as they come."""
        # These take seconds to import, and by now the page is up.
        from service.compare.lineup import Lineup
        from service.compare.live import Comparison

        stations: dict[str, Station] = defaultdict(Station)
        comparison = Comparison(self._leaking, Lineup(("anfis",)), Settings())
        compared, seen = False, []
        for batch in batches:
            readings = dict(split_stations(batch))
            for name in readings:
                self.board.add_estimates(name, stations[name].process(readings[name]))
                self.board.set_snapshot(name, stations[name].to_bytes())
                self._statuses[name] = stations[name].status()
            self.board.notice = REPLAYING
            if self._leaking in readings:
                seen.append(batch[batch["station"] == self._leaking])
                scores = comparison.update(records_of(pd.concat(seen))[self._leaking])
                self.board.add_scores(self._leaking, scores)
                compared |= any("anfis" in score.estimates_mm for score in scores)
                days = self.board.days(self._leaking)
                self.board.tour = tour(self._leaking, days, self._leak_start, compared=compared)
        self.board.notice = FINISHED
