"""The alarms that a station's live model raised. Spells, which hindsight dates, are not these."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np

from service.model.arrays import runs
from service.record.estimate import Flag
from service.web.series import Estimates


@dataclass(frozen=True)
class Alarm:
    """It stood from `raised` to `last`, for a pan that had moved about `since`."""

    raised: date
    last: date
    since: date
    high: bool


def find_alarms(days: Estimates) -> list[Alarm]:
    """The alarms in a station's rows, oldest first. Only live rows tell when the pan moved."""
    alarms = []
    for start, stop in runs(days["flags"] & (Flag.DRIFT_UP | Flag.DRIFT_DOWN)):
        first = days[start]
        alarms.append(
            Alarm(
                raised=first["date"].item(),
                last=days["date"][stop - 1].item(),
                since=np.fmin(first["shift_start"], first["date"]).item(),
                high=bool(first["flags"] & Flag.DRIFT_UP),
            )
        )
    return alarms
