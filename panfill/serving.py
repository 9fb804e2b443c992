"""What the commands that show pages share."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated
from wsgiref.types import WSGIApplication

import typer

from panfill.console import say
from panfill.options import Host, Port, option_group

if TYPE_CHECKING:
    from service.web.board import Board
    from service.web.review import SaveEdits

PAGE_PORT = 8050

AllowHost = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="A name that the page may be reached by, besides localhost. Repeatable.",
    ),
]


@dataclass(frozen=True)
class Address:
    """Where a page listens, and the names that it answers to."""

    host: str
    port: int
    names: tuple[str, ...]


def _address(
    host: Host = "127.0.0.1", port: Port = PAGE_PORT, allow_host: AllowHost = None
) -> Address:
    return Address(host, port, (host, *(allow_host or ())))


serves = option_group("address", _address)


@contextmanager
def serving_page(
    board: Board,
    address: Address,
    *,
    monitoring: WSGIApplication,
    label: str,
    save_edits: SaveEdits | None = None,
) -> Iterator[None]:
    """Serve a board while the body runs. Ctrl-C and SIGTERM both end the body quietly."""
    from service.web.metrics.server import listening
    from service.web.review import Review
    from service.web.server import dashboard_app

    review = Review(save_edits) if save_edits else None
    app = dashboard_app(board, monitoring, label=label, host_names=address.names, review=review)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), listening(app, address.host, address.port) as url:
        say(f"Open {url} in a browser. Ctrl-C stops it.")
        if review:
            say(f"To review as well as read, open {url}/?token={review.token}")
        yield
