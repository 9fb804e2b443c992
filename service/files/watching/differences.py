"""Which stations a change to a file touches. One file may hold a whole network."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from service.files.contents import Contents, Understood
from service.files.names import identity
from service.files.part import Part


def touched_stations(old: Contents | None, new: Contents | None) -> set[str]:
    """The identities of all whose rows differ, and perhaps of some others."""
    if not old or not new or [*map(_outline, old.sheets)] != [*map(_outline, new.sheets)]:
        return {station for contents in (old, new) if contents for station in contents.stations}
    touched = set()
    for was, now in zip(old.sheets, new.sheets, strict=True):
        for before, after in zip((was.rows, *was.parts), (now.rows, *now.parts), strict=True):
            touched |= _between_common_ends(before, after)
    return touched


def _outline(sheet: Understood) -> object:
    """All that is known of a sheet besides its rows."""
    parts = [(p.names, [*p.values], p.monthly, p.sub_daily) for p in (sheet.rows, *sheet.parts)]
    return parts, sheet.layout, sheet.given_facts, sheet.assumed_facts


def _between_common_ends(old: Part, new: Part) -> set[str]:
    shared = min(len(old.dates), len(new.dates))
    start = _n_equal(old, new, shared, step=1)
    end = _n_equal(old, new, shared - start, step=-1)
    differing = [part.stations[start : len(part.stations) - end] for part in (old, new)]
    return {identity(new.names[number]) for number in np.unique(np.concatenate(differing))}


def _n_equal(old: Part, new: Part, most: int, step: int) -> int:
    """How many rows are the same, counted from the start or from the end."""
    for before, after in zip(_bits(old), _bits(new), strict=True):
        differs = before[::step][:most] != after[::step][:most]
        most = int(differs.argmax()) if differs.any() else most
    return most


def _bits(part: Part) -> list[NDArray[np.integer]]:
    """The columns as integers, among which a missing value equals itself."""
    return [part.stations, *(each.view(np.int64) for each in (part.dates, *part.values.values()))]
