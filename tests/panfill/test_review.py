"""Edits, spells, provenance and validation, through the commands and the Python calls."""

import hashlib
import json
import re
from importlib.metadata import version

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest

import panfill
from service.files.edits import read_edits, write_edits
from service.files.results import write_readings
from service.record.messages import encode_edit, parse_message
from simulators.faults import inject, parse_fault
from simulators.synthetic import network
from tests.support.messages import Follower, record_of
from tests.support.records import made_up_record

RECORD = made_up_record(400, station="a").assign(latitude=-30)
LEAKY = inject(network(1, 6), [parse_fault("step=35,from=2022-03-01,to=2022-08-31")])
EDITS = """station,from,to,action,field,value,by,reason
a,2019-02-01,2019-02-10,reject,,,Al,frogs
a,2019-02-05,,clear,,,Al,
a,2019-03-01,,set,,1.5,Al,
a,2019-04-01,2019-04-03,adjust,,2,Al,
a,2019-05-01,2019-05-09,set,wind_ms,9,Al,
a,2019-06-01,,reject,,,Al,
a,2019-06-01,,clear,,,Al,
a,2019-06-01,,reject,,,Al,
"""


def filled(path):
    return pd.read_csv(path, index_col="date").fillna({"flags": ""})


@pytest.mark.parametrize("series", [[], ["--live"]])
def test_edits_decide_their_days_and_leave_the_readings(series, invoke, save, tmp_path):
    edits = save(EDITS, "edits.csv")
    invoke("fill", save(RECORD), "--edits", edits, "-o", tmp_path / "out.csv", *series)
    days = filled(tmp_path / "out.csv")
    np.testing.assert_array_equal(days.observed_mm, RECORD.pan_mm)
    dates = ["2019-02-04", "2019-02-05", "2019-03-01", "2019-04-02", "2019-06-01"]
    assert days.source[dates].tolist() == ["estimated", "observed", "edited", "edited", "estimated"]
    assert days.pan_mm[dates[2:4]].tolist() == [1.5, days.observed_mm[dates[3]] / 2]
    assert days["flags"].str.contains("edited").sum() == 9 + 1 + 3 + 9 + 1


def test_edits_give_the_same_in_a_file_a_frame_and_messages_sent_twice(invoke, save, tmp_path):
    edits = save(EDITS, "edits.csv")
    invoke("fill", save(RECORD), "--edits", edits, "--live", "-o", tmp_path / "out.csv")
    expected = filled(tmp_path / "out.csv").pan_mm.tolist()
    assert (
        panfill.fill_gaps(RECORD, edits=pd.read_csv(edits), live=True).pan_mm.tolist() == expected
    )

    follower, messages = Follower(RECORD), [encode_edit(edit)[1] for edit in read_edits(edits)]
    follower.take([(parse_message(m), (10**12, 0, i)) for i, m in enumerate(messages * 2)])
    assert follower.days.pan_mm.tolist() == expected

    write_edits(follower.record.edits, tmp_path / "trail.csv")
    trail = pd.read_csv(tmp_path / "trail.csv")
    assert (len(trail), trail["at"].notna().all()) == (8, True)
    assert panfill.fill_gaps(RECORD, edits=trail, live=True).pan_mm.tolist() == expected


def test_an_edit_that_misses_the_record_is_pointed_out(invoke, save, tmp_path):
    edits = save("station,from,action\na,2091-02-01,reject\n", "edits.csv")
    result = invoke("fill", save(RECORD), "--edits", edits, "-o", tmp_path / "out.csv")
    assert "outside their station's record, and change nothing: a 2091-02-01" in result.stderr


def test_written_readings_fill_to_the_same_result(invoke, tmp_path):
    days = made_up_record(200).assign(x_gust=np.arange(200) / 7, wind_height_m=10.0)
    record = record_of(
        days.drop(index=range(50, 53)),
        *({"date": f"2018-{month}", "pan_mm": 16 / 3, "tmax_c": 30.0} for month in (11, 12)),
        {"date": "2019-01", "rain_mm": 1.0, "latitude": -30.123456, "donors": "b;c"},
        {"date": days.date[52], "pan_mm": 14.0, "pan_days": 3, "pan_serviced": True},
        {"date": days.date[9], "tmax_c": None, "correction": True},
        {"date": "2019-08-01"},
    )
    write_readings({"a": record}, tmp_path / "readings.csv")
    invoke("fill", tmp_path / "readings.csv", "--live", "-o", tmp_path / "out.csv")
    follower = Follower()
    follower.record = record
    follower.send()
    for name in ("pan_mm", "source", "estimate_mm", "flags"):
        assert filled(tmp_path / "out.csv")[name].tolist() == follower.days[name].tolist()


def test_silent_days_come_only_with_through(invoke, save, tmp_path):
    invoke("fill", save(RECORD), "-o", tmp_path / "plain.csv")
    invoke("fill", save(RECORD), "--through", "2020-02-14", "-o", tmp_path / "out.csv")
    days = filled(tmp_path / "out.csv")
    assert days["flags"].str.contains("silent").tolist() == [False] * 400 + [True] * 10
    pd.testing.assert_frame_equal(days[:400], filled(tmp_path / "plain.csv"))
    with pytest.raises(panfill.PanfillError, match="yet to come"):
        panfill.fill_gaps(RECORD, through="2999-01-01")


def test_a_record_that_cannot_tell_totals_from_days_stops(invoke, save, tmp_path):
    pairs = RECORD.pan_mm.fillna(5).rolling(2).sum().round(1)
    source = save(RECORD[["station", "date"]].assign(pan_mm=pairs)[1::2])
    with pytest.raises(panfill.PanfillError, match="--pan-days since-last"):
        invoke("fill", source, "-o", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
    invoke("fill", source, "--pan-days", "since-last", "-o", tmp_path / "out.csv")
    assert filled(tmp_path / "out.csv").pan_mm[1:].sum() == pytest.approx(pairs[3::2].sum(), abs=1)


def test_a_spell_is_listed_and_awaits_review_until_an_edit_decides(invoke, save, tmp_path):
    spells = tmp_path / "spells.csv"
    said = invoke("fill", save(LEAKY), "--spells", spells).stdout
    assert re.search(r"2022, where the adjusted total is 1?\d\.\d % lower", said)
    assert "1 spell awaits review" in said
    listed = pd.read_csv(spells)
    assert listed.size_pct.item() == pytest.approx(35, abs=6)
    assert panfill.list_spells(LEAKY).size_pct.item() == pytest.approx(listed.size_pct[0], abs=1e-3)

    edits = save(listed[["station", "from", "to"]].assign(action="adjust"), "edits.csv")
    said = invoke("fill", save(LEAKY), "--edits", edits, "--spells", spells).stdout
    assert (pd.read_csv(spells).status.item(), "awaits" in said) == ("adjusted", False)


def test_sums_have_calendar_years_and_lake_evaporation(invoke, save, tmp_path):
    said = invoke("fill", save(RECORD), "--sums", tmp_path / "s.csv", "--pan-coefficient", 0.7)
    assert "cover filling alone" in said.stdout
    year = pd.read_csv(tmp_path / "s.csv").query("period == 'calendar_year' and complete")
    assert year.lake_mm.item() == pytest.approx(0.7 * year.pan_mm.item(), abs=0.01)
    ours = panfill.sum_periods(RECORD, pan_coefficient=[0.7] * 12).loc[year.index]
    assert ours.lake_mm.item() == pytest.approx(year.lake_mm.item(), abs=0.001)


def test_parquet_says_what_it_was_made_from(invoke, save, tmp_path):
    source, edits = save(RECORD.assign(remark="x")), save(EDITS, "edits.csv")
    invoke("fill", source, "--edits", edits, "--dthr", 0.2, "-o", tmp_path / "out.parquet")
    about = json.loads(pyarrow.parquet.read_metadata(tmp_path / "out.parquet").metadata[b"panfill"])
    assert invoke("--version").stdout == f"panfill {about['version']}\n"
    assert about["version"] == version("panfill")
    assert [file["sha256"] for file in about["files"]] == [
        hashlib.sha256(path.read_bytes()).hexdigest() for path in (source, edits)
    ]
    assert (about["options"]["--dthr"], about["stations"][0]["latitude"]) == ("0.2", -30)
    assert "ignored the columns remark" in about["notes"][0]
    assert (len(about["edits"]), about["edits"][0]["reason"]) == (8, "frogs")


def test_validate_prints_and_writes_what_the_python_call_gives(invoke, save, tmp_path):
    said = invoke("validate", save(RECORD), "--json", tmp_path / "v.json", "--seed", 4).stdout
    document = json.loads((tmp_path / "v.json").read_text())
    written = pd.DataFrame(document["results"])
    assert len(document["provenance"]["stations"]) == written.station.nunique()
    pd.testing.assert_frame_equal(written, panfill.validate_fills(RECORD, seed=4).round(4))
    assert f" {written.rmse_mm[0]:.2f} " in said.splitlines()[3]
    with pytest.raises(panfill.PanfillError, match="needs 60 daily pan readings"):
        invoke("validate", save(RECORD[:50]))


def test_read_files_gives_what_fill_gaps_takes(invoke, save, tmp_path):
    months = "station,date,pan_mm\na,2018-11,5\na,2018-12,6\n"
    paths = save(RECORD), save(months, "months.csv")
    invoke("fill", *paths, "-o", tmp_path / "out.csv")
    days = panfill.fill_gaps(panfill.read_files(*paths))
    assert days.pan_mm.tolist() == filled(tmp_path / "out.csv").pan_mm.tolist()
    assert days.pan_mm[:30].sum() == pytest.approx(150, abs=0.02)


@pytest.mark.parametrize(
    "options",
    [{"dthr": 0}, {"max_rules": 0}, {"max_rules": 2.5}, {"through": "soon"}, {"edits": "e.csv"}],
)
def test_bad_input_to_a_python_call_is_a_panfill_error(options):
    with pytest.raises(panfill.PanfillError):
        panfill.fill_gaps(RECORD, **options)
