"""A record and its live model, kept in step: messages in, and the rows that they change out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from service.model.forward import Model
from service.model.settings import Settings
from service.record import storage
from service.record.entries import join_rows
from service.record.outline import Span
from service.record.record import Record
from service.station.published import NO_CHANGES, Changes, Published, spans_of
from service.station.rerun import BEGINNING, RewindableModel
from service.station.status import Status

SILENT_DAYS = 90  # a station whose last date is older than this is closed, and is not filled
PUBLISHED = "published"  # the name of the piece that says how the topic stands to the record

_VERSION = version("panfill")


class Station:
    """One station in a worker. Add messages to `record`, and `update` says what to publish.

    A reading for the next date costs one step of the model. Anything else rewinds the model and
    runs it forward again, so the rows are always those of a single pass over the record.
    """

    def __init__(self, settings: Settings, record: Record | None = None) -> None:
        self.settings, self.record = settings, record or Record()
        self._model: RewindableModel | None = None
        self._basis: tuple[object, ...] = ()  # what holds for every day that the model has run
        self._stretches: tuple[Span, ...] = ()  # that it has run
        self._latest: np.void | None = None
        self._changed_day: int | None = BEGINNING if record else None
        self._silent_through = BEGINNING
        self._published = Published()
        self._stored: dict[str, Any] = {}

    @classmethod
    def restore(cls, pieces: Mapping[str, bytes], settings: Settings) -> Self:
        """The station as it was last packed. It is dirty if its rows may not be those published."""
        station = cls(settings, Record.unpack(pieces))
        if PUBLISHED in pieces:
            with storage.opened(pieces[PUBLISHED]) as (stored, _):
                station._stored, station._silent_through = stored, int(stored["silent_through"])
                if stored["dirty_spans"] is not None:
                    station._published = Published(stored["dirty_spans"])
                elif stored["made_by"] == station._made_by():
                    station.update()
                else:
                    station._published = Published(station._spans_due())
        station.record.pack()
        return station

    @property
    def dirty(self) -> bool:
        """Whether the record has changed since the last `update`."""
        if (day := self.record.revised_from()) is not None:
            self._changed_day = day if self._changed_day is None else min(day, self._changed_day)
        return self._changed_day is not None

    @property
    def rerun_days(self) -> int:
        """How many of the days that the model has run an `update` would run again."""
        start_day = self._resume_day() if self.dirty else -BEGINNING
        return sum(max(0, last + 1 - max(first, start_day)) for first, last in self._stretches)

    def update(self, today: int | None = None) -> Changes:
        """Bring the rows into step with the record and, given `today`, fill the silent days."""
        is_due, stretches = self.dirty, self.record.stretches
        if stretches and today is not None and 1 < today - stretches[-1][1] <= SILENT_DAYS:
            is_due |= today - 1 > self._silent_through
            self._silent_through = max(self._silent_through, today - 1)
        if not is_due:
            return NO_CHANGES

        start_day = self._resume_day()
        if self._model is None or start_day == BEGINNING:
            self._model = RewindableModel(
                Model(self.settings, self.record.site, self.record.extras)
            )
            self._latest = None
        self._model.rewind(start_day)
        # If the run fails, the next one starts afresh.
        model, self._model = self._model, None
        rows = model.run(self.record.days(start_day))
        if len(rows):
            self._latest = rows[-1].copy()
            start_day = min(start_day, int(rows["date"][0].astype(np.int64)))
        if stretches and (through := self._spans_due()[-1][1]) >= model.next_day:
            rows = join_rows([rows, model.preview(*self.record.days(model.next_day, through))])
        self._model, self._basis, self._stretches = model, self._current_basis(), stretches
        self._changed_day = None
        return self._published.replace(start_day, rows)

    def republish(self, days: NDArray[np.integer] | Sequence[int]) -> None:
        """Have the next `update` give every row, and remove those of these days that have none."""
        known = [np.arange(first, last + 1) for first, last in self._published.spans()]
        self._published = Published(spans_of(np.unique(np.concatenate([days, *known]))))
        self._changed_day, self._latest = BEGINNING, None

    def pack(self) -> dict[str, bytes]:
        """The pieces that have changed. They go in the transaction of the last `update`'s rows."""
        pieces = self.record.pack()
        state = {
            "made_by": self._made_by(),
            "silent_through": self._silent_through,
            "dirty_spans": list(map(list, self._published.spans())) if self.dirty else None,
        }
        if state != self._stored:
            pieces[PUBLISHED], self._stored = storage.seal(state), state
        return pieces

    def status(self) -> Status:
        """How the station stood at its last `update`."""
        return self._published.status(self._latest)

    def _made_by(self) -> dict[str, Any]:
        return {"version": _VERSION, **vars(self.settings)}

    def _spans_due(self) -> list[Span]:
        """The days that should have rows: the record's, and the silent ones after them."""
        spans = list(self.record.stretches)
        if spans:
            first, last = spans[-1]
            spans[-1] = first, max(last, min(self._silent_through, last + SILENT_DAYS))
        return spans

    def _current_basis(self) -> tuple[object, ...]:
        record, outline = self.record, self.record.outline
        return record.site, record.extras, outline.first_wind_height_m, outline.unconfirmed

    def _resume_day(self) -> int:
        if self._model is None or self._current_basis() != self._basis:
            return BEGINNING
        changed_day = self._model.next_day if self._changed_day is None else self._changed_day
        # A stretch that has shrunk takes days with it that come before the withdrawn one.
        for old, new in zip_longest(self._stretches, self.record.stretches):
            if old and old != new:
                if new and old[0] == new[0]:
                    changed_day = min(changed_day, old[1] + 1, new[1])
                else:
                    changed_day = BEGINNING
                break
        return self._model.resume_day(changed_day)
