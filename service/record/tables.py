"""Between tables of a whole network, and each station's record or estimates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.errors import PanfillError
from service.record.edits import Edit
from service.record.entries import (
    FROM_FILE,
    NO_ENTRIES,
    Kind,
    concatenate,
    from_columns,
    text_code,
    unranked,
)
from service.record.estimate import ESTIMATE
from service.record.reading import EXTRA_PREFIX, FIELDS, MAX_EXTRAS
from service.record.record import Record


def records_of(table: pd.DataFrame, edits: Iterable[Edit] = ()) -> dict[str, Record]:
    """The record of each station in a readings table, by name. A later row outranks an earlier."""
    extras = sorted(name for name in table.columns if name.startswith(EXTRA_PREFIX))
    columns = {
        name: table[name].to_numpy(np.float64, na_value=np.nan)
        for name in (*FIELDS, *extras)
        if name in table
    }
    texts: dict[float, str] = {}
    if "donors" in table:
        places, lists = table["donors"].factorize()
        codes = [text_code(text) if text else np.nan for text in lists]
        columns["donors"] = np.array([*codes, np.nan])[places]
        texts = dict(zip(codes, lists, strict=True))
    days = table["date"].to_numpy().astype("M8[D]").view(np.int64)
    is_monthly = np.broadcast_to(np.asarray(table.get("monthly", False), bool), len(days))

    records = {}
    groups = table.groupby("station", observed=True, sort=False).indices
    for name in sorted(groups, key=str):
        rows = np.asarray(groups[name])
        ranks = unranked(days[rows], Kind.PLAIN)
        ranks["daily"], ranks["offset"] = ~is_monthly[rows], rows
        entries = from_columns(ranks, {field: column[rows] for field, column in columns.items()})
        own = texts.keys() & set(np.unique(entries.column("donors")).tolist()) if texts else ()
        if sum(field in extras for field in entries.fields) > MAX_EXTRAS:
            raise PanfillError(f"station {name} has more than {MAX_EXTRAS} {EXTRA_PREFIX} channels")
        records[str(name)] = record = Record()
        record.add_entries(entries._replace(texts={code: texts[code] for code in own}))
    add_edits(records, edits)
    return records


def all_edits(records: Mapping[str, Record]) -> list[Edit]:
    return [edit for name in sorted(records) for edit in records[name].edits]


def add_edits(records: Mapping[str, Record], edits: Iterable[Edit]) -> None:
    """Give a table's edits to those of the records that they name, ranked in the table's order."""
    for place, edit in enumerate(edits):
        if edit.station in records:
            for _, why in records[edit.station].add([(edit, (0, FROM_FILE, place))]):
                raise PanfillError(f"station {edit.station}: {why}")


def readings_table(records: Mapping[str, Record]) -> pd.DataFrame:
    """The readings table of some records: the values that won, before any edit."""
    names = sorted(records)
    parts = [records[name].readings() for name in names]
    rows = concatenate([NO_ENTRIES, *parts])
    codes = np.repeat(np.arange(len(names)), [len(part.ranks) for part in parts])
    extras = sorted(name for name in rows.fields if name.startswith(EXTRA_PREFIX))
    table = pd.DataFrame(
        {
            "station": pd.Categorical.from_codes(codes, pd.Index(names, dtype=str)),
            "date": rows.ranks["day"].astype("M8[D]").astype("M8[s]"),
            **{name: rows.column(name) for name in (*FIELDS, *extras) if name in rows.fields},
        }
    )
    if "donors" in rows.fields:
        table["donors"] = pd.Series(rows.column("donors")).map(rows.texts)
    if not rows.ranks["daily"].all():
        table["monthly"] = ~rows.ranks["daily"]
    return table


def join_estimates(stations: Mapping[str, NDArray[np.void]]) -> pd.DataFrame:
    """The estimates table of stations whose rows are each in date order."""
    names = sorted(stations)
    parts = [np.empty(0, ESTIMATE), *(stations[name] for name in names)]
    codes = np.repeat(np.arange(len(names)), [len(part) for part in parts[1:]])
    columns = {"station": pd.Categorical.from_codes(codes, pd.Index(names, dtype=str))} | {
        field: np.concatenate([part[field] for part in parts]) for field in ESTIMATE.names or ()
    }
    return pd.DataFrame(columns, copy=False)
