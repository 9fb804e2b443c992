"""A folder's records as they change. A file that cannot be used keeps its last good content."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from service.errors import PanfillError
from service.files.contents import Contents
from service.files.edits import read_edits
from service.files.folder import OPTION_FILES, holds_record
from service.files.mapping import load_mapping
from service.files.names import identity
from service.files.notes import Notes, RecordError
from service.files.options import ReadOptions
from service.files.provenance import InputChecksum
from service.files.read import combine, read_file
from service.files.sites import open_sites, read_sites
from service.files.watching.attempts import Attempts
from service.files.watching.differences import touched_stations
from service.files.watching.watcher import Stamp, Watcher
from service.record.edits import Edit, number_occurrences

log = logging.getLogger(__name__)

Tables = dict[str, pd.DataFrame | None]  # by a station's identity; None if it has no rows


class StationInput(NamedTuple):
    """What the folder holds of one station."""

    readings: pd.DataFrame
    edits: list[Edit]


class WatchedFolder:
    """Reads what has changed under a folder, and tells which stations that changes.

    Attributes
    ----------
    contents
        The last good content of each record file.
    edits
        The last good table of edits.
    problems
        For each file that is not taken as it stands, and for the folder itself, the reason.
    """

    def __init__(self, folder: Path, options: ReadOptions, outputs: Iterable[Path] = ()) -> None:
        if not folder.is_dir():
            raise RecordError(f"{folder} is not a folder.")
        load_mapping(replace(options, mapping=None))  # bad flags cannot be mended later
        self.path, self._given = folder, options
        self.option_files: dict[str, Path] = {
            option: getattr(options, option) or folder / name
            for option, name in OPTION_FILES.items()
        }
        self.watcher = Watcher(folder, self.option_files.values(), list(outputs))
        self.contents: dict[Path, Contents] = {}
        self.problems: dict[Path, str] = {}
        self.notes = Notes()
        self.proper_names: dict[str, str] = {}
        self._settings: dict[str, Any] = {}  # what each option file last held
        self._attempts = Attempts(self.problems)
        self._checksums: dict[Path, tuple[InputChecksum, ...]] = {}
        self._refused: dict[Path, Contents | None] = {}  # readable, but at odds with other files
        self._names: dict[str, str] = {}  # by identity
        self._read_on = date.today()
        self._all_due = False

    @property
    def edits(self) -> list[Edit]:
        return list(self._settings.get("edits", ()))

    @property
    def options(self) -> ReadOptions:
        """Those given, with the option files that the folder has."""
        return self._given.with_folders([self.path])

    @property
    def is_read(self) -> bool:
        """False until the mapping, stations and edits have been read: without them a result
        would be wrong, and so no record is read."""
        return self._settings.keys() == self.option_files.keys()

    def complaints(self) -> dict[Path, str]:
        """Each of `problems`, and what is done about it."""
        return {
            path: f"{problem.rstrip('.')}. {self._remedy(path)}"
            for path, problem in self.problems.items()
        }

    def _remedy(self, path: Path) -> str:
        if path in self.contents or path in (
            self.path,
            *map(self.option_files.get, self._settings),
        ):
            return "The last good content is kept."
        return "It is left out." if self.is_read else "No record is read until this is mended."

    def checksums(self) -> tuple[InputChecksum, ...]:
        """Of the content that is in use, which may not be what a file holds now."""
        records = (self._checksums[path] for path in self.contents)
        options = (self._attempts.checksums.get(path, ()) for path in self.option_files.values())
        return tuple(chain(*records, *options))

    def edited_strangers(self) -> list[str]:
        """The stations that have edits but no record."""
        known = {*self._names, *map(identity, self._given.skip)}
        return sorted(n for n in {edit.station for edit in self.edits} if identity(n) not in known)

    def refresh(
        self, advance: Callable[[int], None] = lambda files: None
    ) -> dict[str, StationInput | None]:
        """The stations whose files or edits have changed, by name. None is for one that is gone."""
        before = self.complaints()
        try:
            stamps = self._look()
        except RecordError as error:
            self.problems[self.path] = str(error)
            changed = {}
        else:
            self.problems.pop(self.path, None)
            changed = self._take_in(stamps, advance)
        for path, problem in self.complaints().items():
            if before.get(path) != problem:
                log.warning("%s", problem)
        for path in before.keys() - self.problems.keys():
            log.info("%s is in order again", path)
        return changed

    def report_all_again(self) -> None:
        """Have the next `refresh` give every station."""
        self._all_due = True

    def _look(self) -> dict[Path, Stamp]:
        stamps = self.watcher.look() if self._attempts.latest else self.watcher.first_look()
        if self.contents and not stamps:  # as a share looks while it is not mounted
            raise RecordError(f"{self.path} has become empty.")
        return stamps

    def _take_in(
        self, stamps: dict[Path, Stamp], advance: Callable[[int], None]
    ) -> dict[str, StationInput | None]:
        before = dict(self._settings)
        for option, path in self.option_files.items():
            self._read_option(option, path, stamps.pop(path, None))
        if not self.is_read:
            return {}
        # A row dated in the future was left out, and its day may have come.
        anew = self._read_on != date.today() or self._settings["mapping"] != before.get("mapping")
        self._read_on = date.today()
        offered: dict[Path, Contents | None] = {}
        paths = (stamps.keys() | self._attempts.latest.keys()) - {*self.option_files.values()}
        for path in sorted(p for p in paths if anew or self._attempts.is_due(p, stamps.get(p))):
            self._refused.pop(path, None)
            offered |= self._attempts.read(path, stamps.get(path), self._read_record)
            advance(1)
        tables = self._accept(offered)
        touched = _edited(before.get("edits", ()), self.edits)
        if self._all_due or self._settings["stations"] != before.get("stations"):
            touched, self._all_due = touched | self._names.keys(), False
        tables |= self._combine(self.contents, touched - tables.keys())
        return self._named(tables)

    def _read_option(self, option: str, path: Path, stamp: Stamp | None) -> None:
        def read(path: Path) -> Any:
            given = path if stamp or getattr(self._given, option) else None
            if option == "mapping":
                return load_mapping(replace(self._given, mapping=given))
            if option == "edits":
                is_unused = stamp and not stamp.size and not self.edits
                return read_edits(given, options=self._given) if given and not is_unused else []
            notes = Notes()
            found = read_sites(open_sites(given, notes), notes) if given else None
            self.notes.forget([str(path)])
            self.notes.extend(notes)
            return found

        if self._attempts.is_due(path, stamp):
            for found in self._attempts.read(path, stamp, read).values():
                self._settings[option] = found

    def _read_record(self, path: Path) -> Contents | None:
        return read_file(path, self._settings["mapping"]) if holds_record(path) else None

    def _accept(self, offered: dict[Path, Contents | None]) -> Tables:
        """Take the files that agree with the rest. Returns the tables of their stations."""
        tables: Tables = {}
        changed = {name for path in offered for name in self._stations(path, offered[path])}
        while changed or offered:  # each change gives the files refused earlier another chance
            offered |= {p: c for p, c in self._refused.items() if self._stations(p, c) & changed}
            taken = self._accept_some(self._by_station(offered), offered) if offered else {}
            tables, changed, offered = tables | taken, set(taken), {}
        return tables

    def _accept_some(
        self, groups: list[list[Path]], offered: dict[Path, Contents | None]
    ) -> Tables:
        """All of them, or else each half in turn. Of two at odds, the later file is refused."""
        paths = [path for group in groups for path in group]
        files = self.contents | {path: offered[path] for path in paths}
        contents = {path: each for path, each in sorted(files.items()) if each}
        stations = {s for p in paths for s in touched_stations(self.contents.get(p), offered[p])}
        try:
            tables = self._combine(contents, stations)
        except PanfillError as error:
            if len(paths) == 1:
                self._refused[paths[0]] = offered[paths[0]]
                self.problems[paths[0]] = f"{paths[0]} cannot be taken in: {error}"
                return {}
            groups = groups if len(groups) > 1 else [[path] for path in paths]
            older = self._accept_some(groups[: len(groups) // 2], offered)
            return older | self._accept_some(groups[len(groups) // 2 :], offered)
        stale = (self.contents[path] for path in paths if path in self.contents)
        self.notes.forget(sheet.origin for each in stale for sheet in each.sheets)
        self.contents = contents
        for path in paths:
            self._checksums[path] = self._attempts.checksums[path]
            self._refused.pop(path, None)
            self.problems.pop(path, None)
            self.notes.extend(contents[path].notes if path in contents else Notes())
        return tables

    def _by_station(self, offered: dict[Path, Contents | None]) -> list[list[Path]]:
        """The files that start with the same station together, each group from its oldest on."""
        groups = defaultdict(list)
        for path in sorted(offered, key=self._modified_ns):
            groups[min(self._stations(path, offered[path]), default="")].append(path)
        return list(groups.values())

    def _modified_ns(self, path: Path) -> int:
        stamp = self._attempts.latest[path].stamp
        return stamp.modified_ns if stamp else 0

    def _stations(self, path: Path, offered: Contents | None) -> set[str]:
        """Those that a file had, and those that it is to have."""
        return {
            name for each in (self.contents.get(path), offered) if each for name in each.stations
        }

    def _combine(self, contents: dict[Path, Contents], stations: Collection[str]) -> Tables:
        if not stations:
            return {}
        notes = Notes()
        listed = self._settings["stations"]
        records = combine(list(contents.values()), listed, self._given, stations, notes)
        names = [self._names[each] for each in stations if each in self._names]
        self.notes.forget(names)
        self.notes.extend(notes)
        for name in names:
            self.proper_names.pop(name, None)
        self.proper_names |= records.names
        groups = records.table.groupby("station", observed=True)
        return dict.fromkeys(stations) | {identity(str(name)): rows for name, rows in groups}

    def _named(self, tables: Tables) -> dict[str, StationInput | None]:
        edits = _by_identity(self.edits) if tables else {}
        changed: dict[str, StationInput | None] = {}
        for station, table in tables.items():
            if station in self._names:  # which may be spelled in another way now
                changed[self._names.pop(station)] = None
            if table is not None:
                self._names[station] = name = str(table["station"].iloc[0])
                own = respelled(edits.get(station, ()), {station: name})
                changed[name] = StationInput(table.dropna(axis="columns", how="all"), own)
        return changed


def respelled(edits: Iterable[Edit], names: Mapping[str, str]) -> list[Edit]:
    """The edits, with their stations spelled as in `names`, which is by identity."""
    spelled = (
        edit.model_copy(
            update={"station": names.get(identity(edit.station), edit.station), "occurrence": 1}
        )
        for edit in edits
    )
    return list(number_occurrences(spelled))


def _by_identity(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    grouped = defaultdict(list)
    for edit in edits:
        grouped[identity(edit.station)].append(edit)
    return grouped


def _edited(before: Iterable[Edit], after: Iterable[Edit]) -> set[str]:
    """The stations whose edits differ."""
    old, new = _by_identity(before), _by_identity(after)
    return {station for station in old.keys() | new.keys() if old[station] != new[station]}
