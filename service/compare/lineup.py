"""Which models run beside DENFIS, and how often the batch learners among them are refitted."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from service.compare.defaults import REFIT_EVERY, REFIT_WINDOW
from service.compare.messages import DENFIS
from service.compare.registry import parse_names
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
        """What names this lineup's consumer group and topics, whatever its models' order."""
        identity = sorted(self.names), self.refit_every, self.refit_window
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:8]
