"""Saved models open whole, in every format, and damaged ones are refused."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pm25.core.errors import InputError
from pm25.core.standards import AirQuality
from pm25.evaluation.calibration import check_forecast
from pm25.forecasting import forecast
from pm25.models import loading
from pm25.models.loading import load_models
from pm25.models.saving import save_models
from pm25.models.tree_text import checked_trees

TESTS = Path(__file__).parent
FORMAT_1 = TESTS / "format_1" / "ensemble.npz"
TREES = "2/state/trees"


def stored_arrays():
    with np.load(FORMAT_1) as stored:
        return dict(stored)


def refused(arrays, folder, message):
    np.savez(folder / "model.npz", **arrays)
    with pytest.raises(InputError, match=f"cannot be read as a saved model: .*{message}"):
        load_models(folder / "model.npz")


def test_a_model_saved_in_format_1_still_gives_its_forecast():
    """The files are a tiny ensemble on simulated data and what it forecast. They are never made again."""
    table = forecast([FORMAT_1.with_name("simulated.csv")], model=FORMAT_1).table
    expected = pd.read_csv(FORMAT_1.with_name("forecast.csv"))
    np.testing.assert_allclose(table[expected.columns], expected, atol=0.01)
    saved = load_models(FORMAT_1)
    assert saved.reading is None and saved.air is None


def test_a_model_saved_in_format_2_still_gives_its_forecast():
    """Its options leave out a column, and its threshold is not the default. These files are never made again either."""
    issued = forecast([FORMAT_1.with_name("simulated.csv")], model=TESTS / "format_2" / "ensemble.npz")
    expected = pd.read_csv(TESTS / "format_2" / "forecast.csv")
    np.testing.assert_allclose(issued.table[expected.columns], expected, atol=0.01)
    assert issued.air == AirQuality(standard="US EPA 2024", threshold=100)


@pytest.mark.parametrize("information", ["past", "weather"])
def test_every_member_and_rule_of_format_2_still_gives_its_forecast(information):
    """This one has all five members, the allowance for a weather forecast's errors, and its own warning levels."""
    model = TESTS / "format_2" / "all_members.npz"
    files = [FORMAT_1.with_name("simulated.csv")]
    weather = files if information == "weather" else []
    table = forecast(files, weather, at="2020-02-03T03:00", model=model).table
    stored = pd.read_csv(model.with_suffix(".csv"))
    expected = stored[stored["information"] == information].reset_index(drop=True)
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_dtype=False, atol=0.01)


def test_options_and_standard_are_saved_but_not_where_the_data_lies(tmp_path):
    old = load_models(FORMAT_1)
    air = AirQuality(standard="WHO 2021", threshold=15)
    reading = {"files": ["/home/me/a.csv"], "coordinates": {"Home": [1.0, 2.0]}, "missing": [985]}
    save_models(tmp_path / "model.npz", old.models, old.network, reading, air)
    new = load_models(tmp_path / "model.npz")
    assert new.reading == {"missing": [985]}
    assert new.air == air
    assert [model.name for model in new.models] == ["ensemble", "mass_balance", "lightgbm", "mlr"]


def test_a_save_that_fails_leaves_the_old_model(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path = Path(shutil.copy(FORMAT_1, tmp_path))
    old = load_models(path)
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save_models(path, old.models, old.network)
    assert path.read_bytes() == FORMAT_1.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_a_model_that_is_replaced_while_it_is_read_is_read_whole(tmp_path, monkeypatch):
    path = Path(shutil.copy(FORMAT_1, tmp_path))
    old = load_models(path)
    read_array = np.lib.format.read_array

    def retrain_meanwhile(*arguments, **options):
        save_models(path, old.models[3:], old.network)
        return read_array(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(np.lib.format, "read_array", retrain_meanwhile)
        assert len(load_models(path).models) == 4
    assert len(load_models(path).models) == 1


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(tmp_path):
    refused({"header": np.array([Trap(tmp_path / "ran")])}, tmp_path, "pickle")
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_and_an_absent_file_have_their_own_messages(tmp_path):
    np.savez(tmp_path / "new.npz", header=np.array(json.dumps({"format": 3})))
    with pytest.raises(InputError, match="has format 3.*Upgrade pm25"):
        load_models(tmp_path / "new.npz")
    with pytest.raises(InputError, match="cannot be opened"):
        load_models(tmp_path / "absent.npz")


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"(?s)(Tree=5.{200}).*", r"\1", "tree 5: it is cut short"),
        (r"(?s)end of trees.*", "", "do not end"),
        (r"split_feature=\d\d ", "split_feature=99 ", "feature that does not exist"),
        (r"split_feature=\d\d ", "split_feature=-1 ", "feature that does not exist"),
        (r"left_child=\d ", "left_child=0 ", "do not form a tree"),
        (r"decision_type=2", "decision_type=1", "not numerical"),
        (r"num_leaves=\d\d", "num_leaves=99", "values of split_feature"),
        (r"leaf_value=\S+", lambda found: "leaf_value=1e+999".ljust(len(found[0]), "9"), "not finite"),
        (r"num_class=1", "num_class=0", "not that of a regression"),
        (r"max_feature_idx=54", "max_feature_idx=99", "miscounts"),
    ],
)
def test_damaged_trees_never_reach_lightgbm(tmp_path, pattern, replacement, message):
    arrays = stored_arrays()
    text = re.sub(pattern, replacement, arrays[TREES].tobytes().decode(), count=1)
    refused(arrays | {TREES: np.frombuffer(text.encode(), np.uint8)}, tmp_path, message)


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("objective", ["tweedie", "regression", lambda raw, data: (raw - data.label, 1 + 0 * raw)])
def test_what_lightgbm_writes_passes_and_predicts_the_same(objective, constant):
    rows = np.random.default_rng(0).random((200, 3))
    label = np.ones(200) if constant else rows[:, 0] + (rows[:, 1] > 0.9)
    rows[rows[:, 1] > 0.9, 1] = np.nan
    trained = lightgbm.train({"objective": objective, "verbose": -1}, lightgbm.Dataset(rows, label), 5)
    loaded = lightgbm.Booster(model_str=checked_trees(trained.model_to_string()))
    again = lightgbm.Booster(model_str=checked_trees(loaded.model_to_string()))
    np.testing.assert_array_equal(again.predict(rows), trained.predict(rows))


@given(st.integers(0, 40_000), st.sampled_from("0189-. e=\n\0x"))
def test_trees_with_one_character_changed_are_refused_or_predict_finite_numbers(position, character):
    text = stored_arrays()[TREES].tobytes().decode()
    try:
        trees = lightgbm.Booster(model_str=checked_trees(text[:position] + character + text[position + 1 :]))
    except ValueError, lightgbm.basic.LightGBMError:
        return
    assert np.isfinite(trees.predict(np.random.default_rng(0).normal(size=(50, 55)), raw_score=True)).all()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("0/state/weights", lambda array: array * np.nan, "not finite"),
        ("1/state/mixing", lambda array: array + np.inf, "not finite"),
        ("0/state/weights", lambda array: array * 9, "not shares of one"),
        ("0/state/weights", lambda array: array[:1], "a weight for each lead"),
        ("0/state/trained_until", lambda array: np.array("0001-06-01T00:00+00:00"), "calibration"),
        ("3/scaler/pm25", lambda array: array * 0, "spread"),
        ("3/state/coefficients", lambda array: array + 1e20, "not a finite number below"),
        ("3/state/coefficients", lambda array: array[:, 1:], "mismatch"),
        ("paths/east", lambda array: array[:2], "geography"),
        ("paths/east", lambda array: array * np.nan, "finite"),
    ],
)
def test_damaged_arrays_are_refused(tmp_path, name, change, message):
    arrays = stored_arrays()
    refused(arrays | {name: change(arrays[name])}, tmp_path, message)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"hidden": 4', '"hidden": 30000', "`hidden` of mass_balance is past the limit"),
        ('"window_hours": 48', '"window_hours": 1000000000', "past the limit"),
        ('"calibration_days": 4', '"calibration_days": 1000000', "past the limit"),
        ('"leads": 8', '"leads": 1000000000', "leads"),
        ('"step_hours": 1', '"step_hours": 0', "step_hours"),
        ('"Asia/Shanghai"', '"Mars/Olympus"', "Mars/Olympus"),
        ('"name": "mlr"', '"name": "os"', "`os` is not one of"),
        ('"name": "mlr", "information": "past"', '"name": "mlr", "information": "weather"', "mlr is absent"),
        ('"Simulated 2"', '"Simulated 1"', "sites"),
        ('"format": 1,', "", "lacks 'format'"),
    ],
)
def test_a_damaged_header_is_refused(tmp_path, old, new, message):
    arrays = stored_arrays()
    refused(arrays | {"header": np.array(arrays["header"].item().replace(old, new))}, tmp_path, message)


def test_a_flipped_byte_or_a_cut_is_refused_unless_it_changes_nothing(tmp_path):
    content = FORMAT_1.read_bytes()
    path = tmp_path / "model.npz"
    refusals = 0
    for position in range(0, len(content), 997):
        path.write_bytes(content[:position])
        with pytest.raises(InputError, match="cannot be read as a saved model"):
            load_models(path)
        path.write_bytes(content[:position] + bytes([content[position] ^ 0xFF]) + content[position + 1 :])
        try:
            load_models(path)
        except InputError:
            refusals += 1
        else:
            with np.load(path) as stored:
                np.testing.assert_equal(dict(stored), stored_arrays())
    assert refusals > 30


def test_an_archive_past_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MAX_BYTES", 1000)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        load_models(FORMAT_1)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e9])
def test_a_forecast_that_is_not_a_possible_number_is_an_error(value):
    with pytest.raises(InputError, match="`q95` is not a finite number"):
        check_forecast({"pm25": np.array([1.0]), "q95": np.array([2.0, value])})
