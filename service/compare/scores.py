"""What every model said on a station's scored days, and how near each came."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evolving.batch.base import Floats
from evolving.retraining import WARM_UP
from service.compare.messages import Score
from service.compare.metrics import Standing


@dataclass(frozen=True)
class Scored:
    """One station's scored days, in order.

    Attributes
    ----------
    estimates_mm
        A column for each of `models`. It is NaN where a model had failed or was not yet trained.
    calibrated
        Whether the station's own model was trained by that day.
    """

    models: tuple[str, ...]
    days: NDArray[np.int64]
    observed_mm: Floats
    estimates_mm: Floats
    calibrated: NDArray[np.bool_]

    @classmethod
    def empty(cls, models: tuple[str, ...]) -> Scored:
        no_estimates = np.empty((0, len(models)))
        return cls(models, np.empty(0, np.int64), np.empty(0), no_estimates, np.empty(0, bool))

    def standings(self) -> list[Standing]:
        """Each model's errors over the same days: those on which all were trained and answered.

        A model that has never answered has no errors, and costs the others no days.
        """
        missing = np.isnan(self.estimates_mm)
        answered = missing.sum(axis=0) < len(missing)
        common = self.calibrated & ~missing[:, answered].any(axis=1)
        common[:WARM_UP] = False
        errors_mm = np.abs(self.estimates_mm[common].T - self.observed_mm[common])
        failures = missing[WARM_UP:].sum(axis=0).tolist()
        return [
            Standing(model, len(errors), math.sqrt(np.mean(errors**2)), errors.mean(), failed)
            if len(errors) and has_answered
            else Standing(model, 0, None, None, failed)
            for model, errors, has_answered, failed in zip(
                self.models, errors_mm, answered, failures, strict=True
            )
        ]

    def scores(self) -> list[Score]:
        return self.changes_since(Scored.empty(self.models))

    def changes_since(self, before: Scored) -> list[Score]:
        """The scores that are new or differ, and a withdrawal for each day that has gone."""
        now, then = (np.column_stack([s.observed_mm, s.estimates_mm]) for s in (self, before))
        _, ours, theirs = np.intersect1d(self.days, before.days, True, return_indices=True)
        changed = np.ones(len(self.days), bool)
        changed[ours] = ~np.isclose(now[ours], then[theirs], 0, 0, equal_nan=True).all(axis=1)
        cells = np.where(np.isnan(now[changed]), np.array(None), now[changed]).tolist()
        scores = [
            Score(day, observed_mm, dict(zip(self.models, estimates_mm, strict=True)))
            for day, (observed_mm, *estimates_mm) in zip(
                self.days[changed].tolist(), cells, strict=True
            )
        ]
        gone = np.delete(before.days, theirs).tolist()
        scores += [Score(day, None, dict.fromkeys(self.models)) for day in gone]
        return sorted(scores, key=lambda score: score.day)


def scores_table(stations: Mapping[str, Scored]) -> pd.DataFrame:
    """A row for each station, scored day and model."""
    tables = [
        pd.DataFrame(
            {
                "station": station,
                "date": scored.days.repeat(len(scored.models)).astype("M8[D]"),
                "model": np.tile(scored.models, len(scored.days)),
                "estimate_mm": scored.estimates_mm.ravel(),
                "observed_mm": scored.observed_mm.repeat(len(scored.models)),
            }
        )
        for station, scored in (stations or {"": Scored.empty(())}).items()
    ]
    return pd.concat(tables, ignore_index=True)


def error_table(stations: Mapping[str, Scored]) -> pd.DataFrame:
    """Each station's and model's days compared, days failed, RMSE and MAE."""
    rows = [
        (station, each.model, each.days, each.failures, each.rmse_mm, each.mae_mm)
        for station, scored in stations.items()
        if len(scored.days)
        for each in scored.standings()
    ]
    columns = ["station", "model", "days", "failures", "rmse_mm", "mae_mm"]
    return pd.DataFrame(rows, columns=columns).astype({"rmse_mm": float, "mae_mm": float})
