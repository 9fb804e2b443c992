"""A study's results in words and rounded figures, for the terminal, the report and the docs."""

from __future__ import annotations

import math

import pandas as pd

from service.compare.study.protocols import scores_the_engine
from service.compare.study.study import Study, league, verdicts

KEY = (
    "RMSE and MAE are in mm a day. MARE leaves out readings of zero. NS is Nash-Sutcliffe.",
    "ANOVA compares the means of readings and estimates, so a small p shows bias.",
    "Paired p is the Diebold-Mariano test of equal squared error with denfis; better and worse "
    "mean p < 0.05.",
    "Failed counts test readings left unscored because the model raised an error or diverged.",
)
_SCORES = {
    "rmse": ("RMSE", ".3f"),
    "mae": ("MAE", ".3f"),
    "mare_pct": ("MARE %", ".1f"),
    "nse": ("NS", ".3f"),
    "r2": ("R²", ".3f"),
}
_TESTS = {
    "anova_f": ("ANOVA F", ".2f"),
    "anova_p": ("ANOVA p", ".3f"),
    "paired_p": ("Paired p", ".3f"),
}


def preamble(study: Study) -> list[str]:
    """What was done, and which DENFIS it was done to."""
    design, sample = study.design, study.samples[0]
    which = "the engine that fills. It also reads rain, the season and any x_ channels."
    if not scores_the_engine(sample, design):
        which = "the library's model on these inputs. To score the engine that fills, use "
        which += "--protocol prequential on daily readings."
    inputs = f"The learners' inputs: {', '.join(design.inputs)}."
    return [design.protocol.description, inputs, f"Here denfis is {which}"]


def station_table(results: pd.DataFrame, station: str) -> pd.DataFrame:
    """One station's models that ran, best first, as text."""
    rows = _ranked(results, station)
    verdict = verdicts(rows).map({1: "better", -1: "worse", 0: "unclear"}).fillna("")
    return _text(rows, _SCORES | _TESTS).assign(**{"Than denfis": verdict}, Failed=rows["failures"])


def fold_table(results: pd.DataFrame, station: str) -> pd.DataFrame:
    """One station's RMSE in each test period, with the settings that its training rows chose."""
    rows = []
    for row in _ranked(results, station).to_dict("records"):
        cells = {"Model": row["model"]}
        folds = zip(row["fold_rmse"], row["fold_settings"], strict=True)
        for fold, (rmse, chosen) in enumerate(folds):
            cells[f"RMSE {fold + 1}"] = f"{rmse:.3f}"
            cells[f"Chosen {fold + 1}"] = ", ".join(f"{k} {v:g}" for k, v in chosen.items())
        rows.append(cells)
    return pd.DataFrame(rows)


def league_table(results: pd.DataFrame) -> pd.DataFrame:
    """The means over all stations, as text."""
    rows = league(results)
    return _text(rows, _SCORES).assign(
        Stations=rows["stations"],
        **{"Better at": rows["better"], "Worse at": rows["worse"]},
        Failed=rows["failures"],
    )


def remarks(study: Study) -> list[str]:
    """Which models failed and why, which inputs are only imputed, and who was left out."""
    failures: dict[tuple[str, str], list[str]] = {}
    for station, runs in study.runs.items():
        for run in runs.values():
            if run.failure:
                failures.setdefault((run.model, run.failure), []).append(station)
    lines = [f"{model} at {', '.join(at)}: {why}" for (model, why), at in failures.items()]
    for name in study.design.inputs:
        if at := [sample.station for sample in study.samples if name in sample.unmeasured]:
            lines.append(f"{name} at {', '.join(at)}: never measured, so every value is imputed")
    if study.too_short:
        lines.append(f"left out, with too few sound pan readings: {', '.join(study.too_short)}")
    return lines


def _ranked(results: pd.DataFrame, station: str) -> pd.DataFrame:
    return results[(results["station"] == station) & (results["n"] > 0)].sort_values("rmse")


def _text(rows: pd.DataFrame, columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
    figures = {
        title: ["" if math.isnan(value) else format(value, style) for value in rows[name]]
        for name, (title, style) in columns.items()
    }
    return pd.DataFrame({"Model": rows["model"], **figures})
