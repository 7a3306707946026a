# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Wavelet-ARIMA: is PM2.5 easier to forecast in bands?
#
# A wavelet transform splits the series into a smooth band and a few detail bands that add up to it. Each band gets an
# ARIMA model, and the band forecasts are added. It uses PM2.5 alone, and is the third of TS-LSTM's baselines.
#
# The transform is two-sided: run once over a whole series, it writes the future into the past. Here the window that
# ends at each time is decomposed afresh, and only its last value is kept. The `shortcuts` notebook measures the
# difference.

# %% tags=["parameters"]
experiment = None  # a name from params/experiments.yaml; None takes the pipeline's first
output = "scratch"  # the pipeline passes its own folder, so a run by hand leaves results/ alone

# %%
from typing import Annotated

import matplotlib.pyplot as plt
import numpy as np
import pywt
from pydantic import AfterValidator, Field
from scipy.signal import lfilter
from statsmodels.regression.linear_model import yule_walker
from statsmodels.tsa.arima.estimators.hannan_rissanen import hannan_rissanen

from pm25 import Model, Settings, Stage, panels, sharpest_rise, show_fit, show_validation, tune_and_refit
from pm25.features.wavelets import trailing, wavelet_bands

stage = Stage("wavelet_arima", experiment, output)
data = stage.dataset()
validation = data.issues("validation")
data

# %% [markdown]
# A band is an ARMA process, $x_t = \sum_i \phi_i x_{t-i} + e_t + \sum_j \theta_j e_{t-j}$. Its coefficients come from
# two regressions (Hannan and Rissanen's method). To forecast, we recover the past shocks $e$ and run the equation on
# with no new ones.


# %%
def fit_arma(series, ar, ma):
    """Hannan-Rissanen estimates, or Yule-Walker's pure autoregression where those are explosive or not invertible."""
    if series.std() == 0:
        return np.zeros(ar), np.zeros(0)
    if ma and len(series) > 20 * (ar + ma):
        found, _ = hannan_rissanen(series, ar, ma, demean=False, initial_ar_order=2 * (ar + ma), unbiased=False)
        if found.is_stationary and found.is_invertible:
            return found.ar_params, found.ma_params
    return yule_walker(series, ar, method="mle", demean=False, result_object=True).rho, np.zeros(0)


def forecast_arma(series, ar, ma, issues, leads):
    """Forecasts as (issue, lead, site) of a (time, site) series."""
    shocks = lfilter(np.append(1, -ar), np.append(1, ma), series, axis=0)
    last_shocks = trailing(shocks, len(ma) + 1)[issues][..., 1:]
    last_values = trailing(series, len(ar))[issues]
    path = np.concatenate([last_values, np.empty((*last_values.shape[:2], leads))], -1)
    for lead in range(leads):
        from_values = path[..., lead : lead + len(ar)] @ ar[::-1]
        from_shocks = last_shocks[..., lead:] @ ma[lead:][::-1]
        path[..., len(ar) + lead] = from_values + from_shocks
    return path[..., len(ar) :].mT


# %% [markdown]
# The transform is linear, so a band's last value is a fixed weighting of the window, and decomposing at every time
# costs one product. With `differences: 1` the smooth band is forecast as a change from its last value.

# %%
MAX_VALUES = 100_000  # of the best-covered sites, for estimating the coefficients that all sites share


def known_wavelet(name):
    return pywt.Wavelet(name).name


class WaveletSettings(Settings):
    wavelet: Annotated[str, AfterValidator(known_wavelet)] = "db2"
    levels: int = Field(2, ge=1, le=6)
    ar: int = Field(24, ge=1)
    differences: int = Field(0, ge=0, le=1)  # of the smooth band; the detail bands are stationary
    ma: int = Field(1, ge=0)


class WaveletARIMA(Model):
    Settings = WaveletSettings

    def bands(self, windows):
        """(band, time, site), each value as it looked at its own time."""
        length = pywt.Wavelet(self.settings.wavelet).dec_len * 2 ** (self.settings.levels + 1)
        weights = wavelet_bands(np.eye(length), self.settings.wavelet, self.settings.levels)[:, -1]
        return np.einsum("tsk,bk->bts", trailing(windows.series["pm25"].astype(float), length), weights)

    def stationary(self, bands):
        smooth, *details = bands
        if self.settings.differences:
            smooth = np.diff(smooth, axis=0, prepend=smooth[:1])
        return [smooth, *details]

    def learn(self, windows, training, validation, epochs):
        coverage = np.isfinite(windows.target[training]).sum(0)
        sites = np.argsort(-coverage, kind="stable")[: max(1, MAX_VALUES // len(training))]
        order = min(self.settings.ar, len(training) // 4)
        bands = self.stationary(self.bands(windows)[:, training])
        self.coefficients = [fit_arma(band[:, sites].T.ravel(), order, self.settings.ma) for band in bands]

    def forecast(self, windows, issues):
        bands = self.bands(windows)
        paths = []
        for band, (ar, ma) in zip(self.stationary(bands), self.coefficients, strict=True):
            paths.append(forecast_arma(band, ar, ma, issues, self.leads))
        if self.settings.differences:
            paths[0] = bands[0, issues, None] + paths[0].cumsum(1)
        return np.sum(paths, 0) * self.scaler.unit + self.scaler.moments["pm25"][0]


# %%
settings = stage.settings(WaveletSettings)
settings

# %%
model = WaveletARIMA(settings).fit(data)
show_validation({"wavelet_arima": model.predict(data.network, validation)}, data)

# %% [markdown]
# These are the bands around the sharpest rise of the validation period, each as it looked at the time. They are made of
# past values alone, so the details can stir only once the rise is under way.

# %% tags=["measurements"]
issue, site = sharpest_rise(data)
around = np.arange(max(issue - 72, 0), issue + max(data.leads, 24))
bands = model.bands(model.windows(data.network))[:, around, site] * model.scaler.unit
figure, axes = panels(len(bands), columns=1, height=1.5, sharex=True)
for index, (axis, band) in enumerate(zip(axes, bands, strict=True)):
    axis.plot(data.network.times[around].tz_localize(None), band)
    axis.set(ylabel="µg/m³", title=f"detail {len(bands) - index}" if index else "smooth band, less the mean")
plt.show()

# %% [markdown]
# Validation chooses the wavelet, the order and the differencing.

# %%
run = tune_and_refit(WaveletARIMA, settings, data)
stage.save_run(run)
show_fit(run, data, "wavelet_arima")
run
