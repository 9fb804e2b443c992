"""The report's charts, as Plotly's JSON. The page gives them their width and their common look."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import linregress

from evolving.batch.base import Floats, Indices
from service.compare.study.diagnostics import Diagnostics
from service.compare.study.protocols import Run
from service.compare.study.sample import Sample

Figure = dict[str, Any]

MAX_POINTS = 1000  # per scatter plot: more would only darken it, and slow the page
WORST_POINTS = 200  # of those, the largest errors
_BLUE, _ORANGE, _GREY, _INK = "#0072b2", "#d55e00", "#8794a1", "#17222d"
_RIVALS = (_ORANGE, "#009e73", "#cc79a7")  # Okabe and Ito's colours, for colour-blind readers


def scatter(sample: Sample, run: Run, denfis: str) -> Figure:
    """A model's estimates against the readings, with the least-squares line and the ideal one."""
    tested = np.isfinite(run.estimates_mm)
    x, y = sample.pan_mm[tested], run.estimates_mm[tested]
    shown, ends = _thinned(x, y), np.array([0, 1.04 * max(x.max(), y.max(), 1)])
    points = {
        "x": x[shown].round(2),
        "y": y[shown].round(2),
        "mode": "markers",
        "marker": {"size": 4, "opacity": 0.5, "color": _BLUE if run.model == denfis else _GREY},
        "hovertemplate": "read %{x:.2f}, estimated %{y:.2f}<extra></extra>",
    }
    traces, title = [points, _line(ends, ends, _INK, 1, "dot", hoverinfo="skip")], run.model
    if np.ptp(x):
        fit = linregress(x, y)
        traces.append(_line(ends, fit.slope * ends + fit.intercept, _ORANGE, hoverinfo="skip"))
        title += f"<br>y = {fit.slope:.2f}x {fit.intercept:+.2f}, R² = {fit.rvalue**2:.3f}"
    return _figure(
        traces,
        _axis("Observed, mm/day", range=ends),
        _axis("Estimated, mm/day", range=ends),
        title={"text": title},
        height=250,
        showlegend=False,
    )


def series(sample: Sample, runs: Sequence[Run], denfis: str) -> Figure:
    """The readings in time, with DENFIS and its three nearest rivals. `runs` are best first."""
    rivals = [run for run in runs if run.model != denfis]
    coloured = [(run, _BLUE) for run in runs if run.model == denfis]
    coloured += zip(rivals, _RIVALS, strict=False)
    estimates = {run.model: run.estimates_mm for run, _ in coloured}
    table = pd.DataFrame({"observed": sample.pan_mm, **estimates}, sample.table.index)
    table = table.asfreq("MS" if sample.monthly else "D").round(2)  # gaps break the lines
    dates = pd.DatetimeIndex(table.index).strftime("%Y-%m-%d").tolist()
    when = {"x": dates} if sample.monthly else {"x0": dates[0], "dx": 86_400_000}

    def trace(name: str, **look: object) -> Figure:
        values = table[name].to_numpy().copy()
        return {**when, "y": values, "name": name, "hovertemplate": "%{y:.2f}", **look}

    traces = [
        trace(run.model, line={"color": colour, "width": 1.5}, visible=number < 2 or "legendonly")
        for number, (run, colour) in enumerate(coloured)
    ]
    traces.append(trace("observed", mode="markers", marker={"color": _INK, "size": 3.5}))
    latest = sample.table.index[-120 if sample.monthly else -365 :]
    xaxis = {"type": "date", "range": [latest[0].date(), latest[-1].date()]}
    return _figure(traces, xaxis, _axis("mm/day"), height=320, hovermode="x unified")


def sweep(diagnostics: Diagnostics) -> Figure:
    """Validation error against Dthr, beside that of the DENFIS that tunes itself."""
    dthr, rmse_mm = list(diagnostics.sweep), list(diagnostics.sweep.values())
    level_mm = [diagnostics.self_tuned_rmse_mm] * len(dthr)
    traces = [
        _line(dthr, rmse_mm, _ORANGE, name="textbook-denfis", mode="lines+markers"),
        _line(dthr, level_mm, _BLUE, dash="dash", name="library-denfis, which tunes itself"),
    ]
    xaxis = _axis("Dthr", type="log", tickvals=dthr)
    return _figure(traces, xaxis, _axis("Validation RMSE, mm/day"), height=300)


def subsets(diagnostics: Diagnostics) -> Figure:
    """The ten best subsets of inputs."""
    best = list(diagnostics.subsets.items())[:10]
    points = {
        "x": [rmse_mm for _, rmse_mm in best],
        "y": [", ".join(inputs) for inputs, _ in best],
        "mode": "markers",
        "marker": {"color": _BLUE, "size": 9},
        "hovertemplate": "%{x:.3f}<extra></extra>",
    }
    yaxis = {"autorange": "reversed", "showgrid": True}
    return _figure([points], _axis("Training RMSE, mm/day"), yaxis, height=300)


def memberships(sample: Sample, diagnostics: Diagnostics, name: str) -> Figure:
    """ANFIS's membership functions of one input, before and after learning."""
    row = diagnostics.anfis_inputs.index(name)
    x = np.linspace(sample.table[name].min(), sample.table[name].max(), 60)
    traces = []
    for learned, look in ((False, (_GREY, 1.5, "dash")), (True, (_BLUE, 2, "solid"))):
        centres, widths = diagnostics.anfis.membership_functions(learned=learned)
        for centre, width in zip(centres[row], widths[row], strict=True):
            y = np.exp(-0.5 * ((x - centre) / width) ** 2)
            traces.append(_line(x.round(3), y.round(3), *look, hoverinfo="x+y"))
    return _figure(traces, _axis(name), _axis("Membership"), height=200, showlegend=False)


def _thinned(x: Floats, y: Floats) -> Indices:
    """The rows with the largest errors, and an even sample of the rest."""
    if len(x) <= MAX_POINTS:
        return np.arange(len(x))
    step = math.ceil(len(x) / (MAX_POINTS - WORST_POINTS))
    return np.union1d(np.argsort(np.abs(x - y))[-WORST_POINTS:], np.arange(0, len(x), step))


def _line(
    x: Any, y: Any, colour: str, width: float = 2, dash: str = "solid", **more: object
) -> Figure:
    look = {"mode": "lines", "line": {"color": colour, "width": width, "dash": dash}}
    return {"x": np.array(x), "y": np.array(y), **look, **more}


def _axis(title: str, **more: object) -> dict[str, object]:
    return {"title": {"text": title}, **more}


def _figure(traces: Sequence[Figure], xaxis: object, yaxis: object, **layout: object) -> Figure:
    return {"data": traces, "layout": {"xaxis": xaxis, "yaxis": yaxis, **layout}}
