"""What a benchmark reports, and where it finds real records."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    """One measurement, with a peer's from the same run where there is one."""

    work: str
    unit: str
    ours: float
    peer_name: str = ""
    peer: float | None = None

    def cells(self) -> list[str]:
        """The figure as a row of a table."""
        ours = [self.work, f"{self.ours:.4g} {self.unit}"]
        if self.peer is None:
            return [*ours, "", "", ""]
        ratio = f"{self.peer / self.ours:.2f}" if self.ours else ""
        return [*ours, self.peer_name, f"{self.peer:.4g} {self.unit}", ratio]
