"""Stations' names, which people spell in more than one way."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path


def station_name(text: str) -> str:
    """A name as it looks: without control characters, doubled spaces or decomposed accents."""
    visible = re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]", "", text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def identity(name: str) -> str:
    """What the spellings of one station's name have in common."""
    return unicodedata.normalize("NFKC", station_name(name)).casefold().rstrip(".")
