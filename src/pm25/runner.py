"""Runs a notebook with papermill, and publishes its outputs only once it has finished."""

import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jupytext
import papermill

from pm25.errors import InputError
from pm25.params import study_root


def find_notebook(name: str) -> Path:
    found = list((study_root() / "notebooks").glob(f"[0-9][0-9]_{name}.py"))
    if len(found) != 1:
        raise InputError(f"There must be exactly one notebooks/NN_{name}.py; there are {len(found)}.")
    return found[0]


def run_notebook(name: str, experiment: str | None = None, keep_notebook: bool = True) -> None:
    root = study_root()
    work = root / "scratch" / "running" / f"{name}-{experiment or 'all'}"
    shutil.rmtree(work, ignore_errors=True)
    executed = work / (experiment or "") / "notebooks" / f"{name}.ipynb"
    executed.parent.mkdir(parents=True)
    parameters = {"output": work.relative_to(root).as_posix()} | ({"experiment": experiment} if experiment else {})
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"{name}.ipynb"
        jupytext.write(jupytext.read(find_notebook(name)), source)
        try:
            papermill.execute_notebook(
                source, executed, parameters, kernel_name="python3", language="python", cwd=root,
                progress_bar=False, request_save_on_cell_execute=False, stderr_file=sys.stderr,
            )  # fmt: skip
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            raise InputError("\n".join([*error.traceback, f"The notebook as far as it ran: {executed}"])) from None
    if not keep_notebook:
        shutil.rmtree(executed.parent)
    for path in sorted(work.rglob("*")):
        target = root / "results" / path.relative_to(work)
        if path.is_dir():
            target.mkdir(parents=True, exist_ok=True)
        else:
            shutil.move(path, target)
    shutil.rmtree(work)


def redraw() -> None:
    """Run the stages that dvc.yaml marks as `draws`, a round at a time and in parallel within a round."""
    from dvc.repo import Repo

    stages = [stage for stage in Repo(str(study_root())).index.stages if (stage.meta or {}).get("draws")]
    with ProcessPoolExecutor() as pool:
        for turn in sorted({stage.meta["draws"] for stage in stages}):
            running = []
            for stage in (stage for stage in stages if stage.meta["draws"] == turn):
                if absent := [dependency.def_path for dependency in stage.deps if not dependency.exists]:
                    print(f"Kept as it is: {stage.name}, which needs {absent[0]} from `make study`.")
                else:
                    running.append((stage.name, pool.submit(run_notebook, *stage.cmd.split()[2:], keep_notebook=False)))
            for name, job in running:
                job.result()
                print(f"Redrawn: {name}")
