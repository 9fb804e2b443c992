"""Reading files that may be half-written, locked or wrong, and knowing when to try again."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from service.errors import PanfillError
from service.files.provenance import InputChecksum, checksums
from service.files.watching.watcher import Stamp, stamp_of

UNFINISHED_S = 30.0  # the wait for the end of a last line
RETRY_S = 10.0  # for a file that could not be read, since a lock ends without any change to it
_RETRYING_SHARE = 0.005  # of a core
_TAIL_BYTES = 8192
_PACKED = (".gz", ".zip", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq")

Content = TypeVar("Content")
Ending = Literal["whole", "open", "cut"]


class _Attempt(NamedTuple):
    stamp: Stamp | None  # None for a file that was not there
    since_s: float  # when this stamp was first tried
    again_s: float = math.inf


class Attempts:
    """The latest try at each file. A file that fails is put into `problems`, with the reason."""

    def __init__(self, problems: dict[Path, str]) -> None:
        self.latest: dict[Path, _Attempt] = {}
        self.checksums: dict[Path, tuple[InputChecksum, ...]] = {}  # of what was last read well
        self._problems = problems
        self._last_good: dict[Path, Ending] = {}

    def is_due(self, path: Path, stamp: Stamp | None) -> bool:
        attempt = self.latest.get(path)
        return not attempt or attempt.stamp != stamp or time.monotonic() >= attempt.again_s

    def read(
        self, path: Path, stamp: Stamp | None, reader: Callable[[Path], Content]
    ) -> dict[Path, Content]:
        """What the file holds, under its path. Nothing if it cannot be read just now."""
        started_s, cpu_s = time.monotonic(), time.thread_time()
        last = self.latest.get(path)
        attempt = _Attempt(stamp, last.since_s if last and last.stamp == stamp else started_s)
        end = ending(path)
        try:
            self._refuse_unfinished(path, end, started_s - attempt.since_s)
            content, checksum = reader(path), checksums([path])
        except Exception as error:  # whatever one file does to a reader, the others go on
            pause_s = max(RETRY_S, (time.thread_time() - cpu_s) / _RETRYING_SHARE)
            self.latest[path] = attempt._replace(again_s=started_s + pause_s)
            self._problems[path] = _naming(path, error)
            return {}
        if stamp_of(path) != stamp:  # it changed while it was being read
            self.latest[path] = attempt._replace(again_s=0)
            return {}
        self.latest[path], self._last_good[path] = attempt, end
        self.checksums[path] = checksum
        self._problems.pop(path, None)
        if not stamp:
            del self._last_good[path]
        return {path: content}

    def _refuse_unfinished(self, path: Path, end: Ending, waited_s: float) -> None:
        """Editors leave a last line open too, so only a row that was cut is distrusted for good."""
        was_whole, is_fresh = self._last_good.get(path) == "whole", waited_s < UNFINISHED_S
        if (end == "cut" and (was_whole or is_fresh)) or (end == "open" and was_whole and is_fresh):
            raise PanfillError(f"{path} looks half-written. If it is not, end its last line.")


def _naming(path: Path, error: Exception) -> str:
    cause = str(error) if isinstance(error, PanfillError) else repr(error)
    return cause if str(path) in cause else f"{path}: {cause}"


def ending(path: Path) -> Ending:
    """How a text file ends: with a line break, without one, or partway through a row."""
    if path.suffix.lower() in _PACKED:  # cut short, these cannot be read at all
        return "whole"
    tail = b""
    with suppress(OSError):  # reading it will say what is wrong
        if path.is_file():
            with path.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
                tail = file.read()
    if tail.endswith(b"\0\0"):  # some copies reserve the whole length first
        return "cut"
    *before, last = re.split(rb"[\r\n]", tail.replace(b"\0", b""))  # zeros are UTF-16's
    if not last:
        return "whole"
    alike = [line for line in before[1:] if line[:1] == last[:1]]  # a footer is like no row
    return "cut" if alike and _separators(last) < min(map(_separators, alike)) else "open"


def _separators(line: bytes) -> int:
    return len(re.findall(rb"[,;\t|]", line))
