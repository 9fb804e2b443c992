"""The page's edits, added to a table that the user has typed."""

import codecs
import csv
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.errors import PanfillError
from service.files.edits import read_edits
from service.files.options import ReadOptions
from service.files.watching.appending import append_edits
from service.record.edits import Edit

HEADER = "station,from,to,action,field,value,by,reason"
TYPED = f"{HEADER}\nSão Tomé,2020-01-20,,set,,2.5,Zoë,typed\n"


def edit(**fields):
    given = {"station": "São Tomé", "from": "2021-03-04", "to": "2021-05-06", "action": "adjust"}
    given |= {"value": 1.125, "by": "José", "reason": 'a "big" leak; bad, too'}
    return Edit.model_validate(given | {"at": "2024-01-02T03:04:05Z"} | fields)


def meaning(edit):
    return edit.model_dump(exclude={"at"})


LAYOUTS = {
    "plain": TYPED.encode(),
    "no last newline": TYPED.strip().encode(),
    "Excel's UTF-8": TYPED.replace("\n", "\r\n").encode("utf-8-sig"),
    "Western": TYPED.encode("cp1252"),
    "Unicode text": TYPED.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac": TYPED.replace("\n", "\r").encode(),
    "European": TYPED.replace(",", ";")
    .replace("2.5", "2,5")
    .replace("2020-01-20", "20.01.2020")
    .encode(),
    "semicolons and points": TYPED.replace(",", ";").encode(),
    "month first": TYPED.replace("2020-01-20", "1/20/2020").encode(),
    "title and empty rows": f"Reviewed edits,,,,,,,\n\n{TYPED},,,,,,,\n\n".encode(),
    "another order": "Reason,Action,From,To,Station,Value,Note,By,Field\n"
    "typed,set,2020-01-20,,São Tomé,2.5,mine,Zoë,\n".encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_users_bytes_stay_and_both_edits_read_back(tmp_path, layout):
    (path := tmp_path / "edits.csv").write_bytes(LAYOUTS[layout])
    inode = path.stat().st_ino
    append_edits(path, [edit()], ReadOptions())
    assert path.read_bytes().startswith(LAYOUTS[layout])
    typed, added = read_edits(path)
    assert (typed.by, typed.value, typed.first) == ("Zoë", 2.5, date(2020, 1, 20))
    assert (meaning(added), added.at, path.stat().st_ino) == (meaning(edit()), None, inode)


def test_a_european_table_gets_a_decimal_comma_which_a_spreadsheet_takes_for_no_date(tmp_path):
    (path := tmp_path / "edits.csv").write_text(HEADER.replace(",", ";") + "\n")
    append_edits(path, [edit(value=1.2)], ReadOptions())
    assert ";1,2;" in path.read_text("utf-8")


def test_columns_that_the_user_left_out_are_added(tmp_path):
    (path := tmp_path / "edits.csv").write_text("station,from,action\na,2020-01-20,reject\n")
    append_edits(path, [edit(station="a", by="Jo")], ReadOptions())
    assert path.read_text().splitlines()[1] == "a,2020-01-20,reject"
    assert meaning(read_edits(path)[1]) == meaning(edit(station="a", by="Jo"))


def test_a_western_file_becomes_unicode_for_a_name_that_it_cannot_hold(tmp_path):
    (path := tmp_path / "edits.csv").write_bytes(LAYOUTS["Western"])
    append_edits(path, [edit(by="Çağla")], ReadOptions())
    assert path.read_bytes().startswith(codecs.BOM_UTF8 + TYPED.encode())
    assert [each.by for each in read_edits(path)] == ["Zoë", "Çağla"]


@pytest.mark.parametrize("lock", ["~$edits.csv", ".~lock.edits.csv#"])
def test_a_table_that_is_open_in_a_spreadsheet_is_left_alone(tmp_path, lock):
    (path := tmp_path / "edits.csv").write_bytes(LAYOUTS["plain"])
    (tmp_path / lock).touch()
    with pytest.raises(PanfillError, match="open in a spreadsheet"):
        append_edits(path, [edit()], ReadOptions())
    assert path.read_bytes() == LAYOUTS["plain"]


def test_a_table_with_a_bad_row_is_left_alone(tmp_path):
    (path := tmp_path / "edits.csv").write_bytes(bad := TYPED.replace("set", "sit").encode())
    with pytest.raises(PanfillError, match="line 2"):
        append_edits(path, [edit()], ReadOptions())
    assert path.read_bytes() == bad


@settings(max_examples=25)
@given(st.lists(st.text('=+@-ab ,;"\né€', max_size=8), min_size=1, max_size=3))
def test_a_new_table_keeps_the_time_and_any_reason_as_text(tmp_path_factory, reasons):
    path = tmp_path_factory.mktemp("edits") / "edits.csv"
    for reason in reasons:
        append_edits(path, [edit(reason=reason)], ReadOptions())
    assert [(each.reason.split(), each.at) for each in read_edits(path)] == [
        (reason.split(), edit().at) for reason in reasons
    ]
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert not any(
            row["reason"].lstrip().startswith(tuple("=+@-")) for row in csv.DictReader(file)
        )
