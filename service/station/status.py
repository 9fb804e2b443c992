"""How a station and its model are doing. It comes from the rows, and so agrees with them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.record.estimate import Flag, Source

RECENT_DAYS = 64

# As much of a row as a status needs. Whole rows would take five times the memory.
SUMMARY = np.dtype(
    [
        ("day", "i4"),
        ("pan_mm", "f4"),
        ("error_mm", "f4"),  # estimate minus reading
        ("flags", "u1"),  # the lowest bits, which hold the alarms and `SUSPECT`
        ("source", "u1"),
        ("is_read", "?"),
        ("is_inside", "?"),  # the estimate's interval
    ]
)
_ALARM = Flag.DRIFT_UP | Flag.DRIFT_DOWN


class Errors(NamedTuple):
    """Prequential errors of `estimate_mm` on the days whose source is `observed`.

    A figure is NaN while there are too few days to give it.
    """

    days: int
    rmse_mm: float
    mae_mm: float
    bias_mm: float  # estimate minus reading
    mare: float  # mean of |error| / reading, leaving out readings of zero
    nash_sutcliffe: float
    coverage: float  # share of readings inside the 90 % interval


class Status(NamedTuple):
    """A station as of its latest date. Dates are days since 1970-01-01, NaN if there is none."""

    last_day: float
    last_pan_day: float
    recent: Errors  # over the last `RECENT_DAYS`
    overall: Errors
    days_by_source: tuple[int, ...]  # indexed by Source
    suspect_readings: int
    rules: int
    calibrated: bool
    drift: int  # 1 or -1 while an alarm is raised, otherwise 0
    shift_pct: float  # NaN unless the pan is shifted
    shift_start_day: float
    alarms: int


class Tally(NamedTuple):
    """Sums over some days, to which later days can be added."""

    errors: NDArray[np.float64] = np.zeros(9)  # the arguments of `_errors`
    days_by_source: NDArray[np.int64] = np.zeros(len(Source), np.int64)
    suspect_readings: int = 0
    alarms: int = 0
    last_alarm_flags: int = 0
    last_pan_day: float = math.nan

    def then(self, days: NDArray[np.void]) -> Tally:
        """The tally with these days' `SUMMARY` added."""
        flags, read_days = days["flags"], days["day"][days["is_read"]]
        alarms = np.concatenate([[self.last_alarm_flags], flags & _ALARM])
        return Tally(
            self.errors + _error_sums(days),
            self.days_by_source + np.bincount(days["source"], minlength=len(Source)),
            self.suspect_readings + int(np.count_nonzero(flags & Flag.SUSPECT.value)),
            self.alarms + int(np.count_nonzero(alarms[1:] & ~alarms[:-1])),
            int(alarms[-1]),
            float(read_days[-1]) if len(read_days) else self.last_pan_day,
        )


def summarise(rows: NDArray[np.void]) -> NDArray[np.void]:
    """A `SUMMARY` of each `ESTIMATE` row."""
    days, pan_mm = np.empty(len(rows), SUMMARY), rows["pan_mm"]
    days["day"], days["flags"], days["source"] = rows["date"], rows["flags"], rows["source"]
    days["pan_mm"], days["error_mm"] = pan_mm, rows["estimate_mm"] - pan_mm
    days["is_read"] = ~np.isnan(rows["observed_mm"])
    days["is_inside"] = (rows["lower_mm"] <= pan_mm) & (pan_mm <= rows["upper_mm"])
    return days


def status_of(rows: NDArray[np.void]) -> Status:
    """The status of a station with these `ESTIMATE` rows, of which silent ones do not count."""
    rows = rows[rows["flags"] & Flag.SILENT == 0]
    days = summarise(rows)
    return status_from(Tally().then(days), days, rows[-1] if len(rows) else None)


def status_from(overall: Tally, days: NDArray[np.void], latest: np.void | None) -> Status:
    """A status from the tally of all days, the latest ones' `SUMMARY` and the last's `ESTIMATE`."""
    flags = Flag.UNCALIBRATED if latest is None else int(latest["flags"])
    shifted = latest if flags & Flag.SHIFTED else None
    return Status(
        last_day=float(days["day"][-1]) if len(days) else math.nan,
        last_pan_day=overall.last_pan_day,
        recent=_errors(*_error_sums(days[-RECENT_DAYS:]).tolist()),
        overall=_errors(*overall.errors.tolist()),
        days_by_source=tuple(overall.days_by_source.tolist()),
        suspect_readings=overall.suspect_readings,
        rules=0 if latest is None else int(latest["rules"]),
        calibrated=not flags & Flag.UNCALIBRATED,
        drift=bool(flags & Flag.DRIFT_UP) - bool(flags & Flag.DRIFT_DOWN),
        shift_pct=math.nan if shifted is None else float(shifted["shift_pct"]),
        shift_start_day=math.nan if shifted is None else float(shifted["shift_start"].astype(int)),
        alarms=overall.alarms,
    )


def _error_sums(days: NDArray[np.void]) -> NDArray[np.float64]:
    is_scored = days["source"] == Source.OBSERVED.value
    pan_mm = days["pan_mm"][is_scored].astype(np.float64)
    error_mm = days["error_mm"][is_scored].astype(np.float64)
    size_mm, is_positive = np.abs(error_mm), pan_mm > 0
    sums = [len(pan_mm), error_mm.sum(), size_mm.sum(), error_mm @ error_mm]
    sums += [size_mm[is_positive] @ (1 / pan_mm[is_positive]), np.count_nonzero(is_positive)]
    sums += [pan_mm.sum(), pan_mm @ pan_mm, np.count_nonzero(days["is_inside"] & is_scored)]
    return np.array(sums, np.float64)


def _errors(
    days: float,
    error: float,
    absolute: float,
    square: float,
    relative: float,
    positive_days: float,
    pan: float,
    pan_square: float,
    inside: float,
) -> Errors:
    if not days:
        return Errors(0, *[math.nan] * 6)
    variation = pan_square - pan**2 / days
    return Errors(
        days=int(days),
        rmse_mm=math.sqrt(square / days),
        mae_mm=absolute / days,
        bias_mm=error / days,
        mare=relative / positive_days if positive_days else math.nan,
        nash_sutcliffe=1 - square / variation if variation > 1e-9 * pan_square else math.nan,
        coverage=inside / days,
    )
