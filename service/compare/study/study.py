"""A study: every model on every station, and how each fared."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evolving import evaluation
from service.compare.parallel import on_all_cores
from service.compare.study.design import StudyDesign
from service.compare.study.protocols import Run, reference, run_model, splits, untrained_readings
from service.compare.study.sample import Sample
from service.errors import PanfillError

MIN_READINGS = 24
MIN_TESTED = 12  # after every model has been trained


@dataclass(frozen=True)
class Study:
    """The samples, each model's run on each (by station, then model), and the stations left out."""

    design: StudyDesign
    samples: list[Sample]
    runs: dict[str, dict[str, Run]]
    too_short: list[str]

    @property
    def reference(self) -> str:
        """The DENFIS that every model is tested against."""
        return reference(self.samples[0], self.design)

    def results(self) -> pd.DataFrame:
        """A row for each station and model, with its scores over all test readings together."""
        return pd.DataFrame(
            self._result(sample, run)
            for sample in self.samples
            for run in self.runs[sample.station].values()
        )

    def _result(self, sample: Sample, run: Run) -> dict[str, Any]:
        observed, estimated = sample.pan_mm, run.estimates_mm
        tests = [test for _, test in splits(sample, self.design.protocol)]
        scores = evaluation.scores(observed, estimated)
        anova = evaluation.anova(observed, estimated)
        denfis = self.runs[sample.station][self.reference].estimates_mm
        paired = evaluation.paired_test(observed, denfis, estimated)
        return {
            "station": sample.station,
            "model": run.model,
            "protocol": str(self.design.protocol),
            "n": scores.n,
            "failures": sum(map(len, tests)) - scores.n,
            "rmse": scores.rmse,
            "mae": scores.mae,
            "mare_pct": scores.mare_pct,
            "nse": scores.nse,
            "r2": scores.r2,
            "anova_f": anova.statistic,
            "anova_p": anova.p_value,
            "paired_with": self.reference,
            "paired_statistic": paired.statistic,
            "paired_p": paired.p_value,
            "fold_dates": [sample.period(test[0], test[-1]) for test in tests],
            "fold_rmse": [evaluation.scores(observed[t], estimated[t]).rmse for t in tests],
            "fold_settings": run.chosen,
            "cpu_seconds": run.cpu_seconds,
            "failure": run.failure or None,
        }


def run_study(
    samples: Iterable[Sample], design: StudyDesign, advance: Callable[[int], None] = lambda _: None
) -> Study:
    """Run the design, with DENFIS added if it is not there. `advance(1)` follows each run."""
    samples = list(samples)
    untrained = max((untrained_readings(each, design.protocol) for each in samples), default=0)
    needed = max(MIN_READINGS, untrained + MIN_TESTED)
    long_enough = [sample for sample in samples if len(sample.table) >= needed]
    if not long_enough:
        raise PanfillError(f"no station has the {needed} sound pan readings that this study needs")
    models = reference(long_enough[0], design), *design.models
    design = replace(design, models=tuple(dict.fromkeys(models)))

    jobs = [(sample, name, design) for sample in long_enough for name in design.models]
    runs: dict[str, dict[str, Run]] = {sample.station: {} for sample in long_enough}
    for (sample, name, _), run in zip(jobs, on_all_cores(run_model, jobs), strict=True):
        runs[sample.station][name] = run
        advance(1)
    too_short = [sample.station for sample in samples if sample.station not in runs]
    return Study(design, long_enough, runs, too_short)


def verdicts(results: pd.DataFrame) -> pd.Series[float]:
    """1 where a model beats DENFIS by the paired test at p < 0.05, -1 where it loses, else 0."""
    return results["paired_statistic"].apply(np.sign) * (results["paired_p"] < 0.05)


def league(results: pd.DataFrame) -> pd.DataFrame:
    """Each model's mean scores over the stations, best first, and its record against DENFIS.

    A model that ran at fewer stations is listed after the others: its means are not comparable.
    """
    verdict = verdicts(results)
    table = (
        results.assign(better=verdict > 0, worse=verdict < 0)
        .groupby("model", as_index=False)
        .agg(
            stations=("rmse", "count"),
            failures=("failures", "sum"),
            **{name: (name, "mean") for name in ("rmse", "mae", "mare_pct", "nse", "r2")},
            better=("better", "sum"),
            worse=("worse", "sum"),
        )
    )
    return table[table["stations"] > 0].sort_values(["stations", "rmse"], ascending=[False, True])
