"""What a station's comparators estimated."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from service.compare.messages import DENFIS, Score
from service.model.arrays import Floats
from service.web.series import Dates


class Predictions:
    """Each model's latest estimate for each day, at four bytes a day however often it is sent."""

    def __init__(self) -> None:
        self._first_day = 0
        self._models: list[str] = []
        self._estimates_mm: NDArray[np.float32] = np.empty((0, 0), np.float32)  # model by day

    def add(self, scores: Sequence[Score]) -> None:
        """Comparator workers with different lineups add to the same days.

        A score without a reading withdraws the day: of the models that it names, or else of all.
        """
        named = {model for score in scores for model in score.estimates_mm}
        for model in named.union(self._models) - {DENFIS}:
            own = {
                score.day: None if score.observed_mm is None else score.estimates_mm.get(model)
                for score in scores
                if model in score.estimates_mm or not score.estimates_mm
            }
            if own:
                self.set(model, np.array(list(own)), np.array(list(own.values()), float))

    def set(self, model: str, days: NDArray[np.int64], estimates_mm: Floats) -> None:
        if model not in self._models:
            self._models.append(model)
        columns = self._columns(days)
        self._estimates_mm[self._models.index(model), columns] = estimates_mm

    def on(self, dates: Dates) -> dict[str, Floats]:
        """Each model's estimate for each date; NaN where there is none."""
        columns = self._columns(dates.astype(np.int64))
        return dict(zip(self._models, self._estimates_mm[:, columns].astype(float), strict=True))

    def _columns(self, days: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where these days are kept, making room for new days and models."""
        models, length = self._estimates_mm.shape
        if not length:
            self._first_day = days.min()
        before = max(0, self._first_day - days.min())
        after = max(0, days.max() + 1 - self._first_day - length)
        room = (0, len(self._models) - models), (before, after)
        self._estimates_mm = np.pad(self._estimates_mm, room, constant_values=np.nan)
        self._first_day -= before
        return days - self._first_day
