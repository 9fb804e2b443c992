"""The network and station views as JSON: all that the page draws, live or in a report."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import orjson

from service.compare.messages import DENFIS
from service.engine.span import main_record
from service.files.write import estimates_csv
from service.record.estimate import Flag, Source, is_scored
from service.record.tables import join_estimates
from service.web import series
from service.web.summary import State, Summary

RECENT_ALARMS = 10
CURVE_POINTS = 1500  # of a rolling figure: more than a chart has pixels


def network_view(summaries: Mapping[str, Summary], today: date) -> bytes:
    """Every station, those that need attention first, and the latest alarms."""

    def need(name: str) -> tuple[State, float, str]:
        summary = summaries[name]
        state = summary.state(today)
        # Within a state: the larger shift, the fresher silence, the more suspect readings.
        urgency = {
            State.DRIFTING: abs(summary.alarms[-1].shift_pct) if summary.alarms else 0,
            State.SILENT: (summary.last_pan_day or summary.last_day).toordinal(),
            State.SUSPECT: summary.suspect_readings,
        }
        return state, -urgency.get(state, 0), name.casefold()

    alarms = ((name, alarm) for name in summaries for alarm in summaries[name].alarms_as_of(today))
    recent = heapq.nlargest(RECENT_ALARMS, alarms, key=lambda pair: (pair[1].raised, pair[0]))
    return _json(
        today=today,
        stations=[_headline(name, summaries[name], today) for name in sorted(summaries, key=need)],
        alarms=[alarm.view(name) for name, alarm in recent],
    )


def station_view(
    name: str,
    days: series.Days,
    *,
    summary: Summary,
    today: date,
    comparators: Mapping[str, series.Floats],
    rules: Sequence[str],
) -> bytes:
    """One station's whole record. `comparators` holds each one's estimate for every day, or NaN."""
    kept = main_record(days)
    strays, days = np.delete(days["date"], kept), days[kept]
    observed = series.is_observed(days)
    ends = days["date"][:: -(len(days) // CURVE_POINTS + 1)][::-1]
    estimates_mm = {DENFIS: days["estimate_mm"]}
    estimates_mm |= {model: comparators[model][kept] for model in sorted(comparators)}
    errors_mm = {model: series.errors_mm(days, mm) for model, mm in estimates_mm.items()}
    return _json(
        **_headline(name, summary, today),
        today=today,
        alarms=[alarm.view(name) for alarm in reversed(summary.alarms_as_of(today))],
        strays=strays.tolist(),
        accuracy=_accuracy(days[is_scored(days)]),
        days_by_source=np.bincount(days["source"], minlength=len(Source)),
        flag_bits={flag.name.lower(): flag.value for flag in Flag},
        daily=_daily(days),
        curves={
            "day": ends.astype(int),
            "observed_over_expected": series.observed_over_expected(days, ends).round(3),
            "rules": days["rules"][np.searchsorted(days["date"], ends)],
            "rmse_mm": {
                model: series.rolling_rmse_mm(days, errors, ends).round(2)
                for model, errors in errors_mm.items()
            },
        },
        common=_common_days(errors_mm),
        monthly={
            "observed_mm": series.monthly_sums(days, days["pan_mm"] * observed).round(1),
            "filled_mm": series.monthly_sums(days, days["pan_mm"] * ~observed).round(1),
            "days": series.monthly_sums(days, np.ones(len(days))).astype(int),
        },
        rules=rules,
    )


def station_csv(name: str, days: series.Days) -> bytes:
    """The station's rows exactly as `fill` and `export` write them."""
    return estimates_csv(join_estimates({name: days}))


def _headline(name: str, summary: Summary, today: date) -> dict[str, Any]:
    return {
        "name": name,
        "state": summary.state(today).name.lower(),
        "concerns": list(summary.concerns(today).values()),
        "last_pan_day": summary.last_pan_day,
        "last_pan_mm": summary.last_pan_mm,
        "filled_share": summary.filled_share,
        "recent_rmse_mm": summary.recent_rmse_mm,
        "trend": summary.trend.round(2),
        "first_month": summary.first_month,
        "observed_pct": summary.observed_pct.round().astype(int),
    }


def _daily(days: series.Days) -> dict[str, Any]:
    # Tenths of a millimetre, steps between dates and no repeated readings keep a report small.
    return {
        "steps": np.diff(days["date"].astype(int), prepend=0),
        "other_reading_mm": np.where(series.is_observed(days), np.nan, days["observed_mm"]),
        **{key: days[key].round(1) for key in ("pan_mm", "estimate_mm", "lower_mm", "upper_mm")},
        **{key: days[key].copy() for key in ("source", "flags", "pan_days")},
    }


def _accuracy(scored: series.Days) -> dict[str, float] | None:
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


def _common_days(errors_mm: Mapping[str, series.Floats]) -> dict[str, Any] | None:
    """Each model's RMSE on the days that all of them estimated, so that the figures compare."""
    common = ~np.isnan(list(errors_mm.values())).any(axis=0)
    if not common.any():
        return None
    rmse_mm = {model: _rmse_mm(errors[common]) for model, errors in errors_mm.items()}
    return {"days": common.sum(), "rmse_mm": rmse_mm}


def _rmse_mm(errors_mm: series.Floats) -> float:
    return float(np.sqrt(np.mean(errors_mm**2)))


def _json(**view: Any) -> bytes:
    return orjson.dumps(view, option=orjson.OPT_SERIALIZE_NUMPY)
