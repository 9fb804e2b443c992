"""A table's cells before any meaning is given to them, and where its header is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, takewhile, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from service.files.notes import NoTableError, RecordError, quoted, some

HEAD_ROWS = 200  # the header must be among these
MAX_COLUMNS = 1000
BATCH_ROWS = 5000  # held as Python objects at one time

NumberedRow = tuple[int, Sequence[Any]]  # a line number and its cells

_VALUE = re.compile(r"[-+]?[.,]?\d[\d.,/:TZ+-]*( [\d:.Z+-]+)?")
_DATE_IN_WORDS = re.compile(r"\d{4}|\d\D+\d\d")
_DAYS = frozenset(map(str, range(1, 29)))
_MOST_UNIT_ROWS = 3
_SMALL_WORDS = frozenset(("the", "and", "for", "of", "are", "was", "with", "del", "und", "les"))


@dataclass(frozen=True)
class Sheet:
    """The cells below a header: text, or numbers where the file keeps them so. Empty is null."""

    origin: str  # the file, as messages name it
    cells: pa.Table
    lines: NDArray[np.int64]
    titles: Sequence[str] = ()  # the lines above the header, with tabs between their cells
    line_word: str = "line"
    below: Sequence[Sequence[str]] = ()  # the rows between header and values, such as of units
    short_lines: Sequence[int] = ()  # those that lacked their last cells
    open_cell: tuple[int, int] = (0, 0)  # the line and column of a cell that the text ends within
    separator: str = ""
    by_position: bool = False  # only its place in a row ties a value to its name
    remark: str = ""  # for any message that a column was not found
    logged: bool = False  # each row's time ends its interval, even if there is one row a day

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(key, self.cells.column_names))

    def under_header(self, header: str) -> list[str]:
        """A column's cells in the rows `below`."""
        index = self.cells.column_names.index(header)
        return [row[index] if index < len(row) else "" for row in self.below]

    def where(self, rows: NDArray[np.bool_]) -> Sheet:
        return replace(self, cells=self.cells.filter(rows), lines=self.lines[rows])

    def with_column(self, header: str, column: pa.Array) -> Sheet:
        """The sheet with a column replaced, or added after the others."""
        if header not in (headers := self.cells.column_names):
            return replace(self, cells=self.cells.append_column(header, column))
        return replace(self, cells=self.cells.set_column(headers.index(header), header, column))

    def find(self, name: str) -> str | None:
        """The header that is `name`, whatever its letter case, spaces and punctuation."""
        headers: list[str] = self.cells.column_names
        wanted = key(name)
        found = [header for header in headers if header == name] or [
            header for header, each in zip(headers, self._keys, strict=True) if each == wanted
        ]
        if len(found) > 1:
            raise RecordError(f"{self.origin}: two columns are called {name!r}. Rename one.")
        return found[0] if found else None

    def place(self, rows: NDArray[np.bool_]) -> str:
        """Where the marked rows are, such as `lines 4, 17`."""
        lines = np.unique(self.lines[rows])
        return f"{self.line_word}{'s' * (len(lines) > 1)} {some(lines)}"

    def first(self, header: str, rows: NDArray[np.bool_]) -> str:
        """The first marked cell of a column and its place, for a message."""
        row = int(rows.argmax())
        (cell,) = quoted([self.cells[header][row].as_py() or ""])
        return f"{self.line_word} {self.lines[row]} has {cell}"


@lru_cache(4096)
def key(name: str) -> str:
    """What is left of a column's name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(4096)
def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return _VALUE.fullmatch(cell.strip()) is not None


def distinct(column: pa.ChunkedArray) -> tuple[list[str], NDArray[np.int32]]:
    """A column's different texts, and each row's index among them.

    Records repeat themselves, so careful Python can afford to read each text once.
    """
    encoded = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
    texts = encoded.dictionary.cast(pa.string()).to_pylist()
    return [(text or "").strip() for text in texts], encoded.indices.to_numpy()


def filled(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Which cells hold more than spaces."""
    lengths = pc.binary_length(pc.ascii_trim_whitespace(column.cast(pa.string()))).fill_null(0)
    return np.asarray(lengths.to_numpy() > 0)


def text_array(cells: Sequence[Any]) -> pa.Array:
    """Cells of any type as text. A whole number has no point, so that it can be a station's id."""
    texts = None
    with suppress(pa.ArrowException, OverflowError):  # the quick way, for cells of one plain type
        if (array := pa.array(cells)).type in (pa.string(), pa.int64(), pa.float64()):
            texts = array.cast(pa.string())
    if texts is None:
        texts = pa.array(map(_text, cells), pa.string())
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    return "" if cell is None else str(cell)


def find_header(origin: str, head: Sequence[NumberedRow], known: Collection[str]) -> int:
    """Which of the first rows names the columns: the wordiest that is no wider than the values.

    Names whose key is in `known` count extra. Of equals, the one nearest to the values wins.
    """
    rows = [[text for cell in cells if (text := _text(cell).strip())] for _, cells in head]
    if not any(rows):
        raise NoTableError(f"{origin} is empty.")
    words = [_words(row) for row in rows]
    valued = [
        i for i, row in enumerate(rows) if len(words[i]) < len(row) and any(map(is_value, row))
    ]
    filled = np.median([len(rows[i]) for i in valued] or [0])
    width = np.median([len(head[i][1]) for i in valued] or [MAX_COLUMNS])

    def score(index: int) -> tuple[float, int]:
        excess = max(0, len(rows[index]) - width)
        to_values = next((i - index for i in valued if i > index), HEAD_ROWS)
        named = len(words[index]) + 3 * sum(word in known for word in words[index])
        is_prose = bool(words[index] & _SMALL_WORDS)
        return (len(words[index]) / 4 if is_prose else named) - 2 * excess, -to_values

    wordy = [i for i, row in enumerate(rows) if len(words[i]) > max(1, len(row) / 2, filled / 2)]
    if not wordy:
        raise NoTableError(
            f"{origin}: none of its first {HEAD_ROWS} lines names two or more columns. "
            "Add a header row, such as station,date,tmax_c,pan_mm."
        )
    best = max(wordy, key=score)
    return next(index for index in wordy if words[index] == words[best])


def _words(row: Sequence[str]) -> set[str]:
    """The keys of a row's names. A register names its columns by the days of the month."""
    numbered = len(row) > len(_DAYS) and {cell.lstrip("0") for cell in row} >= _DAYS
    return {key(cell) for cell in row if numbered or not is_value(cell)}


def headed(
    head: Sequence[NumberedRow], index: int, measured: bool
) -> tuple[list[str], list[str], list[list[str]]]:
    """The title lines above the header at `index`, the columns' names, and rows of units.

    Only among `measured` values is a row of words one of units.
    """
    titles = ["\t".join(map(_text, cells)).strip() for _, cells in head[:index]]
    names, *rows = (
        [" ".join(_text(cell).split()) for cell in cells]
        for _, cells in head[index : index + 1 + _MOST_UNIT_ROWS]
    )

    def without_values(row: Sequence[str]) -> bool:
        return not any(is_value(cell) or _DATE_IN_WORDS.search(cell) for cell in row)

    return titles, names, list(takewhile(without_values, rows)) if measured else []


def refuse_too_wide(origin: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise RecordError(f"{origin} has more than {MAX_COLUMNS} columns. Keep only those needed.")


def sheet_of_grid(
    origin: str, grid: Sequence[Sequence[Any]], known: Collection[str], measured: bool
) -> Sheet:
    """A sheet from a worksheet's rows, with the header somewhere near the top."""
    head = list(enumerate(grid[:HEAD_ROWS], 1))
    refuse_too_wide(origin, len(grid[0]) if grid else 0)
    index = find_header(origin, head, known)
    titles, names, below = headed(head, index, measured)
    start = index + 1 + len(below)
    cells, lines = _tabulate(enumerate(grid[start:], start + 1), names)
    return Sheet(origin, cells, lines, titles, "row", below, by_position=True)


def _tabulate(rows: Iterable[NumberedRow], names: list[str]) -> tuple[pa.Table, NDArray[np.int64]]:
    """Rows as columns of text, and their line numbers."""
    tables, lines = [pa.table([text_array([])] * len(names), names)], []
    for batch in batches(rows):
        lines += [line for line, _ in batch]
        columns = islice(zip_longest(names, *(cells for _, cells in batch)), len(names))
        tables.append(pa.table([text_array(column[1:]) for column in columns], names))
    return pa.concat_tables(tables), np.array(lines, np.int64)


def batches(rows: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, BATCH_ROWS)):
        yield batch


def too_many(bad: int, total: int) -> bool:
    """Whether what cannot be read is a fault of the layout, not a few slips in a good file."""
    return bad > max(10, total / 5) or 0 < bad == total
