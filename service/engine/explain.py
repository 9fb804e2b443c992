"""A station's state in people's terms: its errors, its rules and the weather that it used."""

from __future__ import annotations

import math

import numpy as np

from evolving.online.core.model import parts
from service.engine.core import terms
from service.engine.core.channels import YEAR_DAYS
from service.engine.core.estimation import CALIBRATED_READINGS
from service.engine.core.state import NEVER, Record, Records, State
from service.engine.status import Errors, Status
from service.physics import air, radiation
from service.record.estimate import WEATHER_USED, Flag


def status(core: Record, tallies: Records, rows: Records) -> Status:
    """The status of a station whose latest day is the last of `rows`."""
    calendar, latest = core["calendar"], rows[-1] if len(rows) else None
    recent, overall = tallies.tolist()
    flags = 0 if latest is None else int(latest["flags"])
    shifted = flags & Flag.SHIFTED
    return Status(
        last_day=_day(calendar["last_day"]),
        last_pan_day=_day(calendar["last_pan_day"]),
        recent=_errors(*recent[:-2]),
        overall=_errors(*overall[:-2]),
        days_by_source=tuple(overall[-1].astype(int).tolist()),
        suspect_readings=int(overall[-2]),
        rules=0 if latest is None else int(latest["rules"]),
        calibrated=bool(calendar["plain_lessons"] >= CALIBRATED_READINGS),
        drift=bool(flags & Flag.DRIFT_UP) - bool(flags & Flag.DRIFT_DOWN),
        shift_pct=math.nan if latest is None else float(latest["shift_pct"]),
        shift_start_day=float(core["drift"]["shift_start"]) if shifted else math.nan,
        alarms=int(core["drift"]["alarms"]),
    )


def _day(day: int) -> float:
    return math.nan if day == NEVER else float(day)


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


def rules(state: State, extras: tuple[str, ...]) -> list[str]:
    """A line for each rule, then one for the terms that they have in common."""
    model, scale = parts(state.model), state.core[0]["drift"]["scale"]
    names = [term.name for term in terms.TERMS] + [f"{name}_z" for name in extras]
    lines = []
    for centre, coefficients in zip(model.centres, scale * model.consequents, strict=True):
        peaks = zip(names[1:], centre * terms.PREMISE_UNITS, strict=False)
        condition = " AND ".join(f"{name} is about {peak:.1f}" for name, peak in peaks)
        own = _sum(coefficients[1 : terms.N_LOCAL], names[1 : terms.N_LOCAL])
        lines.append(f"IF {condition} THEN pan_mm = {coefficients[0]:.2f} {own} + common_mm")
    common = _sum(scale * model.shared[terms.N_LOCAL :], names[terms.N_LOCAL :])
    return [*lines, f"WHERE common_mm = {common.removeprefix('+ ')}"] if lines else []


def _sum(coefficients: Records, names: list[str]) -> str:
    return " ".join(
        f"{'-' if value < 0 else '+'} {abs(value):.3f} * {name}"
        for value, name in zip(coefficients, names, strict=True)
    )


def weather_used(rows: Records, notes: Records, site: Record) -> Records:
    """The cleaned and imputed weather behind each row."""
    used = np.empty(len(rows), WEATHER_USED)
    for name in ("tmax_c", "tmin_c", "rh_pct", "wind_ms", "latitude"):
        used[name] = notes[name]
    latitude = used["latitude"]
    day_of_year = rows["date"].astype(np.int64) % YEAR_DAYS + 1
    used["top_solar_mj_m2"] = radiation.top_solar_mj_m2(latitude, day_of_year)
    used["daylight_h"] = radiation.daylight_h(latitude, day_of_year)
    used["solar_mj_m2"] = notes["clearness"] * used["top_solar_mj_m2"]
    rh_pct = used["rh_pct"]
    used["vapour_kpa"] = air.vapour_kpa(used["tmax_c"], used["tmin_c"], rh_pct, rh_pct)
    used["rain_mm"] = np.expm1(notes["wetness"])
    used["elevation_m"] = site["elevation_m"]
    return used
