"""Small files of the shapes that people export, against answers worked by hand."""

# ruff: noqa: F811

import gzip
import json
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from own_files import hourly, read, rows  # noqa: F401

from pm25.core.errors import InputError
from pm25.core.params import validate
from pm25.files import ALL_SITES, Reading, check, describe, native_step_hours, read_day_files, read_files, sources

TWO_HOURS = "time,A,B\n2024-01-13 00:00,1,2\n2024-01-13 01:00,3,4\n"


@pytest.mark.parametrize(
    "content",
    [
        "time,site,pm25\n2024-01-13 23:00,A,1.5\n2024-01-14 00:00,A,1200",
        "\ufeffReport\nDate,2024-05-05\n\nTIME;Station;PM2.5\n13.01.2024 23:00;A;1,5\n;;\n14.01.2024 00:00;A;1.200\n",
        "Date\tTime\tSite\tPM2_5\n14-Jan-24\t12:00 AM\tA\t1,200\n13-Jan-24\t11:00 PM\tA\t1.5\nTotal\t\t\t1201.5\n",
        "监测时间,站点名称,细颗粒物（毫克/立方米）\n2024年1月13日23时,A,0.0015\n2024年1月14日 0时,A,1.2\n",
        "year,month,day,hour,site,pm25\n,,,,,mg/m3\n2024,1,13,23,A,0.0015\n2024,1,14,0,A,1.2\n",
        "local,location,parameter,value,unit\n2024-01-14T04:30+05:30,A,pm25,1.5,µg/m³\n2024-01-14T00:00Z,A,PM2.5,1.2,mg/m3",
        "time,A\n2024-01-13 23:00-24:00,1.5\n2024-01-14 00:00-01:00,1200\n",
        "time,A\n2024-01-13 15:00-08:00,1.5\n2024-01-13 16:00-08:00,1200\n",
        ",A\n1/13/2024 11:00 PM,1.5\n1/14/2024 12:00 AM,1200\n",
        "timestamp,A (µg/m³)\n1705186800,1.5\n1705190400000,1200\n",
        "Report\r\rtime,A\r2024-01-13 23:00,1.5\r2024-01-14 00:00,1200\r",
        "time,site,pm25\ntime,-,mg/m3\n2024-01-13 23:00,A,0.0015\n2024-01-14 00:00,A,1.2\n",
        "Station: A\ntime,value\n2024011323,1.5\n2024011400,1200\n",
        "date,hour,type,A\n20240113,23,PM2.5,1.5\n20240113,23,PM2.5_24h,9\n20240114,0,PM2.5,1200\n20240114,0,AQI,9\n",
    ],
)
def test_one_record_in_many_shapes(read, content):
    assert rows(read(content, screen=False)) == [("13 23:00", "A", 1.5), ("14 00:00", "A", 1200)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("site,2024-01-01,2024-01-02\nA,1,2", "no header with a time"),
        ("date," + ",".join(map(str, range(24))) + "\n2024-01-01" + ",5" * 24, "column for each hour"),
        (",A,B\ntime,pm25,pm25\n2024-01-01,1,2", "could both be pm25"),
        ("time,pm25\n2024-01-01 13:00-14:00,1\n2024-01-01 14:00-16:00,1", "row 3.*not a time"),
        ("time,feuchte_pct,viento (km/h)\n2024-01-01,80,9", "looks like a quantity"),
        ("time,pm25\n2024-01-01,1,5", "row 2: more cells"),
        ("time,pm25\n2024-01-01,1\n2024-02-30,2", "row 3: '2024-02-30'"),
        ("time,site,pm25\n2024-01-01,A,1\n2024-01-02,,2", "row 3: the site is empty"),
        ("time,pm25\n" + hourly(5, step="7D"), "daily or finer"),
        ("time,pm25\n" + hourly(3) + "2099-01-01,1", "2099-01-01 are past the limits"),
        ("time,pm25,temp\n" + "".join(f"2024-01-0{n},1,28{n}\n" for n in range(1, 6)), "impossible for temperature"),
        ("time," + ",".join(f"s{n}" for n in range(2001)) + "\n2024-01-01" + ",1" * 2001, "limit of 2,000 sites"),
    ],
    ids=lambda value: value[:20],
)
def test_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_spellings_of_one_site_are_one_site(read):
    content = "time,site,pm25\n" + "".join(
        f"2024-01-13 0{hour}:00,{name},1\n"
        for hour, name in enumerate(["North", "North", "north ", "North.", "Ｎｏｒｔｈ"])
    )
    assert read(content).table["site"].tolist() == ["North"] * 5


def test_morning_ranges_are_not_offsets(read):
    content = "time,A\n2024-01-13 07:00-08:00,1\n2024-01-13 08:00-09:00,2\n"
    assert rows(read(content)) == [("13 07:00", "A", 1), ("13 08:00", "A", 2)]


def test_byte_limit_holds_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 500)
    content = (TWO_HOURS + "\n" * 500).encode()
    for saved in (content, gzip.compress(content)):
        with pytest.raises(InputError, match="GB"):
            read(saved)


@pytest.mark.parametrize("options", [{"timezone": "Beijing"}, {"encoding": "ansi?"}, {"columns": {"dust": "x"}}])
def test_wrong_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        validate(Reading, {"files": ["a.csv"]} | options, "params")


def test_what_is_dropped_is_counted(read):
    extra = (
        "2024-01-01 00:00,10\n2099-01-01 00:00,5\n1900-01-01 00:00,5\n2024-01-03 00:00,-999\n2024-01-03 01:00,Calib\n"
    )
    observations = read("time,pm25\n" + hourly(40) + extra + "2024-01-03 02:00,-2\n")
    assert observations.table["pm25"].tolist() == [*range(10, 50), -2]
    assert sorted(observations.quality.values()) == [1] * 5
    assert any("far from all others" in cause and "row 43" in cause for cause in observations.quality)


@pytest.mark.parametrize("order", [1, -1])
def test_the_repeated_hour_of_autumn_stays_two_hours(read, order):
    lines = [f"2024-10-27 0{hour}:00,{n},{n}" for n, hour in enumerate([0, 1, 1, 2], 1)][::order]
    table = read("\n".join(["time,A,B", *lines]), timezone="Europe/London").table
    assert table["time"].dt.tz_convert("UTC").dt.hour.tolist() == [23, 0, 1, 2] * 2
    assert table["pm25"].tolist() == [1, 2, 3, 4] * 2


def test_plain_stamps_need_a_zone_except_to_check(read, tmp_path):
    with pytest.raises(InputError, match="data.csv.*`timezone"):
        read("time,pm25\n2024-10-27 00:00,1\n2024-10-27 01:00,2\n2024-10-27 01:00,3", timezone=None)
    summary = check(Reading(files=["data.csv"]), tmp_path)
    assert summary["start"] == "2024-10-27T00:00:00" and "as written" in describe(summary)


def test_offsets_are_converted(read):
    content = "time,pm25\n2024-01-01T00:00+05:30,1"
    assert rows(read(content, timezone="Asia/Shanghai"))[0][0] == "01 02:30"
    assert rows(read(content, timezone=None))[0][0] == "01 00:00"
    assert rows(read("Time (UTC),pm25\n2024-01-01 00:00,1", timezone="Asia/Shanghai"))[0][0] == "01 08:00"


@pytest.mark.parametrize(("step", "hours"), [("15min", 1), ("h", 1), ("3h", 3), ("5h", 6), ("D", 24)])
def test_native_step(read, step, hours):
    assert native_step_hours(read("time,pm25\n" + hourly(9, step=step))) == hours


@pytest.mark.parametrize(
    ("direction", "u", "v"), [("N", 0, -2), ("west", 2, 0), ("90", -2, 0), ("西南风", 1.41, 1.41), ("ese", -1.85, 0.77)]
)
def test_wind_points_where_the_air_goes(read, direction, u, v):
    table = read(f"time,pm25,wd,Wind speed (km/h)\n2024-01-01,1,{direction},7.2\n2024-01-02,1,calm,0").table
    assert table.loc[0, ["wind_u", "wind_v", "wind_speed"]].tolist() == pytest.approx([u, v, 2], abs=0.01)


def test_units(read):
    head = "date,pm25,Temp (°F),dewp_k,pressure_pa,CO (mg/m³),NO2 (ppb),rain (mm)"
    table = read(f"{head}\n2024-01-01,1,50,273.15,101300,1.2,10,48\n2024-01-02,1,,,,,,0").table
    expected = {"temperature": 10, "dew_point": 0, "pressure": 1013, "co": 1200, "no2": 18.82, "rain": 2}
    assert table.loc[0, list(expected)].to_dict() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("weather", ["time,temp\n2024-01-13 01:00,7", "time,site,temp\n2024-01-13 01:00,Airport,7"])
def test_the_citys_weather_goes_to_every_site(read, weather):
    finer = weather + "\n" + weather.splitlines()[1].replace("01:00", "04:00").replace("7", "8")
    observations = read({"data.csv": TWO_HOURS, "met.csv": finer})
    expected = [(stamp, site, value) for site in "AB" for stamp, value in [("13 01:00", 7), ("13 04:00", 8)]]
    assert rows(observations, "temperature") == expected and len(rows(observations)) == 4


def test_daily_weather_never_enters_an_hourly_table(read):
    stamps = pd.date_range("2024-01-01", periods=72, freq="h")
    copied = "time,pm25,temp\n" + "".join(f"{stamp},{stamp.hour},{stamp.day}\n" for stamp in stamps)
    apart = {"a.csv": "time,pm25\n" + hourly(72), "b.csv": "date,temp\n2024-01-01,1\n2024-01-02,2\n2024-01-03,3"}
    for files in (copied, apart):
        observations = read(files)
        assert "temperature" not in observations.table and len(observations.table) == 72
        assert observations.daily_weather["temperature"].tolist() == [1, 2, 3]
        assert observations.daily_weather["time"].tolist() == list(stamps[::24].tz_localize("UTC"))
    with pytest.raises(InputError, match="b.csv has daily pm25"):
        read(apart | {"b.csv": "time,pm25\n" + hourly(3, "2024-01-05", "D")}, site="A")


def test_a_weather_forecast(read):
    forecast = read("time,temp,pm25\n2024-01-01 00:00,5,1\n2024-01-01 01:00,6,1", need_pm25=False)
    assert rows(forecast, "temperature") == [("01 00:00", ALL_SITES, 5), ("01 01:00", ALL_SITES, 6)]
    assert "pm25" not in forecast.table
    with pytest.raises(InputError, match="No weather"):
        read(TWO_HOURS, need_pm25=False)


def test_sites_from_file_names(read):
    early, late = "time,pm25\n" + hourly(3, "2023-12-31 21:00"), "time,pm25\n" + hourly(3)
    assert set(read({"delhi_2023.csv": early, "delhi_2024.csv": late}).table["site"]) == {"delhi"}
    assert set(read({"north.csv": late, "south.csv": late}).table["site"]) == {"north", "south"}
    with pytest.raises(InputError, match="old.csv and new.csv.*`site"):
        read({"old.csv": early, "new.csv": late})
    assert set(read({"old.csv": early, "new.csv": late}, site={"o*": "X", "new.csv": "Y"}).table["site"]) == {"X", "Y"}


def test_coordinates_are_all_or_nothing(read, tmp_path):
    (tmp_path / "where.csv").write_text("Name;Lon;Lat\nB;116,4;39,9\nA;1;2\nC;0;0\n")
    located = read(TWO_HOURS, coordinates="where.csv").coordinates
    assert located.loc[["A", "B"], ["latitude", "longitude"]].to_numpy().tolist() == [[2, 1], [39.9, 116.4]]
    assert read("time,pm25,lat,lon\n2024-01-01,1,5,6").coordinates.loc["data"].tolist() == [5, 6]
    with pytest.raises(InputError, match="No coordinates for 'B'"):
        read(TWO_HOURS, coordinates={"A": (1, 2)})
    with pytest.raises(InputError, match="latitude, then longitude"):
        read(TWO_HOURS, coordinates={"A": (1, 2), "B": (116, 40)})


def test_a_list_of_sites_with_codes_and_names(read):
    files = {"data.csv": TWO_HOURS, "sites.csv": "station_code,station_name,lat,lon\nA,North,1,2\nB,South,3,4"}
    assert read(files).coordinates.loc["B"].tolist() == [3, 4]


def test_workbook(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    for name in ("North", "South"):
        sheet = book.create_sheet(name)
        sheet.append(["Date", "Time", "PM2.5"])
        sheet.append([datetime(2024, 1, 13), time(23), 1.234])
        sheet.append([datetime(2024, 1, 13), timedelta(hours=24), "2,5"])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="`sheets"):
        read_files(Reading(files=["*.xlsx"], timezone="UTC"), tmp_path)
    both = read_files(Reading(files=["."], timezone="UTC", sheets=["North", "South"], stamps="start"), tmp_path)
    assert rows(both)[1:3] == [("14 00:00", "North", 2.5), ("13 23:00", "South", 1.23)]


def test_day_files(tmp_path):
    head = "date,hour,type,东四,天坛,官园\n"
    files = {
        "1.csv": (head + "20140101,0,PM2.5,1,500000,3\n20140101,0,CO,0.5,,\n20140101,1,PM2.5,4,5").encode(),
        "2.csv": b"",
        "3.csv": b"<html>Not Found</html>",
        "4.csv": gzip.compress((head + "20140104,0,PM2.5,7,8,9\n").encode()),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    days = read_day_files(sorted(tmp_path.iterdir()), "Asia/Shanghai", ["东四", "天坛"])
    assert days.table["pm25"].tolist() == [1, 4, 7, 8]  # the 5 ends a line that was cut short
    assert np.nansum(days.table["co"]) == 500
    assert sorted(days.quality.values()) == [1, 1, 1, 1, 2]
    assert "4.csv is gzip under another name, unpacked" in days.quality
    (tmp_path / "5.csv").write_text(head + "20140105,0,PM2.5,7,8,9\n20140199,0,PM2.5,7,8,9\n", encoding="utf-8")
    with pytest.raises(InputError, match="5.csv, row 3"):
        read_day_files(sorted(tmp_path.iterdir()), "Asia/Shanghai")


@pytest.mark.parametrize(
    "column",
    ["Max", "Median", "Limit", "min", "Daily max (µg/m³)", "WHO guideline", "City average", "Std. dev.", "P95"],
)
def test_a_summary_or_limit_is_no_site(read, column):
    assert set(read(f"time,Max Planck Street,B,{column}\n2024-01-01,1,2,3").table["site"]) == {"Max Planck Street", "B"}


def test_dashes_and_quotes_do_not_make_two_sites(read):
    names = ["O'Hara - East", "O'Hara - East", "O’Hara – East", "O'Hara—East"]
    content = "time,site,pm25\n" + "".join(f"2024-01-13 0{hour}:00,{name},1\n" for hour, name in enumerate(names))
    assert read(content).table["site"].tolist() == ["O'Hara - East"] * 4


def test_the_sign_of_a_flag_counts(read):
    content = "time,pm25,Validity\n2024-01-01,10,1\n2024-01-03,500,-1\n2024-01-02,14,1.0\n2024-01-04,0,-99"
    assert read(content, valid=[1]).table["pm25"].tolist() == [10, 14]
    assert read(content, valid=[-1]).table["pm25"].tolist() == [500]


def test_a_bound_keeps_the_peak(read):
    observations = read("time,pm25\n2024-01-01,400\n2024-01-02,>500\n2024-01-03,≥ 500\n2024-01-04,<2")
    assert observations.table["pm25"].tolist() == [400, 500, 500, 2]
    assert list(observations.quality.values()) == [3]


def test_a_long_calibration_is_named_and_does_not_stop_the_reading(read):
    observations = read("time,pm25\n" + hourly(2) + "".join(f"2024-01-01 0{hour}:00,Calib\n" for hour in range(2, 9)))
    assert observations.quality == {"texts in column 'pm25', dropped (first 'Calib' in data.csv, row 4)": 7}


def test_another_pollutant_is_never_taken_for_pm25(read):
    assert rows(read("time,Stoff,value\n2024-01-01,NO2,30\n2024-01-01,PM2.5,8")) == [("01 00:00", "data", 8)]
    assert read("time,PM1.0,PM2.5,PM10.0\n2024-01-01,1,2,3").table["pm10"].tolist() == [3]
    for files in ("time,Stoff,value\n2024-01-01,NO2,30", {"2020O3.csv": TWO_HOURS}, {"no22020.csv": TWO_HOURS}):
        with pytest.raises(InputError, match="No PM2.5"):
            read(files)


def test_stated_units_come_before_defaults(read):
    content = "time,temp (°F),wind speed,rh\n2024-01-01 00:00,50,36,50\n2024-01-01 01:00,59,72,60"
    weather = read(content, need_pm25=False, default_units={"temperature": "K", "wind_speed": "km/h"})
    assert weather.table[["temperature", "wind_speed"]].to_numpy().round(6).tolist() == [[10, 10], [15, 20]]
    assert weather.assumed_units == {"wind_speed", "humidity"}


def test_guessed_sites(read):
    one_site = "time,pm25\n" + hourly(3)
    files = {"north.csv": one_site, "b.csv": "Station: South\n" + one_site, "c.csv": one_site}
    observations = read(files, per_file={"c*": {"site": "East"}})
    assert set(observations.table["site"]) == {"north", "South", "East"}
    assert observations.guessed_sites == {"north"}


def test_options_round_trip_through_json():
    reading = Reading(files=["a"], missing=[985, "x"], coordinates={"A": (1, 2)}, per_file={"m*": {"clock": "UTC+8"}})
    assert Reading(**json.loads(json.dumps(reading.model_dump(mode="json")))) == reading


@pytest.mark.parametrize("content", [b"\n" * 200_000, b"2024-01-01,1\n" * 10_000], ids=["cells", "rows"])
def test_what_memory_cannot_hold_is_refused(read, monkeypatch, content):
    monkeypatch.setattr(sources, "memory_bytes", lambda: 2_000_000)
    with pytest.raises(InputError, match="of memory"):
        read(gzip.compress(b"time,pm25\n" + content))
