# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Are we better than today's tools, and quicker?
#
# The forecasts of neuralforecast's networks and of Chronos are set beside the study's own, on the same rows.

# %% tags=["parameters"]
experiment = None  # a name from params/experiments.yaml; None takes the pipeline's first
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
import pandas as pd

from pm25 import RMSE, Page, Stage, by_information, colour, error_sums, gains, panels, percent, pick
from pm25.core import forecast_table
from pm25.evaluation.verification import pinball
from pm25.plots.results import INFORMATION

OURS = ["mlr", "lstm", "lightgbm", "mass_balance"]
SETTINGS = ["past", "weather"]

stage = Stage("peers_results", experiment, output, study="robustness")
page = Page(stage, "Other tools, side by side", optional=True)
data = stage.dataset()
peer_trials = stage.load("peers", "trials")
peers = peer_trials["model"].unique().tolist()
chronos = stage.load("chronos", "fits").set_index("information")
chronos_run = chronos.iloc[0]
every = int(chronos_run["every"])
shared_issues = data.issues("test")[::every]
page.say(
    f"The peers are neuralforecast's {' and '.join(peers)}, trained here, and Chronos without any training. The "
    f"Chronos model that was run is `{chronos_run['checkpoint']}`, with "
    f"{chronos_run['context'] * data.network.step_hours:,} hours of context. All other models are this study's."
)

# %% [markdown]
# A comparison is only as fair as the care that each side got. The tables of trials say how much that was.

# %%
own_trials = [stage.cached(name, "trials").query(f"information in {SETTINGS}").assign(model=name) for name in OURS]
effort = []
for (model, information), rows in pd.concat([peer_trials, *own_trials]).groupby(["model", "information"], sort=False):
    chosen = rows[rows["chosen"]]
    effort.append((model, information, rows["settings"].nunique(), chosen["settings"].iloc[0], len(chosen)))
chronos_trials = stage.load("chronos", "trials")
for information, rows in chronos_trials.groupby("information"):
    kept = "with" if chronos.loc[information, "past_covariates"] else "without"
    effort.append(("Chronos", information, len(rows), f"{kept} past covariates", 1))
effort = pd.DataFrame(effort, columns=["model", "information", "settings tried", "chosen on validation", "seeds"])
page.table(effort, "## The effort on each side")
page.say(
    "The effort is not equal. Before these trials, the design of `lightgbm` went through about 25 variants and that of "
    "`mass_balance` about 125, on data from before the test period, and the ensemble is built on both. The peers' "
    "designs are their authors', and were not made for this data. So `mlr` and `lstm` are the like-for-like rivals. "
    f"Chronos's choice rests on only {chronos_trials['issue_times'].iloc[0]} validation issue times, its covariates "
    "are means over the sites, and it was not fine-tuned."
)

# %% [markdown]
# Every stored forecast is scored twice: on all test issue times, and on those that Chronos forecast from. The peers
# have no `region` setting, so ours is left out.

# %%
forecasts = {}
for name in ["persistence", *OURS, "pretrained", "ensemble"]:
    forecasts[name] = {key: columns for key, columns in stage.forecasts(name, "test").items() if key[0] in SETTINGS}
for name in peers:
    forecasts[name] = forecast_table.read(stage.source(f"fits/peers/{name}.parquet"), data, "test")


def sums_of(forecasts, data, every):
    tables = []
    for model, blocks in forecasts.items():
        for (information, seed), columns in blocks.items():
            sums = error_sums(columns["pm25"][::every], data, "test", every=every)
            tables.append(sums.assign(model=model, information=information, seed=seed))
    return pd.concat(tables)


all_sums = sums_of(forecasts, data, 1)
shared_sums = pd.concat([sums_of(forecasts, data, every), stage.cached("chronos", "sums")])

# %% [markdown]
# The times come from the optional stages, where ours were fitted again beside the peers. Chronos's is scaled up from
# its issue times to all of them.

# %%
curves = stage.load("peers", "curves")
keys = ["model", "information"]
fit_seconds = curves.groupby([*keys, "seed"])["seconds"].max().groupby(keys).mean().rename("fit_seconds")
scaled_seconds = chronos["forecast_seconds"] * len(data.issues("test")) / len(shared_issues)
timed = [peer_trials[peer_trials["chosen"]], stage.load("peers", "fits")]
timed += [scaled_seconds.reset_index().assign(model=f"Chronos {point}") for point in ("mean", "median")]
seconds = pd.concat(timed).groupby(keys)[["forecast_seconds"]].mean().join(fit_seconds).reset_index()

# %% [markdown]
# Each model's gain is over the ensemble, with a 95% interval from resampling weeks and seeds.

# %% tags=["timings"]
HEADINGS = {
    "model": "model",
    "rmse": "RMSE",
    "mae": "MAE",
    "fit_seconds": "fit (s)",
    "forecast_seconds": "forecast (s)",
}
sections = [
    ("Every test issue time", 1, all_sums),
    (f"With Chronos: one test issue time in {every}, or {len(shared_issues)} in all", every, shared_sums),
]
tables = []
for title, stride, sums in sections:
    page.say(f"## {title}")
    for information, rows in by_information(sums).items():
        table = gains(rows, "model", "ensemble").assign(information=information, every=stride)
        table = table.merge(seconds, "left").sort_values("rmse")
        shown = table[list(HEADINGS)].rename(columns=HEADINGS)
        shown["RMSE below the ensemble's"] = percent(table)
        page.table(shown, f"**{INFORMATION[information]}**")
        tables.append(table)
stage.save("scores", pd.concat(tables))
page.say(
    "Errors are in µg/m³. Times are processor seconds for one seed on one thread: to early stopping, and to forecast "
    "the whole test period, to which Chronos's are scaled up. `lightgbm` and `mass_balance` are timed as in their "
    "params, and our other models are not timed."
)

# %% [markdown]
# The ensemble and Chronos also say how sure they are. The pinball loss scores that.

# %%
observed = data.observed(shared_issues)
losses = {}
for (information, _), columns in forecasts["ensemble"].items():
    losses[information] = pinball({name: values[::every] for name, values in columns.items()}, observed)
quantiles = pd.DataFrame({"ensemble": losses, "Chronos": chronos["pinball"]})
quantiles["lower by (%)"] = 100 * (1 - quantiles["ensemble"] / quantiles["Chronos"])
page.table(
    quantiles.reset_index(names="information"),
    "## Quantiles\n\nMean pinball loss in µg/m³ over the five stored quantiles, on Chronos's rows.",
)

# %% [markdown]
# How soon does `mass_balance` get to where each other model ends? That model's time is when it reached its best.

# %% tags=["timings"]
race = []
for information, rows in curves.groupby("information"):
    own = pick(rows, model="mass_balance")
    best_rows = rows.loc[rows.groupby(["model", "seed"])["validation_rmse"].idxmin()]
    best = best_rows.groupby("model")[["validation_rmse", "seconds"]].mean()
    for model, (error, taken) in best.drop("mass_balance").iterrows():
        reached = own.loc[own["validation_rmse"] <= error, "seconds"].min()
        race.append((information, model, error, taken, reached, reached / taken))
race = pd.DataFrame(
    race, columns=["information", "model", "its best RMSE", "its time (s)", "mass_balance's time (s)", "ratio"]
)
stage.save("race", race)
page.table(race, "## Time to a peer's error\n\nOn validation. An empty cell means that `mass_balance` never got there.")
page.say(
    "All are scored on the same validation rows. The peers run with their chosen settings. The times of `mass_balance` "
    "and `lightgbm` include that scoring, and those of neuralforecast's networks leave it out."
)

# %% [markdown]
# These are the curves behind that table.

# %% tags=["timings"]
figure, axes = panels(curves["information"].nunique())
for axis, (information, rows) in zip(axes, curves.groupby("information"), strict=True):
    for (model, seed), curve in rows.groupby(["model", "seed"]):
        best_so_far = curve["validation_rmse"].cummin()
        label = model if seed == 0 else None
        axis.step(curve["seconds"], best_so_far, where="post", color=colour(model), label=label)
    title = INFORMATION[information]
    axis.set(xscale="log", xlabel="Training time (s)", ylabel=f"Best validation {RMSE} so far", title=title)
    axis.xaxis.set(major_formatter="{x:g}", minor_formatter="")
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
page.figure("race", figure, "Validation error against training time, a line for each seed.")
