"""Noticing that files have changed, and that their writers have finished."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer

from service.files.folder import has_record_name, visible_files

log = logging.getLogger(__name__)

SETTLE_S = 0.4  # a file is read once it has stood still for this long
RESTLESS_S = 3.0  # or has kept changing for this long
POLL_S = 1.0
_POLLING_SHARE = 0.01  # of a core; a folder that is slow to list is listed less often
_WRITES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent),
    *(events.FileDeletedEvent, events.DirCreatedEvent, events.DirMovedEvent),
    events.DirDeletedEvent,
]


class Stamp(NamedTuple):
    """What changes when a file does. A copy can keep the first two, but not the third."""

    size: int
    modified_ns: int
    touched_ns: int


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return Stamp(0, 0, 0)  # it is there, and reading it will say what is wrong
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class _Unsettled(NamedTuple):
    stamp: Stamp | None
    first_changed_s: float
    last_changed_s: float


class Watcher(events.FileSystemEventHandler):
    """The records under a folder, and `others` anywhere, but never `ignored`.

    Only a listing is believed. Notifications bring the next one forward, where they come at all.
    """

    def __init__(self, folder: Path, others: Iterable[Path], ignored: Collection[Path]) -> None:
        self._folder, self._others = folder, list(others)
        self._ignored = {path.resolve() for path in ignored}
        self._ignored_names = {path.name for path in (*ignored, *self._ignored)}
        self._settled: dict[Path, Stamp] = {}
        self._unsettled: dict[Path, _Unsettled] = {}
        self._notified = threading.Event()
        self._listing_cpu_s = 0.0

    def look(self) -> dict[Path, Stamp]:
        """Each file as it was when it last settled. An absence has to settle too, since many
        programs save by deleting and renaming."""
        started_s = time.thread_time()
        paths = [*filter(self._is_watched, visible_files(self._folder)), *self._others]
        stamps = {path: stamp for path in paths if (stamp := stamp_of(path))}
        now_s, unsettled, self._unsettled = time.monotonic(), self._unsettled, {}
        for path in {path for path, _ in stamps.items() ^ self._settled.items()}:
            stamp = stamps.get(path)
            change = unsettled.get(path, _Unsettled(stamp, now_s, now_s))
            if change.stamp != stamp:
                change = _Unsettled(stamp, change.first_changed_s, now_s)
            if now_s < min(change.last_changed_s + SETTLE_S, change.first_changed_s + RESTLESS_S):
                self._unsettled[path] = change
            elif stamp:
                self._settled[path] = stamp
            else:
                del self._settled[path]
        self._listing_cpu_s = time.thread_time() - started_s
        return dict(self._settled)

    def first_look(self) -> dict[Path, Stamp]:
        """As `look`, once all the files that are there now have settled."""
        stamps, deadline_s = self.look(), time.monotonic() + RESTLESS_S + SETTLE_S
        while self._unsettled and time.monotonic() < deadline_s:
            self.wait()
            stamps = self.look()
        return stamps

    def wait(self) -> None:
        """Until it is time to look again."""
        if self._unsettled:
            time.sleep(SETTLE_S)
        else:
            self._notified.wait(max(POLL_S, self._listing_cpu_s / _POLLING_SHARE))
        self._notified.clear()

    @contextmanager
    def notifications(self) -> Iterator[None]:
        observer = Observer()
        try:
            observer.schedule(self, str(self._folder), recursive=True, event_filter=_WRITES)
            observer.start()
        except OSError as error:  # such as too many watches
            log.info("No notice of changes can be had (%s), so the folder is only polled", error)
        try:
            yield
        finally:
            observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        if event.is_directory or any(p in self._others or self._is_watched(p) for p in paths):
            self._notified.set()

    def _is_watched(self, path: Path) -> bool:
        is_ignored = path.name in self._ignored_names and path.resolve() in self._ignored
        return has_record_name(path) and not is_ignored
