# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Up to how much data should a city not train at all?
#
# PME-GAN is offered to cities with little data. Such a city can also skip training and take `pretrained` as it is, or
# fine-tune it. Here it gets from days to years of its own record, and each way is scored over all leads, from the past
# alone.

# %% tags=["parameters"]
experiment = None  # a name from params/experiments.yaml; None takes the pipeline's first
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from pm25 import (
    MLR,
    PMEGAN,
    RMSE,
    Boosting,
    Ensemble,
    LevelRidge,
    MassBalance,
    Page,
    Pretrained,
    Stage,
    Strict,
    colour,
    error_sums,
    fit_and_validate,
    gains,
    panels,
    percent,
    pick,
    run_jobs,
)
from pm25.core.dataset import SPLITS
from pm25.features.relative import LOOKBACK_DAYS
from pm25.models.pretrained_net import apply_weights

stage = Stage("learning_curves", experiment, output, study="robustness")
data = stage.dataset()
data

# %% [markdown]
# The trained models take the settings of their own params, with one seed. The ensemble must do without its member
# `pretrained` here, since it stands for training from nothing.

# %%
KINDS = {kind.name: kind for kind in (MLR, LevelRidge, Boosting, MassBalance, PMEGAN)}


class CurveSettings(Strict):
    samples: list[tuple[PositiveInt, NonNegativeInt]]
    held_out_share: float = Field(gt=0, lt=1)
    fine_tuning_steps: list[PositiveInt] = Field(min_length=1)
    every: PositiveInt


settings = stage.settings(CurveSettings)
blocks = {name: stage.settings(kind.Settings, name).trials("past")[0] for name, kind in KINDS.items()}
blocks["pretrained"] = stage.settings(Pretrained.Settings, "pretrained")
recipe = stage.settings(Ensemble.Settings, "ensemble").trials("past")[0]
blocks["ensemble"] = recipe.changed(members=[name for name in recipe.members if name in KINDS])
page = Page(stage, "Learning curves")
if reason := Pretrained().obstacle(data):
    stage.stop(f"`pretrained` cannot run on this data: {reason}.")
settings

# %% [markdown]
# Every sample lies inside the training period, and its fits stop on its own last part, without a refit. Validation is
# thus free to pick the answer, and the test period to check it. A short sample is also a single season, so it is
# repeated in another, and the errors are pooled. A sample that the record cannot hold, or that is too short for a
# forecast to learn from and one to stop by, is left out.


# %%
def sample(data, settings, days, days_before):
    """The city's own data as training and validation, or None."""
    stop = data.validation_start - data.network.steps(24) * days_before
    steps = data.network.steps(24) * days
    held_out = max(round(steps * settings.held_out_share), data.leads + data.network.steps(6))
    if steps > stop or steps - held_out <= data.leads:
        return None
    network = data.network.between(stop - steps, len(data.network.times))
    return replace(data, network=network, validation_start=steps - held_out, test_start=steps)


jobs = [job for job in settings.samples if sample(data, settings, *job)]
if not jobs:
    stage.stop("The training period holds none of the samples in params/studies/learning_curves.yaml.")
pd.DataFrame(jobs, columns=["days", "ends_days_before_validation"])

# %% [markdown]
# A network looks at its held-out part about once for each pass over a small sample, so that it can stop in time. The
# same part weighs the ensemble's members, and chooses how long to fine-tune.


# %%
def trained_on(own, blocks, settings):
    members = blocks["ensemble"].members
    fits = {}
    for name in [*members, "pme_gan"]:
        block = blocks[name]
        if getattr(block, "epoch_batches", None):
            one_pass = len(own.issues("training")) // block.batch_size
            block = block.changed(epoch_batches=min(block.epoch_batches, max(one_pass, 10)))
        fits[name] = fit_and_validate(own, KINDS[name](block))
    ensemble = Ensemble(blocks["ensemble"], members=[fit.model for fit in fits.values()])
    ensemble.weigh({name: fits[name].forecasts["validation"] for name in members}, own)
    lengths = [blocks["pretrained"].changed(fine_tuning_steps=steps) for steps in settings.fine_tuning_steps]
    tuned = [fit_and_validate(own, Pretrained(block)) for block in lengths]
    best = min(tuned, key=lambda fit: fit.facts["validation_rmse"])
    return {"fine-tuned": best.model, "pme_gan": fits["pme_gan"].model, "ensemble": ensemble}


# %% [markdown]
# `pretrained` reads weeks of history when it can, which a city with three days of data does not have. So each of its
# forecasts gets only as many days as the sample holds.


# %%
def forecast(model, data, issues, days):
    if not isinstance(model, Pretrained) or days >= LOOKBACK_DAYS:
        return model.predict(data.network, issues)
    steps = data.network.steps(24) * days
    histories = [data.network.between(issue + 1 - steps, issue + 1) for issue in issues]
    means = [apply_weights(model.weights, history, np.array([steps - 1]), data.leads)[0] for history in histories]
    return np.concatenate(means)


def score_sample(shared, job):
    data, blocks, settings = shared
    days, _ = job
    models = {"pretrained": Pretrained.ready(data.network, data.leads)}
    models |= trained_on(sample(data, settings, *job), blocks, settings)
    sums = []
    for split in SPLITS:
        issues = data.issues(split)[:: settings.every]
        for name, model in models.items():
            errors = error_sums(forecast(model, data, issues, days), data, split, every=settings.every)
            sums.append(errors.assign(model=name, split=split, days=days, seed=0))
    return pd.concat(sums)


sums = pd.concat(run_jobs(score_sample, (data, blocks, settings), jobs, "samples"))
tables = [
    gains(rows, "model", "pretrained").assign(split=split, days=days)
    for (split, days), rows in sums.groupby(["split", "days"])
]
curves = pd.concat(tables, ignore_index=True)
stage.save("scores", curves)

# %% [markdown]
# A gain is over `pretrained` as it is, on the test period. Its interval resamples the weeks, and so leaves out the luck
# of the seed and of the sample.

# %%
test = pick(curves, split="test")
figure, (left, right) = panels(2, columns=2)
for name, rows in test.groupby("model", sort=False):
    look = {"color": colour(name), "ls": "--" if name == "fine-tuned" else "-"}
    left.plot(rows["days"], rows["rmse"], marker="o", label=name, **look)
    right.plot(rows["days"], 100 * rows["gain"], marker="o", **look)
    right.fill_between(rows["days"], 100 * rows["low"], 100 * rows["high"], color=look["color"], alpha=0.15, lw=0)
for axis, label in ((left, RMSE), (right, "RMSE below pretrained's (%)")):
    axis.set(xscale="log", xlabel="Days of the city's own data", ylabel=label)
    axis.set_xticks(test["days"].unique(), test["days"].unique())
    axis.minorticks_off()
left.legend()
page.figure("curves", figure, "Test error over all leads, with 95% intervals. `pretrained` is not trained on the city.")
table = test.assign(gain=percent(test)).pivot(index="days", columns="model", values="gain")
page.table(table.drop(columns="pretrained").reset_index(), "Gain in RMSE over `pretrained`, by days of own data.")

# %% [markdown]
# Training pays from the smallest sample at which some trained model is clearly better on validation: its whole interval
# lies above zero. We ask that of the models trained from nothing, and then of fine-tuning. The test period chooses
# nothing, but the answer says when it does not bear validation out.


# %%
def answer(curves, models, what):
    validation = pick(curves, split="validation")
    better = validation[validation["model"].isin(models) & (validation["low"] > 0)]
    if better.empty:
        days = validation["days"].max()
        verdict = f"{what} does not clearly pay with up to {days} days, the most that was tried"
    else:
        days = better["days"].min()
        smaller = validation.loc[validation["days"] < days, "days"]
        before = f"does not clearly pay with up to {smaller.max()} days, and " if len(smaller) else ""
        verdict = f"{what} {before}pays with {days} days"
    rivals = pick(validation[validation["model"].isin(models)], days=days)
    best = rivals.loc[rivals["rmse"].idxmin(), "model"]
    tested = pick(curves, split="test", days=days, model=best)
    if not better.empty and tested["low"].item() <= 0:
        verdict += " on validation, which the test period does not confirm"
    checked = percent(tested).item()
    return f"- **{verdict}.** With {days} days, the test gain of `{best}` over `pretrained` is {checked}.\n"


answers = answer(curves, ["pme_gan", "ensemble"], "Training from nothing") + answer(
    curves, ["fine-tuned"], "Fine-tuning"
)
stage.target("learning_curves/answer.md").write_text(answers, encoding="utf-8")
page.say(answers)
