"""A user's quick study, from `pm25 init` to a forecast, on real networks of three sizes. It takes a while."""

import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import inputs
import pandas as pd
import psutil

from pm25.data.china import TIMEZONE


def watched(command, folder):
    """Seconds, and the most GB that the command and its workers held together."""
    started = time.perf_counter()
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    if process.returncode:
        raise RuntimeError(f"{command} failed in {folder}")
    return time.perf_counter() - started, peak / 2**30


def networks(folder):
    """The arguments of `pm25 init` for each."""
    inputs.chinese_cities().to_csv(folder / "china.csv")
    return {
        "8 Beijing sites, 4 years, with weather": [*inputs.beijing_files()[:8], "--timezone", TIMEZONE],
        "The Netherlands, 7 years": inputs.dutch_arguments(),
        "367 Chinese cities, 3 years": ["china.csv", *inputs.CHINESE_OPTIONS],
    }


def measure():
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, (network, arguments) in enumerate(networks(folder).items()):
            study = folder / f"study {number}"
            rows.append(
                (network, "`pm25 init --quick`", *watched(["pm25", "init", study, *arguments, "--quick"], folder))
            )
            for command in ("dvc repro", "pm25 forecast"):
                rows.append((network, f"`{command}`", *watched(command.split(), study)))
    return pd.DataFrame(rows, columns=["network", "command", "seconds", "peak memory (GB)"])
