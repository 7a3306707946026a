"""A ridge regression that follows the level: it forecasts PM2.5 as a multiple of each site's own last month."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from pm25.core.network import POLLUTANTS, WEATHER, Network
from pm25.features.region import principal_axes
from pm25.features.tabular import weather_edges
from pm25.features.windows import Cells, Windows, block_means, departure, lagged, trailing_mean
from pm25.training.model import Model, Settings

FLOOR = 0.05  # scaled PM2.5 added before the log
FADE_HOURS = 12  # what the regression adds to is the last value, fading by a factor e in this time


class LevelRidgeSettings(Settings):
    level_days: int = Field(30, ge=1)
    penalty: float = Field(0.1, gt=0)  # on the squared coefficients, against the mean squared error
    site_components: int = Field(24, ge=1)  # a network of up to this many sites is read in full
    weather_components: int = Field(12, ge=0)


class LevelRidge(Model):
    Settings = LevelRidgeSettings
    name = "level_ridge"
    informations = ("past", "region", "weather")

    def usual(self, windows: Windows) -> np.ndarray:
        """Each site's trailing geometric mean, as (time, site)."""
        steps = windows.network.steps(24 * self.settings.level_days)
        return np.exp(trailing_mean(np.log(windows.level + FLOOR), steps))

    def fields(self, windows: Windows) -> dict[str, np.ndarray]:
        """The inputs that have a column or more for each site, and so are read by their principal components."""
        network = windows.network
        unusual = np.log((windows.level + FLOOR) / self.usual(windows))
        weather = [departure(values, network) for name, values in windows.series.items() if name in WEATHER]
        return {
            "departure": unusual,
            "change": unusual - lagged(unusual, network.steps(6)),
            "weather": np.concatenate([unusual[:, :0], *weather], 1) / np.sqrt(len(network.sites)),
        }

    def rows(self, windows: Windows, issues: np.ndarray) -> np.ndarray:
        """The (issue, feature) inputs, which all sites share. The last is the intercept's."""
        network = windows.network
        fields = self.fields(windows)
        past = [fields[name] @ axes for name, axes in self.axes.items()]

        clock = list(windows.clock.values())
        network_departure = fields["departure"].mean(1, keepdims=True)
        past += clock + [network_departure * wave for wave in clock]
        past += [hour * wave for hour in clock[:2] for wave in clock[1:]]

        past.append(trailing_mean(network_departure, network.steps(24)))
        others = [values for name, values in windows.series.items() if name in POLLUTANTS]
        past += [departure(values.mean(1, keepdims=True), network) for values in others]
        past += [2 * values for values in windows.region.values()]

        parts = [np.concatenate(past, 1)[issues]]
        if self.information == "weather":
            edges = weather_edges(self.leads)
            coming = block_means((fields["weather"] @ self.axes["weather"])[:, None], issues, edges)
            parts.append(coming[:, 0])
        return np.column_stack([*parts, np.ones(len(issues))]).astype(np.float32)

    def fade(self, windows: Windows, lead: np.ndarray | int) -> np.ndarray:
        """The share of the last value that the regression adds to."""
        return np.exp(-np.asarray(lead) * windows.network.step_hours / FADE_HOURS, dtype=np.float32)

    def learn(self, windows: Windows, training: np.ndarray, validation: np.ndarray | None, epochs: int | None) -> None:
        """One matrix of products serves every site and lead. A gap's target is the filled value."""
        settings = self.settings
        counts = {"departure": settings.site_components, "change": settings.site_components}
        self.axes = {
            name: principal_axes(values[training], counts.get(name, settings.weather_components))
            for name, values in self.fields(windows).items()
        }
        rows = self.rows(windows, training).astype(float)
        penalties = np.diag([settings.penalty] * (rows.shape[1] - 1) + [1e-9])  # the intercept is all but free
        solver = np.linalg.solve(rows.T @ rows + len(rows) * penalties, rows.T).astype(np.float32)
        usual = self.usual(windows)[training]
        coefficients = []
        for lead in range(1, self.leads + 1):
            target = windows.level[training + lead] - self.fade(windows, lead) * windows.level[training]
            coefficients.append(solver @ (target / usual))
        self.coefficients = np.stack(coefficients, 1).astype(np.float32)

    def forecast(self, windows: Windows, issues: np.ndarray) -> np.ndarray:
        multiple = np.tensordot(self.rows(windows, issues), self.coefficients, 1)
        start = self.fade(windows, np.arange(1, self.leads + 1))[:, None] * windows.level[issues, None]
        return (start + multiple * self.usual(windows)[issues, None]) * self.scaler.unit

    def by_cell(self, windows: Windows) -> Callable[[Cells], np.ndarray]:
        """The same forecast, scaled, as a function of scattered cells."""
        rows = self.rows(windows, np.arange(len(windows.level)))
        usual = self.usual(windows)
        coefficients = np.ascontiguousarray(np.moveaxis(self.coefficients, 0, -1))

        def forecast(cells: Cells) -> np.ndarray:
            issue, lead, site = cells
            multiple = np.vecdot(rows[issue], coefficients[lead - 1, site])
            return self.fade(windows, lead) * windows.level[issue, site] + multiple * usual[issue, site]

        return forecast

    def state(self) -> dict[str, np.ndarray]:
        return {"coefficients": self.coefficients} | self.axes

    def load_state(self, state: dict[str, np.ndarray], network: Network) -> None:
        self.coefficients = state["coefficients"]
        self.axes = {name: state[name] for name in ("departure", "change", "weather")}
