"""A file's bytes, out of its gzip or zip, within the limits of size."""

from __future__ import annotations

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import pyarrow as pa
import python_calamine

from service.files.folder import OPTION_FILES, has_record_name, is_hidden
from service.files.notes import NoTableError, Notes, RecordError

MAX_BYTES = 1 << 30  # of one file, unpacked
MAX_MEMBERS = 10_000  # of a zip
_OPTIONS = {name: option for option, name in OPTION_FILES.items()}


@contextmanager
def errors_named(path: Path) -> Iterator[None]:
    """Whatever a library raises on a broken file, as an error that names the file."""
    try:
        yield
    except (
        OSError,
        EOFError,
        UnicodeError,
        RuntimeError,  # of a zip that is encrypted, or packed in an unusual way
        zlib.error,
        zipfile.BadZipFile,
        pa.ArrowException,
        python_calamine.CalamineError,
    ) as error:
        cause = getattr(error, "strerror", None) or error
        raise RecordError(f"cannot read {path}: {cause}") from None


def load(path: Path, packed: bytes | None = None) -> bytes:
    """A file's bytes, out of their gzip. `packed` stands for the file if it came from a zip."""
    with errors_named(path), path.open("rb") if packed is None else io.BytesIO(packed) as file:
        zipped = path.suffix.lower() == ".gz"
        data = (gzip.GzipFile(fileobj=file) if zipped else file).read(MAX_BYTES + 1)
    if not data:
        raise NoTableError(f"{path} is empty.")
    refuse_too_large(path, len(data))
    return data


def refuse_too_large(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise RecordError(f"{path} holds more than {MAX_BYTES >> 20} MB. Split it.")


def unpack(path: Path, notes: Notes) -> Iterator[tuple[Path, bytes]]:
    """A file and its bytes. Of a zip, each record in it and in the zips that it holds."""
    size = 0
    for count, (member, data) in enumerate(_members(path, load(path), notes, depth=2)):
        refuse_too_large(path, size := size + len(data))
        if count == MAX_MEMBERS:
            raise RecordError(f"{path} holds more than {MAX_MEMBERS:,} files. Split it.")
        if member.suffix.lower() != ".zip":
            yield member, data


def _members(path: Path, data: bytes, notes: Notes, depth: int) -> Iterator[tuple[Path, bytes]]:
    yield path, data
    if path.suffix.lower() != ".zip":
        return
    if not depth:
        raise RecordError(f"{path} lies too deep among zips. Unpack it.")
    with errors_named(path), zipfile.ZipFile(io.BytesIO(data)) as archive:
        refuse_too_large(path, sum(member.file_size for member in archive.infolist()))
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            name = PurePosixPath(member.filename.lstrip("/"))
            if not member.file_size or any(is_hidden(part) for part in name.parts):
                continue
            if has_record_name(name):
                content = load(path / name, archive.read(member))
                yield from _members(path / name, content, notes, depth - 1)
            elif option := _OPTIONS.get(name.name.lower()):
                notes.add(str(path), f"did not use {name}; unpack it, and give it with --{option}")
            else:
                notes.add(str(path), f"passed over what is not a record: {name}")
