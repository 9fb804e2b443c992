"""Tables as CSV or Parquet. `fill`, `export` and the dashboard all write through here."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from service.files.atomic import atomic_write
from service.record.estimate import Source, flag_names

COLUMNS = (
    *("station", "date", "observed_mm", "pan_mm", "source", "estimate_mm", "lower_mm", "upper_mm"),
    *("flags", "pan_days", "expected_mm", "shift_pct", "shift_start", "rules"),
    *("pan_lower_mm", "pan_upper_mm", "adjusted_mm", "replaced_mm"),
)
_CHUNK_ROWS = 8192  # few enough to stay in the processor's cache
_CHUNKS_AHEAD = 16  # that may wait in memory for a slow disk
_THREADS = 2


def readable(estimates: pd.DataFrame) -> pd.DataFrame:
    """An estimates table as users get it, with sources and flags in words."""
    codes, combinations = pd.factorize(estimates["flags"].to_numpy())
    flags = [";".join(flag_names(int(bits))) for bits in combinations]
    sources = [source.name.lower() for source in Source]
    pan_days = estimates["pan_days"].to_numpy(np.int64)
    return estimates[list(COLUMNS)].assign(
        source=pd.Categorical.from_codes(estimates["source"].to_numpy(), pd.Index(sources)),
        flags=pd.Categorical.from_codes(codes, pd.Index(flags, dtype=str)),
        pan_days=pd.arrays.IntegerArray(pan_days, mask=pan_days == 0),
    )


def table_csv(table: pd.DataFrame, *, exact: bool = False) -> bytes:
    """What `write_table` puts in a CSV file."""
    return b"".join(_csv(table, exact))


def write_table(
    table: pd.DataFrame, path: Path, *, exact: bool = False, provenance: bytes | None = None
) -> None:
    """Write Parquet if the name ends in .parquet, otherwise CSV: three decimals unless `exact`."""
    with atomic_write(path) as file:
        if path.suffix.lower() == ".parquet":
            import pyarrow.parquet

            columns = {str(name): _arrow(column) for name, column in table.items()}
            arrow = pa.table(columns)
            with pyarrow.parquet.ParquetWriter(file, arrow.schema, store_schema=False) as writer:
                writer.write_table(arrow)
                if provenance:
                    writer.add_key_value_metadata({"panfill": provenance})
        else:
            file.writelines(_csv(table, exact))


def _arrow(column: pd.Series[Any]) -> pa.Array:
    array = pa.array(column)
    return array.cast(pa.date32()) if pa.types.is_timestamp(array.type) else array


def _csv(table: pd.DataFrame, exact: bool) -> Iterator[bytes]:
    """The text in chunks. Each different value is formatted once, which is what makes it quick."""
    yield (",".join(_text(str(name)) for name in table.columns) + "\n").encode()
    endings = [","] * (table.shape[1] - 1) + ["\n"]
    with ThreadPoolExecutor(_THREADS) as pool:
        spell = partial(_spelled, exact=exact)
        columns = list(pool.map(spell, [table[name] for name in table], endings))
        starts = range(0, len(table), _CHUNK_ROWS)
        for i in range(0, len(starts), _CHUNKS_AHEAD):
            yield from pool.map(partial(_lines, columns), starts[i : i + _CHUNKS_AHEAD])


def _lines(columns: list[pa.DictionaryArray], start: int) -> bytes:
    cells = [column.slice(start, _CHUNK_ROWS).dictionary_decode() for column in columns]
    lines = pc.binary_join_element_wise(*cells, b"")
    return bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), b"")[0].as_py())


def _spelled(column: pd.Series[Any], ending: str, exact: bool) -> pa.DictionaryArray:
    """Each cell's text with its ending.

    Arrow's own CSV writer can neither fix the decimals nor quote only the cells that need it.
    """
    codes, values = pd.factorize(column, size_hint=1024)
    array = _arrow(pd.Series(values))
    spell: Callable[[Any], str] = str
    if pa.types.is_floating(array.type):
        spell = repr if exact else "{:z.3f}".format
    elif not pa.types.is_primitive(array.type):
        spell = _text
    texts = [text + ending for text in ("", *map(spell, array.to_pylist()))]
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32) + 1, pa.array(texts, pa.binary()))


def _text(value: object) -> str:
    text = str(value)
    if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")):
        text = "'" + text  # a spreadsheet would run it as a formula
    if any(mark in text for mark in ',;"\t\r\n') and not text.replace(";", "").isidentifier():
        text = '"' + text.replace('"', '""') + '"'
    return text
