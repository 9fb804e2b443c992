"""From a file to its sheets. A new kind of file is one function and an entry in `READERS`."""

from __future__ import annotations

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine
from bs4.dammit import UnicodeDammit

from service.files import ghcn
from service.files.delimited import read_delimited
from service.files.notes import Notes, RecordError, counted, some
from service.files.options import Layout
from service.files.sheet import MAX_COLUMNS, Sheet, batches, sheet_of_grid, text_array, too_many

MAX_BYTES = 1 << 30  # of one file, unpacked
MAX_CELLS = 200_000_000  # of a Parquet file, which can be tiny and still hold more than memory does


@dataclass(frozen=True)
class InputFile:
    """A file to read, and what helps to find its table."""

    path: Path
    layout: Layout
    known: Collection[str]  # keys of the column names to look for
    notes: Notes

    def data(self) -> bytes:
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        with opener(self.path, "rb") as file:
            data: bytes = file.read(MAX_BYTES + 1)
        if not data:
            raise RecordError(f"{self.path} is empty.")
        self.limit(len(data))
        return data

    def text(self) -> bytes:
        """The file's text as UTF-8."""
        named = [self.layout.encoding.lower()] if self.layout.encoding else []
        text = UnicodeDammit(self.data(), named, user_encodings=["utf-8", "windows-1252"])
        if text.unicode_markup is None or text.contains_replacement_characters:
            raise RecordError(f"cannot read {self.path} as text. Name its encoding by --encoding.")
        if not (encoding := str(text.original_encoding)).startswith(("utf", *named)):
            self.notes.add(str(self.path), f"read as {encoding} text; --encoding names another")
        return text.unicode_markup.encode()

    def limit(self, size: int) -> None:
        if size > MAX_BYTES:
            raise RecordError(f"{self.path} holds more than {MAX_BYTES >> 20} MB. Split it.")


def read_sheets(source: InputFile) -> list[Sheet]:
    """The tables in a file: one, unless it is a workbook."""
    suffix = Path(source.path.name.lower().removesuffix(".gz")).suffix
    try:
        sheets = list(READERS.get(suffix, _text)(source))
    except (
        OSError,
        EOFError,
        UnicodeError,
        zlib.error,
        zipfile.BadZipFile,
        pa.ArrowException,
        python_calamine.CalamineError,
    ) as error:
        cause = getattr(error, "strerror", None) or error
        raise RecordError(f"cannot read {source.path}: {cause}") from None
    if not sheets:
        raise RecordError(f"{source.path} holds no table.")
    return sheets


def stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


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
        return pc.cast(
            pa.array(pd.DatetimeIndex(column).tz_localize(None)), pa.date32(), safe=False
        )
    if column.dtype in (np.float64, np.int64):
        return pa.array(column)
    # By way of text, a 32-bit 4.3 stays 4.3.
    return pa.array(column.astype("string")).cast(pa.string())


def _text(source: InputFile) -> Iterator[Sheet]:
    origin, text = str(source.path), source.text()
    yield ghcn.read_headless(origin, text, source.notes) or read_delimited(
        origin, text, source.known, source.notes
    )


def _workbook(source: InputFile) -> Iterator[Sheet]:
    data = io.BytesIO(source.data())
    if zipfile.is_zipfile(data):
        source.limit(sum(member.file_size for member in zipfile.ZipFile(data).infolist()))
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
            yield sheet_of_grid(origin, sheet.to_python(skip_empty_area=False), source.known)
        except RecordError:
            if len(names) == 1:
                raise
            source.notes.add(origin, "ignored: the sheet holds no table")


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
    for batch in batches(_json_objects(source.text(), unread)):
        for _, record in batch:
            names |= record
        if len(names) > MAX_COLUMNS:
            raise RecordError(f"{origin} has more than {MAX_COLUMNS} keys. Keep those needed.")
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
