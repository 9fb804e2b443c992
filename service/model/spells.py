"""Spells and steps: stretches in which a pan read high or low."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Literal


@dataclass(frozen=True)
class Spell:
    """A change in a pan's level, from `first` to `last` inclusive.

    Attributes
    ----------
    size_pct
        How far the readings are above what a sound pan would have read.
    offset_mm
        The same in millimetres a day, if the fault is an offset and not a ratio.
    size_sd_pct
        The standard error of `size_pct`, which widens the interval of an adjusted sum.
    """

    kind: Literal["spell", "step"]
    first: date
    last: date
    size_pct: float
    status: Literal["unreviewed", "adjusted", "rejected", "dismissed"] = "unreviewed"
    offset_mm: float | None = None
    size_sd_pct: float = 0.0
