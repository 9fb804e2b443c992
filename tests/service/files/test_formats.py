"""The formats that need no options, on made-up files of their shapes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from service.files.formats import shipped_formats, shipped_mappings
from service.files.mapping import load_mapping
from service.files.notes import RecordError
from service.files.options import Layout, ReadOptions

BUREAU_HEADER = (
    ',"Date","Minimum temperature (°C)","Maximum temperature (°C)","Rainfall (mm)",'
    '"Evaporation (mm)","Sunshine (hours)","Speed of maximum wind gust (km/h)",'
    '"9am Temperature (°C)","9am relative humidity (%)","9am cloud amount (oktas)",'
    '"9am wind speed (km/h)","3pm Temperature (°C)","3pm relative humidity (%)",'
    '"3pm cloud amount (oktas)","3pm wind speed (km/h)"'
)
AUS_HEADER = (
    "Location,Date,MinTemp,MaxTemp,Rainfall,Evaporation,Sunshine,WindGustSpeed,"
    "Temp9am,Humidity9am,Cloud9am,WindSpeed9am,Temp3pm,Humidity3pm,Cloud3pm,WindSpeed3pm"
)
JANUARY = ",2020-01-31,11,31,0,5.2,9,54,21,70,2,Calm,29,30,4,36"
FEBRUARY = ",2020-02-1,12,32,3,6.4,8,72,22,80,,18,30,,6,18"
LAST_OF_JANUARY = {
    **{"tmax_c": 31, "tmin_c": 12, "rh_pct": 50, "wind_ms": 5, "sunshine_h": 9, "rain_mm": 3},
    **{"pan_mm": 6.4, "x_cloud_oktas": 3, "x_gust_ms": 15, "x_rh_3pm": 30, "x_temp_3pm": 29},
    **{"x_rh_next_9am": 80, "x_temp_next_9am": 22, "x_wind_next_9am": 5, "wind_height_m": 10},
}


def bureau(row):
    titles = [
        '"Daily Weather Observations for Nowhere, Victoria"',
        '"Temperature and wind are from Nowhere Park {station 000111}"',
        '"Cloud, evaporation and sunshine are from Nowhere Airport {station 000222}"',
    ]
    return "\r\n".join([*titles, "", BUREAU_HEADER, row, ""]).encode("latin-1")


def test_the_9am_shift_crosses_files_given_in_any_order(read_saved):
    table = read_saved(bureau(FEBRUARY), bureau(JANUARY)).table
    assert read_saved(bureau(JANUARY)).names == {"000222": "Nowhere"}
    assert table.date.dt.strftime("%m-%d").tolist() == ["01-30", "01-31", "02-01"]
    assert table.iloc[1, 2:].to_dict() == LAST_OF_JANUARY
    assert table.pan_mm[0] == 5.2
    assert np.isnan(table.rh_pct[2])  # 9 am alone is not the day's humidity


def test_weather_aus_reads_as_the_monthly_files_do(read_saved):
    table = read_saved(f"{AUS_HEADER}\nNowhere{JANUARY}\nNowhere{FEBRUARY}\n").table
    assert table.iloc[1, 2:].to_dict() == LAST_OF_JANUARY


def test_a_mapping_for_one_file_leaves_a_known_format_beside_it_alone(read_saved):
    other = "station,date,Wind,pan_mm\nB,2020-01-31,10,4\n"
    said = {"columns": {"wind_ms": "Wind"}, "units": {"wind_ms": "mph"}, "next_morning": ["pan_mm"]}
    table = read_saved(bureau(JANUARY), bureau(FEBRUARY), other, **said).table
    assert table.iloc[1, 2:].to_dict() == LAST_OF_JANUARY
    assert table.wind_ms.iloc[-1] == 4.4704


# By element and day of February 2001. A star marks a failed quality check.
GHCN = {
    "TMAX": {1: "215", 2: "220", 3: "600*", 4: "230", 5: "200"},
    "TMIN": {1: "-15"},
    "PRCP": {1: "33"},
    "EVAP": {1: "43", 5: "881*"},
    "MDEV": {4: "120"},
    "DAEV": {4: "3"},
    "WDMV": {1: "216"},
    "MDWM": {4: "324"},
    "DAWM": {4: "3"},
    "SNOW": {1: "0"},
}
ID = "USC00000001"


def split(cell):
    return cell.rstrip("*"), "X" if cell.endswith("*") else ""


def dly():
    def line(element, days):
        cells = (split(days.get(day, "-9999")) for day in range(1, 32))
        return f"{ID}200102{element}" + "".join(f"{value:>5} {flag:1} " for value, flag in cells)

    return "\n".join(line(*each) for each in GHCN.items()) + "\n"


def by_station():
    return "".join(
        "{},200102{:02},{},{},,{},7,0800\n".format(ID, day, element, *split(cell))
        for element, days in GHCN.items()
        for day, cell in days.items()
    )


def access():
    table = pd.DataFrame({"STATION": ID, "DATE": [f"2001-02-0{day}" for day in range(1, 6)]})
    for element, days in GHCN.items():
        values, flags = zip(*(split(days.get(day, "")) for day in range(1, 6)), strict=True)
        table[element] = [f"{value:>5}" if value else "" for value in values]
        table[f"{element}_ATTRIBUTES"] = [f",{flag},7" for flag in flags]
    return table.to_csv(index=False, quoting=1)


LONG_HEADER = "ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG,OBS_TIME\n"
GHCN_FORMS = {
    "dly": dly(),
    "dly, edited": "Saved today\r\n" + "\r\n".join(map(str.rstrip, dly().splitlines())),
    "by station": by_station(),
    "by station, with a header": LONG_HEADER + by_station(),
    "by station, semicolons": by_station().replace(",", ";"),
    "access": access(),
}


@pytest.mark.parametrize("form", GHCN_FORMS)
def test_ghcn_daily(form, read_saved):
    records, nan = read_saved(GHCN_FORMS[form]), np.nan
    expected = {
        "tmax_c": [21.5, 22, nan, 23, 20],
        "tmin_c": [-1.5, nan, nan, nan, nan],
        "wind_ms": [2.5, 1.25, 1.25, 1.25, nan],
        "rain_mm": [3.3, nan, nan, nan, nan],
        "pan_mm": [4.3, nan, nan, 12, nan],
        "pan_days": [nan, nan, nan, 3, nan],
        "wind_height_m": 0.5,
    }
    pd.testing.assert_frame_equal(records.table.iloc[:, 2:], pd.DataFrame(expected))
    assert records.table.date[0] == pd.Timestamp("2001-02-01")
    told = " ".join(records.notes)
    for words in ("no shift", "pan height", "no latitude", "1 EVAP value that failed", "SNOW"):
        assert words in told


@pytest.mark.parametrize("form", [dly, by_station, access])
def test_the_days_of_a_failed_total_are_not_those_of_the_days_reading(
    form, read_saved, monkeypatch
):
    monkeypatch.setitem(GHCN, "MDEV", {4: "999*"})
    monkeypatch.setitem(GHCN, "EVAP", {4: "43"})
    table = read_saved(form()).table
    assert (table.pan_mm[3], table.pan_days.count()) == (4.3, 0)


def test_a_damaged_dly_line_is_listed(read_saved):
    first, second, *rest = dly().splitlines()
    records = read_saved("\n".join([first, second[:100], *rest]))
    assert "tmin_c" not in records.table
    assert any(note.endswith("could not read 1 line: 2") for note in records.notes)


def test_a_dly_file_without_evaporation_is_a_weather_station(read_saved):
    assert read_saved(dly().splitlines()[0]).table.tmax_c[0] == 21.5


def test_two_ghcn_values_for_one_day_are_refused(read_saved):
    with pytest.raises(RecordError, match=r"pan_mm for 2001-02-01: 4.3 .* 5 \(.* line 16\)"):
        read_saved(by_station() + f"{ID},20010201,EVAP,50,,,7,\n")


def test_an_order_from_climate_data_online_must_say_its_units(read_saved):
    order = f"STATION,DATE,EVAP,EVAP_ATTRIBUTES,TMAX\n{ID},2001-02-01,0.25,,50\n"
    with pytest.raises(RecordError, match="Add --unit tmax_c=UNIT --unit pan_mm=UNIT"):
        read_saved(order)
    table = read_saved(order, units={"pan_mm": "in", "tmax_c": "F"}).table
    assert (table.pan_mm[0], table.tmax_c[0]) == (6.35, 10)


SILO = {
    "text": """"17701231" 365 31/12/1770 -99.9 999 -99.9 999 9999.9 999 999.9 999 999.9 999
""
" * Patched Point data for station: 99001 FERN CREEK      Lat: -27.50 Long: 151.25"
" * Elevation:  340m "
Date       Day Date2      T.Max Smx T.Min Smn Rain Srn  Evap Sev Radn   Ssl VP   Svp RHmaxT RHminT
(yyyymmdd)  () (ddmmyyyy)  (oC)  ()  (oC)  () (mm)  ()  (mm)  () (MJ/m2) () (hPa) ()   (%)    (%)
20110101     1  1-01-2011  30.0   0  19.0   0  0.0   0   6.4   0  24.0   25  20.0  0   47.1   91.0
20110102     2  2-01-2011  31.0  75  20.0  25  2.5   0   7.0  25  25.0   25  21.0  0   46.7   89.8
""",
    "CSV": """station,YYYY-MM-DD,daily_rain,max_temp,max_temp_source,min_temp,vp,evap_pan,\
evap_pan_source,radiation,metadata
99001,2011-01-01,0.0,30.0,0,19.0,20.0,6.4,0,24.0,"name=FERN CREEK"
99001,2011-01-02,2.5,31.0,75,20.0,21.0,7.0,25,25.0,"latitude= -27.5000"
""",
    "APSIM": """[weather.met.weather]
!station number = 99001
!station name =  FERN CREEK
latitude = -27.50  (DECIMAL DEGREES)
!Made up on 20200101 " for a test
year  day radn  maxt   mint  rain  evap    vp   code
 ()   () (MJ/m^2) (oC)  (oC)  (mm)  (mm) (hPa)     ()
2011   1   24.0  30.0  19.0   0.0   6.4  20.0 200000
2011   2   25.0  31.0  20.0   2.5   7.0  21.0 272020
""",
}


@pytest.mark.parametrize("form", SILO)
def test_silo_gives_only_the_pan_that_was_observed(form, read_saved):
    records = read_saved(SILO[form])
    first, second = records.table.iloc[1:].to_dict("records")
    expected = {"station": "99001", "date": pd.Timestamp("2011-01-01"), "tmax_c": 30, "tmin_c": 20}
    assert first.items() >= (expected | {"rain_mm": 2.5, "pan_mm": 6.4, "solar_mj_m2": 24}).items()
    assert (first["latitude"], records.names) == (-27.5, {"99001": "FERN CREEK"})
    assert first["rh_pct"] == pytest.approx(60.8, abs=0.1)
    assert np.isnan([second["pan_mm"], second["tmax_c"]]).all()


CONAGUA_TITLES = """REGISTRO DIARIO HISTÓRICO

 ESTACIÓN  : 99002
 NOMBRE    : LOMA ALTA
 LATITUD   : 019.250 °
 LONGITUD  : -103.5 °
 ALTITUD   : 1,594 msnm

"""


@pytest.mark.parametrize(
    "table",
    [
        "FECHA\t\tPRECIP\tEVAP\tTMAX\tTMIN\n\t\t(mm)\t(mm)\t(°C )\t(°C)\n"
        "2011-02-01\t0.6\t5.7\t22\t8.5\n2011-02-02\tNULO\tNULO\t23\t9\n",
        "           PRECIP  EVAP   TMAX   TMIN\n  FECHA     (MM)   (MM)   (°C)   (°C)\n"
        "01/02/2011  0.6   5.7    22     8.5\n02/02/2011  Nulo  Nulo    23     9\n---------\n",
    ],
)
def test_conagua(table, read_saved):
    records = read_saved((CONAGUA_TITLES + table).encode("latin-1"))
    assert records.table.iloc[0].to_dict() == {
        **{"station": "99002", "date": pd.Timestamp("2011-02-01"), "tmax_c": 22, "tmin_c": 8.5},
        **{"rain_mm": 0.6, "pan_mm": 5.7, "latitude": 19.25, "longitude": -103.5},
        "elevation_m": 1594,
    }
    assert (records.table.pan_mm.count(), records.names) == (1, {"99002": "LOMA ALTA"})


def test_inmet(read_saved):
    records = read_saved(
        "Nome: RIO FUNDO\nCodigo Estacao: 99003\nLatitude: -5.5\nAltitude: 126.33\n\n"
        "Data Medicao;EVAPORACAO DO PICHE, DIARIA(mm);INSOLACAO TOTAL, DIARIO(h);"
        "TEMPERATURA MAXIMA, DIARIA(°C);VENTO, VELOCIDADE MEDIA DIARIA(m/s);\n"
        "2008-03-01;null;8,8;32,1;,5;\n2008-03-02;2,4;7;null;1,6;\n"
    )
    assert records.table.iloc[0, 2:].to_dict() == {
        **{"tmax_c": 32.1, "wind_ms": 0.5, "sunshine_h": 8.8, "pan_mm": 2.4},
        **{"latitude": -5.5, "elevation_m": 126.33, "wind_height_m": 10},
    }
    assert any("Piche evaporimeter, not of a pan" in note for note in records.notes)


def hong_kong(title, *cells):
    header = "年/Year,月/Month,日/Day,數值/Value,數據完整性/data Completeness"
    rows = [f"2020,5,{day},{cell}" for day, cell in enumerate(cells, 1)]
    return "\n".join(["標題 - 山", title, header, *rows, "", "C 完整/data Complete", ""]).encode()


def test_hong_kongs_files_of_one_variable_each(read_saved):
    table = read_saved(
        hong_kong("Daily Total Evaporation (mm) at Kite Hill", "4.5,C", "***,", "1.0,#"),
        b"\xa5\x81" + hong_kong("Mean Wind Speed (km/h) - Kite Hill", "18,C", "36,C", "9,C"),
        hong_kong("Total Rainfall (mm) - Kite Hill", "Trace,C", "2,C", "0,C"),
        hong_kong("Daily Maximum Temperature (°C) at the Old Fort", "30,C"),
    ).table
    assert table.station.tolist() == ["Kite Hill"] * 3 + ["Old Fort"]
    assert (table.pan_mm[0], table.pan_mm.count(), table.tmax_c[3]) == (4.5, 1, 30)
    assert (table.wind_ms[1], table.rain_mm[0]) == (10, 0)


def test_climate_data_online(read_saved):
    start = "Product code,Bureau of Meteorology station number,Year,Month,Day,"
    rain = "Rainfall amount (millimetres),Period over which rainfall was measured (days),Quality\n"
    rain += "IDCJAC0009,000222,2020,02,02,2.4,1,Y\nIDCJAC0009,000222,2020,02,05,9.0,3,Y\n"
    sun = "Daily global solar exposure (MJ/m*m)\nIDCJAC0016,000222,2020,02,01,25.5\n"
    table = read_saved(start + rain, start + sun).table
    assert table.iloc[:, [0, 2, 3]].to_numpy().tolist() == [["000222", 25.5, 2.4]]


def test_the_bureaus_ordered_daily_data(read_saved):
    name = "evaporation in 24 hours before 9am (local time)"
    header = f"Station Number,Year,Month,Day,{name} in mm,Quality of {name},"
    rows = (
        "Days of accumulation for evaporation\n222,2020,02,04, 14.0,Y, 3\n222,2020,02,05,60,W,1\n"
    )
    table = read_saved(header + rows).table.dropna()
    assert table.iloc[:, 1:].to_numpy().tolist() == [[pd.Timestamp("2020-02-03"), 14, 3]]


def test_a_shipped_format_is_a_mapping_file_like_any_other():
    for path in shipped_mappings():
        own = load_mapping(ReadOptions(mapping=path)).formats[: -len(shipped_formats())]
        assert own
        assert {each.name for each in own} <= {each.name for each in shipped_formats()}


def test_a_user_adds_a_format_without_code(save, read_saved):
    mapping = """
        [formats.Ours]
        signature = ["When", "E"]
        columns = { date = "When", pan_mm = "E", rain_mm = "R" }
        zero_when_blank = ["rain_mm"]
        from_titles.station_name = ['Site (.+)']
    """
    ours, other = "Site Elm\nWhen,E,R\n2020-01-01,4,\n", "station,date,pan_mm\nOak,2020-01-01,5\n"
    table = read_saved(ours, other, mapping=save(mapping, "map.toml")).table
    assert table[["station", "pan_mm"]].to_numpy().tolist() == [["Elm", 4], ["Oak", 5]]
    assert table.rain_mm[0] == 0


def test_a_filled_record_gives_only_its_readings(read_saved):
    filled = "date,observed_mm,pan_mm,source\n2020-01-01,4,4,observed\n2020-01-02,,5,estimated\n"
    assert np.array_equal(read_saved(filled).table.pan_mm, [4, np.nan], equal_nan=True)


def test_a_layout_laid_over_another_keeps_what_it_does_not_say():
    under = Layout(units={"pan_mm": "in", "tmax_c": "F"}, missing=[-1], sheet="A")
    over = Layout(units={"pan_mm": "cm"}, missing=[-2])
    assert under.under(over) == Layout({}, {"pan_mm": "cm", "tmax_c": "F"}, [], [-1, -2], sheet="A")


def test_the_manuals_mappings_are_valid_and_the_last_reads_korean_files(save, read_saved):
    docs = Path(__file__).parents[3] / "docs"
    manual = "".join((docs / name).read_text("utf-8") for name in ("records.md", "formats.md"))
    for text in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL):
        load_mapping(ReadOptions(mapping=(mapping := save(text, "map.toml"))))
    header = ",".join(re.findall(r'= "([^c].*)"', text))
    record = f"{header}\n108,2020-05-01,4.5,25,12,60,2.5,9,\n".encode("cp949")
    row = read_saved(record, mapping=mapping).table.iloc[0]
    assert (row.station, row.pan_mm, row.rain_mm, row.wind_ms) == ("108", 4.5, 0, 2.5)


def test_a_silo_order_without_the_pan_is_a_weather_station(read_saved):
    text = "station,YYYY-MM-DD,max_temp,max_temp_source\n7,2019-01-01,30,25\n7,2019-01-02,31,75\n"
    table = read_saved(text).table
    assert "pan_mm" not in table
    assert table.tmax_c.dropna().tolist() == [30]
