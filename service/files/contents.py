"""What one file holds, and what must hold of several files together."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from service.files.alignment import check_alignment
from service.files.columns import KEY_FIELDS, resolve, stated_facts
from service.files.extract import extract, has_dates
from service.files.formats import PLAIN_TABLE, Format, recognise
from service.files.names import identity, stem
from service.files.notes import Notes, RecordError, UnknownLayoutError, first, quoted, some
from service.files.options import Layout
from service.files.part import Part
from service.files.periods import with_period, without_period
from service.files.registers import unfold
from service.files.sheet import Sheet, key
from service.files.sites import Facts, read_donors
from service.files.template import looks_like, template

_QUALITY = re.compile(r"(?i)source|flag|qual|qc")


class Understood(NamedTuple):
    """How one sheet was read."""

    origin: str
    format: str
    layout: Layout
    stations: set[str]  # their identities
    parts: list[Part]
    rows: Part  # those of days or months that had all their cells, as dated and without values
    mapped: set[str]  # the fields whose columns' names or format do not vouch for their units
    sought: dict[tuple[str, str], bool]  # whether the sheet has each field's column as mapped
    remark: str  # for a message that a column was not found
    empty_last_column: str  # its name, if the header could have one too many
    given_facts: Facts  # by the user
    assumed_facts: Facts  # by the format
    unnamed_pan: UnknownLayoutError | None  # if a column that went unused looks like the pan


@dataclass(frozen=True)
class Contents:
    """One file's values, without its cells. Combining files leaves them as they are."""

    sheets: list[Understood]
    notes: Notes

    @property
    def stations(self) -> set[str]:
        """The identities of its stations."""
        return {station for sheet in self.sheets for station in sheet.stations}


def understand(
    sheets: Sequence[Sheet], user: Layout, formats: Sequence[Format], path: Path, notes: Notes
) -> list[Understood]:
    """Take in a file. A workbook may also hold sheets of other things."""
    understood, unknown = [], []
    for sheet in sheets:
        try:
            understood.append(_understood(sheet, user, recognise(sheet, formats), path, notes))
        except UnknownLayoutError as error:
            unknown.append(error)
            notes.add(sheet.origin, f"ignored: {error.problem.removeprefix(f'{sheet.origin}: ')}")
    if not understood:
        raise unknown[0]
    return understood


def _understood(sheet: Sheet, user: Layout, known: Format, path: Path, notes: Notes) -> Understood:
    plain, name = known is PLAIN_TABLE, stem(path)
    empty_last_column = check_alignment(sheet)
    sheet, built_in = unfold(sheet, user, notes) if plain else known.read(sheet, notes)
    layout = resolve(sheet, built_in, user, notes)
    if dated := with_period(sheet, layout, notes):
        sheet, name = dated[0], without_period(path)
        columns = {field: each for field, each in layout.columns.items() if field != "date"}
        layout = replace(layout, columns=columns | dated[1].columns)
    stated = stated_facts(sheet, layout, notes)
    layout = stated.under(layout)
    if not has_dates(layout):
        raise _unknown(sheet, "date")
    if layout.columns.keys() <= set(KEY_FIELDS):
        raise _unknown(sheet, "pan_mm")
    used = {"", *(header for field in layout.columns for header in layout.headers(field))}
    used |= {sheet.find(column) or "" for _, column in layout.quality_columns()}
    if ignored := [header for header in sheet.cells.column_names if header not in used]:
        marks = plain and any(map(_QUALITY.search, ignored))
        hint = "; --keep or --drop leaves values out by a column of marks" * marks
        notes.add(sheet.origin, f"ignored the columns {some(ignored, 40)}{hint}")
    lacks_pan = plain and "pan_mm" not in layout.columns
    # A name in the wrong encoding could be anything.
    may_have_pan = any(looks_like("pan_mm", header) or sheet.remark for header in ignored)
    parts, rows = extract(sheet, layout, name, notes)
    stations = {identity(station) for part in parts for station in part.names if station}
    found = layout.columns.keys() & (layout if plain else user).columns.keys()
    name_fact = {"name": layout.proper_name} if layout.proper_name else {}
    donors = read_donors(sheet, layout, stations)
    sought = [(field, column) for field in user.columns for column in user.headers(field)]
    sought += user.quality_columns()
    return Understood(
        sheet.origin,
        known.name,
        layout,
        stations,
        parts,
        rows,
        mapped={field for field in found if key(layout.headers(field)[0]) != key(field)},
        sought={(field, column): bool(sheet.find(column)) for field, column in sought},
        remark=sheet.remark,
        empty_last_column=empty_last_column if plain else "",
        given_facts={station: {**user.site, **donors.get(station, {})} for station in stations},
        assumed_facts=dict.fromkeys(stations, built_in.site | stated.site | name_fact),
        unnamed_pan=_unknown(sheet, "pan_mm") if lacks_pan and may_have_pan else None,
    )


def check_together(sheets: Sequence[Understood]) -> None:
    """Refuse a mapping that names a column in vain, and a pan that would go unread."""
    found = {sought for sheet in sheets for sought, has in sheet.sought.items() if has}
    with_pan = {
        name for each in sheets if "pan_mm" in each.layout.columns for name in each.stations
    }
    for sheet in sheets:
        for field, column in sheet.sought:
            if (field, column) not in found:
                raise RecordError(
                    f"{first([sheet.origin for sheet in sheets])}: no column is called "
                    f"{column!r}, which was given for {field}. Check its spelling.{sheet.remark}"
                )
    for sheet in sheets:
        if sheet.unnamed_pan and not sheet.stations & with_pan:
            raise sheet.unnamed_pan


def _unknown(sheet: Sheet, field: str) -> UnknownLayoutError:
    headers = some(quoted(filter(None, sheet.cells.column_names)), 20)
    problem = f"{sheet.origin}: no {field.removesuffix('_mm')} column found among {headers}."
    problem += sheet.remark
    return UnknownLayoutError(problem, field, template(sheet))
