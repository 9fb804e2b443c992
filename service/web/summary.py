"""The few facts that stand for a station in the network view, and whether it needs a visit."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from datetime import date

import numpy as np

from service.files.notes import counted
from service.model.arrays import Floats
from service.model.parameters import RETIRED_DAYS
from service.network.filled import Filled
from service.record.days import Site
from service.record.estimate import Flag, Source
from service.web import series
from service.web.alarms import find_alarms
from service.web.words import long_date, size

UNHEARD_DAYS = 3  # without any reading
UNREAD_DAYS = 7  # without a pan reading: longer than a weekend with a holiday
SUSPECT_DAYS = 14
TREND_WEEKS = 26


class Attention(enum.IntEnum):
    """A station's need of attention, most pressing first."""

    DRIFTING = 0
    SILENT = 1
    SUSPECT = 2
    UNCALIBRATED = 3
    FINE = 4


@dataclass(frozen=True)
class LastReading:
    """As received. It covers `days`, and `verdict` says why it was not used as it stands."""

    day: date
    mm: float
    days: int
    verdict: str | None


@dataclass(frozen=True)
class Drift:
    """How a pan is reading wrongly now, and a size to rank it by."""

    words: str
    size_pct: float = 0.0


@dataclass(frozen=True)
class Summary:
    """A station as of its own last day, so it holds until that station is filled again."""

    site: Site
    first_day: date
    last_day: date
    last_heard_day: date  # the last that is not a silent fill
    last_reading: LastReading | None  # a month's mean is none
    has_pan: bool
    filled_share: float
    recent_rmse_mm: float
    trend: Floats  # observed over expected, weekly
    observed_pct: Floats  # of the days of each month
    drift: Drift | None
    suspect_readings: int
    calibrated: bool

    def concerns(self, today: date) -> dict[Attention, str]:
        """Each reason to look at the station, most pressing first."""
        found, reading = {}, self.last_reading
        unread_days = (today - reading.day).days if reading else 0
        if self.drift and unread_days <= RETIRED_DAYS:
            found[Attention.DRIFTING] = self.drift.words
        if (today - self.last_heard_day).days > UNHEARD_DAYS:
            found[Attention.SILENT] = f"Nothing has arrived since {long_date(self.last_heard_day)}."
        elif reading and unread_days > UNREAD_DAYS:
            found[Attention.SILENT] = f"The pan was last read on {long_date(reading.day)}."
        if self.suspect_readings:
            readings = counted(self.suspect_readings, "suspect reading")
            found[Attention.SUSPECT] = f"{readings} in its last {SUSPECT_DAYS} days."
        if not self.has_pan:
            found[Attention.UNCALIBRATED] = "The pan has never been read."
        elif not self.calibrated:
            found[Attention.UNCALIBRATED] = "Too few readings yet to have learned this pan."
        return found

    def state(self, today: date) -> Attention:
        return next(iter(self.concerns(today)), Attention.FINE)


def summarise(filled: Filled) -> Summary:
    """Summarise a station that has at least one day."""
    days = filled.rows[series.confirmed(filled.rows)]
    heard = days[: max(1, np.count_nonzero(days["flags"] & Flag.SILENT == 0))]
    last = heard["date"][-1:]
    recent = series.latest(heard, 7 * TREND_WEEKS + series.RATIO_DAYS)
    recent_errors_mm = series.errors_mm(recent, recent["estimate_mm"])
    weeks = last - np.arange(TREND_WEEKS, -1, -1) * np.timedelta64(7, "D")
    doubts = series.latest(heard, SUSPECT_DAYS)["flags"] & (Flag.SUSPECT | Flag.EDITED)
    last_reading = _last_reading(heard)
    return Summary(
        site=filled.site,
        first_day=days["date"][0].item(),
        last_day=days["date"][-1].item(),
        last_heard_day=last.item(),
        last_reading=last_reading,
        has_pan=last_reading is not None or bool((days["source"] == Source.SPLIT).any()),
        filled_share=1 - float(series.is_observed(days).mean()),
        recent_rmse_mm=series.rolling_rmse_mm(recent, recent_errors_mm, last).item(),
        trend=series.observed_over_expected(recent, weeks),
        observed_pct=series.monthly_observed_pct(days),
        drift=_drift(filled, heard),
        suspect_readings=int(np.count_nonzero(doubts == Flag.SUSPECT)),
        calibrated=not heard["flags"][-1] & Flag.UNCALIBRATED,
    )


def _last_reading(days: series.Estimates) -> LastReading | None:
    read = np.flatnonzero(~np.isnan(days["observed_mm"]))
    if not len(read):
        return None
    row, verdict = days[read[-1]], None
    if row["source"] == Source.EDITED:
        verdict = "edited"
    elif row["source"] not in (Source.OBSERVED, Source.SPLIT):
        verdict = "rejected" if row["flags"] & Flag.EDITED else "suspect"
    return LastReading(row["date"].item(), float(row["observed_mm"]), int(row["pan_days"]), verdict)


def _drift(filled: Filled, days: series.Estimates) -> Drift | None:
    """A spell that reaches the last believed reading, or else an alarm that none accounts for."""
    believed = days["date"][~np.isnan(days["observed_mm"]) & (days["flags"] & Flag.SUSPECT == 0)]
    spells = [spell for spell in filled.spells if spell.kind == "spell"]
    for spell in spells:
        if len(believed) and spell.last >= believed[-1].item() and spell.status != "dismissed":
            words = f"The pan has read {size(spell)} since about {long_date(spell.first)}."
            return Drift(words, abs(spell.size_pct))
    for alarm in find_alarms(days)[-1:]:
        is_over = any(spell.first <= alarm.raised <= spell.last for spell in spells)
        # The live series has no spells, and stays `shifted` once its alarm has lapsed.
        if days["flags"][-1] & (Flag.DRIFT_UP | Flag.DRIFT_DOWN | Flag.SHIFTED) and not is_over:
            side = "high" if alarm.high else "low"
            return Drift(f"The pan reads {side}: an alarm was raised on {long_date(alarm.raised)}.")
    return None
