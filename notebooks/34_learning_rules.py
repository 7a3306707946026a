# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # TS-LSTM: does eq. 11's max(BPTT, RTRL) help?
#
# The paper trains with backpropagation through time (BPTT) and with real-time recurrent learning (RTRL), and keeps the
# larger of the two results for each weight:
#
# $$w = \max(w_\mathrm{BPTT},\ w_\mathrm{RTRL})$$
#
# With the weights held still, the two give the same gradient. They differ in when they apply it: BPTT once at the end
# of a window, RTRL at every step. RTRL's cost grows with the fourth power of the number of units, so we compare the
# rules on a small cell, one step ahead, with plain gradient descent.

# %% tags=["parameters"]
experiment = None  # a name from params/experiments.yaml; None takes the pipeline's first
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
import copy
from dataclasses import replace
from math import ceil
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat
from scipy import special  # imported by its own name, expit could not be sent to the workers
from torch import nn

from pm25 import TSLSTM, Batch, Stage, Strict, pick, rmse, run_variants, scores
from pm25.models.ts_lstm import GeographicLayer, TSSettings

stage = Stage("learning_rules", experiment, output, study="ts_lstm")
data = replace(stage.dataset(), leads=1)
data

# %% [markdown]
# The network is one LTS cell and a linear head. It forecasts the next step at every step of a window, so that RTRL has
# an error to learn from at each.


# %%
class SmallNet(nn.Module):
    def __init__(self, streams, inputs, settings):
        super().__init__()
        self.layer = GeographicLayer(streams, inputs, settings, link=np.zeros(0))
        self.head = nn.Parameter(torch.randn(settings.hidden + 1, generator=streams[0]) / settings.hidden)

    def weights(self):
        """The cell's matrix and the head, each with its bias last. The rules change these in place."""
        return self.layer.layers[0].weight.data[0], self.head.data

    def every_step(self, inputs, factors):
        states = self.layer.layers[0](inputs, factors)
        return states @ self.head[:-1] + self.head[-1]

    def forward(self, batch):
        factors = self.layer.factors(batch.past("tau_sums"))
        return self.every_step(batch.past("history"), factors)[:, -1:]


# %% [markdown]
# BPTT is autograd on the window's mean squared error. A target that was not measured adds nothing to it.


# %%
def bptt(net, inputs, factors, targets):
    """The gradients for the cell's matrix and the head."""
    errors = (net.every_step(inputs, factors) - targets.nan_to_num()) * targets.isfinite()
    for_cell, for_head = torch.autograd.grad(errors.square().mean(), [net.layer.layers[0].weight, net.head])
    return for_cell[0], for_head


# %% [markdown]
# RTRL goes forward only. Beside the state $h$ and the memory $C$ it carries their derivatives by every weight, named
# `d_state` and `d_memory` here, and brings them up to date by the product rule:
#
# $$\partial C_t = P_1 (f\, \partial C_{t-1} + C_{t-1}\, \partial f) + P_2 (i\, \partial \tilde C + \tilde C\,
# \partial i), \qquad \partial h_t = o\, (1 - \tanh^2 C_t)\, \partial C_t + \tanh C_t\, \partial o$$
#
# $P_1$ and $P_2$ stand for the two factors. A test checks that, at a rate of zero, this gives autograd's gradient.


# %%
def rtrl(weight, head, inputs, factors, targets, rate):
    """Learn through a window of (time, sample, ...), in place. Returns the sums of the steps' gradients."""
    samples = inputs.shape[1]
    units = len(head) - 1
    rows = np.arange(4 * units)
    ones = np.ones((samples, 1), weight.dtype)
    state = np.zeros((samples, units), weight.dtype)
    memory = np.zeros_like(state)
    d_state = np.zeros((samples, units, weight.size), weight.dtype)
    d_memory = np.zeros_like(d_state)
    weight_total = np.zeros_like(weight)
    head_total = np.zeros_like(head)
    for step_inputs, step_factors, target in zip(inputs, factors, targets, strict=True):
        p2, p1 = np.hsplit(step_factors, 2)
        joined = np.concatenate([state, step_inputs, ones], 1)
        sums = (joined @ weight.T).reshape(samples, 4, units)
        input_gate = special.expit(sums[:, 0])
        forget_gate = special.expit(sums[:, 1])
        candidate = np.tanh(sums[:, 2])
        output_gate = special.expit(sums[:, 3])

        # Each sum depends on all weights through the last state, and directly on its own row of them.
        d_sums = weight[:, :units] @ d_state
        d_sums.reshape(samples, 4 * units, *weight.shape)[:, rows, rows] += joined[:, None]
        d_sums = d_sums.reshape(samples, 4, units, -1)

        d_memory = (p1 * forget_gate)[..., None] * d_memory
        d_memory += (p1 * memory * forget_gate * (1 - forget_gate))[..., None] * d_sums[:, 1]
        d_memory += (p2 * candidate * input_gate * (1 - input_gate))[..., None] * d_sums[:, 0]
        d_memory += (p2 * input_gate * (1 - candidate**2))[..., None] * d_sums[:, 2]
        memory = p1 * forget_gate * memory + p2 * input_gate * candidate
        state = output_gate * np.tanh(memory)
        d_state = (output_gate * (1 - np.tanh(memory) ** 2))[..., None] * d_memory
        d_state += (state * (1 - output_gate))[..., None] * d_sums[:, 3]

        forecast = state @ head[:-1] + head[-1]
        slope = 2 * np.nan_to_num(forecast - target) / targets.size
        weight_gradient = (slope @ (head[:-1] @ d_state)).reshape(weight.shape)
        head_gradient = np.append(slope @ state, slope.sum())
        weight -= rate * weight_gradient
        head -= rate * head_gradient
        weight_total += weight_gradient
        head_total += head_gradient
    return weight_total, head_total


# %% [markdown]
# Each rule is a function from a network and a window to the new weights. The paper's takes the maximum of the others.


# %%
def after_bptt(net, window, rate):
    return [weight - rate * gradient for weight, gradient in zip(net.weights(), bptt(net, *window), strict=True)]


def after_rtrl(net, window, rate):
    weight, head = (weights.clone() for weights in net.weights())
    inputs, factors, targets = (part.transpose(0, 1).flatten(1, 2).numpy() for part in window)
    rtrl(weight.numpy(), head.numpy(), inputs, factors, targets, rate)
    return [weight, head]


def after_maximum(net, window, rate):
    pairs = zip(after_bptt(net, window, rate), after_rtrl(net, window, rate), strict=True)
    return [torch.maximum(*pair) for pair in pairs]


RULES = {"max": after_maximum, "RTRL": after_rtrl, "BPTT": after_bptt}

# %% [markdown]
# The rules replace the optimiser, so this model has its own training loop. Like the shared one, it stops when
# validation has not improved for `patience` epochs, and keeps the best.


# %%
class RuleSettings(TSSettings):
    rule: Literal["BPTT", "RTRL", "max"] = "BPTT"


class RuleTrained(TSLSTM):
    Settings = RuleSettings

    def build(self, windows, streams):
        return SmallNet(streams, len(windows.history_names), self.settings)

    def arrays(self, windows):
        """`wanted` is the output that would forecast the next step exactly."""
        wanted = np.roll(windows.target, -1, 0)
        if self.settings.forecast_change:
            wanted = (wanted - windows.level) / self.change_size.item()
        return super().arrays(windows) | {"wanted": wanted}

    def update(self, batch):
        factors = self.net.layer.factors(batch.past("tau_sums")).detach()
        window = (batch.past("history"), factors, batch.past("wanted"))
        updated = RULES[self.settings.rule](self.net, window, self.settings.learning_rate)
        for weights, new in zip(self.net.weights(), updated, strict=True):
            weights.copy_(new)

    @torch.no_grad()
    def validation_error(self, tensors, validation):
        forecast = torch.cat([self.output(batch) for batch in self.batches(tensors, validation)])
        error = rmse(forecast[:, 0].numpy(), tensors["target"][validation + 1].numpy())
        return np.nan_to_num(error * self.scaler.unit.item(), nan=np.inf)

    def learn(self, windows, training, validation, epochs):
        settings = self.settings
        self.prepare(windows)
        tensors = self.tensors(windows)
        random = np.random.default_rng(self.seed)
        batches = settings.epoch_batches or ceil(len(training) / settings.batch_size)
        errors = []
        for epoch in range(1, settings.max_epochs + 1):
            for issues in random.choice(training, (batches, settings.batch_size, 1)):
                self.update(Batch(tensors, torch.as_tensor(issues), self.window, leads=1))
            errors.append(self.validation_error(tensors, validation))
            best_epoch = np.argmin(errors) + 1
            if epoch == best_epoch:
                best_state = copy.deepcopy(self.net.state_dict())
            if epoch - best_epoch >= settings.patience:
                break
        self.net.load_state_dict(best_state)
        self.history = pd.DataFrame({"epoch": np.arange(1, len(errors) + 1), "validation_rmse": errors})
        self.history["best"] = self.history["epoch"] == best_epoch


# %% [markdown]
# Every rule is tried at every rate, with the same seeds. To keep the weights few, the cell reads only PM2.5, the wind
# and the calendar.


# %%
class ComparisonSettings(Strict):
    hidden: int = Field(ge=1, le=16)
    window_hours: int = Field(ge=1)
    learning_rates: list[PositiveFloat] = Field(min_length=1)
    max_epochs: int = Field(ge=1)
    patience: int = Field(ge=1)
    batch_windows: int = Field(48, ge=1)  # in a batch, over all sites


settings = stage.settings(ComparisonSettings)
base = RuleSettings(**stage.settings(TSSettings, "ts_lstm").model_dump()).changed(
    k="local",
    layers=1,
    hidden=settings.hidden,
    window_hours=settings.window_hours,
    max_epochs=settings.max_epochs,
    patience=settings.patience,
    batch_size=ceil(settings.batch_windows / len(data.network.sites)),
)
settings

# %%
variants = []
for rule in RULES:
    for rate in settings.learning_rates:
        changes = {"rule": rule, "learning_rate": rate}
        for seed in range(base.seeds):
            variants.append((changes, RuleTrained(base.changed(**changes), seed=seed, inputs=["wind_u", "wind_v"])))

sums, fits = run_variants(data, variants, "rules")
stage.cache("sums", sums)
stage.save("fits", fits)
scores(pick(sums, split="validation"), ["rule", "learning_rate"]).round(2)

# %% [markdown]
# The two updates differ only by terms in the square of the rate. Their maximum is therefore either of them plus a small
# push on every weight, always upward, and nothing ties that push to a lower loss. `ts_lstm_results` compares the rules
# on the test period, each at the rate that validation prefers for it.
