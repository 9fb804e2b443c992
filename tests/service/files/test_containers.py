"""However a table is saved, it reads as the clean file does."""

import gzip
import io
import json
import unicodedata
import zipfile

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from service.errors import PanfillError
from service.files import packing
from service.files.notes import RecordError
from tests.support.records import made_up_record
from tests.support.workbook import workbook

RECORD = made_up_record(station="São Tomé 07")
CLEAN = RECORD.to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()


def lines(*rows):
    return "\n".join(rows) + "\n"


FORMS = {
    "semicolons and decimal commas": RECORD.to_csv(index=False, sep=";", decimal=","),
    "three decimals after a comma": RECORD.to_csv(
        index=False, sep=";", decimal=",", float_format="%.3f"
    ),
    "quoted decimal commas": RECORD.to_csv(index=False, decimal=","),
    "tabs": RECORD.to_csv(index=False, sep="\t"),
    "bars": RECORD.to_csv(index=False, sep="|"),
    "spaces": RECORD.to_csv(index=False, sep=" ", na_rep="NA").replace(" 2019", "    2019"),
    "all quoted, after spaces": RECORD.to_csv(index=False, quoting=1).replace(",", ", "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Latin-1": CLEAN.encode("latin-1"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "titles": lines("Daily data, 2019", "Station,07,Height,12", "", HEADER, *ROWS),
    "a quote left open in a title": lines('"Pan 12, north', '! 12 " off', HEADER, *ROWS),
    "a quote in a title above spaces": '! 12 " off\n'
    + RECORD.to_csv(index=False, sep=" ", na_rep="NA"),
    "a header cell of two lines": lines(HEADER.replace("pan_mm", '"pan\nmm"'), *ROWS),
    "stray bytes in title and footer": b"\xa4\x81\n" + CLEAN.encode() + b"\xff\n",
    "a doubled tab in the header": RECORD.to_csv(index=False, sep="\t").replace("\t", "\t\t", 1),
    "remarks that no row has": lines(HEADER + ",Remarks", *ROWS),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "units row": lines(HEADER, ",,°C,°C,%,m/s,mm", *ROWS),
    "footer": lines(HEADER, *ROWS, "", "Total,,1500,900,3000,150,300", "Source: the observer"),
    "blank rows": lines(HEADER, *ROWS[:9], "", "  ", ",,,,,,", *ROWS[9:]),
    "header in words": lines("Station, DATE ,Tmax (°C),Tmin C,RH pct,Wind (m/s),Pan MM", *ROWS),
    "two files joined": lines(HEADER, *ROWS[:30], HEADER, *ROWS[20:]),
    "unsorted": lines(HEADER, *ROWS[::-1]),
    "last empty cells dropped": lines(HEADER, *(row.rstrip(",") for row in ROWS)),
    "separators after the data": lines(HEADER, *(row + ",," for row in ROWS)),
    "an index column": RECORD.to_csv(),
    "station typed once": lines(HEADER, ROWS[0], *(row[row.index(",") :] for row in ROWS[1:])),
    "a name in capitals": lines(HEADER, ROWS[0].upper(), *ROWS[1:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_in_any_ordinary_form_reads_as_the_clean_file(form, read_saved):
    pd.testing.assert_frame_equal(read_saved(FORMS[form]).table, read_saved(CLEAN).table)


def test_the_clean_file_reads_as_its_values(read_saved):
    table = read_saved(CLEAN).table
    pd.testing.assert_frame_equal(table.astype({"station": str, "date": str}), RECORD)


def cells(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


TYPED = RECORD.assign(date=pd.to_datetime(RECORD.date))


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


KINDS = {
    "record.zip": zipped(
        **{
            "a/1.csv": lines(HEADER, *ROWS[:9]),
            "b.zip": zipped(**{"2.csv": lines(HEADER, *ROWS[9:])}),
        },
        **{
            "about.txt": "Read at nine, on most days\nby hand\n",
            "map.pdf": "x",
            "__MACOSX/._1.csv": "x",
        },
    ),
    "record.CSV.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "record.jsonl": RECORD.to_json(orient="records", lines=True),
    "nan.jsonl": "\n".join(map(json.dumps, RECORD.to_dict("records"))),
    "epoch.ndjson": RECORD.assign(date=TYPED.date.astype("M8[ms]").astype("int64")).to_json(
        orient="records", lines=True
    ),
    "record.parquet": TYPED.to_parquet(),
    "narrow.parquet": TYPED.astype({"pan_mm": "float32"}).set_index("date").to_parquet(),
    "zoned.parquet": TYPED.assign(date=TYPED.date.dt.tz_localize("Australia/Darwin")).to_parquet(),
    "arrow.parquet": TYPED.astype({"date": "date32[pyarrow]"}).to_parquet(),
    "record.xlsx": workbook(Data=[["Daily data"], *cells(RECORD)]),
    "sheets.xlsx": workbook(
        Notes=[["Read at 9"]], January=cells(RECORD[:31]), February=cells(RECORD[31:])
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_file_reads_as_the_clean_file(name, read_saved):
    table = read_saved(KINDS[name], name=name).table
    pd.testing.assert_frame_equal(table, read_saved(CLEAN).table)


def test_one_sheet_can_be_chosen(read_saved):
    assert len(read_saved(KINDS["sheets.xlsx"], name="a.xlsx", sheet="January").table) == 31
    with pytest.raises(RecordError, match="no sheet 'May', only Notes, January, February"):
        read_saved(KINDS["sheets.xlsx"], name="a.xlsx", sheet="May")


def test_another_encoding_can_be_named(read_saved):
    text = made_up_record(station="Астрахань").to_csv(index=False).encode("cp1251")
    assert any("--encoding" in note for note in read_saved(text).notes)
    assert read_saved(text, encoding="cp1251").table.station[0] == "Астрахань"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["É", "Ærø", "Müller\N{RIGHT SINGLE QUOTATION MARK}s"])
def test_one_accent_in_the_last_row_is_enough(name, encoding, read_saved):
    text = made_up_record(days=400).to_csv(index=False) + f"{name},2019-01-01,,,,,4\n"
    assert read_saved(text.encode(encoding)).table.station.iloc[-1] == name


def test_what_is_left_out_is_listed_by_line(read_saved):
    rows = [row + ",fine" for row in ROWS]
    rows[3] += ",one too many"
    rows[7] = rows[7].replace("2019-01-08", "2019-02-30")
    rows[8] = rows[8].replace("2019-01-09", "2919-01-09")
    rows[10] = "São Tomé 07,2019-01-11,#REF!,20,50,2,7,"
    records = read_saved(lines("A title", HEADER + ",remark", *rows))
    assert len(records.table) == 57
    assert [note.partition(": ")[2] for note in records.notes[:5]] == [
        "left out 1 line with more cells than the header: 6",
        "ignored the columns remark",
        "left out 1 row without a date: line 10",
        "left out 1 row dated in the future or before 1800: line 11",
        "could not read 1 cell of tmax_c ('#REF!'): line 13",
    ]


@pytest.mark.parametrize(
    "title", ["! The pan is topped up by hand on most days", "A pan by the old gate"]
)
def test_a_title_above_a_spaced_table_is_not_its_header(title, read_saved):
    text = lines(title, "yr no hi lo e", "2022  1 30 20 4", "2022  2 31 21 5")
    columns = {"year": "yr", "day_of_year": "no", "pan_mm": "e"}
    assert read_saved(text, columns=columns).table.pan_mm.tolist() == [4, 5]
    with pytest.raises(RecordError, match="among 'yr', 'no', 'hi'"):
        read_saved(text)


def test_spaces_inside_quotes_are_kept(read_saved):
    text = lines("date, station, pan_mm", '2019-01-01, "Elm, ""Big"" Dam", 4')
    assert read_saved(text).table.station[0] == 'Elm, "Big" Dam'


def test_a_blank_between_spaces_does_not_move_values_to_another_column(read_saved):
    text = lines("date tmax_c tmin_c pan_mm", "2019-01-01 30 20 4", "2019-01-02    21 5")
    records = read_saved(text)
    assert records.table.tmax_c.tolist() == [30]
    assert records.notes[0].endswith("1 line with more or fewer cells than the header: 3")


def test_line_numbers_count_blank_lines_and_those_inside_a_cell(read_saved):
    for remark in ("fine\n", '"two\nlines"'):
        text = f"date,pan_mm,remark\n2019-01-01,4,{remark}\n2019-01-02,oops,\n"
        assert any(note.endswith("('oops'): line 4") for note in read_saved(text).notes)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.jsonl", "a.jsonl is empty"),
        ("\n", "a.csv", "a.csv is empty"),
        (HEADER, "a.csv", "no rows below the header"),
        (lines(*ROWS), "a.csv", "Add a header row"),
        (lines(HEADER, *ROWS[:4], '"' + ROWS[4], *ROWS[5:]), "a.csv", "line 6 .* never closed"),
        (CLEAN.replace(".", ","), "a.csv", "more cells than the header"),
        (CLEAN + RECORD.iloc[:, [0, 1, 3, 2]].to_csv(index=False), "a.csv", "line 62 is a second"),
        (CLEAN.replace("tmin_c", "pan_mm"), "a.csv", "two columns are called 'pan_mm'"),
        (KINDS["record.CSV.gz"][:-30], "a.csv.gz", "cannot read .*a.csv.gz"),
        (CLEAN.replace("date,", "date,time,"), "a.csv", "do not reach as far as 'pan_mm'"),
        (lines("date,,tmax_c,pan_mm", "2019-01-01,30,4,"), "a.csv", "do not reach as far"),
        ("날짜,증발\n2020-05-01,6\n".encode("cp949"), "a.csv", "Windows-1252; --encoding names"),
        (CLEAN.replace("date,", "date,,") + "Total,,,1,2,3,4,5", "a.csv", "do not reach as far"),
        ("date,Слой,tmax_c\n2020-05-01,6,20\n".encode("cp1251"), "a.csv", "no pan .*--encoding"),
        (zipped(**{"a.pdf": "x"}), "a.zip", "holds no records"),
        (zipped(**{"b.csv": CLEAN.replace(".", ",")}), "a.zip", "a.zip/b.csv: lines 2, 3"),
        (CLEAN, "a.zip", "cannot read .*a.zip"),
        (workbook(Data=[*cells(RECORD), "Z1048576"]), "a.xlsx", "cell Z1048576, far from the rest"),
        (CLEAN, "a.xlsx", "cannot read .*a.xlsx"),
        (CLEAN, "a.parquet", "cannot read .*a.parquet"),
        (CLEAN, "a.jsonl", "one JSON object on each line"),
        ("[" * 100_000, "a.jsonl", "one JSON object on each line"),
        (KINDS["record.parquet"], "a.csv", "cannot read .*a.csv as text"),
        (",".join(f"c{i}" for i in range(1001)), "a.csv", "more than 1000 columns"),
        (CLEAN.replace("São", "x" * 200), "a.csv", "more than 200 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(content, name, message, read_saved):
    with pytest.raises(RecordError, match=message):
        read_saved(content, name=name)


@pytest.mark.parametrize("name", ["record.CSV.gz", "record.xlsx", "record.zip"])
def test_the_size_limit_is_on_what_a_file_unpacks_to(name, read_saved, monkeypatch):
    monkeypatch.setattr(packing, "MAX_BYTES", len(KINDS[name]) + 1)
    with pytest.raises(RecordError, match="Split it"):
        read_saved(KINDS[name], name=name)


CELLS = st.sampled_from(
    ["", "2019-01-02", "3/4/19", "13/4/2019", "1994-07", "4.5", "1,234", "-99", "1e400", "a", '"']
) | st.text(max_size=6)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    header=st.sampled_from(
        [
            "station,date,pan_mm,pan_days",
            "year;month;day;pan_mm",
            "ID,DATE,ELEMENT,DATA_VALUE,Q_FLAG",
        ]
    ),
    rows=st.lists(st.lists(CELLS, max_size=5), max_size=6),
)
def test_any_text_is_read_or_refused_and_never_crashes(header, rows, read_saved):
    separator = ";" if ";" in header else ","
    try:
        table = read_saved(lines(header, *map(separator.join, rows))).table
    except PanfillError:
        return
    assert not table.filter(["station", "date", "monthly"]).duplicated().any()
    assert not table.select_dtypes("float").abs().gt(1e12).any(axis=None)
