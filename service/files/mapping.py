"""Which column is what: the user's mapping, checked, and laid over what a table says itself."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from service.files.containers import InputFile
from service.files.formats import FORMATS
from service.files.notes import Notes, RecordError
from service.files.options import Layout, ReadOptions
from service.files.sheet import Sheet, key
from service.files.units import UNITS, UNSTATED, VALUE_FIELDS, Unit, find_unit, unit_choices
from service.record.reading import EXTRA_PREFIX, MAX_NAME_LENGTH, SITE_FIELDS, SITE_RANGES

DATE_PARTS = ("year", "month", "day", "day_of_year")
KEY_FIELDS = ("station", "date", *DATE_PARTS, "monthly", "donors")


@dataclass(frozen=True)
class Mapping:
    """The user's layouts: one for all files, some for files by name, and the flags over both."""

    common: Layout = field(default_factory=Layout)
    by_name: dict[str, Layout] = field(default_factory=dict)
    flags: Layout = field(default_factory=Layout)

    def layout_for(self, path: Path) -> Layout:
        layout = self.common
        for pattern, special in self.by_name.items():
            anchored = f"*/{pattern}"  # a pattern may also name the folders above the file
            if fnmatch(f"/{path.as_posix()}" if "/" in pattern else f"/{path.name}", anchored):
                layout = layout.under(special)
        return layout.under(self.flags)


def load_mapping(options: ReadOptions) -> Mapping:
    flags, path = _checked(options.layout, "the options"), options.mapping
    if path is None:
        return Mapping(flags=flags)
    try:
        common = tomllib.loads(InputFile(path, Layout(), (), Notes()).text().decode())
    except (OSError, ValueError, RecursionError) as error:
        raise RecordError(f"cannot read the mapping {path}: {error}") from None
    sections = common.pop("files") if isinstance(common.get("files"), dict) else {}
    by_name = {name: parse_layout(keys, f"{path}, files.{name}") for name, keys in sections.items()}
    return Mapping(parse_layout(common, str(path)), by_name, flags)


def parse_layout(keys: Any, origin: str) -> Layout:
    """A layout from the keys of a mapping file, checked."""
    import pydantic  # slow to import, and most runs have no mapping file

    try:
        layout = pydantic.TypeAdapter(Layout).validate_python(keys)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:2]))
        raise RecordError(f"{origin}: {place}: {first['msg']}.") from None
    _refuse_unknown(keys, tuple(vars(layout)), origin, "key")
    return _checked(layout, origin)


def _checked(layout: Layout, origin: str) -> Layout:
    named = [name for name in (*layout.units, *layout.next_morning) if not is_extra(name)]
    mapped = [name for name in layout.columns if not is_extra(name)]
    _refuse_unknown(mapped, KEY_FIELDS + VALUE_FIELDS, origin, "field")
    _refuse_unknown(named, VALUE_FIELDS, origin, "field")
    _refuse_unknown(layout.site, SITE_FIELDS, origin, "station fact")
    for name, unit in layout.units.items():
        if find_unit(name, unit) is None:
            raise RecordError(
                f"{origin}: {unit!r} is not a unit of {name}. Choose from {unit_choices(name)}."
            )
    for name, value in layout.site.items():
        low, high = SITE_RANGES[name]
        if not low <= value <= high:
            raise RecordError(f"{origin}: {name} must be from {low:g} to {high:g}, not {value:g}.")
    return layout


def _refuse_unknown(names: Iterable[str], known: tuple[str, ...], origin: str, kind: str) -> None:
    for name in names:
        if name not in known:
            choices = ", ".join(get_close_matches(name, known, 1, 0.7) or known)
            raise RecordError(f"{origin}: there is no {kind} called {name!r}. Try {choices}.")


def is_extra(name: str) -> bool:
    fits = len(EXTRA_PREFIX) < len(name) <= MAX_NAME_LENGTH and name.isprintable()
    return fits and name.startswith(EXTRA_PREFIX)


def known_names(layout: Layout) -> set[str]:
    """The keys of the column names that mark a header row."""
    signatures = (name for each in FORMATS for name in each.signature)
    mapped = (column for name in layout.columns for column in layout.sources(name))
    return set(map(key, (*KEY_FIELDS, *VALUE_FIELDS, *signatures, *mapped)))


def resolve(sheet: Sheet, built_in: Layout, user: Layout, notes: Notes) -> Layout:
    """One sheet's layout, whose `columns` are lists of headers that the sheet has.

    The user's word comes first, then the format's, then columns that bear panfill's own names.
    """
    given, standard = _found(sheet, user), _found(sheet, built_in)
    taken = {header for headers in (given | standard).values() for header in headers}
    own = _found(sheet, Layout(columns={name: name for name in KEY_FIELDS + VALUE_FIELDS}))
    for header in sheet.cells.column_names:
        name = re.sub(r"\W+", "_", header.lower()).strip("_")
        # R calls nameless columns X.1, X.2 and so on.
        if is_extra(name) and not header.startswith("X.") and sheet.find(header):
            own[name] = [header]
    columns = {name: headers for name, headers in own.items() if headers[0] not in taken}
    columns |= standard | given
    if "date" in columns and "year" not in given:
        columns = {name: each for name, each in columns.items() if name not in DATE_PARTS}
    else:
        columns.pop("date", None)
    # A unit goes with its column, so that one mapping can serve files of several kinds.
    units = {name: unit for name, unit in built_in.units.items() if name not in given}
    units |= {n: unit for n, unit in user.units.items() if n in given or n not in user.columns}
    if unstated := [name for name in columns if units.get(name) == UNSTATED]:
        options = " ".join(f"--unit {name}=UNIT" for name in unstated)
        raise RecordError(f"{sheet.origin} does not say which units it is in. Add {options}.")
    assumed = []
    for name, (header, *_) in columns.items():
        if name in UNITS and name not in units:
            unit = stated_unit(sheet, header, name)
            units[name] = (unit or UNITS[name][0]).name
            if name in given or units[name] != UNITS[name][0].name:
                assumed.append(f"{header} in {units[name]}")
    if assumed:
        notes.add(sheet.origin, f"no unit was given, so took {', '.join(assumed)}")
    return replace(built_in.under(user), columns=dict(columns), units=units)


def stated_unit(sheet: Sheet, header: str, name: str) -> Unit | None:
    """The unit in a column's name, as in `Evap (in)` and `wind_kmh`, or in the row below it."""
    below = [str(cell) for cell in sheet.cells[header].slice(0, 1).drop_null().to_pylist()]
    texts = [text.strip("()[] ") for text in below if not re.match(r"[\d.]*$|[mM]$", text)]
    if key(header) != key(name):
        texts += re.findall(r"[(\[]([^)\]]+)", header) + re.findall(r"[_ ,°]([^_ ,°]+)$", header)
    return next(filter(None, (find_unit(name, text) for text in texts)), None)


def _found(sheet: Sheet, layout: Layout) -> dict[str, list[str]]:
    found = {}
    for name in layout.columns:
        headers = [header for column in layout.sources(name) if (header := sheet.find(column))]
        if headers and len(headers) == len(layout.sources(name)):
            found[name] = headers
    return found
