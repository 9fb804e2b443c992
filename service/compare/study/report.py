"""A study as one HTML file that opens offline."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from importlib.resources import files

import pandas as pd
import plotly.graph_objects as go

from service.compare.parallel import on_all_cores
from service.compare.study import figures, tables
from service.compare.study.design import Protocol
from service.compare.study.diagnostics import diagnose
from service.compare.study.protocols import Run
from service.compare.study.sample import Sample
from service.compare.study.study import Study
from service.files.document import offline_document

MAX_CHARTED_STATIONS = 25  # each adds up to a megabyte


def study_report(study: Study) -> str:
    """The tables of every station, and the charts of the first `MAX_CHARTED_STATIONS`."""
    results, design = study.results(), study.design
    jobs = [
        (sample, _best_first(study, results, sample.station), design.inputs)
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
        league = _table(tables.league_table(results))
        parts.append(f"<section><h2>Mean over the stations</h2>{league}</section>")
    for sample, station_charts in zip(study.samples, charts, strict=True):
        parts += [
            "<details open>" if sample is study.samples[0] else "<details>",
            f"<summary><h2>{escape(sample.station)}</h2> <span>{sample.extent}</span></summary>",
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


def _folds(results: pd.DataFrame, station: str) -> str:
    caption = "The error in each test period, and the settings that its training readings chose."
    return f"<h3>Test periods</h3><p>{caption}</p>{_table(tables.fold_table(results, station))}"


def _charts(sample: Sample, runs: list[Run], inputs: tuple[str, ...]) -> str:
    if not set(inputs) <= set(sample.table.columns):
        return "<p>No charts: the inputs need the station's latitude.</p>"
    inside = diagnose(sample, inputs)
    return "\n".join(
        [
            _chart(
                "Observed against estimated",
                f"Test readings, thinned to at most {figures.MAX_POINTS:,}. The solid line is "
                "fitted to them all; the dotted one is perfect agreement.",
                figures.scatter(sample, runs),
            ),
            _chart(
                "Series",
                "Double-click to see the whole record; click a model to show or hide it.",
                figures.series(sample, runs),
            ),
            _chart(
                "Dthr sweep",
                "A smaller Dthr grows more rules. This chart and those "
                "below use only the first 70 % of the readings; here, parts of it are held out.",
                figures.sweep(inside),
            ),
            _chart(
                "Input selection",
                f"Stepwise regression takes, in order: {', '.join(inside.stepwise) or 'nothing'}. "
                f"Principal components take: {', '.join(inside.principal)}. "
                "The chart ranks subsets by one epoch of ANFIS.",
                figures.subsets(inside),
            ),
            _chart(
                "ANFIS memberships",
                "Before and after hybrid learning.",
                figures.memberships(sample, inside),
            ),
        ]
    )


def _chart(title: str, caption: str, figure: go.Figure) -> str:
    # Plotly escapes "<" in its JSON, so that nothing in it can end the script element.
    data = f'<script type="application/json">{figure.to_json()}</script>'
    return f'<h3>{title}</h3><p>{caption}</p><div class="chart">{data}</div>'


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0)


def _list(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")
