"""`pm25 score`, and `pm25 export` for the programs whose forecasts it takes."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from pm25.cli.reading import in_command_terms, with_reading_options

if TYPE_CHECKING:
    import pandas as pd

    from pm25.forecasting.track_record import TrackRecord

MOST_LEADS_SHOWN = 12
HEADINGS = {"rmse": "RMSE", "mae": "MAE", "coverage_90": "in 90% interval", "csi": "CSI"}
SHARES = ("skill", "coverage_90", "gain", "low", "high")
ERRORS = ["n", "rmse", "mae", "bias", "skill", "coverage_90"]
WARNINGS = ["hits", "misses", "false_alarms", "csi"]


@with_reading_options
def score(
    forecasts: Annotated[list[str], Argument(help="Files, folders or patterns. NAME=FILES names a model.")],
    reading: dict[str, Any],
    observations: Annotated[
        list[str] | None, Option(help="What was measured. Repeatable. Default: the experiment's data.")
    ] = None,
    threshold: Annotated[float | None, Option(help="For warnings, in µg/m³. Default: the forecasts' own.")] = None,
    experiment: Annotated[str | None, Option(help="Default: the first that the pipeline runs.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare issued forecasts, ours or anyone's, with what was then measured."""
    from pm25.core.text import for_terminal
    from pm25.forecasting import track_record

    record = track_record.score(forecasts, observations or [], reading, threshold, experiment)
    record.notes = [in_command_terms(note) for note in record.notes]
    if as_json:
        typer.echo(json.dumps(_for_programs(record), indent=2))
        return
    for line in _for_people(record):
        typer.echo(for_terminal(line, sys.stdout.encoding or "utf-8"))


def export(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    experiment: Annotated[str | None, Option(help="Default: the first that the pipeline runs.")] = None,
) -> None:
    """Write an experiment's prepared data and issue times as CSV, for other programs to forecast from."""
    from pm25.study.export import export

    for path in export(folder, experiment):
        typer.echo(f"Wrote {path}")


def _for_programs(record: TrackRecord) -> dict[str, Any]:
    def rows(table: pd.DataFrame) -> list[dict[str, Any]]:
        return json.loads(table.to_json(orient="records"))

    return {
        "models": {row.pop("model"): row for row in rows(record.models)},
        **{name: rows(getattr(record, name)) for name in ("by_lead", "by_site", "pairs", "daily")},
        "issue_times": len(record.issue_times),
        "start": record.issue_times[0].isoformat(),
        "end": record.issue_times[-1].isoformat(),
        **{name: getattr(record, name) for name in ("step_hours", "thresholds", "left_out", "notes")},
    }


def _for_people(record: TrackRecord) -> list[str]:
    times = record.issue_times
    leads = record.by_lead["lead_hours"].unique()
    shown = leads if len(leads) <= MOST_LEADS_SHOWN else [leads[0], *leads[::-1][:: len(leads) // 8]]
    above = f"above {' or '.join(f'{threshold:g}' for threshold in record.thresholds)} µg/m³"
    by_lead = record.by_lead[record.by_lead["lead_hours"].isin(shown)]
    lines = [f"{len(times):,} issue times from {times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}."]
    lines += _section("Errors in µg/m³, and skill against persistence", record.models, ["model", *ERRORS])
    lines += _section("Gain in RMSE, with its 95% interval", record.pairs, list(record.pairs))
    lines += _section("By lead", by_lead, ["lead_hours", "model", *ERRORS])
    lines += _section("By site", record.by_site, ["site", "model", *ERRORS])
    if record.thresholds:
        lines += _section(f"Warnings of {record.step_hours} h means {above}", record.models, ["model", *WARNINGS])
    if len(record.daily):
        lines += _section("Daily means", record.daily, ["days_ahead", "model", *ERRORS])
        lines += _section(f"Warnings of days {above}", record.daily, ["days_ahead", "model", *WARNINGS])
    left_out = [f"Left out: {cause} ({number:,})." for cause, number in record.left_out.items()]
    return [*lines, "", *(left_out or ["No row was left out."]), *record.notes]


def _section(title: str, table: pd.DataFrame, columns: list[str]) -> list[str]:
    table = table.filter(columns).dropna(axis=1, how="all")
    for name in table.select_dtypes("floating"):
        pattern = "{:.1%}" if name in SHARES else "{:.2f}"
        table[name] = table[name].map(pattern.format).where(table[name].notna(), "")
    headings = {name: HEADINGS.get(name, name.replace("_", " ")) for name in table}
    return ["", title, *table.rename(columns=headings).to_string(index=False).splitlines()]
