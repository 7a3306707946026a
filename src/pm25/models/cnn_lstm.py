"""A convolution along time, then an LSTM: a baseline of PME-GAN, which gives no sizes for it."""

from pydantic import Field
from torch import nn

from pm25.models.lstm import Recurrent, RecurrentSettings
from pm25.training.layers import GRU, LSTM, Streams
from pm25.training.neural import NeuralModel
from pm25.windows import Windows


class ConvolutionalSettings(RecurrentSettings):
    kernel: int = Field(3, ge=1)  # steps; there are as many filters as hidden units


class CNNLSTM(NeuralModel):
    Settings = ConvolutionalSettings
    settings: ConvolutionalSettings
    cell: type[LSTM | GRU] = LSTM

    def build(self, windows: Windows, streams: Streams) -> nn.Module:
        return Recurrent(streams, windows.history.shape[2], self.leads, self.settings, self.cell, self.settings.kernel)


MODEL = CNNLSTM
