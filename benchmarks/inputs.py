"""The real records that the benchmarks hand to `pm25` as a user's own files."""

from pm25.data.china import TIMEZONE, read_china
from pm25.data.download import locate

CHINESE_OPTIONS = ["--wide", "pm25", "--timezone", TIMEZONE]


def chinese_cities():
    """A column for each of 367 cities, on the local clock."""
    return read_china().frame().tz_localize(None)


def beijing_files():
    return sorted(locate("uci").glob("*.csv"))


def dutch_arguments():
    return [locate("world") / "netherlands", "--timezone", "Europe/Amsterdam"]
