"""A live page over a board that the tests add to."""

from contextlib import ExitStack

import pytest

from service.web.board import Board
from service.web.metrics.server import listening, metrics_app
from service.web.server import dashboard_app


@pytest.fixture
def server():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(server):
    """Serve a board, and give its address."""

    def serve(board, review=None):
        app = dashboard_app(board, metrics_app(), label="test", review=review)
        return server.enter_context(listening(app, "127.0.0.1", 0)) + "/"

    return serve


@pytest.fixture
def board(serve):
    """An empty board. Its read-only page is at `board.url`."""
    board = Board(replay=True)
    board.url = serve(board)
    return board
