"""Readings as a record keeps them: a row for each message, with what ranks it among the others."""

from __future__ import annotations

import datetime as dt
import enum
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.record.estimate import Flag, Source
from service.record.messages import EPOCH_ORDINAL, Month, Reading
from service.record.reading import EXTRA_PREFIX, FIELDS, WEATHER_FIELDS

Origin = tuple[int, int, int]  # a message's first Kafka timestamp in ms, partition and offset

FROM_FILE = -1  # in place of a partition
WITHDRAWN = np.inf
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_LATEST_MS = 10**14  # in the year 5138
_known_fields = itemgetter(*FIELDS)


class Kind(enum.IntEnum):
    """A later kind outranks an earlier one. Pieces store these numbers."""

    CARRIED = 0  # taken from an estimate of format 1
    BEFORE_UPGRADE = 1
    PLAIN = 2
    CORRECTION = 3


# Entries sort by these fields in this order, which puts a date's winning values last.
RANK = np.dtype(
    [
        ("day", "<i4"),
        ("daily", "?"),  # otherwise `day` starts a month
        ("kind", "u1"),
        ("at_us", "<i8"),  # of a correction
        ("timestamp_ms", "<i8"),
        ("partition", "<i4"),
        ("offset", "<i8"),
    ]
)


class Entries(NamedTuple):
    """A `RANK` and a row of values for each message.

    Attributes
    ----------
    values
        A column for each of `fields`. NaN is absent, and a correction's null is `WITHDRAWN`.
    texts
        The lists of donors. Their column holds each one's `text_code`, and merges like any other.
    """

    ranks: NDArray[np.void]
    values: NDArray[np.float64]
    fields: tuple[str, ...]
    texts: Mapping[float, str]

    def take(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> Entries:
        return Entries(self.ranks[rows], self.values[rows], self.fields, self.texts)

    def columns(self, fields: tuple[str, ...]) -> NDArray[np.float64]:
        """The values of `fields`, whether or not the entries have them."""
        if fields == self.fields:
            return self.values
        values = np.empty((len(self.values), len(fields)), order="F")
        for place, name in enumerate(fields):
            values[:, place] = self.column(name) if name in self.fields else np.nan
        return values

    def column(self, field: str) -> NDArray[np.float64]:
        if field in self.fields:
            return self.values[:, self.fields.index(field)]
        return np.full(len(self.values), np.nan)

    def without_empty_fields(self) -> Entries:
        columns = dict(zip(self.fields, self.values.T, strict=True))
        return from_columns(self.ranks, columns)._replace(texts=self.texts)


NO_ENTRIES = Entries(np.empty(0, RANK), np.empty((0, 0)), (), {})


def is_measured(field: str) -> bool:
    """Whether a field is a measurement, and not a fact about one or about the station."""
    return field in WEATHER_FIELDS or field == "pan_mm" or field.startswith(EXTRA_PREFIX)


def text_code(text: str) -> float:
    return float(int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest()))


def time_of(timestamp_ms: int) -> dt.datetime:
    """A Kafka timestamp as a time. Senders set it, so it may be anything."""
    return _EPOCH + dt.timedelta(milliseconds=min(max(timestamp_ms, 0), _LATEST_MS))


def microseconds(time: dt.datetime) -> int:
    return (time - _EPOCH) // dt.timedelta(microseconds=1)


def join_rows(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Structured arrays end to end. NumPy would copy them field by field, five times slower."""
    raw = np.dtype((np.void, parts[0].itemsize))
    return np.concatenate([part.view(raw) for part in parts]).view(parts[0].dtype)


def concatenate(parts: Sequence[Entries]) -> Entries:
    if len(parts) == 1:
        return parts[0]
    fields = tuple(dict.fromkeys(chain.from_iterable(part.fields for part in parts)))
    return Entries(
        join_rows([part.ranks for part in parts]),
        np.concatenate([part.columns(fields) for part in parts]),
        fields,
        {code: text for part in parts for code, text in part.texts.items()},
    )


def channels_of(readings: Iterable[Reading]) -> set[str]:
    """The `x_` channels that these readings give or withdraw."""
    return {
        name
        for reading in readings
        for name, value in reading.__pydantic_extra__.items()
        if value is not None or reading.correction
    }


def unranked(days: NDArray[np.integer], kind: Kind) -> NDArray[np.void]:
    """The ranks of daily entries that did not come as messages."""
    ranks = np.zeros(len(days), RANK)
    ranks["day"], ranks["daily"], ranks["kind"] = days, True, kind
    return ranks


def from_columns(ranks: NDArray[np.void], columns: Mapping[str, NDArray[np.float64]]) -> Entries:
    """Entries with those of the columns that have a value."""
    used = {name: column for name, column in columns.items() if not np.isnan(column).all()}
    values = np.array(list(used.values())).reshape(len(used), len(ranks)).T
    values += 0.0  # which makes -0.0 the same value as 0.0
    return Entries(ranks, values, tuple(used), {})


def from_messages(readings: Sequence[Reading], origins: Sequence[Origin], kind: Kind) -> Entries:
    """The entries of some readings, which are of this kind unless they are corrections."""
    members = list(map(vars, readings))
    dates = [member["date"] for member in members]
    ranks = unranked(np.array([date.toordinal() - EPOCH_ORDINAL for date in dates]), kind)
    ranks["daily"] = [type(date) is not Month for date in dates]
    sent = np.fromiter(chain.from_iterable(origins), np.int64).reshape(-1, 3)
    ranks["timestamp_ms"], ranks["partition"], ranks["offset"] = sent.T

    known = np.fromiter(chain.from_iterable(map(_known_fields, members)), np.float64)
    further = {
        name: [reading.__pydantic_extra__.get(name) for reading in readings]
        for name in sorted(channels_of(readings))
    }
    donors = [member["donors"] for member in members]
    codes = {text: text_code(text) for text in set(donors) if text}
    further["donors"] = list(map(codes.get, donors))
    fields = (*FIELDS, *further)
    columns = [known.reshape(-1, len(FIELDS)), np.array(list(further.values()), np.float64).T]
    values = np.concatenate(columns, axis=1)

    for row in [row for row, member in enumerate(members) if member["correction"]]:
        reading = readings[row]
        ranks["kind"][row] = Kind.CORRECTION
        ranks["at_us"][row] = microseconds(reading.at or time_of(origins[row][0]))
        given = reading.model_fields_set
        values[row, np.isnan(values[row]) & [name in given for name in fields]] = WITHDRAWN
    texts = {code: text for text, code in codes.items()}
    return Entries(ranks, values, fields, texts).without_empty_fields()


def from_estimates(rows: NDArray[np.void]) -> Entries:
    """The readings and fills in some `ESTIMATE` rows, for days whose messages are gone."""
    columns = {
        "pan_mm": rows["observed_mm"],
        "pan_days": np.where(rows["pan_days"] > 0, rows["pan_days"], np.nan),
        "pan_serviced": np.where(rows["flags"] & Flag.SERVICED, 1.0, np.nan),
        "carried_mm": np.where(rows["source"] == Source.OBSERVED, np.nan, rows["pan_mm"]),
    }
    ranks = unranked(rows["date"].astype(np.int64), Kind.CARRIED)
    return from_columns(ranks, columns)
