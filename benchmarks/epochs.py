"""An epoch of each network on `beijing`: as this processor runs it, and with torch and oneDNN limited to AVX2."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from unittest.mock import patch

import pandas as pd
import torch
from scaling import build

from pm25 import Dataset, NeuralModel
from pm25.core.params import study_root
from pm25.core.pipeline import pipeline

LIMITS = {"epoch (s)": {}, "with AVX2 (s)": {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2"}}
ROUNDS = 2


def epoch_seconds():
    """By model, the time of its second epoch: the first also starts the libraries."""
    torch.set_num_threads(1)
    data = Dataset.load(study_root() / "results" / "beijing" / "dataset.npz")
    models = {f"`{name}`": build(name, {"max_epochs": 2}) for name in pipeline().models}
    networks = {name: model for name, model in models.items() if isinstance(model, NeuralModel)}
    return pd.Series({name: model.fit(data).history["seconds"].diff().iloc[-1] for name, model in networks.items()})


def in_a_new_process(limits):
    """The libraries read their limits once, as they load."""
    with patch.dict(os.environ, limits), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        return worker.submit(epoch_seconds).result()


def measure():
    rounds = [pd.DataFrame({name: in_a_new_process(limits) for name, limits in LIMITS.items()}) for _ in range(ROUNDS)]
    table = sum(rounds) / ROUNDS
    table["times as long"] = table["with AVX2 (s)"] / table["epoch (s)"]
    return table.reset_index(names="model")
