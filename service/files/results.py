"""Filled stations and their records as the tables that users get."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from service.files.write import readable, write_table
from service.network.filled import Filled
from service.record.messages import date_texts
from service.record.record import Record
from service.record.tables import join_estimates, readings_table

_SPELL_COLUMNS: dict[str, Any] = {
    "station": str,
    "kind": str,
    "from": "M8[s]",
    "to": "M8[s]",
    "size_pct": float,
    "status": str,
    "offset_mm": float,
}


def days_table(stations: Iterable[Filled]) -> pd.DataFrame:
    return readable(join_estimates({station.name: station.rows for station in stations}))


def spells_table(stations: Iterable[Filled]) -> pd.DataFrame:
    rows = [
        (station.name, s.kind, s.first, s.last, s.size_pct, s.status, s.offset_mm)
        for station in stations
        for s in station.spells
    ]
    return pd.DataFrame(rows, columns=list(_SPELL_COLUMNS)).astype(_SPELL_COLUMNS)


def readings_file(table: pd.DataFrame) -> pd.DataFrame:
    """A readings table as the reader takes it, which knows a month by how its date is written."""
    return (
        table.assign(date=date_texts(table)).drop(columns="monthly")
        if "monthly" in table
        else table
    )


def write_readings(
    records: Mapping[str, Record], path: Path, first: date = date.min, last: date = date.max
) -> None:
    """The merged records, before any edit, with every digit."""
    table = readings_table(records)
    table = table[table["date"].between(np.datetime64(first), np.datetime64(last))]
    write_table(readings_file(table), path, exact=True)
