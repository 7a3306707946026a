"""The pretrained model: what it accepts, what it may not see, and what it learns from the history."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod
from support import dataset, notebook

from pm25 import Dataset, InputError, Network, rmse, tune_and_refit
from pm25.core.dataset import QUANTILES
from pm25.core.network import time_grid
from pm25.data.simulate import red_noise
from pm25.features.relative import RunningSums, daily_cycle, distances_km, relative_rows
from pm25.models import pretrained
from pm25.models.pretrained import HISTORY_DAYS, MOST_HOURS, Pretrained
from pm25.models.pretrained_net import SHIPPED, forward, interpolation, read_weights
from pm25.models.pretrained_training import LEAD_HOURS, Examples, Recipe, starting_weights, train
from pm25.models.pretrained_weather import WEATHER_DAYS, trust
from pm25.training.jobs import run_jobs
from pm25.training.leaks import check_causal, corrupt_future


@cache
def city(days=120, sites=3, step=1, wind_effect=0.6):
    """Simulated air with a daily cycle and a memory, which the wind of the moment thins."""
    random = np.random.default_rng(0)
    start = pd.Timestamp("2021-02-01", tz="Europe/Madrid")
    times = time_grid(start, start + pd.Timedelta(days=days), step)[:-1]
    shared = red_noise(random, (len(times), 1), 30 / step)
    wind = red_noise(random, (len(times), 1), 8 / step)
    cycle = np.sin(2 * np.pi * times.hour.to_numpy() / 24)[:, None]
    logs = 3 + 0.4 * shared - wind_effect * wind + 0.3 * cycle + random.normal(0, 0.1, (len(times), sites))
    values = {"pm25": np.exp(logs), "wind_speed": np.exp(1 + 0.5 * wind).repeat(sites, 1)}
    values = {name: array.astype(np.float32) for name, array in values.items()}
    coordinates = random.normal([40.4, -3.7], 0.1, (sites, 2))
    return Network(times, [f"site {number}" for number in range(sites)], values, step, coordinates=coordinates)


def columns(network, issues, information="past", leads=24):
    return Pretrained.ready(network, leads, information).columns(network, np.asarray(issues))


def observed(network, issues, leads=24):
    return network.pm25[issues[:, None] + np.arange(1, leads + 1)]


def coverage(found, truth):
    return ((found["q05"] <= truth) & (truth <= found["q95"])).mean()


def assert_same(first, second):
    for name, values in first.items():
        np.testing.assert_allclose(values, second[name], 1e-3, 0.01)


def test_running_means_agree_with_pandas():
    values = np.random.default_rng(0).normal(size=(50, 2))
    values[5:20, 0] = np.nan
    expected = pd.DataFrame(values).rolling(7, min_periods=1).mean()
    np.testing.assert_allclose(RunningSums(values).trailing(7), expected, atol=1e-6)


def test_the_daily_cycle_starts_at_the_first_lead():
    logs = (np.arange(24 * 9) % 24 == 7).astype(float)[:, None]
    (cycle,) = daily_cycle(logs, np.array([24 * 8 + 4]), (3,))
    expected = ((np.arange(1, 25) == 3) - 1 / 24) * 3 / 4  # three days, shrunk by one
    np.testing.assert_allclose(cycle[0, :, 0], expected, atol=1e-6)


def test_distances_agree_with_pyproj():
    network = replace(city(sites=2), coordinates=np.array([[40.4, -3.7], [41.4, 2.2]]))
    assert distances_km(network)[0, 1] == pytest.approx(Geod(ellps="WGS84").inv(-3.7, 40.4, 2.2, 41.4)[2] / 1000, 0.005)


def test_torch_and_numpy_run_the_same_network():
    weights = read_weights()
    rows = relative_rows(city(), np.array([900])).inputs[0]
    shares = interpolation(LEAD_HOURS)
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    in_torch = forward(tensors, torch.tensor(rows), LEAD_HOURS, torch.tensor(shares))
    np.testing.assert_allclose(forward(weights, rows, LEAD_HOURS, shares), in_torch, atol=1e-4)
    assert SHIPPED.stat().st_size < 1e6


def test_forecasting_needs_no_heavy_library():
    code = "import sys, pm25.models.pretrained; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "lightgbm", "sklearn", "scipy.stats"} & set(loaded)


@settings(max_examples=25)
@given(
    step=st.sampled_from([1, 2, 3, 4, 6, 8, 12, 24]),
    sites=st.sampled_from([1, 2, 30]),
    days=st.sampled_from([1, 2, 25]),
    gaps=st.sampled_from([0, 0.5, 1]),
    factor=st.sampled_from([0, 1, 30]),
    located=st.booleans(),
    information=st.sampled_from(["past", "weather"]),
)
def test_any_record_gives_ordered_quantiles_in_any_order_of_sites(
    step, sites, days, gaps, factor, located, information
):
    network = city(days + 3, sites, step)
    random = np.random.default_rng(0)
    pm25 = np.where(random.random(network.pm25.shape) < gaps, np.nan, factor * (network.pm25 - 8))
    pm25[:, 1:2] = np.nan
    coordinates = np.where(np.arange(sites)[:, None] == 2, np.nan, network.coordinates) if located else None
    network = replace(network.with_values(pm25=pm25), coordinates=coordinates)
    issues = [network.steps(24 * days) - 1]
    with np.errstate(all="raise", under="ignore"):
        found = columns(network, issues, information, 72 // step)
    assert all(values.shape == (1, 72 // step, sites) for values in found.values())
    assert all(np.isfinite(values).all() and (values >= 0).all() for values in found.values())
    assert (np.diff([found[name] for name in QUANTILES], axis=0) >= 0).all()
    order = random.permutation(sites)
    shuffled = columns(network.only(order.tolist()), issues, information, 72 // step)
    assert_same({name: values[..., order] for name, values in found.items()}, shuffled)


def test_a_lead_past_the_limit_is_refused():
    with pytest.raises(InputError, match=f"reaches {MOST_HOURS} hours ahead, not 192"):
        Pretrained.ready(city(step=24), 8)
    assert "not 192" in Pretrained().obstacle(Dataset(city(step=24), 8, 60, 90))


@pytest.mark.parametrize("step", [1, 6])
def test_untrained_it_beats_persistence_and_the_mean_and_its_intervals_hold(step):
    network = city(step=step)
    leads = 24 // step
    issues = np.arange(network.steps(24 * 50), len(network.times) - leads, 5)
    found = columns(network, issues, leads=leads)
    truth = observed(network, issues, leads)
    assert rmse(found["pm25"], truth) < min(0.9 * rmse(network.pm25[issues, None], truth), truth.std())
    assert 0.85 < coverage(found, truth) < 0.94


def test_intervals_that_were_too_narrow_are_widened_by_the_history():
    network = city()
    weights = read_weights()
    quantile_outputs = weights["output_bias"].size * 5 // 12
    weights["output_bias"][-quantile_outputs:] /= 3
    weights["output"][:, -quantile_outputs:] /= 3
    issues = np.arange(24 * 60, 24 * 118, 7)
    truth = observed(network, issues)
    raw = dict(zip(QUANTILES, pretrained.apply_weights(weights, network, issues, 24)[1:], strict=True))
    assert coverage(raw, truth) < 0.6
    assert coverage(Pretrained.ready(network, 24, weights=weights).columns(network, issues), truth) > 0.75


@pytest.mark.parametrize("information", ["past", "weather"])
def test_a_forecast_in_a_series_sees_only_its_own_past(information):
    network = city()
    issues = np.array([2000, 30, 1500, 1501])
    series = columns(network, issues, information)
    for row, issue in enumerate(issues):
        alone = columns(corrupt_future(network, issue, 24, information), [issue], information)
        assert_same({name: values[row : row + 1] for name, values in series.items()}, alone)


@pytest.mark.parametrize(("information", "days"), [("past", HISTORY_DAYS - WEATHER_DAYS), ("weather", HISTORY_DAYS)])
def test_older_history_changes_nothing(information, days):
    network = city(days=700, step=6)
    issue = len(network.times) - 29
    kept = network.between(issue + 1 - 4 * days, len(network.times))
    assert_same(columns(network, [issue], information, 28), columns(kept, [4 * days - 1], information, 28))


def test_weather_helps_where_it_matters_and_does_no_harm_elsewhere():
    issues = np.arange(24 * 30, 24 * 118, 7)
    for wind_effect, highest_ratio in ((0.6, 0.75), (0.0, 1.01)):
        network = city(wind_effect=wind_effect)
        truth = observed(network, issues)
        with_weather = columns(network, issues, "weather")
        assert rmse(with_weather["pm25"], truth) < highest_ratio * rmse(columns(network, issues)["pm25"], truth)
        assert 0.85 < coverage(with_weather, truth) < 0.95


def test_weather_is_not_used_with_a_short_history_or_where_it_is_unknown():
    assert_same(columns(city(), [24 * 7], "weather"), columns(city(), [24 * 7]))
    wind = city().values["wind_speed"].copy()
    wind[2001:] = np.nan
    assert_same(columns(city().with_values(wind_speed=wind), [2000], "weather"), columns(city(), [2000]))


def test_an_uncertain_weather_forecast_moves_less_and_widens_the_intervals():
    issues = np.arange(2000, 2800, 31)
    past = columns(city(), issues)
    exact = columns(city(), issues, "weather")
    uncertain = columns(replace(city(), weather_error=1.0), issues, "weather")
    assert 0 < np.abs(uncertain["pm25"] - past["pm25"]).mean() < np.abs(exact["pm25"] - past["pm25"]).mean()
    assert (uncertain["q95"] - uncertain["q05"]).mean() > (exact["q95"] - exact["q05"]).mean()


def test_trust_is_the_best_share_less_its_standard_error():
    assert trust([np.array([1.0, 2.0])] * 4) == 0.5
    assert trust([np.array([1.0, 2.0])] * 2) == 0
    assert trust([np.array([agreement, 1.0]) for agreement in (1, 1, 0.5, 0.5)]) == pytest.approx(0.75 - 0.5 / 4 * 2)


def test_it_runs_through_the_protocol_and_keeps_its_weights_when_others_ship(monkeypatch):
    data = dataset()
    run = tune_and_refit(Pretrained, Pretrained.Settings(), data)
    for fit in run.fits:
        check_causal(fit, data)
    fit = run.fits[0]
    monkeypatch.setattr(pretrained, "read_weights", lambda: pytest.fail("read the weights that ship"))
    restored = Pretrained().restore(fit.model.state(), data.network, fit.model.scaler, data.leads)
    # As a job it gets one thread, as the fit did: more can round differently.
    [columns] = run_jobs(restored.columns, data.network, [data.issues("test")], "restored")
    np.testing.assert_equal(columns, fit.forecasts["test"])


def test_fine_tuning_learns_from_the_training_period_alone():
    data = Dataset(city(days=40), 24, 24 * 20, 24 * 30)
    block = Pretrained.Settings(fine_tuning_steps=8)
    model = Pretrained(block).fit(data)
    issues = data.issues("training")[::5]
    errors = [rmse(one.predict(data.network, issues), data.observed(issues)) for one in (model, Pretrained().fit(data))]
    assert errors[0] < errors[1]
    garbled = replace(data, network=corrupt_future(data.network, data.validation_start - 1, 24, "past"))
    np.testing.assert_equal(Pretrained(block).fit(garbled).state(), model.state())


def test_a_coarse_step_is_the_target_of_each_of_its_hours():
    network = city(step=6)
    examples = Examples.of(network, np.array([100]))
    scale = relative_rows(network, np.array([100])).scale[0, 0]
    expected = network.pm25[[101] * 6 + [102] * 3, 0]
    np.testing.assert_allclose(examples.targets[0, :9] * scale, expected, 1e-5)


def test_a_fold_trains_on_no_episode_that_holds_a_network_left_out():
    code = notebook("pretraining")
    recipe = Recipe(width=8, inner=8, steps=3, batch=16)
    block = code.PretrainingSettings(episodes=12, rows_per_episode=30, shares={"a": 1, "b": 1}, folds=[], recipe=recipe)
    random = np.random.default_rng(0)
    episodes = [code.episode({"a": city(), "b": city(sites=1)}, block, random) for _ in range(block.episodes)]
    assert {"a", "b"} in [one.sources for one in episodes]
    examples = code.examples_without(episodes, ["b"])
    assert len(examples.inputs) == sum(len(one.examples.inputs) for one in episodes if one.sources == {"a"})
    weights = train(starting_weights(examples.inputs.shape[1], recipe, 0), examples, recipe, 0)
    assert weights["output"].any() and all(np.isfinite(array).all() for array in weights.values())
