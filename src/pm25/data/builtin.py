"""The three real networks of the study."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pm25.data.download import locate
from pm25.data.own import drop_impossible, read_day_files
from pm25.data.terrain import measure_paths
from pm25.network import WEATHER, Observations
from pm25.params import study_root

TIMEZONE = "Asia/Shanghai"
COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")
UCI_COLUMNS = {
    "station": "site", "PM2.5": "pm25", "PM10": "pm10", "SO2": "so2", "NO2": "no2", "CO": "co", "O3": "o3",
    "TEMP": "temperature", "PRES": "pressure", "DEWP": "dew_point", "RAIN": "rain", "WSPM": "wind_speed",
}  # fmt: skip


def site_table(experiment: str) -> pd.DataFrame:
    sites = pd.read_csv(study_root() / "params" / "sites.csv", index_col="site")
    return sites[sites["experiments"].str.contains(experiment)]


def read_beijing() -> Observations:
    raw = pd.concat(map(pd.read_csv, sorted(locate("uci").glob("PRSA_Data_*.csv"))), ignore_index=True)
    table = raw[list(UCI_COLUMNS)].rename(columns=UCI_COLUMNS)
    table["time"] = pd.to_datetime(raw[["year", "month", "day", "hour"]]).dt.tz_localize(TIMEZONE)
    origin = raw["wd"].map({point: index * np.pi / 8 for index, point in enumerate(COMPASS)})
    table["wind_u"], table["wind_v"] = -table["wind_speed"] * np.sin(origin), -table["wind_speed"] * np.cos(origin)
    return _checked(Observations(table, site_table("beijing")))


def read_local() -> Observations:
    """The day files have no weather, so each station takes that of the nearest UCI station."""
    sites, masts = site_table("local"), read_beijing()
    days = read_day_files(sorted(locate("beijing-daily").glob("*.csv")), TIMEZONE, list(sites["chinese"]))
    latin = dict(zip(sites["chinese"], sites.index, strict=True))
    pollution = days.table.assign(site=days.table["site"].astype(str).map(latin))
    both = pd.concat([sites, site_table("beijing")])
    distance = measure_paths(both[["latitude", "longitude"]].to_numpy())["distance_km"][: len(sites), len(sites) :]
    nearest = pd.DataFrame({"site": sites.index, "mast": both.index[len(sites) + distance.argmin(1)]})
    weather = masts.table.filter(["time", "site", *WEATHER]).rename(columns={"site": "mast"}).merge(nearest)
    return replace(
        days, table=pd.concat([pollution, weather.drop(columns="mast")], ignore_index=True), coordinates=sites
    )


def read_regional() -> Observations:
    folder = locate("bth")
    table = pd.read_csv(folder / "pm25_hourly.csv", parse_dates=["time"]).melt(
        "time", var_name="site", value_name="pm25"
    )
    table["time"] = table["time"].dt.tz_localize(TIMEZONE)
    raw = pd.read_csv(folder / "weather_daily.csv", parse_dates=["date"])
    weather = {
        "time": raw["date"].dt.tz_localize(TIMEZONE),
        "site": raw["city"],
        "wind_u": raw["u_ms"],
        "wind_v": raw["v_ms"],
        "temperature": raw["temperature_k"] - 273.15,
        "humidity": raw["humidity_pct"],
        "pressure": raw["pressure_pa"] / 100,
    }
    return _checked(Observations(table, site_table("regional"), pd.DataFrame(weather)))


def _checked(observations: Observations) -> Observations:
    drop_impossible(observations.table, observations.quality)
    return observations
