"""The pieces in which a record is stored.

Format 2 is `PANFILL`, a version byte, and one Zstandard frame with a checksum. The frame holds a
line of JSON, which is all that most pieces need. A year's piece goes on with its entries, field
by field and little-endian, in three arrays:

1. each field of `RANK`, as 64-bit differences from the entry before;
2. the values, as 16-bit counts of tenths, or the lowest count for a value that is no such thing;
3. those other values, as doubles.

The first two are shuffled, so that every number's first byte comes before any second byte.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray

from service.errors import PanfillError
from service.record.edits import Edit
from service.record.entries import RANK, Entries, Origin, text_code

VERSION = 2
_START = b"PANFILL" + bytes([VERSION])
_MAX_BYTES = 1 << 24  # above the fullest year that the limits of a record allow
_RANK_FIELDS = RANK.names or ()
_NOT_TENTHS = -(1 << 15)


class StorageError(PanfillError):
    """A stored piece cannot be used, and going on without it would silently lose readings."""


def seal(header: Any, *arrays: bytes) -> bytes:
    body = b"".join([orjson.dumps(header), b"\n", *arrays])
    return _START + zstandard.ZstdCompressor(level=1, write_checksum=True).compress(body)


@contextmanager
def opened(piece: bytes) -> Iterator[tuple[Any, memoryview]]:
    """A piece's header and the rest of it. Any failure to understand them is a `StorageError`."""
    start, frame = piece[: len(_START)], piece[len(_START) :]
    if start[:-1] == _START[:-1] and start[-1] > VERSION:
        raise StorageError(
            f"the record has format {start[-1]}, and this panfill reads up to {VERSION}: "
            "upgrade panfill"
        )
    try:
        if start != _START or not 0 < zstandard.frame_content_size(frame) <= _MAX_BYTES:
            raise ValueError("it does not start as a piece does")
        body = zstandard.decompress(frame)
        end = body.index(b"\n")
        yield orjson.loads(body[:end]), memoryview(body)[end + 1 :]
    except (ValueError, TypeError, KeyError, zstandard.ZstdError) as error:
        raise StorageError(
            f"a piece of the record is damaged ({error}): replay the readings under a new --prefix"
        ) from error


def pack_entries(entries: Entries) -> bytes:
    ranks, values, fields, texts = entries
    header = {"entries": len(ranks), "fields": fields, "donors": sorted(texts.values())}
    steps = np.array([ranks[name] for name in _RANK_FIELDS], "<i8")
    steps[:, 1:] = steps[:, 1:] - steps[:, :-1]
    flat = values.astype("<f8", copy=False).ravel("F")
    counts = np.rint(flat.clip(-3000, 3000) * 10)
    is_tenths = counts / 10 == flat
    tenths = np.where(is_tenths, counts, _NOT_TENTHS).astype("<i2")
    return seal(header, _shuffled(steps), _shuffled(tenths), flat[~is_tenths].tobytes())


def unpack_entries(piece: bytes) -> Entries:
    with opened(piece) as (header, body):
        count, fields = header["entries"], tuple(header["fields"])
        steps = _unshuffled(body, "<i8", len(_RANK_FIELDS) * count)
        tenths = _unshuffled(body[steps.nbytes :], "<i2", len(fields) * count)
        ranks, flat = np.empty(count, RANK), tenths / 10
        for name, column in zip(_RANK_FIELDS, steps.reshape(-1, count).cumsum(1), strict=True):
            ranks[name] = column
        flat[tenths == _NOT_TENTHS] = np.frombuffer(body[steps.nbytes + tenths.nbytes :], "<f8")
        texts = {text_code(text): text for text in header["donors"]}
        return Entries(ranks, flat.reshape(len(fields), count).T, fields, texts)


def _shuffled(numbers: NDArray[np.integer]) -> bytes:
    return numbers.view(np.uint8).reshape(-1, numbers.itemsize).tobytes("F")


def _unshuffled(data: memoryview, kind: str, count: int) -> NDArray[np.integer]:
    size = np.dtype(kind).itemsize
    planes = np.frombuffer(data, np.uint8, size * count).reshape(size, count)
    return np.stack(list(planes), axis=1).view(kind).ravel()


def pack_edit(edit: Edit, origin: Origin) -> bytes:
    return seal({"edit": edit.model_dump(mode="json", by_alias=True), "origin": origin})


def unpack_edit(piece: bytes) -> tuple[Edit, Origin]:
    with opened(piece) as (header, _):
        timestamp_ms, partition, offset = header["origin"]
        return Edit.model_validate(header["edit"]), (timestamp_ms, partition, offset)
