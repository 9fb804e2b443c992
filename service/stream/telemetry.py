"""What a worker tells Prometheus and its orchestrator about itself."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from service.stream.intake import Reason

_STUCK_S = 300  # far beyond the timeout of any one call to a broker


class Telemetry:
    """Written by the worker's loop and read by the HTTP server's threads."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.statuses: dict[str, Any] = {}  # by station, as of the last commit
        self.failed: set[str] = set()  # stations whose model raised an exception
        shared: dict[str, Any] = {"namespace": "panfill", "registry": self.registry}
        self.messages = Counter("messages", "Messages handled, rejected ones too.", **shared)
        self.rejected = Counter("rejected", "Messages rejected.", ["reason"], **shared)
        self.forwarded = Counter("forwarded", "Messages passed to another worker.", **shared)
        self.dirty = Gauge("dirty_stations", "Stations with output yet to publish.", **shared)
        failed = Gauge("failed_stations", "Stations whose model has failed.", **shared)
        failed.set_function(lambda: len(self.failed))
        self.reconnects = Counter("reconnects", "Times that Kafka failed the worker.", **shared)
        self.commit_seconds = Histogram("commit_seconds", "Time to publish a batch.", **shared)
        self.partitions = Gauge("partitions", "Partitions of the state topic held.", **shared)
        self._lag = Gauge("consumer_lag", "Offsets yet to be read.", ["partition"], **shared)
        Gauge("stations", "Stations held.", **shared).set_function(lambda: len(self.statuses))
        for reason in Reason:
            self.rejected.labels(reason)  # a rate needs the zero before the first one
        self.waiting("starting")

    def stations(self) -> list[tuple[str, Any]]:
        return list(self.statuses.copy().items())

    def summary(self) -> str:
        """The counts since the worker started."""
        count = self.registry.get_sample_value
        rejected = sum(count("panfill_rejected_total", {"reason": r}) or 0 for r in Reason)
        return (
            f"{count('panfill_messages_total'):.0f} messages, of which {rejected:.0f} were rejected"
        )

    def show_station(self, name: str, status: Any, *, failed: bool) -> None:
        if status is not None:
            self.statuses[name] = status
        (self.failed.add if failed else self.failed.discard)(name)

    def show_lag(self, lag: Mapping[int, int]) -> None:
        for partition, offsets in lag.items():
            self._lag.labels(partition).set(offsets)

    def forget_assignment(self) -> None:
        self.statuses, self.failed = {}, set()
        self.dirty.set(0)
        self.partitions.set(0)
        self._lag.clear()

    def working(self, within_s: float) -> None:
        """The worker is ready, provided that it reports again within so many seconds."""
        self._trouble: str | None = None
        self._due = time.monotonic() + within_s

    def waiting(self, cause: str, within_s: float = 0) -> None:
        """The worker is alive, but can process nothing."""
        self._trouble = cause
        self._due = time.monotonic() + within_s

    def unready(self) -> str | None:
        return self._trouble or ("Kafka does not answer" if time.monotonic() > self._due else None)

    def unhealthy(self) -> str | None:
        return "the worker is stuck" if time.monotonic() > self._due + _STUCK_S else None
