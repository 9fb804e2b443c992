"""`panfill dashboard`."""

from __future__ import annotations

from functools import partial

from panfill.connecting import connects
from panfill.console import announce_compiling
from panfill.outputs import WATER_YEAR_START, PanCoefficient, WaterYearStart, parse_pan_coefficient
from panfill.serving import Address, serves, serving_page
from service.stream.connection import Connection
from service.stream.logs import log_to_stderr


@connects
@serves
def dashboard(
    connection: Connection,
    address: Address,
    water_year_start: WaterYearStart = WATER_YEAR_START,
    pan_coefficient: PanCoefficient = None,
) -> None:
    """Serve the page for the whole network, from Kafka. Edits made on it go to the workers."""
    from service.stream.follow import follow
    from service.stream.send import send_edits
    from service.web.board import Board
    from service.web.feed import Feed
    from service.web.metrics.server import metrics_app

    log_to_stderr(as_json=False)
    announce_compiling()
    coefficients = parse_pan_coefficient(pan_coefficient)
    board = Board(water_year_start=water_year_start, pan_coefficient=coefficients)
    feed = Feed(board)
    with serving_page(
        board,
        address,
        monitoring=metrics_app(unready=feed.unready),
        label=f"Live: {connection.prefix}",
        save_edits=partial(send_edits, connection),
    ):
        for update in follow(connection):
            feed.take(update)
