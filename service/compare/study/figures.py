"""The report's charts."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from scipy.stats import linregress

from service.compare.messages import DENFIS
from service.compare.study.diagnostics import Diagnostics
from service.compare.study.protocols import Run
from service.compare.study.sample import Sample

MAX_POINTS = 1000  # per scatter plot: more would only darken it, and slow the page
_BLUE, _ORANGE, _GREY, _INK = "#0072b2", "#d55e00", "#8794a1", "#17222d"
_RIVALS = (_ORANGE, "#009e73", "#cc79a7")  # Okabe and Ito's colours, for colour-blind readers
_PANELS_ACROSS = 4


def scatter(sample: Sample, runs: Sequence[Run]) -> go.Figure:
    """Estimates against readings for each model, with the least-squares line and the ideal one."""
    rows = math.ceil(len(runs) / _PANELS_ACROSS)
    titles = [run.model for run in runs]
    figure = make_subplots(rows, _PANELS_ACROSS, subplot_titles=titles, vertical_spacing=0.3 / rows)
    ends = np.array([0, 1.1 * np.quantile(sample.pan_mm, 0.999)])
    for number, run in enumerate(runs):
        panel = {"row": number // _PANELS_ACROSS + 1, "col": number % _PANELS_ACROSS + 1}
        tested = np.isfinite(run.estimates_mm)
        x, y = sample.pan_mm[tested], run.estimates_mm[tested]
        shown = np.array([x, y], np.float32)[:, :: math.ceil(len(x) / MAX_POINTS)]
        marker = {"size": 4, "opacity": 0.45, "color": _BLUE if run.model == DENFIS else _GREY}
        figure.add_scatter(x=shown[0], y=shown[1], mode="markers", marker=marker, **panel)
        figure.add_scatter(x=ends, y=ends, mode="lines", line=_line(_INK, 1, "dot"), **panel)
        if np.ptp(x):
            fit = linregress(x, y)
            fitted = fit.slope * ends + fit.intercept
            figure.add_scatter(x=ends, y=fitted, mode="lines", line=_line(_ORANGE), **panel)
            equation = f"y = {fit.slope:.2f}x {fit.intercept:+.2f}<br>R² = {fit.rvalue**2:.3f}"
            corner = {"x": 0, "y": ends[1], "xanchor": "left", "yanchor": "top", "align": "left"}
            figure.add_annotation(text=equation, showarrow=False, **corner, **panel)
    figure.update_traces(hovertemplate="read %{x:.2f}, estimated %{y:.2f}<extra></extra>")
    figure.update_annotations(font_size=13).update_xaxes(range=ends).update_yaxes(range=ends)
    figure.update_xaxes(title="Observed, mm/day", row=rows)
    figure.update_yaxes(title="Estimated, mm/day", col=1)
    return _styled(figure, height=250 * rows + 70, showlegend=False)


def series(sample: Sample, runs: Sequence[Run]) -> go.Figure:
    """The readings in time, with DENFIS and its three nearest rivals. `runs` are best first."""
    rivals = [run for run in runs if run.model != DENFIS]
    coloured = [(run, _BLUE) for run in runs if run.model == DENFIS]
    coloured += zip(rivals, _RIVALS, strict=False)
    estimates = {run.model: run.estimates_mm for run, _ in coloured}
    table = pd.DataFrame({"observed": sample.pan_mm, **estimates}, sample.table.index)
    table = table.asfreq("MS" if sample.monthly else "D").astype(np.float32)  # gaps break the lines
    dates = {"x": table.index} if sample.monthly else {"x0": table.index[0], "dx": 86_400_000}

    figure = go.Figure()
    for number, (run, colour) in enumerate(coloured):
        line, visible = _line(colour, 1.5, "solid"), True if number < 2 else "legendonly"
        figure.add_scatter(y=table[run.model], name=run.model, line=line, visible=visible, **dates)
    marker = {"color": _INK, "size": 3.5}
    figure.add_scatter(y=table["observed"], name="observed", mode="markers", marker=marker, **dates)
    figure.update_traces(hovertemplate="%{y:.2f}")
    latest = sample.table.index[-120 if sample.monthly else -365 :]
    figure.update_xaxes(type="date", range=[latest[0], latest[-1]])
    return _styled(figure, height=340, yaxis_title="mm/day", hovermode="x unified")


def sweep(diagnostics: Diagnostics) -> go.Figure:
    """Validation error against Dthr."""
    figure = go.Figure()
    for (name, trials), colour in zip(
        diagnostics.sweep.groupby("model"), (_BLUE, _ORANGE), strict=True
    ):
        line = _line(colour, 2, "solid" if name == DENFIS else "dash")
        figure.add_scatter(x=trials["dthr"], y=trials["rmse_mm"], name=name, line=line)
    figure.update_xaxes(type="log", title="Dthr", tickvals=diagnostics.sweep["dthr"].unique())
    return _styled(figure, height=340, yaxis_title="Validation RMSE, mm/day")


def subsets(diagnostics: Diagnostics) -> go.Figure:
    """The ten best subsets of inputs."""
    best = list(diagnostics.subsets.items())[:10]
    names, rmse_mm = [", ".join(inputs) for inputs, _ in best], [error for _, error in best]
    figure = go.Figure(go.Scatter(x=rmse_mm, y=names, mode="markers", marker_color=_BLUE))
    figure.update_traces(marker_size=9, hovertemplate="%{x:.3f}<extra></extra>")
    figure.update_yaxes(autorange="reversed", showgrid=True)
    return _styled(figure, height=340, xaxis_title="Training RMSE, mm/day")


def memberships(sample: Sample, diagnostics: Diagnostics) -> go.Figure:
    """ANFIS's membership functions of each input, before and after learning."""
    inputs = diagnostics.anfis_inputs
    figure = make_subplots(1, len(inputs), shared_yaxes=True)
    for name, line in (("before", _line(_GREY, 1.5, "dash")), ("after", _line(_BLUE))):
        centres, widths = diagnostics.anfis.membership_functions(learned=name == "after")
        for (row, number), centre in np.ndenumerate(centres):
            values = sample.table[inputs[row]]
            x = np.linspace(values.min(), values.max(), 60, dtype=np.float32)
            y = np.exp(-0.5 * ((x - centre) / widths[row, number]) ** 2)
            legend = {"name": name, "legendgroup": name, "showlegend": row == number == 0}
            figure.add_scatter(x=x, y=y, line=line, row=1, col=row + 1, **legend)
            figure.update_xaxes(title=inputs[row], row=1, col=row + 1)
    return _styled(figure, height=260, yaxis_title="Membership")


def _line(colour: str, width: float = 2, dash: str = "solid") -> dict[str, object]:
    return {"color": colour, "width": width, "dash": dash}


def _styled(figure: go.Figure, **layout: object) -> go.Figure:
    return figure.update_layout(
        template="simple_white",
        font={"family": "system-ui, sans-serif", "color": _INK},
        margin={"l": 60, "r": 10, "t": 35, "b": 50},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        **layout,
    )
