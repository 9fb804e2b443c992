"""The year or month that a table's rows lack, from the name of its sheet, file or folder."""

from __future__ import annotations

import re
from pathlib import Path

import pyarrow as pa

from service.files.columns import DATE_PARTS
from service.files.dates import MONTHS
from service.files.names import stem
from service.files.notes import Notes, RecordError
from service.files.options import Layout
from service.files.sheet import Sheet, distinct

_YEAR = r"(?P<year>(?:18|19|20)\d\d)"
_MONTH = rf"(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})"
_PERIODS = (
    rf"(?<!\d){_YEAR}[-_./ ]?(?P<month>0[1-9]|1[0-2])(?!\d)",
    rf"(?<!\d){_YEAR}[-_./ ](?P<month>[1-9])(?![\da-z])",
    rf"(?<!\d){_YEAR}[年년] ?(?P<month>0?[1-9]|1[0-2])[月월]",
    rf"(?<!\d){_YEAR}(?P<month>0[1-9]|1[0-2])01[-_](?P=year)(?P=month)[23]\d(?!\d)",
    rf"(?<![\da-z])(?P<month>0?[1-9]|1[0-2])[-_. ]{_YEAR}(?!\d)",
    rf"(?<![a-z]){_MONTH}[-_., ]*{_YEAR}(?!\d)",
    rf"(?<!\d){_YEAR}[-_./ \[]*(?:[a-z]+ \[)?{_MONTH}(?![a-z])",
)
_YEAR_ALONE = rf"(?<!\d){_YEAR}(?!\d)"


def with_period(sheet: Sheet, layout: Layout, notes: Notes) -> tuple[Sheet, Layout] | None:
    """The sheet with the year or month that its rows lack, and the columns that then date it.

    They come from the key `period`, or else from the name of the sheet, its file or its folder.
    """
    columns = {
        name: layout.headers(name)[0] for name in ("date", *DATE_PARTS) if name in layout.columns
    }
    if "date" in columns:
        texts = [text for text in distinct(sheet.cells[columns["date"]].slice(0, 31))[0] if text]
        if sum(text.isdecimal() and len(text) <= 2 for text in texts) <= len(texts) / 2:
            return None
        columns = {"day": columns.pop("date")}
    needed = {"year", "month"} if "day" in columns else {"year"}
    if not columns.keys() - {"year"} or not (needed := needed - columns.keys()):
        return None
    if needed == {"month"} and not layout.period and not _period(sheet.origin, needed):
        return None  # the day is more likely that of the year
    match = _period(str(layout.period or sheet.origin), needed)
    if match is None:
        raise RecordError(
            f"{sheet.origin}: neither its rows nor {'--period' if layout.period else 'its name'} "
            f"plainly give the {' and '.join(sorted(needed)[::-1])}. Put that in the file's name, "
            f"or add --period {'2021-04' if 'month' in needed else 2021}, or name its column, as "
            f"in --column {max(needed)}=NAME."
        )
    if not layout.period:
        notes.add(sheet.origin, f"took the {min(needed)} from its name; --period gives another")
    for name in needed:
        sheet = sheet.with_column(name, pa.repeat(match[name], len(sheet.lines)))
    return sheet, Layout(columns={**columns, **{name: name for name in needed}})


def _period(text: str, needed: set[str]) -> re.Match[str] | None:
    """The last period in the name of a sheet, a file and its folder, unless that name has two."""
    tail = re.sub(r"\.\w{3,7}( \[|$)", r"\1", "/".join(Path(text).parts[-2:])).casefold()
    patterns = _PERIODS if "month" in needed else (*_PERIODS, _YEAR_ALONE)
    matches = [match for pattern in patterns for match in re.finditer(pattern, tail)]
    last = max(matches, key=lambda match: (match.end(), -match.start()), default=None)
    if last and "month" in needed:
        start = max(tail.rfind(mark, 0, last.start()) for mark in "/[")
        if any(start < each.start() and each.end() <= last.start() for each in matches):
            return None  # the other may be a station's number, or the day of a download
    return last


def without_period(path: Path) -> str:
    """What is left of a file's name for its station. If nothing is, its folder's name."""
    for name in (stem(path), *(stem(parent) for parent in path.absolute().parents)):
        for pattern in (*_PERIODS, _YEAR_ALONE):
            name = re.sub(pattern, "", name, count=1, flags=re.IGNORECASE)
        name = re.sub(r"([-_. ])[-_. ]+", r"\1", name).strip("-_. ")
        if name and not re.fullmatch(rf"(?i)\d\d?|{_MONTH}", name):
            return name
    return "station"
