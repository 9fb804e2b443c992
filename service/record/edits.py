"""What a reviewer decided about a span of a record, and which decision is in force on each day."""

from __future__ import annotations

import datetime as dt
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from service.record.days import Action
from service.record.reading import FIELDS, MAX_PAN_DAYS, SITE_RANGES, WEATHER_RANGES, day_of
from service.record.values import EXTRA_NAME, Date, Number, StationName, UtcTime

MAX_EDITS = 10_000  # of one station
MAX_TEXT_LENGTH = 2_000

_SET_RANGES = {
    **WEATHER_RANGES,
    **SITE_RANGES,
    "pan_mm": (0.0, 1000.0 * MAX_PAN_DAYS),
    "pan_days": (1.0, float(MAX_PAN_DAYS)),
    "pan_serviced": (0.0, 1.0),
}
_WHOLE_FIELDS = ("pan_days", "pan_serviced")
_RATIO_RANGE = (0.01, 100.0)
_ACTIONS = {action.name.lower(): action for action in Action} | {"clear": Action.NONE}


class Edit(BaseModel):
    """A reviewer's decision about some days of one field, keyed by station.

    It outranks every reading and every earlier edit.
    """

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)

    station: StationName
    first: Date = Field(alias="from", description="The first day.")
    to: Date | None = Field(None, description="The last day; by default the first.")
    action: Literal["reject", "accept", "set", "adjust", "clear"]
    field: str = Field("pan_mm", description="Any numeric field of a reading.")
    value: Number | None = Field(
        None, description="What to set; or, to adjust, how many times the truth was read."
    )
    by: str = Field("", max_length=MAX_TEXT_LENGTH, description="Who decided.")
    reason: str = Field("", max_length=MAX_TEXT_LENGTH, description="Why.")
    at: UtcTime | None = Field(None, description="When; by default the Kafka timestamp.")
    occurrence: int = Field(
        1, ge=1, le=MAX_EDITS, description="2 for a table's second row of this content, and so on."
    )

    @property
    def last(self) -> dt.date:
        return self.to or self.first

    @field_validator("field", mode="before")
    @classmethod
    def _known_field(cls, name: object) -> object:
        if isinstance(name, str) and name and not (name in FIELDS or EXTRA_NAME.fullmatch(name)):
            raise ValueError(f"{name[:50]!r} is not one of {', '.join(FIELDS)}, nor an x_ channel")
        return name or "pan_mm"

    @field_validator("by", "reason", mode="before")
    @classmethod
    def _null_is_empty(cls, text: object) -> object:
        return "" if text is None else text

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"to ({self.last}) is before from ({self.first})")
        if self.value is None:
            if self.action == "set":
                raise ValueError("set needs a value")
            return self
        if self.action not in ("set", "adjust"):
            raise ValueError(f"{self.action} takes no value")
        ranges = _SET_RANGES if self.action == "set" else {self.field: _RATIO_RANGE}
        low, high = ranges.get(self.field, (-math.inf, math.inf))
        if not low <= self.value <= high:
            raise ValueError(f"the value to {self.action} {self.field} must be {low:g} to {high:g}")
        if self.field in _WHOLE_FIELDS and (self.action == "adjust" or self.value % 1):
            raise ValueError(f"{self.field} can only be set to a whole number")
        return self


def number_occurrences(edits: Iterable[Edit]) -> Iterator[Edit]:
    """A table's edits, with each repeat of a row told apart from a resend of it."""
    seen: Counter[Edit] = Counter()
    for edit in edits:
        seen[edit] += 1
        yield edit.model_copy(update={"occurrence": seen[edit]})


class FieldEdits:
    """The edits of one field, oldest first."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._spans = np.array([(day_of(edit.first), day_of(edit.last) + 1) for edit in edits])
        # The extra item at the end is for a day without an edit, whose index is -1.
        self._actions = np.array([*(_ACTIONS[edit.action] for edit in edits), Action.NONE], "u1")
        self._values = np.array([*(edit.value for edit in edits), None], np.float64)

    def latest(self, days: NDArray[np.integer]) -> NDArray[np.int64]:
        """The index of the latest edit of each of some sorted days, or -1."""
        latest = np.full(len(days), -1)
        starts, stops = np.searchsorted(days, self._spans).T
        for index in np.flatnonzero(starts < stops):
            latest[starts[index] : stops[index]] = index
        return latest

    def in_force(self, days: NDArray[np.integer]) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        """The `Action` on each of some sorted days, and its value."""
        latest = self.latest(days)
        return self._actions[latest], self._values[latest]

    def apply(self, days: NDArray[np.integer], values: NDArray[np.float64]) -> NDArray[np.uint8]:
        """Edit these days' values in place, and return each one's `Action`."""
        actions, given = self.in_force(days)
        values[actions == Action.REJECT] = np.nan
        np.copyto(values, given, where=actions == Action.SET)
        np.divide(values, given, out=values, where=actions == Action.ADJUST)  # missing without one
        return actions

    def latest_set(self) -> float | None:
        """The value of the latest `set` that is still in force somewhere."""
        actions, values = self.in_force(np.unique(self._spans))
        standing = np.isin(self._values, values[actions == Action.SET])
        found = self._values[standing & (self._actions == Action.SET)]
        return float(found[-1]) if len(found) else None
