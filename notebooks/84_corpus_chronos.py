# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Chronos-2 on the networks of the corpus
#
# A newcomer with no model of their own would turn to a general pretrained forecaster. This optional stage
# (`make pretrained`) stores Chronos-2's forecasts for each network's last year, and `pretrained_evaluation` scores
# them. It is a stage of its own so that it runs once, however often our weights change. **It needs the
# `peers` extra, which that command installs, and its first run downloads the model, of about 460 MB.**

# %% tags=["parameters"]
experiment = "world"  # the folder of results that the corpus's notebooks share
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
from importlib.util import find_spec

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from pm25 import Dataset, Stage, Strict, run_jobs
from pm25.core.dataset import QUANTILES

stage = Stage("corpus_chronos", experiment, output)
if not find_spec("chronos"):
    stage.stop("First run `make pretrained`, which installs Chronos.")


class ChronosSettings(Strict):
    checkpoint: str
    context_hours: PositiveInt
    most_sites: PositiveInt
    every_hours: PositiveInt
    skipped: list[str]


settings = stage.settings(ChronosSettings)
settings

# %% [markdown]
# Chronos's cost grows with the sites, so each network is cut to those that measured most in its last year. Our model
# will get the same few. An issue time counts if some site reported in the day before it, and some in the day after.


# %%
def sample_of(data, settings):
    """The positions of the sites, and the issue times."""
    measured = np.isfinite(data.network.pm25)
    sites = np.sort(np.argsort(-measured[data.test_start :].sum(0), kind="stable")[: settings.most_sites])
    reported = measured[:, sites].any(1)
    issues = range(data.test_start, len(reported) - data.leads, settings.every_hours)
    issues = [at for at in issues if reported[at - 23 : at + 1].any() and reported[at + 1 : at + 25].any()]
    return sites, np.array(issues)


# %% [markdown]
# The sites of one issue time form a group that attends to each other, and each issue time has a call of its own. Gaps
# stay as they are, since Chronos masks them. For the mean, each of its quantiles stands for the probability that is
# nearer to its level than to any other.


# %%
def chronos_columns(pipeline, pm25, issues, leads, context):
    """The columns of a forecast table, from (time, site) values."""
    forecasts = [pipeline.predict([pm25[max(at + 1 - context, 0) : at + 1].T], leads)[0].numpy() for at in issues]
    quantiles = np.maximum(forecasts, 0).transpose(0, 3, 1, 2)  # from (issue, site, level, lead)
    levels = np.array(pipeline.quantiles)
    edges = [0, *(levels[:-1] + levels[1:]) / 2, 1]
    columns = {name: quantiles[..., pipeline.quantiles.index(level)] for name, level in QUANTILES.items()}
    return {"pm25": quantiles @ np.diff(edges)} | columns


def load_chronos(checkpoint):
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(checkpoint, device_map="cpu")


def forecast_network(settings, data):
    sites, issues = sample_of(data, settings)
    pm25 = data.network.pm25[:, sites]
    columns = chronos_columns(load_chronos(settings.checkpoint), pm25, issues, data.leads, settings.context_hours)
    return {"sites": sites, "issues": issues} | columns


# %%
names = [name for name in stage.load("corpus", "networks")["network"] if name not in settings.skipped]
datasets = [Dataset.load(stage.source(f"fits/corpus/{name}.npz")) for name in names]
rows = []
for name, found in zip(names, run_jobs(forecast_network, settings, datasets, "Chronos"), strict=True):
    np.savez(stage.target(f"fits/corpus_chronos/{name}.npz"), allow_pickle=False, **found)
    rows.append({"network": name, "sites": len(found["sites"]), "issue_times": len(found["issues"])})
samples = pd.DataFrame(rows)
stage.save("samples", samples)
samples
