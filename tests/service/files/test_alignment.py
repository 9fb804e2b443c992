"""No value is read under another column's name."""

import math

import pytest

from service.files.notes import RecordError
from service.files.read import read_records
from tests.support.records import made_up_record
from tests.support.workbook import workbook

RECORD = made_up_record()[["date", "pan_mm", "tmax_c", "tmin_c"]].dropna()
MILD = RECORD.assign(pan_mm=RECORD.pan_mm / 2, tmax_c=RECORD.tmax_c / 2, tmin_c=RECORD.tmin_c / 3)


def under(header, table, end=""):
    return header + "\n" + table.to_csv(index=False, header=False, lineterminator=end + "\n")


@pytest.mark.parametrize("table", [RECORD, MILD])
def test_a_name_too_many_above_rows_that_end_in_a_separator(table, read_saved):
    with pytest.raises(RecordError, match=r"'tmin_c', is mostly empty.*no name too many"):
        read_saved(under("date,gauge,pan_mm,tmax_c,tmin_c", table, ","))


def test_a_last_column_may_be_empty(read_saved):
    table = read_saved(under("date,pan_mm,tmax_c,tmin_c,rain_mm", MILD, ",")).table
    assert table.pan_mm.tolist() == MILD.pan_mm.tolist()


def test_one_whole_row_proves_the_header(read_saved):
    text = under("date,pan_mm,tmax_c,tmin_c,pan_days", RECORD).rstrip() + ",1\n"
    assert read_saved(text).table.pan_mm.tolist() == RECORD.pan_mm.tolist()


def test_an_empty_name_is_passed_over_though_the_last_column_holds_remarks(read_saved):
    text = under("date,,pan_mm,tmax_c,tmin_c,remarks", MILD, ",fine")
    assert read_saved(text).table.pan_mm.tolist() == MILD.pan_mm.tolist()


def test_a_worksheet_whose_header_is_pushed_aside(tmp_path):
    rows = [["date", math.nan, "pan_mm", "tmax_c", "tmin_c"], *MILD.to_numpy().tolist()]
    (tmp_path / "a.xlsx").write_bytes(workbook(Data=rows))
    with pytest.raises(RecordError, match="do not reach as far as 'tmin_c'"):
        read_records([tmp_path / "a.xlsx"])
