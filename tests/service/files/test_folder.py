"""A folder of records, read whole or file by file."""

import pandas as pd
import pytest

from service.files.atomic import OutputError, check_outputs
from service.files.folder import record_files
from service.files.mapping import load_mapping
from service.files.notes import Notes, RecordError
from service.files.options import ReadOptions
from service.files.read import combine, read_file, read_records
from service.files.sites import open_sites, read_sites
from tests.support.records import made_up_record

RECORD = made_up_record(station="A")
FILLED = pd.DataFrame(columns=["station", "date", "observed_mm", "pan_mm", "source"])


@pytest.fixture
def folder(tmp_path, save):
    for name in ("2019", ".git"):
        (tmp_path / name).mkdir()
    save(RECORD.drop(columns="pan_mm"), "weather.csv")
    save(RECORD[["station", "date"]].assign(E=RECORD.pan_mm), "2019/pan.csv")
    save(made_up_record(station="B").drop(columns="pan_mm"), "b.CSV")
    save("station,name,latitude,donors\nA,Alder Flat,-12,B ; C\nB,,-13,\n", "stations.csv")
    save('files."2019/*".columns.pan_mm = "E"', "mapping.toml")
    save(FILLED, "yesterday.csv")
    save(FILLED.to_parquet(), "yesterday.parquet")
    for name in ("edits.csv", ".git/a.csv", "~$a.xlsx", ".~lock.a.csv#", "a.csv.part", "a.json"):
        save("not a record", name)
    return tmp_path


def test_a_folder_gives_its_records_and_its_options(folder):
    assert [path.name for path in record_files(folder)] == ["pan.csv", "b.CSV", "weather.csv"]
    records = read_records([folder])
    a, b = (rows for _, rows in records.table.groupby("station"))
    assert a.pan_mm.equals(RECORD.pan_mm)
    assert (a.latitude[0], a.donors[0], b.donors.count()) == (-12, "B;C", 0)
    assert (records.names, records.options.edits) == ({"A": "Alder Flat"}, folder / "edits.csv")
    assert len(records.files) == 6


def test_files_read_one_by_one_combine_to_the_same_rows_again_and_again(folder):
    options, whole = ReadOptions().with_folders([folder]), read_records([folder]).table
    listed = read_sites(open_sites(options.stations, Notes()), Notes())
    files = [read_file(path, load_mapping(options)) for path in record_files(folder)]
    pd.testing.assert_frame_equal(combine(files, listed, options, None, Notes()).table, whole)
    one = combine(files, listed, options, files[0].stations, Notes()).table
    pd.testing.assert_frame_equal(one, whole[:60], check_categorical=False)
    assert combine(files, listed, options, ["gone"], Notes()).table.empty


def test_an_earlier_output_in_the_folder_may_be_replaced_but_not_a_record(folder):
    inputs = ReadOptions().inputs([folder])
    check_outputs([folder / "yesterday.csv"], inputs)
    for name in ("weather.csv", "stations.csv"):
        with pytest.raises(OutputError, match="is an input"):
            check_outputs([folder / name], inputs)


def test_a_folder_that_is_empty_or_out_of_reach_is_refused(tmp_path):
    with pytest.raises(RecordError, match="no records under"):
        read_records([tmp_path])
    with pytest.raises(RecordError, match="cannot list"):
        record_files(tmp_path / "gone")
