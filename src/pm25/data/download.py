"""Finds the raw data in `PM25_DATA` or `downloads/`, and downloads what neither holds.

A file counts only if it has its checksum in `params/checksums/`, and gets its name only once it is whole.
"""

import hashlib
import logging
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from fnmatch import fnmatchcase
from io import BytesIO
from pathlib import Path, PurePosixPath

import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat

from pm25.core import params
from pm25.core.errors import InputError
from pm25.core.params import Strict, study_root
from pm25.core.storage import write_whole

logger = logging.getLogger(__name__)


class Archive(Strict):
    url: str
    sha256: str | None = None
    inner_zip: str | None = None


class Collection(Archive):
    first_day: date
    last_day: date


class Sources(Strict):
    """`params/sources.yaml`."""

    retries: NonNegativeInt
    connect_seconds: PositiveFloat
    read_seconds: PositiveFloat
    uci: Archive
    beijing_daily: Archive
    bth_pm25: Collection
    bth_weather: Collection
    ndvi_folder: str
    world_folders: dict[str, str] = {}


def locate(name: str) -> Path:
    """The folder that holds every file of a listing in params/checksums/. `PM25_DATA` is never written to."""
    root = study_root()
    listing = f"params/checksums/{name}.txt"
    checksums = dict(line.split() for line in (root / listing).read_text(encoding="utf-8").splitlines())
    folder = root / "downloads" / name
    copy = root / Path(os.environ.get("PM25_DATA") or "downloads").expanduser() / name
    absent = _lacking(copy, checksums)
    if not absent:
        return copy
    needed = absent if copy == folder else _lacking(folder, checksums)
    sources = params.load(Sources, "sources")
    try:
        for file in needed.keys() - absent.keys():
            _store(folder / file, (copy / file).read_bytes(), checksums[file])
            del needed[file]
        if needed:
            _obtain(name, needed, folder, sources)
    except (OSError, ValueError) as error:  # requests raises OSError, and a wrong checksum ValueError
        files = [file for file in needed if not _matches(folder / file, needed[file])]
        shown = ", ".join(files[:12]) + (f" and {len(files) - 12:,} more" if len(files) > 12 else "")
        raise InputError(
            f"The `{name}` data could not be obtained: {error}\n"
            f"Files needed: {shown} (all are listed in {listing}; their origin is in params/sources.yaml).\n"
            f"Put them in {folder}, or set PM25_DATA to a folder that holds them in {name}/, or run again with a "
            "network connection. Finished files are kept."
        ) from None
    return folder


def checksum_of(name: str, content: bytes) -> str:
    """The SHA-256 of a file. The bytes of the table that we write depend on the library, so there it is of values."""
    if name == "pm25_hourly.parquet":
        table = pd.read_parquet(BytesIO(content)).sort_index(axis=1)
        labels = [*table.columns, *table.index.strftime("%Y%m%d%H")]
        content = " ".join(labels).encode() + table.fillna(-1).to_numpy("<f4").tobytes()
    return hashlib.sha256(content).hexdigest()


def _matches(path: Path, checksum: str) -> bool:
    try:
        return checksum_of(path.name, path.read_bytes()) == checksum
    except OSError, ValueError:
        return False


def _lacking(folder: Path, checksums: dict[str, str]) -> dict[str, str]:
    lacking = {file: checksum for file, checksum in checksums.items() if not _matches(folder / file, checksum)}
    if damaged := [file for file in lacking if (folder / file).exists()]:
        logger.warning("Ignoring %d file(s) with a wrong checksum in %s, such as %s.", len(damaged), folder, damaged[0])
    return lacking


def _store(path: Path, content: bytes, checksum: str) -> None:
    if checksum_of(path.name, content) != checksum:
        raise ValueError(f"{path.name} does not have its pinned checksum.")
    write_whole({path: content})


def _obtain(name: str, needed: dict[str, str], folder: Path, sources: Sources) -> None:
    if name == "ndvi":
        for file, checksum in needed.items():
            _download(f"{sources.ndvi_folder.rstrip('/')}/{file}", folder / file, checksum, sources)
    elif name == "world":
        for file, checksum in needed.items():
            _download(_world_url(file, sources), folder / file, checksum, sources)
    elif name == "bth":
        _reduce_regional(needed, folder, sources)
    elif name == "china":
        _reduce_china(needed, folder, sources)
    else:
        with _opened({"uci": sources.uci, "beijing-daily": sources.beijing_daily}[name], sources) as members:
            for file, checksum in needed.items():
                _store(folder / file, members[file].read_bytes(), checksum)


def _world_url(file: str, sources: Sources) -> str:
    for pattern, origin in sources.world_folders.items():
        if fnmatchcase(file, pattern):
            return f"{origin.rstrip('/')}/{PurePosixPath(file).name}"
    raise ValueError(f"`world_folders` gives no origin for {file}.")


def _reduce_china(needed: dict[str, str], folder: Path, sources: Sources) -> None:
    from pm25.data.reduce import label_points, national_pm25

    with _opened(sources.bth_pm25, sources) as members:
        table = national_pm25(members)
        cities = label_points(members["china.json"], list(table.columns))
        contents = {"pm25_hourly.parquet": table.to_parquet(), "cities.csv": _csv(cities)}
        for file, checksum in needed.items():
            _store(folder / file, contents[file], checksum)


def _reduce_regional(needed: dict[str, str], folder: Path, sources: Sources) -> None:
    from pm25.data.reduce import daily_weather, hourly_pm25

    sites = pd.read_csv(study_root() / "params" / "sites.csv", index_col="site")
    cities = sites[sites["experiments"].str.contains(r"\bregional\b", na=False)]
    if checksum := needed.get("pm25_hourly.csv"):
        national = pd.read_parquet(locate("china") / "pm25_hourly.parquet")
        table = hourly_pm25(national, cities, sources.bth_pm25.first_day, sources.bth_pm25.last_day)
        _store(folder / "pm25_hourly.csv", _csv(table), checksum)
    if checksum := needed.get("weather_daily.csv"):
        with _opened(sources.bth_weather, sources) as members:
            table = daily_weather(members, cities, sources.bth_weather.first_day, sources.bth_weather.last_day)
            _store(folder / "weather_daily.csv", _csv(table), checksum)


def _csv(table: pd.DataFrame) -> bytes:
    return table.to_csv(index=False, lineterminator="\n").encode()


@contextmanager
def _opened(archive: Archive, sources: Sources) -> Iterator[dict[str, zipfile.Path]]:
    """A zip's members by file name, to be read but never extracted. Only an interruption leaves the zip on disk.

    Of two members with one name, it is the one nearer the top.
    """
    path = study_root() / "downloads" / "archives" / PurePosixPath(archive.url).name
    _download(archive.url, path, archive.sha256, sources)
    try:
        with zipfile.ZipFile(path) as outer:
            inner = zipfile.ZipFile(BytesIO(outer.read(archive.inner_zip))) if archive.inner_zip else outer
            deepest_first = sorted(inner.namelist(), key=lambda member: -member.count("/"))
            yield {PurePosixPath(member).name: zipfile.Path(inner, member) for member in deepest_first}
    except (KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        path.unlink()
        raise ValueError(f"{archive.url} does not hold the pinned data: {error}") from None
    path.unlink()


def _download(url: str, path: Path, checksum: str | None, sources: Sources) -> None:
    import pooch

    timeout = (sources.connect_seconds, sources.read_seconds)
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=timeout)
    store = pooch.Pooch(path.parent, "", {path.name: checksum}, {path.name: url}, retry_if_failed=sources.retries)
    store.fetch(path.name, downloader=downloader)
