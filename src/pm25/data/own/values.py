"""Numbers, their units and their plausible ranges."""

import pandas as pd

# In the units of `pm25.network`. Instruments read slightly below zero in clean air, and those are measurements.
PLAUSIBLE = {
    "pm25": (-20, 3_000),
    "pm10": (-20, 9_000),
    "so2": (-20, 5_000),
    "no2": (-20, 2_000),
    "co": (-500, 150_000),
    "o3": (-20, 1_500),
    "temperature": (-80, 60),
    "dew_point": (-90, 40),
    "humidity": (0, 105),
    "pressure": (450, 1_100),
    "rain": (0, 400),
    "wind_u": (-90, 90),
    "wind_v": (-90, 90),
    "wind_speed": (0, 90),
    "vorticity": (-0.1, 0.1),
}


def count(quality: dict[str, int], cause: str, number: int) -> None:
    if number:
        quality[cause] = quality.get(cause, 0) + int(number)


def drop_impossible(table: pd.DataFrame, quality: dict[str, int]) -> pd.DataFrame:
    """Turn values outside their plausible range into NaN, in place, and count them in `quality`. Returns `table`."""
    for name, (low, high) in PLAUSIBLE.items():
        if name in table and (impossible := (table[name] < low) | (table[name] > high)).any():
            count(quality, f"{name} values outside {low:,} to {high:,}, dropped", impossible.sum())
            table[name] = table[name].mask(impossible)
    return table
