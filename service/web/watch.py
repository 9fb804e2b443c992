"""The live service without a broker: a folder, filled and shown as it changes."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from wsgiref.types import WSGIApplication

import pandas as pd
from prometheus_client import CollectorRegistry, Gauge

from service.errors import PanfillError
from service.files.notes import counted, some
from service.files.provenance import Provenance, option_texts
from service.files.watching.appending import append_edits
from service.files.watching.folder import StationInput, WatchedFolder
from service.model.settings import Settings
from service.network.fill import FillError
from service.network.filled import Filled
from service.record.edits import Edit
from service.record.record import Record
from service.record.tables import records_of
from service.web.background import Background
from service.web.board import Board, Notice
from service.web.filler import Filler
from service.web.metrics.folder import FolderMetrics
from service.web.metrics.server import metrics_app
from service.web.report import write_report

if TYPE_CHECKING:
    from service.web.watch_comparisons import Comparisons

log = logging.getLogger(__name__)

_STARTING = Notice("busy", "Reading and filling the folder. The first run can take a minute.")
_MOST_NOTICES = 10


class Snapshot(NamedTuple):
    """The network after one step, for other threads to read."""

    stations: Sequence[Filled] = ()  # by name
    records: Mapping[str, Record] = {}
    provenance: Provenance = Provenance()

    @property
    def edits(self) -> list[Edit]:
        return [edit for each in self.stations for edit in self.records[each.name].edits]


# It is also given the names of the stations that have changed since it last succeeded.
Writer = Callable[[Snapshot, set[str]], None]
ShowProgress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


def _no_progress(*_: object) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)


class Watch:
    """Keeps a board, the metrics and some outputs equal to what `fill` makes of a folder.

    Outputs and comparators each have a thread, so that the page never waits for them.
    `options` are any further ones that the provenance should name.
    """

    def __init__(
        self,
        folder: WatchedFolder,
        board: Board,
        settings: Settings,
        writers: Mapping[str, Writer],
        comparisons: Comparisons | None = None,
        report: Path | None = None,
        options: Mapping[str, object] = {},
    ) -> None:
        self.folder, self.board = folder, board
        self._settings, self._options = settings, options
        self._filler, self._snapshot = Filler(board, settings), Snapshot()
        self._digests: dict[str, bytes] = {}
        self._refusals: dict[str, str] = {}  # of stations whose readings make no record
        self._notices: dict[str, Notice] = {}
        self._inputs: object = None
        self._logged: list[str] = []
        self._has_started = False
        self._writers = [Background(k, partial(self._write, w)) for k, w in writers.items()]
        self._report = report and Background(str(report), lambda _: write_report(report, board))
        self._writers += [self._report] if self._report else []
        self._tasks, self._registry = [*self._writers], CollectorRegistry()
        if comparisons:
            self._registry.register(comparisons)
            self._tasks.append(Background("Comparing", partial(self._compare, comparisons)))
        self._registry.register(FolderMetrics(folder))
        for name, meaning, value in (
            ("stations", "Stations held.", lambda: len(self._filler.statuses)),
            (
                "failed_stations",
                "Stations that cannot be filled.",
                lambda: len(self._failures()),
            ),
            ("failed_outputs", "Outputs that could not be written.", self._failed_outputs),
        ):
            Gauge(f"panfill_{name}", meaning, registry=self._registry).set_function(value)
        self._notify()

    def monitoring(self) -> WSGIApplication:
        return metrics_app(
            statuses=lambda: self._filler.statuses.copy().items(),
            registry=self._registry,
            unready=lambda: None if self._has_started else "the folder has not been filled yet",
        )

    def save_edits(self, edits: Sequence[Edit]) -> None:
        """Add the page's edits to the folder's table, from which they are read like any others."""
        append_edits(self.folder.option_files["edits"], edits, self.folder.options)

    def steps(self, progress: ShowProgress = _no_progress) -> Iterator[list[str]]:
        """Run for ever, and yield after each `step`. Only the first shows its progress."""
        with self.folder.watcher.notifications():
            yield self.step(progress)
            while True:
                self.folder.watcher.wait()
                yield self.step()

    def step(self, progress: ShowProgress = _no_progress) -> list[str]:
        """Take in what has changed. Returns the stations that were refilled or removed."""
        with progress("Reading", None) as advance:
            changed = self._changed_records(advance)
        with progress("Filling", len(changed)) as advance:
            refilled = self._filler.update(changed, advance)
        self._has_started = self.folder.is_read
        # A file can change, or go bad, while no station's days do. The provenance has to say so.
        inputs = self.folder.checksums(), self.folder.complaints()
        if refilled or (inputs != self._inputs and self._snapshot.stations):
            self._inputs = inputs
            self._take_snapshot()
            for task in self._tasks:
                task.request(refilled)
        if refilled:
            log.info("Updated %s: %s", counted(len(refilled), "station"), some(refilled, 5))
        self._notify()
        return refilled

    def _changed_records(self, advance: Callable[[int], None]) -> dict[str, Record | None]:
        changed: dict[str, Record | None] = {}
        for name, station in self.folder.refresh(advance).items():
            digest = _digest(station) if station else b""
            if self._digests.get(name, b"") != digest:  # a file can hold many that did not change
                self._digests[name] = digest
                self._refusals.pop(name, None)
                try:
                    changed[name] = _packed_record(station) if station else None
                except PanfillError as error:
                    self._refusals[name] = str(FillError(name, error))
                    log.error("%s", self._refusals[name])
        return changed

    def _take_snapshot(self) -> None:
        folder, notes = self.folder, self.folder.notes.lines()
        left_out = [*folder.complaints().values(), *self._failures().values()]
        provenance = Provenance(
            folder.checksums(),
            option_texts(self._settings, folder.options, **self._options),
            dict(folder.proper_names),
            (*left_out, *notes),
        )
        for note in notes:
            if note not in self._snapshot.provenance.notes:
                log.info("Note: %s", note)
        stations = [page.filled for page in self.board.pages()]
        records = {each.name: self._filler.records[each.name] for each in stations}
        self._snapshot = Snapshot(stations, records, provenance)
        self.board.describe(provenance)

    def _failures(self) -> dict[str, str]:
        return self._filler.failures | self._refusals

    def _write(self, writer: Writer, changed: set[str]) -> None:
        writer(self._snapshot, changed)

    def _compare(self, comparisons: Comparisons, changed: set[str]) -> None:
        comparisons.update(self._snapshot.records, changed)
        if self._report:  # which shows the scores too
            self._report.request(changed)

    def _failed_outputs(self) -> int:
        return sum(task.problem is not None for task in self._writers)

    def _doubts(self) -> Iterator[str]:
        """What `fill` would refuse, and `watch` carries on with."""
        if strangers := self.folder.edited_strangers():
            yield f"There are edits of {some(strangers)}, but no records."
        if ambiguous := [each.name for each in self._snapshot.stations if each.ambiguous]:
            yield (
                f"At {some(ambiguous, 5)}, a reading after unread days could be one day's or "
                "their total. Say which, with pan_days in mapping.toml or in a column."
            )

    def _notify(self) -> None:
        """Put on the page whatever is wrong, and take off what no longer is."""
        doubts = list(self._doubts())
        for doubt in doubts:  # the rest are logged where they arise
            if doubt not in self._logged:
                log.warning("%s", doubt)
        self._logged = doubts
        problems = [
            *filter(None, (task.problem for task in self._tasks)),
            *self.folder.complaints().values(),
            *self._failures().values(),
            *doubts,
        ]
        if len(problems) > _MOST_NOTICES:
            problems[_MOST_NOTICES:] = [
                f"The log has {len(problems) - _MOST_NOTICES} more problems."
            ]
        notices = {text: Notice("problem", text) for text in problems}
        if not self._snapshot.stations and not problems:
            empty = Notice("info", f"There are no records under {self.folder.path} yet.")
            notices["start"] = empty if self._has_started else _STARTING
        for subject in self._notices | notices:
            self.board.notify(subject, notices.get(subject))
        self._notices = notices


def _packed_record(station: StationInput) -> Record:
    (record,) = records_of(*station).values()
    record.pack()  # which is how it takes least memory
    return record


def _digest(station: StationInput) -> bytes:
    rows = pd.util.hash_pandas_object(station.readings, index=False).to_numpy()
    described = repr((list(station.readings), station.edits)).encode()
    return hashlib.sha256(described + rows.tobytes()).digest()
