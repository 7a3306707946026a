"""Observations as read, and the regular time x site grid made from them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pm25.core.errors import InputError

# Units: concentrations µg/m³, temperatures °C, humidity %, pressure hPa, rain mm an hour, wind m/s, vorticity 1/s.
# `wind_u` and `wind_v` point east and north, to where the air goes.
POLLUTANTS = ("pm10", "so2", "no2", "co", "o3")
WEATHER = ("temperature", "dew_point", "humidity", "pressure", "rain", "wind_u", "wind_v", "wind_speed", "vorticity")
VARIABLES = ("pm25", *POLLUTANTS, *WEATHER)

MAX_SITES = 2_000
MAX_YEARS = 50
MAX_CELLS = 100_000_000  # steps x sites: about four times 300 sites for 10 years, hourly


@dataclass
class Observations:
    """Measurements before any averaging or filling.

    `table` has the columns `time` (in the sites' time zone), `site`, and any of `VARIABLES`, with NaN for a gap. One
    time and site may be spread over several rows. `daily_weather` has the same columns and holds means of the day that
    starts at `time`. `coordinates` has `latitude` and `longitude`, indexed by site. `quality` counts what was dropped
    or repaired, by a description of the cause. `assumed_units` are the variables whose unit no file stated, and
    `guessed_sites` the sites that only a file's name named.
    """

    table: pd.DataFrame
    coordinates: pd.DataFrame | None = None
    daily_weather: pd.DataFrame | None = None
    quality: dict[str, int] = field(default_factory=dict)
    simulated: bool = False
    assumed_units: set[str] = field(default_factory=set)
    guessed_sites: set[str] = field(default_factory=set)


@dataclass(frozen=True, repr=False)
class Network:
    """`values[variable]` is a (time, site) array with NaN for gaps. Each of `times` labels the start of its step.

    With `daily_weather`, every step of a day holds that day's mean weather, which nobody knew until the day ended:
    models read it through `pm25.features.windows`. `paths` holds the (site, site) arrays of `terrain.measure_paths`,
    and is empty without coordinates. `surroundings` has the PM2.5 of sites that are read but not forecast, at the same
    times. `weather_error` says what the weather after a cutoff is: 0 if it was observed, and 1 if it is a forecast with
    the usual error.
    """

    times: pd.DatetimeIndex
    sites: list[str]
    values: dict[str, np.ndarray]
    step_hours: int
    daily_weather: bool = False
    simulated: bool = False
    coordinates: np.ndarray | None = None  # (site, 2): latitude, longitude
    paths: dict[str, np.ndarray] = field(default_factory=dict)
    surroundings: Network | None = None
    weather_error: float = 0.0

    def __repr__(self) -> str:
        kind = "Simulated network" if self.simulated else "Network"
        weather = " (the weather as daily means)" if self.daily_weather else ""
        around = f"\nSurrounding sites: {len(self.surroundings.sites)}" if self.surroundings else ""
        return (
            f"{kind} of {len(self.sites)} sites in steps of {self.step_hours} h, "
            f"{self.times[0]:%Y-%m-%d} to {self.times[-1]:%Y-%m-%d} ({self.times.tz})\n"
            f"Variables: {', '.join(self.values)}{weather}{around}"
        )

    @property
    def pm25(self) -> np.ndarray:
        return self.values["pm25"]

    def frame(self, variable: str = "pm25") -> pd.DataFrame:
        return pd.DataFrame(self.values[variable], self.times.rename("time"), pd.Index(self.sites, name="site"))

    def steps(self, hours: float) -> int:
        """The number of steps nearest to a duration, at least one."""
        return max(1, round(hours / self.step_hours))

    def between(self, start: int, stop: int) -> Network:
        values = {name: array[start:stop] for name, array in self.values.items()}
        surroundings = self.surroundings and self.surroundings.between(start, stop)
        return replace(self, times=self.times[start:stop], values=values, surroundings=surroundings)

    def only(self, sites: list[int]) -> Network:
        return replace(
            self,
            sites=[self.sites[site] for site in sites],
            values={name: array[:, sites] for name, array in self.values.items()},
            coordinates=None if self.coordinates is None else self.coordinates[sites],
            paths={name: array[np.ix_(sites, sites)] for name, array in self.paths.items()},
        )

    def with_values(self, **values: np.ndarray) -> Network:
        return replace(self, values=self.values | values)


def carry_forward(values: np.ndarray, limit: int | None = None) -> np.ndarray:
    """Fill each gap of (time, site) with the last value before it, for at most `limit` steps."""
    return pd.DataFrame(values).ffill(limit=limit).to_numpy()


def step_labels(times: pd.DatetimeIndex, step_hours: int) -> pd.DatetimeIndex:
    """The start of the step that holds each time, by the local clock."""
    clock = times.tz_localize(None)
    if step_hours == 1:  # an hour repeated at the end of summer time stays two steps
        return times - (clock - clock.floor("h"))
    first_of_two = np.ones(len(times), dtype=bool)
    return clock.floor(f"{step_hours}h").tz_localize(times.tz, ambiguous=first_of_two, nonexistent="shift_forward")


def time_grid(first: pd.Timestamp, last: pd.Timestamp, step_hours: int) -> pd.DatetimeIndex:
    start, end = step_labels(pd.DatetimeIndex([first, last]), 1)
    return step_labels(pd.date_range(start, end, freq="h", unit="us"), step_hours).unique()


def check_size(first: pd.Timestamp, last: pd.Timestamp, sites: int, step_hours: int) -> None:
    hours = (last - first) / pd.Timedelta(hours=1)
    if sites > MAX_SITES or hours > MAX_YEARS * 8766 or hours / step_hours * sites > MAX_CELLS:
        raise InputError(
            f"{sites} sites from {first:%Y-%m-%d} to {last:%Y-%m-%d} are past the limits of {MAX_SITES:,} sites, "
            f"{MAX_YEARS} years and {MAX_CELLS:,} steps x sites. Check those dates, or use fewer sites or years."
        )


def to_network(
    observations: Observations, step_hours: int, sites: list[str] | None = None, times: pd.DatetimeIndex | None = None
) -> Network:
    """Average the valid values within each step, on the given grid or else on the sites and span that have PM2.5."""
    table = observations.table
    if sites is None or times is None:
        measured = table.loc[table["pm25"].notna(), ["time", "site"]]
        if measured.empty:
            raise InputError("The data holds no valid PM2.5 value.")
        sites = sorted(map(str, measured["site"].unique()))
        first = measured["time"].min()
        last = measured["time"].max()
        check_size(first, last, len(sites), step_hours)
        times = time_grid(first, last, step_hours)
    values = _average(table, times, sites, step_hours)
    daily = observations.daily_weather
    if daily is not None:
        day_of_step, days = step_labels(times, 24).factorize()
        values = {name: array for name, array in values.items() if name not in WEATHER}
        values |= {name: array[day_of_step] for name, array in _average(daily, days, sites, 24).items()}
    values = {name: array for name, array in values.items() if name == "pm25" or np.isfinite(array).any()}
    coordinates = observations.coordinates
    located = None if coordinates is None else coordinates.reindex(sites)[["latitude", "longitude"]].to_numpy(float)
    return Network(times, sites, derive(values), step_hours, daily is not None, observations.simulated, located)


def _average(table: pd.DataFrame, times: pd.DatetimeIndex, sites: list[str], step_hours: int) -> dict[str, np.ndarray]:
    stamp_of_row, stamps = table["time"].dt.tz_convert(times.tz).factorize()
    site_of_row, names = table["site"].factorize()
    row = times.get_indexer(step_labels(stamps, step_hours))[stamp_of_row]
    column = pd.Index(sites).get_indexer(names.astype(str))[site_of_row]
    cell = row * len(sites) + column
    inside = (row >= 0) & (column >= 0)
    size = len(times) * len(sites)
    means = {}
    for name in (name for name in VARIABLES if name in table):
        value = table[name].to_numpy(float)
        valid = inside & np.isfinite(value)
        count = np.bincount(cell[valid], minlength=size)
        mean = np.bincount(cell[valid], value[valid], size) / np.where(count, count, np.nan)
        means[name] = mean.astype(np.float32).reshape(len(times), len(sites))
    return means


def derive(values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add wind speed from its components and humidity from the dew point (Magnus), where they were not measured."""
    derived = {}
    if {"wind_u", "wind_v"} <= values.keys():
        derived["wind_speed"] = np.hypot(values["wind_u"], values["wind_v"])
    if {"temperature", "dew_point"} <= values.keys():
        dew, air = (17.625 * values[name] / (243.04 + values[name]) for name in ("dew_point", "temperature"))
        derived["humidity"] = 100 * np.exp(np.minimum(dew - air, 0))
    return derived | values
