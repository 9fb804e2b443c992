"""Which models run beside DENFIS, and how often the batch learners among them are refitted."""

from __future__ import annotations

import hashlib
import zlib
from dataclasses import dataclass

from service.compare.defaults import REFIT_EVERY, REFIT_WINDOW
from service.compare.messages import DENFIS
from service.compare.registry import parse_names
from service.compare.rival import Rival
from service.errors import PanfillError


@dataclass(frozen=True)
class Lineup:
    """Models by name, refitted every `refit_every` readings on the last `refit_window`."""

    names: tuple[str, ...]
    refit_every: int = REFIT_EVERY
    refit_window: int = REFIT_WINDOW

    @classmethod
    def parse(
        cls, names: str, refit_every: int = REFIT_EVERY, refit_window: int = REFIT_WINDOW
    ) -> Lineup:
        """The lineup for names that are separated by commas."""
        rivals = tuple(name for name in parse_names(names) if name != DENFIS)
        if not rivals:
            raise PanfillError("name a model to compare with DENFIS, such as anfis")
        return cls(rivals, refit_every, refit_window)

    @property
    def key(self) -> str:
        """A short name for this lineup, whatever the order of its models."""
        identity = sorted(self.names), self.refit_every, self.refit_window
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:8]

    def rivals(self, station: str) -> list[Rival]:
        """Untrained models for a station."""
        schedule = self.refit_every, self.refit_window, refit_offset(station)
        return [Rival(station, name, *schedule) for name in self.names]


def refit_offset(station: str) -> int:
    """A shift of the schedule, so that stations which report in step do not refit in step."""
    return zlib.crc32(station.encode())
