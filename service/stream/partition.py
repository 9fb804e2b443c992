"""The stations of a state partition that a worker holds, and what each gives it to write."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from service.record.edits import Edit
from service.record.reading import day_of
from service.record.record import Record
from service.station.silence import silent_through
from service.stream import intake
from service.stream.intake import Accepted, Rejection
from service.stream.job import Changes, Job, Processor
from service.stream.state import CACHE, HEADER, RECORD, Header, Progress

log = logging.getLogger(__name__)

# A long rewind waits for the rest of its archive, lest every message republish the whole record.
_SHORT_REWIND_DAYS = 200
_QUIET_S, _LONGEST_WAIT_S = 1.0, 60.0

Pair = tuple[bytes, bytes | None]


@dataclass
class HeldStation:
    """A record, its model, and what has been published from it."""

    name: str
    job: Job
    header: Header = field(default_factory=Header)
    record: Record = field(default_factory=Record)
    piece_names: set[str] = field(default_factory=set)
    cache: Mapping[str, bytes] = field(default_factory=dict)  # as stored
    status: Any = None  # of its processor, once that has run
    _processor: Processor | None = None
    _first_rewind_at: float | None = None  # of the long ones that have not been published
    _last_rewind_at: float = -math.inf
    _unsaved: dict[str, bytes | None] = field(default_factory=dict)

    def resume(self, revision: str) -> None:
        """Take up a stored station, and run its model unless it is dirty."""
        if self.header.revision != revision:
            self.header.dirty = True
            self._keep({})
        if self.header.dirty:
            self._first_rewind_at = time.monotonic()
            return
        with self._contained():
            self._update(self.header.through)

    def merge(self, accepted: Sequence[Accepted], rejections: list[Rejection]) -> bool:
        """Add messages to the record, and say whether that changed it."""
        rejections += intake.merge(self.record, accepted)
        if not self.pack():
            return False
        header = self.header
        header.dirty = True
        dates = (m.first if isinstance(m, Edit) else m.date for m, _, _ in accepted)
        rewind_days = header.first_day + len(header.published) - day_of(min(dates))
        if header.published and rewind_days > _SHORT_REWIND_DAYS:
            self._last_rewind_at = time.monotonic()
            self._first_rewind_at = self._first_rewind_at or self._last_rewind_at
        return True

    def pack(self) -> bool:
        """Set aside the record's changed pieces for the next commit, if there are any."""
        pieces = self.record.pack()
        self._unsaved |= {RECORD + name: data for name, data in pieces.items()}
        self.piece_names.update(pieces)
        self.header.pieces = len(self.piece_names)
        return bool(pieces)

    def is_due(self, *, caught_up: bool) -> bool:
        """Whether its output is to be brought up to date now."""
        if self._first_rewind_at is None:
            return True
        due_at = min(self._last_rewind_at + _QUIET_S, self._first_rewind_at + _LONGEST_WAIT_S)
        return caught_up and time.monotonic() >= due_at

    def through(self, today: int) -> int | None:
        """The last silent day that it should have."""
        stretches = self.record.stretches
        return silent_through(stretches[-1][1] if stretches else None, today, self.header.through)

    def publish(self, revision: str, today: int) -> list[Pair]:
        """The messages and tombstones that bring its output up to date; none if the model fails."""
        header, self._first_rewind_at = self.header, None
        with self._contained():
            is_fresh, through = self._processor is None, self.through(today)
            processor, (days, messages, gone) = self._update(through)
            if is_fresh:
                gone = sorted(header.published_days().difference(days))
            pairs: list[Pair] = [*messages, *((self.job.key(self.name, d), None) for d in gone)]
            self._keep(dict(processor.cache()))
            header.mark(days, published=True)
            header.mark(gone, published=False)
            header.revision, header.dirty, header.through = revision, False, through
            return pairs
        return []

    def unsaved_parts(self) -> dict[str, bytes | None]:
        """What has to be written to the state topic since the last call."""
        parts, self._unsaved = self._unsaved, {}
        return parts | {HEADER: self.header.to_bytes()}

    def _update(self, through: int | None) -> tuple[Processor, Changes]:
        processor = self._processor = self._processor or self.job.start(self.name, self.cache)
        changes = processor.update(self.record, through)
        self.status = processor.status()
        return processor, changes

    def _keep(self, cache: Mapping[str, bytes]) -> None:
        for name in self.cache.keys() | cache.keys():
            if cache.get(name) != self.cache.get(name):
                self._unsaved[CACHE + name] = cache.get(name)
        self.cache = cache

    @contextmanager
    def _contained(self) -> Iterator[None]:
        """A failure leaves the station dirty, to start afresh at its next message or date."""
        try:
            yield
        except Exception:
            log.exception("The model of station %r failed. Its readings are still kept", self.name)
            self._processor, self.header.dirty = None, True
            self._keep({})


@dataclass
class HeldPartition:
    progress: Progress
    stations: dict[str, HeldStation] = field(default_factory=dict)
