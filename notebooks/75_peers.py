# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # neuralforecast's networks, with the same care
#
# Would a general forecasting library have done as well as our models? This optional stage (`make peers`) takes two of
# neuralforecast's networks that accept past and future covariates. NHITS forecasts one site at a time, and TSMixerx all
# sites together. They get the inputs of `lstm`, and go through the same protocol: candidates, a choice on validation,
# seeds and a refit.

# %% tags=["parameters"]
experiment = None  # a name from params/experiments.yaml; None takes the pipeline's first
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
import logging
import warnings
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import ConfigDict, PositiveInt

from pm25 import Boosting, MassBalance, Model, Settings, Stage, Strict, refit_and_test, rmse, run_jobs, tune_and_refit
from pm25.core import forecast_table, params
from pm25.training.jobs import Compute, use_compute
from pm25.training.leaks import check_causal
from pm25.training.model import clock, stopping_issues

stage = Stage("peers", experiment, output, study="robustness")
if not find_spec("neuralforecast"):
    stage.stop("First run `make peers`, which installs neuralforecast.")
data = stage.dataset()
data

# %% [markdown]
# The params hold the library's own arguments for each network, and candidates that change some of them. The candidates
# vary the window, size, pooling and learning rate, much as the library's `AutoNHITS` and `AutoTSMixerx` do, and also
# the loss and TSMixerx's own scaling of each window (`revin`).


# %%
class PeerSettings(Strict):
    seeds: PositiveInt
    check_steps: PositiveInt  # steps between looks at validation, which count as one epoch
    patience: PositiveInt
    max_steps: PositiveInt
    neuralforecast: dict[str, dict[str, Any]]  # arguments for each of its model classes
    candidates: dict[str, list[dict[str, Any]]] = {}  # changes to those arguments
    # The notebook `chronos` reads the rest.
    chronos: str
    chronos_context: PositiveInt
    chronos_every: PositiveInt
    chronos_validation_every: PositiveInt | None = None


class NetworkSettings(Settings):
    """One network's block. Any key beyond these is an argument of its class in neuralforecast."""

    model_config = ConfigDict(extra="allow")

    architecture: str
    check_steps: PositiveInt
    patience: PositiveInt
    max_steps: PositiveInt
    loss: str = "HuberLoss"  # a class in neuralforecast.losses.pytorch


def network_settings(settings, architecture):
    shared = settings.model_dump(include={"seeds", "check_steps", "patience", "max_steps"})
    arguments = shared | settings.neuralforecast[architecture]
    return NetworkSettings(architecture=architecture, candidates=settings.candidates.get(architecture, []), **arguments)


settings = stage.settings(PeerSettings)
settings

# %% [markdown]
# The library wants a long table with a row for each site and step. Its target is our scaled and filled PM2.5, and
# `available_mask` keeps the filled values out of its loss. The calendar, and in the `weather` setting the weather, are
# covariates known in advance. All else is known only up to the issue time.


# %%
def as_series(windows, start, stop):
    from neuralforecast.tsdataset import TimeSeriesDataset

    history = windows.history[start:stop]
    step, site = np.indices(history.shape[:2]).reshape(2, -1)
    table = pd.DataFrame(history.reshape(len(step), -1), columns=windows.history_names)
    table = table.assign(unique_id=site, ds=step, y=table["pm25"], available_mask=1 - table["missing"])
    series, *_ = TimeSeriesDataset.from_df(table)
    return series


def build_network(settings, windows, leads, seed, steps=1, callbacks=()):
    from neuralforecast import losses, models

    warnings.filterwarnings("ignore", module="pytorch_lightning|neuralforecast")
    for package in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(package).setLevel(logging.ERROR)

    kind = getattr(models, settings.architecture)
    arguments = dict(settings.model_extra)
    if kind.MULTIVARIATE:
        arguments["n_series"] = len(windows.network.sites)
    network = kind(
        h=leads,
        hist_exog_list=[name for name in windows.history_names if name not in ("pm25", *windows.future_names)],
        futr_exog_list=windows.future_names,
        loss=getattr(losses.pytorch, settings.loss)(),
        max_steps=steps,
        random_seed=seed + 1,
        callbacks=list(callbacks),
        accelerator="cpu",
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        enable_checkpointing=False,
        **arguments,
    )
    network.lr_decay_steps = int(network.lr_decay_steps)  # the library's "never" is a float, which torch refuses
    return network


# %% [markdown]
# Training stops as ours does: by the RMSE on the same validation rows, keeping the best weights. The time of those
# checks is not charged to the network. The library reseeds whenever it builds a network or forecasts, so the random
# streams are put back after each check. Otherwise every epoch would draw the same batches.


# %%
@contextmanager
def random_streams_kept():
    state = np.random.get_state()  # noqa: NPY002 (the library draws from the global stream)
    with torch.random.fork_rng(devices=[]):
        yield
    np.random.set_state(state)  # noqa: NPY002


class EarlyStopping:
    """`validate` gives the validation RMSE of a network's weights."""

    def __init__(self, validate, settings):
        self.validate = validate
        self.settings = settings
        self.rows = []
        self.best_error = np.inf
        self.best_epoch = 0
        self.best_weights = None

    def start(self, *_):
        self.started = clock()

    def check(self, trainer, network, *_):
        epoch, steps_into_next = divmod(trainer.global_step, self.settings.check_steps)
        if steps_into_next:
            return
        paused = clock()
        weights = {name: weight.clone() for name, weight in network.state_dict().items()}
        with random_streams_kept():
            error = self.validate(weights)
        self.rows.append({"epoch": epoch, "validation_rmse": error, "seconds": paused - self.started})
        if error < self.best_error:
            self.best_error = error
            self.best_epoch = epoch
            self.best_weights = weights
        trainer.should_stop = epoch - self.best_epoch >= self.settings.patience
        self.started += clock() - paused

    def history(self):
        table = pd.DataFrame(self.rows)
        return table.assign(best=table["epoch"] == self.best_epoch)


# %% [markdown]
# With those parts, a network of the library is a `Model` like any of ours. It keeps only its weights, because the
# library's object holds a trainer that cannot travel between processes.


# %%
class NeuralForecast(Model):
    Settings = NetworkSettings
    random = True
    informations = ("past", "weather")

    def learn(self, windows, training, validation, epochs):
        from pytorch_lightning.callbacks import LambdaCallback

        series = as_series(windows, 0, training[-1] + self.leads + 1)
        if validation is None:
            network = build_network(self.settings, windows, self.leads, self.seed, epochs * self.settings.check_steps)
            network.fit(series)
            self.weights = network.state_dict()
            return

        issues = stopping_issues(validation, self.leads)
        observed = windows.ahead(issues, self.leads).mT * self.scaler.unit

        def validate(weights):
            return rmse(np.maximum(self.forecast_with(weights, windows, issues), 0), observed)

        stopping = EarlyStopping(validate, self.settings)
        callback = LambdaCallback(on_train_start=stopping.start, on_train_batch_end=stopping.check)
        network = build_network(self.settings, windows, self.leads, self.seed, self.settings.max_steps, [callback])
        network.fit(series)
        self.weights = stopping.best_weights
        self.history = stopping.history()

    def forecast(self, windows, issues):
        return self.forecast_with(self.weights, windows, issues)

    def forecast_with(self, weights, windows, issues):
        """The library forecasts from evenly spaced times, so it is given the widest spacing that hits all `issues`."""
        network = build_network(self.settings, windows, self.leads, self.seed)
        network.load_state_dict(weights)
        offsets = issues - issues[0]
        spacing = max(int(np.gcd.reduce(offsets)), 1)
        series = as_series(windows, issues[0] + 1 - network.input_size, issues[-1] + self.leads + 1)
        network.set_test_size(int(offsets[-1]) + self.leads)
        by_site = network.predict(series, step_size=spacing).reshape(len(self.sites), -1, self.leads)
        centred = by_site.transpose(1, 2, 0)[offsets // spacing]
        mean, spread = self.scaler.moments["pm25"]
        return mean + spread * centred


# %% [markdown]
# Each candidate is trained with one seed, and the winner with all of them. Like ours, the winners must pass the
# corrupt-the-future check before their forecasts are stored.

# %%
trials = []
curves = []
for name in settings.neuralforecast:
    run = tune_and_refit(NeuralForecast, network_settings(settings, name), data)
    for fit in run.fits:
        if fit.model.seed == 0:
            check_causal(fit, data)
    forecast_table.write(stage.target(f"fits/peers/{name}.parquet"), data, run.blocks)
    trials.append(run.trials.assign(model=name))
    curves.append(run.losses.assign(model=name))
    print(f"{name}\n{run}\n")
stage.save("trials", pd.concat(trials))

# %% [markdown]
# Times compare only within one run on one machine. So `mass_balance` and `lightgbm` are fitted again here, as in their
# params, with one seed. Every job has one thread, and none uses a GPU.

# %%
use_compute(params.load(Compute, "compute").model_copy(update={"device": "cpu"}))
ours = []
for kind in (MassBalance, Boosting):
    block = stage.settings(kind.Settings, kind.name)
    ours += [kind(block.trials(information)[0], information) for information in run.trials["information"].unique()]
fits = run_jobs(refit_and_test, data, ours, "our models")
curves += [fit.history.assign(**fit.labels) for fit in fits]
stage.save("curves", pd.concat(curves)[["model", "information", "seed", "validation_rmse", "seconds"]])
stage.save("fits", pd.DataFrame(fit.labels | fit.facts for fit in fits))
