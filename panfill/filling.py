"""The steps from a readings table to filled stations, which commands and Python calls share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date

import pandas as pd

from panfill.console import announce_compiling, note, progress
from service.errors import PanfillError
from service.files.edits import read_edits
from service.files.notes import RecordError, some
from service.files.options import ReadOptions
from service.files.provenance import Provenance, checksums, option_texts
from service.files.read import Readings
from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.filled import Filled
from service.network.validation import MIN_READINGS, TRIALS, validate
from service.record.days import Site
from service.record.edits import Edit
from service.record.estimate import Flag
from service.record.reading import day_of
from service.record.record import Record
from service.record.tables import add_edits, records_of

_LEAST_AMBIGUOUS = 4  # fewer such readings are no habit to ask about, and are only flagged


class NothingToValidateError(PanfillError):
    """No station has enough readings to hide some."""


def edited_records(read: Readings) -> dict[str, Record]:
    """The records of some files, with the edits that their options name."""
    records = records_of(read.table)
    if read.options.edits:
        add_edits(records, read_edits(read.options.edits, records, read.options))
    for text in record_notes(records, read.options):
        read.notes.append(text)
        note(f"Note: {text}")
    return records


def record_notes(records: Mapping[str, Record], options: ReadOptions) -> list[str]:
    """What the user gave that has no effect on these records."""
    return list(filter(None, (_idle_edits(records, options), _absent_donors(records))))


def _absent_donors(records: Mapping[str, Record]) -> str | None:
    """A note on donors that have no record, as one with a mistyped name would not."""
    absent = sorted({name for record in records.values() for name in record.donors} - set(records))
    return f"some donors have no record, and lend nothing: {some(absent, 3)}" if absent else None


def _idle_edits(records: Mapping[str, Record], options: ReadOptions) -> str | None:
    """A note on edits that cover no day of their record, as one with a mistyped year would."""
    idle = [
        f"{name} {edit.first}"
        for name, record in records.items()
        for edit in record.edits
        if edit.field not in Site._fields
        and not any(
            day_of(edit.first) <= last and first <= day_of(edit.last)
            for first, last in record.stretches
        )
    ]
    if not idle or options.start or options.end:
        return None
    return f"some edits lie outside their station's record, and change nothing: {some(idle, 3)}"


def fill_stations(
    records: Mapping[str, Record], settings: Settings, live: bool, through: date | None
) -> list[Filled]:
    """`fill_network`, with progress on a terminal."""
    announce_compiling()
    stations = []
    with progress("Filling", len(records)) as advance:
        for station in fill_network(records, settings, live=live, through=through):
            stations.append(station)
            advance(1)
    return stations


def refuse_ambiguous(stations: Iterable[Filled]) -> None:
    """Stop where a record cannot tell totals from single days, and the user can be asked."""
    if doubtful := [station for station in stations if _n_ambiguous(station) >= _LEAST_AMBIGUOUS]:
        rows = doubtful[0].rows
        first, last = rows["date"][rows["flags"] & Flag.AMBIGUOUS > 0][[0, -1]]
        raise RecordError(
            f"{some([station.name for station in doubtful], 5)}: the record cannot tell whether "
            "a reading after unread days is one day's, or the total since the last reading "
            f"({first} to {last} at {doubtful[0].name}). Say which with --pan-days 1 or "
            "--pan-days since-last, or add a pan_days column."
        )


def _n_ambiguous(station: Filled) -> int:
    flags = station.rows["flags"][station.rows["pan_days"] > 0]
    return int((flags & Flag.AMBIGUOUS > 0).sum()) if station.ambiguous else 0


def validate_stations(
    table: pd.DataFrame,
    edits: Sequence[Edit],
    settings: Settings,
    live: bool,
    seed: int = 0,
    repeats: int = 1,
) -> pd.DataFrame:
    """`validate`, with progress on a terminal. It is an error to have nothing to validate."""
    announce_compiling()
    n_fills = table["station"].nunique() * (1 + len(TRIALS) * repeats)
    with progress("Validating", n_fills) as advance:
        found = validate(
            table, edits, settings, live=live, seed=seed, repeats=repeats, advance=advance
        )
    if found.empty:
        raise NothingToValidateError(
            f"validation needs {MIN_READINGS} daily pan readings at some station."
        )
    return found


def provenance_of(read: Readings, settings: Settings, **options: object) -> Provenance:
    texts = option_texts(settings, read.options, **options)
    return Provenance(checksums(read.files), texts, read.names, tuple(read.notes))
