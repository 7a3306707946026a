"""The surrounding sites in a few numbers: principal components of how unusual their air is, and of how that changes."""

import numpy as np
import pandas as pd

from pm25.core.network import Network, carry_forward

COMPONENTS = 20  # of each of the two fields
LEADING = 6  # of those, the ones that trees and networks read
MONTH_HOURS = 30 * 24
CHANGE_HOURS = 12
CARRY_HOURS = 6
OFFSET = 5.0  # µg/m³ added before the log, so that noise in clean air does not dominate
LEAST_COVERAGE = 0.7  # a site that reports in less of the training period is left out


def fields(pm25: np.ndarray, network: Network) -> np.ndarray:
    """Each site's log departure from its own last month, and its recent change, as (field, time, site).

    A silent site counts as usual.
    """
    logs = pd.DataFrame(np.log(np.maximum(carry_forward(pm25, network.steps(CARRY_HOURS)), 0) + OFFSET))
    departure = logs - logs.rolling(network.steps(MONTH_HOURS), min_periods=1).mean()
    change = departure.diff(network.steps(CHANGE_HOURS))
    return np.nan_to_num(np.stack([departure, change], dtype=np.float32))


def principal_axes(values: np.ndarray, count: int) -> np.ndarray:
    """The (column, axis) directions in which the rows of `values` lie farthest from zero, the farthest first."""
    from sklearn.utils.extmath import randomized_svd  # slow to import, and only a fit needs it

    count = min(count, *values.shape)
    if not count:
        return np.zeros((values.shape[1], 0), np.float32)
    _, _, axes = randomized_svd(values, count, n_iter=3, random_state=0)
    return np.ascontiguousarray(axes.T, np.float32)


def fit_loadings(surroundings: Network) -> np.ndarray:
    """Loadings as (field, site, component). The first component has unit size, and the others keep their proportion."""
    measured = np.isfinite(surroundings.pm25)
    reporting = measured.any(1)
    used = measured[reporting].sum(0) >= LEAST_COVERAGE * max(int(reporting.sum()), 1)
    loadings = np.zeros((2, len(used), min(COMPONENTS, used.sum(), len(measured))), np.float32)
    if used.any():
        for loading, values in zip(loadings, fields(surroundings.pm25[:, used], surroundings), strict=True):
            axes = principal_axes(values, COMPONENTS)
            loading[used] = axes / max((values[reporting] @ axes[:, 0]).std(), 1e-6)
    return loadings


def components(surroundings: Network, loadings: np.ndarray) -> dict[str, np.ndarray]:
    """Each component by name, as (time, 1)."""
    used = loadings.any((0, 2))
    scores = fields(surroundings.pm25[:, used], surroundings) @ loadings[:, used]
    return {
        f"region {field} {number + 1}": scores[position, :, number, None]
        for number in range(loadings.shape[2])
        for position, field in enumerate(("departure", "change"))
    }


def leading(named: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return dict(list(named.items())[: 2 * LEADING])
