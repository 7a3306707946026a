import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from support import dataset

from pm25.core import text
from pm25.core.dataset import QUANTILES
from pm25.core.standards import AirQuality
from pm25.evaluation.bootstrap import gain, gains, percent
from pm25.evaluation.calibration import OFFSET, chance_above, needed_stretch, stretch_factors, stretched, to_log
from pm25.evaluation.correlation import moments, pearson
from pm25.evaluation.scores import error_sums, rmse, scores
from pm25.evaluation.verification import contingency, pinball

NORMAL = stats.norm.ppf(list(QUANTILES.values()))


@given(st.integers(0, 1000))
def test_scores_equal_scikit_learn(seed):
    data = dataset()
    observed = data.observed(data.issues("test"))
    forecast = np.random.default_rng(seed).uniform(0, 100, observed.shape)
    valid, large = np.isfinite(observed), observed >= 10
    expected = [
        metrics.root_mean_squared_error(observed[valid], forecast[valid]),
        metrics.mean_absolute_error(observed[valid], forecast[valid]),
        100 * metrics.mean_absolute_percentage_error(observed[large], forecast[large]),
    ]
    for by in ("lead_hours", "site"):
        found = scores(error_sums(forecast, data, "test", by).assign(seed=0, model=""), ["model"])
        assert found.loc[0, ["rmse", "mae", "mape"]].tolist() == pytest.approx(expected)


def weekly(squared, seed=0):
    return pd.DataFrame(
        {
            "week": range(len(squared)),
            "squared": squared,
            "seed": seed,
            "n": 1,
            "absolute": 1,
            "error": 0,
            "relative": 1,
            "n_relative": 1,
        }
    )


def test_the_bootstrap_is_paired_and_agrees_with_scipy():
    a, b = np.random.default_rng(0).gamma(4, 100, (2, 50))
    assert gain(weekly(0.81 * a), weekly(a)) == pytest.approx((0.1, 0.1, 0.1))
    expected = stats.bootstrap(
        (a, b), lambda x, y: 1 - np.sqrt(x.mean() / y.mean()), paired=True, method="percentile", n_resamples=2000, rng=1
    )
    assert gain(weekly(a), weekly(b))[1:] == pytest.approx(tuple(expected.confidence_interval), abs=0.012)


def seeded(factors, base):
    return pd.concat([weekly(base * factor**2, seed) for seed, factor in enumerate(factors)])


@pytest.mark.parametrize("seeds", [3, 8])
def test_seeds_give_scipys_paired_t_interval(seeds):
    """The seeds differ by a third, as seasons do, and the two variants by 2%."""
    random = np.random.default_rng(0)
    shared = random.uniform(0.7, 1.3, seeds)
    own = shared * random.normal(0.98, 0.005, seeds)
    found = gain(seeded(own, np.full(30, 100.0)), seeded(shared, np.full(30, 100.0)))
    low, high = stats.ttest_rel(np.log(shared), np.log(own)).confidence_interval()
    assert found.high - found.low == pytest.approx(np.exp(-low) - np.exp(-high), rel=0.08)
    assert found.estimate == pytest.approx(1 - own.mean() / shared.mean())


def test_variants_with_more_seeds_are_compared_on_the_shared_ones():
    base = np.full(30, 100.0)
    assert gain(seeded([0.9, 1.8, 2.7], base), seeded([1, 2, 3, 50], base)) == pytest.approx((0.1, 0.1, 0.1))


def test_only_the_reference_is_called_so():
    sums = pd.concat([weekly(np.arange(1.0, 9)).assign(model=name) for name in ("a", "twin")])
    assert percent(gains(sums, "model", "a")).tolist() == ["reference", "+0.0% (+0.0% to +0.0%)"]


def test_rmse_along_an_axis_leaves_out_gaps():
    observed = np.array([[3, np.nan], [4, 2]])
    assert rmse(np.zeros((2, 2)), observed, axis=0) == pytest.approx([12.5**0.5, 2])
    assert rmse(np.zeros((2, 2)), observed) == pytest.approx((29 / 3) ** 0.5)


def test_correlation_with_gaps_equals_pandas():
    frame = dataset().network.frame()
    np.testing.assert_allclose(
        pearson(moments(frame.to_numpy(), frame.to_numpy(), pairs=True)), frame.corr(), atol=1e-6
    )


def test_contingency_by_hand():
    found = contingency(np.array([80, 80, 80, 75, 10, 99]) > 75, np.array([90, 76, 75, 99, 10, np.nan]), 75)
    assert found == pytest.approx({"hits": 2, "misses": 1, "false_alarms": 1, "pod": 2 / 3, "far": 1 / 3, "csi": 1 / 2})


@pytest.mark.parametrize(
    ("standard", "values", "classes"),
    [
        ("HJ 633-2012", [35, 35.1, 75, 250, 251], [0, 1, 1, 4, 5]),
        ("HJ 633-2026", [60, 61], [1, 2]),
        ("US EPA 2024", [9, 35.4, 35.5, 55.4], [0, 1, 2, 2]),
        ("WHO 2021", [15, 16], [0, 1]),
    ],
)
def test_upper_bounds_are_inclusive(standard, values, classes):
    assert AirQuality(standard=standard).classify(np.float32(values)).tolist() == classes


def test_pinball_equals_scikit_learn():
    observed, *quantiles = np.random.default_rng(0).normal(size=(6, 100))
    expected = np.mean(
        [
            metrics.mean_pinball_loss(observed, q, alpha=level)
            for q, level in zip(quantiles, QUANTILES.values(), strict=True)
        ]
    )
    assert pinball(dict(zip(QUANTILES, quantiles, strict=True)), observed) == pytest.approx(expected)


@given(st.floats(3.5, 5), st.floats(0.1, 0.8), st.floats(5, 500))
def test_chance_of_exceeding_is_exact_for_a_log_normal(centre, spread, threshold):
    columns = {name: np.exp([centre + spread * score]) - OFFSET for name, score in zip(QUANTILES, NORMAL, strict=True)}
    assert chance_above(columns, threshold)[0] == pytest.approx(
        stats.norm.sf(np.log(threshold + OFFSET), centre, spread), abs=1e-6
    )


def test_calibration_widens_intervals_that_are_half_as_wide_as_they_should_be():
    observed = np.exp(np.random.default_rng(0).normal(4.5, 0.4, (3000, 3, 4))) - OFFSET
    logs = 4.5 + 0.2 * NORMAL[:, None, None, None] * np.ones(observed.shape)
    factors = stretch_factors(needed_stretch(logs, observed))
    np.testing.assert_allclose(factors, 2, rtol=0.05)
    quantiles = stretched(logs, np.tile(factors, (3000, 1, 1)))
    assert np.mean((quantiles["q05"] <= observed) & (observed <= quantiles["q95"])) == pytest.approx(0.9, abs=0.005)
    assert (np.diff(to_log(np.stack(list(quantiles.values()))), axis=0) > 0).all()


@given(st.text("=+-@'\"<>$|/\\ a1,北", min_size=1, max_size=8))
def test_site_names_stay_text(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    text.write_csv(pd.DataFrame({"site": [name], "value": [-1.5]}), path)
    assert pd.read_csv(path, dtype=str)["site"][0][0] not in "=+-@"
    assert text.read_csv(path).to_numpy().tolist() == [[name, -1.5]]
    assert not set(text.escape(name)) & set("<>$|\\")
