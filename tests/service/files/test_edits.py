import datetime as dt

import pandas as pd
import pytest

from service.errors import PanfillError
from service.files.edits import edits_csv, read_edits, write_edits
from service.files.options import ReadOptions
from service.record.edits import Edit
from tests.support.messages import record_of

HEADER = "station,from,to,action,field,value,by,reason\n"
RECORDS = {"Darwin": record_of({"date": "2020-01-01", "x_gust": 9.0})}


def test_empty_cells_take_their_defaults_and_repeats_are_counted(save):
    rows = "DARWIN,2020-01-13,,Reject,NA,NA,,\n\n" * 2 + "Darwin,2020-02,,set,x_gust,1.5,Al,why\n"
    first, second, third = read_edits(save(HEADER + rows), RECORDS)
    assert (first.station, first.last, first.field) == ("Darwin", dt.date(2020, 1, 13), "pan_mm")
    assert (first.action, first.occurrence, second.occurrence) == ("reject", 1, 2)
    assert (third.last, third.value, third.by) == (dt.date(2020, 2, 29), 1.5, "Al")


def test_a_table_saved_by_a_european_spreadsheet_means_the_same(save):
    plain = HEADER + "Darwin,2020-03-01,2020-03-20,adjust,,1.25,José,a; b\n"
    theirs = (
        HEADER.replace(",", ";").title() + 'Darwin;01.03.2020;20.03.2020;adjust;;1,25;José;"a; b"'
    )
    assert read_edits(save(theirs.encode("cp1252"), "b.csv")) == read_edits(save(plain))


def test_a_table_without_rows_has_no_edits(save):
    assert read_edits(save(HEADER)) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Darwin,2020-01-02,2020-01-01,reject,,", r"to \(2020-01-01\) is before from"),
        ("Darwin,2020-01-01,,reject,evap,", "'evap' is not one of"),
        ("Darwin,2020-01-01,,reject,x_cloud,", "no channel x_cloud"),
        ("Perth,2020-01-01,,reject,,", "no station 'Perth'"),
        ("Darwin,2020-01-01,,delete,,", "action is 'delete'"),
        ("Darwin,2020-02-30,,reject,,", "from is '2020-02-30'"),
        ("Darwin,2020-01-01,soon,reject,,", "to is 'soon'"),
        ("Darwin,,,reject,,", "from is empty"),
        ("Darwin,2020-01-01,,set,,", "set needs a value"),
        ("Darwin,2020-01-01,,set,,-1", "must be 0 to"),
        ("Darwin,2020-01-01,,set,,nan", "finite"),
        ("Darwin,2020-01-01,,set,,4 mm", "not a plain number"),
        ("Darwin,2020-01-01,,set,pan_days,2.5", "whole number"),
        ("Darwin,2020-01-01,,adjust,,0", "must be 0.01 to 100"),
        ("Darwin,2020-01-01,,reject,,3", "reject takes no value"),
    ],
)
def test_a_bad_edit_is_refused_by_its_line(row, cause, save):
    path = save(f"{HEADER}Darwin,2020-01-01,,accept,,,,\n{row},,\n", "edits.csv")
    with pytest.raises(PanfillError, match=f"edits.csv line 3: .*{cause}"):
        read_edits(path, RECORDS)


def test_a_misspelt_column_is_not_ignored(save):
    with pytest.raises(PanfillError, match="has the columns"):
        read_edits(save("station,from,until,action\nDarwin,2020-01-01,2020-02-01,reject\n"))


def test_edits_of_a_skipped_station_are_skipped(save):
    path = save(HEADER + "Perth,2020-01-01,,reject,,,,\n")
    assert read_edits(path, RECORDS, ReadOptions(skip=("perth",))) == []


@pytest.mark.parametrize("name", ["edits.csv", "edits.parquet"])
def test_edits_are_written_as_they_are_read_and_text_stays_text(name, tmp_path):
    given = {"station": "014015", "from": "2020-01-01", "to": "2020-01-02", "action": "adjust"}
    said = {
        "value": 1 / 3,
        "by": "=cmd()",
        "reason": 'a "leak",\nmended',
        "at": "2020-05-01T09:30Z",
    }
    edits = [Edit.model_validate(given | said), Edit.model_validate(given)]
    write_edits(edits, tmp_path / name)
    assert read_edits(tmp_path / name) == edits
    assert b",'=cmd()," in edits_csv(edits)
    if name.endswith(".csv"):
        assert len(pd.read_csv(tmp_path / name)) == 2
