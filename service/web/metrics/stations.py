"""The Prometheus series of each station. To add one, add a line to `METRICS`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import NamedTuple

from service.record.estimate import Source
from service.station.status import Status

PREFIX = "panfill_station_"
_DAY_S = 86_400
_LABEL_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})

# A station's series under one metric: the labels after `station`, and how to get the value.
ByLabels = dict[str, Callable[[Status], float]]


class StationMetric(NamedTuple):
    name: str
    help: str
    series: ByLabels


def _one(value: Callable[[Status], float]) -> ByLabels:
    return {"": value}


def _by_window(error: str) -> ByLabels:
    return {f',window="{name}"': attrgetter(f"{name}.{error}") for name in ("recent", "overall")}


def _days_from(source: Source) -> Callable[[Status], float]:
    return lambda status: status.days_by_source[source]


METRICS = (
    StationMetric(
        "rmse_mm", "Root mean square error of the daily estimate.", _by_window("rmse_mm")
    ),
    StationMetric("mae_mm", "Mean absolute error of the daily estimate.", _by_window("mae_mm")),
    StationMetric("bias_mm", "Mean of the estimate minus the reading.", _by_window("bias_mm")),
    StationMetric(
        "mare_ratio", "Mean absolute relative error, without zero readings.", _by_window("mare")
    ),
    StationMetric("nash_sutcliffe", "Nash-Sutcliffe efficiency.", _by_window("nash_sutcliffe")),
    StationMetric(
        "coverage_ratio", "Share of readings inside the 90 % interval.", _by_window("coverage")
    ),
    StationMetric(
        "scored_readings", "Readings that the errors are taken over.", _by_window("days")
    ),
    StationMetric(
        "values",
        "Days in the record, by where their value came from.",
        {f',source="{source.name.lower()}"': _days_from(source) for source in Source},
    ),
    StationMetric("suspect_readings", "Readings not believed.", _one(lambda s: s.suspect_readings)),
    StationMetric("rules", "Fuzzy rules in the model.", _one(lambda s: s.rules)),
    StationMetric(
        "calibrated", "1 once the pan has been read enough.", _one(lambda s: int(s.calibrated))
    ),
    StationMetric(
        "drift", "1 or -1 during an alarm that the pan reads high or low.", _one(lambda s: s.drift)
    ),
    StationMetric("alarms_total", "Drift alarms raised.", _one(lambda s: s.alarms)),
    StationMetric(
        "shift_ratio",
        "How far a shifted pan is from its accepted level; 0.18 is 18 % high.",
        _one(lambda s: s.shift_pct / 100),
    ),
    StationMetric(
        "shift_start_timestamp_seconds",
        "About when a shifted pan moved.",
        _one(lambda s: s.shift_start_day * _DAY_S),
    ),
    StationMetric(
        "last_reading_timestamp_seconds",
        "The latest date with any reading.",
        _one(lambda s: s.last_day * _DAY_S),
    ),
    StationMetric(
        "last_pan_timestamp_seconds",
        "The latest date with a pan reading.",
        _one(lambda s: s.last_pan_day * _DAY_S),
    ),
)


def station_metrics(statuses: Iterable[tuple[str, Status]]) -> bytes:
    """The stations' series in Prometheus's text format.

    A figure that is not known yet has no series, since one NaN would spoil every network average.
    The lines are written here because prometheus_client takes seconds over 10,000 stations.
    """
    stations = [(name.translate(_LABEL_ESCAPES), status) for name, status in statuses]
    lines = []
    for metric in METRICS:
        name = PREFIX + metric.name
        kind = "counter" if name.endswith("_total") else "gauge"
        lines.append(f"# HELP {name} {metric.help}\n# TYPE {name} {kind}\n")
        for labels, value_of in metric.series.items():
            lines += [
                f'{name}{{station="{station}"{labels}}} {value:.11g}\n'
                for station, status in stations
                if math.isfinite(value := value_of(status))
            ]
    return "".join(lines).encode()
