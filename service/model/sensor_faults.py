"""The weather that was left out, as a list that says which field, when and why."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np

from service.model.forward import Output
from service.model.sensors import FaultReason
from service.record.reading import WEATHER_FIELDS

_WORDS = {
    FaultReason.IMPOSSIBLE: "impossible",
    FaultReason.STUCK: "stuck at one value",
    FaultReason.REPEATS: "a copy of earlier days",
    FaultReason.AT_ODDS: "wildly at odds with the rest of the weather",
}
_JOINED_DAYS = 7  # faults of one kind this near each other are one, as a stuck sensor has gaps too


@dataclass(frozen=True)
class SensorFault:
    """Days on which a weather field was treated as missing. `reason` reads after "it was"."""

    field: str
    first: date
    last: date
    reason: str


def sensor_faults(output: Output) -> list[SensorFault]:
    """The faults of the output's new days, by date."""
    dates = output.rows["date"][len(output.rows) - len(output.faults) :]
    days, columns = np.nonzero(output.faults)
    reasons, found = output.faults[days, columns], []
    for column, reason in set(zip(columns.tolist(), reasons.tolist(), strict=True)):
        own = days[(columns == column) & (reasons == reason)]
        for run in np.split(own, np.flatnonzero(np.diff(own) > _JOINED_DAYS) + 1):
            first, last = dates[run[[0, -1]]].tolist()
            found.append(SensorFault(WEATHER_FIELDS[column], first, last, _WORDS[reason]))
    return sorted(found, key=lambda fault: (fault.first, fault.field, fault.reason))
