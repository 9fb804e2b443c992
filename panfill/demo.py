"""`panfill demo`."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from panfill.console import say
from panfill.reading import read, reads_files
from panfill.serving import Address, serves
from panfill.watch import watching
from service.files.folder import OPTION_FILES
from service.files.options import ReadOptions
from service.model.settings import Settings

OwnFiles = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE]...", help="Your own records, in place of synthetic ones."),
]


@serves
@reads_files
def demo(reading: ReadOptions, address: Address, files: OwnFiles = None) -> None:
    """See gaps being filled and a leak being caught: `watch`, on a folder of made-up stations."""
    from service.compare.lineup import Lineup
    from service.files.watching.folder import WatchedFolder
    from service.web.board import Board
    from service.web.demo import play
    from service.web.watch import Watch
    from service.web.watch_comparisons import Comparisons
    from simulators.story import own_story, synthetic_story

    given = read(files, reading) if files else None
    story = own_story(given.table) if given else synthetic_story()
    board, settings = Board(replay=True), Settings()
    # ANFIS, being slow, runs only at the station that will leak.
    comparisons = Comparisons(board, Lineup(("anfis",)), settings, only=[story.leaking])
    with tempfile.TemporaryDirectory(prefix="panfill-demo-") as scratch:
        if given and given.options.edits:
            shutil.copyfile(given.options.edits, Path(scratch, OPTION_FILES["edits"]))
        folder = WatchedFolder(Path(scratch), ReadOptions(trust_units=True))
        watch = Watch(folder, board, settings, {}, comparisons)
        with watching(watch, address, story.label):
            say(f"The stations are in {scratch}, which is deleted afterwards.")
            play(story.batches(), watch, comparisons, story.leaking, story.leak_start)
