"""A column of cells as dates, however they are written."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from service.files.notes import Notes, RecordError
from service.files.options import DateOrder
from service.files.sheet import Sheet, distinct, key

Dates = NDArray[np.datetime64]

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_ISO = re.compile(r"([12]\d{3})-(\d\d)-(\d\d)")
_TIME = re.compile(r"[t ,]+(\d{1,2}:\d\d.*|\d{4,6}z)$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_YEAR_LAST = re.compile(r"^([0-3]\d)([0-3]\d)((?:19|20)\d\d)$")  # 19 and 20 cannot be months
_SIX = re.compile(r"^(\d\d)(\d\d)(\d\d)$")
_YEAR_MONTH = re.compile(r"(18|19|20)\d\d(0[1-9]|1[0-2])")
_TOKEN = re.compile(r"\d{1,13}|[a-z]+")
_DAY = re.compile(r"(\D*?)0?([1-9]|[12]\d|3[01])(?:st|nd|rd|th)?(\D*)")
SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_RECENT_SERIAL = 30_000  # 1982; as years and days, these would be of the 1930s and 1940s
_ORDINAL = re.compile(r"((?:18|19|20)\d\d)[-/ ]?(\d{3})")


class _Spelling(NamedTuple):
    """The date that a text gives in each order of day, month and year."""

    dmy: date | None = None
    mdy: date | None = None
    ymd: date | None = None
    month_only: bool = False
    assumption: str = ""


def read_dates(
    sheet: Sheet, header: str, order: DateOrder | None, notes: Notes
) -> tuple[Dates, NDArray[np.bool_]]:
    """Each row's date, NaT where there is none, and whether it names only a month."""
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # the quick way, for ISO dates
        if not pa.types.is_integer(sheet.cells[header].type):
            return sheet.cells[header].cast(pa.date32()).to_numpy(), np.zeros(
                len(sheet.lines), bool
            )
    texts, codes = distinct(sheet.cells[header])
    if order == "yyddd" or (order != "serial" and _are_years_and_days(sheet, header, texts, codes)):
        texts = [_year_and_day(text) for text in texts]
    spellings = [_spelling(text) for text in _split_six_digits(texts)]
    for assumption in dict.fromkeys(each.assumption for each in spellings if each.assumption):
        notes.add(sheet.origin, assumption)
    if order not in ("dmy", "mdy", "ymd"):
        order = _order(sheet, header, spellings, codes)
    monthly = np.array([each.month_only for each in spellings], bool)
    return _as_dates([getattr(each, order) for each in spellings])[codes], monthly[codes]


def dates_of_parts(sheet: Sheet, headers: dict[str, str]) -> Dates:
    """Dates from a `year` column, and `month` with or without `day`, or else `day_of_year`."""
    parts = {}
    for name, header in headers.items():
        texts, codes = distinct(sheet.cells[header])
        words = MONTHS if name == "month" else {}
        parts[name] = np.array([_whole(text, words) for text in texts], np.int64)[codes]
    years = (parts["year"] - 1970).astype("M8[Y]")
    if "month" in parts:
        start, day = years + (parts["month"] - 1).astype("m8[M]"), parts.get("day", 1)
    else:
        start, day = years, parts["day_of_year"]
    dates: Dates = start.astype("M8[D]") + (day - 1)
    real = (dates.astype(start.dtype) == start) & (dates.astype("M8[Y]") == years)
    return np.where(real & (parts["year"] > 0), dates, np.datetime64("NaT", "D"))


def numbered_columns(headers: Sequence[str]) -> dict[str, dict[int, int]]:
    """Columns that run through the days of a month, or else the months of a year.

    Each run goes by what its names share, such as `evap` of `Evap1`, and gives each one's number by
    its index.
    """
    keys = list(map(key, headers))
    runs: dict[str, dict[int, int]] = {}
    for index, match in enumerate(map(_DAY.fullmatch, keys)):
        if match:
            runs.setdefault(match[1] + match[3], {})[index] = int(match[2])
    days = {
        name: numbers
        for name, numbers in runs.items()
        if len(numbers) >= 28 and sorted(numbers.values()) == list(range(1, len(numbers) + 1))
    }
    months = {index: MONTHS[each] for index, each in enumerate(keys) if each in MONTHS}
    return days or ({"": months} if sorted(months.values()) == list(range(1, 13)) else {})


def _are_years_and_days(
    sheet: Sheet, header: str, texts: list[str], codes: NDArray[np.int32]
) -> bool:
    """Whether numbers such as 20001 are a year and its day, and not a spreadsheet's day count."""
    numbers = np.array([int(text) for text in texts if re.fullmatch(r"\d{4,5}", text)])
    fitting = np.isin(numbers % 1000, range(1, 367))
    if len(numbers) <= len(texts) / 2 or fitting.mean() < 0.95:  # the rest are slips or footers
        return False
    numbers = numbers[fitting]
    today = (date.today() - SPREADSHEET_DAY_ZERO).days
    if np.ptp(numbers // 1000) or not 10_000 <= numbers.min() <= today:
        return len(numbers) > 2 or any(len(text) == 5 for text in texts)
    if numbers.min() >= _RECENT_SERIAL:
        return False
    numbered = np.array([text.isdecimal() for text in texts])[codes]
    raise RecordError(
        f"{sheet.origin}: {sheet.first(header, numbered)}, which could be a year and its day, or "
        "a spreadsheet's days since 1900. Say which with --date-order yyddd or serial."
    )


def _year_and_day(text: str) -> str:
    """YYDDD with its century. A spreadsheet drops the leading zeros."""
    if not re.fullmatch(r"\d{1,5}", text):
        return text
    return f"{_year(text.zfill(5)[:2])}{text.zfill(5)[2:]}"


def _split_six_digits(texts: list[str]) -> list[str]:
    """Split dates such as 310124 into three numbers, unless they are months such as 202401."""
    sixes = [text for text in texts if _SIX.fullmatch(text)]
    if sum(not _YEAR_MONTH.fullmatch(text) for text in sixes) <= len(texts) / 4:
        return texts
    # A spreadsheet takes them for numbers, and drops their leading zeros.
    padded = (text.zfill(6) if text.isdecimal() else text for text in texts)
    return [_SIX.sub(r"\1/\2/\3", text) for text in padded]


def _whole(text: str, words: dict[str, int]) -> int:
    match = re.fullmatch(r"(\d{1,4})([.,]0*)?", text)
    return int(match[1]) if match else words.get(text.lower().rstrip("."), 0)


def _as_dates(days: Sequence[date | None]) -> Dates:
    dates: Dates = pa.array(days, pa.date32()).to_numpy(zero_copy_only=False)
    return dates


def _order(
    sheet: Sheet, header: str, spellings: list[_Spelling], codes: NDArray[np.int32]
) -> DateOrder:
    """The order of day and month that the dates themselves prove."""
    if all(each.dmy == each.mdy for each in spellings):
        return "dmy"
    dmy = _as_dates([each.dmy for each in spellings])[codes]
    mdy = _as_dates([each.mdy for each in spellings])[codes]
    day_first, month_first = np.isnat(mdy) & ~np.isnat(dmy), np.isnat(dmy) & ~np.isnat(mdy)
    fix = "Give the order with --date-order dmy or --date-order mdy."
    if day_first.any() and month_first.any():
        raise RecordError(
            f"{sheet.origin}: {sheet.first(header, day_first)}, with the day first, but "
            f"{sheet.first(header, month_first)}, with the month first. {fix}"
        )
    if not day_first.any() and not month_first.any():
        raise RecordError(
            f"{sheet.origin}: {sheet.first(header, dmy > mdy if (dmy > mdy).any() else dmy < mdy)}"
            f", where day and month could be either way round. {fix}"
        )
    dates = dmy if day_first.any() else mdy
    ymd = _as_dates([each.ymd for each in spellings])[codes]
    if _steps(ymd) > _steps(dates):
        raise RecordError(
            f"{sheet.origin}: {sheet.first(header, ~np.isnat(ymd))}, where the year could be "
            "first or last. Give the order with --date-order ymd, dmy or mdy."
        )
    _refuse_half_swapped(sheet, header, dates, day_first | month_first, dmy == mdy)
    return "dmy" if day_first.any() else "mdy"


def _refuse_half_swapped(
    sheet: Sheet, header: str, dates: Dates, proven: NDArray[np.bool_], sure: NDArray[np.bool_]
) -> None:
    """A spreadsheet in another locale turns 01/02 into the wrong date and leaves 13/02 as text."""
    months = dates.astype("M8[M]")
    day, month = (dates - months).astype(np.int64), months.astype(np.int64) % 12
    swapped = (months + (day - month)).astype("M8[D]") + month
    if (day[sure] < 12).all() and _steps(np.where(sure, swapped, dates)) > _steps(dates):
        raise RecordError(
            f"{sheet.origin}: {sheet.first(header, sure & (day != month))} but "
            f"{sheet.first(header, proven)}. A spreadsheet seems to have swapped day and month "
            "wherever it could. Export the record again with its dates as text."
        )


def _steps(dates: Dates) -> int:
    """How many dates follow another by one day."""
    return int((np.diff(np.unique(dates)) == np.timedelta64(1, "D")).sum())


def _spelling(text: str) -> _Spelling:
    if match := _ISO.fullmatch(text):  # most dates, at a tenth of the cost
        return _certain(_date(*map(int, match.groups())))
    text = unicodedata.normalize("NFKC", text).casefold().replace("\0", "")
    if text.startswith("#"):  # a row that was commented out
        return _Spelling()
    text = _YEAR_LAST.sub(r"\1/\2/\3", _WEEKDAY.sub("", _TIME.sub("", text)))
    if match := _ORDINAL.fullmatch(text):
        day = date(int(match[1]), 1, 1) + timedelta(int(match[2]) - 1)
        return _certain(day if day.year == int(match[1]) else None)
    if match := re.fullmatch(r"(-?\d{5,13})([.,]\d+)?", text):
        return _one_number(match[1])
    tokens = _TOKEN.findall(re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    numbers = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal()]
    if len(tokens) not in (2, 3) or len(words) > 1 or any(word not in MONTHS for word in words):
        return _Spelling()
    if len(tokens) == 2:
        year = max(numbers, key=len)
        month = MONTHS[words[0]] if words else int(min(numbers, key=len))
        return _certain(_date(_year(year) if words else int(year), month, 1), month_only=True)
    year_first = len(tokens[0]) == 4 and tokens[0].isdecimal()
    year, *rest = numbers if year_first else (numbers[-1], *numbers[:-1])
    assumption = "put two-digit years within the last hundred years" if len(year) == 2 else ""
    first, second = (MONTHS[words[0]], int(rest[0])) if words else map(int, rest)
    month_first = _date(_year(year), first, second)
    if year_first or words:
        return _certain(month_first, assumption=assumption)
    year_leading = _date(_year(rest[0]), second, int(year)) if len(year) == 2 else None
    return _Spelling(
        _date(_year(year), second, first), month_first, year_leading, False, assumption
    )


def _one_number(digits: str) -> _Spelling:
    number = int(digits)
    if len(digits) == 5 and number > 0:
        assumption = "read numbers in the date column as a spreadsheet's days since 1900"
        return _certain(SPREADSHEET_DAY_ZERO + timedelta(number), assumption=assumption)
    if len(digits) == 6:
        return _certain(_date(number // 100, number % 100, 1), month_only=True)
    if len(digits) == 8 and (day := _date(number // 10_000, number // 100 % 100, number % 100)):
        return _certain(day)
    for per_day in (86_400_000, 86_400):  # pandas writes JSON dates as milliseconds since 1970
        if number % per_day == 0 and abs(number // per_day) < 100_000:
            return _certain(date(1970, 1, 1) + timedelta(number // per_day))
    return _Spelling()


def _certain(day: date | None, month_only: bool = False, assumption: str = "") -> _Spelling:
    return _Spelling(day, day, day, month_only and day is not None, assumption)


def _year(digits: str) -> int:
    this_year = date.today().year
    return this_year - (this_year - int(digits)) % 100 if len(digits) == 2 else int(digits)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if year >= 1000 else None
    except (ValueError, OverflowError):
        return None
