"""One model following one station's readings, whatever it does wrong."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence

from evolving.retraining import Retrained
from service.compare.defaults import PAPER_INPUTS
from service.compare.features import FEATURES
from service.compare.registry import find_model, is_online, usable_mm
from service.compare.replayed import Replayed

_log = logging.getLogger(__name__)


def require_a_fit(model: Retrained) -> None:
    """Refuse a learner whose every fit has failed, or the mean would be scored under its name."""
    if model.n_failures and not model.n_fits:
        raise ArithmeticError(f"no fit has succeeded. {model.last_failure}")


class Rival:
    """A model that counts its failures instead of raising them."""

    def __init__(self, station: str, name: str, every: int, window: int, offset: int) -> None:
        entry = find_model(name)
        inputs = entry.inputs_or(PAPER_INPUTS)
        learner = entry.make()
        self.model: Retrained | Replayed = (
            Replayed(learner, len(inputs))
            if is_online(learner)
            else Retrained(learner, every, window, offset)
        )
        self.name = name
        self.mishaps = 0
        self._station = station
        self._columns = [FEATURES.index(name) for name in inputs]

    @property
    def failures(self) -> int:
        """Estimates, learning steps and refits that raised an error or diverged."""
        return self.mishaps + (self.model.n_failures if isinstance(self.model, Retrained) else 0)

    def estimate_mm(self, features: Sequence[float]) -> float | None:
        """The estimate for a day, or None if the model failed."""
        try:
            if isinstance(self.model, Retrained):
                require_a_fit(self.model)
            raw = self.model.predict_one(self._inputs(features))
            if math.isnan(estimate_mm := float(usable_mm(raw))):
                raise ArithmeticError(f"it estimated {raw:.3g} mm")
        except Exception as error:
            self._count(error)
            return None
        return estimate_mm

    def learn(self, features: Sequence[float], pan_mm: float) -> None:
        try:
            self.model.learn_one(self._inputs(features), pan_mm)
        except Exception as error:
            self._count(error)

    def _inputs(self, features: Sequence[float]) -> dict[int, float]:
        return {number: features[column] for number, column in enumerate(self._columns)}

    def _count(self, error: Exception) -> None:
        if not self.mishaps:  # the metrics tell the rest
            _log.warning("%s failed for a day at %r: %r", self.name, self._station, error)
        self.mishaps += 1
