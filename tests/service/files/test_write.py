"""Filled records on disk."""

import io
import os

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.files.atomic import OutputError, atomic_write, check_outputs
from service.files.write import readable, write_table
from service.record.estimate import ESTIMATE, Flag, Source
from service.record.tables import join_estimates
from tests.support.records import estimates_csv

nan = np.nan
DAYS = np.zeros(2, ESTIMATE)
for name, values in {
    "date": ["1899-12-31", "1900-01-01"],
    "observed_mm": [nan, 9],
    "pan_mm": [2.5, 6.5],
    "source": [Source.SPLIT, Source.OBSERVED],
    "estimate_mm": [-0.0, 5],
    "lower_mm": [0, 1],
    "upper_mm": [4.125, 8],
    "flags": [0, Flag.DRIFT_UP | Flag.SHIFTED],
    "pan_days": [0, 2],
    "expected_mm": [2, 4],
    "shift_pct": [nan, 21.5],
    "shift_start": ["NaT", "1899-11-02"],
    "rules": [1, 3],
    "replaced_mm": [nan, 7],
}.items():
    DAYS[name] = values
HEADER = (
    "station,date,observed_mm,pan_mm,source,estimate_mm,lower_mm,upper_mm,flags,"
    "pan_days,expected_mm,shift_pct,shift_start,rules,pan_lower_mm,pan_upper_mm,adjusted_mm,replaced_mm\n"
)


def test_the_csv(tmp_path):
    table = join_estimates({"014015": DAYS})
    write_table(readable(table), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == estimates_csv(table)
    assert estimates_csv(table).decode() == HEADER + (
        "014015,1899-12-31,,2.500,split,0.000,0.000,4.125,,,2.000,,,1,0.000,0.000,0.000,\n"
        "014015,1900-01-01,9.000,6.500,observed,5.000,1.000,8.000,drift_up;shifted,"
        "2,4.000,21.500,1899-11-02,3,0.000,0.000,0.000,7.000\n"
    )


def test_no_stations_give_just_the_header():
    assert estimates_csv(join_estimates({})).decode() == HEADER


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("a;=1+1", '"a;=1+1"'),
        ('Smith, "Big" Dam', '"Smith, ""Big"" Dam"'),
    ],
)
def test_a_station_name_stays_one_cell_of_text(name, cell):
    assert (
        estimates_csv(join_estimates({name: DAYS})).decode().split("\n")[1].startswith(cell + ",")
    )


@settings(max_examples=20)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.integers(1, 20_000))
def test_every_value_survives_the_csv(thousandths, length):
    days = np.resize(DAYS, length)
    days["observed_mm"] = np.resize(thousandths, length) / 1000
    table = pd.read_csv(io.BytesIO(estimates_csv(join_estimates({"A": days}))))
    assert np.array_equal(table.observed_mm, days["observed_mm"])


def test_parquet_has_plain_types_and_names_as_they_are(tmp_path):
    write_table(readable(join_estimates({"=1+1": DAYS})), tmp_path / "out.parquet")
    first, second = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert (first["station"], str(first["date"]), first["pan_days"]) == ("=1+1", "1899-12-31", None)
    assert (second["source"], second["flags"]) == ("observed", "drift_up;shifted")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(save, tmp_path):
    path = save("old")

    def interrupted():
        with atomic_write(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_private_file_stays_private(save):
    path = save("old")
    path.chmod(0o600)
    with atomic_write(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(pipe) as file:
        file.write(b"new")
    assert (os.read(reader, 9), pipe.is_fifo()) == (b"new", True)
    os.close(reader)


def test_an_input_is_never_an_output_under_any_name(save, tmp_path):
    source = save("data")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("record.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/record.csv"):
        with pytest.raises(OutputError, match="is an input"):
            check_outputs([None, tmp_path / name], [source])
    with pytest.raises(OutputError, match="two outputs"):
        check_outputs([tmp_path / "a.csv", tmp_path / "a.csv"])
    with pytest.raises(OutputError, match="folder that exists"):
        check_outputs([tmp_path / "nowhere" / "a.csv"])
