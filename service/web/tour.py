"""The demo's guide. Each stop quotes what the model really did, and waits until it has."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from service.files.notes import counted
from service.network.filled import Filled
from service.record.estimate import ESTIMATE, Source
from service.web.alarms import find_alarms
from service.web.series import Estimates
from service.web.words import long_date


@dataclass(frozen=True)
class Stop:
    """Something to look at. Once it has happened it links to a station, perhaps at a day."""

    title: str
    text: str
    station: str | None = None
    day: date | None = None
    card: Literal["daily", "ratio", "error"] = "daily"  # the chart to scroll to


def tour(station: str, filled: Filled | None, leak_start: date, *, compared: bool) -> list[Stop]:
    """The stops for the station whose pan starts to leak on `leak_start`."""
    days = filled.rows if filled else np.empty(0, ESTIMATE)
    # Examples come from before the leak, so that they hold still while the replay goes on.
    sound = days[days["date"] < np.datetime64(leak_start)]
    rival = Stop("DENFIS beside ANFIS", "ANFIS is being trained on the same readings.")
    if compared:
        text = "One learns from each reading, the other is refitted in batches. See Rolling error."
        rival = Stop(rival.title, text, station, card="error")
    return [_gap(station, sound), _total(station, sound), _leak(station, days, leak_start), rival]


def _gap(station: str, days: Estimates) -> Stop:
    title = "Gaps are filled"
    filled = days[days["source"] == Source.ESTIMATED]
    if not len(filled):
        return Stop(title, "No day has had to be estimated yet.")
    day = filled[-1]
    return Stop(
        title,
        f"{long_date(day['date'].item())} has no reading. Its weather gives "
        f"{day['pan_mm']:.1f} mm, within {day['pan_lower_mm']:.1f} to {day['pan_upper_mm']:.1f}.",
        station,
        day["date"].item(),
    )


def _total(station: str, days: Estimates) -> Stop:
    title = "Weekend totals are split"
    totals = np.flatnonzero((days["source"] == Source.SPLIT) & (days["pan_days"] == 3))
    if not len(totals):
        return Stop(title, "No reading has covered a weekend yet.")
    weekend = days[: totals[-1] + 1][-3:]
    shares = " + ".join(f"{mm:.1f}" for mm in weekend["pan_mm"])
    text = (
        f"A reading of {weekend['observed_mm'][-1]:.1f} mm after two unread days became {shares}."
    )
    return Stop(title, text, station, weekend["date"][-1].item())


def _leak(station: str, days: Estimates, start: date) -> Stop:
    title = "A leak is caught"
    began = f"A synthetic leak starts on {long_date(start)}."
    for alarm in find_alarms(days):
        if alarm.raised >= start and alarm.high:
            delay = counted((alarm.raised - start).days, "day")
            text = f"{began} The alarm came {delay} later."
            return Stop(title, text, station, alarm.raised, "ratio")
    return Stop(title, f"{began} No alarm yet.")
