"""Saving any River regressor without pickling it."""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from river.base import Regressor

MAX_READINGS = 10_000  # 27 years: the log must fit in one Kafka message


class Replayed:
    """A seeded regressor with a log of what it learned, which is all that it takes to restore it.

    When the log is full, the regressor starts again from the latest three quarters of it.
    """

    def __init__(self, model: Regressor, inputs: int) -> None:
        self._model = model
        self._width = 1 + inputs
        self._log = array("d")

    def predict_one(self, x: dict[Any, float]) -> float:
        return float(self._model.predict_one(x))

    def learn_one(self, x: dict[Any, float], y: float) -> None:
        if len(self._log) >= MAX_READINGS * self._width:
            self._replay(self._rows()[MAX_READINGS // 4 :])
        try:
            self._model.learn_one(x, y)
        finally:  # even a failed step may have changed the model
            self._log.extend([y, *x.values()])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        # Stored by column, the weather that several models share compresses to one copy.
        return {"log": np.asfortranarray(self._rows())}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._replay(arrays["log"])

    def _rows(self) -> NDArray[np.float64]:
        return np.array(self._log).reshape(-1, self._width)

    def _replay(self, rows: NDArray[np.float64]) -> None:
        self._model, self._log = self._model.clone(), array("d")
        for y, *x in rows.tolist():
            with suppress(Exception):  # it was counted when it first happened
                self.learn_one(dict(enumerate(x)), y)
