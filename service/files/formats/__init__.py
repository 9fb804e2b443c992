"""The formats that need no options. Most are mapping files in this folder."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from service.files.formats import ghcn, toa5
from service.files.notes import Notes
from service.files.options import Layout
from service.files.sheet import Sheet, key


@dataclass(frozen=True)
class Format:
    """A publisher's way of laying out a table.

    Attributes
    ----------
    signature, title
        A table is of this format if it has all these columns, and if this regular expression is
        found above its header.
    note
        What the user should know of how it is read.
    arrange
        For what a mapping cannot say: gives the layout, and may first reshape the sheet.
    """

    name: str
    signature: list[str] = field(default_factory=list)
    title: str = ""
    note: str = ""
    layout: Layout = field(default_factory=Layout)
    arrange: Callable[[Sheet, Notes], tuple[Sheet, Layout]] | None = None

    def read(self, sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
        if self.note:
            notes.add(sheet.origin, self.note)
        return self.arrange(sheet, notes) if self.arrange else (sheet, self.layout)


PLAIN_TABLE = Format("table")
_IN_CODE = (
    Format("GHCN-Daily", list(ghcn.LONG_SIGNATURE), arrange=ghcn.row_per_value),
    Format("GHCN-Daily", ["STATION", "DATE", "EVAP", "EVAP_ATTRIBUTES"], arrange=ghcn.row_per_day),
    Format("Campbell TOA5", ["TIMESTAMP"], r"(?m)^\W*TOA5\b", arrange=toa5.arrange),
)
OWN_KEYS = ("signature", "title", "note", "extends")  # a format's other keys are a mapping's


def formats_of(
    tables: dict[str, dict[str, Any]], layout_of: Callable[[dict[str, Any]], Layout]
) -> list[Format]:
    """The formats of a mapping file. One may extend an earlier one, and is then tried before it."""
    formats: dict[str, Format] = {}
    for name, keys in tables.items():
        base = formats.get(keys.get("extends", ""), PLAIN_TABLE)
        own = {each: keys[each] for each in OWN_KEYS[:-1] if each in keys}
        layout = layout_of({each: value for each, value in keys.items() if each not in OWN_KEYS})
        formats[name] = replace(base, name=name, layout=base.layout.under(layout), **own)
    return list(reversed(formats.values()))


@cache
def shipped_formats() -> list[Format]:
    mappings = (tomllib.loads(path.read_text("utf-8")) for path in shipped_mappings())
    listed = (formats_of(each["formats"], lambda keys: Layout(**keys)) for each in mappings)
    return [*_IN_CODE, *(each for formats in listed for each in formats)]


def shipped_mappings() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.toml"))


def recognise(sheet: Sheet, formats: Iterable[Format]) -> Format:
    headers, titles = set(map(key, sheet.cells.column_names)), "\n".join(sheet.titles)
    for each in formats:
        if headers.issuperset(map(key, each.signature)) and re.search(each.title, titles):
            return each
    return PLAIN_TABLE
