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


def spaced(table):
    return "\n".join(" ".join(line.split()) for line in table.to_csv(sep=" ").splitlines())


WHOLE = pd.DataFrame({"date": pd.date_range("2019-01-01", periods=365)})
WHOLE = WHOLE.assign(year=2019, month=WHOLE.date.dt.month, day=WHOLE.date.dt.day)
WHOLE = WHOLE.assign(pan_mm=2 + WHOLE.month / 2 + WHOLE.day / 100).round({"pan_mm": 2})
GRID = WHOLE.pivot_table("pan_mm", ["year", "month"], "day")


@pytest.mark.parametrize(
    "table",
    [
        GRID,
        GRID.assign(total=150.0),
        GRID.loc[2019].T.rename(columns=lambda month: f"{pd.Timestamp(2019, month, 1):%b}"),
    ],
)
def test_between_spaces_the_calendar_places_a_short_row(table, read_saved):
    read = read_saved(spaced(table), name="2019.txt").table
    assert (read.date.tolist(), read.pan_mm.tolist()) == (list(WHOLE.date), list(WHOLE.pan_mm))


def test_between_spaces_a_month_with_an_unread_day_is_left_out(read_saved):
    read = read_saved(spaced(GRID).replace(" 4.05 ", " ", 1))
    assert set(read.table.date.dt.month) == {*range(1, 13)} - {4}
    assert any("gap that spaces do not place" in note for note in read.notes)


@pytest.mark.parametrize(("other", "pan"), [("F", "V"), ("Rain", "Evap")])
def test_each_run_of_day_columns_is_a_column_of_its_own(other, pan, read_saved):
    marks = (by_month() * 0 + 1).add_prefix(other)
    text = pd.concat([marks, by_month().add_prefix(pan)], axis=1).to_csv()
    assert_same(read_saved(text).table)
    assert read_saved(text, columns={"rain_mm": other}).table.rain_mm.eq(1).all()


def test_a_register_in_inches_is_refused(read_saved):
    with pytest.raises(RecordError, match="looks like inches"):
        read_saved((GRID / 25.4).to_csv())


@pytest.mark.parametrize("name", ["Elm 2019年4月", "Elm_20190401-20190430", "Elm-201904-"])
def test_further_spellings_of_a_month_in_a_name(name, read_saved):
    table = read_saved("day,pan_mm\n1,4\n2,5\n", name=f"{name}.csv").table
    assert (table.station[0], table.date[1]) == ("Elm", pd.Timestamp("2019-04-02"))


def test_a_name_with_two_months_in_it_is_refused(read_saved):
    with pytest.raises(RecordError, match="--period"):
        read_saved("day,pan_mm\n1,4\n2,5\n", name="201904_200112.csv")
