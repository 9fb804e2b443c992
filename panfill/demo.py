"""`panfill demo`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Annotated

import typer

from panfill.console import announce_compiling
from panfill.options import Host, Port
from panfill.reading import read, reads_files
from panfill.serving import PAGE_PORT, serving_page
from service.files.options import ReadOptions

OwnFiles = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE]...", help="Your own records, in place of synthetic ones."),
]


@reads_files
def demo(
    reading: ReadOptions, files: OwnFiles = None, host: Host = "127.0.0.1", port: Port = PAGE_PORT
) -> None:
    """Watch gaps being filled and a leak being caught. Needs no broker."""
    from service.web.demo import Demo
    from service.web.metrics.server import metrics_app
    from service.web.server import dashboard_app
    from simulators.story import own_story, synthetic_story

    story = own_story(read(files, reading).table) if files else synthetic_story()
    run = Demo(story.leaking, story.leak_start)
    app = dashboard_app(run.board, metrics_app(statuses=run.statuses), label=story.label, host=host)
    with serving_page(app, host, port):
        announce_compiling()
        run.play(story.batches())
        while True:
            time.sleep(60)
