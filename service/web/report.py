"""The dashboard as one HTML file that opens offline."""

from __future__ import annotations

import gzip
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import orjson

from service.files.atomic import atomic_write
from service.files.document import document, plotly_js, script_json
from service.files.results import days_table
from service.files.write import table_csv
from service.web import page
from service.web.board import Board
from service.web.views import StationPage

# With every day's weather and CSV, a report of more station-days would be too big to mail.
MAX_FULL_DAYS = 300_000

_STATUS = {"version": "", "notices": [], "tour": [], "access": "copy"}
# What was last packed of a station, and for what. `watch` writes its report after every change.
_packed: WeakKeyDictionary[StationPage, tuple[object, dict[str, str]]] = WeakKeyDictionary()


def write_report(path: Path, board: Board) -> None:
    """Write every view of a board. The same content gives the same bytes."""
    pages = board.pages()
    abridged = sum(len(station.filled.rows) for station in pages) > MAX_FULL_DAYS
    with ThreadPoolExecutor(4) as pool:  # compression is most of the work, and frees the GIL
        stations = list(pool.map(lambda station: _station(board, station, abridged), pages))
    # In the order that a reader needs them, since the page starts before the file has been read.
    views = {"network": _pack(board.network_view()), "queue": _pack(board.queue_view())}
    views["plotly"] = _plotly()
    for view in ("station", "sums", "days"):
        views |= {f"{view}-{n}": own[view] for n, own in enumerate(stations) if view in own}

    contents = {
        "stations": [station.filled.name for station in pages],
        "abridged": abridged,
        "views": {"status": _STATUS, "provenance": orjson.loads(board.provenance_view())},
    }
    body = [
        f'<script type="application/json" id="report">{script_json(contents)}</script>',
        page.body(label="Report"),
        *(f'<script type="text/plain" id="{id}">{text}</script>' for id, text in views.items()),
    ]
    with atomic_write(path) as file:
        file.write(document("panfill report", head=page.head(), body="\n".join(body)).encode())


def _station(board: Board, station: StationPage, abridged: bool) -> dict[str, str]:
    filled = station.filled
    purpose = board.version(filled.name), abridged
    if _packed.get(station, [None])[0] != purpose:
        views = {
            "station": board.station_view(filled.name, abridged=abridged),
            "sums": table_csv(board.sums(filled)),
        }
        if not abridged:
            views["days"] = table_csv(days_table([filled]))
        _packed[station] = purpose, {view: _pack(content) for view, content in views.items()}
    return _packed[station][1]


@cache
def _plotly() -> str:
    return _pack(plotly_js().encode())


def _pack(view: bytes) -> str:
    return b64encode(gzip.compress(view, compresslevel=4, mtime=0)).decode()
