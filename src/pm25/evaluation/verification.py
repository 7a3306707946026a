"""A forecaster's view of a forecast: warnings, tomorrow's class, episodes, and the quality of probabilities."""

import numpy as np
import pandas as pd

from pm25.core.dataset import QUANTILES, Columns, Dataset
from pm25.core.standards import AirQuality
from pm25.evaluation.daily import Days, Rule, inside_90, warns
from pm25.evaluation.scores import mape_floor, point_errors, rmse

SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")
PHASES = ("below", "onset", "clearing", "above")  # against the threshold, at the issue time and at the target


def _share(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def contingency(warned: np.ndarray, observed: np.ndarray, threshold: float) -> dict[str, float]:
    """Warnings against exceedances: probability of detection, false alarm ratio and critical success index."""
    hits = int(np.count_nonzero(warned & (observed > threshold)))
    misses = int(np.count_nonzero(~warned & (observed > threshold)))
    false_alarms = int(np.count_nonzero(warned & (observed <= threshold)))
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "pod": _share(hits, hits + misses),
        "far": _share(false_alarms, hits + false_alarms),
        "csi": _share(hits, hits + misses + false_alarms),
    }


def daily_scores(daily: Columns, observed: np.ndarray, air: AirQuality, level: float) -> dict[str, float]:
    """Of daily means. `commonest_class` is the share that always naming the commonest class would get right."""
    scored = np.isfinite(observed + daily["pm25"])
    daily = {name: values[scored] for name, values in daily.items()}
    observed = observed[scored]
    true_class = air.classify(observed)
    right = int(np.count_nonzero(air.classify(daily["pm25"]) == true_class))
    return {
        "days": len(observed),
        "rmse": rmse(daily["pm25"], observed),
        "inside_90": inside_90(daily, observed) if "q05" in daily else np.nan,
        **contingency(warns(daily, air.threshold, level), observed, air.threshold),
        "right_class": _share(right, len(observed)),
        "commonest_class": _share(int(np.bincount(true_class, minlength=1).max()), len(observed)),
    }


def taylor(forecast: np.ndarray, observed: np.ndarray) -> dict[str, float]:
    """The two coordinates of a Taylor diagram."""
    measured = np.isfinite(observed)
    covariance = np.cov(forecast[measured], observed[measured])
    forecast_spread, observed_spread = np.sqrt(covariance.diagonal())
    correlation = _share(covariance[0, 1], forecast_spread * observed_spread)
    return {"correlation": correlation, "spread_ratio": forecast_spread / observed_spread}


def conditional_quantiles(forecast: np.ndarray, observed: np.ndarray, edges: np.ndarray) -> pd.DataFrame:
    """Quantiles of what was measured, for each bin of the forecast that holds at least 30 values."""
    bins = np.where(np.isfinite(observed), np.digitize(forecast, edges), 0)
    rows = []
    for index in range(1, len(edges)):
        inside = bins == index
        if inside.sum() >= 30:
            quantiles = np.quantile(observed[inside], list(QUANTILES.values()))
            rows.append((forecast[inside].mean(), inside.sum(), *quantiles))
    return pd.DataFrame(rows, columns=["forecast", "n", *QUANTILES]) if rows else pd.DataFrame()


def pinball(columns: Columns, observed: np.ndarray) -> float:
    """The mean over the five stored quantiles."""
    losses = []
    for name, level in QUANTILES.items():
        miss = observed - columns[name]
        losses.append(np.nanmean(miss * (level - (miss < 0)), dtype=float))
    return float(np.mean(losses))


class Verifier:
    """The test period's truth, grouped once for all models."""

    def __init__(self, data: Dataset, air: AirQuality) -> None:
        self.data = data
        self.air = air
        self.issues = data.issues("test")
        self.observed = data.observed(self.issues)
        self.targets = self.issues[:, None] + np.arange(1, data.leads + 1)
        season = (data.network.times.month.to_numpy() % 12 // 3)[self.targets]
        self.season = np.broadcast_to(season[..., None], self.observed.shape)
        phase = 2 * (data.last_values(self.issues) > air.threshold) + (self.observed > air.threshold)
        self.case = (len(PHASES) * self.season + phase).ravel()
        self.edges = np.linspace(0, np.nanquantile(self.observed, 0.995), 16)
        self.days = Days(data.network, self.issues, data.leads)

    def by_condition(self, forecast: np.ndarray) -> pd.DataFrame:
        """Error sums by season and by phase of an episode."""
        terms = point_errors(forecast, self.observed, mape_floor(self.data))
        cases = pd.MultiIndex.from_product([SEASONS, PHASES], names=["season", "phase"])
        sums = {name: np.bincount(self.case, term.ravel(), len(cases)) for name, term in terms.items()}
        return pd.DataFrame(sums, cases).reset_index()

    def tomorrow(self, columns: Columns, rule: Rule) -> dict[str, pd.DataFrame]:
        """Each day's mean as forecast the morning before: its scores, and site-days by observed and forecast class."""
        rows = self.days.tomorrow()
        daily = {name: values[rows] for name, values in self.days.columns(columns, rule.correlation_factor).items()}
        truth = self.days.observed[rows]
        known = np.isfinite(truth + daily["pm25"])
        classes = self.air.classes
        cells = self.air.classify(truth[known]) * len(classes) + self.air.classify(daily["pm25"][known])
        index = pd.MultiIndex.from_product([classes, classes], names=["observed", "forecast"])
        return {
            "daily": pd.DataFrame([daily_scores(daily, truth, self.air, rule.day_level)]),
            "tomorrow": pd.DataFrame({"days": np.bincount(cells, minlength=len(index))}, index).reset_index(),
        }

    def coverage(self, columns: Columns) -> pd.DataFrame:
        """The share of values inside the 90% and 50% intervals: overall, in each season, on high forecasts, by lead."""
        measured = np.isfinite(self.observed)
        groups = {"all": measured, f"forecast above {self.air.threshold:g}": columns["pm25"] > self.air.threshold}
        groups |= {name: self.season == index for index, name in enumerate(SEASONS)}
        groups |= {f"lead {hours}": self.data.lead_hours[:, None] == hours for hours in self.data.lead_hours}
        inside_90 = (columns["q05"] <= self.observed) & (self.observed <= columns["q95"])
        inside_50 = (columns["q25"] <= self.observed) & (self.observed <= columns["q75"])
        rows = []
        for name, group in groups.items():
            if count := np.count_nonzero(group & measured):
                shares = [np.count_nonzero(inside & group) / count for inside in (inside_90, inside_50)]
                rows.append((name, count, *shares))
        return pd.DataFrame(rows, columns=["group", "n", "inside_90", "inside_50"])

    def reliability(self, chance: np.ndarray) -> pd.DataFrame:
        """How often the threshold was passed, for each tenth of the forecast chance."""
        measured = np.isfinite(self.observed)
        table = pd.DataFrame({"forecast": chance[measured], "happened": self.observed[measured] > self.air.threshold})
        table["brier"] = (table["forecast"] - table["happened"]) ** 2
        bins = table.groupby(np.minimum(table["forecast"] * 10, 9).astype(int))
        return bins.mean().assign(n=bins.size()).reset_index(drop=True)
