"""The loop that sends what is new or changed in a folder."""

from __future__ import annotations

import hashlib
import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from service.files.names import identity
from service.files.notes import counted
from service.files.watching.folder import WatchedFolder, respelled
from service.record.messages import Message, encode_edit
from service.stream import clients, topics
from service.stream.connection import Connection
from service.stream.folder.memory import Memory, remembering
from service.stream.folder.news import news
from service.stream.send import Sender

log = logging.getLogger(__name__)

_TOPIC_CHECK_S = 15
_BATCH_MESSAGES = 50_000

Send = Callable[[Sequence[Message]], None]  # returns once they are acknowledged


def follow_folder(
    folder: WatchedFolder, connection: Connection, partitions: int, state_dir: Path
) -> None:
    """Run for ever. Each topic has a memory of its own, so one made anew gets everything."""
    with folder.watcher.notifications():
        while True:
            with closing(Sender(connection, partitions, patience_s=math.inf)) as sender:
                _follow_to_topic(folder, connection, sender, state_dir)
            log.warning("The readings topic has been replaced, so everything is sent again")
            folder.report_all_again()


def _follow_to_topic(
    folder: WatchedFolder, connection: Connection, sender: Sender, state_dir: Path
) -> None:
    topic = connection.topic("readings")

    def topic_ids() -> dict[str, str]:
        with clients.explaining(connection):
            return clients.ask(connection, lambda admin: topics.ids_of(admin, [topic]), math.inf)

    def send(messages: Sequence[Message]) -> None:
        sender.send(messages)
        log.info("Sent %s to %s", counted(len(messages), "message"), topic)

    ids = topic_ids()
    where = connection.bootstrap if ids.get(topic) == "None" else ""  # no ids before Kafka 2.8
    digest = hashlib.sha256(repr((str(folder.path.resolve()), ids, where)).encode()).hexdigest()[
        :16
    ]
    with remembering(path := state_dir / f"sent-{digest}.sqlite") as memory:
        log.info("Following %s. What has been sent is remembered in %s", folder.path, path)
        while topic_ids() == ids:
            check_s = time.monotonic() + _TOPIC_CHECK_S
            while time.monotonic() < check_s:
                send_news(folder, memory, send)
                folder.watcher.wait()


def send_news(folder: WatchedFolder, memory: Memory, send: Send) -> None:
    """Send what has changed in the folder, after what an earlier run left unacknowledged."""

    def flush(messages: Sequence[Message]) -> None:
        memory.commit(messages)
        if outbox := memory.outbox():
            send(outbox)
            memory.empty_outbox()

    flush([])
    edits_before, messages = folder.edits, []
    changed = folder.refresh()
    for spelling, station in changed.items():
        if station:
            key = identity(spelling)
            name = memory.names.get(key, spelling)
            files = {
                path.relative_to(folder.path).as_posix(): contents
                for path, contents in folder.contents.items()
                if key in contents.stations
            }
            own, sent = news(name, station.readings, files, memory.sent(key), datetime.now(UTC))
            memory.keep_station(key, name, sent)
            messages += own
        if len(messages) >= _BATCH_MESSAGES:
            flush(messages)
            messages = []
    if changed or folder.edits != edits_before:
        named = respelled(folder.edits, memory.names)
        flush(messages + memory.keep_edits(map(encode_edit, named)))
