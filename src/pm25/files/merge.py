"""From pieces to one table, with a row for each time and site."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from pm25.core.errors import InputError
from pm25.core.network import Observations
from pm25.files.columns import MEASURED
from pm25.files.findings import Findings, Piece, count
from pm25.files.options import Reading
from pm25.files.stamps import DAY, HOUR, usual_gap

STRAY_GAP = 180 * DAY
Holders = list[tuple[Piece, np.ndarray]]  # pieces that have a variable, and the joined table's row for each of theirs


def _times(seconds: np.ndarray, zone: str | tzinfo) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(seconds.astype("datetime64[s]"), tz="UTC").as_unit("us").tz_convert(zone)


def local_seconds(times: pd.Series | pd.DatetimeIndex) -> np.ndarray:
    return pd.DatetimeIndex(times).tz_localize(None).as_unit("s").asi8


def drop_strays(found: Findings) -> None:
    """Drop a few stamps that lie far from all others, such as a mistyped year."""
    pieces = [piece for piece in found.pieces if "pm25" in piece.values] or found.pieces
    stamps = np.sort(pd.unique(np.concatenate([piece.time for piece in pieces])))
    runs = np.split(stamps, np.flatnonzero(np.diff(stamps) > STRAY_GAP) + 1)
    main = max(runs, key=len)
    for run in runs:
        decades_away = max(run[0] - main[-1], main[0] - run[-1]) > 3_652 * DAY
        if len(run) * 10 > len(main) or (len(run) > 24 and not decades_away):
            continue
        for piece in pieces:
            if (stray := (piece.time >= run[0]) & (piece.time <= run[-1])).any():
                place = piece.table.place(piece.rows[stray.argmax()])
                count(found.quality, f"readings dated far from all others, dropped (first in {place})", stray.sum())
                piece.keep(~stray)
    found.pieces = [piece for piece in found.pieces if len(piece.rows)]


def join(pieces: list[Piece], sites: list[str], zone: str | tzinfo, reading: Reading, found: Findings) -> pd.DataFrame:
    """One row for each site and time, in that order."""
    first = min(piece.time.min() for piece in pieces)
    span = max(piece.time.max() for piece in pieces) - first + 1
    index = pd.Index(sites)
    keys = [index.get_indexer(piece.names)[piece.site] * span + piece.time - first for piece in pieces]
    # Asked for the index, numpy sorts by merging, which is quick here: most pieces are in order already.
    distinct, _, row = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
    rows_of_pieces = np.split(row, np.cumsum([len(key) for key in keys])[:-1])
    site = pd.Categorical.from_codes(distinct // span, sites)
    table = pd.DataFrame({"time": _times(distinct % span + first, zone), "site": site})
    for name in MEASURED:
        holders = [(piece, rows) for piece, rows in zip(pieces, rows_of_pieces, strict=True) if name in piece.values]
        if holders and np.isfinite(merged := _merge_variable(table, name, holders, reading, found)).any():
            table[name] = merged
    return table


def _merge_variable(table: pd.DataFrame, name: str, holders: Holders, reading: Reading, found: Findings) -> np.ndarray:
    row = np.concatenate([rows for _, rows in holders])
    values = np.concatenate([piece.values[name] for piece, _ in holders])
    used = np.isfinite(values)
    if any(piece.issued is not None for piece, _ in holders):
        used &= _from_latest_run(holders, row, used)
    row = row[used]
    values = values[used]
    merged = np.full(len(table), np.nan)
    merged[row] = values
    repeats = len(row) - np.isfinite(merged).sum()
    if not repeats:
        return merged
    differing = row[~np.isclose(merged[row], values, rtol=1e-9, atol=0)]
    if len(differing) and reading.duplicates == "refuse":
        single = [rows for piece, rows in holders if not piece.table.format.several_monitors]
        conflicts = np.intersect1d(differing, np.concatenate(single)) if single else differing[:0]
        as_written = reading.timezone is None and found.naive is not None
        if len(conflicts) and not (as_written and _could_end_summer_time(table, conflicts)):
            raise _conflict(holders, name, conflicts[0], table)
    if name != "wind_direction":  # the mean of 350° and 10° is not 180°
        merged[differing] = np.bincount(row, values)[differing] / np.bincount(row)[differing]
    count(found.quality, f"{name} values that differ at one time and site, averaged", len(differing))
    count(found.quality, f"{name} values repeated exactly, counted once", repeats - len(differing))
    return merged


def _from_latest_run(holders: Holders, row: np.ndarray, has_value: np.ndarray) -> np.ndarray:
    """Which values are of the latest weather run for their time and site. A measurement comes after every run."""
    runs = [np.full(len(rows), np.inf) if piece.issued is None else piece.issued for piece, rows in holders]
    issued = pd.Series(np.concatenate(runs)).where(has_value)
    return (issued == issued.groupby(row).transform("max")).to_numpy()


def _could_end_summer_time(table: pd.DataFrame, rows: np.ndarray) -> bool:
    """Whether these rows could be the repeated hour of autumn, which only a time zone can tell apart."""
    hours = pd.DatetimeIndex(table["time"].iloc[rows]).floor("h").unique()
    return bool(hours.year.is_unique and (hours.hour <= 3).all() and (hours.day_of_week == 6).all())


def _conflict(holders: Holders, name: str, row: int, table: pd.DataFrame) -> InputError:
    places = {
        value: piece.table.place(number)
        for piece, rows in holders
        for value, number in zip(piece.values[name][rows == row], piece.rows[rows == row], strict=True)
        if np.isfinite(value)
    }
    claims = " and ".join(f"{value:g} ({place})" for value, place in list(places.items())[:2])
    other = "sites, set `columns: {site: NAME}`"
    if not holders[0][0].has_pollutants():
        other = "runs of a weather forecast, set `columns: {issued: NAME}`"
    return InputError(
        f"{name} at {table['site'][row]!r} on {table['time'][row]:%Y-%m-%d %H:%M} is both {claims}. If a column tells "
        f"that they are from different {other}. If not, remove one, or set `duplicates: mean`."
    )


def refuse_mixed_steps(pieces: list[Piece], zone: str | tzinfo) -> None:
    """A day's mean among hourly values would pass for a reading at midnight."""
    daily: dict[str, str] = {}  # by variable, a file
    finer: dict[str, str] = {}
    for piece in pieces:
        stamps = np.sort(pd.unique(piece.time))
        if len(stamps) < 3:
            continue
        at_midnight = local_seconds(_times(stamps, zone)) % DAY <= HOUR  # summer time may skip midnight itself
        files = daily if at_midnight.all() and np.diff(stamps).min() >= DAY - HOUR else finer
        files |= {name: piece.table.name for name, array in piece.values.items() if np.isfinite(array).any()}
    for name in sorted(daily.keys() & finer.keys()):
        raise InputError(f"{daily[name]} has daily {name}, but {finer[name]} has finer steps. Use one or the other.")


def step_seconds(table: pd.DataFrame) -> float:
    rows = table.loc[table["pm25"].notna(), ["time", "site"]] if "pm25" in table else table
    return usual_gap(local_seconds(rows["time"]), pd.factorize(rows["site"])[0])


def native_step_hours(observations: Observations) -> int:
    """1 for hourly or finer data; otherwise the smallest divisor of 24 that is at least the data's step."""
    if observations.table.empty and observations.daily_weather is not None:
        return 24
    hours = round(step_seconds(observations.table) / HOUR)
    if hours > 24:
        raise InputError(f"The readings are {hours / 24:.3g} days apart. The study needs daily or finer data.")
    return next(step for step in (1, 2, 3, 4, 6, 8, 12, 24) if step >= hours)
