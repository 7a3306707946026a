# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Is `pretrained` better than Chronos-2 where it has never been?
#
# Each network of the corpus is forecast 1 to 24 hours ahead by the weights of the fold that left it out, over its last
# year, on which nothing was chosen. Those weights have seen only about two thirds of the networks that the shipped ones
# have. Whether Chronos-2 has seen any of these records, we do not know. This stage is optional (`make pretrained`).

# %% tags=["parameters"]
experiment = "world"  # the folder of results that the corpus's notebooks share
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
from importlib.util import find_spec

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown
from pydantic import ConfigDict

from pm25 import LEAD, Dataset, Stage, Strict, interval, panels, rmse
from pm25.evaluation.bootstrap import DRAWS
from pm25.evaluation.verification import pinball
from pm25.features.coming_weather import has_weather
from pm25.models.pretrained import Pretrained
from pm25.models.pretrained_net import read_weights
from pm25.training.model import clock

stage = Stage("pretrained_evaluation", experiment, output)
if not find_spec("chronos"):
    stage.stop("First run `make pretrained`, which installs Chronos.")
names = list(stage.load("corpus_chronos", "samples")["network"])
fold_of = stage.load("pretraining", "trials").groupby("network")["fold"].first()
corpus = {name: Dataset.load(stage.source(f"fits/corpus/{name}.npz")) for name in names}
weights = {name: read_weights(stage.source(f"fits/pretraining/fold_{fold_of[name]}.npz")) for name in names}
chronos = {name: dict(np.load(stage.source(f"fits/corpus_chronos/{name}.npz"))) for name in names}

# %% [markdown]
# ## From PM2.5 alone
#
# Both models get the same few sites and the same issue times. Chronos-2 is credited with its mean or its median,
# whichever turns out better on each network. The intervals resample the issue times, which lie days apart.


# %%
def rmse_replicates(forecast, observed):
    """The RMSE, and then that of each resample. Forecasts of one size get the same resamples."""
    issues = len(observed)
    draws = np.random.default_rng(issues).multinomial(issues, np.full(issues, 1 / issues), DRAWS)
    counts = np.vstack([np.ones(issues), draws])
    return np.sqrt(
        counts @ np.nansum((forecast - observed) ** 2, (1, 2)) / (counts @ np.isfinite(observed).sum((1, 2)))
    )


def coverage(columns, observed):
    return ((columns["q05"] <= observed) & (observed <= columns["q95"])).sum() / np.isfinite(observed).sum()


def geometric_mean(ratios):
    return np.exp(np.mean(np.log(ratios), 0))


rows = []
ratios = []
ratios_by_lead = []
for name, data in corpus.items():
    theirs = chronos[name]
    network = data.network.only(theirs["sites"].tolist())
    observed = data.observed(theirs["issues"])[..., theirs["sites"]]
    ours = Pretrained.ready(network, data.leads, weights=weights[name]).columns(network, theirs["issues"])
    rival = theirs["pm25"] if rmse(theirs["pm25"], observed) < rmse(theirs["q50"], observed) else theirs["q50"]
    ratios.append(rmse_replicates(ours["pm25"], observed) / rmse_replicates(rival, observed))
    ratios_by_lead.append(rmse(ours["pm25"], observed, (0, 2)) / rmse(rival, observed, (0, 2)))
    row = {
        "network": name,
        "n": np.isfinite(observed).sum(),
        "rmse": rmse(ours["pm25"], observed),
        "chronos_rmse": rmse(rival, observed),
        "pinball": pinball(ours, observed),
        "chronos_pinball": pinball(theirs, observed),
    }
    rows.append(row | dict(zip(("gain", "low", "high"), interval(1 - ratios[-1]), strict=True)))
against = pd.DataFrame(rows)
stage.save("against_chronos", against)
against.round(3)

# %% [markdown]
# One network's sample is small, so its interval is wide. The geometric mean over the networks is the figure to read.

# %%
figure, (left, right) = panels(2, columns=2)
left.hlines(against["network"], 100 * against["low"], 100 * against["high"])
left.plot(100 * against["gain"], against["network"], "o")
left.axvline(0, color="black", linewidth=0.8)
left.set(xlabel="RMSE below Chronos-2's (%), with its 95% interval")
right.plot(np.arange(1, 25), 100 * (1 - geometric_mean(ratios_by_lead)))
right.axhline(0, color="black", linewidth=0.8)
right.set(title="Over all networks", xlabel=LEAD, ylabel="RMSE below Chronos-2's (%)")
plt.show()

# %% [markdown]
# ## Intervals, and the coming weather
#
# These need no rival, so they use every site, and an issue time every 9 hours. The coming weather is the observed one,
# which makes its gain an upper bound.

# %%
rows = []
for name, data in corpus.items():
    issues = data.issues("test")[::3]
    observed = data.observed(issues)
    row = {"network": name, "persistence_rmse": rmse(np.nan_to_num(data.last_values(issues)), observed)}
    for information in ["past", "weather"] if has_weather(data.network).any() else ["past"]:
        columns = Pretrained.ready(data.network, data.leads, information, weights[name]).columns(data.network, issues)
        row[f"{information}_rmse"] = rmse(columns["pm25"], observed)
        row[f"{information}_coverage"] = coverage(columns, observed)
    rows.append(row)
whole = pd.DataFrame(rows)
stage.save("whole_networks", whole)
whole.round(3)

# %% [markdown]
# ## The cost
#
# Processor time on one thread, for one network's sample, after a first call that is not counted. Ours includes the
# recalibration, which a series of forecasts shares and a single one must pay for alone.


# %% tags=["timings"]
class ChronosSettings(Strict):
    model_config = ConfigDict(extra="ignore")  # the notebook `corpus_chronos` checks all the keys

    checkpoint: str
    context_hours: int


def load_chronos(checkpoint):
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(checkpoint, device_map="cpu")


def seconds(work):
    work()
    started = clock()
    work()
    return clock() - started


settings = stage.settings(ChronosSettings, "corpus_chronos")
pipeline = load_chronos(settings.checkpoint)
network = corpus[names[0]].network.only(chronos[names[0]]["sites"].tolist())
issues = chronos[names[0]]["issues"]
model = Pretrained.ready(network, 24)
contexts = [network.pm25[issue + 1 - settings.context_hours : issue + 1].T for issue in issues[:3]]
costs = {
    "Chronos-2": seconds(lambda: pipeline.predict(contexts, 24)) / len(contexts),
    "pretrained, in a series": seconds(lambda: model.columns(network, issues)) / len(issues),
    "pretrained, alone": seconds(lambda: model.columns(network, issues[:1])),
}
costs = pd.DataFrame(costs.items(), columns=["model", "seconds_per_forecast"]).set_index("model")
costs["times_less"] = costs.loc["Chronos-2", "seconds_per_forecast"] / costs["seconds_per_forecast"]
stage.save("costs", costs.reset_index())
costs.round(4)

# %% [markdown]
# ## In short

# %%
gain = interval(1 - geometric_mean(ratios))
pinball_gain = 1 - geometric_mean(against["pinball"] / against["chronos_pinball"])
coverages = whole[["past_coverage", "weather_coverage"]].stack()
weather_gains = (1 - whole["weather_rmse"] / whole["past_rmse"]).dropna()
summary = (
    "A gain is the share by which an error is lower.\n\n"
    f"- The gain in RMSE over Chronos-2 is {gain:.1%}. "
    f"There is a gain on {sum(against.gain > 0)} of {len(names)} networks.\n"
    f"- The gain in pinball loss is {pinball_gain:.1%}.\n"
    f"- The 90% interval holds {coverages.min():.1%} to {coverages.max():.1%} of the values, by network.\n"
    f"- The coming weather gains {weather_gains.min():.1%} to {weather_gains.max():.1%} in RMSE, "
    f"on the {len(weather_gains)} networks that have it.\n"
)
stage.target("pretrained_evaluation/summary.md").write_text(summary, encoding="utf-8")
Markdown(summary)
