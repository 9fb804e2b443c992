"""A study as one HTML file that opens offline."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from importlib.resources import files

import numpy as np
import pandas as pd

from service.compare.parallel import on_all_cores
from service.compare.study import figures, tables
from service.compare.study.design import Protocol
from service.compare.study.diagnostics import diagnose
from service.compare.study.protocols import Run
from service.compare.study.sample import Sample
from service.compare.study.study import Study
from service.files.document import offline_document, script_json

MAX_CHARTED_STATIONS = 25  # each adds up to a megabyte


def study_report(study: Study) -> str:
    """The tables of every station, and the charts of the first `MAX_CHARTED_STATIONS`."""
    results, design = study.results(), study.design
    jobs = [
        (sample, _best_first(study, results, sample.station), design.inputs, study.reference)
        for sample in study.samples[:MAX_CHARTED_STATIONS]
    ]
    charts = list(on_all_cores(_charts, jobs))
    no_charts = f"<p>Only the first {MAX_CHARTED_STATIONS} stations have charts.</p>"
    charts += [no_charts] * (len(study.samples) - len(charts))

    parts = [
        "<h1>Model comparison</h1>",
        f"<p>{' '.join(tables.preamble(study))}</p>",
        _list(tables.remarks(study)),
    ]
    if len(study.samples) > 1:
        league = _winner(tables.league_winner(results)) + _table(tables.league_table(results))
        parts.append(f"<section><h2>Mean over the stations</h2>{league}</section>")
    for sample, station_charts in zip(study.samples, charts, strict=True):
        parts += [
            "<details open>" if sample is study.samples[0] else "<details>",
            f"<summary><h2>{escape(sample.station)}</h2> <span>{sample.extent}</span></summary>",
            _winner(tables.station_winner(results, sample.station)),
            f"<p>Tested on {', '.join(tables.tested_dates(results, sample.station))}.</p>",
            _table(tables.station_table(results, sample.station)),
            _folds(results, sample.station) if design.protocol != Protocol.PREQUENTIAL else "",
            station_charts,
            "</details>",
        ]
    parts += [_list(tables.KEY), f"<script>{_asset('report.js')}</script>"]
    head = f"<style>{_asset('report.css')}</style>"
    return offline_document("panfill model comparison", head=head, body="\n".join(parts))


def _best_first(study: Study, results: pd.DataFrame, station: str) -> list[Run]:
    return [study.runs[station][name] for name in tables.station_table(results, station)["Model"]]


def _winner(sentence: str) -> str:
    return f'<p class="winner">{escape(sentence)}</p>'


def _folds(results: pd.DataFrame, station: str) -> str:
    caption = "The RMSE in each test period, and the settings that its training readings chose."
    table = _table(tables.fold_table(results, station), "folds")
    return f"<h3>Test periods</h3><p>{caption}</p>{table}"


def _charts(sample: Sample, runs: list[Run], inputs: tuple[str, ...], denfis: str) -> str:
    if not set(inputs) <= set(sample.table.columns):
        return "<p>No charts: the inputs need the station's latitude.</p>"
    inside = diagnose(sample, inputs)
    tested = max((np.isfinite(run.estimates_mm).sum() for run in runs), default=0)
    points = "Every test reading is shown."
    if tested > figures.MAX_POINTS:
        points = f"Shown are the {figures.WORST_POINTS} largest errors among {tested:,} test "
        points += "readings, and an even sample of the rest."
    sections = [
        (
            "Observed against estimated",
            f"{points} The solid line is fitted to them all; the dotted one is perfect agreement.",
            {f"{run.model} scatter": figures.scatter(sample, run, denfis) for run in runs},
        ),
        (
            "Series",
            'The end of the record. <span class="hint">Double-click to see all of it; click a '
            "model to show or hide it.</span>",
            {"series": figures.series(sample, runs, denfis)},
        ),
        (
            "Dthr sweep",
            "A smaller Dthr grows more rules. This chart and those "
            "below use only the first 70 % of the readings; here, parts of it are held out.",
            {"Dthr sweep": figures.sweep(inside)},
        ),
        (
            "Input selection",
            f"Stepwise regression takes, in order: {', '.join(inside.stepwise) or 'nothing'}. "
            f"Principal components take: {', '.join(inside.principal)}. "
            "The chart ranks subsets by one epoch of ANFIS.",
            {"input selection": figures.subsets(inside)},
        ),
        (
            "ANFIS memberships",
            "Dashed before hybrid learning, and solid after it.",
            {
                f"{name} memberships": figures.memberships(sample, inside, name)
                for name in inside.anfis_inputs
            },
        ),
    ]
    return "\n".join(
        f'<h3>{title}</h3><p>{caption}</p><div class="charts">'
        + "".join(_chart(f"{sample.station} {name}", chart) for name, chart in charts.items())
        + "</div>"
        for title, caption, charts in sections
    )


def _chart(name: str, figure: figures.Figure) -> str:
    return (
        f'<figure aria-label="{escape(name)}"><div class="chart"></div>'
        f'<script type="application/json">{script_json(figure)}</script>'
        '<figcaption>Save as <button value="png">PNG</button> <button value="svg">SVG</button>'
        "</figcaption></figure>"
    )


def _table(table: pd.DataFrame, kind: str = "scores") -> str:
    return f'<div class="{kind}" tabindex="0">{table.to_html(index=False, border=0)}</div>'


def _list(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")
