"""Which column is what: the user's mapping, checked, and laid over what a table says itself."""

from __future__ import annotations

import codecs
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from service.files.containers import InputFile
from service.files.formats import OWN_KEYS, Format, formats_of, shipped_formats
from service.files.notes import Notes, RecordError
from service.files.options import Layout, ReadOptions
from service.files.sheet import Sheet, distinct, key
from service.files.units import (
    UNITS,
    UNSTATED,
    VALUE_FIELDS,
    Unit,
    find_unit,
    unit_choices,
    unit_within,
)
from service.record.reading import EXTRA_PREFIX, MAX_NAME_LENGTH, SITE_FIELDS, SITE_RANGES

DATE_PARTS = ("year", "month", "day", "day_of_year")
KEY_FIELDS = ("station", "date", *DATE_PARTS, "time", "minute", "monthly", "donors")

_NAMES = ("station_name", "proper_name")
# Other names that a column may have for one of panfill's fields.
_ALSO_CALLED = {"date": ("timestamp", "datetime"), "time": ("hour",), "tmean_c": ("temp_c",)}
_LIKE_A_UNIT = re.compile(r"(?i)beaufort|(?<![a-z])(bft|(mm|cm|m|km|ft|in|mi|k?w|[mk]?j|cal) ?/)")
_TIMES_TEN = re.compile(r"(?i)(?<![a-z])[x×] ?10(?!\d*m)|\* ?10")  # noqa: RUF001
_HEIGHT = re.compile(r"(?i)(?<![\d.])(\d{1,2}(?:\.\d+)?)[ _]?m(?![a-z/]|[ _]s(?![a-z]))")


@dataclass(frozen=True)
class Mapping:
    """Layouts: one for all files, some for files by name, the flags over both, and formats."""

    common: Layout = field(default_factory=Layout)
    by_name: dict[str, Layout] = field(default_factory=dict)
    flags: Layout = field(default_factory=Layout)
    formats: list[Format] = field(default_factory=shipped_formats)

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
        common = tomllib.loads(InputFile(path, Layout(), (), Notes()).text()[0].decode())
    except (OSError, ValueError, RecursionError) as error:
        raise RecordError(f"cannot read the mapping {path}: {error}") from None
    sections = common.pop("files") if isinstance(common.get("files"), dict) else {}
    by_name = {name: parse_layout(keys, f"{path}, files.{name}") for name, keys in sections.items()}
    formats = _own_formats(common.pop("formats", {}), str(path))
    return Mapping(parse_layout(common, str(path)), by_name, flags, formats + shipped_formats())


def _own_formats(tables: Any, origin: str) -> list[Format]:
    own_types = dict.fromkeys(OWN_KEYS, str) | {"signature": list[str]}
    earlier: list[str] = []
    for name, keys in _validated(dict[str, dict[str, Any]], tables, f"{origin}, formats").items():
        place = f"{origin}, formats.{name}"
        for each in keys.keys() & OWN_KEYS:
            _validated(own_types[each], keys[each], f"{place}.{each}")
        _refuse_unknown(
            [keys["extends"]] if "extends" in keys else [], (*earlier,), place, "earlier format"
        )
        _refuse_bad_pattern(keys.get("title", ""), 0, place)
        if not keys.get("signature") and "extends" not in keys:
            raise RecordError(f"{place} needs a signature: the columns that it is known by.")
        earlier.append(name)
    return formats_of(tables, lambda keys: parse_layout(keys, f"{origin}, formats"))


def parse_layout(keys: Any, origin: str) -> Layout:
    """A layout from the keys of a mapping file, checked."""
    layout = _validated(Layout, keys, origin)
    _refuse_unknown(keys, tuple(vars(layout)), origin, "key")
    for span, given in zip(layout.spans, keys.get("spans", ()), strict=True):
        _refuse_unknown(given, tuple(vars(span)), f"{origin}, spans", "key")
    return _checked(layout, origin)


def _validated(kind: Any, value: Any, origin: str) -> Any:
    import pydantic  # slow to import, and most runs have no mapping file

    try:
        return pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:2]))
        raise RecordError(f"{origin}: {place}: {first['msg']}.") from None


def _checked(layout: Layout, origin: str) -> Layout:
    units = [*layout.units.items(), *(pair for span in layout.spans for pair in span.units.items())]
    named = [name for name, _ in units] + layout.next_morning + layout.unsigned
    named += [name for name in (*layout.keep, *layout.drop, *layout.zero_when_blank) if name != "*"]
    mapped = [name for name in layout.columns if not is_extra(name)]
    _refuse_unknown(mapped, KEY_FIELDS + VALUE_FIELDS, origin, "field")
    _refuse_unknown([name for name in named if not is_extra(name)], VALUE_FIELDS, origin, "field")
    _refuse_unknown(layout.site, SITE_FIELDS, origin, "station fact")
    _refuse_unknown(layout.from_titles, _NAMES + SITE_FIELDS, origin, "station fact")
    for name, unit in units:
        if find_unit(name, unit) is None:
            raise RecordError(
                f"{origin}: {unit!r} is not a unit of {name}. Choose from {unit_choices(name)}."
            )
    for name, value in layout.site.items():
        low, high = SITE_RANGES[name]
        if not low <= value <= high:
            raise RecordError(f"{origin}: {name} must be from {low:g} to {high:g}, not {value:g}.")
    for pattern in (each for patterns in layout.from_titles.values() for each in patterns):
        _refuse_bad_pattern(pattern, 1, origin)
    if any(span.first > span.last for span in layout.spans):
        raise RecordError(f"{origin}: a unit's span ends before it starts.")
    try:
        b" ".decode(codecs.lookup(layout.encoding or "utf-8").name, "replace")
    except (LookupError, ValueError):
        raise RecordError(f"{origin}: there is no encoding called {layout.encoding!r}.") from None
    try:
        ZoneInfo(layout.timezone) if layout.timezone else None
    except (LookupError, ValueError, OSError):
        problem = f"there is no time zone called {layout.timezone!r}"
        raise RecordError(f"{origin}: {problem}. Name one such as Australia/Darwin.") from None
    return layout


def _refuse_bad_pattern(pattern: str, groups: int, origin: str) -> None:
    try:
        if re.compile(pattern).groups < groups:
            raise re.error("put brackets around what it finds")
    except re.error as error:
        raise RecordError(f"{origin}: {pattern!r} is not a regular expression: {error}.") from None


def _refuse_unknown(names: Iterable[str], known: tuple[str, ...], origin: str, kind: str) -> None:
    for name in names:
        if name not in known:
            choices = ", ".join(get_close_matches(name, known, 1, 0.7) or known)
            raise RecordError(f"{origin}: there is no {kind} called {name!r}. Try {choices}.")


def is_extra(name: str) -> bool:
    fits = len(EXTRA_PREFIX) < len(name) <= MAX_NAME_LENGTH and name.isprintable()
    return fits and name.startswith(EXTRA_PREFIX)


def known_names(layout: Layout, formats: Iterable[Format]) -> set[str]:
    """The keys of the column names that mark a header row."""
    signatures = (name for each in formats for name in each.signature)
    mapped = (column for name in layout.columns for column in layout.sources(name))
    return set(map(key, (*KEY_FIELDS, *VALUE_FIELDS, *signatures, *mapped)))


def resolve(sheet: Sheet, built_in: Layout, user: Layout, notes: Notes) -> Layout:
    """One sheet's layout, whose `columns` are lists of headers that the sheet has.

    The user's word comes first, then the format's, then columns that bear panfill's own names.
    """
    given, standard = _found(sheet, user), _found(sheet, built_in)
    taken = {header for headers in (given | standard).values() for header in headers}
    own = _found(sheet, Layout(columns={name: name for name in KEY_FIELDS + VALUE_FIELDS}))
    for name, others in _ALSO_CALLED.items():
        if name not in own and (header := next(filter(None, map(sheet.find, others)), None)):
            own[name] = [header]
    if "time" in own and not own.keys() & {"date", *DATE_PARTS}:
        own["date"] = own.pop("time")
    for header in sheet.cells.column_names:
        name = re.sub(r"\W+", "_", header.lower()).strip("_")
        # R calls nameless columns X.1, X.2 and so on.
        if is_extra(name) and not header.startswith("X.") and sheet.find(header):
            own[name] = [header]
    columns = {name: headers for name, headers in own.items() if headers[0] not in taken}
    columns |= standard | given
    if "date" in columns and "year" not in given | standard:
        columns = {name: each for name, each in columns.items() if name not in DATE_PARTS}
    else:
        columns.pop("date", None)
    # A unit goes with its column, so that one mapping can serve files of several kinds.
    units = {name: unit for name, unit in built_in.units.items() if name not in given}
    units |= {n: unit for n, unit in user.units.items() if n in given or n not in user.columns}
    assumed = []
    for name, (header, *_) in columns.items():
        if name in UNITS and name not in units:
            unit = stated_unit(sheet, header, name)
            unknown = any(map(_LIKE_A_UNIT.search, _unit_texts(sheet, header, name)))
            units[name] = unit.name if unit else UNSTATED if unknown else UNITS[name][0].name
            if _TIMES_TEN.search(header):  # which may mean that it was multiplied, or should be
                units[name] = UNSTATED
            if name in given or units[name] != UNITS[name][0].name:
                assumed.append(f"{header} in {units[name]}")
    if unstated := [name for name in columns if units.get(name) == UNSTATED]:
        options = " ".join(f"--unit {name}=UNIT" for name in unstated)
        raise RecordError(f"{sheet.origin} is not in units that panfill can tell. Add {options}.")
    if assumed:
        notes.add(sheet.origin, f"no unit was given, so took {', '.join(assumed)}")
    # What the user says of a field's quality replaces what the format does.
    ruled = {*user.keep, *user.drop}
    keep, drop = (
        {k: v for k, v in each.items() if k not in ruled} for each in (built_in.keep, built_in.drop)
    )
    layout = replace(built_in, keep=keep, drop=drop).under(user)
    return replace(layout, columns=dict(columns), units=units)


def stated_unit(sheet: Sheet, header: str, name: str) -> Unit | None:
    """The unit in a column's name, as in `Evap (in)` and `wind_kmh`, or in the row below it."""
    texts = _unit_texts(sheet, header, name)
    return next(filter(None, (unit_within(name, text) for text in texts)), None)


def _unit_texts(sheet: Sheet, header: str, name: str) -> list[str]:
    texts = [text for text in sheet.under_header(header)[:1] if text.upper() != "M"]
    if key(header) != key(name):
        words = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", header)
        # The first word says what is measured, even if it is `F` or `Min`, but not `km/h`.
        texts += [*re.findall(r"[(\[]([^)\]]+)", header), re.sub(r"^[^\W_]++(?!/)", "", words)]
    return texts


def stated_facts(sheet: Sheet, layout: Layout, notes: Notes) -> Layout:
    """The station's names and facts that the titles give, and a height in the wind's name."""
    beside = sheet.find("metadata") if layout.from_titles else None  # titles, kept in a column
    more = distinct(sheet.cells[beside].slice(0, 20))[0] if beside else []
    titles, found = "\n".join([*sheet.titles, *more, Path(sheet.origin).name]), {}
    for name, patterns in layout.from_titles.items():
        if match := next(filter(None, (re.search(each, titles) for each in patterns)), None):
            found[name] = " ".join((match[1] or "").split())
    for header in layout.sources("wind_ms")[:1]:
        if match := _HEIGHT.search(header):
            found["wind_height_m"] = match[1]
            notes.add(sheet.origin, f"took the wind of {header!r} to be measured at {match[1]} m")
    site = {}
    for name in found.keys() & SITE_FIELDS:
        with suppress(ValueError):
            value = float(re.sub("[, ]", "", found[name]))
            if SITE_RANGES[name][0] <= value <= SITE_RANGES[name][1]:
                site[name] = value
    station, proper = map(found.get, _NAMES)
    return Layout(station_name=station, proper_name=proper, site=site)


def _found(sheet: Sheet, layout: Layout) -> dict[str, list[str]]:
    found = {}
    for name in layout.columns:
        headers = [header for column in layout.sources(name) if (header := sheet.find(column))]
        if headers and len(headers) == len(layout.sources(name)):
            found[name] = headers
    return found
