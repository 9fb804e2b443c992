"""From a file to its sheets. A new kind of file is one function and an entry in `READERS`."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import python_calamine

from service.files.delimited import read_delimited
from service.files.formats import ghcn
from service.files.notes import NoTableError, Notes, RecordError, counted, some
from service.files.options import Layout
from service.files.packing import errors_named, load, refuse_too_large
from service.files.sheet import (
    MAX_COLUMNS,
    Sheet,
    batches,
    refuse_too_wide,
    sheet_of_grid,
    text_array,
    too_many,
)
from service.files.text import utf8_text

MAX_CELLS = 200_000_000  # of a Parquet file, which can be tiny and still hold more than memory does
_MOST_EMPTY_CELLS = 2_000_000  # in the box around a worksheet's values, each of which takes memory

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
        return utf8_text(self.path, self.data(), self.layout.encoding, self.notes)


def read_sheets(given: InputFile) -> list[Sheet]:
    """The tables in a file: one, unless it is a workbook."""
    suffix = Path(given.path.name.lower().removesuffix(".gz")).suffix
    with errors_named(given.path):
        sheets = list(READERS.get(suffix, _text)(given))
    if not sheets:
        raise NoTableError(f"{given.path} holds no table.")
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


def _text(given: InputFile) -> Iterator[Sheet]:
    origin, (text, remark) = str(given.path), given.text()
    sheet = ghcn.read_headless(origin, text, given.notes)
    yield replace(
        sheet or read_delimited(origin, text, given.known, given.notes, given.measured),
        remark=remark,
    )


def _workbook(given: InputFile) -> Iterator[Sheet]:
    data = io.BytesIO(given.data())
    if zipfile.is_zipfile(data):
        archive = zipfile.ZipFile(data)
        refuse_too_large(given.path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" in name:
                _refuse_stray_cell(given.path, archive.read(name))
    data.seek(0)
    book = python_calamine.load_workbook(data)
    visible = python_calamine.SheetVisibleEnum.Visible
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
    if wanted := given.layout.sheet:
        if wanted not in book.sheet_names:
            raise RecordError(f"{given.path} has no sheet {wanted!r}, only {some(names)}.")
        names = [wanted]
    for name in names:
        origin = f"{given.path} [{name}]" if len(names) > 1 else str(given.path)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        try:
            yield sheet_of_grid(
                origin, sheet.to_python(skip_empty_area=False), given.known, given.measured
            )
        except NoTableError:
            if len(names) == 1:
                raise
            given.notes.add(origin, "ignored: the sheet holds no table")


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


def _parquet(given: InputFile) -> Iterator[Sheet]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.py_buffer(given.data()))
    if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
        raise RecordError(f"{given.path} holds more than {MAX_CELLS:,} cells. Split it.")
    yield sheet_of_frame(str(given.path), file.read().to_pandas(date_as_object=False))


def _json_lines(given: InputFile) -> Iterator[Sheet]:
    origin, tables, lines = str(given.path), [], []
    unread: list[int] = []
    names: dict[str, None] = {}
    for batch in batches(_json_objects(given.text()[0], unread)):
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
        given.notes.add(origin, remark)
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
