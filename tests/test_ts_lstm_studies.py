"""The controls, learning rules and readings that TS-LSTM's notebooks define."""

import numpy as np
import pytest
import torch
from support import dataset, notebook, observations, small

from pm25 import Batch, ShuffledWind
from pm25.data.experiments import experiment


def small_cell(rule, **changes):
    """A briefly trained cell, and a batch of windows."""
    rules = notebook("learning_rules")
    settings = rules.RuleSettings(
        k="local", hidden=4, window_hours=6, learning_rate=0.3, max_epochs=2, epoch_batches=4, **changes
    )
    data = dataset(leads=1)
    model = rules.RuleTrained(settings).fit(data)
    model.settings = settings.changed(rule=rule)
    return model, Batch(model.tensors(model.windows(data.network)), torch.arange(100, 500, 20)[:, None], 6, 1)


def test_rtrl_with_still_weights_gives_autograds_gradient():
    rules = notebook("learning_rules")
    model, batch = small_cell("RTRL")
    window = (batch.past("history"), 1 + batch.past("tau_sums"), batch.past("wanted"))
    assert window[2].isnan().any()
    weights = [weights.numpy() for weights in model.net.weights()]
    by_time = [part.transpose(0, 1).flatten(1, 2).numpy() for part in window]
    for found, expected in zip(rules.rtrl(*weights, *by_time, 0.0), rules.bptt(model.net, *window), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6, rtol=1e-4)


def test_max_rule_keeps_the_larger_of_the_two_updates():
    updated = {}
    for rule in ("BPTT", "RTRL", "max"):
        model, batch = small_cell(rule)
        model.update(batch)
        updated[rule] = torch.cat([weights.flatten() for weights in model.net.weights()])
    assert (updated["BPTT"] > updated["RTRL"]).any()
    assert (updated["BPTT"] < updated["RTRL"]).any()
    assert torch.equal(updated["max"], torch.maximum(updated["BPTT"], updated["RTRL"]))


@pytest.mark.parametrize("change", [False, True])
def test_the_output_that_the_rules_aim_at_forecasts_the_next_step(change):
    model, batch = small_cell("BPTT", forecast_change=change)
    model.net = lambda batch: batch.now("wanted")[:, None]
    np.testing.assert_allclose(model.output(batch), batch.ahead("target"), atol=1e-5)


def test_shuffled_wind_keeps_its_values_and_loses_its_timing():
    data = dataset(observations(days=200))
    model = ShuffledWind(small("ts_lstm").settings).fit(data)
    true = data.network.values["wind_u"][:, 0]
    shuffled = model.wind(model.windows(data.network))[:, 0, 0]
    assert np.isin(shuffled, true[: data.validation_start]).all()
    assert abs(np.corrcoef(shuffled, true)[0, 1]) < 0.2


@pytest.mark.parametrize(("variant", "reads_others"), [("K neither", False), ("LSTM with all neighbours", True)])
def test_without_tau_only_the_control_reads_the_other_sites(variant, reads_others):
    ablations = notebook("ts_lstm_ablations")
    kind, changes = (ablations.MAIN | ablations.CONTROLS)[variant]
    data = dataset(leads=1)
    data = data.with_values(pm25=np.nan_to_num(data.network.pm25, nan=50))  # a gap is filled from the other sites
    model = kind(small("ts_lstm", forecast_change=True, **changes).settings).fit(data)
    raised = data.network.with_values(pm25=data.network.pm25 + np.float32([0, 80, 0, 0]))
    before, after = (model.predict(network, data.issues("test"))[..., 0] for network in (data.network, raised))
    assert np.allclose(before, after) != reads_others


@pytest.mark.parametrize("name", ["local", "regional"])
def test_a_one_step_experiment_finds_its_extension_and_no_other(study, name):
    same_network = notebook("ts_lstm_claims").same_network
    one_step = experiment(f"{name}_one_step")
    assert [other for other in ("local", "regional", "beijing") if same_network(one_step, experiment(other))] == [name]
