"""The comparators of `panfill watch --compare`."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping

from prometheus_client import Metric
from prometheus_client.registry import Collector

from service.compare.lineup import Lineup
from service.compare.live import Comparison
from service.compare.metrics import Standing, comparator_metrics
from service.model.settings import Settings
from service.record.record import Record
from service.web.board import Board


class Comparisons(Collector):
    """Scores a lineup at every station, or `only` at some, for the page and for Prometheus."""

    def __init__(
        self, board: Board, lineup: Lineup, settings: Settings, only: Container[str] | None = None
    ) -> None:
        self.standings: dict[str, tuple[Standing, ...]] = {}
        self._board, self._lineup, self._settings, self._only = board, lineup, settings, only
        self._stations: dict[str, Comparison] = {}

    def update(self, records: Mapping[str, Record], changed: set[str]) -> None:
        for name in sorted(changed):
            if (record := records.get(name)) is None:
                self._stations.pop(name, None)
                self.standings.pop(name, None)
            elif self._only is None or name in self._only:
                if name not in self._stations:
                    self._stations[name] = Comparison(name, self._lineup, self._settings)
                comparison = self._stations[name]
                # All of them, since the board forgets a station that was gone for a moment.
                scores = comparison.update(record) + comparison.scored.scores()
                self._board.add_scores(name, scores)
                self.standings[name] = comparison.status()

    def collect(self) -> Iterator[Metric]:
        return comparator_metrics(self.standings.copy().items())
