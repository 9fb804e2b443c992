"""From a file to its sheets. A new kind of file is one function and an entry in `READERS`."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import python_calamine
import webencodings

from service.files.delimited import read_delimited
from service.files.folder import OPTION_FILES, has_record_name, is_hidden
from service.files.formats import ghcn
from service.files.notes import NoTableError, Notes, RecordError, counted, some
from service.files.options import Layout
from service.files.sheet import (
    MAX_COLUMNS,
    Sheet,
    batches,
    refuse_too_wide,
    sheet_of_grid,
    text_array,
    too_many,
)

MAX_BYTES = 1 << 30  # of one file, unpacked
MAX_CELLS = 200_000_000  # of a Parquet file, which can be tiny and still hold more than memory does
MAX_MEMBERS = 10_000  # of a zip
_MOST_EMPTY_CELLS = 2_000_000  # in the box around a worksheet's values, each of which takes memory

_OPTIONS = {name: option for option, name in OPTION_FILES.items()}
_LONE_RETURN = re.compile(r"\r(?=[^\n])")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")  # as the error handler `surrogateescape` keeps them
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


@dataclass(frozen=True)
class InputFile:
    """A file to read, and what helps to find its table."""

    path: Path
    layout: Layout
    known: Collection[str]  # keys of the column names to look for
    notes: Notes
    content: bytes | None = None  # if it has been loaded
    measured: bool = False  # a record, and not a table of stations or edits

    def data(self) -> bytes:
        return load(self.path) if self.content is None else self.content

    def text(self) -> tuple[bytes, str]:
        """The file's text as UTF-8, and a remark if some of its bytes were not in its encoding."""
        text, encoding = decode(self.data(), self.layout.encoding)
        if _LONE_RETURN.search(text, 0, 1 << 20):
            text = _LONE_RETURN.sub("\n", text)
        if len(re.findall("\0+", text[:1000])) > 20:
            fix = "Name its encoding by --encoding, such as utf-16-le."
            raise RecordError(f"cannot read {self.path} as text. {fix}")
        if text.isascii() or not _STRAY_BYTES.search(text):
            return text.encode(), ""
        lines = [i for i, line in enumerate(text.split("\n"), 1) if _STRAY_BYTES.search(line)]
        remark = (
            f"undecodable bytes in line{'s' * (len(lines) > 1)} {some(lines, 3)} are not "
            f"{encoding}, and were taken for Windows-1252; --encoding names another"
        )
        self.notes.add(str(self.path), remark)
        return _STRAY_BYTES.sub(_as_western, text).encode(), f" Note that {remark}."


def decode(data: bytes, name: str | None) -> tuple[str, str]:
    """The text and its encoding: that of its byte-order mark, or else the one named, or UTF-8."""
    named = webencodings.Encoding(name or "utf-8", codecs.lookup(name or "utf-8"))
    text, encoding = webencodings.decode(data, named, "surrogateescape")
    return text, encoding.name


def _as_western(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("windows-1252", "replace")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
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
    with _reading(path), path.open("rb") if packed is None else io.BytesIO(packed) as file:
        zipped = path.suffix.lower() == ".gz"
        data = (gzip.GzipFile(fileobj=file) if zipped else file).read(MAX_BYTES + 1)
    if not data:
        raise NoTableError(f"{path} is empty.")
    _limit(path, len(data))
    return data


def _limit(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise RecordError(f"{path} holds more than {MAX_BYTES >> 20} MB. Split it.")


def unpack(path: Path, notes: Notes) -> Iterator[tuple[Path, bytes]]:
    """A file and its bytes. Of a zip, each record in it and in the zips that it holds."""
    size = 0
    for count, (member, data) in enumerate(_members(path, load(path), notes, depth=2)):
        _limit(path, size := size + len(data))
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
    with _reading(path), zipfile.ZipFile(io.BytesIO(data)) as archive:
        _limit(path, sum(member.file_size for member in archive.infolist()))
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


def read_sheets(source: InputFile) -> list[Sheet]:
    """The tables in a file: one, unless it is a workbook."""
    suffix = Path(source.path.name.lower().removesuffix(".gz")).suffix
    with _reading(source.path):
        sheets = list(READERS.get(suffix, _text)(source))
    if not sheets:
        raise NoTableError(f"{source.path} holds no table.")
    return sheets


def sheet_of_frame(origin: str, frame: pd.DataFrame) -> Sheet:
    """A DataFrame as a sheet. Its index is read too if it has a name or holds dates."""
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
        frame = frame.rename_axis("date")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    columns = [_typed(column) for _, column in frame.items()]
    cells = pa.table(columns, [str(name) for name in frame.columns])
    return Sheet(origin, cells, np.arange(len(frame)) + 1, line_word="row")


def _typed(column: pd.Series[Any]) -> pa.Array:
    if pd.api.types.is_datetime64_any_dtype(column):
        return pa.array(column)
    if column.dtype in (np.float64, np.int64):
        return pa.array(column)
    # By way of text, a 32-bit 4.3 stays 4.3.
    return pa.array(column.astype("string")).cast(pa.string())


def _text(source: InputFile) -> Iterator[Sheet]:
    origin, (text, remark) = str(source.path), source.text()
    sheet = ghcn.read_headless(origin, text, source.notes)
    yield replace(
        sheet or read_delimited(origin, text, source.known, source.notes, source.measured),
        remark=remark,
    )


def _workbook(source: InputFile) -> Iterator[Sheet]:
    data = io.BytesIO(source.data())
    if zipfile.is_zipfile(data):
        archive = zipfile.ZipFile(data)
        _limit(source.path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" in name:
                _refuse_stray_cell(source.path, archive.read(name))
    data.seek(0)
    book = python_calamine.load_workbook(data)
    visible = python_calamine.SheetVisibleEnum.Visible
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
    if wanted := source.layout.sheet:
        if wanted not in book.sheet_names:
            raise RecordError(f"{source.path} has no sheet {wanted!r}, only {some(names)}.")
        names = [wanted]
    for name in names:
        origin = f"{source.path} [{name}]" if len(names) > 1 else str(source.path)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        try:
            yield sheet_of_grid(
                origin, sheet.to_python(skip_empty_area=False), source.known, source.measured
            )
        except NoTableError:
            if len(names) == 1:
                raise
            source.notes.add(origin, "ignored: the sheet holds no table")


def _refuse_stray_cell(path: Path, worksheet: bytes) -> None:
    """The workbook library fills the box around all values, so one far from the rest is costly."""
    cells = _FILLED_CELL.findall(worksheet)
    if not cells:
        return
    right = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters))
    width = sum(26**i * (letter - ord("@")) for i, letter in enumerate(reversed(right)))
    lowest = max(cells, key=lambda cell: int(cell[1]))
    if width * int(lowest[1]) > _MOST_EMPTY_CELLS + 10 * len(cells):
        farthest = lowest if width <= MAX_COLUMNS else next(c for c in cells if c[0] == right)
        raise RecordError(
            f"{path} has a value in cell {b''.join(farthest).decode()}, far from the rest. "
            "Delete it, or save the sheet as CSV."
        )


def _parquet(source: InputFile) -> Iterator[Sheet]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.py_buffer(source.data()))
    if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
        raise RecordError(f"{source.path} holds more than {MAX_CELLS:,} cells. Split it.")
    yield sheet_of_frame(str(source.path), file.read().to_pandas(date_as_object=False))


def _json_lines(source: InputFile) -> Iterator[Sheet]:
    origin, tables, lines = str(source.path), [], []
    unread: list[int] = []
    names: dict[str, None] = {}
    for batch in batches(_json_objects(source.text()[0], unread)):
        for _, record in batch:
            names |= record
        refuse_too_wide(origin, len(names))
        lines += [line for line, _ in batch]
        columns = {name: text_array([record.get(name) for _, record in batch]) for name in names}
        tables.append(pa.table(columns))
    if not lines or too_many(len(unread), len(unread) + len(lines)):
        raise RecordError(f"{origin} does not hold one JSON object on each line: {some(unread)}")
    if unread:
        remark = f"left out {counted(len(unread), 'line')} without a JSON object: {some(unread)}"
        source.notes.add(origin, remark)
    cells = pa.concat_tables(tables, promote_options="default")
    yield Sheet(origin, cells, np.array(lines))


def _json_objects(text: bytes, unread: list[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    if b"NaN" in text:  # Python's json module writes it, though JSON does not have it
        text = re.sub(rb": ?NaN(?=\s*[,}])", b":null", text)
    for number, line in enumerate(text.splitlines(), 1):
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            record = None
        if isinstance(record, dict):
            yield number, record
        elif line.strip():
            unread.append(number)


# Any other ending is read as text.
READERS: dict[str, Callable[[InputFile], Iterator[Sheet]]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _workbook),
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _json_lines),
}
