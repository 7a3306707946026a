"""Notebooks as the pipeline runs them, and as a person does."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from conftest import ROOT
from support import dataset

from pm25 import InputError, Stage
from pm25.study import project
from pm25.study.readable import write_readable
from pm25.study.runner import run_notebook

MANUAL = (ROOT / "docs" / "adding-a-model.md").read_text()
DECAY, NETWORK = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def prepared(study):
    (study / "results" / "simulated").mkdir(parents=True)
    dataset().save(study / "results" / "simulated" / "dataset.npz")
    project.change_params(study, {"compute": {"workers": 1}})
    return study


def add_decay(study, source=DECAY):
    (study / "notebooks" / "22_decay.py").write_text(source)
    (study / "params" / "models" / "decay.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])


def test_the_manuals_model_reaches_the_comparison_by_hand(prepared):
    add_decay(prepared)
    for name in ("persistence", "decay", "scoring", "comparison"):
        source = next(prepared.glob(f"notebooks/??_{name}.py"))
        environment = os.environ | {"MPLBACKEND": "agg"}
        ran = subprocess.run([sys.executable, source], capture_output=True, text=True, env=environment, check=True)
    assert "Reading scratch/simulated/scores.csv" in ran.stdout
    assert set(pd.read_csv(prepared / "scratch/simulated/scores.csv")["model"]) == {"persistence", "decay"}
    assert "decay" in (prepared / "scratch/pages/simulated-comparison.md").read_text()
    assert [path.name for path in (prepared / "results").rglob("*.*")] == ["dataset.npz"]


def test_the_manuals_network_trains():
    defined = {}
    exec(NETWORK, defined)
    data = dataset()
    model = defined["MLP"](defined["MLP"].Settings(max_epochs=3, epoch_batches=10)).fit(data)
    assert model.history["loss"].is_monotonic_decreasing
    assert model.predict(data.network, data.issues("test")).shape == data.observed(data.issues("test")).shape


def test_a_leaky_model_fails_its_stage(prepared):
    add_decay(prepared, DECAY.replace("windows.level[issues, None]", "windows.level[issues + 1, None]"))
    with pytest.raises(InputError, match="Decay .past. leaks the future"):
        run_notebook("decay", "simulated")
    assert not (prepared / "results/simulated/forecasts").exists()


def test_the_pipeline_never_reads_scratch(prepared):
    (prepared / "scratch/simulated").mkdir(parents=True)
    dataset(leads=3).save(prepared / "scratch/simulated/dataset.npz")
    assert Stage("lstm").dataset().leads == 3
    assert Stage("lstm", output="scratch/running/lstm").dataset().leads == 8


def test_by_hand_nothing_is_downloaded_or_simulated_in_place_of_real_data(study, monkeypatch):
    monkeypatch.delenv("PM25_DATA", raising=False)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("started another notebook"))
    first = 'First run notebooks/01_data_preparation.py with experiment = "regional", which may download several'
    with pytest.raises(InputError, match=f'^{first}.*experiment = "simulated"'):
        Stage("lstm", "regional").dataset()
    with pytest.raises(InputError, match=f"^{first} hundred MB.$"):
        Stage("ts_lstm_claims").dataset("regional")


@pytest.mark.parametrize(
    ("file", "notebook"),
    [
        ("scores.csv", "60_scoring"),
        ("scoring/sites.csv", "60_scoring"),
        ("forecasts/lstm.parquet", "16_lstm"),
        ("fits/shortcuts/one_step.parquet", "73_shortcuts"),
        ("models/ensemble.npz", "55_ensemble"),
    ],
)
def test_a_missing_file_names_the_notebook_that_makes_it(study, file, notebook):
    with pytest.raises(InputError, match=f'^First run notebooks/{notebook}.py with experiment = "simulated", or'):
        Stage("comparison").source(file)


def test_a_missing_file_of_an_optional_stage_names_that_stage(study):
    shutil.copytree(ROOT / "optional", study / "optional")
    with pytest.raises(InputError, match=r"or `dvc repro optional/dvc\.yaml:corpus`, to make"):
        Stage("comparison").source("fits/corpus/london.npz")
    with pytest.raises(InputError, match="or `dvc repro`, to make"):
        Stage("comparison").source("scores.csv")


def test_by_hand_simulated_data_says_so(prepared, capsys):
    Stage("lstm").dataset()
    assert "is simulated data" in capsys.readouterr().out


def test_a_kernel_sends_its_own_functions_and_their_imports_to_the_workers(prepared):
    """Only in a real kernel does pickle take a SciPy ufunc, imported by its name, for a part of `__main__`."""
    project.change_params(prepared, {"compute": {"workers": 2}, "studies/learning_rules": {"max_epochs": 1}})
    run_notebook("learning_rules", "simulated")
    fits = pd.read_csv(prepared / "results/simulated/learning_rules/fits.csv")
    assert set(fits["rule"]) == {"BPTT", "RTRL", "max"}


def test_a_stage_publishes_when_it_finishes_and_not_when_killed(prepared):
    notebook = prepared / "notebooks" / "10_persistence.py"
    source = notebook.read_text()
    notebook.write_text(source + '\n# %%\nopen("waiting", "w").close()\n__import__("time").sleep(60)\n')
    command = [sys.executable, "-m", "pm25", "run", "persistence", "simulated"]
    with subprocess.Popen(command, start_new_session=True) as process:
        while process.poll() is None and not (prepared / "waiting").exists():
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGKILL)
    assert (prepared / "waiting").exists() and not (prepared / "results/simulated/forecasts").exists()
    notebook.write_text(source)
    subprocess.run(command, check=True)
    assert (
        "simulated/forecasts/persistence.parquet"
        in (prepared / "results/receipts/simulated-persistence.txt").read_text()
    )


def test_a_readable_copy_has_todays_prose_and_no_measurements(study):
    notebook = study / "notebooks" / "23_note.py"
    source = (
        '# %% [markdown]\n# # Old title\n\n# %% tags=["parameters"]\nexperiment = None\noutput = "scratch"\n\n'
        '# %%\nimport sys\nprint(6 * 7)\nprint(111 * 7, file=sys.stderr)\n\n# %% tags=["measurements"]\n1234 * 2\n'
    )
    notebook.write_text(source)
    run_notebook("note", "simulated")
    notebook.write_text(source.replace("Old title", "New title"))
    write_readable()
    copy = (study / "results/readable/23_note.ipynb").read_text()
    assert "New title" in copy and '"42\\n"' in copy
    assert not any(private in copy for private in ("2468", "777", "duration", "running", str(study)))
    assert "[23_note](23_note.ipynb) | New title" in (study / "results/readable/README.md").read_text()
