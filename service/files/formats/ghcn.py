"""NOAA's GHCN-Daily, as `.dly`, as a CSV with a row per value, and as one with a row per day."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from service.files.delimited import read_delimited
from service.files.notes import Notes, counted, some
from service.files.options import Layout
from service.files.sheet import Sheet, distinct, key
from service.files.units import UNSTATED

PAN_HEIGHT_M = 0.5  # where a Class A pan's anemometer turns

_LONG_HEADER = ("ID", "DATE", "ELEMENT", "DATA_VALUE", "M_FLAG", "Q_FLAG", "S_FLAG", "OBS_TIME")
LONG_SIGNATURE = ("ID", "DATE", "ELEMENT", "DATA_VALUE", "Q_FLAG")
_LONG_ROW = re.compile(rb'(?m)^"?[A-Z]{2}\w{9}"?([,;\t]) ?"?\d{8}"?\1 ?"?[A-Z][A-Z\d]{3}"?\1')
_DLY_START = re.compile(rb"(?m)^[A-Z]{2}[\w-]{9}\d{4}(0[1-9]|1[0-2])[A-Z][A-Z\d*]{3}[ \d-]{4}\d")
_DLY_LINE = np.dtype(
    [
        ("id", "S11"),
        ("year", "S4"),
        ("month", "S2"),
        ("element", "S4"),
        ("days", [("value", "S5"), ("m_flag", "S1"), ("q_flag", "S1"), ("s_flag", "S1")], 31),
    ]
)

# An element's field and unit. A multi-day total comes after the daily value, and so prevails.
_ELEMENTS = {
    "TMAX": ("tmax_c", "0.1 C"),
    "TMIN": ("tmin_c", "0.1 C"),
    "PRCP": ("rain_mm", "0.1 mm"),
    "WDMV": ("wind_ms", "km/day"),
    "MDWM": ("wind_total_ms", "km/day"),
    "DAWM": ("wind_days", None),
    "DAEV": ("pan_days", None),
    "EVAP": ("pan_mm", "0.1 mm"),
    "MDEV": ("pan_mm", "0.1 mm"),
}


def read_headless(origin: str, text: bytes, notes: Notes) -> Sheet | None:
    """A sheet with a row per value, if the text is one of NOAA's files that have no header."""
    head = text[:4096]
    if _DLY_START.search(head):
        return _read_dly(origin, text, notes)
    if (match := _LONG_ROW.search(head)) and b"element" not in head.lower():
        header = match[1].join(name.encode() for name in _LONG_HEADER)
        sheet = read_delimited(origin, header + b"\n" + text, set(map(key, _LONG_HEADER)), notes)
        return replace(sheet, lines=sheet.lines - 1, short_lines=())
    return None


def _read_dly(origin: str, text: bytes, notes: Notes) -> Sheet:
    kept, unread, others = {}, [], set()
    for number, line in enumerate(text.splitlines(), 1):
        # An editor may strip the last day's three flags, which are blank.
        whole = _DLY_LINE.itemsize - 3 <= len(line.rstrip()) <= _DLY_LINE.itemsize
        if not (whole and line.isascii() and _DLY_START.match(line)):
            unread += [number] * bool(line.strip())
        elif (element := line[17:21].decode()) in _ELEMENTS:
            kept[number] = line.rstrip().ljust(_DLY_LINE.itemsize)
        else:
            others.add(element)
    if unread:
        notes.add(origin, f"could not read {counted(len(unread), 'line')}: {some(unread)}")
    _note_ignored(origin, others, notes)
    months = np.frombuffer(b"".join(kept.values()), _DLY_LINE)
    starts = (months["year"] + b"-" + months["month"]).astype("U7").astype("M8[M]")
    dates = starts.astype("M8[D]")[:, None] + np.arange(31)
    real = (dates.astype("M8[M]") == starts[:, None]) & (months["days"]["value"] != b"-9999")
    row, days = np.nonzero(real)[0], months["days"][real]
    cells = {
        "ID": pa.array(months["id"], pa.string()).take(row),
        "DATE": pa.array(dates[real]),
        "ELEMENT": pa.array(months["element"], pa.string()).take(row),
        "DATA_VALUE": pc.ascii_trim_whitespace(pa.array(days["value"], pa.string())),
        "Q_FLAG": pa.array(days["q_flag"], pa.string()),
    }
    return Sheet(origin, pa.table(cells), np.array(list(kept), np.int64)[row])


def row_per_value(sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
    """`.dly` files and those under `by_station`."""
    station, day, element, value, flag = (sheet.cells[sheet.find(name)] for name in LONG_SIGNATURE)
    texts, elements = distinct(element)
    names = [key(text).upper() for text in texts]
    _note_ignored(sheet.origin, {name for name in names if name and name not in _ELEMENTS}, notes)
    # A value that is given twice gets a second row, so that a contradiction comes to light.
    keys = pd.DataFrame({"id": distinct(station)[1], "day": distinct(day)[1], "element": elements})
    keys["element"] = keys.groupby(["id", "day", "element"], sort=False).cumcount()
    rows = keys.groupby(["id", "day", "element"], sort=False).ngroup().to_numpy()
    shown = np.unique(rows, return_index=True)[1]  # the line that stands for each row
    cells = {"STATION": station.take(shown), "DATE": day.take(shown)}
    flags, flag_codes = distinct(flag)
    failed = np.array([bool(text) for text in flags], bool)[flag_codes]
    for name in _ELEMENTS:
        mine = np.array([text == name for text in names], bool)[elements]
        if mine.any():
            _note_failed(sheet, name, mine & failed, notes)
            source = np.full(len(shown), -1)
            source[rows[mine & ~failed]] = np.flatnonzero(mine & ~failed)
            cells[name] = value.take(pa.array(source, mask=source < 0))
            shown = np.where(source < 0, shown, source)
    return _with_layout(replace(sheet, cells=pa.table(cells), lines=sheet.lines[shown]), notes)


def row_per_day(sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
    """The files under `access`, and orders from Climate Data Online."""
    cells = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    in_tenths = True
    for name in _ELEMENTS:
        header, attributes = sheet.find(name), sheet.find(f"{name}_ATTRIBUTES")
        if header is None:
            continue
        cells[name] = cells.pop(header)
        in_tenths &= not any(re.search(r"[.,]\d*[1-9]", text) for text in distinct(cells[name])[0])
        if attributes:
            texts, codes = distinct(cells.pop(attributes))
            failed = np.array([bool(re.match(r"[^,]*, *\w", text)) for text in texts], bool)[codes]
            _note_failed(sheet, name, failed, notes)
            cells[name] = pc.if_else(failed, None, cells[name])
    sheet, layout = _with_layout(replace(sheet, cells=pa.table(cells)), notes)
    if not in_tenths:  # an order is in inches or millimetres, and does not say which
        layout = replace(layout, units=dict.fromkeys(layout.units, UNSTATED))
    return sheet, layout.under(Layout(columns={"elevation_m": "ELEVATION"}))


def _with_layout(sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
    cells, names = sheet.cells, sheet.cells.column_names
    if "DAEV" in names:  # it counts the days of MDEV, and says nothing of that day's EVAP
        total = cells["MDEV"] if "MDEV" in names else pa.nulls(len(cells), pa.string())
        days = pc.if_else(pc.is_valid(total), cells["DAEV"], None)
        cells = cells.set_column(names.index("DAEV"), "DAEV", days)
    if "EVAP" in names and "MDEV" in names:
        merged = pc.coalesce(cells["MDEV"], cells["EVAP"])
        cells = cells.drop_columns(["EVAP", "MDEV"]).append_column("EVAP", merged)
    present = {name: each for name, each in _ELEMENTS.items() if name in cells.column_names}
    notes.add(
        sheet.origin,
        "GHCN-Daily: assumed that each value belongs to its date (no shift), and that the wind "
        f"run was measured at pan height ({PAN_HEIGHT_M} m)",
    )
    return replace(sheet, cells=cells, below=()), Layout(
        columns={field: name for name, (field, _) in present.items()},
        units={field: unit for field, unit in present.values() if unit},
        site={"wind_height_m": PAN_HEIGHT_M},
    )


def _note_failed(sheet: Sheet, element: str, failed: np.ndarray, notes: Notes) -> None:
    if failed.any():
        what = f"{counted(failed.sum(), f'{element} value')} that failed NOAA's quality check"
        notes.add(sheet.origin, f"left out {what}: {sheet.place(failed)}")


def _note_ignored(origin: str, elements: set[str], notes: Notes) -> None:
    if elements:
        notes.add(origin, f"ignored the elements {some(sorted(elements), 40)}")
