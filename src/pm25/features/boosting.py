"""The inputs of the boosted trees: one row for any issue time, lead and site."""

import numpy as np

from pm25.core.network import POLLUTANTS, WEATHER
from pm25.features.geography import coupling, upwind_sums
from pm25.features.region import leading
from pm25.features.weather_error import growth
from pm25.features.windows import Cells, Windows, departure, lagged, past_edges, stack, trailing_mean

Series = dict[str, np.ndarray]  # each is (time, site), or (time, 1) for the whole network
WINDS = ("wind_u", "wind_v", "wind_speed")
WEATHER_VIEWS = ("at target", "change", "last 3 steps", "last 9 steps", "since issue", "change in 24 h")


def recent_changes(windows: Windows, window_hours: int) -> Series:
    """How log PM2.5 stands against the network's, and against its own past."""
    network = windows.network
    own = windows.series["log_pm25"]
    mean = own.mean(1, keepdims=True)
    found = {
        "network over site": mean - own,
        "network spread": own.std(1, keepdims=True),
        "network against last month": mean - trailing_mean(mean, network.steps(30 * 24)),
    }
    for edge in past_edges(network.steps(window_hours))[:-1]:
        age = -edge
        hours = age * network.step_hours
        found[f"pm25 against last {hours} h"] = own - trailing_mean(lagged(own, 1), age)
        found[f"network against {hours} h ago"] = mean - lagged(mean, age)
    return found


def tendencies(windows: Windows, present: Series) -> Series:
    """Changes of the air mass, the recent wind and rain, and ratios to the other pollutants."""
    steps = windows.network.steps
    found = {}
    for name, values in present.items():
        if name in ("temperature", "dew_point", "pressure", "humidity"):
            for hours in (3, 12, 24):
                found[f"{name} change in {hours} h"] = values - lagged(values, steps(hours))
        elif name in ("rain", *(f"network {wind}" for wind in WINDS)):
            for hours in (6, 24):
                found[f"{name} over {hours} h"] = trailing_mean(values, steps(hours))
        elif name in POLLUTANTS:
            found[f"{name} over pm25"] = values - present["log_pm25"]
    return found


def neighbours(windows: Windows) -> Series:
    """How much dirtier it is to each side of a site, and upwind of it."""
    own = windows.series["log_pm25"]
    link = coupling(windows.network.paths, "local")
    sides = {"west": link[..., 0], "east": -link[..., 0], "south": link[..., 1], "north": -link[..., 1]}
    found = {}
    for side, weights in sides.items():
        weights = np.maximum(weights, 0) + 1e-9 * np.eye(
            len(link), dtype=np.float32
        )  # with none there, the site itself
        found[f"{side} over site"] = own @ (weights / weights.sum(1, keepdims=True)).T - own
    if {"wind_u", "wind_v"} <= windows.series.keys():
        sums, _ = upwind_sums(windows.wind(), link, np.stack([own, np.ones_like(own)], -1))
        found["carried in"] = sums[..., 0] - own * sums[..., 1]
    return found


def against_last_month(windows: Windows, present: Series) -> Series:
    """The concentrations as departures from their last month, in place of levels that fall from year to year."""
    network = windows.network
    log_mean = windows.series["log_pm25"].mean(1, keepdims=True)
    found = {name: departure(values, network) for name, values in present.items() if name in ("log_pm25", *POLLUTANTS)}
    found["network pm25"] = departure(log_mean, network)
    for name in ("temperature", "dew_point", "pressure", "humidity"):
        if name in present:
            found[f"{name} against last month"] = departure(present[name], network)
    return found


def _present(windows: Windows) -> Series:
    series = windows.series
    present = {name: values for name, values in series.items() if name not in ("pm25", "season_sin", "season_cos")}
    averaged = [name for name in ("pm25", *WINDS, "humidity") if name in series]
    return present | {f"network {name}": series[name].mean(1, keepdims=True) for name in averaged}


class WeatherAhead:
    """The weather at a target and on the way there, in the `weather` setting."""

    def __init__(self, windows: Windows, present: Series) -> None:
        known = [*WEATHER, *(f"network {name}" for name in WEATHER)] if windows.information == "weather" else []
        series = {name: values for name, values in present.items() if name in known}
        self.day = windows.network.steps(24)
        self.values = stack(series, windows.level.shape)
        self.total = self.values.astype(float)
        np.cumsum(self.total, 0, out=self.total)
        self.names = [f"{name} {view}" for view in WEATHER_VIEWS for name in series]

    def rows(self, issue: np.ndarray, lead: np.ndarray, site: np.ndarray) -> np.ndarray:
        target = issue + lead
        weather = self.values[target, site]
        total = self.total[target, site]
        parts = [weather, weather - self.values[issue, site]]
        for steps in (3, 9, lead):
            start = np.maximum(target - steps, 0)
            parts.append((total - self.total[start, site]) / (target - start)[:, None])
        parts.append(weather - self.values[np.maximum(target - self.day, 0), site])
        return np.concatenate(parts, 1, dtype=np.float32)


class TreeInputs:
    """Series of (time, site), from which rows are cut. `names` are their columns."""

    def __init__(self, windows: Windows, window_hours: int, follow_level: bool) -> None:
        self.windows = windows
        present = _present(windows)
        self.weather = WeatherAhead(windows, present)
        if follow_level:
            present |= against_last_month(windows, present)
        past = present | recent_changes(windows, window_hours) | tendencies(windows, present)
        if windows.network.paths and len(windows.network.sites) > 1:
            past |= neighbours(windows)
        past |= leading(windows.region)

        self.past = [np.broadcast_to(values, windows.level.shape) for values in past.values()]
        self.hour = windows.network.times.hour.to_numpy()
        self.names = [*past, "lead", "site", "target hour", *self.weather.names]

    def rows(self, issue: np.ndarray, lead: np.ndarray, site: np.ndarray) -> np.ndarray:
        position = np.column_stack([lead, site, self.hour[issue + lead]])
        past = np.array([values[issue, site] for values in self.past], np.float32).T
        parts = [past, position, self.weather.rows(issue, lead, site)]
        return np.concatenate(parts, 1, dtype=np.float32)

    def add_weather_error(self, rows: np.ndarray, cells: Cells, sizes: np.ndarray, seed: int) -> None:
        """Move the weather in `rows` towards a wrong one, by each row's size of error and by its lead."""
        windows = self.windows.with_weather_error(seed)
        wrong = WeatherAhead(windows, _present(windows)).rows(*cells)
        _, lead, _ = cells
        weather = rows[:, rows.shape[1] - wrong.shape[1] :]
        weather += (sizes * growth(lead * self.windows.network.step_hours))[:, None] * (wrong - weather)
