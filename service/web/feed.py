"""Keeping a board in step with the topics."""

from __future__ import annotations

from service.stream.connection import Connection
from service.stream.follow import follow
from service.web.board import Board, Notice

CONNECTING = Notice("busy", "Connecting to the broker…")
CATCHING_UP = Notice("busy", "Reading the topics. Figures are incomplete until this is done.")
BROKER_LOST = Notice(
    "problem", "The broker cannot be reached, so this page may be out of date. Trying again."
)


def feed(board: Board, connection: Connection) -> None:
    """Follow the topics for ever. The board has a notice exactly while it is not up to date."""
    for update in follow(connection):
        for name, rows in update.estimates.items():
            board.add_estimates(name, rows)
        for name, snapshot in update.snapshots.items():
            board.set_snapshot(name, snapshot)
        for name, scores in update.scores.items():
            board.add_scores(name, scores)
        if update.connected:
            board.notice = None if update.caught_up else CATCHING_UP
        else:
            board.notice = BROKER_LOST
