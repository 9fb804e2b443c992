"""Writing a file so that it is whole or absent, and never over an input."""

from __future__ import annotations

import os
import secrets
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_IMODE
from typing import BinaryIO

from service.errors import PanfillError

_OPEN_FILES = Path("/proc/self/fd")


class OutputError(PanfillError):
    """A result cannot be written where the user asked."""


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, outputs that would destroy an input or each other."""
    read = [path for path in inputs if path.exists()]
    written: set[Path] = set()
    for output in filter(None, outputs):
        if output.is_file() and any(map(output.samefile, read)):
            raise OutputError(f"{output} is an input, and would be lost. Name another output.")
        if output.resolve() in written:
            raise OutputError(f"two outputs would both be written to {output}. Rename one.")
        if output.is_dir() or not output.parent.is_dir():
            raise OutputError(f"cannot write {output}: name a file in a folder that exists.")
        written.add(output.resolve())


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    try:
        if path.exists() and not path.is_file():  # /dev/stdout or a pipe must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(8)}.part")
        try:
            nameless = _nameless_file(target.parent)
            with nameless or draft.open("xb") as file:
                if target.exists():
                    os.chmod(file.fileno() if nameless else draft, S_IMODE(target.stat().st_mode))  # noqa: PTH101
                yield file
                file.flush()
                os.fsync(file.fileno())
                if nameless:  # Python follows the link only if it is given some src_dir_fd
                    os.link(_OPEN_FILES / str(file.fileno()), draft, src_dir_fd=file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from None


def remove_drafts(path: Path) -> None:
    """Delete what a killed writer of `path` left, where files cannot be nameless."""
    target = path.resolve()
    for draft in target.parent.glob(f"{_draft_prefix(target)}*.part"):
        with suppress(OSError):
            draft.unlink()


def _draft_prefix(target: Path) -> str:
    return f".panfill-{zlib.crc32(os.fsencode(target.name)):08x}-"


def _nameless_file(folder: Path) -> BinaryIO | None:
    """A file that vanishes if its writer is killed. Linux has them, though not on a share."""
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None
