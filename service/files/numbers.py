"""A column of cells as numbers, however they are written."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from service.files.notes import Notes, RecordError, counted, quoted, some
from service.files.options import DecimalMark, Layout
from service.files.sheet import Sheet, distinct, too_many
from service.files.units import Unit, find_unit
from service.record.reading import EXTRA_PREFIX, MAX_MAGNITUDE

_MISSING = re.compile(
    r"[-–—.*?/_x]*|n[./]?[adr]\.?|nan|null|nulo|none|m|miss(ing)?|no ?data|#n/a|<na>|\\n"  # noqa: RUF001
)
_CODES = (
    *(-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32768),
    *(999, 999.9, 9999, 9999.9, 99999, 32767),
    *(-7999, 7999, -6999, 6999),  # of Campbell loggers
)
# In panfill's units. A code that falls within these is a value: -99 tenths is a frosty night.
_POSSIBLE = {
    **dict.fromkeys(("tmax_c", "tmin_c", "tmean_c", "dewpoint_c"), (-50, 50)),
    **dict.fromkeys(("rain_mm", "pan_mm"), (0, 100)),
    "wind_total_ms": (0, 100),
    "solar_mj_m2": (0, 40),
    "vapour_kpa": (0, 5),
    "longitude": (-180, 180),
    "elevation_m": (0, 9000),
}
_NOON_SUN_MJ_M2 = 130  # if it lasted all day
_POSSIBLE_EXTRA = (-100, np.inf)
_WORDS: Mapping[str, Mapping[str, float]] = {
    "rain_mm": dict.fromkeys(("t", "tr", "trace", "nil", "微量"), 0.0),
    "pan_serviced": dict.fromkeys(("true", "yes", "y", "t"), 1.0)
    | dict.fromkeys(("false", "no", "n", "f"), 0.0),
}
# These can be over 1,000 in some unit.
_LARGE_FIELDS = ("solar_mj_m2", "vapour_kpa", "elevation_m", "wind_total_ms")
_ANY_FIELD_WORDS = {"calm": 0.0, "true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"([-+]?[.,]?\d(?:[\d.,]|[ '](?=\d{3}))*(?:e[-+]?\d+)?) ?(.*)")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?") for mark in ".,"}
# Numbers whose last mark cannot be one of thousands.
_PROOFS = {
    mark: rf"^ *[-+]?(\d*([., ']\d{{3}})*\{mark}(\d\d?|\d{{4,}})"
    rf"|(0?|\d{{4,}}|\d+\{other}\d{{3}})\{mark}\d+) *$"
    for mark, other in (".,", ",.")
}
_SAMPLE_ROWS = 2000
_SLIPS = 0.05  # a smaller share of numbers with a decimal point says nothing of the rest


def read_numbers(
    sheet: Sheet, header: str, name: str, unit: Unit | None, layout: Layout, notes: Notes
) -> NDArray[np.float64]:
    """The values of field `name` in the column `header`, still in the table's unit."""
    values = _plain(sheet, header, layout)
    if values is None:
        values = _spelled(sheet, header, name, unit, layout)
    values = _without_codes(sheet, values, name, unit, layout, notes)
    unread = np.abs(values) > MAX_MAGNITUDE
    if unread.any():
        if too_many(unread.sum(), (~np.isnan(values)).sum()):
            raise RecordError(
                f"{sheet.origin}: column {header!r} does not hold numbers: "
                f"{sheet.first(header, unread)}. Name a code for no value with --missing, "
                "and a unit with --unit."
            )
        cells = dict.fromkeys(quoted(sheet.cells[header].filter(unread).to_pylist()))
        remark = f"{counted(unread.sum(), 'cell')} of {header} ({some(cells, 3)})"
        notes.add(sheet.origin, f"could not read {remark}: {sheet.place(unread)}")
        values = np.where(unread, np.nan, values)
    return values


def _plain(sheet: Sheet, header: str, layout: Layout) -> NDArray[np.float64] | None:
    """The quick way, for a column of plain numbers whose points are surely decimal."""
    column = sheet.cells[header]
    try:
        column.slice(0, 100).cast(pa.float64())  # fails sooner than the whole column would
        values: NDArray[np.float64] = column.cast(pa.float64()).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    if not pa.types.is_string(column.type) or layout.decimal == "point":
        return values
    first = int(np.isnan(values).argmin()) if len(values) else 0
    sample = column.slice(first, 100)
    points = pc.sum(pc.match_substring(sample, ".")).as_py() or 0
    proven = not layout.decimal and _proofs(sample, ".") > _SLIPS * points
    return values if proven or not pc.any(pc.match_substring(column, ".")).as_py() else None


def _proofs(column: pa.ChunkedArray, mark: str) -> int:
    return int(pc.sum(pc.match_substring_regex(column, _PROOFS[mark])).as_py() or 0)


def _mark_of_file(sheet: Sheet) -> DecimalMark | None:
    """The decimal mark that the numbers of all columns prove."""
    sample = sheet.cells.take(np.arange(0, len(sheet.lines), len(sheet.lines) // _SAMPLE_ROWS + 1))
    texts = [column for column in sample.columns if pa.types.is_string(column.type)]
    points, commas = (sum(_proofs(column, mark) for column in texts) for mark in ".,")
    return "comma" if commas > points else "point" if points else None


def _spelled(
    sheet: Sheet, header: str, name: str, unit: Unit | None, layout: Layout
) -> NDArray[np.float64]:
    """Each cell as a number, NaN if it is missing, and infinity if it cannot be read."""
    raw, codes = distinct(sheet.cells[header])
    texts = [_normal(text) for text in raw]
    matches = [_NUMBER.fullmatch(text) for text in texts]
    mark = layout.decimal or _decimal_mark(sheet, name, [match[1] for match in matches if match])
    if mark is None:
        doubtful = np.array(["," in text or "." in text for text in texts])[codes]
        raise RecordError(
            f"{sheet.origin}: in column {header!r}, {sheet.first(header, doubtful)}, whose mark "
            "could be of decimals or thousands. Say which with --decimal comma or --decimal point."
        )
    words = _ANY_FIELD_WORDS | dict(_WORDS.get(name, {}))
    words |= {_normal(str(code)): np.nan for code in layout.missing}

    def number(text: str, match: re.Match[str] | None) -> float:
        if text in words:
            return words[text]
        if match is None:
            return np.nan if _MISSING.fullmatch(text) else np.inf
        if match[2] and (unit is None or find_unit(name, match[2]) != unit):
            return np.inf
        return _number(match[1], "." if mark == "comma" else ",")

    return np.array(list(map(number, texts, matches)), np.float64)[codes]


def _normal(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return plain.replace("\N{MINUS SIGN}", "-").replace("\0", "").lstrip("'")


def _decimal_mark(sheet: Sheet, name: str, numbers: list[str]) -> DecimalMark | None:
    """The mark that a column proves, or else the file. None if 1,234 or 1.234 could be either."""
    commas = [text for text in numbers if "," in text]
    points = [text for text in numbers if "." in text]
    decimal_commas = sum(not _GROUPED[","].fullmatch(text) for text in commas)
    decimal_points = sum(not _GROUPED["."].fullmatch(text) for text in points)
    if decimal_commas > decimal_points:
        # One slip of the finger must not turn every 4.125 into thousands.
        return "comma" if 2 * len(commas) > len(points) or _is_large(name) else "point"
    if decimal_points > _SLIPS * len(points) or not (commas or points):
        return "point"
    if len(points) == len(numbers) and not _is_large(name):  # they cannot all be over a thousand
        return "point"
    if name in ("latitude", "longitude"):
        return "comma" if commas else "point"
    if (mark := _mark_of_file(sheet)) and (sheet.separator or commas):
        return mark
    if mark == "comma" and _is_large(name):  # a workbook's 1.594 may have been a number or a text
        return None
    if commas:
        return None if _is_large(name) or len(commas) < len(numbers) else "comma"
    return None if _is_large(name) and sheet.separator == ";" else "point"


def _is_large(name: str) -> bool:
    return name in _LARGE_FIELDS or name.startswith(EXTRA_PREFIX)


def _number(text: str, thousands: str) -> float:
    if _GROUPED[thousands].fullmatch(text):
        text = text.replace(thousands, "")
    try:
        return float(re.sub("[ ']", "", text).replace(",", "."))
    except ValueError:
        return np.inf


def _without_codes(
    sheet: Sheet,
    values: NDArray[np.float64],
    name: str,
    unit: Unit | None,
    layout: Layout,
    notes: Notes,
) -> NDArray[np.float64]:
    missing = [x for code in layout.missing if np.isfinite(x := _number(str(code), ","))]
    low, high = _POSSIBLE_EXTRA if name.startswith(EXTRA_PREFIX) else _POSSIBLE.get(name, (0, 0))
    if sheet.logged and name == "solar_mj_m2":
        high = _NOON_SUN_MJ_M2
    large = values[(values <= -99) | (values >= 999)]
    codes = np.setdiff1d(large[np.isin(large, _CODES)], missing)
    for code, value in zip(codes, unit.convert(codes) if unit else codes, strict=True):
        if low <= value <= high:
            remark = f"took {code:g} as a value of {name}; if it is a code, add --missing={code:g}"
        else:
            remark = f"took {code:g} to mean missing"
            missing.append(code)
        notes.add(sheet.origin, remark)
    return np.where(np.isin(values, missing), np.nan, values) if missing else values
