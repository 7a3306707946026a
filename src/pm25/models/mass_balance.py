"""A network that keeps books: the next concentration is what remains, plus what is carried in, plus what is emitted.

    c[t+1] = r[t]·c[t] + Σ_k g[t, k]·(M[k] c[t]) + s[t],    r, g, s ≥ 0,    r + Σ_k g < 1

Each M[k] averages the other sites: those nearby, and those to the west, east, south and north. An LSTM reads the
history and a second one walks through the leads to set the rates r, g and s. Both take several steps at a time, which
costs a third as much and forecasts as well. A side output gives quantiles around the forecast.
"""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import huber_loss, softplus

from pm25.dataset import QUANTILES, Columns
from pm25.network import WEATHER, Network
from pm25.training.layers import LSTM, Dense, Dropout, Streams
from pm25.training.loop import Losses
from pm25.training.neural import Batch, NeuralModel, NeuralSettings, masked_mean
from pm25.windows import Windows, lagged, stack, trailing_mean

AIR_MASS = ("temperature", "dew_point", "humidity", "pressure")
PATCH = 3  # leads for each step of the decoder
FLOOR = 0.05  # scaled PM2.5 added before quantiles are taken as ratios
MONTH_HOURS = 30 * 24
PM25_INPUTS = 5  # how many of the encoder's inputs, the first ones, are PM2.5 itself


class BalanceSettings(NeuralSettings):
    embedding: int = Field(32, ge=1)
    patches: int = Field(8, ge=1)  # the window is read in about this many steps
    input_dropout: float = Field(0.1, ge=0, lt=1)
    input_noise: float = Field(0.0, ge=0)  # a random offset on every input but PM2.5, in standard deviations
    anomalies: bool = False  # read departures from the last month, and never the date: less to memorise
    weather_loss: float = Field(0.0, ge=0)  # weight of a side task, forecasting the wind and the change of air mass
    huber: float = Field(1.0, gt=0)


def mixing_logits(network: Network) -> np.ndarray:
    """Where each M[k] starts, as (k, site, neighbour). Without coordinates there is one, even over the other sites."""
    count = len(network.sites)
    others = -1e4 * np.eye(count)
    if not network.paths:
        return others[None]
    distance, east, north = (network.paths[name] for name in ("distance_km", "east", "north"))
    near = max(np.median(np.sort(distance)[:, min(3, count - 1)]), 1.0)
    return np.stack([others - distance / near + 3 * side for side in (0, east, -east, north, -north)])


def patched(x: Tensor, size: int) -> Tensor:
    """Every `size` steps side by side as one step; the last step is repeated to fill the last patch."""
    x = torch.cat([x, *[x[:, -1:]] * (-x.shape[1] % size)], 1) if x.shape[1] % size else x
    return x.transpose(0, 1).unflatten(0, (-1, size)).permute(0, 2, 3, 1, 4).flatten(3).transpose(0, 1)


class Balance(nn.Module):
    def __init__(
        self, streams: Streams, network: Network, sizes: dict[str, int], leads: int, settings: BalanceSettings
    ) -> None:
        super().__init__()
        hidden, width, sites = settings.hidden, settings.embedding, len(network.sites)
        self.stream, self.noise, self.patch = (
            streams[0],
            settings.input_noise,
            -(-network.steps(settings.window_hours) // settings.patches),
        )
        self.input_dropout, self.dropout = Dropout(streams, settings.input_dropout), Dropout(streams, settings.dropout)
        self.read, self.encoder = Dense(streams, sizes["known"] * self.patch, width), LSTM(streams, width, hidden)
        self.latest, self.context = Dense(streams, sizes["known"], hidden), Dense(streams, 2 * hidden, width)
        self.look, self.decoder = Dense(streams, sizes["coming"] * PATCH, width), LSTM(streams, width, hidden)
        self.site = nn.Parameter(torch.zeros(2, sites, width))
        self.lead = nn.Parameter(torch.zeros(-(-leads // PATCH), 1, width))
        self.prior = nn.Buffer(torch.tensor(mixing_logits(network), dtype=torch.float32))
        self.mixing, self.wind_gain = nn.Parameter(torch.zeros(sites, sites)), nn.Parameter(torch.tensor(0.3))
        # Outputs for each lead: r, each g, s, the quantiles, the side task. They start near persistence.
        self.sizes = [1 + len(self.prior), 1, len(QUANTILES), sizes["side_task"]]
        self.head = Dense(streams, hidden, PATCH * sum(self.sizes))
        self.head.weight.data.mul_(0.3)
        pace, carried = np.log(network.step_hours), -1.5 if sites > 1 else -50.0
        self.head.bias.data.view(PATCH, -1)[:, : self.sizes[0] + 1] += torch.tensor(
            [3 - pace, *[carried] * len(self.prior), pace - 3]
        )

    def _drop(self, dropout: Dropout, x: Tensor) -> Tensor:
        """One mask for all steps and sites: they repeat each other, and would fill in what separate masks took away."""
        return x * dropout(x.new_ones(len(x), *[1] * (x.dim() - 2), x.shape[-1])) if self.training else x

    def rates(self, batch: Batch) -> list[Tensor]:
        """The head's outputs, each as (lead, output, batch, site)."""
        past = batch.past("known")
        if self.training and self.noise:
            offset = self.noise * torch.randn(len(past), 1, 1, past.shape[-1], generator=self.stream)
            offset[..., :PM25_INPUTS] = 0
            past = past + offset.to(past.device)
        past = self._drop(self.input_dropout, past)
        state = self.encoder((self.read(patched(past, self.patch)) + self.site[0]).relu())[:, -1]
        state = self._drop(self.dropout, state + self.latest(past[:, -1]))
        context = self.context(torch.cat([state, state.mean(1, keepdim=True).expand_as(state)], -1)) + self.site[1]
        states = self.decoder((self.look(patched(batch.ahead("coming"), PATCH)) + context[:, None] + self.lead).relu())
        outputs = self.head(self._drop(self.dropout, states)).unflatten(-1, (PATCH, -1)).permute(1, 3, 4, 0, 2)
        return list(outputs.flatten(0, 1)[: batch.leads].split(self.sizes, 1))

    def step(self, batch: Batch, logits: Tensor, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The forecast, and its parts that remained and were emitted in each step, each as (batch, lead, site)."""
        if "winds" in batch.tensors:  # a known wind from the west opens the gate to the sites in the west
            logits = logits + self.wind_gain * batch.ahead("winds").permute(1, 3, 0, 2)
        shares = logits.clamp(max=20).exp()
        shares = shares / (1 + shares.sum(1, keepdim=True))
        emitted = softplus(source[:, 0]) * batch.now("usual")
        identity = torch.eye(len(self.mixing), device=logits.device)[None]
        averages = torch.cat([identity, (self.prior + 3 * self.mixing).softmax(-1)]).mT
        levels = [batch.now("level")]
        for share, new in zip(shares, emitted, strict=True):
            levels.append((share * (levels[-1] @ averages)).sum(0) + new)
        path = torch.stack(levels)
        return path[1:].transpose(0, 1), (shares[:, 0] * path[:-1]).transpose(0, 1), emitted.transpose(0, 1)

    def forward(self, batch: Batch) -> Tensor:
        return self.step(batch, *self.rates(batch)[:2])[0]

    def budget(self, batch: Batch) -> Tensor:
        """What remains, what is carried in and what is emitted at each step, as (batch, part, lead, site)."""
        total, remains, emitted = self.step(batch, *self.rates(batch)[:2])
        return torch.stack([remains, total - remains - emitted, emitted], 1)

    def outputs(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The forecast then its ordered quantiles, as (batch, 6, lead, site); and the side task's forecast."""
        logits, source, spread, side = self.rates(batch)
        forecast = self.step(batch, logits, source)[0][:, None]
        gaps, middle = softplus(spread - 1).unbind(1), 0.3 * spread[:, 2]
        ratios = torch.stack(
            [middle - gaps[1] - gaps[0], middle - gaps[1], middle, middle + gaps[3], middle + gaps[3] + gaps[4]]
        )
        quantiles = (forecast.detach() + FLOOR) * ratios.permute(2, 0, 1, 3).clamp(max=6).exp() - FLOOR
        return torch.cat([forecast, quantiles], 1), side.permute(2, 0, 3, 1)


class MassBalance(NeuralModel):
    Settings = BalanceSettings
    settings: BalanceSettings
    informations = ("past", "weather")
    saveable = True
    net: Balance

    def arrays(self, windows: Windows) -> dict[str, np.ndarray]:
        series, steps, shape = windows.series, windows.network.steps, windows.level.shape
        air = {name: series[name] for name in AIR_MASS if name in series}
        winds = {name: values for name, values in series.items() if name.startswith("wind")}
        changes = {f"{name} in 24 h": 2 * (values - lagged(values, steps(24))) for name, values in air.items()}
        weather = {name: values for name, values in series.items() if name in WEATHER} | changes
        weather |= {f"network {name}": values.mean(1, keepdims=True) for name, values in winds.items()}
        if not windows.network.daily_weather:
            weather |= {f"{name} in 3 h": 4 * (values - lagged(values, steps(3))) for name, values in air.items()}
        month = trailing_mean(windows.level, steps(MONTH_HOURS)) + FLOOR
        pm25 = {name: series[name] for name in ("pm25", "log_pm25")}
        pm25 |= {f"network {name}": values.mean(1, keepdims=True) for name, values in pm25.items()}
        pm25["last month"] = np.log(month) * self.settings.anomalies
        clock = {name: values for name, values in series.items() if name.endswith(("_sin", "_cos"))}
        rest = {name: values for name, values in series.items() if name not in (*pm25, *weather, *clock)}
        if self.settings.anomalies:
            clock = {name: values for name, values in clock.items() if name.startswith("hour")}
            weather |= {
                name: 2 * (air[name] - trailing_mean(air[name], steps(MONTH_HOURS / 2)))
                for name in air
                if name != "humidity"
            }
        else:
            weather |= {f"network {name}": values.mean(1, keepdims=True) for name, values in changes.items()}
            weather |= {
                f"{name} against network": 3 * (values - values.mean(1, keepdims=True)) for name, values in air.items()
            }
        arrays = {
            "level": windows.level,
            "target": windows.target,
            "usual": month if self.settings.anomalies else np.ones(shape),
            "known": stack(pm25 | rest | weather | clock, shape),
            "coming": stack(clock | (weather if windows.information == "weather" else {}), shape),
            "side_task": stack(changes | winds if self.settings.weather_loss else {}, shape),
        }
        if windows.information == "weather" and windows.network.paths and {"wind_u", "wind_v"} <= winds.keys():
            u, v, calm = winds["wind_u"], winds["wind_v"], np.zeros(shape)
            arrays["winds"] = np.stack([calm, calm, u, -u, v, -v], -1)
        return arrays

    def build(self, windows: Windows, streams: Streams) -> nn.Module:
        sizes = {
            name: array.shape[-1] for name, array in self.arrays(self.windows(windows.network.between(0, 1))).items()
        }
        return Balance(streams, windows.network, sizes, self.leads, self.settings)

    def losses(self, batch: Batch) -> Losses:
        outputs, side = self.net.outputs(batch)
        target, delta = batch.ahead("target"), self.settings.huber
        measured, target = target.isfinite(), target.nan_to_num()
        miss, levels = target[:, None] - outputs[:, 1:], target.new_tensor(list(QUANTILES.values()))[:, None, None]
        pinball = (miss * (levels - (miss < 0).float())).mean(1)
        loss = masked_mean(
            huber_loss(outputs[:, 0], target, reduction="none", delta=delta) / min(delta, 1) + pinball, measured, 1
        )
        if side.numel():
            loss = loss + self.settings.weather_loss * huber_loss(side, batch.ahead("side_task"))
        yield "loss", self.net, loss

    def columns(self, network: Network, issues: np.ndarray) -> Columns:
        outputs = self.apply(lambda batch: self.net.outputs(batch)[0], self.windows(network), issues)
        return dict(zip(("pm25", *QUANTILES), np.maximum(outputs, 0).swapaxes(0, 1) * self.scaler.unit, strict=True))


MODEL = MassBalance
