"""Runs independent jobs on the local cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

import joblib
from pydantic import Field
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from pm25.errors import InputError
from pm25.params import Strict

Result = TypeVar("Result")

# glibc hands large blocks back to the system after every training step, and then faults them in again.
KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_TOP_PAD_": str(2**26),
}

_device = "auto"


class Compute(Strict):
    workers: int | None = Field(None, ge=1)  # null: one for each core
    scheduler: str | None = None  # the address of a Dask scheduler
    device: Literal["auto", "cpu"] = "auto"


def device() -> str:
    import torch

    return "cuda" if _device == "auto" and torch.cuda.is_available() else "cpu"


def _alone(function: Callable[..., Result], shared: Any, job: Any, where: str) -> Result:
    """Run on one thread, so that a result does not depend on how many cores there are."""
    import torch

    global _device
    _device = where
    torch.set_num_threads(1)
    with threadpool_limits(1):
        return function(shared, job)


def run_jobs(
    function: Callable[[Any, Any], Result], shared: Any, jobs: Sequence[Any], compute: Compute, label: str
) -> list[Result]:
    """`function(shared, job)` for every job, in order, with a progress bar."""
    if compute.scheduler:
        return _on_cluster(function, shared, jobs, compute, label)
    os.environ.update(KEEP_MEMORY | dict(os.environ))
    workers = 1 if len(jobs) == 1 else compute.workers or min(joblib.cpu_count(only_physical_cores=True), 16)
    pool = joblib.Parallel(workers, return_as="generator", batch_size=1)
    results = pool(joblib.delayed(_alone)(function, shared, job, compute.device) for job in jobs)
    return list(tqdm(results, label, len(jobs), unit="fit"))


def _on_cluster(
    function: Callable[[Any, Any], Result], shared: Any, jobs: Sequence[Any], compute: Compute, label: str
) -> list[Result]:
    import dask
    from distributed import Client

    try:
        client = Client(compute.scheduler, timeout=10)
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {compute.scheduler} (params/compute.yaml).") from error
    with client:
        # In the graph rather than scattered: the scheduler can then send it again when the worker holding it dies.
        data = dask.delayed([shared], traverse=False)[0]
        tasks = [
            dask.delayed(_alone)(function, data, dask.delayed([job], traverse=False)[0], compute.device) for job in jobs
        ]
        return [future.result() for future in tqdm(client.compute(tasks), label, unit="fit")]
