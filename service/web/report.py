"""The dashboard as one HTML file that opens offline."""

from __future__ import annotations

import gzip
from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import date
from pathlib import Path

import pandas as pd

from service.engine.station import Station
from service.files.atomic import atomic_write
from service.files.document import document, plotly_js
from service.model.settings import Settings
from service.web import page
from service.web.series import Days, Floats
from service.web.summary import summarise
from service.web.views import network_view, station_csv, station_view

MAX_DOWNLOAD_DAYS = 300_000  # with the CSVs of more station-days, a report is too big to mail


def write_report(
    path: Path,
    stations: Mapping[str, tuple[Station, Days]],
    comparisons: pd.DataFrame | None,
    settings: Settings,
) -> None:
    """Write the report on filled stations, each given with its folded rows.

    `comparisons` has the columns station, date, model and estimate_mm.
    """
    records = {name: days for name, (_, days) in stations.items() if len(days)}
    summaries = {name: summarise(days) for name, days in records.items()}
    today = max((summary.last_day for summary in summaries.values()), default=date.min)
    compared = {} if comparisons is None else dict(list(comparisons.groupby("station")))

    def packed_view(name: str) -> str:
        days = records[name]
        view = station_view(
            name,
            days,
            summary=summaries[name],
            today=today,
            comparators=_by_model(compared[name], days) if name in compared else {},
            rules=stations[name][0].rules(),
        )
        return _pack(view)

    with ThreadPoolExecutor(4) as pool:  # compression is most of the work, and frees the GIL
        views = {
            "status": {"": _pack(b'{"version": "report", "notice": null, "tour": []}')},
            "plotly": {"": _pack(plotly_js().encode())},
            "network": {"": _pack(network_view(summaries, today))},
            "station": dict(zip(records, pool.map(packed_view, records), strict=True)),
        }
    if sum(map(len, records.values())) <= MAX_DOWNLOAD_DAYS:
        views["csv"] = {name: _pack(station_csv(name, days)) for name, days in records.items()}

    chosen = ", ".join(f"--{key.replace('_', '-')} {x}" for key, x in asdict(settings).items())
    body = page.body(label="Report", provenance=f"Settings: {chosen}.")
    body += f'<script type="application/json" id="views">{page.script_json(views)}</script>'
    with atomic_write(path) as file:
        file.write(document("panfill report", head=page.head(), body=body).encode())


def _by_model(comparisons: pd.DataFrame, days: Days) -> dict[str, Floats]:
    wide = comparisons.pivot(index="date", columns="model", values="estimate_mm")
    return {str(model): mm.to_numpy() for model, mm in wide.reindex(days["date"]).items()}


def _pack(view: bytes) -> str:
    return b64encode(gzip.compress(view, compresslevel=5, mtime=0)).decode()
