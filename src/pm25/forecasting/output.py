"""Writes a forecast's tables and charts. Nothing else is ever replaced, and no file is ever seen half written."""

import glob
import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

import pandas as pd
from PIL import Image

from pm25.core import params, text
from pm25.core.errors import InputError
from pm25.core.storage import write_whole
from pm25.files import files_in
from pm25.forecasting import chart
from pm25.forecasting.result import Forecast

STUDY_FOLDERS = ("data", "params", "results")
ANOTHER = "Name another file with --output."
NEWER_COLUMNS = b",warning,model"  # a table of 0.1 lacks them


def write_forecast(forecast: Forecast, path: Path, replace: bool) -> list[Path]:
    if path.suffix.lower() != ".csv":
        raise InputError(f"The forecast is a table, so {path} must end in .csv. {ANOTHER}")
    table = _csv(forecast.table)
    daily = _csv(forecast.daily)
    try:
        _refuse_place(path, forecast)
        path.parent.mkdir(parents=True, exist_ok=True)
        if replace:
            return _write(forecast, table, daily, path)
        return _write_under_a_free_name(forecast, table, daily, path)
    except OSError as error:
        raise InputError(f"The forecast cannot be written to {path}: {error.strerror or error}. {ANOTHER}") from None


def _csv(table: pd.DataFrame) -> bytes:
    stamps = {}
    for name in table.select_dtypes("datetimetz"):  # there are few different times, and each is slow to spell
        codes, times = table[name].factorize()
        stamps[name] = pd.Categorical.from_codes(codes, times.astype(str))
    return text.csv_bytes(table.assign(**stamps), "utf-8-sig")  # Excel needs the byte-order mark to read UTF-8


def _write_under_a_free_name(forecast: Forecast, table: bytes, daily: bytes, wanted: Path) -> list[Path]:
    for path in _names_like(wanted):
        if not all(_is_chart_of(picture, path) for picture in _chart_paths(forecast, path) if picture.exists()):
            continue
        if _daily_path(path).exists() and not _holds(_daily_path(path), daily):
            continue
        if _holds(path, table):
            return _write(forecast, table, daily, path)
        try:
            path.touch(exist_ok=False)  # of two forecasts at once, only one gets this name
        except FileExistsError:
            continue
        try:
            return _write(forecast, table, daily, path)
        except BaseException:
            path.unlink()
            raise
    raise AssertionError("the names do not end")


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _names_like(path: Path) -> Iterator[Path]:
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{number}")


def _write(forecast: Forecast, table: bytes, daily: bytes, path: Path) -> list[Path]:
    pictures = _chart_paths(forecast, path)
    tables = {_daily_path(path): daily, path: table}
    for target in (path, *pictures, _daily_path(path)):
        _refuse_place(target, forecast)
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{target} is read-only, so it is not replaced. {ANOTHER}")
    for target, content in tables.items():
        if target.exists() and not _is_table_like(target, content):
            raise InputError(f"{target} exists and is not a forecast of this kind, so it is not replaced. {ANOTHER}")
    for picture in pictures:
        if picture.exists() and not _is_chart_of(picture, path):
            raise InputError(f"{picture} exists and is not this table's chart, so it is not replaced. {ANOTHER}")

    contents = dict(zip(pictures, chart.pictures(forecast, _chart_title(path)), strict=True))
    write_whole(contents | tables)
    for page in path.parent.glob(f"{glob.escape(path.stem)}-*.png"):  # of an earlier forecast with more sites
        if page not in pictures and _picture_facts(page).get("Title") == _chart_title(path):
            page.unlink(missing_ok=True)
    return [path, *pictures, _daily_path(path)]


def _refuse_place(path: Path, forecast: Forecast) -> None:
    """A new file is refused too, where the study or the next forecast would read it as data."""
    target = path.resolve()
    if path.exists() and any(path.samefile(file) for file in files_in(forecast.inputs)):
        raise InputError(f"{path} is an input of this forecast, so it is not replaced. {ANOTHER}")
    for name in forecast.inputs:
        source = Path(name).expanduser().resolve()
        if target.is_relative_to(source) or (not source.exists() and _fits(target, pattern=source)):
            raise InputError(f"{path} would be among the inputs {name}, and be read as data next time. {ANOTHER}")
    for root in _studies_around(path):
        for folder in STUDY_FOLDERS:
            if target.is_relative_to((root / folder).resolve()) or _spelt_out(path).is_relative_to(root / folder):
                raise InputError(f"{path} is in the study's {folder}/ folder, which is not for forecasts. {ANOTHER}")


def _fits(path: Path, pattern: Path) -> bool:
    """Whether a pattern takes in the file, or a folder that holds it."""
    if "**" in pattern.parts:
        return fnmatch(str(path), str(pattern).replace("**" + os.sep, "*"))
    return any(place.match(str(pattern)) for place in (path, *path.parents))


def _spelt_out(path: Path) -> Path:
    """The absolute path, with its links not followed."""
    return Path(os.path.normpath(path.absolute()))


def _studies_around(path: Path) -> set[Path]:
    folders = {*path.resolve().parents, *_spelt_out(path).parents}
    studies = {folder for folder in folders if (folder / "params" / "experiments.yaml").is_file()}
    with suppress(InputError):
        studies.add(params.study_root())
    return studies


def _is_table_like(path: Path, table: bytes) -> bool:
    """Whether a file is empty or has a forecast's columns. One with a column that a user added has not."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline(10_000)
    return not header or _columns(header) == _columns(table)


def _columns(table: bytes) -> bytes:
    return table.removeprefix(BOM_UTF8).partition(b"\n")[0].strip().removesuffix(NEWER_COLUMNS)


def _daily_path(table: Path) -> Path:
    return table.with_stem(f"{table.stem}-daily")


def _chart_paths(forecast: Forecast, table: Path) -> list[Path]:
    later_pages = range(2, len(chart.pages(forecast)) + 1)
    return [table.with_suffix(".png"), *(table.with_name(f"{table.stem}-{page}.png") for page in later_pages)]


def _chart_title(table: Path) -> str:
    """Stored inside each picture, to tell a forecast's charts from any other picture."""
    return f"pm25 forecast {table.name!a}"


def _is_chart_of(picture: Path, table: Path) -> bool:
    facts = _picture_facts(picture)
    if "Title" in facts:
        return facts["Title"] == _chart_title(table)
    # The charts of 0.1.1 have no title. They are known by their maker and width, and by the table beside them.
    drawn_by_us = facts.get("Software", "").startswith("Matplotlib") and facts["width"] == chart.WIDTH_PIXELS
    return drawn_by_us and table.is_file()


def _picture_facts(path: Path) -> dict:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info | {"width": image.width}
    except OSError, ValueError, Image.DecompressionBombError:
        return {}
