"""Tables of edits, in and out."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from service.files.containers import InputFile, read_sheets, sheet_of_frame
from service.files.dates import read_dates
from service.files.names import identity, station_name
from service.files.notes import Notes, RecordError, quoted, some
from service.files.options import Layout, ReadOptions
from service.files.sheet import Sheet, distinct
from service.files.write import table_csv, write_table
from service.record.edits import Edit, number_occurrences
from service.record.reading import EXTRA_PREFIX
from service.record.record import Record

COLUMNS = ("station", "from", "to", "action", "field", "value", "by", "reason", "at")
_REQUIRED = ("station", "from", "action")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d+)")  # not 1,234, which may be either
_FORMULA_GUARD = re.compile(r"^'(?=\s*[-=+@])")  # put there by `write_table`


def read_edits(
    path: Path,
    records: Mapping[str, Record] | None = None,
    options: ReadOptions | None = None,
    stations: Collection[str] = (),
) -> list[Edit]:
    """A table's edits in its order. A bad one is refused by its line.

    Given `records`, so is an edit of a station or a channel that they lack. Otherwise any station
    will do, and those among `stations` are spelled as they are there.
    """
    options = options or ReadOptions()
    given = InputFile(path, Layout(encoding=options.layout.encoding), COLUMNS, Notes())
    return _edits(read_sheets(given)[0], records, options, stations)


def edits_of_frame(
    frame: pd.DataFrame, records: Mapping[str, Record], options: ReadOptions
) -> list[Edit]:
    """Read a DataFrame as a file with the same cells would be read."""
    if not isinstance(frame, pd.DataFrame):
        raise RecordError("edits must be a DataFrame: load a file with pandas first")
    if frame.empty:
        return []
    frame = frame.astype({"at": "string"}) if "at" in frame else frame  # or it would lose its time
    return _edits(sheet_of_frame("edits", frame), records, options)


def _edits(
    sheet: Sheet,
    records: Mapping[str, Record] | None,
    options: ReadOptions,
    stations: Collection[str] = (),
) -> list[Edit]:
    spelling = {identity(name): name for name in records or stations}
    skipped = set(map(identity, options.skip))
    edits = []
    for line, cells in _rows(sheet, options):
        name = cells.get("station", "")
        if identity(name) in skipped:
            continue
        try:
            edit = _edit(cells | {"station": spelling.get(identity(name), station_name(name))})
            if records is not None:
                _check_known(edit, records)
        except ValueError as error:
            raise RecordError(f"{sheet.origin} {sheet.line_word} {line}: {error}.") from None
        edits.append(edit)
    return list(number_occurrences(edits))


def edits_table(edits: Iterable[Edit]) -> pd.DataFrame:
    """The edits as `read_edits` takes them."""
    rows = [edit.model_dump(mode="json", by_alias=True) | {"to": str(edit.last)} for edit in edits]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype({"value": float})


def edits_csv(edits: Iterable[Edit]) -> bytes:
    return table_csv(edits_table(edits), exact=True)


def write_edits(edits: Iterable[Edit], path: Path) -> None:
    write_table(edits_table(edits), path, exact=True)


def _rows(sheet: Sheet, options: ReadOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line that is not blank, and its cells that are not."""
    headers = {name: header for name in COLUMNS if (header := sheet.find(name))}
    others = [name for name in sheet.cells.column_names if name not in (*headers.values(), "")]
    # A misspelt `to` or `field` would silently edit the wrong values.
    if not headers.keys() >= {*_REQUIRED} or (
        others and not headers.keys() >= {"to", "field", "value"}
    ):
        raise RecordError(
            f"{sheet.origin}: a table of edits has the columns {', '.join(COLUMNS[:-1])}, and "
            f"perhaps at. This one has {some(sheet.cells.column_names)}."
        )
    columns: dict[str, list[Any]] = {}
    for name, header in headers.items():
        texts, codes = distinct(sheet.cells[header])
        if name in ("to", "field", "value", "at"):
            texts = ["" if text == "NA" else text for text in texts]  # R's empty cell
        columns[name] = [_FORMULA_GUARD.sub("", texts[code]) for code in codes]
    columns["from"], columns["to"] = _spans(sheet, columns["from"], columns.get("to"), options)
    for row, line in enumerate(sheet.lines.tolist()):
        if cells := {name: column[row] for name, column in columns.items() if column[row]}:
            yield line, cells


def _spans(
    sheet: Sheet, firsts: list[str], lasts: list[str] | None, options: ReadOptions
) -> tuple[list[str], list[str]]:
    """Both columns as ISO dates, read together so that either can settle the date order.

    A month stands for all its days. A cell that is no date is left for the edit to refuse.
    """
    texts = firsts + [last or first for first, last in zip(firsts, lasts or firsts, strict=True)]
    cells = pa.table({"from, to": pa.array([text or None for text in texts], pa.string())})
    both = Sheet(sheet.origin, cells, np.tile(sheet.lines, 2), line_word=sheet.line_word)
    dates, is_month = read_dates(both, "from, to", options.layout.date_order, Notes())
    ends_month = is_month & (np.arange(len(texts)) >= len(firsts))
    dates = np.where(ends_month, (dates.astype("M8[M]") + 1).astype("M8[D]") - 1, dates)
    spelled = [
        text if np.isnat(date) else str(date) for text, date in zip(texts, dates, strict=True)
    ]
    return spelled[: len(firsts)], spelled[len(firsts) :]


def _edit(cells: dict[str, Any]) -> Edit:
    for name in _REQUIRED:
        if not cells.get(name):
            raise ValueError(f"{name} is empty")
    given = cells | {"action": cells["action"].lower()}
    if not cells.get("field", "").startswith(EXTRA_PREFIX):
        given["field"] = cells.get("field", "").lower()
    if text := cells.get("value"):
        text = {"true": "1", "false": "0"}.get(text.lower(), text)
        try:
            given["value"] = float(
                text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text
            )
        except ValueError:
            raise ValueError(f"value {quoted([text])[0]} is not a plain number") from None
    try:
        return Edit.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["loc"]:
            cause = f"{fault['loc'][0]} is {quoted([fault['input']])[0]}: {cause}"
        raise ValueError(cause) from None


def _check_known(edit: Edit, records: Mapping[str, Record]) -> None:
    if edit.station not in records:
        raise ValueError(f"there is no station {edit.station!r}, only {some(records, 5)}")
    if edit.field.startswith(EXTRA_PREFIX) and edit.field not in records[edit.station].extras:
        raise ValueError(f"{edit.station} has no channel {edit.field}")
