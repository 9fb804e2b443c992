"""The files that `fill` and `export` both write, and the summary that both end with."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from panfill.console import progress, say

if TYPE_CHECKING:
    import pandas as pd


def _table_name(path: Path | None) -> Path | None:
    other_formats = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv", ".gz", ".zip", ".html")
    if path and path.suffix.lower() in other_formats:
        raise typer.BadParameter("panfill writes .csv and .parquet.")
    return path


Output = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT.csv",
        help="The filled record; Parquet if the name ends in .parquet.",
        callback=_table_name,
    ),
]
Sums = Annotated[
    Path | None,
    typer.Option(
        metavar="OUT.csv", help="Also write monthly and water-year sums.", callback=_table_name
    ),
]
WaterYearStart = Annotated[
    int, typer.Option(min=1, max=12, metavar="MONTH", help="The water year's first month.")
]
WATER_YEAR_START = 10


def write_outputs(
    estimates: pd.DataFrame, output: Path, sums: Path | None, water_year_start: int
) -> None:
    from service.files.describe import fill_summary
    from service.files.notes import counted
    from service.files.write import write_estimates, write_table

    with progress("Writing"):
        write_estimates(estimates, output)
        if sums:
            from service.network.periods import period_sums

            write_table(period_sums(estimates, water_year_start), sums)
    stations = counted(estimates.station.nunique(), "station")
    say(f"Wrote {counted(len(estimates), 'day')} of {stations} to {output}.")
    for line in fill_summary(estimates):
        say(line)
    if sums:
        say(f"Wrote monthly and water-year sums to {sums}.")
