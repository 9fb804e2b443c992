"""What one station costs a worker, young and old, apart from Kafka."""

from __future__ import annotations

import gc
import statistics
import time
import tracemalloc
from collections.abc import Iterator, Sequence

from benchmarks.figure import Figure
from service.model.settings import Settings
from service.record.messages import encode_readings, parse_message
from service.record.record import Arrival, Record
from service.station.station import Station
from simulators.synthetic import network

LATE_DAYS = 40


class Served:
    """A restored station, which does for each batch what a worker does."""

    def __init__(self, pieces: dict[str, bytes]) -> None:
        self.record, self.station = Record.unpack(pieces), Station(Settings())
        self.commit_ms([])

    def commit_ms(self, arrivals: Sequence[Arrival]) -> float:
        start = time.process_time()
        self.record.add(arrivals)
        self.station.update(self.record)
        self.station.status()
        self.record.pack()
        return 1000 * (time.process_time() - start)


def run() -> Iterator[Figure]:
    for years in (1, 5, 40):
        messages = encode_readings(network(1, years, seed=11))
        arrivals = [
            (parse_message(value), (10**12 + i, 0, i)) for i, (_, value) in enumerate(messages)
        ]
        past, new = arrivals[:-200], arrivals[-200:]
        pieces = _pieces(past)
        Served(pieces)  # which loads the compiled model

        served, at = Served(pieces), f"year {years}"
        in_order = [served.commit_ms([each]) for each in new[:100]]
        yield Figure(f"a commit of one reading, {at}", "ms", statistics.median(in_order))
        yield Figure(f"a commit of 100 readings, {at}", "ms", served.commit_ms(new[100:]))
        served = Served(pieces)
        served.commit_ms(new[: -LATE_DAYS - 9] + new[-LATE_DAYS:])
        late = [served.commit_ms([each]) for each in new[-LATE_DAYS - 9 : -LATE_DAYS]]
        yield Figure(f"a reading six weeks late, {at}", "ms", statistics.median(late))

        pieces = _pieces(arrivals)
        start = time.process_time()
        Served(pieces)
        yield Figure(f"restoring it, {at}", "ms", 1000 * (time.process_time() - start))
        stored = sum(map(len, pieces.values()))
        yield Figure(f"its stored size, {at}", "kB", stored / 1000)
        tracemalloc.start()
        served = Served(pieces)
        gc.collect()
        yield Figure(
            f"its memory, {at}", "kB", (tracemalloc.get_traced_memory()[0] + stored) / 1000
        )
        tracemalloc.stop()


def _pieces(arrivals: Sequence[Arrival]) -> dict[str, bytes]:
    record = Record()
    record.add(arrivals)
    return record.pack()
