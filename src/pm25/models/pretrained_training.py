"""Trains the network of `pretrained`, from nothing or onwards from given weights. Only this part needs torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from pydantic import Field

from pm25.core.dataset import QUANTILES
from pm25.core.network import Network
from pm25.core.params import Strict
from pm25.features.relative import OFFSET, relative_rows
from pm25.features.tabular import sample_issues
from pm25.models.pretrained_net import KNOT_HOURS, OUTPUTS, Weights, forward, interpolation

# After the first day these visit different hours, or the network would learn that every lead ends a whole day later.
LEAD_HOURS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 28, 34, 40, 47, 56, 69, 87, 121, 162])
LEAD_WEIGHTS = np.array([2, 2, 1.5, 1, 1, 1.5, *[2] * 8, 1.5, *[1] * 6, 0.5, 0.3, 0.3], np.float32)
HUBER_LIMIT = 4.0  # in scales: a larger error counts linearly, so that a few fireworks do not steer the mean
WARM_UP = 0.05  # of the steps
FINE_TUNING_ROWS = 100_000


class Recipe(Strict):
    """The network's size, and how it is trained."""

    width: int = Field(128, ge=1)
    inner: int = Field(256, ge=1)  # the width inside a block
    blocks: int = Field(2, ge=0)
    steps: int = Field(4000, ge=1)
    batch: int = Field(512, ge=1)
    learning_rate: float = Field(0.004, gt=0)
    weight_decay: float = Field(1.0, ge=0)
    squared_error_weight: float = Field(0.15, ge=0)  # beside the pinball loss


@dataclass(frozen=True)
class Examples:
    """`inputs` is (row, input). `targets` is (row, lead) at `LEAD_HOURS`, over the scale, with NaN for gaps."""

    inputs: np.ndarray
    targets: np.ndarray

    @classmethod
    def of(cls, network: Network, issues: np.ndarray) -> Examples:
        """A row for each issue time and site that has something to forecast."""
        rows = relative_rows(network, issues)
        steps = issues[:, None] + np.ceil(LEAD_HOURS / network.step_hours).astype(int)
        observed = np.where(steps[..., None] < len(network.times), network.pm25.take(steps, 0, mode="clip"), np.nan)
        targets = np.maximum(observed.mT, 0) / rows.scale[..., None]
        useful = np.isfinite(targets).any(-1)
        return cls(rows.inputs[useful].astype(np.float16), targets[useful].astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        return cls(np.concatenate([part.inputs for part in parts]), np.concatenate([part.targets for part in parts]))


def starting_weights(inputs: int, recipe: Recipe, seed: int) -> Weights:
    """A network whose forecast fades from the last value to the scale, along the daily cycle."""
    random = np.random.default_rng(seed)
    hours = np.array(KNOT_HOURS)
    bias = np.zeros((OUTPUTS, len(hours)))
    bias[1] = np.exp(-hours / 24)
    bias[3] = 0.3
    bias[-len(QUANTILES) :] = np.outer([-1.6, -0.7, 0, 0.7, 1.6], 0.45 * (1 - np.exp(-hours / 24)) ** 0.3)
    net = {
        "input": random.normal(0, 1.5 * inputs**-0.5, (inputs, recipe.width)),
        "input_bias": np.zeros(recipe.width),
        "output": np.zeros((recipe.width, bias.size)),
        "output_bias": bias.ravel(),
    }
    for block in range(recipe.blocks):
        net[f"up{block}"] = random.normal(0, recipe.width**-0.5, (recipe.width, recipe.inner))
        net[f"down{block}"] = random.normal(0, 0.2 * recipe.inner**-0.5, (recipe.inner, recipe.width))
    return {name: array.astype(np.float32) for name, array in net.items()}


def loss(logs: torch.Tensor, targets: torch.Tensor, squared_error_weight: float) -> torch.Tensor:
    """The mean's squared error and the quantiles' pinball loss, over the measured targets."""
    weights = targets.isfinite() * torch.from_numpy(LEAD_WEIGHTS / LEAD_WEIGHTS.sum())
    errors = (targets.nan_to_num() + OFFSET)[:, None] - logs.exp()
    levels = torch.tensor(list(QUANTILES.values()))[:, None]
    pinball = (errors[:, 1:].abs() / 2 + (levels - 0.5) * errors[:, 1:]).sum(1)
    squared = 2 * torch.nn.functional.huber_loss(errors[:, 0], torch.zeros_like(targets), "none", HUBER_LIMIT)
    return ((pinball + squared_error_weight * squared) * weights).sum() / len(targets)


def train(start: Weights, examples: Examples, recipe: Recipe, seed: int) -> Weights:
    """AdamW on random batches, at a rate that warms up and then falls to zero."""
    random = torch.Generator().manual_seed(seed)
    net = {name: torch.tensor(array, requires_grad=True) for name, array in start.items()}
    matrices = [tensor for tensor in net.values() if tensor.ndim > 1]
    biases = [tensor for tensor in net.values() if tensor.ndim == 1]
    groups: list[dict] = [{"params": matrices}, {"params": biases, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * recipe.steps), 1 - step / recipe.steps)
    )
    inputs = torch.from_numpy(examples.inputs)
    targets = torch.from_numpy(examples.targets)
    shares = torch.from_numpy(interpolation(LEAD_HOURS))
    for _ in range(recipe.steps):
        batch = torch.randint(len(inputs), (recipe.batch,), generator=random)
        logs = forward(net, inputs[batch].float(), LEAD_HOURS, shares)
        optimiser.zero_grad()
        loss(logs, targets[batch], recipe.squared_error_weight).backward()
        torch.nn.utils.clip_grad_norm_(net.values(), 1.0)
        optimiser.step()
        schedule.step()
    return {name: tensor.detach().numpy() for name, tensor in net.items()}


def fine_tuned(start: Weights, network: Network, issues: np.ndarray, steps: int, rate: float, seed: int) -> Weights:
    """The weights after some more batches, from one network's issue times."""
    examples = Examples.of(network, sample_issues(issues, len(network.sites), FINE_TUNING_ROWS))
    if not len(examples.inputs):
        return start
    return train(start, examples, Recipe(steps=steps, learning_rate=rate, weight_decay=0), seed)
