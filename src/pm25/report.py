"""The report's front page, from stored tables."""

from collections.abc import Iterator

import matplotlib.pyplot as plt
import pandas as pd

from pm25 import text
from pm25.evaluation.scores import pick
from pm25.pipeline import label
from pm25.plots import results
from pm25.plots.style import panels
from pm25.stage import Stage

PAGES = (
    "comparison",
    "verification",
    "ts_lstm_results",
    "transport_control",
    "pme_gan_results",
    "robustness",
    "shortcuts_results",
    "data_preparation",
    "spatial_analysis",
    "temporal_analysis",
)
OPTIONAL = {"peers_results": "Other tools, side by side", "pme_gan_full": "PME-GAN for the paper's 2,000 epochs"}
MARKS = {"supported": "✔ supported", "not supported": "✘ not supported", "inconclusive": "? inconclusive"}


def _scores(stage: Stage, name: str) -> pd.DataFrame:
    return text.read_csv(stage.source("scores.csv", name))


def headline(stage: Stage) -> plt.Figure:
    figure, axes = panels(len(stage.plan.run), height=3.5)
    for axis, name in zip(axes, stage.plan.run, strict=True):
        results.error_by_lead(axis, pick(_scores(stage, name), information="past"), label(name))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=8)
    return figure


def _against(row: pd.Series) -> str:
    """A gain in words, which say no more than its interval allows."""
    if row["low"] > 0 or row["high"] < 0:
        return f"{abs(row['gain']):.1%} {'below' if row['gain'] > 0 else 'above'}"
    return f"not clearly different ({-row['gain']:+.1%}) from"


def findings(stage: Stage, claims: pd.DataFrame) -> Iterator[str]:
    for name in stage.plan.run:
        scores, differences = _scores(stage, name), pick(stage.load("scoring", "differences", name), metric="rmse")
        rmse = results.overall(scores).set_index(["information", "model"])["rmse"]
        gains = pick(differences, model="ensemble", information="past").set_index("against")
        others = rmse["past"].drop(["ensemble", "persistence", "lightgbm", "mass_balance"], errors="ignore")
        own = pick(results.at_leads(scores), model="ensemble", information="past")
        leads = stage.load("scoring", "coverage", name).query("information == 'past' and group.str.startswith('lead')")[
            "inside_90"
        ]
        yield (
            f"**On {label(name)}, the ensemble's RMSE is {rmse['past', 'ensemble']:.1f} µg/m³**, "
            f"{_against(gains.loc['persistence'])} persistence's and "
            f"{_against(gains.loc[others.idxmin()])} that of `{others.idxmin()}`, the best of the papers' models and "
            "the simple baselines. "
            f"It beats persistence at {(own['skill'] > 0).sum()} of {len(own)} leads, and its 90% interval holds "
            f"{leads.min():.0%} to {leads.max():.0%} of the values, by lead."
            + (
                f" Given the observed future weather, its RMSE is {rmse['weather', 'ensemble']:.1f}."
                if ("weather", "ensemble") in rmse
                else ""
            )
        )
    for model, paper in (("ts_lstm", "TS-LSTM"), ("pme_gan", "PME-GAN")):
        pairs = {
            name: pick(stage.load("scoring", "differences", name), model=model, against="lstm", metric="rmse")
            for name in stage.plan.run
        }
        parts = [
            f"{_against(rows.iloc[0])} a plain LSTM's on {label(name)}" for name, rows in pairs.items() if len(rows)
        ]
        counts = pick(claims, paper=paper)["verdict"].value_counts()
        tally = ", ".join(f"{counts.get(verdict, 0)} {verdict}" for verdict in MARKS)
        yield (
            f"**{paper}** "
            + (f"has an RMSE {'; '.join(parts)}." if parts else "did not run.")
            + f" Its claims: {tally}."
        )
    for name in stage.plan.studies.pme_gan:
        first = stage.load("pme_gan_results", "advice", name).iloc[0]
        yield (
            f"**With {first['days']} days of its own data**, a site of {label(name)} does best with the method "
            f"“{first['use']}”. With no other site's data to borrow: {first.iloc[3]}."
        )
    for name in stage.plan.studies.shortcuts:
        worst = stage.load("shortcuts", "shortcuts", name).sort_values("looks better by (%)").iloc[-1]
        yield (
            f"**Shortcuts flatter.** The worst that we tried on {label(name)} (“{worst['shortcut']}”) makes "
            f"RMSE look {worst.iloc[-1]:.0f}% better."
        )


def _scorecards(stage: Stage) -> Iterator[str]:
    overall = {name: results.by_information(results.overall(_scores(stage, name))) for name in stage.plan.run}
    for information, title in results.SETTING.items():
        parts = {
            label(name): tables[information].set_index("model")
            for name, tables in overall.items()
            if information in tables
        }
        if parts:
            cells = pd.DataFrame(
                {
                    name: rows["rmse"].map("{:.2f} / ".format) + rows["mae"].map("{:.2f}".format)
                    for name, rows in parts.items()
                }
            )
            order = (
                pd.DataFrame({name: rows["skill"] for name, rows in parts.items()})
                .mean(axis=1)
                .sort_values(ascending=False)
                .index
            )
            yield f"**{title}**\n\n{text.markdown_table(cells.loc[order].reset_index())}"
    for name in stage.plan.run:
        if len(skipped := stage.load("scoring", "skipped", name)):
            yield f"These could not run on {label(name)}:\n\n{text.markdown_table(skipped)}"
        yield f"![Skill by lead on {label(name)}]({name}/comparison/scorecard.png)\n\nSkill by lead on {label(name)}."


def _links(stage: Stage) -> Iterator[str]:
    for name in dict.fromkeys([*stage.plan.run, *stage.plan.studies.transport_control]):
        pages = [path for page in PAGES if (path := stage.results / "pages" / f"{name}-{page}.md").exists()]
        titles = [
            path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ").rpartition(":")[0] for path in pages
        ]
        links = [f"[{title}](pages/{path.name})" for title, path in zip(titles, pages, strict=True)]
        links += [
            f"[{title}]({name}/{page}/README.md)"
            for page, title in OPTIONAL.items()
            if (stage.results / name / page / "README.md").exists()
        ]
        yield f"- **{label(name)}**: {' · '.join(links)}"


def write(stage: Stage) -> str:
    claims = text.read_csv(stage.results / "claims.csv")
    simulated = [label(name) for name in stage.plan.run if "simulated" in label(name)]
    parts = [
        "# PM2.5 forecasting: results",
        "Generated by `dvc repro`. Scores are on the test period, over all leads, and use only what was known at the "
        "issue time unless they say otherwise.",
        *(
            [
                f"**Simulated data** ({', '.join(simulated)}). These results show that the study runs, and say nothing "
                "of real air."
            ]
            if simulated
            else []
        ),
        "## Findings",
        "\n".join(f"- {finding}" for finding in findings(stage, claims)),
        "![RMSE by lead](headline.png)",
        "## The papers' claims",
        "A claim is supported when its 95% interval lies wholly on its side, and not supported when the interval "
        "lies wholly on the other or within 1% of no difference.",
    ]
    for paper, rows in claims.groupby("paper", sort=False):
        parts += [f"### {paper}", text.markdown_table(rows.drop(columns="paper").replace({"verdict": MARKS}))]
    parts += [
        "## Scorecards",
        "RMSE / MAE in µg/m³, as means over seeds.",
        *_scorecards(stage),
        "## Figures and details",
        "\n".join(_links(stage)),
    ]
    return "\n\n".join(parts) + "\n"
