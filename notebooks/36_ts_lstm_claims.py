# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # TS-LSTM's claims, one by one
#
# Each statement of the paper gets a paragraph, a cell and a verdict. A statement may have several *parts*, such as the
# two regions, and holds only if each does. A part may be open to several *readings*, and the author gets the one that
# suits the paper best. Every interval comes from resampling whole weeks, and the seeds of the models.
#
# The paper is judged at its own task, one step ahead. Our extension to many leads is shown beside that, and decides
# nothing. A statement that this study folder has no data or no run for gets no verdict.

# %% tags=["parameters"]
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
from typing import NamedTuple

import numpy as np
import pandas as pd
from IPython.display import Markdown
from sklearn.metrics.pairwise import haversine_distances

from pm25 import (
    Claim,
    Stage,
    beats_all,
    error_sums,
    exceeds,
    gain,
    gains,
    interval,
    is_above,
    is_best,
    is_between,
    is_lower,
    label,
    percent,
    pick,
    ranked_on_validation,
    replicates,
)
from pm25.core import text
from pm25.data import experiments
from pm25.evaluation.bootstrap import on_shared_seeds
from pm25.evaluation.claims import claims_table, readings_table
from pm25.evaluation.correlation import between_sites, lag_readings, pearson, resampled_moments, slope
from pm25.evaluation.verdicts import Finding

stage = Stage("ts_lstm_claims", output=output)

# %% [markdown]
# The sweeps and ablations are made on the experiments under `studies.ts_lstm` in params/pipeline.yaml. If there are
# none, the methods are still ranked, on the experiments that were run. The paper's local region is Beijing's stations,
# and its global region is the cities around, which we call `regional`.

# %%
studied = stage.plan.studies.ts_lstm
judged = studied or stage.plan.one_step.run or stage.plan.run
entries = {name: experiments.experiment(name) for name in [*judged, *stage.plan.run]}
regions = {entries[name].source: name for name in judged if entries[name].source in ("local", "regional")}

part_of = {}
for name in judged:
    leads = stage.dataset(name).leads
    part_of[name] = label(name) if leads == 1 else f"{label(name)} with {leads} leads, not the paper's task"
print("Judged on:", "; ".join(part_of.values()))

# %% [markdown]
# ## Claims about the data
#
# These use PM2.5 by the hour, over the whole record of the paper's two regions. The "time lag" between two sites may
# mean that one series is shifted by it, or that both are averaged over it, so we give both.

# %%
LAG_HOURS = {"local": 1, "regional": 36}


class Correlations(NamedTuple):
    """Replicates of the mean r over all pairs of sites, and of each site with its nearest and its farthest."""

    pairs: np.ndarray
    nearest: np.ndarray
    farthest: np.ndarray
    lowest: float


def correlations(frame, coordinates, hours):
    """Under each reading of the lag. `coordinates` has a row for each site."""
    by_distance = np.argsort(haversine_distances(np.radians(coordinates.loc[frame.columns])))
    sites = np.arange(frame.shape[1])
    found = {}
    for reading, pair in lag_readings(frame, hours).items():
        matrix = pearson(resampled_moments(*pair, pairs=True))
        found[f"{reading} {hours} h"] = Correlations(
            pairs=between_sites(matrix).mean(1),
            nearest=matrix[:, sites, by_distance[:, 1]].mean(1),
            farthest=matrix[:, sites, by_distance[:, -1]].mean(1),
            lowest=between_sites(matrix[0]).min(),
        )
    return found


hourly = {}
places = {}
correlated = {}
for region, name in regions.items():
    network = stage.dataset(name).network
    hourly[region] = stage.cached("data_preparation", "pm25", name).set_index("time").set_axis(network.sites, axis=1)
    places[region] = pd.DataFrame(network.coordinates, network.sites)
    correlated[region] = correlations(hourly[region], places[region], LAG_HOURS[region])

both_regions = len(regions) == 2
if both_regions:
    shared_dates = pd.concat(hourly.values(), axis=1, join="inner")
    all_places = pd.concat(places.values())

# %% [markdown]
# **Section 2.2.** At a lag of one hour, Beijing's stations correlate above 0.8, and neighbouring ones above 0.91. We
# judge the mean over pairs, and give the lowest pair beside it.


# %%
def add_levels(claim, readings, for_all, for_neighbours):
    for reading, found in readings.items():
        what = f"lowest pair {found.lowest:.2f}, mean r"
        claim.add("all pairs", is_above(found.pairs, for_all, what), reading)
        claim.add("nearest neighbours", is_above(found.nearest, for_neighbours, "mean r"), reading)


local_levels = Claim("At a lag of 1 h, local sites correlate above 0.8, and neighbours above 0.91", "data")
add_levels(local_levels, correlated.get("local", {}), 0.8, 0.91)
local_levels

# %% [markdown]
# **Section 2.2.** At a lag of 36 hours the region's sites correlate above 0.77 (printed as 7.7), and neighbours above
# 0.89. Our 13 cities are not the paper's 12 sites, so we also try the eight of those that we hold.

# %%
PAPERS_SITES = ["Beibuxinqu", "Yungang", "Nongzhanguan", "Chengde", "Langfang", "Baoding", "Shijiazhuang", "Handan"]

regional_levels = Claim("At a lag of 36 h, regional sites correlate above 0.77, and neighbours above 0.89", "data")
add_levels(regional_levels, correlated.get("regional", {}), 0.77, 0.89)
if both_regions:
    eight = correlations(shared_dates[PAPERS_SITES], all_places, LAG_HOURS["regional"])
    eight = {f"eight of the paper's sites, {reading}": found for reading, found in eight.items()}
    add_levels(regional_levels, eight, 0.77, 0.89)
regional_levels

# %% [markdown]
# **Section 2.2.** In both regions, near sites correlate more than far ones.

# %%
near_and_far = Claim("Near sites correlate more than far ones", "data")
for region, readings in correlated.items():
    for reading, found in readings.items():
        near_and_far.add(region, exceeds(found.nearest, found.farthest, "mean r, nearest against farthest:"), reading)
near_and_far

# %% [markdown]
# **Section 2.2.** The local sites correlate more than the regional ones. The paper gives each region its own lag, and
# so do we, on the dates that both records have.

# %%
tighter_locally = Claim("Local sites correlate more than regional ones", "data")
if both_regions:
    local = correlations(shared_dates[hourly["local"].columns], all_places, LAG_HOURS["local"])
    regional = correlations(shared_dates[hourly["regional"].columns], all_places, LAG_HOURS["regional"])
    for local_lag, regional_lag in zip(local, regional, strict=True):
        finding = exceeds(local[local_lag].pairs, regional[regional_lag].pairs, "mean r")
        tighter_locally.add("local against regional", finding, f"{local_lag} against {regional_lag}")
tighter_locally

# %% [markdown]
# **Section 2.3.** PM2.5 depends on its own distant past in both regions, and for longer in the larger one. We take the
# sites' mean autocorrelation at one, two and three days.


# %%
def autocorrelation(frame):
    by_lag = [pearson(resampled_moments(frame, frame.shift(hours))).mean(1) for hours in (24, 48, 72)]
    return np.mean(by_lag, 0)


long_memory = Claim("PM2.5 depends on its past for days, and for longer regionally than locally", "data")
for region, frame in hourly.items():
    long_memory.add(region, is_above(autocorrelation(frame), 0, "mean autocorrelation"))
if both_regions:
    memory = {region: autocorrelation(shared_dates[frame.columns]) for region, frame in hourly.items()}
    finding = exceeds(memory["regional"], memory["local"], "mean autocorrelation")
    long_memory.add("regional against local", finding, "on shared dates")
long_memory

# %% [markdown]
# ## Claims about the method
#
# `tested` gives the replicates of a test RMSE: its value, and then its value in each resample.
#
# **Section 2.4.** The time lag, which here is the input window, clearly affects the error. We compare the windows that
# are best and worst on validation.


# %%
def tested(sums, **labels):
    return replicates(pick(sums, split="test", **labels))


windows = {name: stage.cached("ts_lstm_sweeps", "windows", name) for name in studied}
windows = {name: sums for name, sums in windows.items() if sums["window_hours"].nunique() > 1}

window_matters = Claim("The input window affects the error", "method")
for name, sums in windows.items():
    best, *_, worst = ranked_on_validation(sums, "window_hours")
    finding = is_lower(tested(sums, window_hours=best), tested(sums, window_hours=worst), f"{worst} h")
    window_matters.add(part_of[name], finding, f"{best} h, the best on validation, against the worst")
window_matters

# %% [markdown]
# **Section 2.4.** The best lag is about 6 hours locally and about 12 regionally. "About" allows a tie: the window holds
# if no other beats it on the test period, and it either wins on validation or is surely within 1% of all the others.

# %%
BEST_WINDOW_HOURS = {"local": 6, "regional": 12}

best_window = Claim("The best input window is about 6 h locally and about 12 h regionally", "method")
window_notes = []
for region, name in regions.items():
    claimed = BEST_WINDOW_HOURS[region]
    if name in windows and claimed in windows[name]["window_hours"].to_numpy():
        sums = windows[name]
        ranking = ranked_on_validation(sums, "window_hours")
        rivals = {f"{hours} h": tested(sums, window_hours=hours) for hours in ranking if hours != claimed}
        error = tested(sums, window_hours=claimed)
        best_window.add(part_of[name], is_best(error, rivals, ranking[0] == claimed), f"{claimed} h")
        runner_up = next(hours for hours in ranking if hours != claimed)
        found = interval(1 - error / rivals[f"{runner_up} h"])
        window_notes.append((name, found, f"{claimed} h against {runner_up} h"))
best_window

# %% [markdown]
# **Section 2.4.** The lag matters more regionally than locally. We compare the share of RMSE that validation's best
# window saves over its worst, on the windows and the test weeks that both regions have.


# %%
def on_shared_weeks(first, second):
    """The test rows of the weeks that are whole in both."""
    first = pick(first, split="test")
    second = pick(second, split="test")
    weeks = np.intersect1d(first["week"], second["week"])[1:-1]
    return first[first["week"].isin(weeks)], second[second["week"].isin(weeks)]


window_by_region = Claim("The input window matters more regionally than locally", "method")
if both_regions and set(regions.values()) <= set(windows):
    sweeps = [windows[regions["regional"]], windows[regions["local"]]]
    shared_windows = np.intersect1d(sweeps[0]["window_hours"], sweeps[1]["window_hours"])
    saved = []
    for sums, shared_weeks in zip(sweeps, on_shared_weeks(*sweeps), strict=True):
        best, *_, worst = ranked_on_validation(sums[sums["window_hours"].isin(shared_windows)], "window_hours")
        saved.append(1 - tested(shared_weeks, window_hours=best) / tested(shared_weeks, window_hours=worst))
    part = f"{part_of[regions['regional']]} against {part_of[regions['local']]}"
    window_by_region.add(part, exceeds(*saved, "share of RMSE saved:"))
window_by_region

# %% [markdown]
# **Section 2.5.** The error falls as units are added. We do not ask that it fall at every step, only that the most
# units beat the fewest: with the window of the paper's Table 2, or with the best one.

# %%
more_units = Claim("More hidden units lower the error", "method")
for name in studied:
    for (window, hours), sums in stage.cached("ts_lstm_sweeps", "sizes", name).groupby(["window", "window_hours"]):
        fewest = sums["hidden"].min()
        most = sums["hidden"].max()
        if most > fewest:
            finding = is_lower(tested(sums, hidden=most), tested(sums, hidden=fewest), f"{fewest} units")
            more_units.add(part_of[name], finding, f"{most} units, {window} window of {hours} h")
more_units

# %% [markdown]
# The next claims rest on the stored forecasts of the paper's eight methods, each tuned on validation in its own
# notebook. A `Task` is one way to compare them on a network. Beside a one-step experiment stands any other that
# differs from it only in its leads. An experiment with many leads and no such partner is read twice: at its first lead,
# and over all.

# %%
NON_NEURAL = ["mlr", "svr", "wavelet_arima"]
SHALLOW = ["fuzzy_nn", "lstm"]
DEEP = ["gc_lstm", "dl_lstm", "ts_lstm"]
METHODS = [*NON_NEURAL, *SHALLOW, *DEEP]


class Task(NamedTuple):
    judged: str  # the experiment that it is a reading of
    reading: str
    counts: bool
    experiment: str  # the one whose forecasts it takes
    leads: int
    sums: pd.DataFrame


def method_sums(name):
    """The error sums of persistence and of the methods that could run, with only the past to go on."""
    parts = []
    for model in ["persistence", *METHODS]:
        if model not in stage.plan.models_of(name):
            continue
        for split in ("validation", "test"):
            for (information, seed), columns in stage.forecasts(model, split, name).items():
                if information == "past":
                    sums = error_sums(columns["pm25"], stage.dataset(name), split)
                    parts.append(sums.assign(model=model, split=split, seed=seed))
    return pd.concat(parts)


def same_network(first, second):
    ignored = {"leads", "informations", "surroundings"}
    return first.model_dump(exclude=ignored) == second.model_dump(exclude=ignored)


tasks = []
for name in judged:
    data = stage.dataset(name)
    sums = method_sums(name)
    if data.leads > 1:
        tasks.append(Task(name, "the first lead", True, name, 1, pick(sums, lead_hours=data.lead_hours[0])))
        tasks.append(Task(name, "all leads", True, name, data.leads, sums))
        continue
    tasks.append(Task(name, "one step", True, name, 1, sums))
    for other in stage.plan.run:
        if same_network(entries[name], entries[other]) and (leads := stage.dataset(other).leads) > 1:
            tasks.append(Task(name, f"our extension to {leads} leads", False, other, leads, method_sums(other)))


def errors_of(task, models):
    """The replicates of those of the models that ran."""
    return {model: tested(task.sums, model=model) for model in models if model in task.sums["model"].to_numpy()}


tasks_with_ts_lstm = [task for task in tasks if errors_of(task, ["ts_lstm"])]

# %% [markdown]
# This is the paper's Table 3 for every task.

# %%
tables = []
table_3_page = "# TS-LSTM's Table 3, for every task\n\nTest scores in µg/m³, with 95% intervals.\n"
for task in tasks_with_ts_lstm:
    table = gains(pick(task.sums, split="test"), "model", "ts_lstm").sort_values("rmse")
    tables.append(table.assign(experiment=task.experiment, task=task.reading))
    shown = table[["model", "rmse", "mae", "mape"]].set_axis(["model", "RMSE", "MAE", "MAPE (%)"], axis=1)
    shown["RMSE below ts_lstm's by"] = percent(table)
    table_3_page += f"\n## {label(task.experiment)}: {task.reading}\n\n{text.markdown_table(shown)}\n"
if tables:
    text.write_csv(pd.concat(tables), stage.target("ts_lstm_claims/table_3.csv", experiment=""))
else:
    table_3_page += "\nTS-LSTM was not run.\n"
stage.target("ts_lstm_claims/table_3.md", experiment="").write_text(table_3_page, encoding="utf-8")
Markdown(table_3_page.replace("# ", "### "))

# %% [markdown]
# **Section 2.6.** Forecasts and observations lie about the line y = x. We ask for a slope within 0.1 of 1. The figure
# is lost, so either may be on the x axis. It matters: a forecast that is right on average varies less than what it
# forecasts, so its slope against the observations is below 1.

# %%
diagonal = Claim("Forecasts and observations follow y ≈ x", "method")
for task in tasks_with_ts_lstm:
    data = stage.dataset(task.experiment)
    issues = data.issues("test")
    times = data.network.times[issues]
    observed = pd.DataFrame(data.observed(issues)[:, : task.leads].reshape(len(issues), -1), times)
    slopes = {"forecast on observed": [], "observed on forecast": []}
    for (information, _), columns in stage.forecasts("ts_lstm", "test", task.experiment).items():
        if information == "past":
            forecast = pd.DataFrame(columns["pm25"][:, : task.leads].reshape(len(issues), -1), times)
            slopes["forecast on observed"].append(slope(resampled_moments(observed, forecast).sum(-1)))
            slopes["observed on forecast"].append(slope(resampled_moments(forecast, observed).sum(-1)))
    for axes, by_seed in slopes.items():
        finding = is_between(np.mean(by_seed, 0), 0.9, 1.1, "slope")
        diagonal.add(part_of[task.judged], finding, f"{task.reading}, {axes}", task.counts)
diagonal

# %% [markdown]
# **Section 2.7.** Neural networks forecast better than the other methods. A statement about families need not hold for
# every pair of members, so we compare the families' mean errors, and also each family's best member on validation.


# %%
def add_families(claim, better, worse, step=""):
    """`step` tells apart the comparisons of a claim that makes several."""
    for task in tasks:
        errors = errors_of(task, better)
        rivals = errors_of(task, worse)
        if not errors or not rivals:
            continue
        part = f"{part_of[task.judged]}, {step}" if step else part_of[task.judged]
        finding = is_lower(np.mean([*errors.values()], 0), np.mean([*rivals.values()], 0), ", ".join(rivals))
        claim.add(part, finding, f"{task.reading}, the families' means", task.counts)
        ranking = ranked_on_validation(task.sums, "model")
        best = min(errors, key=ranking.index)
        best_rival = min(rivals, key=ranking.index)
        finding = is_lower(errors[best], rivals[best_rival], best_rival)
        claim.add(part, finding, f"{task.reading}, the best of each: {best}", task.counts)


neural = Claim("Neural networks beat the non-neural methods", "method")
add_families(neural, SHALLOW + DEEP, NON_NEURAL)
neural

# %% [markdown]
# **Sections 2.7 and 3.** Deep networks beat shallow ones, and shallow ones beat the non-neural methods. The paper does
# not list the families. It counts its own model as deep, and sets the plain LSTM among the shallow networks.

# %%
depth = Claim("Deep networks beat shallow ones, which beat the non-neural methods", "method")
add_families(depth, DEEP, SHALLOW, "deep against shallow")
add_families(depth, SHALLOW, NON_NEURAL, "shallow against non-neural")
depth

# %% [markdown]
# **Section 3.** An LSTM learns long dependence, and so beats other shallow networks. The paper has one other.

# %%
lstm_first = Claim("An LSTM beats a shallow network without memory", "method")
for task in tasks:
    errors = errors_of(task, ["lstm", "fuzzy_nn"])
    if len(errors) == 2:
        finding = is_lower(errors["lstm"], errors["fuzzy_nn"], "fuzzy_nn")
        lstm_first.add(part_of[task.judged], finding, task.reading, task.counts)
lstm_first

# %% [markdown]
# **Section 2.7.** TS-LSTM beats the other LSTM networks. That is supported if it beats each, and not supported only if
# one of them beats it, after a correction for their number.


# %%
def add_rivals(claim, models):
    for task in tasks_with_ts_lstm:
        if rivals := errors_of(task, models):
            finding = beats_all(tested(task.sums, model="ts_lstm"), rivals)
            claim.add(part_of[task.judged], finding, task.reading, task.counts)


best_lstm = Claim("TS-LSTM beats the other LSTM networks", "method")
add_rivals(best_lstm, ["lstm", "gc_lstm", "dl_lstm"])
best_lstm

# %% [markdown]
# **Sections 2.7 and 3.** TS-LSTM beats the traditional methods and the networks alike: all its baselines.

# %%
BASELINES = [model for model in METHODS if model != "ts_lstm"]

best_of_all = Claim("TS-LSTM beats all its baselines", "method")
add_rivals(best_of_all, BASELINES)
best_of_all

# %% [markdown]
# **Section 2.7.** It does better locally than regionally. Our local values are hourly and from single stations, and the
# regional ones are 3-hour means of cities, so their errors in µg/m³ cannot be compared. We compare skill, the share by
# which the RMSE is below persistence's, on the test weeks that both have. With many leads we take those that both have.


# %%
def skill(sums):
    return 1 - tested(sums, model="ts_lstm") / tested(sums, model="persistence")


better_locally = Claim("TS-LSTM does better locally than regionally", "method")
local_tasks = [task for task in tasks_with_ts_lstm if task.judged == regions.get("local")]
regional_tasks = {task.reading: task for task in tasks_with_ts_lstm if task.judged == regions.get("regional")}
for task in local_tasks:
    if partner := regional_tasks.get(task.reading):
        pair = on_shared_weeks(task.sums, partner.sums)
        if task.leads > 1:
            shared_leads = np.intersect1d(pair[0]["lead_hours"], pair[1]["lead_hours"])
            pair = [sums[sums["lead_hours"].isin(shared_leads)] for sums in pair]
        part = f"{part_of[task.judged]} against {part_of[partner.judged]}"
        better_locally.add(part, exceeds(skill(pair[0]), skill(pair[1]), "skill"), task.reading, task.counts)
better_locally

# %% [markdown]
# **Sections 1.4 and 3.** The paper's main idea: geography, inside the cell and between the sites, improves an LSTM. We
# compare the full model with the same network with K off, seed by seed. The paper uses the wind of the moment, so where
# ours is daily, the run that knows the day's own wind (`weather`) counts too. The two halves of K alone have fewer
# seeds, and are only shown.

# %%
ablations = {name: pick(stage.cached("ts_lstm_ablations", "sums", name), split="test") for name in studied}


def add_ablation(claim, variant, reference, counts=True, blind=()):
    """Returns the gains at each experiment's own task. In the cases of `blind`, finding no gain refutes nothing."""
    notes = []
    for name, table in ablations.items():
        for (leads, information), sums in table.groupby(["leads", "information"]):
            if variant not in sums["variant"].to_numpy():
                continue
            own, other = on_shared_seeds(pick(sums, variant=variant), pick(sums, variant=reference))
            own_task = leads == stage.dataset(name).leads
            reading = f"{variant}, {information}, {own['seed'].nunique()} seeds"
            if not own_task:
                reading += f", our extension to {leads} leads"
            finding = is_lower(replicates(own), replicates(other), reference)
            case = (stage.dataset(name).network.daily_weather, information, leads)
            if case in blind and finding.verdict == "not supported":
                finding = Finding("inconclusive", f"{finding.evidence}; the test also misses simulated transport")
            claim.add(part_of[name], finding, reading, counts and own_task)
            if own_task:
                notes.append((name, gain(own, other), "with the day's own wind" if information == "weather" else ""))
    return notes


geography = Claim("Geography improves the LSTM", "method")
geography_notes = add_ablation(geography, "K both", "K neither")
add_ablation(geography, "K local", "K neither", counts=False)
add_ablation(geography, "K global", "K neither", counts=False)
geography

# %% [markdown]
# **Sections 1.1 and 1.4.** What links two sites is the wind between them. If so, τ from the true wind beats τ from the
# wind of other days. `transport_control` shows on simulated data when this test can find transport. Where it
# misses transport that is known to be there, we do not hold a null result against the paper.

# %%
missed = set()
for name in stage.plan.studies.transport_control:
    for row in stage.load("transport_control", "control", name).itertuples():
        if row.transport and row.verdict != "supported":
            missed.add((row.daily_wind, row.information, row.leads))

true_wind = Claim("The model gains by knowing which sites are upwind", "method")
wind_notes = add_ablation(true_wind, "K both", "shuffled wind", blind=missed)
true_wind

# %% [markdown]
# **Section 1.3.** Keeping the larger of BPTT's and RTRL's result for each weight (eq. 11) improves the weights. We can
# afford RTRL only for a small cell, always one step ahead. Each rule has the rate that validation prefers for it.

# %%
max_rule = Claim("The maximum of BPTT's and RTRL's weights trains better than BPTT", "method")
for name in studied:
    errors = {}
    for rule, sums in stage.cached("learning_rules", "sums", name).groupby("rule"):
        errors[rule] = tested(sums, learning_rate=ranked_on_validation(sums, "learning_rate")[0])
    max_rule.add(label(name), is_lower(errors["max"], errors["BPTT"], "BPTT"), "a small cell")
max_rule

# %% [markdown]
# ## All verdicts
#
# The report takes these, with every reading.

# %%
claims = [local_levels, regional_levels, near_and_far, tighter_locally, long_memory]
claims += [window_matters, best_window, window_by_region, more_units, diagonal]
claims += [neural, depth, lstm_first, best_lstm, best_of_all, better_locally, geography, true_wind, max_rule]
text.write_csv(claims_table(claims), stage.target("ts_lstm_claims/claims.csv", experiment=""))
text.write_csv(readings_table(claims), stage.target("ts_lstm_claims/readings.csv", experiment=""))
Markdown(text.markdown_table(claims_table(claims)[["about", "claim", "verdict"]]))

# %% [markdown]
# It opens with the main claims in a few words. Each number is a change in RMSE, so a negative one is on the paper's
# side. For the ranking, the rival is the baseline with the lowest test error.


# %%
def short_name(name):
    return next((region for region in regions if regions[region] == name), label(name))


def summary_row(claim, notes):
    """`notes` holds an experiment, a gain and a remark for each number."""
    numbers = []
    for name, found, remark in notes:
        where = f"{short_name(name)}, {remark}" if remark else short_name(name)
        numbers.append(f"{-found.estimate:+.1%} ({-found.high:+.1%} to {-found.low:+.1%}) on {where}")
    parts = claim.parts()
    verdicts = {short_name(name): parts[part].verdict for name, part in part_of.items() if part in parts}
    how_sure = claim.verdict
    if len(set(verdicts.values())) > 1:
        how_sure = ", ".join(f"{verdict} on {name}" for name, verdict in verdicts.items())
    if any(stage.dataset(name).leads > 1 for name, _, _ in notes):
        how_sure += "; many leads at once, which is not the paper's task"
    return claim.statement, "Change in RMSE: " + "; ".join(numbers), how_sure.capitalize()


ranking_notes = []
for task in tasks_with_ts_lstm:
    if task.counts and (rivals := errors_of(task, BASELINES)):
        rival = min(rivals, key=lambda model: rivals[model][0])
        found = interval(1 - tested(task.sums, model="ts_lstm") / rivals[rival])
        remark = f"against {rival}" if stage.dataset(task.judged).leads == 1 else f"{task.reading}, against {rival}"
        ranking_notes.append((task.judged, found, remark))

headlines = [
    (best_of_all, ranking_notes),
    (geography, geography_notes),
    (true_wind, wind_notes),
    (best_window, window_notes),
]
rows = [summary_row(claim, notes) for claim, notes in headlines if notes]
summary = pd.DataFrame(rows, columns=["claims", "found", "how_sure"])
text.write_csv(summary, stage.target("ts_lstm_claims/summary.csv", experiment=""))
Markdown(text.markdown_table(summary))
