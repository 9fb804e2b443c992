"""A station as bytes.

Format 1 is `PANFILL`, a version byte, and one Zstandard frame with a checksum. The frame holds a
line of JSON with the settings and the names of the extra channels, then the arrays of `State` in
order, little-endian. Any change to those arrays needs a new version, and a migration here.
"""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np
import orjson
import zstandard

from service.engine.core.state import State
from service.engine.priors import add_extra, new_state
from service.errors import PanfillError
from service.model.settings import Settings
from service.record.reading import MAX_EXTRAS

VERSION = 1
_MAGIC = b"PANFILL"
_MAX_BYTES = 1 << 20  # ten times the state of a station with the most channels and rules
_MAX_RULES = 256
_REBUILD = "replay the readings under a new --prefix"


class SnapshotError(PanfillError):
    """A snapshot cannot be used, and starting afresh would silently lose what it learned."""


def dump(settings: Settings, extras: tuple[str, ...], state: State) -> bytes:
    header = orjson.dumps({"settings": settings, "extras": extras}) + b"\n"
    body = b"".join([header, *(array.tobytes() for array in state)])
    packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return _MAGIC + bytes([VERSION]) + packer.compress(body)


def load(data: bytes, wanted: Settings | None) -> tuple[Settings, tuple[str, ...], State]:
    version, frame = data[len(_MAGIC) : len(_MAGIC) + 1], data[len(_MAGIC) + 1 :]
    if data.startswith(_MAGIC) and version > bytes([VERSION]):
        raise SnapshotError(
            f"the snapshot has format {version[0]}, and this panfill reads up to {VERSION}: "
            "upgrade panfill"
        )
    try:
        if data[: len(_MAGIC) + 1] != _MAGIC + bytes([VERSION]):
            raise ValueError("it does not start as a snapshot does")
        settings, extras, state = _unpack(frame)
    except (ValueError, TypeError, KeyError, zstandard.ZstdError) as error:
        raise SnapshotError(f"the snapshot is damaged ({error}): {_REBUILD}") from error
    if wanted is not None and wanted != settings:
        flags = " ".join(
            f"--{name.replace('_', '-')} {value}"
            for name, value in dataclasses.asdict(settings).items()
        )
        raise SnapshotError(
            f"the snapshot was made with other settings: run with {flags}, or {_REBUILD}"
        )
    return settings, extras, state


def _unpack(frame: bytes) -> tuple[Settings, tuple[str, ...], State]:
    if not 0 < zstandard.frame_content_size(frame) <= _MAX_BYTES:
        raise ValueError("its size is impossible")
    line, _, body = zstandard.decompress(frame).partition(b"\n")
    header = orjson.loads(line)
    settings, extras = Settings(**header["settings"]), tuple(header["extras"])
    if len(extras) > MAX_EXTRAS or not 1 <= settings.max_rules <= _MAX_RULES:
        raise ValueError("its header is impossible")
    template = _template(settings, len(extras))
    if len(body) != sum(array.nbytes for array in template):
        raise ValueError("its arrays have the wrong size")
    arrays: list[Any] = []
    offset = 0
    for like in template:
        own = bytearray(body[offset : offset + like.nbytes])
        arrays.append(np.frombuffer(own, like.dtype).reshape(like.shape))
        offset += like.nbytes
    return settings, extras, State(*arrays)


@functools.lru_cache(maxsize=2 * MAX_EXTRAS)
def _template(settings: Settings, n_extras: int) -> State:
    return add_extra(_template(settings, n_extras - 1)) if n_extras else new_state(settings)
