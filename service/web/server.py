"""The live page and the read-only API behind it."""

from __future__ import annotations

import gzip
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

import orjson
from flask import Flask, Response, abort, request

from service.files.document import document, plotly_js
from service.web import page
from service.web.board import Board, UnknownStationError
from service.web.views import station_csv

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_JSON = "application/json"
_SCRIPT_CACHE_S = 3600


def dashboard_app(board: Board, monitoring: WSGIApplication, *, label: str, host: str) -> Flask:
    """The page for `board`, with `monitoring` at /metrics, /healthz and /readyz.

    `host` is the address that it will listen on.
    """
    app = Flask(__name__, static_folder=None)
    head = f'<link rel="preload" as="script" href="plotly.js">\n{page.head()}'
    html = document("panfill", head=head, body=page.body(label=label))
    plotly_gzipped = gzip.compress(plotly_js().encode(), compresslevel=1)

    @app.before_request
    def refuse_other_names() -> None:
        # Any website could otherwise read the data, by pointing its own name at this machine.
        if host in _LOOPBACK and urlsplit(request.host_url).hostname not in _LOOPBACK:
            abort(421, "This dashboard answers only as localhost, unless started with --host.")

    @app.get("/")
    def index() -> Response:
        return _send(html.encode(), "text/html")

    @app.get("/plotly.js")
    def script() -> Response:
        response = Response(plotly_gzipped, mimetype="text/javascript")
        response.content_encoding = "gzip"
        response.cache_control.max_age = _SCRIPT_CACHE_S
        return response

    @app.get("/api/status")
    def status() -> Response:
        return _send(orjson.dumps(board.status()), _JSON)

    @app.get("/api/network")
    def network() -> Response:
        return _send(board.network_view(), _JSON)

    # Names travel in the query, where a slash or a dot means nothing.
    @app.get("/api/station")
    def station() -> Response:
        return _send(board.station_view(request.args["name"]), _JSON)

    @app.get("/api/csv")
    def csv() -> Response:
        name = request.args["name"]
        return _send(station_csv(name, board.days(name)), "text/csv")

    @app.get("/<any(metrics, healthz, readyz):_path>")
    def monitor(_path: str) -> WSGIApplication:
        return monitoring

    @app.errorhandler(UnknownStationError)
    def unknown(error: UnknownStationError) -> Response:
        return _send(str(error).encode(), "text/plain", status=404)

    return app


def _send(body: bytes, mimetype: str, status: int = 200) -> Response:
    response = Response(body, status, {"X-Content-Type-Options": "nosniff"}, mimetype)
    if request.accept_encodings["gzip"]:
        response.set_data(gzip.compress(body, compresslevel=1))
        response.content_encoding = "gzip"
    return response
