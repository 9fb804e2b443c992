"""One server for the live page, the HTTP API and the metrics."""

from __future__ import annotations

import gzip
import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from service.errors import PanfillError
from service.files.document import document, plotly_js
from service.web import page
from service.web.api import api
from service.web.board import Board, UnknownStationError
from service.web.review import Review, review_routes
from service.web.views import to_json

MAX_REQUEST_BYTES = 64_000
_SCRIPT_CACHE_S = 3600
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",  # or another website could steer a reviewer's clicks
    "Referrer-Policy": "no-referrer",
}


def dashboard_app(
    board: Board,
    monitoring: WSGIApplication,
    *,
    label: str,
    host_names: Collection[str] = (),
    review: Review | None = None,
) -> Flask:
    """The page for `board`, with `monitoring` at /metrics, /healthz and /readyz.

    It answers as localhost, at any IP address and under `host_names`. Without a `review` it is
    read-only.
    """
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    html = document("panfill", head=page.head(), body=page.body(label=label))
    plotly_gzipped = gzip.compress(plotly_js().encode(), compresslevel=1)
    names = {"localhost", *(name.lower() for name in host_names)}

    @app.before_request
    def refuse_other_names() -> None:
        # Any website could otherwise read the data, by pointing its own name at this machine.
        name = urlsplit(request.host_url).hostname or ""
        if name not in names and not _is_address(name):
            abort(421, f"panfill does not answer as {name}. To allow it, add --allow-host {name}")

    @app.get("/")
    def index() -> Response:
        return Response(html, mimetype="text/html")

    @app.get("/plotly.js")
    def script() -> Response:
        response = Response(plotly_gzipped, mimetype="text/javascript")
        response.content_encoding = "gzip"
        response.cache_control.max_age = _SCRIPT_CACHE_S
        return response

    @app.get("/page/status")
    def status() -> Response:
        access = "none" if review is None else "write" if review.is_allowed() else "locked"
        return _json(to_json(**board.status(request.args.get("station")), access=access))

    app.add_url_rule("/page/network", "network", lambda: _json(board.network_view()))
    app.add_url_rule("/page/queue", "queue", lambda: _json(board.queue_view()))
    app.add_url_rule("/page/provenance", "provenance", lambda: _json(board.provenance_view()))

    @app.get("/page/station")
    def station() -> Response:
        return _json(board.station_view(request.args["station"]))

    @app.get("/<any(metrics, healthz, readyz):_path>")
    def monitor(_path: str) -> WSGIApplication:
        return monitoring

    app.register_blueprint(api(board))
    if review:
        app.register_blueprint(review_routes(board, review))
    app.register_error_handler(PanfillError, _refusal)
    app.register_error_handler(HTTPException, _refusal)
    app.after_request(_finish)
    return app


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _json(view: bytes) -> Response:
    return Response(view, mimetype="application/json")


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Response(error.description, error.code, mimetype="text/plain")
    status = 404 if isinstance(error, UnknownStationError) else 400
    return Response(str(error), status, mimetype="text/plain")


def _finish(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.accept_encodings["gzip"] and not response.content_encoding:
        response.set_data(gzip.compress(response.get_data(), compresslevel=1))
        response.content_encoding = "gzip"
    return response
