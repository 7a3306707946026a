"""Every notebook of the demo, run by hand in reading order on tiny settings, from raw data to the report."""

import shutil
from collections import defaultdict
from contextlib import suppress

import matplotlib.pyplot as plt
import pandas as pd
from conftest import ROOT
from dvc.repo import Repo
from support import observations

from pm25.study import project
from pm25.study.notebooks import notebooks

SHORT = {"simulation": {"days": 90, "sites": 4}}
AROUND = {"files": ["around.csv"], "timezone": "Asia/Shanghai"}
TINY = {
    "pipeline": {"studies": {"upwind": ["simulated"]}},
    "compute": {"workers": 2},
    "experiments": {"simulated": SHORT | {"leads": 6, "surroundings": AROUND}, "simulated_one_step": SHORT},
    "models/*": {"max_epochs": 1, "epoch_batches": 3, "window_hours": 6, "rows": 300, "max_rounds": 5, "hidden": 4},
    "models/lightgbm": {"with_weather": {"rows": 300}},
    "studies/transport_control": {"days": 40},
    "studies/learning_rules": {"max_epochs": 1},
    "studies/rolling_origin": {"days_back": [14]},
    "studies/pme_gan_paper": {"network": {"max_epochs": 4, "epoch_batches": 2}},
    "studies/small_samples": {"network": {"max_epochs": 1, "epoch_batches": 2}},
}


def experiments_by_notebook(study):
    shutil.copy(ROOT / "dvc.yaml", study)
    found = defaultdict(list)
    for stage in Repo.init(str(study), no_scm=True).index.stages:
        if stage.cmd.startswith("pm25 run"):
            name, *experiment = stage.cmd.split()[2:]
            found[name] += experiment or [None]
    return found | {"pme_gan_full": ["simulated"]}


def test_the_notebooks_chain_through_scratch(study, monkeypatch):
    project.change_params(study, TINY)
    around = observations(sites=6, days=90)
    (study / "data").mkdir()
    around.table.join(3 * around.coordinates - [77.2, 232], "site").filter(
        ["time", "site", "pm25", "latitude", "longitude"]
    ).replace({"site": {"Simulated": "Around"}}, regex=True).to_csv(study / "data" / "around.csv", index=False)
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    experiments = experiments_by_notebook(study)
    for name, path in notebooks().items():
        for experiment in experiments.get(name, []):
            source = path.read_text().replace("experiment = None", f"experiment = {experiment!r}", 1)
            with suppress(SystemExit):
                exec(compile(source, path, "exec"), {"__name__": "__main__"})

    assert not (study / "results").exists()
    assert pd.read_csv(study / "scratch/simulated/scores.csv")["model"].nunique() == 19
    claims = pd.read_csv(study / "scratch/claims.csv")
    assert set(zip(claims["paper"], claims["about"], strict=True)) >= {("TS-LSTM", "method"), ("PME-GAN", "data")}
    report = (study / "scratch/README.md").read_text()
    assert "**Simulated data.**" in report and report.index("What it claims") < report.index("our ensemble's RMSE")
