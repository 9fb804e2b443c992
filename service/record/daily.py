"""Merged rows and edits, laid out over every calendar day as the model takes them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from service.record.days import Action, Days
from service.record.edits import FieldEdits
from service.record.entries import WITHDRAWN, Entries
from service.record.estimate import Flag
from service.record.merging import is_row
from service.record.outline import Span, last_days, stated_values
from service.record.reading import WEATHER_FIELDS, date_of


def lay_out(
    merged: Entries,
    span: Span,
    extras: tuple[str, ...],
    edits: Mapping[str, FieldEdits],
    wind_height_m: float,
) -> Days:
    """The days of a span, given the wind height that held before the first of `merged`."""
    first, last = span
    channels, dates = WEATHER_FIELDS + extras, np.arange(first, last + 1)
    start, stop = np.searchsorted(merged.ranks["day"], [first, last + 1])
    daily = merged.take(slice(start, stop))
    if not daily.ranks["daily"].all():
        daily = daily.take(daily.ranks["daily"])
    _, facts, weather = days = Days.blank(first, len(dates), len(extras))
    pan_days, serviced = np.full((2, len(dates)), np.nan)
    columns = {
        **dict(zip(channels, weather.T, strict=True)),
        "pan_mm": facts["observed_mm"],
        "replaced_mm": facts["replaced_mm"],
        "carried_mm": facts["carried_mm"],
        "pan_days": pan_days,
        "pan_serviced": serviced,
    }
    places, values = daily.ranks["day"].astype(np.intp) - first, daily.values
    if (values == WITHDRAWN).any():
        values = np.where(values == WITHDRAWN, np.nan, values)
    for field, column in zip(daily.fields, values.T, strict=True):
        if field in columns:
            columns[field][places] = column
    facts["wind_height_m"] = _wind_heights(merged, dates, edits, wind_height_m)
    if not merged.ranks["daily"].all():
        _add_months(days, merged.take(~merged.ranks["daily"]), channels)

    for field, of_field in edits.items():
        if field == "pan_mm":
            actions, facts["edit_value"] = of_field.in_force(dates)
            facts["action"] = actions
            _edit_months(days, merged, of_field)
        elif field in channels:
            actions = _edit_weather(days, dates, channels.index(field), of_field)
        elif field in columns:
            actions = of_field.apply(dates, columns[field])
        elif field == "wind_height_m":
            actions, heights_m = of_field.in_force(dates)
            np.copyto(facts["wind_height_m"], heights_m, where=actions == Action.SET)
        else:
            continue
        facts["flags"][actions > 0] |= Flag.EDITED.value
    facts["pan_days"] = np.fmax(pan_days, 0)
    facts["flags"][serviced > 0] |= Flag.SERVICED.value
    facts["flags"][~np.isnan(facts["replaced_mm"])] |= Flag.CORRECTED.value
    return days


def _wind_heights(
    merged: Entries, dates: NDArray[np.int64], edits: Mapping[str, FieldEdits], before_m: float
) -> NDArray[np.float64] | float:
    if "wind_height_m" not in merged.fields:
        return before_m
    stated_m = stated_values(merged, "wind_height_m", edits)
    is_stated = np.isfinite(stated_m) & is_row(merged)
    heights_m = np.concatenate([[before_m], stated_m[is_stated]])
    return heights_m[np.searchsorted(merged.ranks["day"][is_stated], dates, side="right")]


def _add_months(days: Days, months: Entries, channels: tuple[str, ...]) -> None:
    """Give each month's means to its days that lack their own, and its total to its last day."""
    firsts, lasts = months.ranks["day"] - days.first_day, last_days(months.ranks) - days.first_day
    months = months._replace(values=np.where(months.values == WITHDRAWN, np.nan, months.values))
    facts, places = days.facts, np.arange(len(days.facts))

    month = np.searchsorted(firsts, places, side="right") - 1
    is_inside = (month >= 0) & (places <= lasts[month])
    means = months.columns(channels)[month]
    takes_mean = is_inside[:, None] & np.isnan(days.weather) & ~np.isnan(means)
    np.copyto(days.weather, means, where=takes_mean)
    facts["monthly"] = takes_mean @ (1 << np.arange(len(channels)))
    pan_mm = months.column("pan_mm")
    facts["carried_mm"][takes_mean.any(axis=1) | (is_inside & ~np.isnan(pan_mm[month]))] = np.nan

    ends_here = np.isin(lasts, places)
    facts["month_mm"][lasts[ends_here]] = (pan_mm * (lasts - firsts + 1))[ends_here]
    was_replaced = ends_here & ~np.isnan(months.column("replaced_mm"))
    facts["flags"][lasts[was_replaced]] |= Flag.CORRECTED.value
    was_serviced = np.isin(firsts, places) & (months.column("pan_serviced") > 0)
    facts["flags"][firsts[was_serviced]] |= Flag.SERVICED.value


def _edit_months(days: Days, merged: Entries, edits: FieldEdits) -> None:
    """Give a month's total the edits of the days that it stands for: those without a reading."""
    read_days = merged.ranks["day"][merged.ranks["daily"] & np.isfinite(merged.column("pan_mm"))]
    for end in np.flatnonzero(~np.isnan(days.facts["month_mm"])):
        last = days.first_day + int(end)
        dates = np.arange(last + 1 - date_of(last).day, last + 1)
        actions, values = edits.in_force(dates)
        is_read = np.isin(dates, read_days) | (actions == Action.SET)
        for action in (Action.REJECT, Action.ADJUST, Action.ACCEPT):
            if (actions[~is_read] == action).any():
                days.facts["month_action"][end] = action
                days.facts["month_value"][end] = np.where(
                    actions == Action.ADJUST, values, 1
                ).mean()
                break


def _edit_weather(
    days: Days, dates: NDArray[np.int64], column: int, edits: FieldEdits
) -> NDArray[np.uint8]:
    actions, bit = edits.apply(dates, days.weather[:, column]), np.uint64(1 << column)
    days.facts["accepted"][(actions == Action.ACCEPT) | (actions == Action.SET)] |= bit
    days.facts["monthly"][(actions == Action.SET) | np.isnan(days.weather[:, column])] &= ~bit
    return actions
