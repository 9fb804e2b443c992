"""`panfill compare`: the papers' comparison of models, on a user's record."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from panfill.console import announce_compiling, note, progress, say, show_table
from panfill.options import RefitEvery, RefitWindow, Report
from panfill.reading import Files, read, reads_files
from service.compare.defaults import PAPER_INPUTS, REFIT_EVERY, REFIT_WINDOW
from service.compare.study.design import USUAL_MODELS, Protocol, StudyDesign
from service.files.atomic import atomic_write, check_outputs
from service.files.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd


@reads_files
def compare(
    files: Files,
    reading: ReadOptions,
    models: Annotated[
        str, typer.Option(metavar="NAMES", help="Models to set against DENFIS, or `all`.")
    ] = ", ".join(USUAL_MODELS),
    protocol: Annotated[
        Protocol, typer.Option(help="Three contiguous folds, one split, or as readings arrive.")
    ] = Protocol.FOLDS,
    inputs: Annotated[
        str, typer.Option(metavar="NAMES", help="The weather that the learners are given.")
    ] = ", ".join(PAPER_INPUTS),
    monthly: Annotated[
        bool, typer.Option("--monthly", help="Average a daily record to months first.")
    ] = False,
    json: Annotated[
        Path | None, typer.Option(metavar="OUT.json", help="Write each model's scores.")
    ] = None,
    report: Report = None,
    refit_every: RefitEvery = REFIT_EVERY,
    refit_window: RefitWindow = REFIT_WINDOW,
) -> None:
    """Compare DENFIS with other models on daily or monthly records."""
    check_outputs([json, report], reading.inputs(files))
    announce_compiling()
    from panfill.filling import edited_records
    from service.compare.features import parse_inputs
    from service.compare.registry import parse_names
    from service.compare.study import tables
    from service.compare.study.sample import samples_of
    from service.compare.study.study import run_study

    design = StudyDesign(
        parse_names(models), protocol, parse_inputs(inputs), refit_every, refit_window
    )
    given = read(files, reading)
    records = edited_records(given)
    mostly_months = "monthly" in given.table and given.table["monthly"].mean() > 0.5
    with progress("Preparing the weather"):
        samples = list(samples_of(records, monthly=monthly or mostly_months))
    with progress("Comparing", len(samples) * len(design.models)) as advance:
        study = run_study(samples, design, advance)

    results = study.results()
    for text in tables.remarks(study):
        note(f"Note: {text}")
    say("\n".join(tables.preamble(study)))
    for each in study.samples:
        tested = ", ".join(tables.tested_dates(results, each.station))
        title = f"{each.station}: {each.extent}\nTested on {tested}."
        winner = tables.station_winner(results, each.station)
        _show(title, tables.station_table(results, each.station), winner)
    if len(study.samples) > 1:
        _show("Mean over the stations", tables.league_table(results), tables.league_winner(results))
    say("\n".join(["", *tables.KEY]))

    if json:
        with atomic_write(json) as file:
            ran = results[results["n"] > 0]
            file.write(ran.to_json(orient="records", indent=2, force_ascii=False).encode())
    if report:
        from service.compare.study.report import study_report

        with progress("Drawing the report"), atomic_write(report) as file:
            file.write(study_report(study).encode())


def _show(title: str, table: pd.DataFrame, winner: str) -> None:
    say(f"\n{title}")
    show_table(list(table.columns), table.itertuples(index=False))
    say(winner)
