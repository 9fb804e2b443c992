"""The HTTP API for other programs: the stations, and each one's days and sums."""

from __future__ import annotations

from datetime import date

import numpy as np
import orjson
import pandas as pd
from flask import Blueprint, Response, request

from service.errors import PanfillError
from service.files.results import days_table
from service.files.write import table_csv
from service.web.board import Board
from service.web.views import rows_of

_PERIODS = ("month", "water_year", "calendar_year")


def api(board: Board) -> Blueprint:
    routes = Blueprint("api", __name__, url_prefix="/api")

    @routes.get("/stations")
    def stations() -> Response:
        _allow_only()
        today, pages = board.today(), board.pages()
        columns = ["station", "state", "from", "to", "latitude", "longitude", "unreviewed"]
        rows = [
            (
                *(page.filled.name, page.summary.state(today).name.lower()),
                *(page.summary.first_day, page.summary.last_day),
                *(page.filled.site.latitude, page.filled.site.longitude, page.unreviewed),
            )
            for page in pages
        ]
        return _answer(pd.DataFrame(rows, columns=columns))

    @routes.get("/days")
    def days() -> Response:
        _allow_only("station", "from", "to")
        table = days_table([board.filled(_station())])
        return _answer(_in_span(table, "date", "date"))

    @routes.get("/sums")
    def sums() -> Response:
        _allow_only("station", "from", "to", "period")
        table = board.sums(board.filled(_station()))
        if "period" in request.args:
            table = table[table["period"] == _one_of("period", _PERIODS)]
        return _answer(_in_span(table, "start", "end"))

    return routes


def _allow_only(*names: str) -> None:
    """A misspelt parameter would otherwise give more rows than were asked for, unnoticed."""
    known = (*names, "format")
    for name in request.args:
        if name not in known:
            raise PanfillError(f"{name[:50]!r} is not a parameter here. Use {', '.join(known)}.")


def _station() -> str:
    # The name travels in the query, where a slash or a dot means nothing.
    if "station" not in request.args:
        raise PanfillError("name a station, as in ?station=014015.")
    return request.args["station"]


def _one_of(name: str, values: tuple[str, ...]) -> str:
    value = request.args.get(name, values[0])
    if value not in values:
        raise PanfillError(f"{name} is one of {', '.join(values)}, not {value[:50]!r}.")
    return value


def _day(name: str, default: date) -> np.datetime64:
    text = request.args.get(name)
    try:
        return np.datetime64(date.fromisoformat(text) if text else default)
    except ValueError:
        raise PanfillError(f"{name} is a date such as 2024-01-31, not {text!r:.50}.") from None


def _in_span(table: pd.DataFrame, start: str, end: str) -> pd.DataFrame:
    """The rows that share a day with the span asked for."""
    first, last = _day("from", date.min), _day("to", date.max)
    if last < first:
        raise PanfillError(f"to ({last}) is before from ({first}).")
    return table[(table[end].to_numpy() >= first) & (table[start].to_numpy() <= last)]


def _answer(table: pd.DataFrame) -> Response:
    if _one_of("format", ("csv", "json")) == "csv":
        return Response(table_csv(table), mimetype="text/csv")
    rows = rows_of(table)
    if "flags" in table:  # a list, as in an estimate's message
        rows = [row | {"flags": row["flags"].split(";") if row["flags"] else []} for row in rows]
    return Response(orjson.dumps(rows), mimetype="application/json")
