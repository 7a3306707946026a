"""What a notebook reads and writes. It reads the pipeline's results, and writes below `output` in the same layout."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display

from pm25 import forecast_table, models, params, text
from pm25.dataset import Dataset
from pm25.errors import InputError
from pm25.pipeline import check_params, model_settings, pipeline, study_settings
from pm25.plots import style
from pm25.training.parallel import Compute

if TYPE_CHECKING:
    from pm25.training.runs import Run


class Stage:
    """One notebook on one experiment: by default the first that the pipeline runs it on."""

    def __init__(self, name: str, experiment: str | None, output: str, study: str | None = None) -> None:
        plan, root = pipeline(), params.study_root()
        listed = getattr(plan.studies, study) if study else []
        self.name, self.experiment = name, experiment or (listed or plan.run)[0]
        self.results, self.output = root / "results", root / output
        self.compute = params.load(Compute, "compute")
        style.apply()

    @cached_property
    def data(self) -> Dataset:
        """The prepared dataset; read from the raw files if the pipeline has not made it yet."""
        if (path := self.results / self.experiment / "dataset.npz").exists():
            return Dataset.load(path)
        from pm25.experiments import experiment

        entry = experiment(self.experiment)
        return entry.dataset(entry.observations())

    def settings(self) -> Any:
        """This study's params, once all params have been checked."""
        check_params()
        return study_settings(self.name)

    def source(self, relative: str, experiment: str | None = None) -> Path:
        path = self.results / (experiment or self.experiment) / relative
        if not path.exists():
            raise InputError(f"{path.relative_to(self.results.parent)} has not been made yet. Run `make study` or `dvc repro`.")
        return path

    def target(self, relative: str) -> Path:
        path = self.output / self.experiment / relative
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

    def fit(self) -> "Run":
        """Tune, fit and store the model of this stage's name. If the data cannot support it, the notebook ends here."""
        from pm25.training.runs import Run, run_model

        check_params()
        kind, settings = models.get(self.name), model_settings(self.name)
        obstacles = {information: kind(settings, information).obstacle(self.data) for information in kind.informations}
        possible = [information for information, obstacle in obstacles.items() if not obstacle]
        run = run_model(kind, settings, possible, self.data, self.compute) if possible else Run([], pd.DataFrame())
        self.store(run, {information: obstacle for information, obstacle in obstacles.items() if obstacle})
        if not possible:
            self.stop(f"`{self.name}` cannot run on this data: {obstacles['past']}.")
        return run

    def store(self, run: "Run", skipped: dict[Any, str]) -> None:
        forecast_table.write(self.target(f"forecasts/{self.name}.parquet"), self.data, run.blocks)
        self.cache("trials", run.trials)
        self.cache("losses", run.losses if run.fits else pd.DataFrame())
        self.cache("skipped", pd.DataFrame(skipped.items(), columns=["information", "reason"]))

    def stop(self, reason: str) -> None:
        """End the notebook early, and successfully."""
        display(Markdown(reason))
        raise SystemExit(0)


class Page:
    """A page of the report. Whatever is added is shown in the notebook and written to `pages/`."""

    def __init__(self, stage: Stage, title: str) -> None:
        from pm25.report import label

        self.stage, self.path = stage, stage.output / "pages" / f"{stage.experiment}-{stage.name}.md"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        stage.target(f"{stage.name}/figures")
        self.label = label(stage.experiment)
        self.path.write_text(f"# {title}: {self.label}\n", encoding="utf-8")

    def _add(self, markdown: str) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"\n{markdown}\n")

    def say(self, markdown: str) -> None:
        self._add(markdown)
        display(Markdown(markdown))

    def table(self, table: pd.DataFrame, caption: str, digits: int = 2) -> None:
        self.say(f"{caption}\n\n{text.markdown_table(table, digits)}")

    def figure(self, name: str, figure: plt.Figure, caption: str) -> None:
        path = self.stage.target(f"{self.stage.name}/{name}.png")
        style.save(figure, path, self.label)
        display(Image(path))
        self._add(f"![{name.replace('_', ' ')}](../{self.stage.experiment}/{self.stage.name}/{name}.png)")
        self.say(caption)
