"""Runs independent jobs through joblib: on the local cores, or on a Dask cluster.

Jobs travel by cloudpickle, so a class or function defined in a notebook's cell runs like any other.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from joblib import Parallel, cpu_count, delayed, parallel_config
from pydantic import Field
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from pm25.core.dataset import Dataset
from pm25.core.errors import InputError
from pm25.core.memory import memory_bytes
from pm25.core.params import Strict

MOST_WORKERS = 16
# About what the largest fit, `mass_balance`'s, holds at its peak: the libraries, and for each step at each site the
# inputs that it always makes and those that it makes of each variable.
WORKER_BYTES = 2**29
BYTES_A_CELL = 100
BYTES_A_VALUE = 50


class Compute(Strict):
    """params/compute.yaml."""

    workers: int | None = Field(None, ge=1)  # null: by the cores and the memory
    scheduler: str | None = None  # the address of a Dask scheduler
    device: Literal["auto", "cpu"] = "auto"


_compute = Compute()


def use_compute(compute: Compute) -> None:
    """Say where this process's jobs and fits run from now on. A notebook's `Stage` does so from the params."""
    global _compute
    _compute = compute


def device() -> str:
    import torch

    return "cuda" if _compute.device == "auto" and torch.cuda.is_available() else "cpu"


def run_jobs[Result](
    function: Callable[[Any, Any], Result], shared: Any, jobs: Sequence[Any], label: str
) -> list[Result]:
    """`function(shared, job)` for every job, in order, with a progress bar."""
    calls = (delayed(_on_one_thread)(function, shared, job, _compute) for job in jobs)
    with _cluster(_compute.scheduler) if _compute.scheduler else _local_cores(shared, len(jobs)):
        results = Parallel(batch_size=1, return_as="generator")(calls)
        return list(tqdm(results, label, len(jobs), unit="job"))


def _on_one_thread[Result](function: Callable[[Any, Any], Result], shared: Any, job: Any, compute: Compute) -> Result:
    """On one thread, a result does not depend on how many cores there are."""
    use_compute(compute)
    if torch := sys.modules.get("torch"):  # a job that needs it has imported it on arrival
        torch.set_num_threads(1)
    with threadpool_limits(1):
        return function(shared, job)


def default_workers(shared: Any) -> int:
    """One more than there are cores: three seeds finish sooner by sharing two cores than with one left idle.

    Each worker makes its own inputs from a dataset, so a large network gets only as many as the memory holds.
    """
    needed = WORKER_BYTES
    if isinstance(shared, Dataset):
        needed += shared.network.pm25.size * (BYTES_A_CELL + BYTES_A_VALUE * len(shared.network.values))
    with_room = memory_bytes() // needed - 1  # one share is left for the notebook itself
    return max(1, min(cpu_count() + 1, with_room, MOST_WORKERS))


def _local_cores(shared: Any, jobs: int) -> parallel_config:
    workers = _compute.workers or default_workers(shared)
    return parallel_config("loky", n_jobs=workers if jobs > 1 else 1, inner_max_num_threads=1, max_nbytes=None)


@contextmanager
def _cluster(scheduler: str) -> Iterator[None]:
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10)
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} (params/compute.yaml).") from error
    with client, parallel_config("dask", n_jobs=-1):
        yield
