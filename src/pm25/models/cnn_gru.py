"""A convolution along time, then a GRU: a baseline of PME-GAN, which gives no sizes for it."""

from torch import nn

from pm25.training.layers import GRU, Streams
from pm25.training.neural import NeuralModel
from pm25.training.recurrent import ConvolutionalSettings, Recurrent
from pm25.windows import Windows


class CNNGRU(NeuralModel):
    Settings = ConvolutionalSettings
    settings: ConvolutionalSettings

    def build(self, windows: Windows, streams: Streams) -> nn.Module:
        return Recurrent(streams, windows.history.shape[2], self.leads, self.settings, GRU, self.settings.kernel)


MODEL = CNNGRU
