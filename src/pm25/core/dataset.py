"""A network with its protocol: the leads, the splits and the issue times."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from pm25.core.network import Network, carry_forward

Information = Literal["past", "region", "weather"]
Columns = dict[str, np.ndarray]  # the value columns of a forecast table, each as (issue, lead, site)
QUANTILES = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
SPLITS = ("validation", "test")
ISSUE_EVERY_HOURS = 3
SPARSE_HOURS = 15  # between issue times where fewer will do; they visit every time of day in turn


@dataclass(frozen=True, repr=False)
class Dataset:
    """Issue times are positions in `network.times`: the last step that a forecast may see.

    `informations` are the kinds of information that the experiment compares models in. `issue_hours` is the time
    between the forecasts that are scored.
    """

    network: Network
    leads: int
    validation_start: int
    test_start: int
    informations: tuple[Information, ...] = ("past", "weather")
    issue_hours: int = ISSUE_EVERY_HOURS

    def __repr__(self) -> str:
        lines = [repr(self.network), f"Leads: {self.leads}, up to {self.lead_hours[-1]} h ahead"]
        for name, steps in self.periods.items():
            if len(times := self.network.times[steps]):
                span = f"{times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}"
                lines.append(f"{name.capitalize()}: {span}, {len(self.issues(name)):,} issue times")
        return "\n".join(lines)

    @property
    def periods(self) -> dict[str, slice]:
        return {
            "training": slice(0, self.validation_start),
            "validation": slice(self.validation_start, self.test_start),
            "test": slice(self.test_start, len(self.network.times)),
        }

    @property
    def lead_hours(self) -> np.ndarray:
        return np.arange(1, self.leads + 1) * self.network.step_hours

    @property
    def stride(self) -> int:
        return issue_stride(self.network, self.issue_hours)

    def issues(self, split: str) -> np.ndarray:
        """The issue times of a split whose leads all lie inside it. `refit` is training plus validation."""
        period = slice(0, self.test_start) if split == "refit" else self.periods[split]
        stride = self.stride if split in SPLITS else 1
        return np.arange(period.start, period.stop - self.leads, stride)

    def observed(self, issues: np.ndarray) -> np.ndarray:
        """The measured targets as (issue, lead, site)."""
        return self.network.pm25[issues[:, None] + np.arange(1, self.leads + 1)]

    def last_values(self, issues: np.ndarray) -> np.ndarray:
        """Each site's last measured value, as (issue, 1, site). It is NaN where a site has yet to open."""
        return carry_forward(self.network.pm25)[issues, None]

    def has(self, variable: str) -> bool:
        """Whether the training period has measurements of a variable."""
        values = self.network.values.get(variable)
        return values is not None and bool(np.isfinite(values[: self.validation_start]).any())

    def before_test(self) -> Dataset:
        """All that a model is given to fit on."""
        return replace(self, network=self.network.between(0, self.test_start))

    def with_values(self, **values: np.ndarray) -> Dataset:
        return replace(self, network=self.network.with_values(**values))

    def save(self, path: Path) -> None:
        network = self.network
        protocol = [self.leads, self.validation_start, self.test_start]
        header = {"protocol": protocol, "informations": self.informations, "issue_hours": self.issue_hours}
        header |= header_of(network)
        arrays = {"header": np.array(json.dumps(header)), "times": network.times.tz_convert(None).to_numpy()}
        arrays |= {f"values/{name}": array for name, array in network.values.items()}
        arrays |= {f"paths/{name}": array for name, array in network.paths.items()}
        if network.coordinates is not None:
            arrays["coordinates"] = network.coordinates
        if around := network.surroundings:
            arrays["surroundings/sites"] = np.array(around.sites)
            arrays["surroundings/pm25"] = around.pm25
            if around.coordinates is not None:
                arrays["surroundings/coordinates"] = around.coordinates
        np.savez(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Dataset:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays["header"].item())
        network = Network(
            times=pd.DatetimeIndex(arrays["times"], tz="UTC").tz_convert(header["timezone"]),
            values=group(arrays, "values"),
            coordinates=arrays.get("coordinates"),
            paths=group(arrays, "paths"),
            **header["network"],
        )
        if around := group(arrays, "surroundings"):
            surroundings = Network(
                network.times,
                around["sites"].tolist(),
                {"pm25": around["pm25"]},
                network.step_hours,
                coordinates=around.get("coordinates"),
            )
            network = replace(network, surroundings=surroundings)
        leads, validation_start, test_start = header["protocol"]
        informations = tuple(header.get("informations", cls.informations))
        return cls(
            network, leads, validation_start, test_start, informations, header.get("issue_hours", cls.issue_hours)
        )


def issue_stride(network: Network, hours: int) -> int:
    """The steps between issue times that are about so many hours apart. It is a multiple of the usual stride."""
    usual = network.steps(ISSUE_EVERY_HOURS)
    return usual * max(1, round(hours / (usual * network.step_hours)))


def header_of(network: Network) -> dict[str, object]:
    """What a file's JSON header says of a network."""
    plain = {name: getattr(network, name) for name in ("sites", "step_hours", "daily_weather", "simulated")}
    return {"timezone": str(network.times.tz), "network": plain}


def group(arrays: dict[str, np.ndarray], name: str) -> dict[str, np.ndarray]:
    """The arrays stored as `<name>/<key>`, by key."""
    return {key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")}
