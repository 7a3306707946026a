"""Chinese day files: `date,hour,type`, then a column per station."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd

from pm25.data.own.values import count, drop_impossible
from pm25.errors import InputError
from pm25.network import Observations

TYPES = {"PM2.5": "pm25", "PM10": "pm10", "SO2": "so2", "NO2": "no2", "CO": "co", "O3": "o3"}


def read_day_files(paths: list[Path], timezone: str, sites: list[str] | None = None) -> Observations:
    """Read the hourly pollutants of day files. `sites` picks stations by their column names."""
    quality: dict[str, int] = {}
    bodies: dict[str, list[str]] = {}
    for path in paths:
        content = path.read_bytes()
        lines = (gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content).decode("utf-8-sig").splitlines()
        if not lines or not lines[0].startswith("date,hour,type,"):
            count(quality, f"{path.name} is {'not a table' if lines else 'empty'}, skipped", 1)
            continue
        bodies.setdefault(lines[0], []).extend(lines[1:])
    if not bodies:
        raise InputError("None of the day files holds a table.")
    rows = pd.concat(pd.read_csv(io.StringIO("\n".join([head, *body]))) for head, body in bodies.items())
    rows = rows[rows["type"].isin(TYPES)]
    sites = sites or list(rows.columns[3:])
    days = pd.to_datetime(rows["date"], format="%Y%m%d")
    count(quality, "days absent", (days.max() - days.min()).days + 1 - days.nunique())
    rows.index = pd.DatetimeIndex(days + pd.to_timedelta(rows["hour"], unit="h")).tz_localize(timezone)
    times = rows.index.unique().sort_values()
    table = pd.DataFrame({"time": times.repeat(len(sites))})
    table["site"] = pd.Categorical.from_codes(np.tile(np.arange(len(sites)), len(times)), sites)
    for kind, part in rows.groupby("type"):
        table[TYPES[kind]] = part[sites].reindex(times).to_numpy(float).ravel() * (1000 if kind == "CO" else 1)
    return Observations(drop_impossible(table, quality), quality=quality)
