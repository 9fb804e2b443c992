"""A study's results in words and rounded figures, for the terminal, the report and the docs."""

from __future__ import annotations

import math
from collections.abc import Callable

import pandas as pd

from service.compare.messages import DENFIS, LIBRARY_DENFIS
from service.compare.study.study import Study, league, verdicts

KEY = (
    "RMSE and MAE are in mm a day. MARE leaves out readings of zero. NS is Nash-Sutcliffe.",
    "ANOVA compares the means of readings and estimates, so a small p shows bias.",
    "Paired p is the Diebold-Mariano test of equal squared error with DENFIS; better and worse "
    "mean p < 0.05.",
    "Failed counts test readings left unscored because the model raised an error or diverged.",
)
_SMALLEST_P = 0.001


def _p_value(p: float) -> str:
    return f"<{_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.3f}"


_Columns = dict[str, tuple[str, Callable[[float], str]]]  # a result's title, and how it is shown
_SCORES: _Columns = {
    "rmse": ("RMSE", "{:.3f}".format),
    "mae": ("MAE", "{:.3f}".format),
    "mare_pct": ("MARE %", "{:.1f}".format),
    "nse": ("NS", "{:.3f}".format),
    "r2": ("R²", "{:.3f}".format),
}
_TESTS: _Columns = {
    "anova_f": ("ANOVA F", "{:.2f}".format),
    "anova_p": ("ANOVA p", _p_value),
    "paired_p": ("Paired p", _p_value),
}
_WHICH_DENFIS = {
    DENFIS: "the station's model, which fills. It also reads rain, the season and any x_ channels.",
    LIBRARY_DENFIS: "the library's DENFIS on those inputs. To test the model that fills, "
    f"{DENFIS}, use --protocol prequential on daily readings.",
}


def preamble(study: Study) -> list[str]:
    """What was done, and which DENFIS it was done to."""
    return [
        study.design.protocol.description,
        f"The learners' inputs: {', '.join(study.design.inputs)}.",
        f"Every model is tested against {study.reference}, {_WHICH_DENFIS[study.reference]}",
    ]


def station_winner(results: pd.DataFrame, station: str) -> str:
    """Which model did best at a station, by how much, and whether that is more than luck."""
    rows = _ranked(results, station)
    sentence = _winner(rows, "RMSE", results["paired_with"].iloc[0])
    rivals = rows.dropna(subset="paired_p")
    if rivals.empty:
        return sentence
    name, denfis, p = rivals.iloc[0][["model", "paired_with", "paired_p"]]
    verdict = "is significant" if p < 0.05 else "could be chance"
    shown = f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"= {p:.3f}"
    return f"{sentence} The difference between {name} and {denfis} {verdict} (p {shown})."


def league_winner(results: pd.DataFrame) -> str:
    """Which of the models that ran at every station did best on average, and by how much."""
    rows = league(results)
    everywhere = rows[rows["stations"] == rows["stations"].max()]
    return _winner(everywhere, "mean RMSE", results["paired_with"].iloc[0])


def tested_dates(results: pd.DataFrame, station: str) -> list[str]:
    """A station's test periods, such as "2019-03-01 to 2021-06-30"."""
    periods = results.loc[results["station"] == station, "fold_dates"].iloc[0]
    return [f"{first} to {last}" for first, last in periods]


def station_table(results: pd.DataFrame, station: str) -> pd.DataFrame:
    """One station's models that ran, best first, as text."""
    rows = _ranked(results, station)
    verdict = verdicts(rows).map({1: "better", -1: "worse", 0: "unclear"}).fillna("")
    return _text(rows, _SCORES | _TESTS).assign(**{"Than DENFIS": verdict}, Failed=rows["failures"])


def fold_table(results: pd.DataFrame, station: str) -> pd.DataFrame:
    """One station's RMSE in each test period, with the settings that its training rows chose."""
    rows = []
    for row in _ranked(results, station).to_dict("records"):
        folds = zip(row["fold_rmse"], row["fold_settings"], strict=True)
        rows.append([row["model"], *(_fold_cell(rmse, chosen) for rmse, chosen in folds)])
    return pd.DataFrame(rows, columns=["Model", *tested_dates(results, station)])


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


def _winner(rows: pd.DataFrame, measure: str, denfis: str) -> str:
    """`rows` are best first. The margin is over the runner-up, and over DENFIS."""
    if rows.empty:
        return "No model could be tested."
    rmse_mm = dict(zip(rows["model"], rows["rmse"], strict=True))
    best, *others = rmse_mm
    margins = [
        f"{100 * (1 - rmse_mm[best] / rmse_mm[name]):.1f} % below {name}"
        for name in others
        if name in (others[0], denfis) and rmse_mm[name]
    ]
    margin = f": {' and '.join(margins)}" if margins else ""
    failed = rows["failures"].iloc[0]
    caveat = f" It failed on {failed:,} test readings, which that leaves out." if failed else ""
    return f"{best} has the lowest {measure}, {rmse_mm[best]:.3f} mm a day{margin}.{caveat}"


def _fold_cell(rmse_mm: float, chosen: dict[str, float]) -> str:
    settings = ", ".join(f"{name} {value:g}" for name, value in chosen.items())
    return f"{rmse_mm:.3f} ({settings})" if settings else f"{rmse_mm:.3f}"


def _text(rows: pd.DataFrame, columns: _Columns) -> pd.DataFrame:
    figures = {
        title: ["" if math.isnan(value) else show(value) for value in rows[name]]
        for name, (title, show) in columns.items()
    }
    return pd.DataFrame({"Model": rows["model"], **figures})
