"""What a user can say about their files. Commands import this for their help, so it stays light."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, time
from pathlib import Path
from typing import Any, Literal

from service.files.folder import OPTION_FILES, record_files
from service.files.notes import RecordError, some

DateOrder = Literal["dmy", "mdy", "ymd", "yyddd", "serial"]
DecimalMark = Literal["point", "comma"]
PanDays = Literal["1", "since-last"]
Timestamps = Literal["end", "start"]
AMOUNTS = ("own", "running")
Codes = dict[str, dict[str, list[str | int | float]]]  # by field, then by its quality column


@dataclass(frozen=True)
class UnitSpan:
    """Units that hold for some days only, or for one station. Both days are included."""

    units: dict[str, str]
    first: date = date.min
    last: date = date.max
    station: str | None = None

    def __str__(self) -> str:
        """As `--unit` takes it."""
        keys = [f"{name}={unit}" for name, unit in self.units.items()]
        keys += [f"from={self.first}"] * (self.first > date.min)
        keys += [f"to={self.last}"] * (self.last < date.max)
        return ",".join(keys) + (f"@{self.station}" if self.station else "")


@dataclass(frozen=True)
class Layout:
    """How a table is laid out: the keys of a mapping file, and the flags of the same names.

    Attributes
    ----------
    columns
        The column that holds each field. Of a list of columns, the mean is taken.
    units, spans
        Each field's unit in the table, and where it is another.
    next_morning
        Fields that were read the morning after the day they belong to.
    pan_days
        What a pan reading covers where no column says: one day, or those since the last reading.
    missing
        Codes for a missing value, besides the usual ones.
    keep, drop
        The codes of a quality column for which a field's value is kept, or left out.
    unsigned
        Fields in which a minus sign is only a mark.
    zero_when_blank
        Fields that are left empty for zero.
    date_order, decimal
        How dates and numbers are written, where the values leave that open.
    period
        The year, or year and month, of a table whose rows lack it.
    day_ends, timezone, timestamps
        For rows within a day: when the pan is read, by which clock, and which end of its interval
        a row's time marks.
    amounts
        For such rows, whether a summed field holds each row's `own` amount or a `running` total.
    station_name, proper_name
        The station of a table without a station column, and what reports call it.
    site
        Latitude and the like, for every station that lacks them.
    from_titles
        Regular expressions that find those names and facts in the lines above the header.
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
    spans: list[UnitSpan] = field(default_factory=list)
    keep: Codes = field(default_factory=dict)
    drop: Codes = field(default_factory=dict)
    unsigned: list[str] = field(default_factory=list)
    zero_when_blank: list[str] = field(default_factory=list)
    period: str | int | None = None
    day_ends: time | None = None
    timezone: str | None = None
    timestamps: Timestamps | None = None
    from_titles: dict[str, list[str]] = field(default_factory=dict)
    amounts: dict[str, str] = field(default_factory=dict)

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

    def headers(self, name: str) -> list[str]:
        """The columns behind one field."""
        columns = self.columns.get(name, [])
        return [columns] if isinstance(columns, str) else columns

    def quality_columns(self) -> list[tuple[str, str]]:
        """Each field whose values depend on a quality column, and that column."""
        rules = (*self.keep.items(), *self.drop.items())
        return [(name, column) for name, columns in rules for column in columns]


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
