"""Finds the raw data on this machine."""

import hashlib
import os
from pathlib import Path

from pm25.errors import InputError
from pm25.params import Strict, study_root


class Sources(Strict):
    """`params/sources.yaml`."""


def locate(name: str) -> Path:
    """The folder that holds every file of `uci`, `beijing-daily`, `bth` or `ndvi`, each with its pinned checksum."""
    root = study_root()
    checksums = dict(line.split() for line in (root / "params/checksums" / f"{name}.txt").read_text().splitlines())
    for folder in (root / os.environ.get("PM25_DATA", "downloads") / name, root / "downloads" / name):
        if all(
            (folder / file).is_file() and hashlib.sha256((folder / file).read_bytes()).hexdigest() == checksum
            for file, checksum in checksums.items()
        ):
            return folder
    raise InputError(f"Put the files listed in params/checksums/{name}.txt in {folder}, or set PM25_DATA.")
