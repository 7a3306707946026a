"""TS-LSTM's spatial correlation τ: how strongly the wind links neighbour j to site i (eqs. 1 and 2)."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from pm25.core.network import Network

if TYPE_CHECKING:
    from torch import Tensor

Form = Literal["local", "printed", "attenuated"]

BARRIER_KM = 1.0  # a range this high across the line weakens the attenuated τ by a factor e


def lacks_neighbours(network: Network) -> str | None:
    """Why a model that relates the sites by their positions cannot run on a network, if it cannot."""
    if len(network.sites) < 2:
        return "it needs at least two sites"
    return None if network.paths else "it needs the sites' coordinates"


def coupling(paths: dict[str, np.ndarray], form: Form, terrain: bool = True, vegetation: bool = True) -> np.ndarray:
    """The part of τ that never changes, as (i, j, 2): the direction from j to i, over distance, times the land."""
    factor = 1 / np.maximum(paths["distance_km"], 1.0)
    green = np.clip(paths["ndvi"], 0, 1)
    if form == "printed":
        factor = factor * (paths["mountain_km3"] * paths["cos_phi"] if terrain else 1) * (green if vegetation else 1)
    elif form == "attenuated":
        barrier = paths["height_km"] * np.sqrt(1 - paths["cos_phi"] ** 2) / BARRIER_KM
        factor = factor * (np.exp(-barrier) if terrain else 1) * (1 - green if vegetation else 1)
    np.fill_diagonal(factor, 0)
    return (np.stack([paths["east"], paths["north"]], -1) * factor[..., None]).astype(np.float32)


def tau[Array: (np.ndarray, Tensor)](wind: Array, link: Array) -> Array:
    """τ as (..., i, j) from winds (..., site, 2) and a `coupling`. The wind of a pair is the mean of its two ends."""
    eastward = (wind[..., :, None, 0] + wind[..., None, :, 0]) / 2
    northward = (wind[..., :, None, 1] + wind[..., None, :, 1]) / 2
    return eastward * link[..., 0] + northward * link[..., 1]


def upwind_sums(wind: np.ndarray, link: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Σ τ·value over the neighbours with τ > 0, and over the rest, for `values` of (time, site, feature)."""
    upwind = np.empty_like(values)
    downwind = np.empty_like(values)
    chunk = max(1, 250_000 // link.size)  # all of τ at once would be time x site x site
    for start in range(0, len(wind), chunk):
        rows = slice(start, start + chunk)
        links = tau(wind[rows], link)
        upwind[rows] = np.maximum(links, 0) @ values[rows]
        downwind[rows] = np.minimum(links, 0) @ values[rows]
    return upwind, downwind
