"""The demo: readings are written into a folder, a few days at a time, while it is watched."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path

import pandas as pd

from service.files.results import readings_file
from service.web.board import Notice
from service.web.tour import tour
from service.web.watch import Watch
from service.web.watch_comparisons import Comparisons

_REPLAYING = Notice("busy", "Readings are arriving in the folder. The page follows them.")


def play(
    batches: Iterable[pd.DataFrame],
    watch: Watch,
    comparisons: Comparisons,
    leaking: str,
    leak_start: date,
) -> None:
    """Run `watch` for ever, adding the next readings whenever it has taken in the last."""
    board, folder, remaining = watch.board, watch.folder.path, iter(batches)
    finished = f"The replay has finished. Change a file in {folder}, and the page follows."
    files: dict[str, Path] = {}
    _append(next(remaining), folder, files)
    for refilled in watch.steps():
        compared = leaking in comparisons.standings
        filled = next((page.filled for page in board.pages() if page.filled.name == leaking), None)
        board.tour = tour(leaking, filled, leak_start, compared=compared)
        if refilled:
            if (batch := next(remaining, None)) is not None:
                _append(batch, folder, files)
            board.notify("demo", Notice("info", finished) if batch is None else _REPLAYING)


def _append(readings: pd.DataFrame, folder: Path, files: dict[str, Path]) -> None:
    """Each station's rows at the end of a file of its own."""
    table = readings_file(readings)
    for name, rows in table.groupby("station", observed=True):
        stem = re.sub(r"[^A-Za-z0-9]+", "-", str(name))[:40]
        path = files.setdefault(str(name), folder / f"{len(files) + 1}-{stem}.csv")
        rows.to_csv(path, mode="a", header=not path.exists(), index=False)
