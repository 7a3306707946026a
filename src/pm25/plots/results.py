"""Figures of scores."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pm25.plots.style import LEAD, RMSE, WIDTH, colour, panels

HEADLINE = ("persistence", "mlr", "lstm", "ts_lstm", "pme_gan", "lightgbm", "mass_balance", "ensemble")
SETTING = {"past": "`past`: only what was known", "weather": "`weather`: also the observed future weather"}


def setting_title(information: str) -> str:
    return SETTING[information].replace("`", "")


def by_information(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The two settings apart, since they are never ranked together, with persistence in each."""
    return {
        name: table[(table["information"] == name) | (table["model"] == "persistence")]
        for name in table["information"].unique()
    }


def overall(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["lead_hours"] == "all"].sort_values(["information", "rmse"])


def at_leads(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["lead_hours"] != "all"].astype({"lead_hours": int})


def error_by_lead(axis: plt.Axes, scores: pd.DataFrame, title: str) -> None:
    by_lead = at_leads(scores[scores["model"].isin(HEADLINE)])
    for model in HEADLINE:
        if len(rows := by_lead[by_lead["model"] == model]):
            width = 2.4 if model == "ensemble" else 1.2
            axis.plot(rows["lead_hours"], rows["rmse"], color=colour(model), label=model, linewidth=width)
    axis.set(xlabel=LEAD, ylabel=RMSE, title=title, ylim=(0, 1.05 * by_lead["rmse"].max()))


def forest(axis: plt.Axes, table: pd.DataFrame, name: str, label: str) -> None:
    """Each row's `gain`, `low` and `high` as a percentage, top to bottom."""
    place, colours = -np.arange(len(table)), [colour(model) for model in table[name]]
    axis.hlines(place, 100 * table["low"], 100 * table["high"], color=colours)
    axis.scatter(100 * table["gain"], place, color=colours, zorder=3)
    axis.axvline(0, color="black", linewidth=0.8)
    axis.set_yticks(place, table[name])
    axis.set(xlabel=label, ylim=(-len(table) + 0.4, 0.6))


def scorecard(tables: dict[str, pd.DataFrame], label: str) -> plt.Figure:
    """Tables of skill, a row for each model, one above the other on one colour scale."""
    sizes = [len(table) for table in tables.values()]
    figure, axes = plt.subplots(
        len(tables), figsize=(WIDTH, 0.23 * sum(sizes) + 1.1 * len(sizes)), height_ratios=sizes, squeeze=False
    )
    for axis, (information, table) in zip(axes.flat, tables.items(), strict=True):
        image = axis.imshow(100 * table.to_numpy(), cmap="RdBu", vmin=-60, vmax=60, aspect="auto")
        if table.shape[1] <= 30:
            for (row, column), value in np.ndenumerate(100 * table.to_numpy()):
                shown = "" if np.isnan(value) else str(round(value))
                ink = "white" if abs(value) > 33 else "black"
                axis.text(column, row, shown, ha="center", va="center", size=7, color=ink)
            slanted: dict[str, Any] = {} if label == LEAD else {"rotation": 30, "ha": "right"}
            axis.set_xticks(range(table.shape[1]), [str(name)[:20] for name in table.columns], **slanted)
        else:
            ticks = np.arange(0, table.shape[1], table.shape[1] // 8)
            axis.set_xticks(ticks, [str(name)[:12] for name in table.columns[ticks]])
        axis.set_yticks(range(len(table)), table.index)
        axis.set(title=setting_title(information), xlabel=label)
        axis.grid(False)
    figure.colorbar(image, ax=axes, label="RMSE below persistence's (%)", extend="both", shrink=0.6)
    return figure


def taylor_diagram(summary: pd.DataFrame) -> plt.Figure:
    """The star is the observations. Arcs join equal centred RMSE, in observed deviations."""
    settings = by_information(summary.dropna(subset="correlation"))
    figure, axes = panels(len(settings), height=4.6, subplot_kw={"projection": "polar"})
    order = list(summary["model"].unique())
    marks = np.array([0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
    angle, radius = np.meshgrid(np.linspace(0, np.pi / 2, 60), np.linspace(0, 1.2, 60))
    error, handles = np.sqrt(1 + radius**2 - 2 * radius * np.cos(angle)), dict[str, Any]()
    for axis, (information, rows) in zip(axes, settings.items(), strict=True):
        axis.contour(angle, radius, error, [0.25, 0.5, 0.75, 1], colors="#CCCCCC", linewidths=0.8)
        axis.tick_params("y", pad=8)
        axis.plot(0, 1, "k*", markersize=12, clip_on=False)
        for model, correlation, ratio in rows[["model", "correlation", "spread_ratio"]].itertuples(index=False):
            shape = "os^Dv"[order.index(model) % 5]
            (handles[model],) = axis.plot(
                np.arccos(max(correlation, 0)), ratio, shape, color=colour(model), markersize=5
            )
        axis.set(thetamin=0, thetamax=90, ylim=(0, 1.2), title=setting_title(information))  # type: ignore[call-arg]
        axis.set_xticks(np.arccos(marks), [f"{mark:g}" for mark in marks])
        axis.set_xlabel("Forecast spread over observed spread", labelpad=24)
        axis.text(np.pi / 4, 1.39, "Correlation", rotation=-45, ha="center", va="center")
    figure.legend(handles.values(), handles.keys(), loc="outside right center")
    return figure
