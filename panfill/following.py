"""`panfill replay --follow`."""

from __future__ import annotations

import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from panfill.options import option_group
from service.files.options import ReadOptions
from service.stream.connection import Connection
from service.stream.logs import log_to_stderr


class Following(NamedTuple):
    state_dir: Path | None
    host: str
    port: int | None


def _option(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Following a folder", **more)


def _following(
    follow: Annotated[
        bool, _option("Keep sending what is new or changed in the folder.", "--follow")
    ] = False,
    state_dir: Annotated[
        Path | None, _option("Where to remember what was sent. Default: the user's own.")
    ] = None,
    host: Annotated[str, _option("Address to serve /metrics on.")] = "127.0.0.1",
    port: Annotated[
        int | None, _option("Port to serve /metrics on. Default: none.", min=0, max=65535)
    ] = None,
) -> Following | None:
    return Following(state_dir, host, port) if follow else None


may_follow = option_group("following", _following)


def follow(
    folder: Path,
    reading: ReadOptions,
    following: Following,
    connection: Connection,
    partitions: int,
) -> None:
    """Run until Ctrl-C or SIGTERM."""
    import logging

    from platformdirs import user_state_path
    from prometheus_client import CollectorRegistry

    from service.files.watching.folder import WatchedFolder
    from service.stream.folder.follower import follow_folder
    from service.web.metrics.folder import FolderMetrics
    from service.web.metrics.server import listening, metrics_app

    watched, state_dir = WatchedFolder(folder, reading), following.state_dir
    log_to_stderr(as_json=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if following.port is not None:
            registry = CollectorRegistry()
            registry.register(FolderMetrics(watched))
            app = metrics_app(registry=registry)
            url = stack.enter_context(listening(app, following.host, following.port))
            logging.getLogger(__name__).info("Serving metrics on %s/metrics", url)
        follow_folder(watched, connection, partitions, state_dir or user_state_path("panfill"))
