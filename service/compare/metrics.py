"""The comparators' Prometheus series."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric


class Standing(NamedTuple):
    """How one model is doing at one station. A figure that it does not have is None."""

    model: str
    days: int  # that its errors cover
    rmse_mm: float | None
    mae_mm: float | None
    failures: int = 0
    retrain_seconds: float | None = None
    age_readings: int | None = None


_SERIES = {
    "rmse_mm": (GaugeMetricFamily, "Root mean square error, on days when all were trained."),
    "mae_mm": (GaugeMetricFamily, "Mean absolute error, on days when all were trained."),
    "failures": (CounterMetricFamily, "Times that the model raised an error or diverged."),
    "retrain_seconds": (GaugeMetricFamily, "How long the last refit took."),
    "age_readings": (GaugeMetricFamily, "Readings since the last refit."),
}


def comparator_metrics(stations: Iterable[tuple[str, Iterable[Standing]]]) -> Iterator[Metric]:
    """The `panfill_comparator_*` families, by station and model."""
    standings = [(station, standing) for station, models in stations for standing in models]
    for field, (kind, meaning) in _SERIES.items():
        family = kind(f"panfill_comparator_{field}", meaning, labels=["station", "model"])
        for station, standing in standings:
            if (value := getattr(standing, field)) is not None:
                family.add_metric([station, standing.model], value)
        yield family
