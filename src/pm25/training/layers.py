"""Layers on (batch, time, site, feature) whose weights are shared by all sites, or are one copy for each site.

Every parameter has the copies as its first axis. Each copy draws from its own random stream, so it starts, drops out
and ends up the same whether it is trained alone or beside a hundred others.
"""

import torch
from torch import Tensor, nn

from pm25.training.scan import Scan, tanh

Streams = list[torch.Generator]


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
        self.kernel, self.dense = kernel, Dense(streams, inputs * kernel, outputs)

    def forward(self, x: Tensor) -> Tensor:
        padded = torch.cat([x[:, :1]] * (self.kernel - 1) + [x], 1)
        return self.dense(torch.cat([padded[:, k : k + x.shape[1]] for k in range(self.kernel)], -1)).relu()


class LSTM(nn.Module):
    """Returns the state at every step. `factors`, (batch, time, site, 2), scale the input and forget gates."""

    def __init__(self, streams: Streams, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden, self.weight = hidden, uniform(streams, hidden, 4 * hidden, hidden + inputs + 1)

    def forward(self, x: Tensor, factors: Tensor | None = None) -> Tensor:
        batch, steps, sites, _ = x.shape
        if len(self.weight) > 1:
            return Scan.apply(x.permute(1, 2, 3, 0), self.weight, None).permute(3, 0, 1, 2)
        pooled = x.transpose(0, 1).flatten(1, 2)
        if factors is None:
            states = self._fused(pooled)
        else:
            factors = factors.permute(1, 3, 0, 2).reshape(steps, 1, 2, 1, -1).contiguous()
            states = Scan.apply(pooled.mT[:, None], self.weight, factors)[:, 0].mT
        return states.unflatten(1, (batch, sites)).transpose(0, 1)

    def _fused(self, x: Tensor) -> Tensor:
        """torch's own kernel, for the plain case."""
        weight, start = self.weight[0], x.new_zeros(1, x.shape[1], self.hidden)
        parts = weight[:, self.hidden : -1], weight[:, : self.hidden], weight[:, -1], torch.zeros_like(weight[:, -1])
        with torch.backends.cudnn.flags(enabled=False):  # cuDNN wants the weights in a buffer of its own
            return torch.lstm(
                x, (start, start), [part.contiguous() for part in parts], True, 1, 0.0, False, False, False
            )[0]


class GRU(nn.Module):
    """The equations of `nn.GRU`. Returns the state at every step."""

    def __init__(self, streams: Streams, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.read, self.recall = (
            uniform(streams, hidden, 3 * hidden, inputs + 1),
            uniform(streams, hidden, 3 * hidden, hidden + 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        batch, steps, sites, inputs = x.shape
        copies, size = len(self.read), self.hidden
        by_copy = x.permute(1, 2, 0, 3).reshape(steps, copies, -1, inputs).mT
        read, recall = (weight.split([weight.shape[2] - 1, 1], 2) for weight in (self.read, self.recall))
        states = [x.new_zeros(copies, size, by_copy.shape[-1])]
        for given in by_copy:
            new_gates, new = torch.baddbmm(read[1], read[0], given).split(2 * size, 1)
            old_gates, old = torch.baddbmm(recall[1], recall[0], states[-1]).split(2 * size, 1)
            reset, update = (new_gates + old_gates).sigmoid_().chunk(2, 1)
            states.append(torch.lerp(tanh(torch.addcmul(new, reset, old)), states[-1], update))
        return torch.stack(states[1:]).mT.reshape(steps, sites, batch, size).permute(2, 0, 1, 3)


class Stack(nn.Module):
    """Recurrent layers on top of each other; returns the top layer's last state, after dropout."""

    def __init__(
        self, streams: Streams, cell: type[LSTM | GRU], inputs: int, hidden: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(cell(streams, hidden if layer else inputs, hidden) for layer in range(layers)))
        self.dropout = Dropout(streams, dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.layers(x)[:, -1])
