"""Scores issued forecasts against what was then measured, on the rows that all models share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pm25.core.errors import InputError
from pm25.core.network import Network, Observations, carry_forward, step_labels, time_grid, to_network
from pm25.core.params import study_root, validate
from pm25.evaluation.bootstrap import gain
from pm25.evaluation.daily import Days
from pm25.evaluation.scores import point_errors, scores, week_of
from pm25.evaluation.verification import contingency
from pm25.files import Reading, native_step_hours, read_files
from pm25.files.findings import count
from pm25.files.sites import fold
from pm25.files.sources import find
from pm25.forecasting.forecaster import find_experiment
from pm25.forecasting.track_record_files import REFERENCE, read_issued

FEWEST_WEEKS = 5  # resampling fewer gives intervals that miss too often
ROW = ["issue", "site", "lead_hours"]


@dataclass
class TrackRecord:
    """Each table has a row for each model, persistence included, and for each lead, site or day ahead that it names.

    `skill` is the share by which RMSE is below persistence's, and a pair's `gain` likewise against its `reference`.
    `left_out` counts forecasts' rows by the cause.
    """

    models: pd.DataFrame
    by_lead: pd.DataFrame
    by_site: pd.DataFrame
    pairs: pd.DataFrame
    daily: pd.DataFrame
    issue_times: pd.DatetimeIndex
    step_hours: int
    thresholds: list[float]
    left_out: dict[str, int]
    notes: list[str]


def score(
    forecasts: Sequence[str | Path],
    observations: Sequence[str | Path] = (),
    reading: dict[str, Any] | None = None,
    threshold: float | None = None,
    experiment: str | None = None,
) -> TrackRecord:
    """Score files, folders or patterns of forecasts. `NAME=FILES` names a model. See docs/every-morning.md.

    Without `observations`, the experiment's own data is read. `reading` has the keys of a `data` block. Warnings are
    scored against `threshold`, or else against the one that the forecasts state.
    """
    if threshold is not None and not 0 < threshold < np.inf:
        raise InputError("The threshold must be a concentration above zero.")
    options, measured = _observations(observations, reading or {}, experiment)
    issued = read_issued(forecasts, options, find(list(map(str, observations)), Path.cwd(), {}))
    left_out = issued.quality
    causes = {cause: number for cause, number in measured.quality.items() if "`per_file`" not in cause}  # forecasts'
    notes = [f"In the observations: {cause} ({number:,})." for cause, number in causes.items()]

    network = _network(measured, issued.steps)
    scorable = _on_the_grid(issued.steps, network, measured.guessed_sites, left_out)
    rows = _shared(scorable, ROW, issued.steps["model"].nunique())
    count(left_out, "rows that not every model has", len(scorable) - len(rows))
    if rows.empty:
        raise InputError(_why_nothing(issued.steps, network, left_out))
    rows = _with_persistence(rows, ROW, carry_forward(network.pm25)[rows["issue"], rows["site"]])
    rows["week"] = week_of(network.times[rows["issue"]])

    daily = pd.DataFrame()
    if issued.days is not None and options.timezone is None:
        notes.append("Daily means are not scored, since days need the sites' `timezone`.")
    elif issued.days is not None:
        daily = _daily(issued.days, rows, network, measured.guessed_sites, threshold)
    rows = _with_warnings(rows, ROW, threshold)
    if rows["week"].nunique() < FEWEST_WEEKS:
        notes.append(f"Intervals need issue times in {FEWEST_WEEKS} weeks, so these differences may be chance.")
    return TrackRecord(
        models=_scores(rows, []),
        by_lead=_scores(rows, ["lead_hours"]),
        by_site=_scores(rows.assign(site=np.array(network.sites)[rows["site"]]), ["site"]),
        pairs=_pairs(rows),
        daily=daily,
        issue_times=network.times[np.unique(rows["issue"])],
        step_hours=network.step_hours,
        thresholds=sorted(rows["threshold"].dropna().unique().tolist()),
        left_out=left_out,
        notes=notes,
    )


def _observations(
    files: Sequence[str | Path], given: dict[str, Any], experiment: str | None
) -> tuple[Reading, Observations]:
    if files:
        options = validate(Reading, given | {"files": list(map(str, files))}, "The reading options")
        return options, read_files(options, Path.cwd())
    try:
        entry = find_experiment(experiment)
    except InputError as error:
        raise InputError(f"Give what was measured with --observations. {error}") from None
    if entry.data is None:
        measured = entry.observations()
        own = {"files": ["data"], "timezone": str(measured.table["time"].dt.tz)}
    else:  # the other options that were given are for the forecasts
        screened = entry.data.model_copy(update={"screen": given.get("screen", entry.data.screen)})
        measured = read_files(screened, study_root() / "data")
        own = screened.model_dump(include={"files", "timezone"})
    return validate(Reading, own | given, "The reading options"), measured


def _network(measured: Observations, forecasts: pd.DataFrame) -> Network:
    """The PM2.5 in the steps that our forecasts are means of, or else in its own."""
    step_hours = native_step_hours(measured)
    ours = forecasts[forecasts["ours"]]
    if len(ours):
        forecast_step = int(np.gcd.reduce([24, *ours["lead_hours"].dropna().astype(int).unique()]))
        if forecast_step % step_hours:
            raise InputError(f"The forecasts have steps of {forecast_step} h, and the observations of {step_hours} h.")
        step_hours = forecast_step
        issue_times = pd.DatetimeIndex(ours["issue_time"].unique()).tz_convert(measured.table["time"].dt.tz)
        if (step_labels(issue_times, step_hours) != issue_times).any():
            raise InputError(
                f"The forecasts' steps of {step_hours} h are not those of {issue_times.tz}. Give the sites' "
                "`timezone`, and the observations' `clock` if that differs."
            )
    return to_network(Observations(measured.table[["time", "site", "pm25"]]), step_hours)


def _site_positions(names: pd.Series, network: Network, guessed: set[str]) -> np.ndarray:
    """-1 for a site that was not measured. Two lone sites are the same, unless both files name theirs."""
    if len(network.sites) == 1 and names[names != ""].nunique() <= 1 and guessed:
        return np.zeros(len(names), int)
    known = {fold(site.lstrip("'")): position for position, site in enumerate(network.sites)}
    if len(network.sites) == 1:
        known[""] = 0
    elif (names == "").any():
        raise InputError("Some forecasts name no site, and several were measured. Give them a column named site.")
    return names.map({name: known.get(fold(name.lstrip("'")), -1) for name in names.unique()}).to_numpy(int)


def _on_the_grid(rows: pd.DataFrame, network: Network, guessed: set[str], left_out: dict[str, int]) -> pd.DataFrame:
    """The rows that can be scored, with `observed`, and with `issue` and `site` as positions in the network."""
    step_hours = network.step_hours
    rows = rows.reindex(columns=rows.columns.union(["time", "lead_hours", "q05", "q95", "threshold", "warning"]))

    def steps(times: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """The position of the step that holds each time, or -1, and whether the time is its start."""
        local = pd.DatetimeIndex(pd.to_datetime(times, utc=True)).tz_convert(network.times.tz)
        labels = step_labels(local, step_hours)
        return network.times.get_indexer(labels), labels == local

    ends = pd.to_timedelta(rows["stamped_at_end"] * step_hours, unit="h")
    holding, is_start = steps(rows["issue_time"] - ends)
    issue = holding - ~is_start  # an issue time within a step has seen only the steps before it
    by_lead = holding + rows["lead_hours"].to_numpy(float) / step_hours
    target = np.where(rows["time"].notna(), steps(pd.to_datetime(rows["time"], utc=True) - ends)[0], by_lead)
    rows = rows.assign(issue=issue, target=target, site=_site_positions(rows["site"], network, guessed))

    def leave_out(cause: str, unfit: pd.Series | np.ndarray) -> pd.DataFrame:
        count(left_out, cause, unfit.sum())
        return rows[~unfit]

    rows = leave_out("rows of sites that are not in the observations", rows["site"] < 0)
    is_inside = (rows["issue"] >= 0) & rows["target"].between(0, len(network.times) - 1)
    rows = leave_out("rows outside the span of the observations", ~is_inside)
    if (rows["target"] % 1 > 0).any() or rows.duplicated(["model", "issue", "site", "target"]).any():
        raise InputError(
            f"The observations are compared in steps of {step_hours} h, and some forecasts or issue times are finer. "
            "Give one forecast for each step, with leads in hours."
        )
    rows = leave_out("rows for the issue time or before", rows["target"] <= rows["issue"])
    rows = rows.assign(lead_hours=(rows["target"] - rows["issue"]).astype(int) * step_hours)
    rows = rows.assign(observed=network.pm25[rows["target"].astype(int), rows["site"]].astype(float))
    rows = leave_out("rows whose step was not measured", rows["observed"].isna())
    unseen = np.isnan(carry_forward(network.pm25)[rows["issue"], rows["site"]])
    return leave_out("rows issued before their site's first measurement", unseen)


def _shared(rows: pd.DataFrame, keys: list[str], models: int) -> pd.DataFrame:
    return rows[rows.groupby(keys)["model"].transform("size") == models]


def _why_nothing(forecasts: pd.DataFrame, network: Network, left_out: dict[str, int]) -> str:
    causes = "; ".join(f"{number:,} {cause}" for cause, number in left_out.items())
    message = (
        f"No forecast can be scored: {causes}. The observations are of {', '.join(network.sites[:10])}, "
        f"from {network.times[0]} to {network.times[-1]}."
    )
    if len(models := forecasts["model"].unique()) > 1:
        message += f" The models are {', '.join(models)}. If they are one, give its files as NAME=FOLDER."
    return message


def _with_persistence(rows: pd.DataFrame, keys: list[str], forecast: np.ndarray) -> pd.DataFrame:
    reference = rows.assign(model=REFERENCE, pm25=forecast, q05=np.nan, q95=np.nan, warning=np.nan)
    return pd.concat([rows, reference.drop_duplicates(keys)], ignore_index=True)


def _with_warnings(rows: pd.DataFrame, keys: list[str], threshold: float | None) -> pd.DataFrame:
    """All models get one `threshold` for a row. A model's own warning counts if it was for that, else its value."""
    common = threshold or rows.groupby(keys)["threshold"].transform("first")
    is_own = rows["warning"].notna() & (rows["threshold"].isna() | (rows["threshold"] == common))
    return rows.assign(threshold=common, warning=rows["warning"].where(is_own, (rows["pm25"] > common) * 1.0))


def _sums(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**point_errors(rows["pm25"].to_numpy(float), rows["observed"].to_numpy(float)), seed=0)


def _scores(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Errors and skill, and where the models allow them, the 90% interval's coverage and the warnings' scores."""
    rows = rows.sort_values(by, kind="stable") if by else rows
    table = scores(_sums(rows), [*by, "model"])[[*by, "model", "n", "rmse", "mae", "bias"]]
    reference = table["rmse"].where(table["model"] == REFERENCE).bfill()  # it comes last in each group
    table["skill"] = 1 - table["rmse"] / reference.where(reference > 0)
    inside = (
        rows["observed"].round(3).between(rows["q05"], rows["q95"]).where(rows["q05"].notna() & rows["q95"].notna())
    )
    groups = rows.assign(inside=inside.astype(float)).groupby([*by, "model"], sort=False)
    table["coverage_90"] = groups["inside"].mean().to_numpy()
    if rows["threshold"].isna().all():
        return table
    excess = (rows["observed"].round(3) - rows["threshold"]).to_numpy()
    warned = rows["warning"].to_numpy() > 0
    labels = groups.ngroup().to_numpy()
    members = pd.Series(labels).groupby(labels).indices
    return table.join(pd.DataFrame([contingency(warned[own], excess[own], 0) for own in members.values()]))


def _pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Both models of a pair see the same resamples of weeks."""
    sums = dict(iter(_sums(rows).groupby("model", sort=False)))
    with np.errstate(divide="ignore", invalid="ignore"):  # a model may have no error at all
        gains = [(one, other, *gain(sums[one], sums[other])) for one, other in combinations(sums, 2)]
    pairs = pd.DataFrame(gains, columns=["model", "reference", "gain", "low", "high"])
    return pairs if rows["week"].nunique() >= FEWEST_WEEKS else pairs.assign(low=np.nan, high=np.nan)


def _daily(
    rows: pd.DataFrame, steps: pd.DataFrame, network: Network, guessed: set[str], threshold: float | None
) -> pd.DataFrame:
    """Scores of the daily tables by `days_ahead`, on the days that have ended. Persistence is made as in the study."""
    issues = np.unique(steps["issue"])
    leads = int(steps["lead_hours"].max()) // network.step_hours
    days = Days(_with_room(network, leads), issues, leads)
    last = carry_forward(network.pm25)[issues, None].repeat(leads, 1)
    truth = pd.DataFrame({"issue": issues[days.issue], "date": days.date, "days_ahead": days.ahead})
    truth = truth.merge(pd.DataFrame({"site": range(len(network.sites))}), "cross")
    truth["observed"] = days.observed.ravel()
    truth[REFERENCE] = days.columns({"pm25": last})["pm25"].ravel()
    end = network.times[-1].tz_localize(None) + pd.Timedelta(hours=network.step_hours)
    truth = truth[truth["date"] < end.normalize()].dropna()

    issue = network.times.get_indexer(pd.DatetimeIndex(rows["issue_time"]).tz_convert(network.times.tz))
    rows = rows.assign(issue=issue, site=_site_positions(rows["site"], network, guessed))
    thresholds = steps.groupby(["model", "issue", "site"])["threshold"].first()
    rows = rows.drop(columns="threshold", errors="ignore").join(thresholds, ["model", "issue", "site"], "inner")
    keys = ["issue", "site", "date"]
    rows = _shared(rows.merge(truth, on=keys), keys, rows["model"].nunique())
    if rows.empty:
        return pd.DataFrame()
    rows = _with_persistence(rows, keys, rows[REFERENCE].to_numpy())
    return _scores(_with_warnings(rows, keys, threshold), ["days_ahead"])


def _with_room(network: Network, leads: int) -> Network:
    """The network with unmeasured steps after its end, for the last forecasts to reach into."""
    end = network.times[-1] + pd.Timedelta(hours=(leads + 1) * network.step_hours)
    times = time_grid(network.times[0], end, network.step_hours)
    return replace(network, times=times, values={"pm25": network.frame().reindex(times).to_numpy()})
