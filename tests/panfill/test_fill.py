"""`panfill fill`, `panfill inspect` and `panfill.fill_gaps`."""

import os
import subprocess
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest

import panfill
from service.errors import PanfillError
from tests.support.records import made_up_record

RECORD = made_up_record(days=400).assign(latitude=-30).drop(index=range(100, 110))


def run_python(code, *arguments, **variables):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def test_fill_writes_every_day_and_says_what_it_did(invoke, save, tmp_path):
    result = invoke("fill", save(RECORD.assign(remark="a")), "-o", tmp_path / "out.csv")
    filled = pd.read_csv(tmp_path / "out.csv", dtype={"station": str})
    assert filled.station.unique().tolist() == ["014015"]
    assert np.array_equal(filled.observed_mm, RECORD.pan_mm.reindex(range(400)), equal_nan=True)
    assert filled.pan_mm.ge(0).all()
    assert "400 days of 1 station" in result.stdout
    assert "10 seasonal" in result.stdout
    assert "ignored the columns remark" in result.stderr


def test_flags_describe_a_foreign_table(invoke, save, tmp_path):
    theirs = RECORD.assign(tmax_c=RECORD.tmax_c * 1.8 + 32, pan_mm=RECORD.pan_mm.fillna(-1))
    theirs = theirs.drop(columns=["station", "latitude"]).rename(columns={"pan_mm": "E=pan"})
    span = ["--from", "2019-02-01", "--to", "2019-03-31"]
    invoke("fill", save(RECORD), *span, "-o", tmp_path / "ours.csv")
    flags = [
        "--column",
        "pan_mm=E=pan",
        "--unit",
        "tmax_c=F",
        "--missing=-1",
        "--site=latitude=-30",
    ]
    flags += ["--station-name", "014015", *span]
    invoke("fill", save(theirs), *flags, "-o", tmp_path / "theirs.csv")
    assert (tmp_path / "theirs.csv").read_text() == (tmp_path / "ours.csv").read_text()
    assert len(pd.read_csv(tmp_path / "ours.csv")) == 59


def test_sums_report_and_comparators_never_change_the_fill(invoke, save, tmp_path):
    plain, full, sums, report = (tmp_path / name for name in ("a.csv", "b.csv", "s.csv", "r.html"))
    invoke("fill", save(RECORD), "-o", plain)
    more = ["--sums", sums, "--water-year-start", 1, "--report", report, "--compare", "linear"]
    result = invoke("fill", save(RECORD), "-o", full, *more)
    assert full.read_bytes() == plain.read_bytes()
    year = pd.read_csv(sums).query("period == 'water_year' and complete")
    assert year.pan_mm.item() == pytest.approx(pd.read_csv(full).pan_mm[:365].sum(), abs=0.01)
    assert "014015" in report.read_text()
    assert {"denfis", "linear"} <= set(result.stdout.split())


def test_a_year_mistyped_into_the_past_is_kept_but_does_not_start_the_record(
    invoke, save, tmp_path
):
    source, more = save(RECORD.replace("2019-01-20", "1919-01-20")), tmp_path / "more"
    flags = ["--sums", f"{more}.csv", "--report", f"{more}.html"]
    result = invoke("fill", source, "-o", tmp_path / "out.csv", *flags)
    filled = pd.read_csv(tmp_path / "out.csv")
    assert (len(filled), *filled.date[:2]) == (401, "1919-01-20", "2019-01-01")
    assert filled.observed_mm[0] == RECORD.pan_mm[19]
    assert "unconfirmed" in filled["flags"][0]
    assert "no rows between 1919-01-20 and 2019-01-01" in result.stderr


def test_a_first_reading_after_a_day_of_weather_alone_is_not_ambiguous(invoke, save, tmp_path):
    invoke("fill", save(RECORD), "--next-morning", "tmin_c", "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").pan_mm[1] == RECORD.pan_mm[0]


def test_a_year_mistyped_far_ahead_fills_no_gap(invoke, save, tmp_path):
    invoke("fill", save(RECORD.replace("2019-01-20", "2026-01-20")), "-o", tmp_path / "out.csv")
    filled = pd.read_csv(tmp_path / "out.csv")
    assert (len(filled), filled.observed_mm.iloc[-1]) == (401, RECORD.pan_mm[19])


def test_a_repeated_option_is_a_variable_with_semicolons(invoke, save, tmp_path, monkeypatch):
    monkeypatch.setenv("PANFILL_COLUMN", "pan_mm=Pan Evap;date=Read on")
    source = save(RECORD.rename(columns={"pan_mm": "Pan Evap", "date": "Read on"}))
    invoke("fill", source, "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").observed_mm.count() == RECORD.pan_mm.count()


def test_max_rules_reaches_the_model(invoke, save, tmp_path):
    invoke("fill", save(RECORD), "--max-rules", 2, "--dthr", 0.01, "-o", tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").rules.max() == 2


@pytest.mark.parametrize("option", ["--output", "--report", "--sums"])
def test_no_output_replaces_an_input(option, invoke, save, tmp_path):
    stations = save("station,latitude\n014015,-30\n", "stations")
    with pytest.raises(PanfillError, match="is an input"):
        invoke("fill", save(RECORD), "--stations", stations, "-o", tmp_path / "o", option, stations)


@pytest.mark.parametrize(
    "flags",
    [
        ["-o", "out.xlsx"],
        ["--report", "x.pdf"],
        ["--pan-coefficient", "a"],
        ["--unit", "F"],
        ["--site", "latitude=north"],
    ],
)
def test_a_bad_flag_is_a_usage_error(flags, invoke, save, tmp_path):
    assert invoke("fill", save(RECORD), "-o", tmp_path / "out.csv", *flags).exit_code == 2


def test_a_refusal_is_one_message_and_no_file(save, tmp_path):
    source, output = save(RECORD.assign(pan_mm=RECORD.pan_mm * 10)), tmp_path / "out.csv"
    done = run_python("from panfill.cli import main; main()", "fill", source, "-o", output)
    assert (done.returncode, output.exists()) == (1, False)
    (message,) = done.stderr.splitlines()
    assert message.startswith(f"panfill: {source}, station 014015: pan_mm looks like tenths")


def test_help_imports_nothing_heavy():
    code = "import sys, panfill.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert run_python(code).stdout == "set()\n"


def test_compiling_is_announced_once_and_a_cached_run_is_silent(save):
    code = """
import numba
from panfill.console import announce_compiling
announce_compiling()
double = numba.njit(cache=True)(lambda x: 2 * x)
double(1), double(1.0)
"""
    script = save(code, "script.py")
    runs = [
        subprocess.run([sys.executable, script], capture_output=True, text=True) for _ in range(2)
    ]
    assert [(run.returncode, run.stderr.count("Compiling")) for run in runs] == [(0, 1), (0, 0)]


def test_a_name_cannot_steer_or_crash_the_terminal(save):
    source = save("date,pan_mm,\x1b[2J\u6771\n1994-07,5,\n")
    code = "from panfill.cli import main; main()"
    assert (
        "columns ?[2J\\u6771\n"
        in run_python(code, "inspect", source, PYTHONIOENCODING="ascii").stdout
    )


def test_inspect_shows_columns_gaps_and_totals(invoke, save):
    record = RECORD.copy()
    record.loc[382:385, "pan_mm"] = [np.nan] * 3 + [record.pan_mm.loc[382:385].sum()]
    lines = [line.split() for line in invoke("inspect", save(record)).stdout.splitlines()]
    assert ["wind_ms", "wind_ms", "m/s"] in lines
    read = record.pan_mm.count()
    row = f"014015 2019-01-01 2020-02-04 {read} {400 - read} 25 10 from 2019-04-11 0 1 0"
    assert row.split() in lines


def test_inspect_shows_what_would_stop_fill(invoke, save):
    assert (
        "looks like °F" in invoke("inspect", save(RECORD.assign(tmax_c=RECORD.tmax_c + 60))).stdout
    )
    months = invoke("inspect", save("date,pan_mm\n1994-07,5\n1994-09,4\n")).stdout
    assert months.splitlines()[-3].split() == ["record", "1994-07", "1994-09", "2", "1"]


def test_inspect_prints_only_a_mapping_for_an_unknown_table(invoke, save):
    result = invoke("inspect", save(RECORD.rename(columns={"pan_mm": "Evap (in)"})))
    mapping = tomllib.loads(result.stdout)
    assert (mapping["columns"]["pan_mm"], mapping["units"]["pan_mm"]) == ("Evap (in)", "in")


def test_the_python_call_gives_what_the_command_writes(invoke, save, tmp_path):
    invoke("fill", save(RECORD), "-o", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype={"station": str}).fillna({"flags": ""})
    theirs = RECORD.set_index(pd.DatetimeIndex(RECORD.date).rename(None))
    theirs = theirs.drop(columns=["date", "latitude"]).rename(columns={"pan_mm": "Evap"})
    before, stations = theirs.copy(), pd.DataFrame({"station": ["014015"], "latitude": -30})
    with pytest.warns(UserWarning, match="Evap in mm"):
        filled = panfill.fill_gaps(theirs, stations, columns={"pan_mm": "Evap"})
    pd.testing.assert_frame_equal(theirs, before)
    assert filled.columns.tolist() == written.columns.tolist()
    for name in ("station", "pan_mm", "source", "estimate_mm", "upper_mm", "flags"):
        assert filled[name].tolist() == written[name].tolist()
    assert len(filled.attrs["notes"]) == 1


def test_the_python_call_refuses_an_unknown_keyword():
    with pytest.raises(PanfillError, match="Try units"):
        panfill.fill_gaps(RECORD, unit={})


def test_fill_gaps_says_that_it_needs_a_data_frame():
    with pytest.raises(PanfillError, match="must be DataFrames"):
        panfill.fill_gaps("record.csv")


def test_kelvin_is_offered_beside_tenths():
    record = made_up_record()
    with pytest.raises(PanfillError, match="could also be 'K'"):
        panfill.fill_gaps(record.assign(tmax_c=record.tmax_c + 273.15))
