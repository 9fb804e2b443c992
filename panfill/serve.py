"""`panfill serve`."""

from __future__ import annotations

import gc
import logging
import os
import signal
import time
from threading import Event, Thread
from typing import Annotated

import typer

from panfill.connecting import Partitions, connects
from panfill.options import Compare, Dthr, Host, MaxRules, Port, RefitEvery, RefitWindow
from service.compare.defaults import REFIT_EVERY, REFIT_WINDOW
from service.errors import PanfillError
from service.model.settings import Settings
from service.stream.connection import PARTITIONS, Connection
from service.stream.logs import log_to_stderr

log = logging.getLogger(__name__)

_GRACE_S = 4


@connects
def serve(
    connection: Connection,
    host: Host = "127.0.0.1",
    port: Port = 9464,
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Exit once all so far is processed and published.")
    ] = False,
    log_json: Annotated[bool, typer.Option("--log-json", help="Log JSON, not text.")] = False,
    session_timeout: Annotated[
        float, typer.Option(min=1, help="Seconds before a silent worker's stations move.")
    ] = 10,
    skip_lost: Annotated[
        bool, typer.Option("--skip-lost", help="Go on although unprocessed readings were deleted.")
    ] = False,
    new_settings: Annotated[
        bool,
        typer.Option("--new-settings", help="Change --max-rules or --dthr, and publish all again."),
    ] = False,
    partitions: Partitions = PARTITIONS,
    max_rules: MaxRules = Settings.max_rules,
    dthr: Dthr = Settings.dthr,
    compare: Compare = None,
    refit_every: RefitEvery = REFIT_EVERY,
    refit_window: RefitWindow = REFIT_WINDOW,
) -> None:
    """Run a worker: keep each station's record, and publish its live series.

    It serves /metrics, /healthz and /readyz. Start more workers to share the stations.
    With --compare it fills nothing, and publishes those models' predictions to NAME.scores.
    """
    log_to_stderr(as_json=log_json)
    stop = _stop_on_signals(status=int(until_idle))

    from service.stream.filling import filling
    from service.stream.telemetry import Telemetry
    from service.stream.worker import Worker
    from service.web.metrics.server import listening, metrics_app

    try:
        settings, telemetry = Settings(max_rules, dthr), Telemetry()
        if compare:
            from service.compare.lineup import Lineup
            from service.stream.comparing import Standings, comparing

            job = comparing(connection, Lineup.parse(compare, refit_every, refit_window), settings)
            telemetry.registry.register(Standings(telemetry))
        else:
            job = filling(connection, settings)
        worker = Worker(
            connection,
            job,
            telemetry,
            stop,
            partitions,
            session_timeout,
            until_idle=until_idle,
            skip_lost=skip_lost,
            new_settings=new_settings,
        )
        app = metrics_app(
            statuses=list if compare else telemetry.stations,
            registry=telemetry.registry,
            unhealthy=telemetry.unhealthy,
            unready=telemetry.unready,
        )
        # A batch makes many objects and no cycles, and the collector would scan them over and over.
        gc.set_threshold(200_000)
        with listening(app, host, port) as url:
            log.info("Serving metrics on %s/metrics", url)
            worker.run()
    except PanfillError as error:
        log.error("Stopping: %s", error)
        raise typer.Exit(1) from None
    log.info("Stopped after %s", telemetry.summary())
    if until_idle and not worker.caught_up:
        log.error("Interrupted before every reading was processed")
        raise typer.Exit(1)
    if worker.failed:
        log.error("Every station is up to date except %s", ", ".join(worker.failed))
        raise typer.Exit(1)


def _stop_on_signals(status: int) -> Event:
    """An event that SIGTERM and Ctrl-C set. What has not been committed soon after is abandoned."""
    stop = Event()

    def wind_down() -> None:
        stop.set()  # not in the handler, which may have interrupted a holder of the event's lock
        time.sleep(_GRACE_S)
        log.info("Stopped; the next worker goes on from the last commit")
        os._exit(status)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: Thread(target=wind_down, daemon=True).start())
    return stop
