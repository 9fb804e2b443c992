"""The files that `fill`, `export` and `watch` all write, and the summary that follows them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from panfill.console import progress, say
from panfill.options import option_group
from service.errors import PanfillError

if TYPE_CHECKING:
    import pandas as pd

    from service.files.database import Database
    from service.files.provenance import Provenance
    from service.network.filled import Filled
    from service.record.edits import Edit

WATER_YEAR_START = 10


def table_name(path: Path | None) -> Path | None:
    other_formats = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv", ".gz", ".zip", ".html")
    if path and path.suffix.lower() in (*other_formats, ".pdf"):
        raise typer.BadParameter("panfill writes .csv and .parquet.")
    return path


def table_option(text: str, *names: str) -> Any:
    return typer.Option(*names, metavar="OUT.csv", help=text, callback=table_name)


WaterYearStart = Annotated[
    int, typer.Option(min=1, max=12, metavar="MONTH", help="The water year's first month.")
]
PanCoefficient = Annotated[
    str | None,
    typer.Option(
        metavar="RATIO", help="Add lake evaporation to the sums: one value, or twelve with commas."
    ),
]


def parse_pan_coefficient(text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    from service.network.sums import monthly_coefficients

    try:
        values = tuple(map(float, text.split(",")))
    except ValueError:
        raise typer.BadParameter("give numbers.", param_hint="--pan-coefficient") from None
    monthly_coefficients(values)  # refuses bad ones before any work is done
    return values


@dataclass(frozen=True)
class Outputs:
    """Where the tables go, and how the sums are taken."""

    days: Path | None = None
    sums: Path | None = None
    spells: Path | None = None
    water_year_start: int = WATER_YEAR_START
    pan_coefficient: tuple[float, ...] | None = None
    database: Database | None = None
    span: tuple[date, date] | None = None  # its days are written, and what overlaps it

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.days, self.sums, self.spells) if path]

    @property
    def need_provenance(self) -> bool:
        return any(path.suffix.lower() == ".parquet" for path in self.paths)

    @property
    def options(self) -> dict[str, Any]:
        """For `option_texts`."""
        return {"water_year_start": self.water_year_start, "pan_coefficient": self.pan_coefficient}

    def require(self, *others: Path | None) -> None:
        """Refuse a run that would write nothing, counting the command's other outputs."""
        if not self.paths and not self.database and not any(others):
            raise typer.BadParameter("name the file to write, as in -o filled.csv", param_hint="-o")

    def write(
        self,
        stations: Sequence[Filled],
        provenance: Provenance | None = None,
        edits: Iterable[Edit] = (),
    ) -> None:
        """Write each table whole. Parquet files hold the provenance under the key `panfill`."""
        from service.files.results import days_table, spells_table
        from service.files.write import write_table

        about = provenance.to_json(stations, edits) if provenance and self.need_provenance else None
        if self.days:
            write_table(days_table(self.in_span(stations)), self.days, provenance=about)
        if self.sums:
            write_table(self._sums(stations), self.sums, provenance=about)
        if self.spells:
            write_table(spells_table(self.in_span(stations)), self.spells, provenance=about)

    def write_database(
        self, stations: Sequence[Filled], advance: Callable[[int], None] = lambda _: None
    ) -> Counter[str]:
        """The rows that were added, changed and deleted."""
        from service.files.results import days_table, spells_table
        from service.network.sums import COLUMNS, LAKE_COLUMNS

        parts = self.in_span(stations)
        if not self.database or not any(len(station.rows) for station in parts):
            return Counter()
        # Every column, or an earlier run's values would stay.
        sums = self._sums(stations).reindex(columns=COLUMNS + LAKE_COLUMNS)
        return self.database.write(days_table(parts), sums, spells_table(parts), advance)

    def in_span(self, stations: Sequence[Filled]) -> Sequence[Filled]:
        """The stations that have days in the span, with just those rows and their spells."""
        if not self.span:
            return stations
        first, last = self.span
        parts = (
            replace(
                each,
                rows=each.rows[(each.rows["date"] >= first) & (each.rows["date"] <= last)],
                spells=tuple(s for s in each.spells if s.first <= last and s.last >= first),
            )
            for each in stations
        )
        return [part for part in parts if len(part.rows)]

    def _sums(self, stations: Sequence[Filled]) -> pd.DataFrame:
        import numpy as np

        from service.network.sums import period_sums

        sums = period_sums(stations, self.water_year_start, self.pan_coefficient)
        if not self.span:
            return sums
        first, last = map(np.datetime64, self.span)
        written = sums["station"].isin([station.name for station in self.in_span(stations)])
        return sums[written & (sums["start"] <= last) & (sums["end"] >= first)]


def _open_database(url: str) -> Database:
    try:
        from service.files.database import Database
    except ModuleNotFoundError:
        raise PanfillError("--database needs an extra: pip install 'panfill[database]'") from None
    database = Database(url, os.environ.get("PANFILL_DATABASE_PASSWORD"))
    database.check()
    return database


def _outputs(
    output: Annotated[
        Path | None,
        table_option("The filled record; Parquet if the name ends in .parquet.", "--output", "-o"),
    ] = None,
    sums: Annotated[Path | None, table_option("Sums by month, water year and year.")] = None,
    spells: Annotated[Path | None, table_option("When each pan read high or low.")] = None,
    database: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Keep days, sums and spells in a database, such as sqlite:///pans.db. "
            "A password can be set as PANFILL_DATABASE_PASSWORD.",
        ),
    ] = None,
    water_year_start: WaterYearStart = WATER_YEAR_START,
    pan_coefficient: PanCoefficient = None,
) -> Outputs:
    coefficients = parse_pan_coefficient(pan_coefficient)
    opened = _open_database(database) if database else None
    return Outputs(output, sums, spells, water_year_start, coefficients, opened)


writes_outputs = option_group("outputs", _outputs)


def write_outputs(
    outputs: Outputs,
    stations: Sequence[Filled],
    provenance: Provenance | None = None,
    edits: Iterable[Edit] = (),
) -> None:
    """Write the tables, and tell the user what is in them."""
    from service.files.notes import counted
    from service.files.summary import fill_summary

    with progress("Writing"):
        outputs.write(stations, provenance, edits)
    parts = outputs.in_span(stations)
    n_days = sum(len(station.rows) for station in parts)
    extent = f"{counted(n_days, 'day')} of {counted(len(parts), 'station')}"
    say(f"Wrote {extent} to {outputs.days}." if outputs.days else f"Filled {extent}.")
    for line in fill_summary(parts, outputs.water_year_start):
        say(line)
    if outputs.sums:
        say(
            f"Wrote the sums to {outputs.sums}. Their intervals cover filling alone, "
            "and not the pan's own error."
        )
    if outputs.spells:
        say(f"Wrote the spells and steps to {outputs.spells}.")
    if outputs.database:
        with progress("Writing to the database", len(stations)) as advance:
            rows = outputs.write_database(stations, advance)
        done = ", ".join(f"{rows[what]:,} {what}" for what in ("added", "changed", "deleted"))
        say(f"Rows in {outputs.database}: {done}.")
