"""Runs a notebook with papermill, and publishes its outputs only once it has finished."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from jupyter_client.manager import KernelManager

from pm25.core.errors import InputError
from pm25.core.params import study_root
from pm25.study.notebooks import find_notebook
from pm25.study.record import require_current

PUBLICATION = "publication"


@contextmanager
def _kernel(root: Path, folder: Path) -> Iterator[KernelManager]:
    """A kernel that does its imports while this process imports papermill: a second saved in every stage."""
    private = {"transport": "ipc", "ip": str(folder / "kernel")} if os.name == "posix" else {}
    kernel = KernelManager(kernel_name="python3", **private)
    options = ["--IPKernelApp.exec_lines=import pm25.study.stage", "--HistoryManager.enabled=False"]
    # The kernel is killed at the end, so its temporary files go into a folder that this process removes.
    # On one thread, what it computes does not depend on the number of cores.
    environment = os.environ | {"TMPDIR": str(folder), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    kernel.start_kernel(cwd=str(root), env=environment, extra_arguments=options)
    try:
        yield kernel
    finally:
        kernel.shutdown_kernel(now=True)


def _execute(notebook: Path, executed: Path, parameters: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as folder, _kernel(study_root(), Path(folder)) as kernel:
        # jsonschema can do without this, which takes seconds to import and checks a format that notebooks do not use.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        import jupytext
        import papermill

        source = Path(folder) / executed.name
        jupytext.write(jupytext.read(notebook), source)
        try:
            papermill.execute_notebook(
                source, executed, parameters, kernel_name="python3", language="python", km=kernel,
                progress_bar=False, request_save_on_cell_execute=False, stderr_file=sys.stderr,
            )  # fmt: skip
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            raise InputError("\n".join([*error.traceback, f"The notebook as far as it ran: {executed}"])) from None


def _write_receipt(work: Path, path: Path) -> None:
    """The checksum of every output. A stage that reads from all experiments depends on the folder of receipts."""
    files = [file for file in sorted(work.rglob("*")) if file.is_file()]
    lines = [
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(work).as_posix()}\n" for file in files
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines), encoding="utf-8")


def _run(name: str, experiment: str | None) -> Path:
    """The folder with the notebook's outputs, in the layout of results/."""
    root = study_root()
    require_current(root)
    notebook = find_notebook(name)
    work = root / "scratch" / "running" / f"{name}-{experiment or 'all'}"
    shutil.rmtree(work, ignore_errors=True)
    executed = work / (experiment or "") / "notebooks" / f"{name}.ipynb"
    executed.parent.mkdir(parents=True)
    parameters = {"output": work.relative_to(root).as_posix()}
    if experiment:
        parameters["experiment"] = experiment
    _execute(notebook, executed, parameters)
    return work


def _publish(work: Path, into: str, pattern: str = "*") -> None:
    for path in sorted(work.rglob(pattern)):
        target = study_root() / into / path.relative_to(work)
        if path.is_dir():
            target.mkdir(parents=True, exist_ok=True)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)  # a rename: a saved model that is in use is replaced in one step
    shutil.rmtree(work)


def run_notebook(name: str, experiment: str | None = None, into: str = "results") -> None:
    work = _run(name, experiment)
    if experiment:
        _write_receipt(work, work / "receipts" / f"{experiment}-{name}.txt")
    _publish(work, into)


def _draw(vector: str | None, name: str, experiment: str | None = None) -> None:
    """In a worker process. The executed notebook and its receipt in results/ stay as they were."""
    from pm25.plots.style import EXTRA_FORMAT

    os.environ[EXTRA_FORMAT] = vector or ""
    work = _run(name, experiment)
    shutil.rmtree(work / (experiment or "") / "notebooks")
    if vector:
        _publish(work, PUBLICATION, f"*.{vector}")
    else:
        _publish(work, "results")


def redraw(vector: str | None = None) -> None:
    """Run the stages that dvc.yaml marks as `draws`, a round at a time and in parallel within a round.

    Given a `vector` format, keep only their figures in that format, and leave results/ alone.
    """
    from dvc.repo import Repo

    root = study_root()
    stages = [stage for stage in Repo(str(root)).index.stages if (stage.meta or {}).get("draws")]
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        for turn in sorted({stage.meta["draws"] for stage in stages}):
            running = {}
            for stage in stages:
                if stage.meta["draws"] != turn:
                    continue
                needed = [one.def_path for one in stage.deps if Path(one.fs_path) != root / "results" / "receipts"]
                if absent := [path for path in needed if not (root / path).exists()]:
                    print(f"Skipped: {stage.name}, which needs {absent[0]} from `dvc repro`.")
                else:
                    arguments = stage.cmd.removeprefix("pm25 run").split()
                    running[stage.name] = pool.submit(_draw, vector, *arguments)
            for name, job in running.items():
                job.result()
                print(f"Drawn in {PUBLICATION}/: {name}" if vector else f"Redrawn: {name}")
