"""`panfill validate`: how good the fills are on the user's own record."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from panfill.console import note, say, show_table
from panfill.options import Dthr, Live, MaxRules
from panfill.outputs import table_option
from panfill.reading import Files, read, reads_files
from service.files.atomic import atomic_write, check_outputs
from service.files.options import ReadOptions
from service.model.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

_HEADER = ("hidden", "method", "gaps", "days", "RMSE, mm", "bias, mm", "totals, %", "coverage, %")
_MAX_SHOWN_STATIONS = 5


@reads_files
def validate(
    files: Files,
    reading: ReadOptions,
    output: Annotated[Path | None, table_option("Also write the table.", "--output", "-o")] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="OUT.json", help="Also write it with its provenance.")
    ] = None,
    live: Live = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides where the gaps fall.")] = 0,
    repeats: Annotated[
        int, typer.Option(min=1, max=100, help="Hide other days this many times over.")
    ] = 1,
    max_rules: MaxRules = Settings.max_rules,
    dthr: Dthr = Settings.dthr,
) -> None:
    """Hide readings of your own record, fill them, and report the errors beside simpler methods."""
    check_outputs([output, json], reading.inputs(files))
    settings, given = Settings(max_rules, dthr), read(files, reading)

    import orjson

    from panfill import filling
    from service.files.notes import some
    from service.files.write import write_table
    from service.network.validation import MIN_READINGS, network_means
    from service.record.tables import all_edits

    records = filling.edited_records(given)
    edits = all_edits(records)
    table = filling.validate_stations(given.table, edits, settings, live, seed, repeats)
    if left_out := [name for name in records if name not in set(table["station"])]:
        note(f"Note: {some(left_out, 5)}: under {MIN_READINGS} daily readings, so not validated")
    stations = dict(list(table.groupby("station")))
    if len(stations) > _MAX_SHOWN_STATIONS:
        stations = {f"Mean of {len(stations)} stations (-o has each)": network_means(table)}
    for title, rows in stations.items():
        say(f"\n{title!s}")
        show_table(_HEADER, _cells(rows))
    say("\nTotals: the error of a gap's total. Coverage: readings inside the 90 % interval.")

    if not (output or json):
        return
    provenance = filling.provenance_of(given, settings, live=live, seed=str(seed), repeats=repeats)
    about = provenance.to_json(filling.fill_stations(records, settings, live, None), edits)
    if output:
        write_table(table, output, provenance=about)
    if json:
        document = {"results": table.round(4).to_dict("records"), "provenance": orjson.loads(about)}
        with atomic_write(json) as file:
            file.write(orjson.dumps(document, option=orjson.OPT_INDENT_2))


def _cells(table: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    for row in table.to_dict("records"):
        figures = (
            f"{row['rmse_mm']:.2f}",
            f"{row['bias_mm']:+z.2f}",
            f"{row['total_error_pct']:.1f}",
            f"{100 * row['coverage']:.0f}",
        )
        counts = f"{row['gaps']:,}", f"{row['days']:,}"
        yield row["hidden"], row["method"], *counts, *(x.replace("nan", "") for x in figures)
