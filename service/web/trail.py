"""A station's edits as a reviewer sees them: which still stand, and what undoes one."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from service.errors import PanfillError
from service.model.arrays import runs
from service.record.edits import Edit, FieldEdits
from service.web.series import Dates


def deciding(edits: Sequence[Edit], field: str, dates: Dates) -> list[tuple[int, int, Edit]]:
    """The start and stop of each run of `dates` on which one edit of a field is in force."""
    own = [edit for edit in edits if edit.field == field]
    if not own:
        return []
    latest = FieldEdits(own).latest(dates.astype(np.int64))
    found = [(start, stop, own[latest[start]]) for start, stop in runs(latest + 1)]
    return [(start, stop, edit) for start, stop, edit in found if edit.action != "clear"]


def standing(edits: Sequence[Edit]) -> list[Edit]:
    """The edits that are in force on at least one day."""
    firsts = np.array([edit.first for edit in edits], "M8[D]")
    lasts = np.array([edit.last for edit in edits], "M8[D]")
    bounds = np.union1d(firsts, lasts + np.timedelta64(1, "D"))
    fields = {edit.field for edit in edits}
    found = {id(edit) for field in fields for *_, edit in deciding(edits, field, bounds)}
    return [edit for edit in edits if id(edit) in found]


def undoing(edits: Sequence[Edit], undone: Edit, by: str, reason: str) -> list[Edit]:
    """The edits that leave a record as if `undone` had never been made.

    A `clear` withdraws every edit of its days, so the others are then made again.
    """
    matches = [edit for edit in standing(edits) if _decision(edit) == _decision(undone)]
    if not matches:
        raise PanfillError("this edit is not in force: it was undone, or has yet to be applied.")
    others = [edit for edit in edits if edit is not matches[-1]]
    first = undone.first
    dates = np.arange(np.datetime64(first), np.datetime64(undone.last) + np.timedelta64(1, "D"))
    again = [
        edit.model_copy(
            update={"first": first + timedelta(start), "to": first + timedelta(stop - 1)}
        )
        for start, stop, edit in deciding(others, undone.field, dates)
    ]
    cleared = {"action": "clear", "value": None, "by": by, "reason": reason}
    return [Edit.model_validate(undone.model_dump(by_alias=True) | cleared), *again]


def _decision(edit: Edit) -> tuple[object, ...]:
    return edit.first, edit.last, edit.field, edit.action, edit.value
