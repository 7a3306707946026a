"""Finds the model that forecasts, with the reading options and the standard that go with it."""

from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pm25.core import params, standards
from pm25.core.dataset import Information
from pm25.core.errors import InputError
from pm25.core.network import Network
from pm25.core.pipeline import pipeline
from pm25.core.standards import AirQuality
from pm25.evaluation.daily import Rule
from pm25.models import pretrained
from pm25.training.model import Model

if TYPE_CHECKING:
    from pm25.data.experiments import Experiment

PRETRAINED = "pretrained"
USUAL_HOURS = 48  # so that a morning's forecast covers tomorrow
SCORED = "fits/ensemble/models.npz"  # in an experiment's results: the ensemble that has not seen the test period


class NoWeatherModel(InputError):
    """The saved model was trained without weather."""


@dataclass(frozen=True)
class Forecaster:
    """`network` has the model's sites, step and time zone. `reading` is how its training files were read.

    The last three fields describe a saved ensemble.
    """

    model: Model
    network: Network
    reading: dict[str, Any]
    air: AirQuality
    rule: Rule
    history_days: int
    path: Path | None = None
    trained_until: pd.Timestamp | None = None
    format: int | None = None

    @property
    def is_saved(self) -> bool:
        """A saved ensemble has its own sites and inputs, where `pretrained` takes those that it is given."""
        return self.path is not None

    def with_standard(self, air: AirQuality) -> Forecaster:
        """Warning levels hold only for the threshold that they were chosen for."""
        same = air.threshold == self.air.threshold
        return replace(self, air=air, rule=self.rule if same else Rule(correlation_factor=self.rule.correlation_factor))


def find_experiment(name: str | None) -> Experiment:
    from pm25.data.experiments import experiment  # slow to import, and a forecast outside a study does not need it

    return experiment(name or pipeline().run[0])


def reading_of(entry: Experiment) -> dict[str, Any]:
    return entry.data.model_dump(mode="json", exclude_defaults=True) if entry.data else {}


def study_standard() -> AirQuality:
    return params.load(AirQuality, "air_quality")


def pretrained_forecaster(network: Network, hours: int | None, information: Information) -> Forecaster:
    model = pretrained.Pretrained.ready(network, ceil((hours or USUAL_HOURS) / network.step_hours), information)
    return Forecaster(model, network, {}, standards.DEFAULT, Rule(), pretrained.HISTORY_DAYS)


def saved_forecaster(model: Path | None, name: str | None, information: Information) -> Forecaster:
    """A given model brings its own options. The study's hold for its own model, or if an experiment is named."""
    from pm25.models.ensemble import HISTORY_DAYS, Ensemble
    from pm25.models.loading import load_models  # with torch and LightGBM, which `pretrained` does without

    path = model or _study_model(name or pipeline().run[0])
    saved = load_models(path, information)
    ensemble = next((one for one in saved.models if isinstance(one, Ensemble)), None)
    if ensemble is None and information == "weather":
        raise NoWeatherModel(f"{path} holds no ensemble that was trained with weather. Forecast without it.")
    if ensemble is None:
        raise InputError(f"{path} holds no ensemble. Use an experiment's models/ensemble.npz.")

    forecaster = Forecaster(
        ensemble,
        saved.network,
        reading=saved.reading or {},
        air=saved.air or AirQuality(),
        rule=saved.rules.get(information, Rule()),
        history_days=HISTORY_DAYS + ensemble.settings.calibration_days,
        path=path,
        trained_until=ensemble.trained_until,
        format=saved.format,
    )
    has_no_options = saved.air is None
    if model and not name and not (has_no_options and in_a_study()):
        return forecaster
    reading = reading_of(find_experiment(name or _experiment_of(path)))
    return replace(forecaster, reading=reading).with_standard(study_standard())


def blind_to(forecaster: Forecaster, issue_time: pd.Timestamp) -> Forecaster:
    """A study's ensemble is refitted on all its data. For a time in that data, this gives the one that was scored."""
    if forecaster.path is None or forecaster.trained_until is None or issue_time >= forecaster.trained_until:
        return forecaster
    path = forecaster.path.absolute().parent.parent / SCORED
    if forecaster.path.parts[-2:] != ("models", "ensemble.npz") or not path.exists():
        return forecaster
    scored = saved_forecaster(path, None, forecaster.model.information)
    if (scored.network.sites, scored.model.leads) != (forecaster.network.sites, forecaster.model.leads):
        return forecaster
    return replace(forecaster, model=scored.model, trained_until=scored.trained_until)


def _study_model(name: str) -> Path:
    find_experiment(name)  # a mistyped name is a better message than a missing file
    path = params.study_root() / "results" / name / "models" / "ensemble.npz"
    if not path.exists():
        raise InputError(
            f"There is no saved model at {path}. Run `dvc repro ensemble` to make it, or forecast without training, "
            f"with --model {PRETRAINED}."
        )
    return path


def _experiment_of(path: Path) -> str | None:
    """The experiment among whose results a model lies."""
    folder = path.absolute().parent.parent
    return folder.name if folder.parent.resolve() == (params.study_root() / "results").resolve() else None


def in_a_study() -> bool:
    try:
        params.study_root()
    except InputError:
        return False
    return True
