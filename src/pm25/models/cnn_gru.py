"""A convolution along time, then a GRU: a baseline of PME-GAN."""

from pm25.models.cnn_lstm import CNNLSTM
from pm25.training.layers import GRU


class CNNGRU(CNNLSTM):
    cell = GRU


MODEL = CNNGRU
