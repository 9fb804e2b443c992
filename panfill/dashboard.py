"""`panfill dashboard`."""

from __future__ import annotations

from panfill.connecting import connects
from panfill.options import Host, Port
from panfill.serving import PAGE_PORT, serving_page
from service.stream.connection import Connection
from service.stream.logs import log_to_stderr


@connects
def dashboard(connection: Connection, host: Host = "127.0.0.1", port: Port = PAGE_PORT) -> None:
    """Serve the live page for the whole network."""
    from service.web.board import Board
    from service.web.feed import CONNECTING, feed
    from service.web.metrics.server import metrics_app
    from service.web.server import dashboard_app

    log_to_stderr(as_json=False)
    board = Board(CONNECTING)
    monitoring = metrics_app(unready=lambda: notice.text if (notice := board.notice) else None)
    app = dashboard_app(board, monitoring, label=f"Live: {connection.prefix}", host=host)
    with serving_page(app, host, port):
        feed(board, connection)
