"""Records as they were published give the results of their tidied copies."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from service.files.notes import RecordError
from service.files.options import Layout, ReadOptions, UnitSpan
from service.files.read import read_records
from service.model.settings import Settings
from service.network.fill import fill_network
from service.record.estimate import Source
from service.record.tables import records_of


def rmse_mm(table):
    """Over every scored day of every station."""
    days = np.concatenate(
        [each.rows for each in fill_network(records_of(table), Settings(), live=True)]
    )
    scored = days[days["source"] == Source.OBSERVED]
    return np.sqrt(np.mean((scored["estimate_mm"] - scored["observed_mm"]) ** 2))


def test_weather_aus_matches_its_tidied_copy(data):
    options = ReadOptions(stations=data / "australia/stations.csv")
    theirs, tidy = (
        read_records([data / "australia" / name], options).table
        for name in ("weatherAUS.csv", "daily.csv")
    )
    assert rmse_mm(theirs) == pytest.approx(rmse_mm(tidy), rel=0.01)
    # The copy rounds, and lacks the days that only a next morning's reading brings.
    shared = theirs.merge(tidy[["station", "date"]])
    pd.testing.assert_frame_equal(shared, tidy, atol=0.02)


def test_icrisat_with_the_mapping_from_inspect_matches_its_tidied_copy(data, invoke, save):
    path = data / "native/icrisat.csv"
    mapping = invoke("inspect", path).stdout.replace('"?"', '"km/h"')
    theirs = read_records([path], ReadOptions(mapping=save(mapping, "map.toml"))).table
    tidy = read_records(
        [data / "india/daily.csv"], ReadOptions(stations=data / "india/stations.csv")
    )
    assert theirs.filter(like="rh_").columns.tolist() == ["rh_max_pct", "rh_min_pct"]
    assert rmse_mm(theirs) == pytest.approx(rmse_mm(tidy.table), rel=0.01)


def test_darwins_monthly_files_make_one_unbroken_record(data):
    table = read_records(sorted((data / "native/bom").iterdir(), reverse=True)).table
    assert read_records([data / "native/bom"]).names == {"014015": "Darwin"}
    assert table.date.diff().dt.days.max() == 1
    assert table.set_index("date").pan_mm["2017-01-02":"2017-01-04"].tolist() == [4.6, 6.6, 7.2]


def test_chula_vistas_first_thirty_years_are_named(data):
    paths = sorted((data / "native/ghcn").iterdir())
    with pytest.raises(RecordError, match=r"41758.*1918-09-01 to 1948-06-30.*\n.*--skip-station"):
        read_records(paths)
    span = UnitSpan({"pan_mm": "hundredths"}, last=date(1948, 6, 30), station="USC00041758")
    table = read_records(paths, ReadOptions(Layout(spans=[span]))).table
    assert table.groupby("station").pan_mm.median().between(3, 7).all()


def test_the_turkish_record_is_monthly(data):
    records = read_records([data / "turkey/monthly.csv"])
    assert (records.monthly, len(records.table)) == (True, 701)
