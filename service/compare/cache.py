"""The rivals' estimates as bytes, so that a restart need not repeat years of refits.

Each piece is sealed with all the inputs up to its end. One that is damaged, or whose days have
changed since, is passed over together with those after it.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from evolving.batch.base import Floats

Checksums = NDArray[np.uint64]  # one for each day's inputs

PIECE_DAYS = 512  # a new reading rewrites only the last piece
_SEAL_BYTES = hashlib.sha256().digest_size


def pack(models: tuple[str, ...], checksums: Checksums, estimates_mm: Floats) -> dict[str, bytes]:
    """Pieces by name. `estimates_mm` has a row for each day and a column for each of `models`."""
    pieces = {}
    for start in range(0, len(checksums), PIECE_DAYS):
        data = estimates_mm[start : start + PIECE_DAYS].astype("<f4").tobytes()
        pieces[_name(start)] = _seal(models, checksums[: start + PIECE_DAYS], data) + data
    return pieces


def unpack(models: tuple[str, ...], checksums: Checksums, pieces: Mapping[str, bytes]) -> Floats:
    """The estimates for as many of the first days as the pieces still hold good for."""
    good, day_bytes = bytearray(), 4 * len(models)
    for start in range(0, len(checksums), PIECE_DAYS):
        piece = pieces.get(_name(start), b"")
        seal, data = piece[:_SEAL_BYTES], piece[_SEAL_BYTES:]
        stop = (len(good) + len(data)) // day_bytes
        if len(good) != start * day_bytes or seal != _seal(models, checksums[:stop], data):
            break
        good += data
    return np.frombuffer(good, "<f4").reshape(-1, len(models)).astype(float).round(3)


def _name(start: int) -> str:
    return f"estimates-{start // PIECE_DAYS}"


def _seal(models: tuple[str, ...], checksums: Checksums, data: bytes) -> bytes:
    return hashlib.sha256(repr(models).encode() + checksums.tobytes() + data).digest()
