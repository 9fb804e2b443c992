"""The pieces in which a record is stored.

Format 2 is `PANFILL`, a version byte, and one Zstandard frame with a checksum. The frame holds a
line of JSON, which is all that most pieces need. A year's piece goes on with its entries: the
`RANK` of each, and then the values field by field, as little-endian doubles.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import orjson
import zstandard

from service.errors import PanfillError
from service.record.edits import Edit
from service.record.entries import RANK, Entries, Origin, text_code

VERSION = 2
_START = b"PANFILL" + bytes([VERSION])
_MAX_BYTES = 1 << 24  # above the fullest year that the limits of a record allow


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
    return seal(header, ranks.tobytes(), values.astype("<f8", copy=False).tobytes("F"))


def unpack_entries(piece: bytes) -> Entries:
    with opened(piece) as (header, body):
        ranks, fields = np.frombuffer(body, RANK, header["entries"]), tuple(header["fields"])
        values = np.frombuffer(body[ranks.nbytes :], "<f8").reshape(len(fields), len(ranks)).T
        return Entries(ranks, values, fields, {text_code(text): text for text in header["donors"]})


def pack_edit(edit: Edit, origin: Origin) -> bytes:
    return seal({"edit": edit.model_dump(mode="json", by_alias=True), "origin": origin})


def unpack_edit(piece: bytes) -> tuple[Edit, Origin]:
    with opened(piece) as (header, _):
        timestamp_ms, partition, offset = header["origin"]
        return Edit.model_validate(header["edit"]), (timestamp_ms, partition, offset)
