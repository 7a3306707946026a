"""How each model's time grows with the sites and with the length of the record."""

import time

import pandas as pd
import torch
from steps import settings_of, simulated
from threadpoolctl import threadpool_limits

from pm25 import Model
from pm25.core.pipeline import pipeline
from pm25.study.notebooks import definitions, find_notebook

SIZES = {"base": (12, 120), "184 sites": (184, 120), "10 x length": (12, 1200)}
FIXED_WORK = {"max_epochs": 1, "epoch_batches": 20, "max_rounds": 20}  # early stopping would blur the ratios


def build(name, work=FIXED_WORK):
    """The model of a notebook: the shared one of its name, or the one that it defines."""
    settings = settings_of(name)
    defined = vars(definitions(find_notebook(name))).values()
    kinds = [kind for kind in defined if isinstance(kind, type) and issubclass(kind, Model)]
    kind = next(kind for kind in kinds if kind.name in (name, "") and not kind.__abstractmethods__)
    fixed = {key: value for key, value in work.items() if hasattr(settings, key)}
    if name == "svr":
        fixed["rows"] = 1000
    return kind(kind.Settings(**settings.model_dump() | fixed))


def seconds(name, data):
    model = build(name)
    started = time.perf_counter()
    model.fit(data)
    fitted = time.perf_counter()
    model.columns(data.network, data.issues("test"))
    return fitted - started, time.perf_counter() - fitted


def measure():
    torch.set_num_threads(1)  # as every fit has
    threadpool_limits(1)
    data = {size: simulated(*shape) for size, shape in SIZES.items()}
    rows = []
    for name in pipeline().models:
        seconds(name, data["base"])  # imports
        base, *larger = (seconds(name, one) for one in data.values())
        row = {"model": f"`{name}`"}
        for index, task in enumerate(("fit", "forecast")):
            row[f"{task} (s)"] = base[index]
            row |= {
                f"{task}, {size}": f"x {times[index] / base[index]:.1f}"
                for size, times in zip(list(SIZES)[1:], larger, strict=True)
            }
        rows.append(row)
    return pd.DataFrame(rows)
