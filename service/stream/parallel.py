"""Sending on two cores, since kafka-python's `send` takes most of the time of a replay."""

from __future__ import annotations

import gc
import logging
import multiprocessing
import signal
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import cycle
from typing import TYPE_CHECKING

from service.stream.connection import Connection, StreamError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection as Pipe

    from service.record.messages import Message

_PROCESSES = 2


class ParallelSender:
    """A `Sender` in each of two processes, which connect while the caller does something else.

    Each station keeps to one of them, so its messages stay in order.
    """

    def __init__(self, connection: Connection, partitions: int) -> None:
        self.sent = 0  # messages that the broker is known to have acknowledged
        context = multiprocessing.get_context("spawn")
        self._processes, self._pipes = [], []
        for number in range(_PROCESSES):
            ours, theirs = context.Pipe()
            arguments = theirs, connection, partitions, number > 0
            process = context.Process(target=_send_all, args=arguments, daemon=True)
            process.start()
            theirs.close()
            self._processes.append(process)
            self._pipes.append(ours)
        self._busy = set(self._pipes)
        self._pipe_of = defaultdict[bytes, "Pipe"](cycle(self._pipes).__next__)

    def send(self, messages: Iterable[Message]) -> None:
        """Hand messages over. A failure to send them is raised by a later call, or by `flush`."""
        shares: dict[Pipe, list[Message]] = defaultdict(list)
        for message in messages:
            shares[self._pipe_of[message[0]]].append(message)
        for pipe, share in shares.items():
            self._wait_for(pipe)
            with suppress(OSError):  # it has died, as the next wait will say
                pipe.send(share)
            self._busy.add(pipe)

    def flush(self) -> None:
        """Return once the broker has every message, or raise `StreamError`."""
        for pipe in self._pipes:
            self._wait_for(pipe)

    def close(self) -> None:
        """What has not been flushed may be dropped."""
        for process in self._processes:
            process.kill()
            process.join()
        for pipe in self._pipes:
            pipe.close()

    def _wait_for(self, pipe: Pipe) -> None:
        if pipe in self._busy:
            try:
                answer = pipe.recv()
            except (EOFError, OSError):
                raise StreamError("a sending process has died") from None
            if isinstance(answer, StreamError):
                raise answer
            self._busy.remove(pipe)
            self.sent += answer


def _send_all(pipe: Pipe, connection: Connection, partitions: int, quiet: bool) -> None:
    """Connect, and send each batch. Answer each step with how many were sent, or with its error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    gc.set_threshold(100_000)
    if quiet:  # the other gives the same warnings
        logging.disable(logging.WARNING)
    from service.stream.send import Sender

    with suppress(EOFError, ConnectionError):  # the parent has gone
        try:
            sender = Sender(connection, partitions)
            pipe.send(0)
            while batch := pipe.recv():
                sender.send(batch)
                pipe.send(len(batch))
        except StreamError as error:
            pipe.send(error)
