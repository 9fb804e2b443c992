"""The few facts that stand for a station in the network view, and whether it needs a visit."""

from __future__ import annotations

import enum
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from service.engine.span import main_record
from service.record.estimate import Flag
from service.web import series
from service.web.alarms import Alarm, find_alarms
from service.web.words import count, long_date

SILENT_DAYS = 3  # without any reading
UNREAD_DAYS = 7  # without a pan reading: longer than a weekend with a holiday
RETIRED_DAYS = 365  # a pan unread for longer is out of use, and how it last read is no news
SUSPECT_DAYS = 14
TREND_WEEKS = 26


class State(enum.IntEnum):
    """A station's need of attention, most pressing first."""

    DRIFTING = 0
    SILENT = 1
    SUSPECT = 2
    UNCALIBRATED = 3
    FINE = 4


@dataclass(frozen=True)
class Summary:
    """A station as of its own last day, so it holds until that station's next estimate."""

    last_day: date
    last_pan_day: date | None
    last_pan_mm: float
    filled_share: float
    recent_rmse_mm: float
    trend: series.Floats  # observed over expected, weekly
    first_month: int  # since January 1970
    observed_pct: series.Floats  # of the days of each month from then on
    alarms: list[Alarm]
    suspect_readings: int
    calibrated: bool

    def alarms_as_of(self, today: date) -> list[Alarm]:
        """The alarms, of which none lasts beyond the final reading of a retired pan."""
        if self._unread_days(today) <= RETIRED_DAYS:
            return self.alarms
        return [replace(alarm, ended=alarm.ended or self.last_pan_day) for alarm in self.alarms]

    def concerns(self, today: date) -> dict[State, str]:
        """Each reason to look at the station, most pressing first."""
        found = {}
        if (alarms := self.alarms_as_of(today)) and alarms[-1].ended is None:
            found[State.DRIFTING] = f"The pan {alarms[-1].words()}."
        if (today - self.last_day).days > SILENT_DAYS:
            found[State.SILENT] = f"Nothing has arrived since {long_date(self.last_day)}."
        elif self.last_pan_day and self._unread_days(today) > UNREAD_DAYS:
            found[State.SILENT] = f"The pan was last read on {long_date(self.last_pan_day)}."
        if self.suspect_readings:
            readings = count(self.suspect_readings, "suspect reading")
            found[State.SUSPECT] = f"{readings} in its last {SUSPECT_DAYS} days."
        if self.last_pan_day is None:
            found[State.UNCALIBRATED] = "The pan has never been read: values rest on physics alone."
        elif not self.calibrated:
            found[State.UNCALIBRATED] = "Too few readings yet to have learned this pan."
        return found

    def state(self, today: date) -> State:
        return next(iter(self.concerns(today)), State.FINE)

    def _unread_days(self, today: date) -> int:
        return (today - (self.last_pan_day or today)).days


def summarise(days: series.Days) -> Summary:
    """Summarise a station that has at least one day."""
    days = days[main_record(days)]
    last = days["date"][-1:]
    read = days[np.flatnonzero(~np.isnan(days["observed_mm"]))[-1:]]
    observed = series.is_observed(days)
    recent = series.latest(days, 7 * TREND_WEEKS + series.RATIO_DAYS)
    recent_errors_mm = series.errors_mm(recent, recent["estimate_mm"])
    weeks = last - np.arange(TREND_WEEKS, -1, -1) * np.timedelta64(7, "D")
    days_a_month = series.monthly_sums(days, np.ones(len(days)))
    suspect = series.latest(days, SUSPECT_DAYS)["flags"] & (Flag.SUSPECT | Flag.STUCK)
    return Summary(
        last_day=last.item(),
        last_pan_day=read["date"].item() if len(read) else None,
        last_pan_mm=read["observed_mm"].item() if len(read) else np.nan,
        filled_share=1 - float(observed.mean()),
        recent_rmse_mm=series.rolling_rmse_mm(recent, recent_errors_mm, last).item(),
        trend=series.observed_over_expected(recent, weeks),
        first_month=int(series.months(days)[0].astype(int)),
        observed_pct=100 * series.monthly_sums(days, observed) / np.maximum(days_a_month, 1),
        alarms=find_alarms(days),
        suspect_readings=int(np.count_nonzero(suspect)),
        calibrated=not days["flags"][-1] & Flag.UNCALIBRATED,
    )
