"""Whether a header stands above its own values.

Editors drop empty last cells. But a header with a cell too many, anywhere, also leaves its last
column empty, and each value after that cell would be read under its neighbour's name.
"""

from __future__ import annotations

import re

import numpy as np

from service.files.notes import RecordError
from service.files.sheet import Sheet, filled, is_value

_SELDOM_FILLED = re.compile(r"(?i)$|remark|comment|note")


def check_alignment(sheet: Sheet) -> str:
    """Refuse a header that its rows plainly do not fit.

    Where only the values can tell, give the name of the last column that they leave empty.
    """
    names, count = sheet.cells.column_names, len(sheet.lines)
    named = [index for index, name in enumerate(names) if name]
    needed = [index for index, name in enumerate(names) if not _SELDOM_FILLED.match(name)]
    if not needed or not sheet.by_position:
        return ""
    nameless = (sheet.cells.column(i) for i in range(named[0], named[-1]) if not names[i])
    gap = any(filled(column).any() for column in nameless)
    short = 2 * len(sheet.short_lines) > count
    last = named[-1] if gap and short else needed[-1]
    reaching = np.flatnonzero(filled(sheet.cells.column(last)))
    empty = len(reaching) <= min(2, count // 10) + count / 1000  # but for a footer or two
    if empty and (
        gap or (short and not any(_is_like_first(sheet, row) for row in reaching.tolist()))
    ):
        raise RecordError(
            f"{sheet.origin}: the header has {len(names)} cells, but its rows do not reach as far "
            f"as {names[last]!r}, so its names may not stand above their own values. Give the "
            "header one name for each cell of a row, and no more."
        )
    return names[last] if empty or (short and 2 * len(reaching) < count) else ""


def _is_like_first(sheet: Sheet, row: int) -> bool:
    """False for a footer, which starts with a word where a row has its date."""
    starts = ([str(column[i]) for column in sheet.cells.columns[:2]] for i in (0, row))
    first, this = ([*map(is_value, cells)] for cells in starts)
    return first == this
