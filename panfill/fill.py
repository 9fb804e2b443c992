"""`panfill fill`: fill records on disk."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from panfill.console import announce_compiling, progress, say, show_table
from panfill.options import Compare, Dthr, MaxRules, RefitEvery, RefitWindow
from panfill.outputs import WATER_YEAR_START, Output, Sums, WaterYearStart, write_outputs
from panfill.reading import Files, read, reads_files
from service.compare.defaults import REFIT_EVERY, REFIT_WINDOW
from service.files.atomic import check_outputs
from service.files.options import ReadOptions
from service.model.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from service.compare.lineup import Lineup

Report = Annotated[
    Path | None,
    typer.Option(metavar="OUT.html", help="Also write a report that opens offline."),
]


@reads_files
def fill(
    files: Files,
    reading: ReadOptions,
    output: Output,
    report: Report = None,
    sums: Sums = None,
    water_year_start: WaterYearStart = WATER_YEAR_START,
    max_rules: MaxRules = Settings.max_rules,
    dthr: Dthr = Settings.dthr,
    compare: Compare = None,
    refit_every: RefitEvery = REFIT_EVERY,
    refit_window: RefitWindow = REFIT_WINDOW,
) -> None:
    """Fill the gaps in records on disk, and say where every day's value came from.

    Bureau of Meteorology and GHCN-Daily files need no options. For others, see `panfill inspect`.
    """
    check_outputs([output, report, sums], reading.inputs(files))
    settings = Settings(max_rules, dthr)
    lineup = None
    if compare:
        from service.compare.lineup import Lineup

        lineup = Lineup.parse(compare, refit_every, refit_window)
    readings = read(files, reading).table

    from service.engine.network import fill_network
    from service.record.tables import join_estimates

    announce_compiling()
    stations = {}
    with progress("Filling", readings.station.nunique()) as advance:
        for name, station, days in fill_network(readings, settings):
            stations[name] = station, days
            advance(1)
    estimates = join_estimates({name: days for name, (_, days) in stations.items()})
    write_outputs(estimates, output, sums, water_year_start)

    comparisons = _compare(readings, lineup, settings) if lineup else None
    if report:
        from service.web.report import write_report

        with progress("Drawing the report"):
            write_report(report, stations, comparisons, settings)
        say(f"Wrote the report to {report}.")


def _compare(readings: pd.DataFrame, lineup: Lineup, settings: Settings) -> pd.DataFrame:
    from service.compare.live import compare_records
    from service.compare.scores import error_table, scores_table
    from service.record.tables import records_of

    records = records_of(readings)
    with progress("Comparing", len(records)) as advance:
        scored = compare_records(records, lineup, settings, advance)
    errors = error_table(scored).round(3)
    say("Errors are over the days on which every model was trained and gave an estimate.")
    show_table(list(errors.columns), errors.astype(object).fillna("").itertuples(index=False))
    return scores_table(scored)
