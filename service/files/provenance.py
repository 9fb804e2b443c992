"""What a result was made from, so that a reviewer can make it again."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from service.files.options import ReadOptions
from service.model.settings import Settings
from service.network.filled import Filled
from service.record.edits import Edit


class InputChecksum(NamedTuple):
    name: str
    n_bytes: int
    sha256: str


@dataclass(frozen=True)
class Provenance:
    """The inputs of one run.

    Attributes
    ----------
    options
        Those that shape the result, and so never an address or a password.
    names
        By station, its proper name where a file gives one.
    notes
        All that the reader assumed or left out.
    """

    files: tuple[InputChecksum, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    version: str = field(default_factory=lambda: version("panfill"))

    def to_json(self, stations: Iterable[Filled], edits: Iterable[Edit]) -> bytes:
        """All of it, with each station's facts and donors, and the edits."""
        return orjson.dumps(
            {
                "version": self.version,
                "files": [file._asdict() for file in self.files],
                "options": dict(self.options),
                "notes": self.notes,
                "stations": [self._station(station) for station in stations],
                "edits": [edit.model_dump(mode="json", by_alias=True) for edit in edits],
            }
        )

    def _station(self, station: Filled) -> dict[str, Any]:
        facts = {name: x for name, x in station.site._asdict().items() if not math.isnan(x)}
        proper_name = self.names.get(station.name)
        return {"station": station.name, "name": proper_name, **facts, "donors": station.donors}


def checksums(paths: Sequence[Path]) -> tuple[InputChecksum, ...]:
    """Of each regular file. A pipe cannot be read a second time."""
    return tuple(_checksum(path) for path in dict.fromkeys(paths) if path.is_file())


def _checksum(path: Path) -> InputChecksum:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return InputChecksum(_text(path), file.tell(), digest)


def option_texts(
    settings: Settings, reading: ReadOptions | None = None, **more: object
) -> dict[str, str]:
    """The options that were in force, under their names on the command line."""
    chosen: dict[str, Any] = asdict(settings)
    if reading:
        given = dict(vars(reading))
        chosen |= vars(given.pop("layout")) | given
    flags = {
        "start": "from",
        "end": "to",
        "skip": "skip-station",
        "columns": "column",
        "units": "unit",
    }
    return {
        "--" + flags.get(name, name).replace("_", "-"): _text(value)
        for name, value in (chosen | more).items()
        if value
    }


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_text(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return "yes" if value is True else str(value).encode(errors="replace").decode()
