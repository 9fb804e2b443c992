"""The formats that need no options, on made-up files of their shapes."""

import numpy as np
import pandas as pd
import pytest

from service.files.notes import RecordError
from service.files.options import Layout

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
    assert table.station.unique().tolist() == ["000222"]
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


def test_a_filled_record_gives_only_its_readings(read_saved):
    filled = "date,observed_mm,pan_mm,source\n2020-01-01,4,4,observed\n2020-01-02,,5,estimated\n"
    assert np.array_equal(read_saved(filled).table.pan_mm, [4, np.nan], equal_nan=True)


def test_a_layout_laid_over_another_keeps_what_it_does_not_say():
    under = Layout(units={"pan_mm": "in", "tmax_c": "F"}, missing=[-1], sheet="A")
    over = Layout(units={"pan_mm": "cm"}, missing=[-2])
    assert under.under(over) == Layout({}, {"pan_mm": "cm", "tmax_c": "F"}, [], [-1, -2], sheet="A")
