"""What an ensemble learns from its recent forecasts: how far its level is off, and how wide its intervals must be."""

from typing import NamedTuple

import numpy as np

from pm25.core.dataset import Columns
from pm25.evaluation.calibration import needed_stretch, stretch_factors, stretched, to_log
from pm25.features.windows import typical_change

PRIOR_DAYS = 10  # of forecasts that were right on average, counted beside the real ones


class Blend(NamedTuple):
    """A forecast as (issue, lead, site), and its log quantiles as (quantile, issue, lead, site)."""

    mean: np.ndarray
    log_quantiles: np.ndarray

    def at(self, rows: np.ndarray) -> Blend:
        return Blend(self.mean[rows], self.log_quantiles[:, rows])


class Corrections(NamedTuple):
    """Factors on the level, as (issue, lead, site), and on the intervals' widths, as (issue, interval, lead)."""

    level: np.ndarray
    stretch: np.ndarray

    def apply(self, blend: Blend) -> Columns:
        mean = blend.mean * self.level
        return {"pm25": mean} | stretched(blend.log_quantiles + to_log(mean) - to_log(blend.mean), self.stretch)


def level_factors(
    forecast: np.ndarray, observed: np.ndarray, spans: np.ndarray, lead_hours: np.ndarray, every_hours: int
) -> np.ndarray:
    """Each site's measured total over its forecast total, in each span of earlier forecasts, as (span, lead, site).

    A short lead starts from the last value and has little of the level's error, so it gets a small power of the ratio.
    """
    change = typical_change(lead_hours)[:, None]
    weight = np.isfinite(observed) * change
    totals = np.stack([weight * np.nan_to_num(observed).clip(min=0), weight * forecast, weight]).sum(2)
    running = np.pad(totals.cumsum(1), ((0, 0), (1, 0), (0, 0)))
    measured, expected, count = running[:, spans[:, 1]] - running[:, spans[:, 0]]
    prior = PRIOR_DAYS * 24 / every_hours * change.sum() * (expected + 1) / (count + 1)
    return (((measured + prior) / (expected + prior))[:, None] ** change).astype(np.float32)


def recent_stretch(
    replayed: Blend, observed: np.ndarray, spans: np.ndarray, start: np.ndarray, enough: float
) -> np.ndarray:
    """The (span, interval, lead) stretch. Recent errors take over from `start`: fully, after `enough` forecasts."""
    needed = needed_stretch(replayed.log_quantiles, observed)
    checked = np.isfinite(observed).any(2).mean(1)
    factors = np.repeat(start[None], len(spans), 0)
    for factor, (first, last) in zip(factors, spans, strict=True):
        if trust := min(1.0, checked[first:last].sum() / enough):
            factor += trust * (stretch_factors(needed[:, first:last]) - start)
    return factors
