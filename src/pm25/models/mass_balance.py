"""The mass-balance model: the inputs and the loss of the network in `balance_net`."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import huber_loss

from pm25.core.dataset import QUANTILES, Columns
from pm25.core.network import POLLUTANTS, WEATHER, Network
from pm25.features.region import leading
from pm25.features.weather_error import draw_sizes, growth
from pm25.features.windows import MONTH_HOURS, Windows, lagged, stack, trailing_mean
from pm25.models.balance_net import FLOOR, BalanceNet, BalanceSettings
from pm25.training.jobs import device
from pm25.training.layers import Streams
from pm25.training.loop import Losses
from pm25.training.neural import Batch, NeuralModel, masked_mean

Series = dict[str, np.ndarray]
AIR_MASS = ("temperature", "dew_point", "humidity", "pressure")
WINDS = ("wind_u", "wind_v", "wind_speed")


def _those(windows: Windows, names: tuple[str, ...]) -> Series:
    return {name: values for name, values in windows.series.items() if name in names}


def _network_means(series: Series) -> Series:
    return {f"network {name}": values.mean(1, keepdims=True) for name, values in series.items()}


def _changes(windows: Windows, hours: int, gain: int) -> Series:
    """Changes of the air mass. The gain brings them to about the size of the other inputs."""
    steps = windows.network.steps(hours)
    air = _those(windows, AIR_MASS)
    return {f"{name} in {hours} h": gain * (values - lagged(values, steps)) for name, values in air.items()}


def weather_inputs(windows: Windows, anomalies: bool) -> Series:
    """The weather and its tendencies, with either its departures from the last fortnight or those between sites."""
    air = _those(windows, AIR_MASS)
    daily_changes = _changes(windows, 24, gain=2)
    weather = _those(windows, WEATHER) | daily_changes | _network_means(_those(windows, WINDS))
    if not windows.network.daily_weather:
        weather |= _changes(windows, 3, gain=4)
    if anomalies:
        fortnight = windows.network.steps(MONTH_HOURS / 2)
        for name in air.keys() - {"humidity"}:
            weather[name] = 2 * (air[name] - trailing_mean(air[name], fortnight))
    else:
        weather |= _network_means(daily_changes)
        for name, values in air.items():
            weather[f"{name} against network"] = 3 * (values - values.mean(1, keepdims=True))
    return weather


class MassBalance(NeuralModel):
    Settings = BalanceSettings
    name = "mass_balance"
    informations = ("past", "region", "weather")
    net: BalanceNet
    wrong_weather: dict[str, Tensor] = {}  # during a fit with `forecast_error`

    def arrays(self, windows: Windows) -> dict[str, np.ndarray]:
        anomalies = self.settings.anomalies
        shape = windows.level.shape
        has_forecast = windows.information == "weather"
        month = trailing_mean(windows.level, windows.network.steps(MONTH_HOURS)) + FLOOR
        usual = month if anomalies else np.ones(shape)
        pm25 = _those(windows, ("pm25", "log_pm25"))
        pm25 |= _network_means(pm25) | {"last month": np.log(usual)}
        others = _those(windows, ("missing", *POLLUTANTS))
        weather = weather_inputs(windows, anomalies)
        clock = _those(windows, ("hour_sin", "hour_cos")) if anomalies else windows.clock
        winds = _those(windows, WINDS)
        side_task = _changes(windows, 24, gain=2) | winds if self.settings.weather_loss else {}
        arrays = {
            "level": windows.level,
            "target": windows.target,
            "usual": usual,
            "known": stack(pm25 | others | weather | clock, shape),
            "coming": stack(clock | weather if has_forecast else clock, shape),
            "side_task": stack(side_task, shape),
        }
        if has_forecast and windows.network.paths and {"wind_u", "wind_v"} <= winds.keys():
            u, v = winds["wind_u"], winds["wind_v"]
            calm = np.zeros(shape)
            arrays["winds"] = np.stack([calm, calm, u, -u, v, -v], -1)  # for r, then for each M[k]
        if windows.region:
            arrays["region"] = stack(leading(windows.region), (len(month), 1))
        if has_forecast and self.settings.forecast_error:
            arrays["is_forecast"] = np.full((len(month), 1, 1), windows.network.weather_error > 0)
        return arrays

    def learn(self, windows: Windows, training: np.ndarray, validation: np.ndarray | None, epochs: int | None) -> None:
        if self.information == "weather" and self.settings.forecast_error:
            self.wrong_weather = self.coming_weather(windows.with_weather_error(self.seed))
            self.draws = np.random.default_rng(self.seed)
            self.growth = growth(np.arange(1, self.leads + 1) * windows.network.step_hours)
        super().learn(windows, training, validation, epochs)
        self.wrong_weather = {}

    def coming_weather(self, windows: Windows) -> dict[str, Tensor]:
        tensors = self.tensors(windows, device())
        return {name: tensors[name] for name in ("coming", "winds") if name in tensors}

    def with_weather_error(self, batch: Batch) -> Batch:
        """Move the coming weather of some samples towards a wrong one, the more the longer the lead."""
        sizes = draw_sizes(self.draws, len(batch.issues))
        share = batch.tensors["level"].new_tensor(sizes[:, None] * self.growth)[..., None, None]
        wrong = replace(batch, tensors=self.wrong_weather)
        given = {name: batch.ahead(name).lerp_(wrong.ahead(name), share) for name in self.wrong_weather}
        return replace(batch, given=given | {"is_forecast": (share[:, :1] > 0).float()})

    def build(self, windows: Windows, streams: Streams) -> nn.Module:
        one_step = self.arrays(self.windows(windows.network.between(0, 1)))
        sizes = {name: array.shape[-1] for name, array in one_step.items()}
        return BalanceNet(streams, windows.network, sizes, self.leads, self.settings)

    def losses(self, batch: Batch) -> Losses:
        """Huber's loss on the forecast, the pinball loss on its quantiles, and Huber's on the side task."""
        if self.wrong_weather:
            batch = self.with_weather_error(batch)
        forecast, quantiles, side_task = self.net.outputs(batch)
        # In the forecast's own layout: arithmetic between tensors that are laid out differently is slow.
        target = torch.empty_like(forecast).copy_(batch.ahead("target"))
        measured = target.isfinite()
        target = target.nan_to_num()
        levels = target.new_tensor(list(QUANTILES.values()))[:, None, None, None]
        miss = target - quantiles
        pinball = (miss * (levels - (miss < 0).float())).mean(0)
        delta = self.settings.huber
        error = huber_loss(forecast, target, reduction="none", delta=delta) / min(delta, 1)
        loss = masked_mean(error + pinball, measured, 1)
        if side_task.numel():
            loss = loss + self.settings.weather_loss * huber_loss(side_task, batch.ahead("side_task"))
        yield "loss", self.net, loss

    def forecast_columns(self, network: Network, issues: np.ndarray) -> Columns:
        def all_columns(batch: Batch) -> Tensor:
            forecast, quantiles, _ = self.net.outputs(batch)
            return torch.stack([forecast, *quantiles], 1)

        outputs = np.maximum(self.apply(all_columns, self.windows(network), issues), 0) * self.scaler.unit
        return dict(zip(("pm25", *QUANTILES), outputs.swapaxes(0, 1), strict=True))
