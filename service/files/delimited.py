"""Text with commas, semicolons, tabs, bars or spaces between its cells. Arrow splits it."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from service.files.dates import numbered_columns
from service.files.notes import NoTableError, Notes, RecordError, counted, some
from service.files.sheet import (
    HEAD_ROWS,
    NumberedRow,
    Sheet,
    filled,
    find_header,
    headed,
    is_value,
    refuse_too_wide,
    too_many,
)

_SEPARATORS = "\t;|,"  # a tie goes to the first
_BLOCK_BYTES = 1 << 20  # no row may be longer


class _Rows(NamedTuple):
    """Rows of one width, each with the number of its first line."""

    cells: pa.Table
    lines: NDArray[np.int64]


def read_delimited(
    origin: str, text: bytes, known: Collection[str], notes: Notes, measured: bool = True
) -> Sheet:
    """A sheet from UTF-8 text whose lines end in LF or CRLF."""
    separator = separator_of(text)
    text = _without_padding(text, separator)
    head = _head(origin, lines := _first_lines(text), separator)
    index = find_header(origin, head, known)
    titles, names, below = headed(head, index, measured)
    if separator == " " and names[0] in ("#", "%", "!"):  # the header is written as a comment
        names = names[1:]
    if separator == " " and below and _ends_in_units(below[0], len(names)):
        names = below[0][: -len(names)] + names  # the date's name stands a line lower
    body, start = head[index + 1 + len(below) :], 0
    first_line = body[0][0] if body else len(lines) + 1
    for _ in range(first_line - 1):
        start = text.find(b"\n", start) + 1 or len(text)
    try:
        by_width = _split(origin, memoryview(text)[start:], separator, len(names), first_line)
        if measured:
            names, below = _without_gaps(origin, names, below, by_width, notes)
        rows, short = _fitted(origin, by_width, names, separator, notes)
    except RecordError:
        if not any(2 * sum(map(is_value, cells)) >= len(cells) > 1 for _, cells in body) and all(
            len(cells) != len(names) for _, cells in body[:3]
        ):
            raise NoTableError(f"{origin} holds no table.") from None
        raise
    return Sheet(
        origin,
        *rows,
        titles,
        below=below,
        short_lines=short,
        open_cell=_open_cell(text, separator, rows),
        separator=separator,
        by_position=True,
    )


def _open_cell(text: bytes, separator: str, rows: _Rows) -> tuple[int, int]:
    """The line and column of the last cell, if nothing follows it to show that it is whole."""
    if text[-1:] in b'\r\n"' + separator.encode() or not len(rows.lines):
        return 0, 0
    if (line := text.count(b"\n") + 1) != rows.lines[-1]:
        return 0, 0
    return line, max(
        (i for i, each in enumerate(rows.cells.columns) if each[-1].is_valid), default=0
    )


def _first_lines(text: bytes) -> list[bytes]:
    lines = islice(io.BytesIO(text), HEAD_ROWS)
    return [line[:_BLOCK_BYTES].rstrip(b"\r\n") for line in lines] or [b""]


def separator_of(text: bytes) -> str:
    """The one that cuts out the most numbers and dates."""
    lines = [line.decode(errors="replace") for line in _first_lines(text)]

    @cache
    def values(line: str, separator: str) -> int:
        return sum(is_value(cell.strip(' "')) for cell in line.split(separator))

    def score(separator: str) -> tuple[int, int]:
        holding = [line for line in lines if separator in line]
        return sum(values(line, separator) for line in holding), len(holding)

    # Spaces also stand inside names and dates, so they separate only where nothing else does.
    best = max(_SEPARATORS, key=score)
    if best == "," and 2 * sum(map(_has_spaces_and_decimal_commas, lines)) > len(lines):
        return " "
    spaced = sum(best not in line and values(line, " ") > 1 for line in lines)
    return " " if spaced > sum(best in line and values(line, best) > 0 for line in lines) else best


def _has_spaces_and_decimal_commas(line: str) -> bool:
    holding = [cell for cell in line.split() if "," in cell]
    return len(holding) > 1 and all(re.fullmatch(r"[-+]?[\d.]+,\d+", cell) for cell in holding)


def _without_padding(text: bytes, separator: str) -> bytes:
    """Arrow takes each space for a separator, and a quote after a space for part of the cell."""
    if separator != " ":
        mark = re.escape(separator.encode())
        if not re.search(rb'(?:\n|%s) +"' % mark, text[: 1 << 15]):
            return text
        return re.sub(rb'(?m)(^|%s) *("(?:[^"]|"")*+")' % mark, rb"\1\2", text)
    for space in "\t\r\N{NO-BREAK SPACE}":
        text = text.replace(space.encode(), b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _head(origin: str, lines: list[bytes], separator: str) -> list[NumberedRow]:
    """The first rows. A quote that a title leaves open is passed over."""
    mark = re.escape(separator.encode())
    closed = rb'(?:[^"\n]|"")*+(?:\n(?:[^"\n]|"")*+){0,3}" *(?=%s|$)' % mark
    quotes = re.compile(rb'(?:^|(?<=%s))(?:("%s)|")' % (mark, closed), re.MULTILINE)
    text = quotes.sub(lambda quote: quote[1] or b"'", b"\n".join(lines))
    width = Counter(line.count(separator.encode()) + 1 for line in lines).most_common(1)[0][0]
    rows = [
        (int(line), cells)
        for part in _split(origin, memoryview(text), separator, width, 1).values()
        for line, *cells in zip(part.lines, *part.cells.to_pydict().values(), strict=True)
    ]
    return sorted((line, [cell or "" for cell in cells]) for line, cells in rows)


def _ends_in_units(row: list[str], count: int) -> bool:
    return len(row) > count and all(cell.startswith("(") for cell in row[-count:])


def _split(
    origin: str, text: memoryview, separator: str, width: int, first_line: int
) -> dict[int, _Rows]:
    """The text's rows by their number of cells. Most are expected to have `width`."""
    refuse_too_wide(origin, width)
    try:
        cells, ragged = _parse(text, separator, width)
        numbers = {width: np.delete(np.arange(len(cells) + len(ragged)), [r[0] for r in ragged])}
        tables = {width: cells}
        for other in {count for _, count, _ in ragged}:
            refuse_too_wide(origin, other)
            numbers[other] = np.array([number for number, count, _ in ragged if count == other])
            rows = "\n".join(row for _, count, row in ragged if count == other).encode()
            tables[other], _ = _parse(memoryview(rows), separator, other)
    except pa.ArrowInvalid:  # a row is longer than a block
        lines = bytes(text).split(b"\n")
        odd = (i for i, line in enumerate(lines) if line.count(b'"') % 2 or line[_BLOCK_BYTES:])
        raise _unclosed(origin, first_line + next(odd, 0)) from None
    lines_in_row = np.ones(len(cells) + len(ragged), np.int64)
    blocks = np.array_split(np.frombuffer(text, np.uint8)[:-1], len(text) // _BLOCK_BYTES + 1)
    if sum(np.count_nonzero(block == ord("\n")) for block in blocks) >= len(lines_in_row):
        swallowing = []
        for count, table in tables.items():
            for column in table.columns:
                breaks = pc.count_substring(column, "\n").fill_null(0).to_numpy()
                lines_in_row[numbers[count]] += breaks
                broken = zip(numbers[count][breaks > 0], column.filter(breaks > 0), strict=True)
                swallowing += [row for row, cell in broken if _holds_rows(str(cell), separator)]
        if swallowing:
            raise _unclosed(origin, first_line + lines_in_row[: min(swallowing)].sum())
    starts = first_line + np.cumsum(lines_in_row) - lines_in_row
    return {count: _Rows(table, starts[numbers[count]]) for count, table in tables.items()}


def _parse(
    text: memoryview, separator: str, width: int
) -> tuple[pa.Table, list[tuple[int, int, str]]]:
    """The rows that have `width` cells, and each other one's index, width and text."""
    ragged, names = [], list(map(str, range(width)))

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append((row.number - 1, row.actual_columns, row.text))
        return "skip"

    cells = pyarrow.csv.read_csv(
        pa.py_buffer(text or b"\n"),
        # With threads, Arrow does not know the rows' numbers.
        pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    return cells, ragged


def _holds_rows(cell: str, separator: str) -> bool:
    return any(
        separator in line and any(map(is_value, line.split(separator)))
        for line in cell.splitlines()[1:]
    )


def _unclosed(origin: str, line: int) -> RecordError:
    return RecordError(
        f"{origin}: line {line} cannot be split into cells. "
        "Look there for a quote that is never closed."
    )


def _without_gaps(
    origin: str, names: list[str], below: list[list[str]], by_width: dict[int, _Rows], notes: Notes
) -> tuple[list[str], list[list[str]]]:
    """The header without its empty cells, if the rows have a cell for each name and no more."""
    named = [index for index, name in enumerate(names) if name]
    widths = Counter({width: len(rows.lines) for width, rows in by_width.items() if width > 1})
    if not widths or widths.most_common(1)[0][0] != len(named) or all(names[: len(named)]):
        return names, below
    if any(filled(c).any() for rows in by_width.values() for c in rows.cells.columns[len(named) :]):
        return names, below
    if not all(filled(by_width[len(named)].cells.column(index)).any() for index in (0, -1)):
        return names, below  # a row that starts or ends with a separator has one cell fewer
    notes.add(origin, "passed over the header's empty cells, which the rows do not have")
    units = [[row[index] for index in named if index < len(row)] for row in below]
    return [names[index] for index in named], units


def _fitted(
    origin: str, by_width: dict[int, _Rows], names: list[str], separator: str, notes: Notes
) -> tuple[_Rows, list[int]]:
    """The rows whose cells each have a column, and the lines of the short ones.

    Short rows pass, except between spaces, where any cell could be the gap. In a register, the
    calendar may yet tell which.
    """
    parts, misfits = [], []
    exact = separator == " " and not numbered_columns(names)
    short: list[int] = []
    for width, (cells, lines) in by_width.items():
        unfit = np.full(len(lines), exact and 1 < width < len(names))
        for column in cells.columns[len(names) :]:
            unfit |= filled(column)
        misfits += lines[unfit].tolist()
        short += lines[~unfit].tolist() if 1 < width < len(names) else []
        empty = [pa.nulls(len(lines), pa.string())] * (len(names) - width)
        table = pa.table([*cells.columns[: len(names)], *empty], names)
        parts.append(_Rows(table.filter(~unfit) if unfit.any() else table, lines[~unfit]))
    fault = f"{'more or fewer' if exact else 'more'} cells than the header"
    misfits.sort()
    if too_many(len(misfits), sum(len(rows.lines) for rows in by_width.values())):
        raise RecordError(
            f"{origin}: lines {some(misfits)} have {fault} has names. Name every column, and "
            "separate the cells by semicolons if they hold commas or are left blank."
        )
    if misfits:
        notes.add(origin, f"left out {counted(len(misfits), 'line')} with {fault}: {some(misfits)}")
    if short:
        remark = f"took the last cells of {counted(len(short), 'short line')} as empty"
        notes.add(origin, f"{remark}: {some(sorted(short))}")
    cells = pa.concat_tables([part.cells for part in parts])
    lines = np.concatenate([part.lines for part in parts])
    if (np.diff(lines) < 0).any():
        cells, lines = cells.take(lines.argsort()), np.sort(lines)
    return _Rows(cells, lines), short
