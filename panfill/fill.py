"""`panfill fill`: fill records on disk."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from panfill.console import progress, say, show_table
from panfill.options import Compare, Dthr, Live, MaxRules, RefitEvery, RefitWindow, Report, Through
from panfill.outputs import Outputs, write_outputs, writes_outputs
from panfill.reading import Files, read, reads_files
from service.compare.defaults import REFIT_EVERY, REFIT_WINDOW
from service.files.atomic import check_outputs
from service.files.options import ReadOptions
from service.model.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from service.compare.lineup import Lineup
    from service.record.edits import Edit
    from service.record.record import Record

_MAX_VALIDATED_DAYS = 50_000  # a report validates as many in a few seconds


@reads_files
@writes_outputs
def fill(
    files: Files,
    reading: ReadOptions,
    outputs: Outputs,
    report: Report = None,
    live: Live = False,
    through: Through = None,
    max_rules: MaxRules = Settings.max_rules,
    dthr: Dthr = Settings.dthr,
    compare: Compare = None,
    refit_every: RefitEvery = REFIT_EVERY,
    refit_window: RefitWindow = REFIT_WINDOW,
) -> None:
    """Fill the gaps in records on disk, and say where every day's value came from.

    Bureau of Meteorology and GHCN-Daily files need no options. For others, see `panfill inspect`.
    """
    outputs.require(report)
    check_outputs([*outputs.paths, report], reading.inputs(files))
    settings = Settings(max_rules, dthr)
    lineup = None
    if compare:
        from service.compare.lineup import Lineup

        lineup = Lineup.parse(compare, refit_every, refit_window)
    given = read(files, reading)

    from panfill import filling
    from service.record.tables import all_edits

    records = filling.edited_records(given)
    stations = filling.fill_stations(records, settings, live, through)
    filling.refuse_ambiguous(stations)
    provenance, edits = None, all_edits(records)
    if report or outputs.need_provenance:
        options = {"live": live, "through": through, **outputs.options}
        provenance = filling.provenance_of(given, settings, **options)
    write_outputs(outputs, stations, provenance, edits)

    comparisons = _compare(records, lineup, settings) if lineup else None
    if report and provenance:
        from service.web.board import Board
        from service.web.report import write_report

        validation = _quick_validation(given.table, edits, settings, live)
        with progress("Drawing the report"):
            board = Board(
                water_year_start=outputs.water_year_start,
                pan_coefficient=outputs.pan_coefficient,
                replay=True,
            )
            for station in stations:
                board.put(station, records[station.name].edits)
            if comparisons is not None:
                board.set_comparisons(comparisons)
            board.describe(provenance=provenance, validation=validation)
            write_report(report, board)
        say(f"Wrote the report to {report}.")


def _compare(records: Mapping[str, Record], lineup: Lineup, settings: Settings) -> pd.DataFrame:
    from service.compare.live import compare_records
    from service.compare.scores import error_table, scores_table

    with progress("Comparing", len(records)) as advance:
        scored = compare_records(records, lineup, settings, advance)
    errors = error_table(scored).round(3)
    say("Errors are over the days on which every model was trained and gave an estimate.")
    show_table(list(errors.columns), errors.astype(object).fillna("").itertuples(index=False))
    return scores_table(scored)


def _quick_validation(
    table: pd.DataFrame, edits: Sequence[Edit], settings: Settings, live: bool
) -> pd.DataFrame | None:
    from panfill.filling import NothingToValidateError, validate_stations

    with suppress(NothingToValidateError):
        if len(table) <= _MAX_VALIDATED_DAYS:
            return validate_stations(table, edits, settings, live)
    return None
