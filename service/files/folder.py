"""Which files under a folder are records. Commands import this for their help: it stays light."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePath

from service.files.notes import RecordError

OPTION_FILES = {"stations": "stations.csv", "mapping": "mapping.toml", "edits": "edits.csv"}

_ENDINGS = (
    *(".csv", ".tsv", ".txt", ".dat", ".tab", ".prn", ".asc", ".dly", ".met", ".zip"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".jsonl", ".ndjson", ".json"),
)
# Hidden files, and what editors, spreadsheets and archivers leave behind.
_HIDDEN = (".", "~", "#", "$", "__macosx")
_ABOUT_THE_DATA = re.compile(r"readme|licen[sc]e|(.*[_ -])?notes?\.txt$")
# How the headers of estimates, sums, spells and edits start.
_OWN_TABLES = (
    "station,date,observed_mm,pan_mm,source",
    "station,period,start,end",
    "station,kind,from,to",
    "station,from,to,action",
)


def record_files(folder: Path) -> list[Path]:
    """Every record under a folder, by name. A folder that cannot be listed is an error."""
    return [path for path in visible_files(folder) if has_record_name(path) and holds_record(path)]


def visible_files(folder: Path) -> list[Path]:
    """The files under a folder, at any depth, that are not hidden."""

    def refuse(error: OSError) -> None:
        raise RecordError(f"cannot list {error.filename}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not is_hidden(name)]
        found += [Path(parent, name) for name in names if not is_hidden(name)]
    return sorted(found)


def is_hidden(name: str) -> bool:
    return name.lower().startswith(_HIDDEN)


def has_record_name(path: PurePath) -> bool:
    """Whether a file is named as a record is. A partial one, such as `a.csv.part`, is not."""
    name = path.name.lower().removesuffix(".gz")
    other = name in OPTION_FILES.values() or _ABOUT_THE_DATA.match(name)
    return name.endswith(_ENDINGS) and not other


def holds_record(path: Path) -> bool:
    """False for panfill's own outputs, whatever they are called, and for a pipe or a dead link."""
    try:
        if not path.is_file():
            return False
        if path.suffix.lower() == ".parquet":
            import pyarrow.parquet

            first_line = ",".join(pyarrow.parquet.read_schema(path).names)
        else:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                first_line = file.readline(4096)
    except (OSError, ValueError):
        return True  # reading it will say what is wrong
    if path.suffix.lower() == ".json":  # a report, unless it has a reading on each line
        return '"date"' in first_line.lower()
    return not first_line.replace('"', "").replace(";", ",").startswith(_OWN_TABLES)
