"""Model inputs. Row t of every past array depends only on what was known at the end of step t."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from pm25.core.dataset import Information
from pm25.core.errors import InputError
from pm25.core.network import POLLUTANTS, WEATHER, Network, carry_forward
from pm25.features import region
from pm25.features.region import MONTH_HOURS
from pm25.features.weather_error import draw_errors, with_errors

Cells = tuple[np.ndarray, np.ndarray, np.ndarray]  # the issue time, lead (from 1) and site of each of some forecasts
CARRY_HOURS = 3  # a site's last value is trusted this long; after that the other sites' mean is the better guess
MEMORY_HOURS = 24  # about the time in which PM2.5's autocorrelation falls by a factor e
CLIP = 6.0  # standard deviations: keeps a season or a spike never seen in training from saturating a network
STACKED_CELLS = 4096  # at a time, so that they stay in the processor's cache until all their features are written


def lagged(values: np.ndarray, steps: int) -> np.ndarray:
    return values[np.maximum(np.arange(len(values)) - steps, 0)]


def trailing_mean(values: np.ndarray, steps: int) -> np.ndarray:
    return pd.DataFrame(values).rolling(steps, min_periods=1).mean().to_numpy(np.float32)


def departure(values: np.ndarray, network: Network) -> np.ndarray:
    """How far each value is from the mean of the month that ends with it."""
    return values - trailing_mean(values, network.steps(MONTH_HOURS))


def stack(columns: dict[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Columns of (time, site) or (time, 1) as (time, site, feature)."""
    stacked = np.empty((*shape, len(columns)), np.float32)
    steps = max(1, STACKED_CELLS // shape[1])
    for start in range(0, len(stacked), steps):
        block = slice(start, start + steps)
        for index, column in enumerate(columns.values()):
            stacked[block, :, index] = column[block]
    return stacked


def site_mean(values: np.ndarray) -> np.ndarray:
    """The mean over the sites that have a value, as (time, 1)."""
    count = np.isfinite(values).sum(1, keepdims=True, dtype=np.float32)
    return np.nansum(values, 1, keepdims=True) / np.where(count, count, np.nan)


def known_weather(network: Network, name: str, information: Information) -> np.ndarray:
    """A weather variable as known at each cutoff: in `past`, a daily mean appears in the last step of its day."""
    values = network.values[name]
    if not network.daily_weather or information == "weather":
        return values
    ends_day = network.times.hour + network.step_hours >= 24
    return carry_forward(np.where(ends_day[:, None], values, np.nan), network.steps(24))


def calendar(times: pd.DatetimeIndex, seasons: bool) -> dict[str, np.ndarray]:
    """The hour of the day, and perhaps the day of the year, as points on a circle."""
    turns = {"hour": times.hour / 24}
    if seasons:
        turns["season"] = times.day_of_year / 365.25
    waves = {}
    for name, turn in turns.items():
        waves[f"{name}_sin"] = np.sin(2 * np.pi * turn)
        waves[f"{name}_cos"] = np.cos(2 * np.pi * turn)
    return {name: np.asarray(wave, np.float32)[:, None] for name, wave in waves.items()}


def _compress(name: str, values: np.ndarray) -> np.ndarray:
    return np.log1p(np.maximum(values, 0)) if name in (*POLLUTANTS, "rain") else values


def _surroundings_of(network: Network) -> Network:
    if network.surroundings is None:
        raise InputError("The `region` setting needs surrounding sites: give the experiment its `surroundings`.")
    return network.surroundings


@dataclass(frozen=True)
class Scaler:
    """`moments[variable]` is the training period's mean and spread: (2, 1) for all sites or (2, site) for each.

    `loadings` are those of the surrounding sites' principal components, in the `region` setting.
    """

    moments: dict[str, np.ndarray]
    seasons: bool  # the day of the year is an input only when training saw a whole year
    per_site: bool = False
    loadings: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        training: Network,
        inputs: list[str] | None = None,
        per_site: bool = False,
        information: Information = "past",
    ) -> Scaler:
        moments = {}
        for name, values in training.values.items():
            if name == "pm25" or (np.isfinite(values).any() and (inputs is None or name in inputs)):
                table = pd.DataFrame(_compress(name, values if per_site else values.reshape(-1, 1)), dtype=float)
                spread = table.std().where(lambda spread: spread > 0, 1.0)
                moments[name] = np.stack([table.mean().fillna(0), spread]).astype(np.float32)
        loadings = region.fit_loadings(_surroundings_of(training)) if information == "region" else None
        return cls(moments, len(training.times) * training.step_hours >= 365 * 24, per_site, loadings)

    @property
    def unit(self) -> np.ndarray:
        """µg/m³ in one unit of scaled PM2.5. It is not centred, so zero stays zero."""
        return self.moments["pm25"][1]


class Windows:
    """A network scaled and filled, as (time, site) or (time, site, feature) arrays.

    `history` may be read up to the issue time, and `future` up to the last lead: it holds the calendar and, in the
    `weather` setting, the weather. `series` is `history` by name, and `clock` is the calendar's part of it. `level` is
    PM2.5 filled, and `target` has its gaps. `region` has the components of the surrounding sites, in that setting.
    """

    def __init__(self, network: Network, scaler: Scaler, information: Information) -> None:
        self.network = network
        self.scaler = scaler
        self.information = information
        self.target = network.pm25 / scaler.unit
        self.level = np.maximum(self.filled("pm25"), 0) / scaler.unit
        mean = scaler.moments["pm25"][0] / scaler.unit
        self.clock = calendar(network.times, scaler.seasons)
        others = {name: self._standard(name) for name in scaler.moments if name != "pm25"}
        self.series = {
            "pm25": self.level - mean,
            "log_pm25": np.log((self.level + 0.05) / (np.abs(mean) + 0.05)),
            "missing": np.isnan(network.pm25),
            **others,
            **self.clock,
        }
        future = dict(self.clock)
        if information == "weather":
            future |= {name: values for name, values in others.items() if name in WEATHER}
        self.history_names = list(self.series)
        self.future_names = list(future)
        self.region = {} if scaler.loadings is None else region.components(_surroundings_of(network), scaler.loadings)

    @cached_property
    def history(self) -> np.ndarray:
        return stack(self.series, self.level.shape)

    @cached_property
    def future(self) -> np.ndarray:
        return stack({name: self.series[name] for name in self.future_names}, self.level.shape)

    def with_weather_error(self, seed: int) -> Windows:
        """The same, with a forecast's usual error at 24 hours on all the weather."""
        return Windows(with_errors(self.network, draw_errors(self.network, seed)), self.scaler, self.information)

    def filled(self, name: str) -> np.ndarray:
        """A variable in its own units. Gaps take a recent value, the other sites', an old value or else the mean."""
        if name not in self.network.values:
            values = np.full_like(self.network.pm25, np.nan)
        elif name in WEATHER:
            values = known_weather(self.network, name, self.information)
        else:
            values = self.network.values[name]
        values = _compress(name, values)
        if np.isnan(values).any() and not self.scaler.per_site:
            recent = carry_forward(values, self.network.steps(CARRY_HOURS))
            values = np.where(np.isnan(recent), site_mean(recent), recent)
        if np.isnan(values).any():
            values = carry_forward(values)
        return np.where(np.isnan(values), self.scaler.moments[name][0], values)

    def wind(self) -> np.ndarray:
        """The wind as (time, site, 2) in m/s, filled."""
        return np.stack([self.filled("wind_u"), self.filled("wind_v")], -1)

    def _standard(self, name: str) -> np.ndarray:
        mean, spread = self.scaler.moments[name]
        return np.clip((self.filled(name) - mean) / spread, -CLIP, CLIP)

    def ahead(self, issues: np.ndarray, leads: int) -> np.ndarray:
        """The scaled targets as (issue, site, lead)."""
        return self.target[issues[:, None] + np.arange(1, leads + 1)].transpose(0, 2, 1)


def block_means(values: np.ndarray, issues: np.ndarray, edges: list[int]) -> np.ndarray:
    """Means of (time, site, feature) over the steps after each edge up to the next, as (issue, site, block x feature).

    Edges count steps from the issue time, so [-6, -1, 0] gives the mean of five earlier steps, then the last step.
    """
    blocks = []
    for start, stop in pairwise(edges):
        total = sum(values[np.maximum(issues + offset, 0)] for offset in range(start + 1, stop + 1))
        blocks.append(total / (stop - start))
    return np.concatenate(blocks, -1)


def past_edges(window: int) -> list[int]:
    """Blocks that lengthen with age: the last three steps singly, then back to 6, 12, 24... steps."""
    ages = [0, 1, 2] + [3 * 2**power for power in range(12)]
    return [-window] + [-age for age in reversed(ages) if age < window]


def typical_change(lead_hours: np.ndarray) -> np.ndarray:
    """How much of its own spread a series with a day's memory has left unexplained after a time, from 0 to 1."""
    return np.sqrt(1 - np.exp(-2 * lead_hours / MEMORY_HOURS))
