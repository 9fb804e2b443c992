"""How the readers speak: an error for what is ambiguous, a note for what they assumed or left."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from itertools import islice

from service.errors import PanfillError

_MOST_OF_A_KIND = 3


class RecordError(PanfillError):
    """A record cannot be read without guessing."""


class NoTableError(RecordError):
    """A file or a sheet holds prose, or nothing."""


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

    def forget(self, subjects: Iterable[str]) -> None:
        gone = set(subjects)
        left = ((r, {s: None for s in own if s not in gone}) for r, own in self._subjects.items())
        self._subjects = {remark: own for remark, own in left if own}

    def every_line(self) -> list[str]:
        return [f"{first(subjects)}: {remark}" for remark, subjects in self._subjects.items()]

    def lines(self) -> list[str]:
        """The notes, with one line in place of many that differ only in their details."""
        kinds: dict[str, list[str]] = {}
        for remark in self._subjects:
            kinds.setdefault(_kind(remark), []).append(remark)
        lines = []
        for remarks in kinds.values():
            alike = [f"{first(self._subjects[remark])}: {remark}" for remark in remarks]
            if len(alike) > _MOST_OF_A_KIND:
                others = dict.fromkeys(
                    each for text in remarks[1:] for each in self._subjects[text]
                )
                more = f"{len(alike) - 1} more like this, for {some(others, 3)}"
                alike = [f"{alike[0]} ({more}; `panfill inspect` lists them)"]
            lines += alike
        return lines


def _kind(remark: str) -> str:
    """A remark's first words, without its numbers, cells and plurals."""
    words = re.findall(r"[^\W\d]+", re.sub(r"'[^']*'|\([^)]*\)", "", remark))
    return " ".join(word.removesuffix("s") for word in words[:4])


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
