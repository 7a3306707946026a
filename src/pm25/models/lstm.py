"""A plain LSTM on one site's history, with weights shared by the sites and one output for each lead."""

import torch
from pydantic import Field
from torch import Tensor, nn

from pm25.training.layers import GRU, LSTM, Convolution, Dense, Stack, Streams
from pm25.training.neural import Batch, NeuralModel, NeuralSettings
from pm25.windows import Windows


class RecurrentSettings(NeuralSettings):
    layers: int = Field(1, ge=1)


class Recurrent(nn.Module):
    """An optional convolution, recurrent layers and a dense layer: every single-site network of the two papers."""

    def __init__(
        self, streams: Streams, inputs: int, leads: int, settings: RecurrentSettings, cell: type[LSTM | GRU] = LSTM, kernel: int = 0
    ) -> None:
        super().__init__()
        hidden = settings.hidden
        self.front = Convolution(streams, inputs, hidden, kernel) if kernel else nn.Identity()
        self.stack = Stack(streams, cell, hidden if kernel else inputs, hidden, settings.layers, settings.dropout)
        self.head = Dense(streams, hidden, leads)

    def encode(self, batch: Batch) -> Tensor:
        return self.stack(self.front(batch.past("history")))

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.encode(batch)).mT


class WithWeather(nn.Module):
    """Adds a second LSTM that walks through the coming weather, told at each step what the first one remembers."""

    def __init__(self, streams: Streams, encoder: Recurrent, inputs: int, hidden: int) -> None:
        super().__init__()
        self.encoder, self.decoder, self.head = encoder, LSTM(streams, inputs + hidden, hidden), Dense(streams, hidden, 1)

    def forward(self, batch: Batch) -> Tensor:
        state = self.encoder.encode(batch)
        return self.encoder.head(state).mT + self.head(self.decoder(beside(batch.ahead("future"), state)))[..., 0]


def beside(sequence: Tensor, state: Tensor) -> Tensor:
    """A (batch, site, feature) state appended to every step of a sequence."""
    return torch.cat([sequence, state[:, None].expand(-1, sequence.shape[1], -1, -1)], -1)


class PlainLSTM(NeuralModel):
    Settings = RecurrentSettings
    settings: RecurrentSettings
    informations = ("past", "weather")

    def build(self, windows: Windows, streams: Streams) -> nn.Module:
        net = Recurrent(streams, windows.history.shape[2], self.leads, self.settings)
        if self.information == "past":
            return net
        return WithWeather(streams, net, windows.future.shape[2], self.settings.hidden)


MODEL = PlainLSTM
