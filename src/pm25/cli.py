"""The `pm25` command. Each command imports what it needs, so that the others start quickly."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pm25.check_command import check_command
from pm25.errors import InputError

app = typer.Typer(
    help="A reproducible study of PM2.5 forecasting.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("check")(check_command)


@app.command()
def init(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    files: Annotated[
        list[Path] | None, Argument(help="Your files or folders. Without any: the simulated demo.")
    ] = None,
    timezone: Annotated[str | None, Option(help="The sites' time zone, such as Asia/Shanghai.")] = None,
    coordinates: Annotated[Path | None, Option(help="A file with site, latitude and longitude.")] = None,
) -> None:
    """Make a study folder, in which `dvc repro` runs."""
    from pm25 import project

    project.init(folder, files or [], timezone, coordinates)
    typer.echo(f"Made {folder}. Run `dvc repro` there; the report will be results/README.md.")


@app.command()
def forecast(
    files: Annotated[
        list[Path] | None, Argument(help="The latest observations. Default: the experiment's data.")
    ] = None,
    weather: Annotated[list[Path] | None, Option(help="A weather forecast. Repeatable.")] = None,
    at: Annotated[
        str | None, Option(help="The issue time, such as 2017-01-31T21:00. Default: the last reading.")
    ] = None,
    experiment: Annotated[str | None, Option(help="Default: the first that the pipeline runs.")] = None,
    model: Annotated[Path | None, Option(help="A saved ensemble. Default: the experiment's.")] = None,
    output: Annotated[Path | None, Option(help="The CSV to write. Default: forecasts/<issue time>.csv.")] = None,
) -> None:
    """Forecast every site and lead, as a CSV and a fan chart."""
    from pm25 import forecasting

    if output and (
        output.suffix.lower() != ".csv"
        or output.resolve() in [path.resolve() for path in (files or []) + (weather or [])]
    ):
        raise InputError("--output must end in .csv, and must not be one of the input files.")
    result = forecasting.forecast(files or [], weather or [], at, experiment, model)
    name = (
        f"{experiment + '-' if experiment else ''}{result.issue_time:%Y-%m-%dT%H%M}{'-weather' if weather else ''}.csv"
    )
    written = result.write(output or Path("forecasts") / name)
    typer.echo("\n".join([f"Issued at {result.issue_time}.", *result.notes, *(f"Wrote {path}" for path in written)]))


@app.command()
def run(
    notebook: Annotated[str, Argument(help="Its name without the number, such as lstm.")],
    experiment: Annotated[str | None, Argument()] = None,
) -> None:
    """Run one notebook with papermill and publish its outputs in results/. Every DVC stage is this command."""
    from pm25 import runner

    runner.run_notebook(notebook, experiment)


@app.command()
def figures() -> None:
    """Redraw the report and its figures from stored results. Nothing is trained."""
    from pm25 import runner

    runner.redraw()


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
