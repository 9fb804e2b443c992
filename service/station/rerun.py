"""A model that can be taken back to an earlier day, from copies of it that are kept in memory."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from service.model.forward import Model
from service.record.days import Days
from service.record.entries import join_rows
from service.record.estimate import ESTIMATE
from service.record.reading import MAX_PAN_DAYS

BEGINNING = -(1 << 30)  # a day before every record

# These reach back at least 256 days. Anything older reruns the whole record, in 30 ms or so.
CHECKPOINT_DAYS = 256
N_CHECKPOINTS = 3
# Checkpoints would double a short record's memory, and it is quick to run again, so it goes
# without until it has had to be.
_SHORT_DAYS = 2048


@dataclass
class Checkpoint:
    """The model as it was before a day.

    A total can revise days before a checkpoint. Running again from there would not take such a
    revision back, so the checkpoint only serves for changes that come after the total.
    """

    day: int
    model: Model
    serves_from: int


class RewindableModel:
    def __init__(self, model: Model, was_rewound: bool) -> None:
        self._was_rewound = was_rewound
        self._model, self.next_day, self._first_day = model, BEGINNING, BEGINNING
        self._checkpoints: list[Checkpoint] = []

    @property
    def settled_before(self) -> int:
        """The earliest day whose row this model can give again, by a rewind or a revision."""
        return (self._checkpoints[0].day if self._checkpoints else self.next_day) - MAX_PAN_DAYS

    def rewind(self, changed_day: int) -> int:
        """Go back far enough for a change to this day to take effect, and return `next_day`.

        If no checkpoint serves, that is `BEGINNING`, and a new model has to take over.
        """
        if changed_day < self.next_day:
            while self._checkpoints and self._checkpoints[-1].serves_from > changed_day:
                self._checkpoints.pop()
            if not self._checkpoints:
                return BEGINNING
            latest = self._checkpoints[-1]
            self._model, self.next_day = latest.model.copy(), latest.day
        return self.next_day

    def run(self, stretches: list[Days]) -> NDArray[np.void]:
        """The rows of the next days, and of the earlier ones that they revise."""
        parts = [np.empty(0, ESTIMATE)]
        for days in stretches:
            if self._first_day == BEGINNING:
                self._first_day = days.first_day
            end_day = days.first_day + len(days.facts)
            due = range(self._first_day, end_day, CHECKPOINT_DAYS)[1:][-N_CHECKPOINTS:]
            if not self._was_rewound and end_day - self._first_day < _SHORT_DAYS:
                due = range(0)
            cuts = sorted({days.first_day, end_day, *(day for day in due if day > days.first_day)})
            for start_day, stop_day in pairwise(cuts):
                if start_day in due:
                    self._keep_checkpoint(start_day)
                part = slice(start_day - days.first_day, stop_day - days.first_day)
                rows = self._model.run(Days(start_day, days.facts[part], days.weather[part])).rows
                self.next_day = stop_day
                if (n_revised := len(rows) - (stop_day - start_day)) > 0:
                    self._note_revision(start_day - n_revised)
                    parts = [join_rows(parts)[:-n_revised]]
                parts.append(rows)
        return parts[-1] if len(parts) == 2 and not len(parts[0]) else join_rows(parts)

    def preview(self, days: Days) -> NDArray[np.void]:
        """The rows of the next days alone, leaving the model as it is."""
        return self._model.copy().run(days).rows[-len(days.facts) :]

    def _keep_checkpoint(self, day: int) -> None:
        if not self._checkpoints or self._checkpoints[-1].day < day:
            self._checkpoints.append(Checkpoint(day, self._model.copy(), day))
            del self._checkpoints[:-N_CHECKPOINTS]

    def _note_revision(self, first_day: int) -> None:
        for checkpoint in self._checkpoints:
            if checkpoint.day > first_day:
                checkpoint.serves_from = max(checkpoint.serves_from, self.next_day)
