"""What has been sent from a folder to a topic, and what is still to be acknowledged."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.ipc

from service.errors import PanfillError
from service.record.messages import Message

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS stations (identity TEXT PRIMARY KEY, name TEXT, sent BLOB);
CREATE TABLE IF NOT EXISTS edits (message BLOB PRIMARY KEY);
CREATE TABLE IF NOT EXISTS outbox (place INTEGER PRIMARY KEY, messages BLOB);
COMMIT;
"""


class Memory:
    """Messages enter the outbox in the transaction that counts them as sent, and leave it once
    they are acknowledged. Whenever the sender is killed, the topic ends up as the memory says."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # By identity, the spelling under which each station was first sent.
        self.names: dict[str, str] = dict(database.execute("SELECT identity, name FROM stations"))

    def sent(self, identity: str) -> pd.DataFrame:
        found = self._database.execute("SELECT sent FROM stations WHERE identity = ?", [identity])
        return next((_unpack(sent).to_pandas() for (sent,) in found), pd.DataFrame())

    def keep_station(self, identity: str, name: str, sent: pd.DataFrame) -> None:
        packed = _pack(pa.Table.from_pandas(sent, preserve_index=True, nthreads=1))
        self._database.execute("REPLACE INTO stations VALUES (?, ?, ?)", [identity, name, packed])
        self.names[identity] = name

    def keep_edits(self, edits: Iterable[Message]) -> list[Message]:
        """Those that are new."""
        insert = "INSERT OR IGNORE INTO edits VALUES (?)"
        return [edit for edit in edits if self._database.execute(insert, [edit[1]]).rowcount]

    def commit(self, messages: Sequence[Message]) -> None:
        """Make all that was kept last, together with the messages that it stands for."""
        if messages:
            table = pa.table([*map(list, zip(*messages, strict=True))], ["key", "value"])
            self._database.execute("INSERT INTO outbox VALUES (NULL, ?)", [_pack(table)])
        self._database.commit()

    def outbox(self) -> list[Message]:
        found = self._database.execute("SELECT messages FROM outbox ORDER BY place")
        tables = [_unpack(messages).to_pydict() for (messages,) in found]
        return [each for table in tables for each in zip(table["key"], table["value"], strict=True)]

    def empty_outbox(self) -> None:
        self._database.execute("DELETE FROM outbox")
        self._database.commit()


@contextmanager
def remembering(path: Path) -> Iterator[Memory]:
    """The memory in a file, which no other process can then use."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise PanfillError(
            f"cannot make {path.parent}: {error}. Name another --state-dir."
        ) from None
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            database.executescript(_SCHEMA)
            yield Memory(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise PanfillError("another replay is following this folder already.") from None
        raise PanfillError(f"cannot remember what is sent in {path}: {error}") from None


def _pack(table: pa.Table) -> bytes:
    sink, options = pa.BufferOutputStream(), pyarrow.ipc.IpcWriteOptions(compression="zstd")
    with pyarrow.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _unpack(packed: bytes) -> pa.Table:
    return pyarrow.ipc.open_stream(packed).read_all()
