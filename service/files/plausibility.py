"""Signs that a record was misread: values in another unit, or a pan dated a day late.

Single impossible values are the model's to flag. These checks look at weeks of them.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.files.dates import Dates
from service.files.demand import (
    FieldValues,
    dry_days,
    most_by_heat_mm,
    most_by_sun_mm,
    wind_driven_mm,
)
from service.files.units import PER_MONTH, UNITS, Unit, find_unit

_RUN = 20  # values in a row, most of which must be out of place
_FEWEST_PAN_READINGS = 10  # any fewer could all be unmarked totals
_LONGEST_TOTAL_DAYS = 62  # after a longer gap, the pan was out of use
_MOST_SPANS = 10  # that a message names
_PROBES = np.array([100.0, 1000.0])  # two values tell whether two units are the same
_FEWEST_DRY_DAYS = 15  # that prove a whole record to be in inches
_SEASON_DAYS = 100  # in inches within a sound record. Fewer are a slip, for the model to flag.
_WINDY_MS = 8.0  # few places have a median above this
_FEWEST_WINDY_DAYS = 30
_LEAST_PAN_SHARE = 0.7  # of what the wind alone would take. Real pans lose more than all of it.
_MAX_MEAN_MM = 25.0  # no pan loses this much a day for a whole month
_DESERT_MEAN_MM = 10.0  # only heat makes this a typical month's mean
_MONSOON_MEAN_MM, _WET_MEAN_MM = 20.0, 8.0  # of rain
_LAG_DAYS = (90, 1500)  # the fewest that can show a lag, and as many as it takes


class Doubt(NamedTuple):
    """What looks wrong and how to mend it. If it is not `plain`, a real record could look so."""

    field: str
    text: str
    plain: bool


class _Sign(NamedTuple):
    """Weeks of `field` between `low` and `high` suggest that it is in `unit`."""

    field: str
    low: float
    high: float
    unit: str
    telling_days: Callable[[FieldValues], NDArray[np.bool_]] | None = None  # by default, all
    natural: bool = False  # some climates do give such weeks
    alike: tuple[str, ...] = ()  # other units that give such values


def _warm(columns: FieldValues) -> NDArray[np.bool_]:
    """Days on which a pan loses a few millimetres. If it hardly ever does, mild ones tell too."""
    pan = columns["pan_mm"]
    never = (pan >= 0).sum() > 180 and (pan > 1).sum() < 0.02 * (pan >= 0).sum()
    for name, warm_c in (("tmax_c", 22), ("tmean_c", 17)):
        if name in columns and not np.isnan(columns[name]).all():
            return columns[name] > (warm_c - 14 if never else warm_c)
    return np.full(len(pan), never)


def _short_of_desert_heat(columns: FieldValues) -> NDArray[np.bool_]:
    """Days whose reading is beyond what their heat could explain, or else an ordinary one."""
    tmax_c = columns.get("tmax_c", np.nan)
    return ~((tmax_c > 38) & (columns["pan_mm"] < 40))


_SIGNS = (
    *(
        _Sign(field, low, high, unit, alike=alike)
        for field, hottest in (("tmax_c", 55), ("tmean_c", 48), ("tmin_c", 42), ("dewpoint_c", 36))
        for low, high, unit, alike in ((135, 600, "tenths", ("K",)), (hottest, 135, "F", ()))
    ),
    _Sign("pan_mm", 25, np.inf, "tenths", _short_of_desert_heat, alike=("hundredths of in",)),
    _Sign("pan_mm", 0, 0.6, "in", _warm, natural=True, alike=("cm",)),
    *(_Sign(field, 0, 1.01, "fraction") for field in ("rh_pct", "rh_max_pct", "rh_min_pct")),
    _Sign("wind_ms", 25, np.inf, "km/day", natural=True, alike=("miles/day",)),
    _Sign("solar_mj_m2", 50, np.inf, "W/m2", alike=("langleys", "J/cm2")),
    _Sign("sunshine_h", 24, np.inf, "tenths", alike=("min",)),
    _Sign("vapour_kpa", 6, np.inf, "hPa"),
)


def unit_doubts(
    dates: Dates,
    columns: FieldValues,
    mapped: Collection[str],
    units: Mapping[str, str],
    station: str | None,
) -> Iterator[Doubt]:
    """The fields of a station that seem to be in another unit than the `units` they were read in.

    Only the `mapped` fields come from columns whose name or format does not vouch for the unit.
    The advice names the `station`, if it is one of several.
    """
    for sign in _SIGNS:
        if sign.field not in columns:
            continue
        values = columns[sign.field]
        if not ((values > sign.low) & (values < sign.high)).any():
            continue
        present = ~np.isnan(values)
        days, values = dates[present], values[present]
        if sign.field == "pan_mm":
            values = values / _days_covered(dates, columns)[present]
        telling = np.arange(len(values))
        if sign.telling_days:
            telling = telling[sign.telling_days(columns)[present]]
        odd = telling[_odd_runs(values[telling], sign)]
        if len(odd) and (unit := find_unit(sign.field, sign.unit)):
            few = sign.field == "pan_mm" and len(odd) < _FEWEST_PAN_READINGS
            plain = sign.field in mapped or not (sign.natural or few)
            if sign.unit == "in" and not plain:
                plain = _too_dry_for(values, odd, dry_days(columns)[present])
            spans = _spans(days, values, odd, unit)
            true_unit = _true_unit(sign, units.get(sign.field))
            text = _complaint(sign, days, values, spans, telling, true_unit, station)
            yield Doubt(sign.field, text, plain)
    if "wind_ms" in columns:
        yield from _wind_beyond_pan(dates, columns, units.get("wind_ms"), station)
    if {"tmax_c", "tmin_c"} <= columns.keys():
        spread = columns["tmax_c"] - columns["tmin_c"]
        if (spread < 0).sum() > max(2, (spread >= 0).sum()):
            text = "tmin_c is above tmax_c on most days: they seem swapped. See --column."
            yield Doubt("tmin_c", text, True)


def _too_dry_for(
    pan_mm: NDArray[np.float64], odd: NDArray[np.intp], dry: NDArray[np.bool_]
) -> bool:
    """Whether the air rules out such small readings, in all of a record or for a season of it."""
    throughout = np.mean(pan_mm > 1) < 0.02
    return bool(dry[odd].sum() >= (_FEWEST_DRY_DAYS if throughout else _SEASON_DAYS))


def _wind_beyond_pan(
    dates: Dates, columns: FieldValues, read_in: str | None, station: str | None
) -> Iterator[Doubt]:
    """A doubt of a very windy record, which is plain if such wind would empty the pan faster."""
    wind_ms = columns["wind_ms"][~np.isnan(columns["wind_ms"])]
    if len(wind_ms) < _FEWEST_WINDY_DAYS or not _WINDY_MS < (usual := np.median(wind_ms)) <= 25:
        return
    pan_mm, least_mm = columns["pan_mm"] / _days_covered(dates, columns), wind_driven_mm(columns)
    telling = (pan_mm > 1) & (least_mm > 2)
    shares = pan_mm[telling] / least_mm[telling]
    plain = len(shares) >= _FEWEST_WINDY_DAYS and bool(np.median(shares) < _LEAST_PAN_SHARE)
    text = f"wind_ms is very high (median {usual:.3g})"
    text += ", and the pan loses less than such a wind would take." if plain else "."
    if _true_unit(_Sign("wind_ms", _WINDY_MS, 25, "km/h"), read_in):
        option = shlex.quote(f"wind_ms=km/h{f'@{station}' if station else ''}")
        text += f" If it is in km/h, add --unit {option}; it could also be 'knots' or 'mph'."
    yield Doubt("wind_ms", text, plain)


def monthly_sums(months: Dates, columns: FieldValues, units: Mapping[str, str]) -> Iterator[Doubt]:
    """Doubts that months hold their sums, where daily means were expected."""
    summed = {name for name, unit in units.items() if find_unit(name, unit) is PER_MONTH}
    given = ~np.isnan(columns["pan_mm"])
    if given.any():
        pan_mm, by_heat = columns["pan_mm"][given], most_by_heat_mm(columns)[given]
        by_sun = most_by_sun_mm(months, columns)[given]
        over = pan_mm > np.fmin(np.fmin(by_heat, by_sun), _MAX_MEAN_MM)
        lasting = (over[2:] & over[1:-1] & over[:-2]).any()  # one month alone may be a slip
        if (
            "pan_mm" not in summed
            and np.isnan(by_heat).all()
            and np.median(pan_mm) > _DESERT_MEAN_MM
        ):
            yield _sums("pan_mm", months[given], pan_mm)
        elif lasting or 2 * over.sum() >= len(over):
            yield _sums("pan_mm", months[given][over], pan_mm[over])
    given = ~np.isnan(rain_mm := columns.get("rain_mm", np.empty(0)))
    most_mm = _WET_MEAN_MM if summed else _MONSOON_MEAN_MM
    if given.any() and "rain_mm" not in summed and rain_mm[given].mean() > most_mm:
        yield _sums("rain_mm", months[given], rain_mm[given])


def _sums(field: str, months: Dates, values: NDArray[np.float64]) -> Doubt:
    first, last = months[[0, -1]].astype("M8[M]")
    text = (
        f"a month's {field} looks like its total from {first} to {last} (median "
        f"{np.median(values):.3g}), and not its daily mean. Say so with --unit {field}=mm/month."
    )
    return Doubt(field, text, True)


def pan_beyond_heat(dates: Dates, columns: FieldValues) -> Iterator[Doubt]:
    """A doubt if the pan mostly loses more than any climate could take at such temperatures."""
    daily_mm = columns["pan_mm"] / _days_covered(dates, columns)
    excess_mm = daily_mm - np.nan_to_num(most_by_heat_mm(columns), nan=19).clip(8)
    if (excess_mm > 0).sum() > max(2, (excess_mm <= 0).sum()):
        text = f"pan_mm is too high for the weather (median {np.nanmedian(daily_mm):.3g})."
        yield Doubt("pan_mm", text, True)


def _days_covered(dates: Dates, columns: FieldValues) -> NDArray[np.float64]:
    """The days that each pan reading may be the total of."""
    read = ~np.isnan(columns["pan_mm"])
    covered = np.ones(len(dates))
    gaps = np.diff(dates[read]).astype(np.int64)
    covered[np.flatnonzero(read)[1:]] = np.where(gaps > _LONGEST_TOTAL_DAYS, 1, gaps)
    stated = columns.get("pan_days", covered)
    return np.where(np.isnan(stated), covered, stated)


def _odd_runs(values: NDArray[np.float64], sign: _Sign) -> NDArray[np.intp]:
    """The positions of out-of-place values that come many together."""
    odd = (values > sign.low) & (values < sign.high)
    if sign.unit == "F" and len(odd) >= 3 and odd.all():  # no thermometer is stuck from the start
        return np.flatnonzero(odd)
    runs = np.minimum(np.arange(len(values)) // _RUN, max(len(values) // _RUN - 1, 0))
    share = np.bincount(runs, odd) / np.bincount(runs)
    for run in np.flatnonzero(share > 0.7):
        if len(np.unique(values[odd & (runs == run)])) < 3:  # a stuck sensor, not a unit
            share[run] = 0
    return np.flatnonzero(odd & (share > 0.7)[runs])


def _spans(
    days: Dates, values: NDArray[np.float64], odd: NDArray[np.intp], unit: Unit
) -> list[tuple[int, int]]:
    """The first and last value of each span in the wrong unit.

    A winter in tenths or °F can pass for a summer. So a value counts as wrong if converting brings
    it nearer to those of the same month in the rest of the record.
    """
    margin = np.timedelta64(240, "D")
    clear = (days < days[odd[0]] - margin) | (days > days[odd[-1]] + margin)
    months = days.astype("M8[M]").astype(np.int64) % 12
    usual = np.full(12, np.median(values[clear]) if clear.any() else np.nan)
    for month in np.unique(months[clear]):
        usual[month] = np.median(values[clear & (months == month)])
    if not clear.any():  # too short to know its seasons: only a sudden step ends the span
        usual[:] = np.median(unit.convert(values[odd]))
    levels = np.stack([values, unit.convert(values), usual[months]])
    # A pure factor shows in ratios. Arcsinh is a logarithm that takes zero and below.
    given, converted, expected = levels if unit.offset else np.arcsinh(20 * levels)
    votes = np.where(np.abs(converted - expected) < np.abs(given - expected), 1, -1)
    before, after = np.cumsum(votes[odd[0] :: -1]), np.cumsum(votes[odd[-1] :])
    edges = [int(odd[0] - before.argmax())]
    for gap in np.flatnonzero(np.diff(odd) > _RUN):
        # The stretch between two wrong values that most speaks for being right.
        sound = np.cumsum(np.append(0, -votes[odd[gap] + 1 : odd[gap + 1]]))
        end = int((sound - np.minimum.accumulate(sound)).argmax())
        start = int(sound[: end + 1].argmin())
        if sound[end] - sound[start] >= max(_RUN, 0.6 * (end - start)):
            edges += [int(odd[gap]) + start, int(odd[gap]) + end + 1]
    edges.append(int(odd[-1] + after.argmax()))
    return list(zip(edges[::2], edges[1::2], strict=True))


def _true_unit(sign: _Sign, read_in: str | None) -> str | None:
    """What the file's numbers are in, if after reading them in one unit they look like another."""
    assumed, seen = find_unit(sign.field, read_in or ""), find_unit(sign.field, sign.unit)
    if assumed is None or seen is None or (assumed.scale, assumed.offset) == (1, 0):
        return sign.unit
    names = [unit.name for unit in UNITS[sign.field]]
    parts = [f"{part} of {name}" for name in names for part in ("tenths", "hundredths")]
    for name in (*names, *parts):
        unit = find_unit(sign.field, name)
        if unit and np.allclose(unit.convert(_PROBES), seen.convert(assumed.convert(_PROBES))):
            return name
    return None


def _complaint(
    sign: _Sign,
    days: Dates,
    values: NDArray[np.float64],
    spans: list[tuple[int, int]],
    telling: NDArray[np.intp],
    unit: str | None,
    station: str | None,
) -> str:
    """A span is set apart only if enough `telling` days show the rest to be right."""
    looks = {"F": "°F", "in": "inches", "fraction": "fractions"}.get(sign.unit, sign.unit)
    where = [
        f"from {days[first]} to {days[last]} (median {np.median(values[first : last + 1]):.3g})"
        for first, last in spans
    ]
    text = f"{sign.field} looks like {looks} {' and '.join(where[:_MOST_SPANS])}"
    text += f" and in {len(spans) - _MOST_SPANS} more spans." if spans[_MOST_SPANS:] else "."
    (first, _), (_, last) = spans[0], spans[-1]
    before, after = (telling < first).sum() >= _RUN, (telling > last).sum() >= _RUN
    limits = [f",from={days[a]},to={days[b]}" for a, b in spans[:_MOST_SPANS]]
    limits = limits if before or after or len(spans) > 1 else [""]
    at = f"@{station}" if station else ""
    options = " ".join(f"--unit {shlex.quote(f'{sign.field}={unit}{each}{at}')}" for each in limits)
    other = (
        f"; it could also be {' or '.join(map(repr, sign.alike))}"
        if sign.alike and unit == sign.unit
        else ""
    )
    text += f" Give its unit, as in {options}{other}." if unit else " Check its unit."
    if len(spans) == 1 and before != after and not station:
        cut = f"--from {days[last] + 1}" if after else f"--to {days[first] - 1}"
        text += f" Or leave that span out with {cut}."
    return text


def pan_lags(dates: Dates, columns: FieldValues) -> bool:
    """Whether the pan's day-to-day changes plainly follow the previous day's weather."""
    pan, daily = columns["pan_mm"], np.diff(dates) == np.timedelta64(1, "D")
    rows = 2 + np.flatnonzero(daily[1:] & daily[:-1] & ~np.isnan(pan[2:] + pan[1:-1]))
    rows = rows[-_LAG_DAYS[1] :]
    # Rain and the minimum are left out: they are often read with the pan.
    names = ("tmax_c", "tmean_c", "rh_pct", "rh_min_pct", "wind_ms", "sunshine_h", "solar_mj_m2")
    drivers = [columns[name] for name in names if name in columns]
    if len(rows) < _LAG_DAYS[0] or not drivers:
        return False
    change = _tamed(pan[rows] - pan[rows - 1])

    def unexplained(lag: int) -> float:
        steps = np.array([_tamed(each[rows - lag] - each[rows - lag - 1]) for each in drivers])
        weights = np.linalg.lstsq(steps @ steps.T, steps @ change)[0]
        return float(np.sum((change - weights @ steps) ** 2))

    return unexplained(1) < (0.97 - 10 / len(rows)) * unexplained(0)


def _tamed(changes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Changes without their outliers, and zero where unknown."""
    changes = np.where(np.isnan(changes), 0, changes)
    limit = 3 * np.abs(changes).mean()
    return np.clip(changes, -limit, limit)
