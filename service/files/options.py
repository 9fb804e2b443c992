"""What a user can say about their files. Commands import this for their help, so it stays light."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from service.files.folder import OPTION_FILES, record_files
from service.files.notes import RecordError, some

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
PanDays = Literal["1", "since-last"]


@dataclass(frozen=True)
class Layout:
    """How a table is laid out: the keys of a mapping file, and the flags of the same names.

    Attributes
    ----------
    columns
        The column that holds each field. Of a list of columns, the mean is taken.
    units
        Each field's unit in the table.
    next_morning
        Fields that were read the morning after the day they belong to.
    pan_days
        What a pan reading covers where no column says: one day, or those since the last reading.
    missing
        Codes for a missing value, besides the usual ones.
    date_order, decimal
        How dates and numbers are written, where the values leave that open.
    station_name
        The station's name, for a table without a station column.
    proper_name
        What a station that goes by a number is called, for reports.
    site
        Latitude and the like, for every station that lacks them.
    sheet, encoding
        Which sheet of a workbook to read, and how a text file is encoded.
    """

    columns: dict[str, str | list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    next_morning: list[str] = field(default_factory=list)
    missing: list[str | float] = field(default_factory=list)
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    station_name: str | None = None
    site: dict[str, float] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    proper_name: str | None = None
    pan_days: PanDays | Literal[1] | None = None

    def under(self, other: Layout) -> Layout:
        """This layout with all that `other` says laid over it."""
        merged = {}
        for name, ours in vars(self).items():
            theirs = getattr(other, name)
            if isinstance(ours, dict):
                merged[name] = ours | theirs
            else:
                merged[name] = ours + theirs if isinstance(ours, list) else theirs or ours
        return Layout(**merged)

    def sources(self, name: str) -> list[str]:
        """The columns behind one field."""
        columns = self.columns.get(name, [])
        return [columns] if isinstance(columns, str) else columns


@dataclass(frozen=True)
class ReadOptions:
    """Everything that steers the reading of records.

    Attributes
    ----------
    layout
        What was said by flags. It overrides the mapping file.
    mapping
        A TOML file with the keys of `Layout`.
    stations
        A table of station facts.
    start, end
        The first and last day to keep.
    trust_units
        Accept values that look as if they were in another unit.
    edits
        A table of edits.
    skip
        Stations to leave out.
    """

    layout: Layout = field(default_factory=Layout)
    mapping: Path | None = None
    stations: Path | None = None
    start: date | None = None
    end: date | None = None
    trust_units: bool = False
    edits: Path | None = None
    skip: tuple[str, ...] = ()

    def with_folders(self, paths: Sequence[Path]) -> ReadOptions:
        """These options, with a folder's stations, mapping and edits where none were given."""
        found: dict[str, Any] = {}
        folders = [path for path in dict.fromkeys(paths) if path.is_dir()]
        for option, name in OPTION_FILES.items():
            files = [folder / name for folder in folders if (folder / name).is_file()]
            if files and getattr(self, option) is None:
                if len(files) > 1:
                    raise RecordError(
                        f"only one of {some(files)} can apply. Name it by --{option}."
                    )
                found[option] = files[0]
        return replace(self, **found)

    def inputs(self, paths: Sequence[Path]) -> list[Path]:
        """Every file that reading `paths` opens."""
        options = self.with_folders(paths)
        files = [
            file for path in paths for file in (record_files(path) if path.is_dir() else [path])
        ]
        return [path for path in (*files, options.mapping, options.stations, options.edits) if path]
