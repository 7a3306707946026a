"""Hourly weather from Open-Meteo (https://open-meteo.com, CC BY 4.0): its archive, and its forecast.

Only `fetch_recent` and `extend_history` send anything: the sites' grid cells and the days wanted.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from math import ceil
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import requests
from pydantic import BaseModel, FiniteFloat, NaiveDatetime, create_model
from requests.adapters import HTTPAdapter, Retry

from pm25.core.errors import InputError
from pm25.core.network import WEATHER, Observations
from pm25.core.storage import write_whole
from pm25.files.findings import count
from pm25.files.weather import add_wind

CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com, CC BY 4.0). Free for non-commercial use."
ADDRESS = "PM25_OPEN_METEO"  # environment variables: a server of your own, and the key of a subscription
KEY = "PM25_OPEN_METEO_KEY"
HOSTS = {"forecast": "api.open-meteo.com", "archive": "archive-api.open-meteo.com"}
HISTORY = "open-meteo.feather"  # in a study's data/ folder

# The service's name of each variable: our name, and the unit that is asked for.
VARIABLES = {
    "temperature_2m": ("temperature", "°C"),
    "dew_point_2m": ("dew_point", "°C"),
    "relative_humidity_2m": ("humidity", "%"),
    "surface_pressure": ("pressure", "hPa"),
    "precipitation": ("rain", "mm"),
    "wind_speed_10m": ("wind_speed", "m/s"),
    "wind_direction_10m": ("wind_direction", "°"),
}
QUERY = {
    "hourly": ",".join(VARIABLES),
    "timezone": "GMT",
    "temperature_unit": "celsius",
    "wind_speed_unit": "ms",
    "precipitation_unit": "mm",
}
CELL = ["latitude", "longitude"]
CELL_DECIMALS = 1  # 0.1° is about 11 km, like the archive's finest grids
ARCHIVE_DELAY_DAYS = 6  # the reanalysis is published five days after a day's end
MOST_PAST_DAYS = 92
MOST_FORECAST_DAYS = 16
DAYS_PER_REQUEST = 731
CALLS_PER_MINUTE = 600
TIMEOUT_SECONDS = (10, 60)  # to connect, and between bytes
RETRY = Retry(
    total=3,
    backoff_factor=2,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,  # the service sends none, and a proxy's could hold up a forecast for hours
)

_COLUMNS: dict[str, Any] = dict.fromkeys(VARIABLES, list[FiniteFloat | None])
_Hourly: Any = create_model("Hourly", time=list[NaiveDatetime], **_COLUMNS)


class WeatherUnavailable(InputError):
    """The service could not be reached, refused the request, or sent what was not asked for."""


class _Reply(BaseModel):
    utc_offset_seconds: Literal[0]
    hourly_units: dict[str, str]
    hourly: _Hourly


class _Client:
    """Asks one endpoint for one cell at a time, within the free service's calls a minute."""

    def __init__(self, endpoint: str) -> None:
        self.key = os.environ.get(KEY) or None
        host = f"customer-{HOSTS[endpoint]}" if self.key else HOSTS[endpoint]
        self.url = f"{os.environ.get(ADDRESS, '').rstrip('/') or f'https://{host}'}/v1/{endpoint}"
        self.calls = 0.0

    def hours(self, cell: tuple[float, float], days: int, **span: object) -> pd.DataFrame:
        """All hours of `days` days, under the service's names, indexed by cell and time."""
        self._wait_for_allowance(days)
        position = dict(zip(CELL, cell, strict=True))
        content = self._get(QUERY | position | span | {"apikey": self.key})
        try:
            reply = _Reply.model_validate_json(content)
            table = pd.DataFrame(dict(reply.hourly)).astype(dict.fromkeys(VARIABLES, float))
        except ValueError:
            raise WeatherUnavailable(f"The reply of {self.url} is not a whole table of hours in GMT.") from None
        if len(table) < 24 * days or (table["time"].diff().iloc[1:] != pd.Timedelta(hours=1)).any():
            raise WeatherUnavailable(f"The reply of {self.url} lacks some of the {24 * days:,} hours asked for.")
        for name, (_, unit) in VARIABLES.items():
            if table[name].notna().any() and reply.hourly_units.get(name) != unit:
                raise WeatherUnavailable(f"The reply of {self.url} does not give {name} in {unit}.")
        table["time"] = table["time"].dt.tz_localize("UTC").dt.as_unit("us")
        return table.assign(**position).set_index([*CELL, "time"])

    def _wait_for_allowance(self, days: int) -> None:
        """The service counts a call for every 14 days of 10 variables."""
        calls = max(1, days / 14 * len(VARIABLES) / 10)
        if self.calls + calls > CALLS_PER_MINUTE:
            time.sleep(60)
            self.calls = 0
        self.calls += calls

    def _get(self, query: dict[str, Any]) -> bytes:
        try:
            with requests.Session() as session:
                session.mount(self.url, HTTPAdapter(max_retries=RETRY))
                response = session.get(self.url, params=query, timeout=TIMEOUT_SECONDS, allow_redirects=False)
        except requests.RequestException as error:  # its text holds the query, and so the key
            raise WeatherUnavailable(f"{self.url} gave no whole answer ({type(error).__name__}).") from None
        if response.status_code == 200:
            return response.content
        try:
            reason = response.json()["reason"]
        except ValueError, KeyError, TypeError:
            reason = response.reason
        raise WeatherUnavailable(f"{self.url} answered {response.status_code}: {reason!r:.300}")


def fetch_recent(coordinates: pd.DataFrame, timezone: str, past_days: int, hours: int) -> Observations:
    """Each site's weather over the last `past_days` (at most 92) and at least the next `hours` (at most 15 days)."""
    past_days = min(past_days, MOST_PAST_DAYS)
    forecast_days = min(ceil(hours / 24) + 2, MOST_FORECAST_DAYS)  # they count from today's start in GMT
    client = _Client("forecast")
    span = {"past_days": past_days, "forecast_days": forecast_days}
    by_cell = pd.concat(
        [client.hours(cell, past_days + forecast_days, **span) for cell in _distinct_cells(coordinates)]
    )
    if by_cell.isna().all(axis=None):
        raise WeatherUnavailable(f"The reply of {client.url} holds no values.")
    return _by_site(by_cell, coordinates, timezone)


def extend_history(path: Path, observations: Observations) -> int:
    """Add to a file the days of PM2.5 that it lacks, and count the new hours. A failure keeps what came before it."""
    coordinates = located(observations)
    measured = observations.table.loc[observations.table["pm25"].notna(), "time"].dt.tz_convert("UTC")
    published = pd.Timestamp.now("UTC") - pd.Timedelta(days=ARCHIVE_DELAY_DAYS)
    last = min(measured.max() + pd.Timedelta(days=1), published)  # a step's weather may lie in the next day of GMT
    days = pd.date_range(measured.min().floor("D"), last.floor("D"))
    stored = _stored(path) if path.exists() else None
    client = _Client("archive")
    fetched = []
    try:
        for cell in _distinct_cells(coordinates):
            for span in _spans(days.difference(_whole_days(stored, cell))):
                dates = {"start_date": span[0].date(), "end_date": span[-1].date()}
                fetched.append(client.hours(cell, len(span), **dates).dropna(how="all"))
    finally:
        added = _store(path, stored, pd.concat(fetched)) if fetched else 0
    return added


def with_history(observations: Observations, path: Path) -> Observations:
    """The observations with the stored weather in place of any of their own, so that all of it has one source."""
    coordinates = located(observations)
    stored = _stored(path) if path.exists() else None
    cells = set() if stored is None else set(stored.index.droplevel("time").unique())
    lacking = [site for site, *cell in _cells(coordinates).itertuples() if tuple(cell) not in cells]
    if lacking:
        raise InputError(f"data/{path.name} has no weather for {', '.join(lacking[:20])}. Run `pm25 weather`.")
    own = observations.table.drop(columns=list(WEATHER), errors="ignore")
    weather = _by_site(stored, coordinates, own["time"].dt.tz).table.astype({"site": own["site"].dtype})
    table = own.merge(weather, how="outer", on=["site", "time"], sort=True)
    quality = dict(observations.quality)
    late = own["time"] > weather["time"].max() + pd.Timedelta(days=ARCHIVE_DELAY_DAYS)
    count(quality, "readings long after the last fetched weather, which `pm25 weather` extends", late.sum())
    return replace(observations, table=table, daily_weather=None, quality=quality)


def located(observations: Observations) -> pd.DataFrame:
    if observations.coordinates is None:
        raise InputError(
            "Fetching weather needs every site's latitude and longitude. Give them with `coordinates`, or in a study "
            "with `pm25 add sites.csv`."
        )
    return observations.coordinates


def _cells(coordinates: pd.DataFrame) -> pd.DataFrame:
    return coordinates[CELL].astype(float).round(CELL_DECIMALS)


def _distinct_cells(coordinates: pd.DataFrame) -> list[tuple[float, float]]:
    return list(_cells(coordinates).drop_duplicates().itertuples(index=False, name=None))


def _by_site(by_cell: pd.DataFrame, coordinates: pd.DataFrame, timezone: Any) -> Observations:
    weather = by_cell.rename(columns={theirs: ours for theirs, (ours, _) in VARIABLES.items()})
    rain = weather.pop("rain").reset_index()
    rain["time"] -= pd.Timedelta(hours=1)  # the service gives the sum of the hour before its stamp
    weather = weather.reset_index().merge(rain, how="left", on=[*CELL, "time"])
    table = _cells(coordinates).rename_axis("site").reset_index().merge(weather, on=CELL).drop(columns=CELL)
    table["site"] = table["site"].astype("category")
    table["time"] = table["time"].dt.tz_convert(timezone)
    return Observations(add_wind(table, {}), coordinates)


def _whole_days(stored: pd.DataFrame | None, cell: tuple[float, float]) -> pd.DatetimeIndex:
    if stored is None or cell not in stored.index:
        return pd.DatetimeIndex([], tz="UTC")
    hours = stored.loc[cell].dropna().index.floor("D").value_counts()
    return hours.index[hours == 24]


def _spans(days: pd.DatetimeIndex) -> Iterator[pd.DatetimeIndex]:
    """Runs of consecutive days, each short enough for one request."""
    run = (days.to_series().diff() != pd.Timedelta(days=1)).cumsum()
    for _, members in run.groupby(run):
        for start in range(0, len(members), DAYS_PER_REQUEST):
            yield members.index[start : start + DAYS_PER_REQUEST]


def _stored(path: Path) -> pd.DataFrame:
    try:
        return pd.read_feather(path).set_index([*CELL, "time"])[list(VARIABLES)].sort_index()
    except OSError, KeyError, pa.ArrowException:
        raise InputError(f"{path} is not weather that pm25 stored. Move it away, and run `pm25 weather`.") from None


def _store(path: Path, stored: pd.DataFrame | None, fetched: pd.DataFrame) -> int:
    """A stored value is never replaced. The result is the number of new rows."""
    history = fetched if stored is None else stored.combine_first(fetched)
    content = BytesIO()
    history.reset_index().to_feather(content)
    try:
        write_whole({path: content.getvalue()})
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
    return len(history) - (0 if stored is None else len(stored))
