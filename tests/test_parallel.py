"""Local workers, and a real Dask scheduler with two worker processes on loopback, give the same forecasts.

The model is defined in a notebook, so no worker could import it.
"""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from support import ROOT, dataset, notebook, small

from pm25 import Dataset, refit_and_test, run_jobs
from pm25.core.network import WEATHER, Network
from pm25.training import jobs
from pm25.training.jobs import Compute, use_compute


def run_on(compute, *arguments):
    use_compute(compute)
    try:
        return run_jobs(*arguments)
    finally:
        use_compute(Compute())


def forecasts(compute, marker=None):
    def fit_or_die(data, model):
        if marker and model.seed == 2 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return refit_and_test(data, model)

    fits = run_on(compute, fit_or_die, dataset(), [small("gc_lstm", seed=seed) for seed in range(5)], "fits")
    assert all(type(fit.model) is type(small("gc_lstm")) for fit in fits)
    return [fit.forecasts["test"]["pm25"] for fit in fits]


@pytest.fixture(scope="module")
def expected():
    return forecasts(Compute(workers=1))


def test_local_workers(expected):
    np.testing.assert_equal(forecasts(Compute(workers=2)), expected)
    assert not np.array_equal(expected[0], expected[1])


@pytest.mark.parametrize("name", [path.stem[3:] for path in sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.py"))])
def test_whatever_a_notebook_defines_reaches_a_worker(name):
    """Short runs skip some jobs, such as the candidates. A class with a `field_validator`, for one, cannot travel."""
    own = {key: value for key, value in vars(notebook(name)).items() if getattr(value, "__module__", "") == "__main__"}
    arrived = run_on(Compute(workers=2), lambda definitions, _: list(definitions), own, range(2), "definitions")
    assert arrived == [list(own)] * 2


def test_a_cluster_that_loses_a_worker(expected, tmp_path):
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        found = forecasts(Compute(scheduler=cluster.scheduler_address), tmp_path / "killed")
    assert (tmp_path / "killed").exists()
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize(
    ("cores", "gigabytes", "sites", "workers"),
    [(2, 8, 12, 3), (64, 512, 12, 16), (8, 8, 63, 2), (8, 32, 63, 9), (8, 2, 63, 1)],
)
def test_a_large_network_gets_only_the_workers_that_memory_holds(monkeypatch, cores, gigabytes, sites, workers):
    """Seven years of nine variables at 63 sites take a worker about 2.5 GB."""
    monkeypatch.setattr(jobs, "cpu_count", lambda: cores)
    monkeypatch.setattr(jobs, "memory_bytes", lambda: gigabytes * 2**30)
    times = pd.date_range("2017", "2024", freq="h", tz="UTC")
    values = dict.fromkeys(["pm25", *WEATHER][:9], np.broadcast_to(np.float32(1), (len(times), sites)))
    network = Network(times, list(map(str, range(sites))), values, 1)
    assert jobs.default_workers(Dataset(network, 24, 40_000, 50_000)) == workers
