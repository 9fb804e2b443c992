"""One model following one station's readings, whatever it does wrong."""

from __future__ import annotations

import math
import zlib
from typing import Any, Protocol

import numpy as np
from river.base import Regressor

from evolving.batch.base import Floats
from evolving.retraining import Retrained
from service.compare.baselines import Formula
from service.compare.registry import Comparator, is_online, usable_mm


class Sequential(Protocol):
    """A model that takes rows in order, many at a time, and counts its failures to learn."""

    n_failures: int
    last_failure: str

    def learn_rows(self, x: Floats, y: Floats) -> None: ...

    def predict_rows(self, x: Floats) -> Floats: ...

    def predict_learn_many(self, x: Floats, y: Floats) -> Floats: ...


class Rival:
    """Estimates each reading from those before it, and takes up again wherever they change."""

    def __init__(
        self, model: Comparator, station: str, refit_every: int, refit_window: int
    ) -> None:
        self._model = model
        offset = zlib.crc32(station.encode())  # so that stations do not all refit on one day
        self._schedule = refit_every, refit_window, offset
        self.learner, self._learned = self._untrained(), 0

    def estimates_mm(self, x: Floats, y: Floats, start: int = 0) -> Floats:
        """The estimates from row `start` on, with NaN where the model failed or had no fit.

        The rows before `start` must be as they were in earlier calls.
        """
        if start < self._learned:
            self.learner, self._learned = self._untrained(), 0
        if start == len(y):
            return np.empty(0)
        learner, known = self.learner, slice(self._learned, start)
        # The newest row waits to be learned, since more of its weather often follows.
        self._learned = len(y) - 1
        with np.errstate(all="ignore"):  # a model that overflows is counted as diverged
            learner.learn_rows(x[known], y[known])
            older = learner.predict_learn_many(x[start:-1], y[start:-1])
            return usable_mm(np.concatenate([older, learner.predict_rows(x[-1:])]))

    def _untrained(self) -> Sequential:
        learner = self._model.make()
        if isinstance(learner, Formula):
            return learner
        if is_online(learner):
            return OneByOne(learner)
        return Retrained(learner, *self._schedule, guess=False)


class OneByOne:
    """A River regressor, whose errors are counted and not raised."""

    def __init__(self, regressor: Regressor) -> None:
        self._regressor = regressor
        self.n_failures, self.last_failure = 0, ""

    def learn_rows(self, x: Floats, y: Floats) -> None:
        for row, target in zip(x.tolist(), y.tolist(), strict=True):
            self._learn(dict(enumerate(row)), target)

    def predict_rows(self, x: Floats) -> Floats:
        return np.array([self._predict(dict(enumerate(row))) for row in x.tolist()], float)

    def predict_learn_many(self, x: Floats, y: Floats) -> Floats:
        estimates = []
        for row, target in zip(x.tolist(), y.tolist(), strict=True):
            estimates.append(self._predict(features := dict(enumerate(row))))
            self._learn(features, target)
        return np.array(estimates, float)

    def _learn(self, features: dict[Any, float], target: float) -> None:
        try:
            self._regressor.learn_one(features, target)
        except Exception as error:
            self.n_failures += 1
            self.last_failure = f"{type(error).__name__}: {error}"

    def _predict(self, features: dict[Any, float]) -> float:
        try:
            return float(self._regressor.predict_one(features))
        except Exception as error:  # the missing estimate is what counts this failure
            self.last_failure = f"{type(error).__name__}: {error}"
            return math.nan
