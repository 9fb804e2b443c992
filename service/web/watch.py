"""The live service without a broker: a folder, filled and shown as it changes."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date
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
from service.network.fill import Network
from service.network.filled import Filled
from service.record.edits import Edit
from service.record.reading import date_of, day_of
from service.record.record import Record
from service.record.tables import records_of
from service.station.silence import silent_through
from service.station.status import Status, status_of
from service.web.background import Background
from service.web.board import Board, Notice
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
        self.filled: dict[str, Filled] = {}
        self._settings, self._options = settings, options
        self._network, self._snapshot = Network(settings), Snapshot()
        self._ambiguous: set[str] = set()
        self._records: dict[str, Record] = {}
        self._digests: dict[str, bytes] = {}
        self._silent_through: dict[str, int] = {}
        self._statuses: dict[str, Status] = {}
        self._failures: dict[str, str] = {}
        self._notices: dict[str, Notice] = {}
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
            ("stations", "Stations held.", lambda: len(self.filled)),
            ("failed_stations", "Stations that could not be filled.", lambda: len(self._failures)),
            ("failed_outputs", "Outputs that could not be written.", self._failed_outputs),
        ):
            Gauge(f"panfill_{name}", meaning, registry=self._registry).set_function(value)
        self._notify()

    def monitoring(self) -> WSGIApplication:
        return metrics_app(
            statuses=lambda: self._statuses.copy().items(),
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
        refilled = self._refill(changed, progress)
        self._has_started = self.folder.is_read
        if refilled:
            self._take_snapshot()
            for task in self._tasks:
                task.request(refilled)
            log.info("Updated %s: %s", counted(len(refilled), "station"), some(refilled, 5))
        self._notify()
        return refilled

    def _changed_records(self, advance: Callable[[int], None]) -> dict[str, Record | None]:
        changed: dict[str, Record | None] = {}
        for name, station in self.folder.refresh(advance).items():
            digest = _digest(station) if station else b""
            if self._digests.get(name, b"") != digest:  # a file can hold many that did not change
                self._digests[name] = digest
                self._failures.pop(name, None)
                try:
                    changed[name] = records_of(*station)[name] if station else None
                except PanfillError as error:
                    self._fail(name, error)
        return changed

    def _refill(self, changed: Mapping[str, Record | None], progress: ShowProgress) -> list[str]:
        for name, record in changed.items():
            if record:
                self._records[name] = record
            else:
                self._records.pop(name, None)
        today, earlier = day_of(date.today()), self._silent_through
        self._silent_through = {
            name: day
            for name, record in self._records.items()
            if (day := silent_through(record.last_day, today, earlier.get(name))) is not None
        }
        if not changed and self._silent_through == earlier:
            return []
        through = {name: date_of(day) for name, day in self._silent_through.items()}
        try:
            with progress("Filling", len(changed)) as advance:
                return self._fill(changed, through, advance)
        except Exception:  # one at a time, to find the station at fault and fill the rest
            self._fill(dict.fromkeys(changed), through)
        for name, record in changed.items():
            try:
                self._fill({name: record}, through)
            except Exception as error:
                self._fill({name: None}, through)
                self._fail(name, error)
        return sorted({*changed, *self.filled})

    def _fill(
        self,
        changed: Mapping[str, Record | None],
        through: Mapping[str, date],
        advance: Callable[[int], None] = lambda _: None,
    ) -> list[str]:
        """Each station goes on the page as soon as it is filled."""
        refilled = set()
        for filled in self._network.refill(changed, through):
            assert filled.live is not None
            self.filled[filled.name], self._statuses[filled.name] = filled, status_of(filled.live)
            (self._ambiguous.add if filled.ambiguous else self._ambiguous.discard)(filled.name)
            self.board.put(filled, self._records[filled.name].edits)
            refilled.add(filled.name)
            advance(1)
        for name in (changed.keys() - refilled) & self.filled.keys():
            del self.filled[name], self._statuses[name]
            self._ambiguous.discard(name)
            self.board.remove(name)
        return sorted({*refilled, *changed})

    def _take_snapshot(self) -> None:
        folder, names = self.folder, sorted(self.filled)
        provenance = Provenance(
            folder.checksums(),
            option_texts(self._settings, folder.options, **self._options),
            dict(folder.proper_names),
            tuple(folder.notes.lines()),
        )
        for note in provenance.notes:
            if note not in self._snapshot.provenance.notes:
                log.info("Note: %s", note)
        stations = [self.filled[name] for name in names]
        self._snapshot = Snapshot(stations, {n: self._records[n] for n in names}, provenance)
        self.board.describe(provenance)

    def _fail(self, name: str, error: Exception) -> None:
        expected = isinstance(error, PanfillError)
        self._failures[name] = f"{name} cannot be filled: {error if expected else repr(error)}"
        log.error("%s", self._failures[name], exc_info=not expected)

    def _write(self, writer: Writer, changed: set[str]) -> None:
        writer(self._snapshot, changed)

    def _compare(self, comparisons: Comparisons, changed: set[str]) -> None:
        comparisons.update(self._snapshot.records, changed)
        if self._report:  # which shows the scores too
            self._report.request(changed)

    def _failed_outputs(self) -> int:
        return sum(task.problem is not None for task in self._writers)

    def _notify(self) -> None:
        """Put on the page whatever is wrong, and take off what no longer is."""
        problems = [
            *filter(None, (task.problem for task in self._tasks)),
            *self.folder.complaints().values(),
            *self._failures.values(),
        ]
        if strangers := self.folder.edited_strangers():
            problems.append(f"There are edits of {some(strangers)}, but no records.")
        if self._ambiguous:
            problems.append(
                f"At {some(sorted(self._ambiguous), 5)}, a reading after unread days could be one "
                "day's or their total. Say which, with pan_days in mapping.toml or in a column."
            )
        if len(problems) > _MOST_NOTICES:
            problems[_MOST_NOTICES:] = [
                f"The log has {len(problems) - _MOST_NOTICES} more problems."
            ]
        notices = {text: Notice("problem", text) for text in problems}
        if not self.filled and not problems:
            empty = Notice("info", f"There are no records under {self.folder.path} yet.")
            notices["start"] = empty if self._has_started else _STARTING
        for subject in self._notices | notices:
            self.board.notify(subject, notices.get(subject))
        self._notices = notices


def _digest(station: StationInput) -> bytes:
    rows = pd.util.hash_pandas_object(station.readings, index=False).to_numpy()
    described = repr((list(station.readings), station.edits)).encode()
    return hashlib.sha256(described + rows.tobytes()).digest()
