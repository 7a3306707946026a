"""Matches the sites in a forecast's files to those of the model."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from pm25.core.errors import InputError
from pm25.core.network import Observations
from pm25.files import ALL_SITES
from pm25.files.options import remedy

# Words in a file's name that say what it holds or when it is from, and not where.
NOT_A_PLACE = re.compile(
    r"""
    latest|last|recent|new|newer|newest|old|current|now|live|today|yesterday|tomorrow|past|history|historical|archive
    | update[ds]?|feed|data|dataset|obs|observed|observations?|readings?|measurements?|values?|records?|results?|series
    | export|download|report|log|logger|input|output|out|file|table|sheet|book|part|copy|backup|final|raw|clean|full|all
    | test|sample|example|tmp|temp|untitled|my|our|own|the|of|to|and|with|[a-z]|utc|gmt|local|csv|xlsx
    | air|quality|aq|pm|so|no|co|weather|met|site|station|sensor|monitor
    | hours?|hourly|days?|daily|weeks?|weekly|months?|monthly|years?
    | jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?
    | (mon|tues|wednes|thurs|fri|satur|sun)day
    | aktuell|heute|daten|messwerte|datos|hoy|dados|donn[eé]es|mesures|dati|metingen|(最新|今日|今天|实时|监测|数据)+
    """,
    re.VERBOSE,
)
NUMBERED = re.compile(
    r"""
    (?:site|station|sensor|monitor|logger) [\W_]* (?!(?:19|20)\d\d) (\d+)      # but not a year
    | (?:^|(?:site|station|sensor|monitor|logger) [\W_]+) ([a-z]) (?![a-z\d])
    | ^ (?!(?:19|20)\d\d) (\d{3,}) $
    """,
    re.VERBOSE,
)


def could_be(file_name: str, site: str) -> bool:
    """Whether a file that names no site inside may be this site's: `latest` may, and `delhi` is not `Harlington`."""
    file_number = _number(file_name)
    site_number = _number(site)
    if file_number and site_number and file_number != site_number:
        return False
    file_words = _place_words(file_name)
    site_words = _place_words(site)
    return file_words <= site_words or site_words <= file_words


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _place_words(name: str) -> set[str]:
    return {word for word in re.findall(r"[^\W\d_]+", _folded(name)) if not NOT_A_PLACE.fullmatch(word)}


def _number(name: str) -> str | None:
    """The number or letter of a site that is known by one, as in `sensor_12` or `Station B`."""
    match = NUMBERED.search(_folded(name))
    return (match[1] or match[2] or match[3]).lstrip("0") if match else None


def rename_only_site[Read: Observations](observations: Read, site: str) -> Read:
    """Give another name to observations of one site. Those of several are left alone."""
    if len(_names(observations)) > 1:
        return observations
    return _each_table(observations, lambda table: table.assign(site=site))


def keep_known[Read: Observations](observations: Read, known: list[str]) -> tuple[Read, list[str]]:
    """The observations of the model's sites, and a note on any others."""
    names = _names(observations)
    unknown = sorted(names - set(known))
    if not unknown:
        return observations, []
    if names.isdisjoint(known):
        if len(known) == 1 and len(unknown) == 1:
            raise InputError(
                f"The observations are of {unknown[0]}, by their site column, title or file name, but the model is for "
                f"{known[0]}. If that is the same place, set {remedy('site', known[0])}. If not, it needs a model of "
                "its own: see `pm25 init`."
            )
        raise InputError(
            f"The model does not know these sites: {listed(unknown)}. It knows {listed(known)}. Correct the names, "
            f"name a file's site as in {remedy('site', known[0])}, or run the study with these sites."
        )
    kept = _each_table(observations, lambda table: table[table["site"].isin(known)])
    return kept, [f"Skipped sites that the model does not know: {listed(unknown)}."]


def weather_by_site[Read: Observations](weather: Read, known: list[str]) -> tuple[Read, list[str]]:
    """A weather forecast under the model's site names. The whole city's, or a lone station's, serves every site."""
    names = _names(weather)
    unknown = sorted(names - {*known, ALL_SITES})
    notes = []
    if len(names) == 1 and unknown:
        weather = rename_only_site(weather, ALL_SITES)
        notes.append(f"The weather forecast for {unknown[0]} serves every site.")
    elif len(unknown) == len(names):
        raise InputError(
            f"The weather forecast is for {listed(unknown)}, but the model's sites are {listed(known)}. Use the same "
            "names, or keep one weather station for the whole city."
        )
    elif unknown:
        notes.append(f"Skipped the weather forecast for sites that the model does not know: {listed(unknown)}.")

    def spread(table: pd.DataFrame) -> pd.DataFrame:
        city = table[table["site"] == ALL_SITES].drop(columns="site")
        for_each_site = city.merge(pd.DataFrame({"site": known}), "cross")
        return pd.concat([table[table["site"].isin(known)].astype({"site": str}), for_each_site])

    return _each_table(weather, spread), notes


def listed(names: Iterable[str], most: int = 30) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _names(observations: Observations) -> set[str]:
    tables = (table for table in (observations.table, observations.daily_weather) if table is not None)
    return {str(name) for table in tables for name in table["site"].unique()}


def _each_table[Read: Observations](observations: Read, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Read:
    daily = observations.daily_weather
    return replace(
        observations, table=change(observations.table), daily_weather=None if daily is None else change(daily)
    )
