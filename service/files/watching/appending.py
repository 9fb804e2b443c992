"""Adding rows to a table of edits that people also type into."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from service.errors import PanfillError
from service.files.atomic import OutputError, atomic_write
from service.files.delimited import separator_of
from service.files.edits import edits_csv, read_edits
from service.files.options import ReadOptions
from service.files.sheet import key
from service.files.text import STRAY_BYTES, decode
from service.record.edits import Edit

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def append_edits(path: Path, edits: Sequence[Edit], options: ReadOptions) -> None:
    """Add edits in the table's own layout, all or none. What is there already stays as it is.

    Nothing is written unless the result reads back as the old edits followed by the new.
    """
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise OutputError(f"cannot add rows to {path}. Save it as a CSV file.")
    _refuse_if_open(path)
    try:
        old = path.read_bytes() if path.exists() else b""
        before = read_edits(path, options=options) if old else []
        if any(edit.at is None for edit in before):  # a row without a time outranks all with one
            edits = [edit.model_copy(update={"at": None}) for edit in edits]
        plain = edits_csv(edits).decode()
        # A byte order mark makes a spreadsheet read accents rightly.
        new = _with_rows(old, plain, options) if old else plain.encode("utf-8-sig")
        if not _reads_as(new, path.name, [*before, *edits], options):
            raise OutputError(f"cannot add rows to {path}. Save it as a CSV file in UTF-8.")
        _replace(path, old, new)
    except OSError as error:
        raise OutputError(
            f"cannot write {path}: {error.strerror}. If it is open in a spreadsheet, close it."
        ) from None


def _refuse_if_open(path: Path) -> None:
    """A spreadsheet would save its own copy over the new rows."""
    for lock in (f"~${path.name}", f".~lock.{path.name}#"):
        if path.with_name(lock).exists():
            raise OutputError(
                f"{path} is open in a spreadsheet. Close it there, and try again. "
                f"If it is not open, delete {lock}."
            )


def _with_rows(old: bytes, plain: str, options: ReadOptions) -> bytes:
    """The file with the rows of a plain CSV text added, and any column that they need."""
    text, encoding = decode(old, options.layout.encoding)
    if STRAY_BYTES.search(text):  # as the reader does, take it to be Western
        text, encoding = decode(old, "windows-1252")
    separator = separator_of(text.encode(errors="replace"))
    lines = io.StringIO(text, newline="").readlines()
    table = [next(csv.reader([line], delimiter=separator), []) for line in lines]
    place = next((i for i, cells in enumerate(table) if "action" in map(key, cells)), 0)
    names, header = list(map(key, table[place])), lines[place].rstrip("\r\n")
    line_end = lines[place].removeprefix(header) or "\r\n"

    rows = list(csv.DictReader(io.StringIO(plain, newline="")))
    needed = [name for name in rows[0] if any(row[name] for row in rows) and name != "at"]
    lacking = [name for name in needed if name not in names]
    lines[place] = separator.join([header, *lacking]) + line_end
    if not lines[-1].endswith(("\r", "\n")):
        lines.append(line_end)
    has_points = any(re.fullmatch(r"-?\d*\.\d+", cell) for cells in table for cell in cells)
    added = io.StringIO(newline="")
    writer = csv.writer(added, delimiter=separator, lineterminator=line_end)
    for row in rows:
        if separator == ";" and not has_points:  # or the spreadsheet would take 1.2 for a date
            row["value"] = re.sub(r"(\.\d{3})$", r"\g<1>0", row["value"]).replace(".", ",")
        writer.writerow(row.get(name, "") for name in names + lacking)
    return _encoded("".join(lines) + added.getvalue(), old, encoding)


def _encoded(text: str, old: bytes, encoding: str) -> bytes:
    """In the file's own encoding, unless that lacks one of the new letters, as ASCII does."""
    mark = next((mark for mark in _BYTE_ORDER_MARKS if old.startswith(mark)), b"")
    try:
        return mark + text.encode("ascii" if old.isascii() else encoding, "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8-sig", "replace")


def _reads_as(data: bytes, name: str, edits: Sequence[Edit], options: ReadOptions) -> bool:
    def meaning(edit: Edit) -> tuple[object, ...]:
        texts = ("".join(text.split()) for text in (edit.by, edit.reason))
        return edit.station, edit.first, edit.last, edit.action, edit.field, edit.value, *texts

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        try:
            found = read_edits(Path(folder, name), options=options)
        except PanfillError:
            return False
    return [*map(meaning, found)] == [*map(meaning, edits)]


def _replace(path: Path, old: bytes, new: bytes) -> None:
    """By one write at the end if that will do, since the file then keeps its owner."""
    if path.exists():
        with path.open("r+b", buffering=0) as file:  # which fails if Excel has it open
            if file.read() != old:
                raise OutputError(f"{path} has just been changed by someone else. Try again.")
            if new.startswith(old):
                if file.write(new[len(old) :]) < len(new) - len(old):
                    file.truncate(len(old))
                    raise OutputError(f"cannot write {path}: the disk is full.")
                os.fsync(file.fileno())
                return
    with atomic_write(path) as draft:
        draft.write(new)
