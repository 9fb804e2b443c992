"""Why the model will set values aside: which field, on which days, and the likely cause."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from service.files.dates import Dates
from service.files.demand import FieldValues
from service.files.plausibility import Doubt
from service.model.parameters import CROSSED_C, CROSSED_PCT, TWILIGHT
from service.record.reading import WEATHER_RANGES

_CROSSINGS = (("tmin_c", "tmax_c", CROSSED_C), ("rh_min_pct", "rh_max_pct", CROSSED_PCT))
_LARGEST_PAN_MM = 1000.0  # more than any month's total
_FEWEST = 3  # values that show a cause, and not a slip


def impossible_values(dates: Dates, columns: FieldValues) -> Iterator[Doubt]:
    """A doubt for each cause. It is plain where most of the field would be lost."""
    for name, lost, what, advice in (
        *_out_of_range(columns),
        *_crossed(columns),
        *_sun(dates, columns),
    ):
        if count := int(lost.sum()):
            total = int(np.count_nonzero(~np.isnan(columns[name])))
            first, last = dates[lost][[0, -1]]
            span = f"on {first}" if count == 1 else f"from {first} to {last}"
            text = f"{name} {what} on {count:,} of {total:,} days, {span}, and is not used there."
            yield Doubt(name, f"{text} {advice}".strip(), count >= _FEWEST and 2 * count > total)


_Finding = tuple[str, NDArray[np.bool_], str, str]  # field, its rows, what is wrong, and advice


def _out_of_range(columns: FieldValues) -> Iterator[_Finding]:
    ranges = dict(WEATHER_RANGES)
    if not np.any(columns.get("pan_days", 0) > 31):
        ranges["pan_mm"] = (-np.inf, _LARGEST_PAN_MM)
    for name, (low, high) in ranges.items():
        if name in columns and (lost := (columns[name] < low) | (columns[name] > high)).any():
            advice = _code_advice(columns[name][lost]) or "Check its unit and its column."
            limit = f"over {high:g}" if columns[name][lost].max() > high else f"under {low:g}"
            yield name, lost, f"is impossible ({limit})", advice
    negative = columns.get("pan_mm", np.empty(0)) < 0
    if negative.sum() >= _FEWEST:
        wet = np.count_nonzero(negative & (columns.get("rain_mm", np.nan) > 0))
        on_rain_days = f"{'All' if wet == negative.sum() else wet} of them are rain days. " * bool(
            wet
        )
        mark = f"{on_rain_days}If the minus is only a mark, keep their size with --unsigned pan_mm."
        yield "pan_mm", negative, "is negative", _code_advice(columns["pan_mm"][negative]) or mark


def _code_advice(values: NDArray[np.float64]) -> str:
    codes, counts = np.unique(values, return_counts=True)
    if 2 * counts.max() <= len(values) or len(values) == 1:
        return f"It is {values[0]:g}." if len(values) == 1 else ""
    code = codes[counts.argmax()]
    return f"{code:g} looks like a code for no value: name it, as the file has it, with --missing."


def _crossed(columns: FieldValues) -> Iterator[_Finding]:
    for low, high, margin in _CROSSINGS:
        if low in columns and high in columns:
            lost = columns[low] > columns[high] + margin
            swapped = "The maximum and minimum seem swapped." * bool(
                (lost[1:] & lost[:-1]).sum() >= _FEWEST
            )
            yield low, lost, f"is above {high}", swapped


def _sun(dates: Dates, columns: FieldValues) -> Iterator[_Finding]:
    latitudes = columns.get("latitude", np.empty(0))
    if not columns.keys() & {"sunshine_h", "solar_mj_m2"} or np.isnan(latitudes).all():
        return
    from service.physics import radiation  # imports numba, which reading otherwise does without

    latitude = latitudes[~np.isnan(latitudes)][-1]
    day = (dates - dates.astype("M8[Y]")).astype(np.int64)
    for name, limit, what in (
        ("sunshine_h", radiation.daylight_h, "is longer than the day"),
        ("solar_mj_m2", radiation.top_solar_mj_m2, "is more than the sun gives"),
    ):
        if name in columns:
            values = np.where(columns[name] > WEATHER_RANGES[name][1], np.nan, columns[name])
            lost, if_mirrored = (
                values > limit(each, np.arange(1, 367))[day] + TWILIGHT
                for each in (latitude, -latitude)
            )
            advice = "Check the latitude and the unit."
            if lost.sum() >= _FEWEST and if_mirrored.sum() < lost.sum() / 10:
                advice = f"It fits latitude {-latitude:g}: south of the equator is negative."
            yield name, lost, f"{what} at latitude {latitude:g}", advice
