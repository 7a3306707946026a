"""A window of history as one row of numbers, for the models that do not read sequences."""

from itertools import pairwise

import numpy as np

from pm25.core.network import WEATHER
from pm25.features.windows import Windows, block_means, past_edges, stack

WEATHER_BLOCKS = 8


def weather_edges(leads: int) -> list[int]:
    """The edges of the blocks in which the coming weather is averaged."""
    return sorted({round(edge) for edge in np.linspace(0, leads, WEATHER_BLOCKS + 1)})


def summarise(windows: Windows, issues: np.ndarray, window_hours: int, leads: int) -> tuple[list[str], np.ndarray]:
    """Names and (issue, site, feature) values.

    They are PM2.5 over blocks that lengthen with age, at the site and over the network; every other input now and
    over the last 6 steps and the whole window; in the `region` setting, the surrounding sites' components; and in the
    `weather` setting, the coming weather in up to 8 blocks.
    """
    window = windows.network.steps(window_hours)
    step = windows.network.step_hours
    inputs = windows.history_names

    edges = past_edges(window)
    own = block_means(windows.history[..., :1], issues, edges)
    network_mean = np.broadcast_to(own.mean(1, keepdims=True), own.shape)
    names = _block_names(["pm25"], edges, step) + _block_names(["network pm25"], edges, step)
    parts = [own, network_mean]

    edges = sorted({-window, -min(6, window), -1, 0})
    now_only = ["log_pm25", "missing", *windows.clock]
    averaged = [name for name in inputs if name not in ("pm25", *now_only)]
    names += _block_names(averaged, edges, step) + now_only
    parts.append(block_means(windows.history[..., [inputs.index(name) for name in averaged]], issues, edges))
    parts.append(windows.history[issues][..., [inputs.index(name) for name in now_only]])

    names += windows.region
    parts.append(stack({name: values[issues] for name, values in windows.region.items()}, own.shape[:2]))

    if coming := [name for name in windows.future_names if name in WEATHER]:
        edges = weather_edges(leads)
        columns = [windows.future_names.index(name) for name in coming]
        names += _block_names(coming, edges, step)
        parts.append(block_means(windows.future[..., columns], issues, edges))
    return names, np.concatenate(parts, -1)


def sample_issues(issues: np.ndarray, sites: int, rows: int, seed: int = 0) -> np.ndarray:
    """A sorted sample of the issue times that gives at most about `rows` rows."""
    return np.sort(np.random.default_rng(seed).permutation(issues)[: max(rows // sites, 200)])


def _block_names(variables: list[str], edges: list[int], step: int) -> list[str]:
    names = []
    for start, stop in pairwise(edges):
        span = f"{stop * step:+} h" if stop - start == 1 else f"{(start + 1) * step:+} to {stop * step:+} h"
        names += [f"{variable} {span}" for variable in variables]
    return names
