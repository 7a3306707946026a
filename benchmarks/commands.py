"""The commands that users wait for, each in a new process. The peak memory is read on Linux and macOS only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
import pandas as pd

from pm25.core.params import study_root

FORECAST = "from pm25.forecasting import forecast; forecast(experiment='beijing')"
PREPARE = """
from pm25.data.experiments import Experiment
entry = Experiment(source="files", data={"files": ["."], "timezone": "UTC"})
entry.dataset(entry.observations())
"""


def timed(command, folder):
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed in {folder}")
    return time.perf_counter() - started, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def in_the_study(folder):
    root = study_root()
    files = inputs.beijing_files()
    commands = {
        "`pm25 check` on the 12 UCI files": ["pm25", "check", *files],
        "`pm25 forecast` from them by the ensemble, with its chart": [
            *["pm25", "forecast", *files],
            *["--experiment", "beijing", "--output", folder / "forecast.csv"],
        ],
        "`forecast()` from Python, imports included": [sys.executable, "-c", FORECAST],
        "`pm25 export` of `beijing`": ["pm25", "export", folder / "export", "--experiment", "beijing"],
        "the notebook `mlr` on `beijing`, outside DVC": ["pm25", "run", "mlr", "beijing", "--scratch"],
        "`dvc status`": ["dvc", "status"],
    }
    return {name: timed(command, root) for name, command in commands.items()}


def without_a_study(folder):
    """The pretrained model. The 2,000 sites repeat the Chinese cities."""
    cities = inputs.chinese_cities()
    year = cities.loc["2016"]
    copies = pd.concat([year.add_suffix(f" {copy}") for copy in range(6)], axis=1)
    year.iloc[:, :20].to_csv(folder / "20.csv")
    cities.to_csv(folder / "367.csv")
    copies.iloc[:, :2000].to_csv(folder / "2000.csv")
    chinese = inputs.CHINESE_OPTIONS
    arguments = {
        "`pm25 forecast` by `pretrained`: 20 cities, a year": ["forecast", "20.csv", *chinese],
        "the same: the Netherlands, 7 years": ["forecast", *inputs.dutch_arguments()],
        "the same: 367 cities, 3 years": ["forecast", "367.csv", *chinese],
        "the same: 2,000 sites, a year": ["forecast", "2000.csv", *chinese],
        "a replay of 30 mornings at the 20 cities": ["forecast", "20.csv", *chinese, "--from", "2016-12-02T09:00"],
        "`pm25 score` of that replay": ["score", "replays", "--observations", "20.csv", *chinese],
    }
    return {name: timed(["pm25", *words], folder) for name, words in arguments.items()}


def preparing(folder, copies):
    study = folder / f"times {copies}"
    (study / "data").mkdir(parents=True)
    (study / "params").mkdir()
    (study / "params" / "experiments.yaml").touch()
    for path in inputs.beijing_files():
        table = pd.read_csv(path)
        for copy in range(copies):
            renamed = table.assign(station=table["station"] + str(copy))
            renamed.to_csv(study / "data" / f"{copy}{path.name}", index=False)
    return {f"preparing {copies} x `beijing` as a user's files": timed([sys.executable, "-c", PREPARE], study)}


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = without_a_study(folder) | in_the_study(folder) | preparing(folder, 1) | preparing(folder, 10)
    return pd.DataFrame(rows, ["seconds", "peak memory (GB)"]).T.reset_index(names="command")
