"""The network, queue and station views as JSON: all that the page draws, live or in a report."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import orjson
import pandas as pd

from service.compare.messages import DENFIS
from service.model.arrays import Floats
from service.network.filled import Filled
from service.record.edits import Edit
from service.record.estimate import Flag, Source, is_scored
from service.web import series
from service.web.alarms import find_alarms
from service.web.queue import UNREVIEWED, Item, items_of
from service.web.summary import Attention, Summary, summarise
from service.web.words import long_date

FIRST_ITEMS = 5  # of the queue, on the front page
CURVE_POINTS = 1500  # of a rolling figure: more than a chart has pixels
_WEATHER_SHOWN = ("tmax_c", "tmin_c", "rh_pct", "wind_ms", "solar_mj_m2", "rain_mm")


@dataclass(frozen=True, eq=False)
class StationPage:
    """A station as it was filled, and what the views work out from that once."""

    filled: Filled
    edits: tuple[Edit, ...]
    summary: Summary
    items: list[Item]

    @classmethod
    def of(cls, filled: Filled, edits: Iterable[Edit] = ()) -> StationPage:
        edits = tuple(edits)
        kept = replace(filled, live=None)  # only the queue needs the live rows, which are large
        return cls(kept, edits, summarise(filled), items_of(filled, edits))

    @cached_property
    def unreviewed(self) -> int:
        return sum(item.status == UNREVIEWED for item in self.items)


def network_view(
    pages: Sequence[StationPage], today: date, proper_names: Mapping[str, str]
) -> bytes:
    """Every station, those that need attention first, and the head of the queue."""

    def need(page: StationPage) -> tuple[Attention, float, str]:
        summary = page.summary
        state, reading = summary.state(today), summary.last_reading
        # Within a state: the larger shift, the fresher silence, the more suspect readings.
        urgency = {
            Attention.DRIFTING: summary.drift.size_pct if summary.drift else 0,
            Attention.SILENT: (reading.day if reading else summary.last_heard_day).toordinal(),
            Attention.SUSPECT: summary.suspect_readings,
        }
        return state, -urgency.get(state, 0), page.filled.name.casefold()

    first = islice(_queue(pages), FIRST_ITEMS)
    return to_json(
        today=today,
        stations=[
            _headline(page, today, proper_names.get(page.filled.name)) | _strips(page)
            for page in sorted(pages, key=need)
        ],
        queue={
            "items": sum(len(page.items) for page in pages),
            "unreviewed": sum(page.unreviewed for page in pages),
            "first": [item for item in first if item.status == UNREVIEWED],
        },
    )


def queue_view(pages: Sequence[StationPage], today: date) -> bytes:
    return to_json(today=today, stations=len(pages), items=list(_queue(pages)))


def station_view(
    page: StationPage,
    today: date,
    *,
    proper_name: str | None,
    sums: pd.DataFrame,
    comparators: Mapping[str, Floats],
    validation: pd.DataFrame | None = None,
    abridged: bool = False,
) -> bytes:
    """One station's whole record. `comparators` holds each one's estimate for every row, or NaN.

    An `abridged` view has the weather of filled days only.
    """
    filled, kept = page.filled, series.confirmed(page.filled.rows)
    days = filled.rows[kept]
    fills = days[~series.is_observed(days)]
    ends = days["date"][:: -(len(days) // CURVE_POINTS + 1)][::-1]
    errors_mm = _errors_mm(days, {model: comparators[model][kept] for model in sorted(comparators)})
    margins_mm = (fills["pan_upper_mm"] - fills["pan_lower_mm"]) / 2
    return to_json(
        **_headline(page, today, proper_name),
        today=today,
        notes=_notes(filled, kept),
        abridged=abridged,
        donors=filled.donors,
        spells=filled.spells,
        alarms=find_alarms(days),
        items=page.items,
        n_edits=len(page.edits),
        accuracy=_accuracy(days[is_scored(days)]),
        fill_margin_mm=margins_mm.mean() if len(fills) else None,
        days_by_source=np.bincount(days["source"], minlength=len(Source)),
        flag_bits={flag.name.lower(): flag.value for flag in Flag},
        daily=_daily(days, filled.weather[kept], abridged),
        curves={
            "day": ends.astype(int),
            "observed_over_expected": series.observed_over_expected(days, ends).round(3),
            "rules": days["rules"][np.searchsorted(days["date"], ends)],
            "rmse_mm": {
                model: series.rolling_rmse_mm(days, errors, ends).round(2)
                for model, errors in errors_mm.items()
            },
        },
        common=_common(errors_mm),
        sums=_by_period(sums),
        validation=None if validation is None else rows_of(validation),
        rules=filled.rules,
    )


def _headline(page: StationPage, today: date, proper_name: str | None) -> dict[str, Any]:
    summary = page.summary
    return {
        "name": page.filled.name,
        "proper_name": proper_name,
        "state": summary.state(today).name.lower(),
        "concerns": list(summary.concerns(today).values()),
        "site": summary.site._asdict(),
        "first_day": summary.first_day,
        "last_day": summary.last_day,
        "last_reading": summary.last_reading,
        "filled_share": summary.filled_share,
        "recent_rmse_mm": summary.recent_rmse_mm,
    }


def rows_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows for JSON, with dates as days. NaN becomes null there."""
    columns = [
        column.to_numpy().astype("M8[D]").tolist()
        if column.dtype.kind == "M"
        else column.to_numpy(object, na_value=np.nan).tolist()
        for _, column in table.items()
    ]
    names = list(table.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def to_json(**view: Any) -> bytes:
    return orjson.dumps(view, default=_edit_fields, option=orjson.OPT_SERIALIZE_NUMPY)


def _edit_fields(edit: Edit) -> dict[str, Any]:
    return edit.model_dump(by_alias=True, exclude={"occurrence"}) | {"to": edit.last}


def _queue(pages: Sequence[StationPage]) -> Iterable[Item]:
    return heapq.merge(*(page.items for page in pages), key=Item.rank)


def _strips(page: StationPage) -> dict[str, Any]:
    summary = page.summary
    return {
        "trend": summary.trend.round(2),
        "first_month": int(np.datetime64(summary.first_day, "M").astype(int)),
        "observed_pct": summary.observed_pct.round(),
    }


def _by_period(sums: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    periods = defaultdict(list)
    for row in rows_of(sums.drop(columns="station")):
        periods[row.pop("period")].append(row)
    return periods


def _notes(filled: Filled, kept: slice) -> list[str]:
    notes = [
        f"A row of {long_date(day)} lies far before the rest: it is in the CSV but not the charts."
        for day in filled.rows["date"][: kept.start].tolist()
    ]
    if filled.ambiguous:
        notes.append("Some readings could be totals or single days. State pan_days to settle it.")
    return notes


def _daily(days: series.Estimates, weather: series.Estimates, abridged: bool) -> dict[str, Any]:
    # Steps between dates, and nothing where `pan_mm` already tells, keep a report small.
    observed = series.is_observed(days)
    certain = observed & (days["pan_lower_mm"] == days["pan_upper_mm"])

    def unless(told: Any, values: Floats) -> Floats:
        return np.where(told, np.nan, values)

    return {
        "steps": np.diff(days["date"].astype(int), prepend=0),
        **{key: days[key].copy() for key in ("pan_mm", "source", "flags", "pan_days")},
        **{key: unless(certain, days[key]) for key in ("pan_lower_mm", "pan_upper_mm")},
        "other_reading_mm": unless(observed, days["observed_mm"]),
        "replaced_mm": days["replaced_mm"].copy(),
        "adjusted_mm": unless(days["adjusted_mm"] == days["pan_mm"], days["adjusted_mm"]),
        "expected_mm": days["expected_mm"].round(1),
        "weather": {
            key: unless(observed & abridged, weather[key].round(1)) for key in _WEATHER_SHOWN
        },
    }


def _accuracy(scored: series.Estimates) -> dict[str, float] | None:
    if not len(scored):
        return None
    observed_mm = scored["observed_mm"]
    errors_mm = scored["estimate_mm"] - observed_mm
    inside = (scored["lower_mm"] <= observed_mm) & (observed_mm <= scored["upper_mm"])
    return {
        "days": len(scored),
        "rmse_mm": _rmse_mm(errors_mm),
        "bias_mm": errors_mm.mean(),
        "coverage": inside.mean(),
    }


def _errors_mm(days: series.Estimates, comparators: Mapping[str, Floats]) -> dict[str, Floats]:
    """Each model's errors on the days when all were trained, so that the figures compare."""
    rivals = {model: mm for model, mm in comparators.items() if not np.isnan(mm).all()}
    estimates_mm = {DENFIS: days["estimate_mm"], **rivals}
    shared = ~np.isnan(list(estimates_mm.values())).any(axis=0)
    if rivals:
        shared &= days["flags"] & Flag.UNCALIBRATED == 0
    return {
        model: np.where(shared, series.errors_mm(days, mm), np.nan)
        for model, mm in estimates_mm.items()
    }


def _common(errors_mm: Mapping[str, Floats]) -> dict[str, Any] | None:
    scored = ~np.isnan(errors_mm[DENFIS])
    if not scored.any():
        return None
    rmse_mm = {model: _rmse_mm(errors[scored]) for model, errors in errors_mm.items()}
    return {"days": scored.sum(), "rmse_mm": rmse_mm}


def _rmse_mm(errors_mm: Floats) -> float:
    return float(np.sqrt(np.mean(errors_mm**2)))
