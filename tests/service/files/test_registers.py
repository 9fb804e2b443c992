"""Tables as paper registers are keyed in."""

import pandas as pd
import pytest

from service.files.notes import RecordError
from service.files.options import ReadOptions
from service.files.read import read_records
from tests.support.records import made_up_record

RECORD = made_up_record(days=365, station="Elm").dropna().reset_index(drop=True)
DATES = pd.to_datetime(RECORD.date).dt
PARTS = RECORD.assign(year=2019, month=DATES.month, day=DATES.day, name=DATES.strftime("%b"))


def by_month(field="pan_mm"):
    return PARTS.pivot_table(field, ["year", "month"], "day")


def assert_same(table, field="pan_mm"):
    assert table.date.dt.strftime("%F").tolist() == RECORD.date.tolist()
    assert table[field].equals(RECORD[field])


@pytest.mark.parametrize("spelling", ["{}", "{:02}", "D{}", "Day {}"])
def test_a_row_for_each_month(spelling, read_saved):
    assert_same(read_saved(by_month().rename(columns=spelling.format).to_csv()).table)


@pytest.mark.parametrize(
    "start",
    [
        {"month": [f"2019-{month:02}" for month in range(1, 13)]},
        {"Date": pd.date_range("2019", periods=12, freq="MS").strftime("%b %Y")},
        {"year": ["2019"] + [""] * 11, "month": range(1, 13)},
    ],
)
def test_the_ways_to_name_a_rows_month(start, read_saved):
    assert_same(read_saved(pd.DataFrame(start).join(by_month().reset_index(drop=True))).table)


def test_a_column_for_each_month(read_saved):
    table = PARTS.pivot_table("pan_mm", "day", "name").to_csv()
    assert_same(read_saved(table, name="pan 2019.csv").table)


def test_a_row_for_each_month_and_variable(read_saved):
    register = pd.concat({"EV": by_month(), "tmax_c": by_month("tmax_c")}, names=["Element"])
    table = read_saved(register.to_csv(), columns={"pan_mm": "EV"}).table
    assert_same(table)
    assert_same(table, "tmax_c")


def test_a_register_of_something_else_is_not_taken_for_the_pan(read_saved):
    text = "Daily rainfall\n" + by_month().to_csv()
    with pytest.raises(RecordError, match="--column rain_mm=value"):
        read_saved(text)
    assert read_saved(text, columns={"rain_mm": "value"}).table.rain_mm.equals(RECORD.pan_mm)


@pytest.mark.parametrize(
    "name", ["Elm_%Y%m.csv", "Elm %B %Y.txt", "Elm-%m-%Y.csv", "Elm/%Y-%m.csv", "Elm/%Y/%m.csv"]
)
def test_the_month_comes_from_the_files_name(name, tmp_path):
    for _, rows in PARTS.groupby("month"):
        path = tmp_path / pd.Timestamp(rows.date.iloc[0]).strftime(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        rows[["day", "pan_mm"]].to_csv(path, index=False)
    table = read_records([tmp_path], ReadOptions()).table
    assert_same(table)
    assert table.station.unique().tolist() == ["Elm"]


def test_a_month_that_no_name_gives_is_asked_for(read_saved):
    text = "Date,pan_mm\n1,4\n2,5\n"
    with pytest.raises(RecordError, match=r"year and month.*--period"):
        read_saved(text)
    assert read_saved(text, period="2021-04").table.date[1] == pd.Timestamp("2021-04-02")
