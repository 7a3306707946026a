"""What a notebook reads and writes. It writes below `output`, in the layout of results/."""

import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from IPython import get_ipython
from IPython.display import Markdown, display
from pydantic import BaseModel, RootModel

from pm25.core import forecast_table, params, text
from pm25.core.dataset import Columns, Dataset
from pm25.core.errors import InputError
from pm25.core.pipeline import is_simulated, label, pipeline
from pm25.core.standards import AirQuality
from pm25.plots import style
from pm25.study.record import require_current
from pm25.training.jobs import Compute, use_compute
from pm25.training.leaks import check_causal
from pm25.training.model import Model
from pm25.training.protocol import Run

SCRATCH = "scratch"
OPTIONAL = "optional/dvc.yaml"  # the stages that plain `dvc repro` leaves alone
DOWNLOADED = ("local", "regional", "beijing")  # the sources whose raw data `data_preparation` fetches
# Any other file has the name of the notebook that makes it somewhere in its path.
MADE_BY = {"dataset.npz": "data_preparation", "scores.csv": "scoring"}


def _show_message(shell: object, kind: type, error: BaseException, traceback: object, tb_offset: object = None) -> None:
    """IPython's handler for an `InputError`: its message, with no traceback. The cells below it do not run."""
    print(error, file=sys.stderr)


class Stage:
    """One notebook on one experiment: by default the first that the pipeline runs it on.

    In the pipeline it reads results/. Run by hand, it writes to scratch/, reads what earlier notebooks left there
    before it looks in results/, and says which it read. If something is missing, it says what to run first.
    """

    def __init__(
        self, name: str, experiment: str | None = None, output: str = SCRATCH, study: str | None = None
    ) -> None:
        self.by_hand = output == SCRATCH
        if self.by_hand and (shell := get_ipython()):
            shell.set_custom_exc((InputError,), _show_message)
        self.root = params.study_root()
        require_current(self.root)
        self.plan = pipeline()
        listed = getattr(self.plan.studies, study) if study else []
        self.name = name
        self.experiment = experiment or (listed or self.plan.run)[0]
        self.results = self.root / "results"
        self.output = self.root / output
        self._datasets: dict[str, Dataset] = {}
        self._announced: set[str] = set()
        use_compute(params.load(Compute, "compute"))
        style.apply()

    def __repr__(self) -> str:
        return f"The notebook `{self.name}` on {label(self.experiment)}"

    @property
    def simulated(self) -> bool:
        return is_simulated(self.experiment)

    @property
    def air(self) -> AirQuality:
        return params.load(AirQuality, "air_quality")

    def settings[Block: BaseModel](self, kind: type[Block], name: str | None = None) -> Block:
        """A model's or a study's params, checked: this notebook's, or those of another `name`."""
        name = name or self.name
        folder = "studies" if (self.root / "params" / "studies" / f"{name}.yaml").exists() else "models"
        return params.load(kind, f"{folder}/{name}")

    def dataset(self, experiment: str | None = None) -> Dataset:
        """The prepared data. By hand, `data_preparation` is run first if the raw data needs no download."""
        name = experiment or self.experiment
        if name not in self._datasets:
            if self.by_hand and not self.exists("dataset.npz", name):
                self._prepare(name, offer_simulated=experiment is None)
            self._datasets[name] = Dataset.load(self.source("dataset.npz", name))
            if self.by_hand and is_simulated(name):
                print(f"The experiment `{name}` is simulated data, which says nothing of real air.")
        return self._datasets[name]

    def _prepare(self, experiment: str, offer_simulated: bool) -> None:
        entries = params.load(RootModel[dict[str, dict[str, Any]]], "experiments").root
        downloads = entries.get(experiment, {}).get("source") in DOWNLOADED
        if downloads and not os.environ.get("PM25_DATA"):
            advice = f"{self._first_run('data_preparation', experiment)}, which may download several hundred MB"
            if offer_simulated:
                advice += ', or try this notebook on simulated data with experiment = "simulated" in its first cell'
            raise InputError(f"{advice}.")
        warning = " It downloads whatever PM25_DATA lacks, which may be several hundred MB." if downloads else ""
        print(f"Running the notebook `data_preparation` for {label(experiment)}.{warning}", flush=True)
        command = [sys.executable, "-m", "pm25", "run", "data_preparation", experiment, "--scratch"]
        if subprocess.run(command, cwd=self.root).returncode:
            raise InputError(f"{self._first_run('data_preparation', experiment)}, as it could not finish from here.")

    def _first_run(self, notebook: str, experiment: str) -> str:
        found = [path.name for path in (self.root / "notebooks").glob(f"[0-9][0-9]_{notebook}.py")]
        where = f' with experiment = "{experiment}"' if experiment else ""
        return f"First run notebooks/{found[0]}{where}" if found else ""

    def _places(self, relative: str, experiment: str | None) -> list[Path]:
        folders = [self.output, self.results] if self.by_hand else [self.results]
        return [folder / (self.experiment if experiment is None else experiment) / relative for folder in folders]

    def exists(self, relative: str, experiment: str | None = None) -> bool:
        return any(path.exists() for path in self._places(relative, experiment))

    def source(self, relative: str, experiment: str | None = None) -> Path:
        """A file that an earlier notebook made. Those that belong to no experiment have the experiment ""."""
        places = self._places(relative, experiment)
        for path in places:
            if path.exists():
                self._announce(path)
                return path
        absent = places[-1].relative_to(self.root).as_posix()
        makers = [MADE_BY.get(part, Path(part).stem) for part in relative.split("/")]
        for maker in makers:
            if advice := self._first_run(maker, self.experiment if experiment is None else experiment):
                raise InputError(f"{advice}, or `{self._repro_command(maker)}`, to make {absent}.")
        raise InputError(f"First run `dvc repro`, to make {absent}.")

    def _repro_command(self, notebook: str) -> str:
        optional = self.root / OPTIONAL
        is_optional = optional.exists() and f"pm25 run {notebook} " in optional.read_text(encoding="utf-8")
        return f"dvc repro {OPTIONAL}:{notebook}" if is_optional else "dvc repro"

    def _announce(self, path: Path) -> None:
        if not self.by_hand:
            return
        if path.is_relative_to(self.output):
            message = f"Reading {path.relative_to(self.root).as_posix()}, which a notebook run by hand left there."
        else:
            message = "Reading the pipeline's results/ for whatever scratch/ does not hold."
        if message not in self._announced:
            self._announced.add(message)
            print(message)

    def target(self, relative: str, experiment: str | None = None) -> Path:
        path = self.output / (self.experiment if experiment is None else experiment) / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def save(self, name: str, table: pd.DataFrame) -> None:
        """A small table of results, kept in git."""
        text.write_csv(table, self.target(f"{self.name}/{name}.csv"))

    def load(self, stage: str, name: str, experiment: str | None = None) -> pd.DataFrame:
        return text.read_csv(self.source(f"{stage}/{name}.csv", experiment))

    def cache(self, name: str, table: pd.DataFrame) -> None:
        """A table that is large or holds measurements, kept by DVC."""
        table.to_parquet(self.target(f"fits/{self.name}/{name}.parquet"), index=False)

    def cached(self, stage: str, name: str, experiment: str | None = None) -> pd.DataFrame:
        return pd.read_parquet(self.source(f"fits/{stage}/{name}.parquet", experiment))

    def scores(self, experiment: str | None = None) -> pd.DataFrame:
        return text.read_csv(self.source("scores.csv", experiment))

    def forecasts(self, model: str, split: str, experiment: str | None = None) -> dict[tuple[str, int], Columns]:
        """A model's stored forecasts, by information and seed. One that could not run has none."""
        path = self.source(f"forecasts/{model}.parquet", experiment)
        return forecast_table.read(path, self.dataset(experiment), split)

    def save_run(self, run: Run) -> None:
        """Store a model's forecasts and trials, unless it fails the corrupt-the-future check."""
        for fit in run.fits:
            if fit.model.seed == 0:
                check_causal(fit, self.dataset())
        forecast_table.write(self.target(f"forecasts/{self.name}.parquet"), self.dataset(), run.blocks)
        self.cache("trials", run.trials)
        self.cache("losses", run.losses)
        self.cache("skipped", pd.DataFrame(run.skipped.items(), columns=["information", "reason"]))

    def require(self, model: Model) -> None:
        """End a model's notebook here, with the reason on record, if the data cannot support the model."""
        if reason := model.obstacle(self.dataset()):
            self.save_run(Run(skipped={model.information: reason}))
            self.stop(f"`{self.name}` cannot run on this data: {reason}.")

    def stop(self, reason: str) -> NoReturn:
        """End the notebook early, and successfully."""
        display(Markdown(reason))
        warnings.filterwarnings("ignore", "To exit: use")  # IPython's advice, meant for people at a prompt
        raise SystemExit(0)
