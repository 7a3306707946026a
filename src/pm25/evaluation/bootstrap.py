"""Paired block bootstrap over weeks, and the rule that turns an interval into a verdict.

A statistic is carried as its *replicates*: the estimate, then its value in each of `DRAWS` resamples. Everything
computed on the same weeks sees the same resamples, so plain arithmetic on replicates is a paired comparison.
"""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from pm25.evaluation.scores import SUMS, score, scores

DRAWS = 2000
NO_DIFFERENCE = 0.01


@cache
def week_counts(weeks: int) -> np.ndarray:
    """How often each week is drawn, as (1 + DRAWS, week). The first row takes each once."""
    return np.vstack([np.ones(weeks), np.random.default_rng(0).multinomial(weeks, np.full(weeks, 1 / weeks), DRAWS)])


def resampled(weekly: np.ndarray) -> np.ndarray:
    """Replicates of the total of (week, ...) sums."""
    return np.tensordot(week_counts(len(weekly)), weekly, 1)


def replicates(sums: pd.DataFrame, metric: str = "rmse") -> np.ndarray:
    """Replicates of one model's score. Its seeds are resampled too, so that seed noise cannot pass for an effect."""
    weekly = sums.groupby(["week", "seed"])[SUMS].sum().unstack("seed")
    by_seed = score(metric, {name: resampled(weekly[name].to_numpy()) for name in SUMS})
    seeds = by_seed.shape[1]
    unpaired = np.random.default_rng(zlib.crc32(weekly["squared"].to_numpy().round().tobytes()))
    counts = np.vstack([np.ones(seeds), unpaired.multinomial(seeds, np.full(seeds, 1 / seeds), DRAWS)])
    return (by_seed * counts).sum(1) / seeds


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.estimate:{spec}} (95% interval {self.low:{spec}} to {self.high:{spec}})"


def interval(values: np.ndarray) -> Interval:
    return Interval(float(values[0]), *np.nanquantile(values[1:], [0.025, 0.975]).tolist())


def gain(sums: pd.DataFrame, reference: pd.DataFrame, metric: str = "rmse") -> Interval:
    """By what share a model's error is below the reference's."""
    return interval(1 - replicates(sums, metric) / replicates(reference, metric))


def verdict(advantage: Interval) -> str:
    """`advantage` is a relative difference, positive on the claim's side."""
    if advantage.low > 0:
        return "supported"
    if advantage.high < 0 or max(-advantage.low, advantage.high) <= NO_DIFFERENCE:
        return "not supported"
    return "inconclusive"


def gains(sums: pd.DataFrame, by: str, reference: object) -> pd.DataFrame:
    """Scores for each value of `by`, with the gain in RMSE over one of them."""
    parts = dict(iter(sums.groupby(by, sort=False)))
    found = pd.DataFrame([gain(part, parts[reference]) for part in parts.values()], columns=["gain", "low", "high"])
    return scores(sums, [by]).join(found)


def percent(table: pd.DataFrame) -> pd.Series:
    """The columns `gain`, `low` and `high` as one of text."""
    texts = [f"{row.gain:+.1%} ({row.low:+.1%} to {row.high:+.1%})" for row in table.itertuples()]
    return pd.Series(texts, table.index, dtype=str).mask((table["low"] == 0) & (table["high"] == 0), "reference")
