# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which model forecasts best?
#
# All models are scored on the same measured values of the test period. The kinds of information are never ranked
# together. `past` uses only the network's own record, `region` also the PM2.5 of the cities around it up to the issue
# time, and `weather` also the observed weather of the forecast period, standing in for a perfect weather forecast.
#
# Both papers forecast one step, and are judged at that task in their own notebooks. This comparison over all leads is
# our extension.

# %% tags=["parameters"]
experiment = None  # a name from params/experiments.yaml; None takes the pipeline's first
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
import matplotlib.pyplot as plt
import numpy as np

from pm25 import LEAD, Page, Stage, at_leads, by_information, overall, panels, percent, pick
from pm25.plots.results import INFORMATION, error_by_lead, forest
from pm25.plots.style import WIDTH

stage = Stage("comparison", experiment, output)
page = Page(stage, "Comparison of the models")
scores = stage.scores()
mape_floor = stage.load("scoring", "summary")["mape_floor"].iloc[0]
differences = pick(stage.load("scoring", "differences"), metric="rmse")

# %% [markdown]
# First the scores over all leads, with the first lead beside them: there, persistence is hardest to beat.

# %%
page.say(
    f"Test period, all leads, {scores['n'].iloc[0]:,} measured values. RMSE and MAE are in µg/m³ and are means over "
    f"seeds. MAPE leaves out values below {mape_floor:g} µg/m³, where it would measure instrument noise. Skill is how "
    "far RMSE is below persistence's, with a 95% interval from resampling weeks and seeds."
)
skill = pick(differences, against="persistence")
skill = skill.assign(reference=skill["model"] == "persistence")
first_lead = pick(at_leads(scores), lead_hours=at_leads(scores)["lead_hours"].min())
table = overall(scores).merge(skill.assign(interval=percent(skill)))
table = table.merge(first_lead[["model", "information"]].assign(first=first_lead["rmse"]))
COLUMNS = {
    "model": "model",
    "rmse": "RMSE",
    "rmse_seed_sd": "s.d. over seeds",
    "mae": "MAE",
    "mape": "MAPE (%)",
    "interval": "skill",
    "first": "RMSE at the first lead",
}
for information, rows in by_information(table).items():
    page.table(rows.sort_values("rmse")[list(COLUMNS)].rename(columns=COLUMNS), f"**{INFORMATION[information]}**")
if len(skipped := stage.load("scoring", "skipped")):
    page.table(skipped, "These could not run on this data:")

# %% [markdown]
# Errors grow quickly with the lead and then level off, as the present stops saying much. Every model is drawn. The
# papers' lesser baselines are dashed, so that the others can be told apart.

# %%
DASHED = ["climatology", "svr", "wavelet_arima", "fuzzy_nn", "gru", "cnn_lstm", "cnn_gru", "gc_lstm", "dl_lstm"]
settings = by_information(scores)
figure, axes = panels(len(settings), height=4.8, sharey=True)
lines = {}
for axis, (information, rows) in zip(axes, settings.items(), strict=True):
    error_by_lead(axis, rows, INFORMATION[information], thin=DASHED)
    lines |= {line.get_label(): line for line in axis.lines}
axes[0].set_ylim(0, 1.05 * at_leads(scores)["rmse"].max())
figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=7)
page.figure("error_by_lead", figure, "RMSE by lead, for every model.")

# %% [markdown]
# Neighbouring scores often differ by less than the luck of the weeks tested. A paired interval cancels what the weeks
# have in common, so it can separate models whose own intervals overlap.

# %%
rivals = pick(differences, model="ensemble").sort_values("gain")
if len(rivals):
    figure, axes = panels(rivals["information"].nunique(), height=4.2)
    for axis, (information, rows) in zip(axes, rivals.groupby("information"), strict=True):
        forest(axis, rows, "against", "The ensemble's RMSE\nis lower by (%)")
        axis.set(title=INFORMATION[information].replace(": ", ":\n"))
    page.figure("differences", figure, "The ensemble against each other model, with paired 95% intervals.")

# %% [markdown]
# A scorecard shows where a model gains or loses. Red is worse than persistence.

# %%
MOST_COLUMNS = 30  # that have room for their numbers and labels


def draw_card(axis, percentages, slanted):
    image = axis.imshow(percentages, cmap="RdBu", vmin=-60, vmax=60, aspect="auto")
    columns = percentages.shape[1]
    ticks = np.arange(0, columns, 1 if columns <= MOST_COLUMNS else columns // 8)
    look = {"rotation": 30, "ha": "right"} if slanted else {}
    axis.set_xticks(ticks, [str(name)[:20] for name in percentages.columns[ticks]], **look)
    axis.set_yticks(range(len(percentages)), percentages.index)
    axis.grid(False)
    if columns <= MOST_COLUMNS:
        for (row, column), value in np.ndenumerate(percentages):
            if np.isfinite(value):
                ink = "white" if abs(value) > 33 else "black"
                axis.text(column, row, round(value), ha="center", va="center", size=7, color=ink)
    return image


def scorecard(table, by, label):
    """Skill for each value of `by`, the best model first, with a card for each kind of information."""
    ranked = overall(scores).query("model != 'persistence'").groupby("information")["model"]
    sizes = ranked.size()
    height = 0.23 * sizes.sum() + 1.1 * len(sizes)
    figure, axes = plt.subplots(len(sizes), figsize=(WIDTH, height), height_ratios=sizes, squeeze=False)
    for axis, (information, models) in zip(axes.flat, ranked, strict=True):
        card = pick(table, information=information).pivot(index="model", columns=by, values="skill")
        image = draw_card(axis, 100 * card.loc[models], slanted=by == "site")
        axis.set(title=INFORMATION[information], xlabel=label)
    figure.colorbar(image, ax=axes, label="RMSE below persistence's (%)", extend="both", shrink=0.6)
    return figure


page.figure("scorecard", scorecard(at_leads(scores), "lead_hours", LEAD), "Skill by lead, best model first.")
page.figure("sites", scorecard(stage.load("scoring", "sites"), "site", "Site"), "Skill by site, over all leads.")

# %% [markdown]
# The page ends with the way to the tables behind it.

# %%
FILES = {
    "scores.csv": "every score, by lead",
    "scoring/sites.csv": "the scores by site",
    "scoring/differences.csv": "every pair of models, with intervals",
    "scoring/trials.csv": "the settings tried, with each fit's best and last epoch",
    "scoring/weights.csv": "the ensemble's weights",
}
page.say("\n".join(f"- [{name}](../{stage.experiment}/{name}): {holds}." for name, holds in FILES.items()))
