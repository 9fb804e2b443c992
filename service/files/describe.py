"""Records and filled records in a few lines of a table."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from service.files.contents import Understood
from service.files.extract import morning_fields
from service.files.notes import first
from service.files.options import Layout
from service.files.vetting import stations
from service.record.estimate import Flag

COLUMN_HEADER = ("field", "column", "unit", "")
MONTHS_HEADER = ("station", "first month", "last month", "pan values", "months without")
STATION_HEADER = (
    *("station", "first day", "last day", "pan readings", "days without", "gaps", "longest gap"),
    *("stated totals", "likely totals", "suspect"),
)


def layouts(sheets: list[Understood]) -> Iterator[tuple[str, tuple[tuple[str, ...], ...]]]:
    """A title and the rows under `COLUMN_HEADER`, once for all sheets that were read alike."""
    alike: dict[tuple[str, tuple[tuple[str, ...], ...]], list[str]] = {}
    for sheet in sheets:
        sub_daily = any(part.sub_daily for part in sheet.parts)
        name = sheet.format + ", with rows that are made into days" * sub_daily
        alike.setdefault((name, tuple(_column_rows(sheet.layout, sub_daily))), []).append(
            sheet.origin
        )
    for (name, rows), origins in alike.items():
        yield f"{first(origins)}: {name}", rows


def _column_rows(layout: Layout, sub_daily: bool) -> Iterator[tuple[str, ...]]:
    for name in layout.columns:
        headers = layout.headers(name)
        unit = layout.units.get(name, "")
        moved = "moved to the day before" * (name in morning_fields(layout) and not sub_daily)
        yield name, "mean of " * (len(headers) > 1) + ", ".join(headers), unit, moved


def station_row(station: str, days: np.ndarray) -> tuple[object, ...]:
    """A row under `STATION_HEADER`, from a station's estimates. A gap ends in a reading."""
    dates, read = days["date"], np.flatnonzero(~np.isnan(days["observed_mm"]))
    gaps, longest = np.diff(read) - 1, "-"
    if gaps.any():
        longest = f"{gaps.max()} from {dates[read[gaps.argmax()] + 1]}"
    flags = days["flags"][read]
    inferred = flags & Flag.INFERRED_TOTAL > 0
    counts = (len(read), len(days) - len(read), np.count_nonzero(gaps))
    totals = ((days["pan_days"][read] > 1) & ~inferred, inferred, flags & Flag.SUSPECT > 0)
    return (station, dates[0], dates[-1], *counts, longest, *(each.sum() for each in totals))


def month_rows(table: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    """Rows under `MONTHS_HEADER`, for the stations that have monthly rows."""
    for station, dates, columns in stations(table[table["monthly"]]):
        start, end = dates[[0, -1]].astype("M8[M]")
        read = np.count_nonzero(~np.isnan(columns.get("pan_mm", np.nan)))
        yield station, start, end, read, (end - start).astype(int) + 1 - read
