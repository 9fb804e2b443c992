"""How the readers speak: an error for what is ambiguous, a note for what they assumed or left."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import islice

from service.errors import PanfillError


class RecordError(PanfillError):
    """A record cannot be read without guessing."""


class UnknownLayoutError(RecordError):
    """A table's columns are not known. `template` is a mapping file for the user to complete."""

    def __init__(self, problem: str, field: str, template: str) -> None:
        super().__init__(
            f"{problem} Name it with --column {field}=NAME, or let "
            "`panfill inspect FILE > map.toml` start a mapping to pass with --mapping."
        )
        self.problem = problem
        self.template = template


class Notes:
    """Remarks on files or stations. One that holds for many of them is given once."""

    def __init__(self) -> None:
        self._subjects: dict[str, dict[str, None]] = {}

    def add(self, subject: str, remark: str) -> None:
        self._subjects.setdefault(remark, {})[subject] = None

    def extend(self, other: Notes) -> None:
        for remark, subjects in other._subjects.items():
            self._subjects.setdefault(remark, {}).update(subjects)

    def lines(self) -> list[str]:
        return [f"{first(subjects)}: {remark}" for remark, subjects in self._subjects.items()]


def some(items: Collection[object], most: int = 10) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(map(str, islice(items, most)))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def first(subjects: Collection[str]) -> str:
    """Files or stations as the subject of a message."""
    return some(subjects, 2 if len(subjects) == 2 else 1)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(texts: Iterable[object]) -> list[str]:
    """Cells as a message shows them: quoted, and cut short."""
    return [repr(str(text)[:60]) for text in texts]
