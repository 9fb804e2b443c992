"""`panfill watch`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from panfill.console import announce_compiling, progress
from panfill.options import Compare, Dthr, MaxRules, RefitEvery, RefitWindow, Report
from panfill.outputs import Outputs, writes_outputs
from panfill.reading import reads_files
from panfill.serving import Address, serves, serving_page
from service.compare.defaults import REFIT_EVERY, REFIT_WINDOW
from service.files.atomic import OutputError, check_outputs, remove_drafts
from service.files.options import ReadOptions
from service.model.settings import Settings
from service.stream.logs import log_to_stderr

if TYPE_CHECKING:
    from service.web.watch import Snapshot, Watch, Writer

Folder = Annotated[
    Path,
    typer.Argument(
        exists=True,
        file_okay=False,
        help="Holds the records, and any stations.csv, mapping.toml and edits.csv.",
    ),
]


@serves
@reads_files
@writes_outputs
def watch(
    folder: Folder,
    reading: ReadOptions,
    outputs: Outputs,
    address: Address,
    report: Report = None,
    max_rules: MaxRules = Settings.max_rules,
    dthr: Dthr = Settings.dthr,
    compare: Compare = None,
    refit_every: RefitEvery = REFIT_EVERY,
    refit_window: RefitWindow = REFIT_WINDOW,
) -> None:
    """Keep a folder's records filled as they change, and serve the page. Needs no broker."""
    from service.files.watching.folder import WatchedFolder
    from service.web.board import Board
    from service.web.watch import Watch

    written = [*outputs.paths, *filter(None, [report])]
    watched = WatchedFolder(folder, reading, written)
    check_outputs(written, reading.inputs([folder]))
    for path in written:
        if path.resolve() in (each.resolve() for each in watched.option_files.values()):
            raise OutputError(f"{path} would be read as an input. Name another output.")
        remove_drafts(path)

    settings, comparisons = Settings(max_rules, dthr), None
    board = Board(
        water_year_start=outputs.water_year_start, pan_coefficient=outputs.pan_coefficient
    )
    if compare:
        from service.compare.lineup import Lineup
        from service.web.watch_comparisons import Comparisons

        comparisons = Comparisons(board, Lineup.parse(compare, refit_every, refit_window), settings)
    running = Watch(
        watched, board, settings, _writers(outputs), comparisons, report, outputs.options
    )
    with watching(running, address, f"Watching {folder.resolve().name}"):
        for _ in running.steps(progress):
            pass


@contextmanager
def watching(running: Watch, address: Address, label: str) -> Iterator[None]:
    """Serve the page and the metrics while the body runs the steps."""
    log_to_stderr(as_json=False)
    sys.setswitchinterval(0.0005)  # or a refill waits 5 ms for a writer after each call to NumPy
    monitoring, save_edits = running.monitoring(), running.save_edits
    with serving_page(
        running.board, address, monitoring=monitoring, label=label, save_edits=save_edits
    ):
        announce_compiling()
        yield


def _writers(outputs: Outputs) -> Mapping[str, Writer]:
    """One for each output, so that one that is locked or slow holds up no other."""

    def write_file(only: Outputs, snapshot: Snapshot, _: set[str]) -> None:
        only.write(snapshot.stations, snapshot.provenance, snapshot.edits)

    def write_database(snapshot: Snapshot, changed: set[str]) -> None:
        outputs.write_database([each for each in snapshot.stations if each.name in changed])

    writers: dict[str, Writer] = {}
    nothing = replace(outputs, days=None, sums=None, spells=None, database=None)
    for table in ("days", "sums", "spells"):
        if path := getattr(outputs, table):
            writers[str(path)] = partial(write_file, replace(nothing, **{table: path}))
    if outputs.database:
        writers[str(outputs.database)] = write_database
    return writers
