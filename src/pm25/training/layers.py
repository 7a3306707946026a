"""Layers on (batch, time, site, feature) whose weights are shared by all sites, or are one copy for each site.

Every parameter has the copies as its first axis. Each copy draws from its own random stream, so it starts, drops out
and ends up the same whether it is trained alone or beside a hundred others.
"""

import torch
from torch import Tensor, nn

from pm25.training.scan import GRUScan, LSTMScan

Streams = list[torch.Generator]

NATIVE_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # elsewhere it is emulated, and slower
FEWEST_ROUNDED_UNITS = 32  # a smaller LSTM has too little arithmetic to gain


def uniform(streams: Streams, fan_in: int, *shape: int) -> nn.Parameter:
    draws = torch.stack([torch.rand(shape, generator=stream) for stream in streams])
    return nn.Parameter((2 * draws - 1) / fan_in**0.5)


class Dense(nn.Module):
    """With `leak`, a leaky ReLU follows, in place: for many copies, fresh memory costs more than the arithmetic."""

    def __init__(self, streams: Streams, inputs: int, outputs: int, leak: float | None = None) -> None:
        super().__init__()
        self.activation = nn.Identity() if leak is None else nn.LeakyReLU(leak, inplace=True)
        self.weight, self.bias = uniform(streams, inputs, inputs, outputs), uniform(streams, inputs, 1, outputs)

    def forward(self, x: Tensor) -> Tensor:
        copies, inputs, outputs = self.weight.shape
        if copies == 1:
            result = torch.addmm(self.bias[0], x.reshape(-1, inputs), self.weight[0])
            return self.activation(result).view(*x.shape[:-1], outputs)
        by_copy = x.movedim(-2, 0)
        # Transposed, with the samples last: narrow layers then still fill the processor's vector registers.
        result = torch.baddbmm(self.bias.mT, self.weight.mT, by_copy.reshape(copies, -1, inputs).mT)
        return self.activation(result).mT.view(*by_copy.shape[:-1], outputs).movedim(0, -2)


class Dropout(nn.Module):
    BLOCK = 2**15  # masks are drawn in blocks: one call for every copy at every step would cost more than the step

    def __init__(self, streams: Streams, rate: float) -> None:
        super().__init__()
        self.streams, self.rate = streams, rate
        self.masks: Tensor = nn.Buffer(torch.empty(len(streams), 0), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        needed = x.numel() // len(self.streams)
        if self.masks.shape[1] < needed:
            draws = torch.stack([torch.rand(max(needed, self.BLOCK), generator=stream) for stream in self.streams])
            self.masks = ((draws >= self.rate) / (1 - self.rate)).to(x.device)
        mask, self.masks = self.masks[:, :needed], self.masks[:, needed:]
        return x * mask.reshape(x.movedim(-2, 0).shape).movedim(0, -2)


class Convolution(nn.Module):
    """A causal convolution along time, with a ReLU."""

    def __init__(self, streams: Streams, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.kernel, self.dense = kernel, Dense(streams, inputs * kernel, outputs, leak=0.0)

    def forward(self, x: Tensor) -> Tensor:
        x = x.transpose(0, 1)  # time first, as batches are laid out and as the recurrent layers read
        padded = torch.cat([x[:1]] * (self.kernel - 1) + [x])
        return self.dense(torch.cat([padded[k : k + len(x)] for k in range(self.kernel)], -1)).transpose(0, 1)


def _for_scan(x: Tensor, copies: int) -> Tensor:
    """(batch, time, site, feature) as (time, copy, feature, sample)."""
    return x.permute(1, 2, 3, 0) if copies > 1 else x.transpose(0, 1).flatten(1, 2).mT[:, None]


def _from_scan(states: Tensor, batch: int) -> Tensor:
    if states.shape[1] > 1:
        return states.permute(3, 0, 1, 2)
    return states.squeeze(1).mT.unflatten(1, (batch, -1)).transpose(0, 1)


class LSTM(nn.Module):
    """Returns the state at every step or, which is quicker, at the `last` alone: a time axis of length one.

    `factors`, (batch, time, site, 2), scale the input and forget gates. Unless it is `exact`, a plain pooled layer
    trains in bfloat16 on processors that have it. Its weights, their updates and its forecasts stay in float32.
    """

    def __init__(self, streams: Streams, inputs: int, hidden: int, exact: bool = False) -> None:
        super().__init__()
        self.hidden, self.weight = hidden, uniform(streams, hidden, 4 * hidden, hidden + inputs + 1)
        self.exact = exact or hidden < FEWEST_ROUNDED_UNITS

    def forward(self, x: Tensor, factors: Tensor | None = None, last: bool = False) -> Tensor:
        copies = len(self.weight)
        if copies == 1 and factors is None:
            return self._fused(x.transpose(0, 1).flatten(1, 2), last).unflatten(1, (len(x), -1)).transpose(0, 1)
        if factors is not None:
            factors = _for_scan(factors, copies).contiguous()[..., None, :]
        return _from_scan(LSTMScan.apply(_for_scan(x, copies), self.weight, factors, 1 if last else x.shape[1]), len(x))

    def _fused(self, x: Tensor, last: bool) -> Tensor:
        """torch's own kernel, for the plain case."""
        rounded = self.training and not self.exact and x.is_cpu and NATIVE_BFLOAT16
        kind, size = torch.bfloat16 if rounded else x.dtype, self.hidden
        weight, start = self.weight[0].to(kind), x.new_zeros(1, x.shape[1], size, dtype=kind)
        parts = weight[:, size:-1], weight[:, :size], weight[:, -1], torch.zeros_like(weight[:, -1])
        contiguous = [part.contiguous() for part in parts]
        with torch.backends.cudnn.flags(enabled=False):  # cuDNN wants the weights in a buffer of its own
            states, final, _ = torch.lstm(x.to(kind), (start, start), contiguous, True, 1, 0.0, False, False, False)
        return (final if last else states).to(x.dtype)


class GRU(nn.Module):
    """The equations of `nn.GRU`. It returns states as `LSTM` does."""

    def __init__(self, streams: Streams, inputs: int, hidden: int) -> None:
        super().__init__()
        self.read = uniform(streams, hidden, 3 * hidden, inputs + 1)
        self.recall = uniform(streams, hidden, 3 * hidden, hidden + 1)

    def forward(self, x: Tensor, last: bool = False) -> Tensor:
        states = GRUScan.apply(_for_scan(x, len(self.read)), self.read, self.recall, 1 if last else x.shape[1])
        return _from_scan(states, len(x))


class Stack(nn.Module):
    """Recurrent layers on top of each other; returns the top layer's last state, after dropout."""

    def __init__(
        self, streams: Streams, cell: type[LSTM | GRU], inputs: int, hidden: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(cell(streams, hidden if layer else inputs, hidden) for layer in range(layers))
        self.dropout = Dropout(streams, dropout)

    def forward(self, x: Tensor) -> Tensor:
        for number, layer in enumerate(self.layers, 1):
            x = layer(x, last=number == len(self.layers))
        return self.dropout(x.squeeze(1))
