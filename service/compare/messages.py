"""What every model said about a day, and its message on the scores topic."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import orjson

DENFIS = "denfis"  # the station's model, which fills
LIBRARY_DENFIS = "library-denfis"  # `evolving.DENFIS`, on the same inputs as the other learners


class Score(NamedTuple):
    """The estimates for a scored day, made before its reading was seen.

    A later score for the same day replaces this one. It has no `observed_mm` if the day has
    stopped being scored, as when its reading turns out to be a total. A model has None if it
    failed or was not yet trained.
    """

    day: int
    observed_mm: float | None
    estimates_mm: dict[str, float | None]


def score_key(station: str, day: int, models: Iterable[str]) -> bytes:
    """It names the models too, lest compaction keep only one of two workers' scores for a day."""
    lineup = zlib.crc32(",".join(sorted(models)).encode())
    return f"{station}/{np.datetime64(day, 'D')}/{lineup:08x}".encode()


def score_message(station: str, score: Score) -> tuple[bytes, bytes]:
    """The key and the value of a message on the scores topic."""
    date = str(np.datetime64(score.day, "D"))
    fields = {"observed_mm": score.observed_mm, "estimates_mm": score.estimates_mm}
    value = orjson.dumps({"station": station, "date": date, **fields})
    return score_key(station, score.day, score.estimates_mm), value


def parse_score(value: bytes) -> tuple[str, Score]:
    """The station and the score in a message on the scores topic."""
    message = orjson.loads(value)
    day = int(np.datetime64(message["date"], "D").astype(np.int64))
    return message["station"], Score(day, message["observed_mm"], message["estimates_mm"])
