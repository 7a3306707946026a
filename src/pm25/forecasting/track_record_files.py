"""Reads issued forecasts, ours and anyone's, into one table with a row for each model, issue time, site and lead."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pm25.core.errors import InputError
from pm25.files import Reading, units
from pm25.files.clocks import read_instants
from pm25.files.columns import TIME_ROLES, key, split_unit, stated_zone
from pm25.files.findings import count
from pm25.files.formats import fitting
from pm25.files.layouts import apply_format
from pm25.files.options import for_file
from pm25.files.roles import find_roles
from pm25.files.sources import Opener, find
from pm25.files.stamps import Stamps, read_stamps
from pm25.files.tables import Table
from pm25.files.values import decimal_mark, read_numbers
from pm25.forecasting.reading import for_these_files

OURS = "pm25"
REFERENCE = "persistence"
MAX_MODELS = 30
FOR_ALL_FILES = {"files", "timezone", "clock", "stamps", "day_first", "per_file"}  # the rest are for the observations
# Headers of a forecast, beyond those that the reader knows.
HEADERS = {
    "value": "(pm25)?(forecast|prediction|predicted|pred|fcst)(pm25)?(ugm3)? yhat",
    "time": "target(time|date) forecastfor ds",
    "issued": "issue (forecast)?origin cutoff",
    "site": "uniqueid",
}
LEAD = "(lead|leadtime|horizon|forecast)(hours?|h) lead leadtime horizon"
OUR_STEPS = {"leadhours", "information"}  # the keys of headers by which our tables are known
OUR_DAYS = {"issuetime", "date", "class", "warning"}
DATE = r"(?:19|20)\d\d[-_.]?\d\d(?:[-_.]?\d\d(?:[T_ -]?\d\d(?:[:-]?\d\d){0,2}Z?)?)?"
REISSUE = r"(?:-weather)?(?:_(\d\d?))?$"  # how `pm25 forecast` names another forecast for one issue time


@dataclass
class IssuedTables:
    """`steps` has `model`, `issue_time`, `site`, `pm25`, and `time` or `lead_hours`; `days` has `date` for those.

    Either may have `q05`, `q95`, `threshold` and `warning`. `quality` counts what was left out, by its cause.
    """

    steps: pd.DataFrame
    days: pd.DataFrame | None
    quality: dict[str, int]


def read_issued(names: Sequence[str | Path], reading: Reading, observations: list[Path]) -> IssuedTables:
    """Each name is a file, folder or pattern, with `MODEL=` before it or not. `reading` is the observations'."""
    quality: dict[str, int] = {}
    opener = Opener(Reading(**reading.model_dump(include=FOR_ALL_FILES, exclude_defaults=True)), quality)
    not_forecasts = {path.resolve() for path in observations}
    steps = []
    days = []
    for model, path in _named_files(names):
        if path.resolve() in not_forecasts:
            continue
        for table in _tables(path, opener):
            if _is_daily(table):
                continue
            rows = _read(table, path, quality)
            steps.append(rows.assign(model=model or _model(table, rows)))
            beside = path.with_name(f"{path.stem}-daily.csv")
            for daily in filter(_is_daily, _tables(beside, opener) if beside.is_file() and _is_ours(table) else []):
                days.append(_read(daily, path, {}).assign(model=steps[-1]["model"].iloc[0]))
    if not steps:
        raise InputError("None of these files is a forecast. Of X.csv and X-daily.csv, give X.csv.")
    issued = IssuedTables(_first_issued(steps, quality), _first_issued(days, {}) if days else None, quality)
    if (models := issued.steps["model"].nunique()) > MAX_MODELS:
        raise InputError(f"{models} models are past the limit of {MAX_MODELS}. Name one model's files as NAME=FOLDER.")
    return issued


def _named_files(names: Sequence[str | Path]) -> list[tuple[str, Path]]:
    named: dict[tuple[str, Path], None] = {}
    for name in map(str, names):
        model, equals, files = name.partition("=")
        if not equals or Path(name).exists():
            model = ""
            files = name
        if model == REFERENCE:
            raise InputError(f"{REFERENCE} is always scored. Give {files} another name.")
        named |= {(model, path): None for path in find([files], Path.cwd(), {})}
    return list(named)


def _tables(path: Path, opener: Opener) -> list[Table]:
    try:
        return [table for table in opener.tables(path) if not table.cells.empty]
    except InputError as error:
        raise InputError(for_these_files(str(error), [path])) from None


def _is_ours(table: Table) -> bool:
    return set(map(key, table.header)) >= OUR_STEPS


def _is_daily(table: Table) -> bool:
    return set(map(key, table.header)) >= OUR_DAYS and not _is_ours(table)


def _model(table: Table, rows: pd.DataFrame) -> str | pd.Series:
    """The name for rows that the user has not named. A file of one issue time is taken to be one of a series."""
    is_one_issue = rows["issue_time"].nunique() == 1
    if _is_ours(table) and is_one_issue:
        return OURS
    name = re.sub(r"\d+" if is_one_issue else DATE, "", re.sub(DATE, "", table.stem))
    models = rows.get("model", pd.Series("", rows.index))
    models = models.mask(models == "", name.strip("-_. ()") or (OURS if _is_ours(table) else "forecast"))
    return models.replace(REFERENCE, f"{REFERENCE} (yours)")


def _read(table: Table, path: Path, quality: dict[str, int]) -> pd.DataFrame:
    try:
        rows = _rows(table, quality)
    except InputError as error:
        raise InputError(for_these_files(str(error), [path])) from None
    series = path.resolve().with_name(re.sub(REISSUE, "", path.stem, count=1) + path.suffix)
    number = re.findall(REISSUE, path.stem)[0]
    return rows.assign(file=str(path), series=str(series), number=int(number or 1))


def _roles(table: Table) -> dict[str, int]:
    roles = find_roles(table)
    for role, headers in HEADERS.items():
        for column in fitting(headers, table.header)[:1]:
            if role not in table.options.columns and (role == "value" or role not in roles):
                roles[role] = column
    if "pm25" in roles and ("pm25" in table.options.columns or not fitting(HEADERS["value"], table.header)):
        roles["value"] = roles["pm25"]
    for column in fitting(LEAD, table.header)[:1]:
        if key(split_unit(table.header[column])[1]) in ("", "h", "hr", "hour", "hours"):
            roles["lead"] = column
    if not ({"issued", "value"} <= roles.keys() and roles.keys() & {"lead", *TIME_ROLES}):
        raise InputError(
            f"{table.name} has {', '.join(table.header[:20])}, but a forecast needs issue_time, pm25, and time or "
            "lead_hours. Rename its columns, or name them as in `columns: {issued: NAME}`, and likewise time and pm25."
        )
    return roles


def _rows(table: Table, quality: dict[str, int]) -> pd.DataFrame:
    apply_format(table)
    if "seed" in table.header and _is_ours(table):
        _keep_first_test(table)
    roles = _roles(table)
    others = {name: at for name in ("q05", "q95", "threshold") for at in fitting(name, table.header)[:1]}
    decimal = decimal_mark(table, [roles["value"], *others.values()])
    everywhere = np.arange(len(table.cells))

    def numbers(column: int, name: str) -> np.ndarray:
        return read_numbers(table, column, everywhere, name, decimal, quality)

    def texts(column: int) -> np.ndarray:
        codes, distinct = table.texts(column)
        return np.array(distinct, object)[codes]

    header = table.header[roles["value"]]
    unit = table.options.units.get("pm25") or split_unit(header)[1]
    rows = pd.DataFrame({name: numbers(column, name) for name, column in others.items()}, everywhere)
    rows["pm25"] = units.convert(table, everywhere, numbers(roles["value"], "pm25"), "pm25", unit, header, quality)
    rows["site"] = texts(roles["site"]) if "site" in roles else for_file(table.options.site, table.name) or ""
    if "lead" in roles:
        rows["lead_hours"] = numbers(roles["lead"], "lead")
    for column in fitting("model forecaster", table.header)[:1]:
        rows["model"] = texts(column)
    for column in fitting("warning", table.header)[:1]:
        rows["warning"] = _warnings(table, column)
    rows = rows.assign(**_times(table, roles, rows["site"]))
    rows["ours"] = _is_ours(table)
    rows["stamped_at_end"] = table.options.stamps == "end" and not _is_ours(table)

    is_forecast = rows[["issue_time", "pm25"]].notna().all(axis=1)
    if "parameter" in roles and "pm25" not in roles:
        is_pm25 = np.array([table.meaning(name)[0] == "pm25" for name in texts(roles["parameter"])])
        is_forecast &= is_pm25
    count(quality, "rows without a forecast of PM2.5", (~is_forecast).sum())
    if not is_forecast.any() and not _is_daily(table):
        raise InputError(f"{table.name} holds no forecast of PM2.5. Check its columns, or leave the file out.")
    return rows[is_forecast]


def _keep_first_test(table: Table) -> None:
    """A study's stored table has several splits, seeds and kinds of information."""
    split, seed, information = (table.cells[table.header.index(name)] for name in ("split", "seed", "information"))
    table.cells = table.cells[(split == "test") & (seed == seed.min()) & (information == "past")]


def _warnings(table: Table, column: int) -> np.ndarray:
    """1, 0, or NaN where the cell is neither true nor false. A spreadsheet writes those in its own language."""
    meanings = dict.fromkeys(("true", "1", "yes", "wahr", "vrai", "verdadero", "vero", "waar"), 1.0)
    meanings |= dict.fromkeys(("false", "0", "no", "falsch", "faux", "falso", "onwaar"), 0.0)
    codes, texts = table.texts(column)
    return np.array([meanings.get(text.casefold(), np.nan) for text in texts])[codes]


def _times(table: Table, roles: dict[str, int], site: pd.Series) -> dict[str, pd.DatetimeIndex]:
    def instants(stamps: Stamps, series: np.ndarray) -> pd.DatetimeIndex:
        if not table.options.timezone and np.isnan(stamps.offset).all() and not table.options.clock:
            header = table.header[stamps.columns[0]]
            if not stated_zone(header):
                raise InputError(f"The stamps in {table.name} carry no time zone. Give the sites' `timezone`.")
        seconds = read_instants(table, stamps, roles, series).starts
        if (skipped := np.isfinite(stamps.seconds) & np.isnan(seconds)).any():
            raise table.refuse(skipped.argmax(), "the clocks skipped this time. Name its clock, as in `clock: UTC`.")
        return pd.to_datetime(seconds, unit="s", utc=True).as_unit("us")

    issued = read_stamps(table, {"time": roles["issued"]})
    if not roles.keys() & set(TIME_ROLES):
        return {"issue_time": instants(issued, np.arange(len(site)))}
    valid = read_stamps(table, roles)
    if _is_daily(table):
        return {"issue_time": instants(issued, np.arange(len(site))), "date": pd.to_datetime(valid.seconds, unit="s")}
    for stamps, other in ((issued, valid), (valid, issued)):  # a clock that one column states holds for both
        if not stated_zone(table.header[stamps.columns[0]]):
            stamps.columns = other.columns
    series = site.groupby([site, issued.seconds], dropna=False).ngroup().to_numpy()
    return {"issue_time": instants(issued, np.arange(len(site))), "time": instants(valid, series)}


def _first_issued(tables: list[pd.DataFrame], quality: dict[str, int]) -> pd.DataFrame:
    """Exact repeats count once. Of a forecast and its reissues, the first counts. Other repeats are refused."""
    rows = pd.concat(tables, ignore_index=True).sort_values(["number", "file"], kind="stable")
    keys = [name for name in ("model", "issue_time", "site", "time", "lead_hours", "date") if name in rows]
    repeated = rows.duplicated(keys)
    if repeated.any():
        first = rows.groupby(keys, dropna=False)[["pm25", "file", "series"]].transform("first")
        is_reissue = (rows["series"] == first["series"]) & (rows["file"] != first["file"])
        if len(clashes := rows[(rows["pm25"] != first["pm25"]) & ~is_reissue]):
            clash = clashes.iloc[0]
            files = " and ".join(dict.fromkeys([first.loc[clash.name, "file"], clash["file"]]))
            raise InputError(
                f"In {files}, {clash['model']!r} has two forecasts for one site, issue time and lead, from "
                f"{clash['issue_time']:%Y-%m-%d %H:%M} UTC. If they are two models, name each: NAME=FILE, or a column "
                "`model`. If not, remove one."
            )
        count(quality, "rows that repeat an earlier forecast's site, issue time and lead", repeated.sum())
    return rows[~repeated].drop(columns=["file", "series", "number"]).sort_index()
