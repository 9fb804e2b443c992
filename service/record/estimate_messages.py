"""Estimates as JSON messages. The model is the source of their JSON Schema."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from service.record.estimate import ESTIMATE, Flag, Source, flag_names
from service.record.messages import Message

_SOURCES = tuple(source.name.lower() for source in Source)
_FLAGS = {flag.name.lower(): int(flag) for flag in Flag}
_ROW_FIELDS = ESTIMATE.names or ()
_flag_names = cache(flag_names)
_iso_text = cache(dt.date.isoformat)


class Estimate(BaseModel):
    """One station's day, keyed `STATION/DATE`. A later message revises an earlier one.

    A message without a value takes the day away.
    """

    station: str
    date: dt.date
    observed_mm: float | None = Field(description="The reading as received.")
    pan_mm: float = Field(description="The value to use for this day.")
    source: Literal[_SOURCES] = Field(description="Where `pan_mm` came from.")  # type: ignore[valid-type]
    estimate_mm: float | None = Field(description="What the model said before the reading.")
    lower_mm: float | None = Field(description="Lower end of the 90 % interval.")
    upper_mm: float | None = Field(description="Upper end of the 90 % interval.")
    flags: list[Literal[tuple(_FLAGS)]]  # type: ignore[valid-type]
    pan_days: int = Field(description="Days that the reading covers; 0 without one.")
    expected_mm: float | None = Field(description="What the pan would read at its accepted level.")
    shift_pct: float | None = Field(description="How far a shifted pan has moved from that level.")
    shift_start: dt.date | None = Field(description="About when it moved.")
    rules: int = Field(description="Rules in the station's model.")
    pan_lower_mm: float = Field(description="Lower end of the 90 % interval of `pan_mm`.")
    pan_upper_mm: float = Field(description="Upper end of that interval.")
    adjusted_mm: float = Field(description="What a sound pan would have read.")
    replaced_mm: float | None = Field(description="The first reading, if a later one replaced it.")


def encode_estimates(station: str, rows: NDArray[np.void]) -> Iterator[Message]:
    """A message for each `ESTIMATE` row."""
    fields: dict[str, Any] = {"station": station}  # one for all rows, as a new one is slow to grow
    for row in rows.tolist():
        fields.update(zip(_ROW_FIELDS, row, strict=False))
        fields["date"] = date = _iso_text(fields["date"])
        fields["source"] = _SOURCES[fields["source"]]
        fields["flags"] = _flag_names(fields["flags"])
        # A copy, since what orjson returns holds on to 4 kB however short it is.
        yield f"{station}/{date}".encode(), b"%b" % orjson.dumps(fields)


def decode_estimates(values: Sequence[bytes]) -> NDArray[np.void]:
    """The `ESTIMATE` rows of some messages. Raises `ValueError` if one is not an estimate."""
    import pyarrow as pa
    from pyarrow import json

    kinds = {name: pa.from_numpy_dtype(ESTIMATE[name]) for name in _ROW_FIELDS}
    kinds |= dict.fromkeys(("date", "shift_start"), pa.timestamp("s"))
    kinds |= {"station": pa.string(), "source": pa.string(), "flags": pa.list_(pa.string())}
    strictly = json.ParseOptions(pa.schema(kinds), unexpected_field_behavior="error")
    table = json.read_json(pa.BufferReader(b"\n".join(values)), parse_options=strictly)
    if any(table[name].null_count for name in ("date", "pan_mm", "source", "flags")):
        raise ValueError("a field is missing")

    def places(texts: Any, names: Sequence[str]) -> Any:
        coded = texts.dictionary_encode()
        return np.array(list(map(names.index, coded.dictionary.to_pylist())), int)[coded.indices]

    rows, flags = np.zeros(len(table), ESTIMATE), table["flags"].combine_chunks()
    for name in set(_ROW_FIELDS) - {"source", "flags"}:
        rows[name] = table[name].to_numpy()
    rows["source"] = places(table["source"].combine_chunks(), _SOURCES)
    bits = np.array(list(_FLAGS.values()))[places(flags.flatten(), list(_FLAGS))]
    rows["flags"] = np.bincount(flags.value_parent_indices(), bits, len(rows))
    return rows
