"""A station's live model, kept in step with its record."""

from __future__ import annotations

from itertools import zip_longest

import numpy as np

from service.model.forward import Model
from service.model.settings import Settings
from service.record.entries import join_rows
from service.record.outline import Span
from service.record.record import Record
from service.station.published import NO_CHANGES, ChangedRows, Published
from service.station.rerun import BEGINNING, RewindableModel
from service.station.status import Status


class Station:
    """Follows a record, and says which rows each change to it alters.

    A reading for the next date costs one step of the model. Anything else rewinds the model and
    runs it forward again, so the rows are always those of a single pass over the record.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._model: RewindableModel | None = None
        self._published = Published()
        self._latest: np.void | None = None  # the row of the record's last day
        # What the model has been run on:
        self._record: Record | None = None
        self._basis: tuple[object, ...] = ()
        self._stretches: tuple[Span, ...] = ()
        self._through: int | None = None

    def update(self, record: Record, through: int | None = None) -> ChangedRows:
        """How the rows differ from those of the last call, with silent days as far as `through`.

        It uses up `record.revised_from`, so a record can have only one follower.
        """
        outline, changed_day = record.outline, record.revised_from()
        basis = record.basis
        model, start_day = self._model, BEGINNING
        if model and record is self._record and basis == self._basis:
            if changed_day is None and through == self._through:
                return NO_CHANGES
            changed_day = model.next_day if changed_day is None else changed_day
            start_day = model.rewind(min(changed_day, _parting(self._stretches, outline.stretches)))
        if not model or start_day == BEGINNING:
            fresh = Model(self.settings, record.site, record.extras)
            model = RewindableModel(fresh, was_rewound=self._latest is not None)
            self._latest = None

        self._model = None  # if the run fails, the next one starts afresh
        rows = model.run(record.days(start_day))
        if len(rows):
            self._latest = rows[-1].copy()
            start_day = min(start_day, int(rows["date"][0].astype(np.int64)))
        if outline.spans and through is not None and through >= model.next_day:
            rows = join_rows([rows, model.preview(*record.days(model.next_day, through))])
        self._model, self._record, self._basis = model, record, basis
        self._stretches, self._through = outline.stretches, through
        changes = self._published.replace(start_day, rows)
        self._published.settle(model.settled_before)
        return changes

    def status(self) -> Status:
        """How the station stood at its last `update`."""
        return self._published.status(self._latest)


def _parting(before: tuple[Span, ...], now: tuple[Span, ...]) -> int:
    """The day from which to run again because stretches have grown, shrunk, come or gone."""
    for old, new in zip_longest(before, now):
        if old and old != new:
            return min(old[1] + 1, new[1]) if new and old[0] == new[0] else BEGINNING
    return -BEGINNING
