"""Whatever way a record is saved, reading gives it back."""

import csv
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pm25.files import Reading, read_files
from pm25.files.stamps import usual_gap

NAMES = ["NA", "007", "7", "=1+1", 'a "b"', "x/y", "<b>", "$5", "东四", "a,b;c", "None", "Park (east)"]
records = st.dictionaries(
    st.tuples(st.integers(0, 30), st.sampled_from(NAMES)), st.integers(100, 99_999).map(lambda n: n / 100), min_size=1
)


def read_back(folder, rows, separator=",", **options):
    with (folder / "data.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    table = read_files(Reading(files=["data.csv"], screen=False, **options), folder).table
    return {(row.time.timestamp(), row.site): row.pm25 for row in table.itertuples()}


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(
    record=records,
    wide=st.booleans(),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    spelling=st.sampled_from(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%b %d, %Y %H:%M", "%Y%m%d%H"]),
    titles=st.sampled_from([[], [["Air quality, 2024"], []], [["From", "2024-01-01"]]]),
    seed=st.integers(0, 9),
)
def test_round_trip(tmp_path_factory, record, wide, separator, decimal, spelling, titles, seed):
    start = datetime(2024, 1, 20, tzinfo=UTC)
    cells = {(start + timedelta(hours=hour), site): value for (hour, site), value in record.items()}
    sites = sorted({site for _, site in cells})

    def cell(time, site):
        return str(cells.get((time, site), "")).replace(".", decimal)

    if wide:
        times = sorted({time for time, _ in cells})
        header, rows = ["Time", *sites], [[time.strftime(spelling), *(cell(time, s) for s in sites)] for time in times]
    else:
        header, rows = ["PM2.5", "SITE", "time"], [[cell(time, s), s, time.strftime(spelling)] for time, s in cells]
    rows.append([])
    random.Random(seed).shuffle(rows)
    result = read_back(tmp_path_factory.mktemp("own"), [*titles, header, *rows], separator, timezone="UTC")
    assert result == {(time.timestamp(), site): value for (time, site), value in cells.items()}


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(
    zone=st.sampled_from(["Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata"]),
    start=st.sampled_from([datetime(2023, month, 8, tzinfo=UTC) for month in (3, 9, 10)]),
    minutes=st.sampled_from([30, 60]),
)
def test_local_clocks_give_back_the_instants(tmp_path_factory, zone, start, minutes):
    times = [start + timedelta(minutes=minutes * step) for step in range(30 * 1440 // minutes)]
    rows = [[f"{time.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}", step] for step, time in enumerate(times)]
    result = read_back(tmp_path_factory.mktemp("own"), [["time", "A"], *rows], timezone=zone)
    assert result == {(time.timestamp(), "A"): step for step, time in enumerate(times)}


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(gaps=st.lists(st.lists(st.integers(1, 9), min_size=1), min_size=1, max_size=3), seed=st.integers(0, 9))
def test_the_usual_gap_is_the_lower_quartile_of_the_sites_own_gaps(gaps, seed):
    readings = [(time, site) for site, own in enumerate(gaps) for time in np.cumsum([0, 0, *own])]
    seconds, sites = np.random.default_rng(seed).permutation(readings).T
    assert usual_gap(seconds, sites) == np.quantile(np.concatenate(gaps), 0.25, method="lower")
