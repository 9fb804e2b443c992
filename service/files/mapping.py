"""The user's mapping file and flags, checked."""

from __future__ import annotations

import codecs
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from service.files.columns import KEY_FIELDS, NAME_FACTS, is_extra
from service.files.formats import OWN_KEYS, Format, formats_of, shipped_formats
from service.files.notes import Notes, RecordError
from service.files.options import AMOUNTS, Layout, ReadOptions
from service.files.packing import load
from service.files.sheet import key
from service.files.text import utf8_text
from service.files.units import (
    VALUE_FIELDS,
    find_unit,
    unit_choices,
)
from service.record.reading import SITE_FIELDS, SITE_RANGES


@dataclass(frozen=True)
class MappingFile:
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


def load_mapping(options: ReadOptions) -> MappingFile:
    flags, path = _checked(options.layout, "the options"), options.mapping
    if path is None:
        return MappingFile(flags=flags)
    try:
        common = tomllib.loads(utf8_text(path, load(path), None, Notes())[0].decode())
    except (OSError, ValueError, RecursionError) as error:
        raise RecordError(f"cannot read the mapping {path}: {error}") from None
    sections = common.pop("files") if isinstance(common.get("files"), dict) else {}
    by_name = {name: parse_layout(keys, f"{path}, files.{name}") for name, keys in sections.items()}
    formats = _own_formats(common.pop("formats", {}), str(path))
    return MappingFile(parse_layout(common, str(path)), by_name, flags, formats + shipped_formats())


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
    named += layout.amounts
    named += [name for name in (*layout.keep, *layout.drop, *layout.zero_when_blank) if name != "*"]
    mapped = [name for name in layout.columns if not is_extra(name)]
    _refuse_unknown(mapped, KEY_FIELDS + VALUE_FIELDS, origin, "field")
    _refuse_unknown([name for name in named if not is_extra(name)], VALUE_FIELDS, origin, "field")
    _refuse_unknown(layout.amounts.values(), AMOUNTS, origin, "kind of amount")
    _refuse_unknown(layout.site, SITE_FIELDS, origin, "station fact")
    _refuse_unknown(layout.from_titles, NAME_FACTS + SITE_FIELDS, origin, "station fact")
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


def known_names(layout: Layout, formats: Iterable[Format]) -> set[str]:
    """The keys of the column names that mark a header row."""
    signatures = (name for each in formats for name in each.signature)
    mapped = (column for name in layout.columns for column in layout.headers(name))
    return set(map(key, (*KEY_FIELDS, *VALUE_FIELDS, *signatures, *mapped)))
