"""The HTTP endpoints of a worker: /metrics, /healthz and /readyz."""

from __future__ import annotations

import gzip
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.exposition import ThreadingWSGIServer, gzip_accepted

from service.errors import PanfillError
from service.station.status import Status
from service.web.metrics.stations import station_metrics

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_TEXT = {"Content-Type": "text/plain; charset=utf-8", "X-Content-Type-Options": "nosniff"}

Statuses = Iterable[tuple[str, Status]]
Check = Callable[[], str | None]  # says what is wrong, if anything is


class ListenError(PanfillError):
    """The address cannot be listened on."""


def exposition(statuses: Statuses, registry: CollectorRegistry | None = None) -> bytes:
    """One scrape: the process's own series, those of `registry`, and the stations'."""
    own = generate_latest(registry) if registry is not None else b""
    return generate_latest(REGISTRY) + own + station_metrics(statuses)


def metrics_app(
    *,
    statuses: Callable[[], Statuses] = tuple,
    registry: CollectorRegistry | None = None,
    unhealthy: Check = lambda: None,
    unready: Check = lambda: None,
) -> WSGIApplication:
    """The three endpoints. The functions given are called on the server's threads."""
    checks: dict[str, Check] = {"/healthz": unhealthy, "/readyz": lambda: unhealthy() or unready()}

    def answer(request: WSGIEnvironment) -> tuple[str, dict[str, str], bytes]:
        path = request["PATH_INFO"]
        if request["REQUEST_METHOD"] != "GET":
            return "405 Method Not Allowed", _TEXT | {"Allow": "GET"}, b"use GET\n"
        if path == "/metrics":
            headers, body = {"Content-Type": CONTENT_TYPE}, exposition(statuses(), registry)
            if gzip_accepted(request.get("HTTP_ACCEPT_ENCODING", "")):
                headers["Content-Encoding"], body = "gzip", gzip.compress(body, compresslevel=1)
            return "200 OK", headers, body
        if path not in checks:
            return "404 Not Found", _TEXT, b"try /metrics, /healthz or /readyz\n"
        if trouble := checks[path]():
            return "503 Service Unavailable", _TEXT, f"{trouble}\n".encode()
        return "200 OK", _TEXT, b"ok\n"

    def app(request: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        status, headers, body = answer(request)
        start_response(status, list(headers.items()))
        return [body]

    return app


class _Handler(WSGIRequestHandler):
    timeout = 30  # a client that says nothing must not hold a thread for ever

    def handle(self) -> None:
        with suppress(TimeoutError, ConnectionError):  # browsers open connections and drop them
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Probes every few seconds would drown the log."""


@contextmanager
def listening(app: WSGIApplication, host: str, port: int) -> Iterator[str]:
    """Serve `app` in the background and give its URL. Port 0 takes any free port."""
    ipv6 = ":" in host

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ipv6 else socket.AF_INET
        request_queue_size = socket.SOMAXCONN

    try:
        server = Server((host, port), _Handler)
    except (OSError, OverflowError) as error:
        raise ListenError(
            f"cannot listen on {host} port {port}: {error}. Choose another --host or --port"
        ) from error
    with server:
        server.set_app(app)
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ipv6 else host}:{server.server_port}"
        finally:
            server.shutdown()
