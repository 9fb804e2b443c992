"""A folder that changes while it is read."""

import os
import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.files.notes import RecordError
from service.files.options import ReadOptions
from service.files.read import read_records
from service.files.watching import attempts, watcher
from service.files.watching.folder import WatchedFolder
from tests.support.folder import HEADER, rows


@pytest.fixture
def folder(tmp_path, at_once):
    (tmp_path / "a.csv").write_text(HEADER + rows("a", 4, 5, 6))
    (tmp_path / "b.csv").write_text(HEADER + rows("b", 7, 8))
    watched = WatchedFolder(tmp_path, ReadOptions(), [tmp_path / "out.csv"])
    assert pans(watched) == {"a": [4, 5, 6], "b": [7, 8]}
    return watched


def pans(folder):
    return {name: own and list(own.readings.pan_mm) for name, own in folder.refresh().items()}


def test_only_the_stations_of_a_new_changed_or_deleted_file_are_reported(folder, tmp_path):
    assert pans(folder) == {}
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "more.csv").write_text(HEADER + rows("A", 9, start=3))
    assert pans(folder) == {"a": [4, 5, 6, 9]}
    (tmp_path / "b.csv").unlink()
    assert pans(folder) == {"b": None}


def test_in_a_file_of_several_stations_only_those_whose_rows_differ_count(folder, tmp_path):
    def save(c, d, e):
        (tmp_path / "all.csv").write_text(HEADER + rows("c", *c) + rows("d", *d) + rows("e", *e))
        return sorted(folder.refresh())

    assert save([1, ""], [2], [3]) == ["c", "d", "e"]
    assert save([1, ""], [2, 2], [3]) == ["d"]
    assert save([1, ""], [2, 2], [3, 4]) == ["e"]
    assert save([1], [2, 2], [3, 4]) == ["c"]
    assert save([1], [2, 2], [3, 4]) == []


def test_a_change_that_keeps_the_size_and_the_time_is_seen(folder, tmp_path):
    before = (path := tmp_path / "b.csv").stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(HEADER + rows("b", 7, 9))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pans(folder) == {"b": [7, 9]}


@pytest.mark.parametrize("name", ["~$a.xlsx", ".~lock.a.csv#", "a.csv.part", "out.csv", "x.png"])
def test_lock_files_and_outputs_are_not_read(folder, tmp_path, name):
    (tmp_path / name).write_text(HEADER + rows("a", 1, 1, 1))
    assert (pans(folder), folder.problems) == ({}, {})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("not a record\n", "a.csv"),
        (HEADER + rows("a", 4, 5)[:-6], "half-written"),
        (HEADER + rows("a", 4, 5, 6, 12.5)[:-4], "half-written"),
        (HEADER + rows("a", 4) + "\0" * 40, "half-written"),
        (HEADER + rows("a", 4, 5) + rows("a", 9), "different values"),
    ],
)
def test_a_bad_file_keeps_its_last_good_content(folder, tmp_path, caplog, content, cause):
    (tmp_path / "a.csv").write_text(content)
    (tmp_path / "b.csv").write_text(HEADER + rows("b", 7, 8, 9))
    assert pans(folder) == {"b": [7, 8, 9]}
    assert cause in folder.complaints()[tmp_path / "a.csv"]
    (tmp_path / "later.csv").write_text(HEADER + rows("a", 3, start=3))
    assert pans(folder) == {"a": [4, 5, 6, 3]}
    assert caplog.text.count("The last good content is kept.") == 1
    (tmp_path / "a.csv").write_text(HEADER + rows("a", 4, 5, 2))
    assert (pans(folder), folder.problems) == ({"a": [4, 5, 2, 3]}, {})


def test_a_last_line_left_open_counts_after_a_wait_but_a_cut_one_never(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(attempts, "UNFINISHED_S", 0)
    (tmp_path / "a.csv").write_text(HEADER + rows("a", 4, 5, 6, 7)[:-1])
    (tmp_path / "b.csv").write_text(HEADER + rows("b", 7, 8, 9)[:-6])
    assert pans(folder) == {"a": [4, 5, 6, 7]}


@pytest.mark.parametrize("end", ["", "\nEnd of record"])
def test_a_file_that_never_had_a_last_newline_is_read_at_once(folder, tmp_path, end):
    for values in ([1, 2], [1, 2, 3]):
        (tmp_path / "c.csv").write_text(HEADER + rows("c", *values)[:-1] + end)
        assert pans(folder) == {"c": values}


def test_a_contradiction_is_taken_in_once_the_other_file_agrees(folder, tmp_path):
    shutil.copy(tmp_path / "a.csv", tmp_path / "copy.csv")
    pans(folder)
    (tmp_path / "a.csv").write_text(HEADER + rows("a", 4, 5, 9))
    assert (pans(folder), list(folder.problems)) == ({}, [tmp_path / "a.csv"])
    (tmp_path / "copy.csv").write_text(HEADER + rows("a", 4, 5, 9))
    assert (pans(folder), folder.problems) == ({"a": [4, 5, 9]}, {})


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_folder_out_of_reach_changes_nothing(folder, tmp_path, leaves_mount_point):
    away = tmp_path.rename(tmp_path.with_suffix(".away"))
    if leaves_mount_point:
        tmp_path.mkdir()
    assert (pans(folder), list(folder.problems)) == ({}, [tmp_path])
    away.replace(tmp_path)
    assert (pans(folder), folder.problems) == ({}, {})


def test_the_option_files_apply_as_they_come_and_keep_their_last_good_content(folder, tmp_path):
    (tmp_path / "stations.csv").write_text("station,latitude\na,-30\n")
    (tmp_path / "mapping.toml").write_text('[units]\npan_mm = "cm"\n')
    (tmp_path / "edits.csv").write_text("station,from,action\nA,2024-01-01,reject\n")
    folder._given = ReadOptions(trust_units=True)
    folder.refresh()
    for name in ("stations.csv", "mapping.toml", "edits.csv"):
        (tmp_path / name).write_text("[[[\n")
    (tmp_path / "a.csv").write_text(HEADER + rows("a", 0.5))
    readings, (edit,) = folder.refresh()["a"]
    assert readings[["pan_mm", "latitude"]].to_numpy().tolist() == [[5, -30]]
    assert (edit.station, edit.action, len(folder.problems)) == ("a", "reject", 3)


def test_nothing_is_read_until_the_mapping_has_been(tmp_path, at_once):
    (tmp_path / "a.csv").write_text(HEADER + rows("a", 4))
    (tmp_path / "mapping.toml").write_text("[[[\n")
    folder = WatchedFolder(tmp_path, ReadOptions())
    assert pans(folder) == {}
    assert "No record is read" in folder.complaints()[tmp_path / "mapping.toml"]
    (tmp_path / "mapping.toml").unlink()
    assert pans(folder) == {"a": [4]}


def test_a_file_saved_by_deleting_and_renaming_never_seems_gone(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "SETTLE_S", 1000)
    monkeypatch.setattr(watcher, "RESTLESS_S", 1000)
    (tmp_path / "a.csv").unlink()
    assert pans(folder) == {}


def test_a_notification_ends_the_wait(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_S", 10_000)
    with folder.watcher.notifications():
        (tmp_path / "c.csv").write_text(HEADER + rows("c", 1))
        folder.watcher.wait()
    assert pans(folder) == {"c": [1]}


VALUES = st.lists(st.integers(4, 5), min_size=1, max_size=3)
CONTENT = st.dictionaries(st.sampled_from("ab"), st.tuples(st.integers(0, 3), VALUES))


@settings(max_examples=20)
@given(st.lists(st.dictionaries(st.sampled_from("xy"), CONTENT), max_size=5))
def test_whenever_fill_can_read_the_folder_the_readings_are_the_same(
    tmp_path_factory, at_once, rounds
):
    path = tmp_path_factory.mktemp("folder")
    (path / "always.csv").write_text(HEADER + rows("c", 1))
    folder, known = WatchedFolder(path, ReadOptions()), {}
    for changes in rounds:
        for name, content in changes.items():
            (path / f"{name}.csv").unlink(missing_ok=True)
            if content:
                own = [rows(k, *values, start=start) for k, (start, values) in content.items()]
                (path / f"{name}.csv").write_text(HEADER + "".join(own))
        known |= folder.refresh()
        try:
            expected = read_records([path]).table.astype({"station": str})
        except RecordError:
            assert folder.problems
        else:
            tables = [own.readings for _, own in sorted(known.items()) if own]
            found = pd.concat(tables, ignore_index=True).astype({"station": str})
            pd.testing.assert_frame_equal(found, expected)
