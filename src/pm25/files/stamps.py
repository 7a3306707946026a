"""From the cells of time columns to stamps as they are written. Each distinct date and clock time is parsed once."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pm25.core.errors import InputError
from pm25.files.formats import PLAIN, fitting
from pm25.files.tables import Table

HOUR = 3_600
DAY = 86_400
_SPREADSHEET_DAYS_TO_1970 = 25_569
_EPOCH = datetime(1970, 1, 1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STAMP = (
    r"(?i)^(?P<date>.*?)(?:(?:^|[ t_,]+)(?P<clock>\d\d?(?:[:时点][\d:.分秒]*| ?[ap]m)(?: ?[ap]\.?m\.?)?)"
    r" ?(?P<offset>z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)?)?$"
)
_CLOCK = re.compile(r"(\d\d?)(?:\.0+|[:时点]?(?:(\d\d)[:分]?(?:(\d\d(?:\.\d+)?)秒?)?)?) ?(?:([ap])\.?m\.?)?")
_BARE_HOUR = r"^((?:19|20)\d{6}[T ]?|\d+[-/.]\d+[-/.]\d+[ T_-])(\d\d?)((?:\d\d){0,2})$"  # 2024013113, 2024-01-31 13
_CLOCK_ALONE = re.compile(r"\d\d?([:时点].*|\d\d?|\.0| ?[AaPp][Mm])?")


@dataclass
class Stamps:
    """For each row of a table. `seconds` is NaN in a row of notes."""

    seconds: np.ndarray  # since 1970, by the file's clock
    time_of_day: np.ndarray  # seconds as written, so that 24:00 differs from 00:00. NaN where there is only a date
    offset: np.ndarray  # seconds ahead of UTC, where the stamp says so, or NaN
    columns: list[int]


def clock_seconds(text: str) -> float:
    """Seconds since midnight of `7`, `0700`, `07:00`, `7 PM` or `24:00`; NaN for anything else."""
    if len(text) == 3 and text.isdigit():
        text = "0" + text
    match = _CLOCK.fullmatch(text.lower())
    if not match:
        return np.nan
    hour, minute, second = (float(part or 0) for part in match.groups()[:3])
    if match[4] and hour <= 12:
        hour = hour % 12 + (12 if match[4] == "p" else 0)
    seconds = hour * HOUR + minute * 60 + round(second)
    return seconds if minute < 60 and second < 60 and seconds <= DAY else np.nan


def _offset_seconds(text: str) -> float:
    if match := re.search(r"([+-])(\d\d?):?(\d\d)?$", text):
        seconds = int(match[2]) * HOUR + int(match[3] or 0) * 60
        return -seconds if match[1] == "-" else seconds
    return 0 if text else np.nan


def _is_unix(text: str) -> bool:
    return bool(re.fullmatch(r"1[0-8]\d{8}(\d{3}|\.\d+)?", text))


@lru_cache(maxsize=100_000)
def _date_seconds(text: str, day_first: bool, short_years: bool) -> float:
    """Seconds since 1970 of a date, which may end in an hour or be one number; NaN if it is no date."""
    text = unicodedata.normalize("NFKC", text).lower()
    if _is_unix(text):
        return float(text[:10])
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        days = float(text.replace(",", ".")) - _SPREADSHEET_DAYS_TO_1970
        return round(days * DAY / 60) * 60
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|t)", " ", text)
    parts = re.findall(r"[^\W_年月日]+", text)
    if len(parts) not in (3, 4):
        return np.nan
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = parts[:3]
    elif parts[1].isalpha() or (day_first and parts[0].isdigit()):
        day, month, year = parts[:3]
    else:
        month, day, year = parts[:3]
    if len(year) == 2 and (short_years or month.isalpha()):
        year = "20" + year
    with suppress(ValueError):
        month_number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        date = datetime(int(year), month_number, int(day))
        if 1800 < date.year < 2200:
            return (date - _EPOCH).total_seconds() + (clock_seconds(parts[3]) if parts[3:] else 0)
    return np.nan


def _respell(texts: list[str], date_format: str | None) -> list[str]:
    """Spell as ISO the texts that are in the given format, even if a spreadsheet has dropped their leading zero."""
    if not date_format:
        return texts
    digits = len(_EPOCH.strftime(date_format))
    respelled = []
    for text in texts:
        with suppress(ValueError):
            stamp = datetime.strptime(text.zfill(digits) if text.isdigit() else text, date_format)
            text = stamp.isoformat() if re.search("%[HI]", date_format) else stamp.date().isoformat()
        respelled.append(text)
    return respelled


def _split(texts: list[str]) -> list[tuple[np.ndarray, list[str]]]:
    """The date, clock and offset parts of stamps, each as codes and distinct texts."""
    stamps = pc.replace_substring_regex(pa.array(texts, pa.string()), r"[\s\pZ]+|(日)", r"\1 ")
    stamps = pc.replace_substring_regex(pc.utf8_trim_whitespace(stamps), _BARE_HOUR, r"\1 \2:\3")
    parts = [part.dictionary_encode() for part in pc.extract_regex(stamps, _STAMP).flatten()]
    return [(part.indices.to_numpy(), part.dictionary.to_pylist()) for part in parts]


def _dates(table: Table, texts: list[str], of_row: np.ndarray) -> np.ndarray:
    if table.options.day_first is not None:
        return np.array([_date_seconds(text, table.options.day_first, True) for text in texts])
    published = table.format is not PLAIN
    by_day = np.array([_date_seconds(text, True, published) for text in texts])
    by_month = np.array([_date_seconds(text, False, published) for text in texts])
    only_by_day = np.isnan(by_month) & ~np.isnan(by_day)
    only_by_month = np.isnan(by_day) & ~np.isnan(by_month)
    if only_by_day.any() != only_by_month.any():
        return by_day if only_by_day.any() else by_month
    unclear = (np.abs(by_day - by_month) > 0) | only_by_day | only_by_month
    if not unclear.any():
        return by_day
    if published and not only_by_day.any():
        if _are_consecutive(by_day) != _are_consecutive(by_month):
            return by_day if _are_consecutive(by_day) else by_month
        if table.format.day_first is not None:
            return by_day if table.format.day_first else by_month
    row = unclear[of_row].argmax()
    raise table.refuse(
        row, f"is the day or the month first in {texts[of_row[row]]!r}? Set `day_first: true` or `day_first: false`."
    )


def _are_consecutive(dates: np.ndarray) -> bool:
    return bool((np.diff(np.unique(dates[np.isfinite(dates)])) == DAY).all())


def _joined_texts(table: Table, columns: list[int]) -> tuple[np.ndarray, list[str]]:
    codes, texts = table.texts(columns[0])
    for column in columns[1:]:
        more_codes, more = table.texts(column)
        codes, pairs = pd.factorize(codes * len(more) + more_codes)
        texts = [f"{texts[pair // len(more)]} {more[pair % len(more)]}".strip() for pair in pairs.tolist()]
    return codes, texts


def _are_ranges(seconds: np.ndarray, offset: np.ndarray) -> bool:
    """Whether stamps such as 07:00-08:00 give a start and an end, and no offset: then the two move on together."""
    both = np.isfinite(seconds + offset)
    starts = seconds[both] % DAY
    ends = -offset[both]
    return len(pd.unique(starts)) > 1 and len(pd.unique((ends - starts) % DAY)) == 1


def _date_and_hour_columns(table: Table, roles: dict[str, int]) -> tuple[list[int], int | None]:
    hour = roles.get("hour")
    if "time" in roles:
        first = table.first_texts(roles["time"])
        is_formatted = _respell(first, table.options.date_format) != first
        if is_formatted or not any(map(_CLOCK_ALONE.fullmatch, first)):
            return [roles["time"]], hour
        hour = roles["time"]
    if "date" in roles:
        return [roles["date"]], hour
    if "day" in roles:
        return [roles[role] for role in ("year", "month", "day") if role in roles], hour
    raise InputError(f"{table.name} has no column of dates. If it has an unusual name, set `columns: {{date: NAME}}`.")


def _seconds_in(table: Table, column: int, spelling: str = "{}") -> np.ndarray:
    codes, texts = table.texts(column)
    return np.array([clock_seconds(spelling.format(text)) for text in texts])[codes]


def read_stamps(table: Table, roles: dict[str, int]) -> Stamps:
    used, hour = _date_and_hour_columns(table, roles)
    date_format = table.options.date_format or table.format.date_format
    codes, texts = _joined_texts(table, used)
    (date, dates), (clock, clocks), (zone, zones) = _split(_respell(texts, date_format))
    date = date[codes]
    dates = _respell(dates, date_format)
    time_of_day = np.array([clock_seconds(text or "0") for text in clocks])[clock[codes]]
    seconds = _dates(table, dates, date)[date] + time_of_day

    offset = np.array([_offset_seconds(text) for text in zones], float)[zone[codes]]
    offset[np.array([_is_unix(text) for text in dates])[date]] = 0
    if _are_ranges(seconds, offset):
        offset[:] = np.nan
    seconds[np.abs(offset) > 14 * HOUR] = np.nan  # no zone is further from UTC

    if hour is not None and not (seconds % DAY > 0).any():
        used = [*used, hour]
        time_of_day = _seconds_in(table, hour)
        if "minute" in roles and not (time_of_day % HOUR > 0).any():
            used.append(roles["minute"])
            time_of_day += _seconds_in(table, roles["minute"], "0:{:0>2}")
        seconds += time_of_day
    else:
        time_of_day[np.array([not text for text in clocks])[clock[codes]]] = np.nan
    has_digits = np.array([any(map(str.isdigit, text)) for text in dates])[date]
    _refuse_unreadable(table, used, np.isnan(seconds), has_digits)
    return Stamps(seconds, time_of_day, offset, used)


def _refuse_unreadable(table: Table, used: list[int], unread: np.ndarray, has_digits: np.ndarray) -> None:
    """Empty rows, notes and totals may lack a stamp. A row of measurements may not."""
    if not unread.any():
        return
    rows = table.cells[unread].astype("string").fillna("")
    stated_above = fitting("site latitude longitude", table.header) if table.format.layout else []
    numbers = rows.drop(columns=used + stated_above).apply(lambda cells: cells.str.fullmatch(r"[-\d.,]*\d"))
    measured = numbers.any(axis=1).to_numpy(bool)
    wrong = measured & has_digits[unread]
    if not wrong.any() and rows.index[measured].nunique() > max(5, len(unread) / 100):
        wrong = measured
    if wrong.any():
        stamp = " ".join(rows[used].iloc[wrong.argmax()]).strip()
        raise table.refuse(
            np.flatnonzero(unread)[wrong.argmax()],
            f"{stamp!r} is not a time that can be read. Correct it, or say how dates are written, as in "
            '`date_format: "%y%m%d"`. A date such as 31/01/24 needs only `day_first: true`.',
        )


def usual_gap(seconds: np.ndarray, site: np.ndarray) -> float:
    """The step in seconds between a site's readings: the lower quartile, as gaps in the record only lengthen it."""
    order = np.argsort(site.astype(np.int64) * 2**40 + seconds, kind="stable")  # quick where they are in order already
    gaps = np.diff(seconds[order])[np.diff(site[order]) == 0]
    gaps = np.sort(gaps[gaps > 0])  # np.quantile is many times slower where nearly all values are the same
    return float(gaps[(len(gaps) - 1) // 4]) if len(gaps) else HOUR
