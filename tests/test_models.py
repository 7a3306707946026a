"""What is particular to each model, against independent answers."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from statsmodels.tsa.arima.model import ARIMA
from support import dataset, small

from pm25.models.ensemble import choose_weights
from pm25.models.gc_lstm import adjacency
from pm25.models.mlr import ridge
from pm25.models.wavelet_arima import decompose, forecast_arma
from pm25.studies.learning_rules import RuleTrained, bptt, rtrl
from pm25.training.neural import Batch


def test_ridge_equals_scikit_learn_on_each_leads_measured_rows():
    random = np.random.default_rng(0)
    rows, targets = random.normal(size=(200, 5)), random.normal(3, size=(200, 3))
    targets[random.random(targets.shape) < 0.2] = np.nan
    for found, target in zip(ridge(rows, targets, 0.1), targets.T, strict=True):
        valid = np.isfinite(target)
        expected = Ridge(0.1 * valid.sum()).fit(rows[valid], target[valid])
        np.testing.assert_allclose(found, [*expected.coef_, expected.intercept_], atol=1e-7)


def test_arma_forecast_equals_statsmodels():
    series, ar, ma = np.random.default_rng(0).normal(size=300), np.array([0.6, 0.2]), np.array([0.4, -0.1])
    expected = ARIMA(series, order=(2, 0, 2), trend="n").filter([*ar, *ma, 1]).forecast(5)
    np.testing.assert_allclose(forecast_arma(series[:, None], ar, ma, np.array([299]), 5)[0, :, 0], expected, atol=1e-6)


def test_wavelet_bands_are_those_of_the_window_that_ends_at_the_issue_time():
    data = dataset()
    model = small("wavelet_arima").fit(data)
    windows = model.windows(data.network)
    bands, series = model.bands(windows), windows.history[..., 0].astype(float)
    np.testing.assert_allclose(bands.sum(0), series, atol=1e-9)
    np.testing.assert_allclose(bands[:, 499], decompose(series[468:500], "db2", 2)[:, -1], atol=1e-9)


def test_graph_of_two_sites():
    edge = np.exp(-1)
    np.testing.assert_allclose(
        adjacency(np.array([[0, 10.0], [10, 0]]), 1), np.array([[1, edge], [edge, 1]]) / (1 + edge), rtol=1e-6
    )


def test_pme_gan_trains_both_networks_and_forecasts_below_the_mean():
    data = dataset(leads=1)
    model = small("pme_gan", max_epochs=6, epoch_batches=25, learning_rate=0.02, window_hours=4).fit(data)
    trained, forecast = model.modules(), model.predict(data.network, data.issues("test"))
    model.prepare(model.windows(data.network))
    for after, before in zip(trained, model.modules(), strict=True):
        assert not any(torch.equal(*pair) for pair in zip(after.parameters(), before.parameters(), strict=True))
    assert 0 < np.quantile(forecast, 0.1) < 0.8 * model.scaler.moments["pm25"][0, 0]


def test_the_adversary_alone_moves_the_generator():
    data = dataset(leads=1)
    model = small("pme_gan", adversarial=1.0).fit(data)
    trained = model.net.head.weight.clone()
    model.prepare(model.windows(data.network))
    assert not torch.allclose(trained, model.net.head.weight)


def test_mass_balance_parts_are_not_negative_and_add_up():
    data = dataset()
    model, issues = small("mass_balance", "weather").fit(data), data.issues("test")
    parts = model.apply(model.net.budget, model.windows(data.network), issues) * model.scaler.unit
    assert parts.min() > -1e-3
    np.testing.assert_allclose(parts.sum(1), model.predict(data.network, issues), rtol=1e-4)


def test_weights_of_independent_errors_are_inverse_to_their_variances():
    errors = np.random.default_rng(0).normal(size=(2, 4000, 2, 5)) * np.array([1, 2])[:, None, None, None]
    np.testing.assert_allclose(choose_weights(errors, 0), [[0.8, 0.2]] * 2)


@pytest.fixture
def small_cell():
    data = dataset(leads=1)
    model = RuleTrained(small("ts_lstm", k="local", window_hours=6, learning_rate=0.3).settings)
    model.rule = "BPTT"
    model.fit(data)
    return model, Batch(model._tensors(model.windows(data.network), "cpu"), torch.arange(100, 500, 20)[:, None], 6, 1)


def test_rtrl_with_still_weights_gives_autograds_gradient(small_cell):
    model, batch = small_cell
    window = batch.past("history"), 1 + batch.past("pushes"), batch.past("next")
    assert window[2].isnan().any()
    weights = model.net.layer.lstm.weight.detach()[0].numpy(), model.net.head.detach().numpy()
    found = rtrl(*weights, *(part.transpose(0, 1).flatten(1, 2).numpy() for part in window), 0.0)
    for own, expected in zip(found, bptt(model.net, *window), strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-6, rtol=1e-4)


def test_max_rule_keeps_the_larger_of_the_two_updates(small_cell):
    model, batch = small_cell
    start, results = {name: value.clone() for name, value in model.net.state_dict().items()}, {}
    for model.rule in ("BPTT", "RTRL", "max"):
        model.net.load_state_dict(start)
        model.update(batch)
        results[model.rule] = model.net.layer.lstm.weight.detach().clone()
    assert not torch.equal(results["BPTT"], results["RTRL"])
    assert torch.equal(results["max"], torch.maximum(results["BPTT"], results["RTRL"]))
