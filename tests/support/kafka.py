"""A real Apache Kafka, and panfill's commands run against it as a user would run them."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from kafka.admin import ConfigResource

from service.stream import clients, topics
from service.stream.connection import Connection

SCRIPT = Path(__file__).parents[2] / "scripts" / "kafka"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "panfill"
PANFILL = Path(sys.executable).with_name("panfill")
PATIENCE_S = 240  # only a failing test waits this long


def wait_until(condition, what):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Process(subprocess.Popen):
    """A process whose output goes to a file."""

    def __init__(self, command, log_path, env=None):
        self.log_path = log_path
        with log_path.open("wb") as log:
            super().__init__(
                list(map(str, command)), stdout=log, stderr=log, env={**os.environ, **(env or {})}
            )

    @property
    def log(self):
        return self.log_path.read_text(encoding="utf-8", errors="replace")

    def wait_for_log(self, pattern):
        """The first match of a regular expression in the output."""

        def found():
            running = self.poll() is None
            match = re.search(pattern, self.log)
            assert match or running, f"it ended without saying {pattern!r}:\n{self.log}"
            return match

        return wait_until(found, f"{pattern!r} in {self.log_path}")

    def stop(self, how=signal.SIGKILL):
        self.send_signal(how)
        return self.wait(PATIENCE_S)


class Broker:
    """One node, run by `scripts/kafka`, that can be killed and started again."""

    SETTINGS = (
        "group.min.session.timeout.ms=1000",
        "log.cleaner.backoff.ms=500",
        "broker.session.timeout.ms=3000",
        "broker.heartbeat.interval.ms=500",
    )

    def __init__(self, folder, *settings, port=None):
        if not (shutil.which("java") and shutil.which("mvn")):
            pytest.skip("Apache Kafka needs Java and Maven")
        self.folder, self.settings, self.port = folder, settings, port or free_port()
        self.bootstrap = f"127.0.0.1:{self.port}"
        self.process = None

    def start(self):
        command = [SCRIPT, self.port, self.folder / "kafka", *self.SETTINGS, *self.settings]
        self.process = Process(command, self.folder / "kafka.log")
        self.process.wait_for_log("Kafka Server started")

    def kill(self):
        if self.process:
            self.process.stop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Site:
    """A deployment of its own on a broker."""

    def __init__(self, broker, folder):
        self.connection = Connection(broker.bootstrap, f"test-{uuid.uuid4().hex[:8]}")
        self.folder = folder
        self.env = {
            "PANFILL_BOOTSTRAP": broker.bootstrap,
            "PANFILL_PREFIX": self.connection.prefix,
            "PANFILL_PORT": "0",
        }
        self.processes = []

    def start(self, *arguments, env=None):
        """Start a panfill command."""
        log_path = self.folder / f"{self.connection.prefix}-{len(self.processes)}.log"
        self.processes.append(Process([PANFILL, *arguments], log_path, self.env | (env or {})))
        return self.processes[-1]

    def run(self, *arguments, env=None, fails=False):
        """Run a panfill command to its end, and return its output."""
        process = self.start(*arguments, env=env)
        assert bool(process.wait(PATIENCE_S)) == fails, process.log
        assert "Traceback" not in process.log, process.log
        return process.log

    def export(self, *options):
        self.run("export", "-o", self.folder / "export.csv", *options)
        return (self.folder / "export.csv").read_bytes()

    def configure(self, name, settings):
        """Change the settings of one of its topics."""
        with clients.admin(self.connection) as admin:
            admin.alter_configs([ConfigResource("TOPIC", self.connection.topic(name), settings)])

    def records(self, name):
        """The committed records of one of its topics."""
        with clients.admin(self.connection) as admin:
            ends = topics.ends_of(admin, topics.partitions_of(admin, [self.connection.topic(name)]))
        with clients.consumer(self.connection) as consumer:
            clients.rewind(consumer, ends)
            return [record for records in clients.read_to(consumer, ends) for record in records]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.stop()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """The broker that tests share. None of them may harm it."""
    with Broker(tmp_path_factory.mktemp("broker")) as shared:
        shared.start()
        yield shared


@pytest.fixture
def site(broker, tmp_path):
    with Site(broker, tmp_path) as fresh:
        yield fresh
